//! The sums, scans and sorts of warps, blocks and tiles.
//!
//! A kernel has no native form, so on the CPU device each case gives its teams' items to the
//! algorithm for segments that must have the same result.

use super::{Case, case};
use crate::selftest::{
    call::{Array, Built, call},
    draw::Draw,
};
use warpkit::{
    DeviceKind, Result,
    block::Layout,
    prelude::*,
    warp::{self, Group},
};

pub const CASES: &[Case] = &[
    case("warp_collectives_f32", warps),
    case("block_collectives_f32", blocks),
    case("tile_collectives_f32", tiles),
];

/// A sum and a running sum.
type Sums<'a> = (SliceMut<'a, f32>, SliceMut<'a, f32>);
/// The sorted items, and the position that each came from.
type Sorted<'a> = (SliceMut<'a, f32>, SliceMut<'a, u32>);

#[kernel]
fn combine_in_groups(
    x: &[f32],
    offsets: &[u32],
    totals: &mut [f32],
    running: &mut [f32],
    sorted: &mut [f32],
    origins: &mut [u32],
    #[constant] lanes: usize,
) {
    let (group, team) = (Group::new(lanes), grid::thread_index() / lanes);
    if team < totals.len() {
        let (start, lane) = (offsets[team] as usize, group.lane());
        let valid = offsets[team + 1] as usize - start;
        let mine = if lane < valid { x[start + lane] } else { 9.0 };
        let total = group.sum_partial(mine, valid);
        let so_far = group.inclusive_scan_partial(mine, valid, ops::Add);
        let (_, origin) = group.sort_pairs_partial(mine, lane as u32, valid);
        let ranked = group.shuffle(mine, origin as usize);
        if lane < valid {
            (running[start + lane], sorted[start + lane]) = (so_far, ranked);
            origins[start + lane] = origin;
        }
        if lane == 0 {
            totals[team] = total;
        }
        assert!(group.ballot(lane < valid).count_ones() as usize == valid);
    }
}

#[kernel]
fn combine_in_blocks(x: &[f32], offsets: &[u32], totals: &mut [f32], running: &mut [f32]) {
    let (team, thread) = (grid::block_index(), block::thread_index());
    let start = offsets[team] as usize;
    let valid = offsets[team + 1] as usize - start;
    let mine = if thread < valid {
        x[start + thread]
    } else {
        9.0
    };
    let total = block::sum_partial(mine, valid);
    let so_far = block::inclusive_scan_partial(mine, valid, ops::Add);
    assert!(block::count(thread < valid) == valid);
    if thread < valid {
        running[start + thread] = so_far;
    }
    if thread == 0 {
        totals[team] = total;
    }
}

#[kernel]
fn combine_tiles(
    x: &[f32],
    offsets: &[u32],
    totals: &mut [f32],
    running: &mut [f32],
    sorted: &mut [f32],
    origins: &mut [u32],
    #[constant] layout: Layout,
) {
    let team = grid::block_index();
    let (start, end) = (offsets[team] as usize, offsets[team + 1] as usize);
    let mut tile = layout.load_staged(&x[start..end]);
    let total = tile.sum();
    if block::thread_index() == 0 {
        totals[team] = total;
    }
    tile.inclusive_sum().store_staged(&mut running[start..end]);

    let positions = layout.positions().take(end - start);
    let mut places = positions.map(op!(|at: usize| at as u32));
    tile.sort_pairs(&mut places);
    let striped = tile.rearrange(Layout::striped(layout.per_thread()));
    striped.store(&mut sorted[start..end]);
    places.store(&mut origins[start..end]);
}

pub fn is_cpu(draw: &Draw) -> bool {
    draw.device.kind() == DeviceKind::Cpu
}

fn sums_by_segments(
    x: &SliceMut<f32>,
    offsets: &SliceMut<u32>,
    (totals, running): Sums,
) -> Result<()> {
    let x = x.iter().by(&Segments::from_offsets(offsets.iter()));
    x.sum().collect_into(totals)?;
    x.inclusive_sum().collect_into(running).map(drop)
}

fn sort_by_segments(x: &SliceMut<f32>, offsets: &SliceMut<u32>, sorted: Sorted) -> Result<()> {
    let (keys, mut origins) = sorted;
    let segments = Segments::from_offsets(offsets.iter());
    let order = x.iter().by(&segments).argsort::<u32>();
    order.collect_into(&mut origins)?;
    let slices = (x.as_slice(), offsets.as_slice(), origins.as_slice(), keys);
    x.stream()
        .run_on_cpu("gather", slices, |(x, offsets, origins, keys)| {
            for ends in offsets.windows(2) {
                for at in ends[0] as usize..ends[1] as usize {
                    keys[at] = x[(ends[0] + origins[at]) as usize];
                }
            }
        })
}

/// The offsets of teams of up to `capacity` items, of which about half are full, and their number.
/// Changes the length of the main input to theirs.
pub fn teams(draw: &mut Draw, capacity: usize) -> Result<(Array<u32>, usize)> {
    let mut offsets = vec![0];
    for team in 0..draw.len / capacity + 1 {
        let len = capacity.min(draw.rng.usize(..=2 * capacity));
        offsets.push(offsets[team] + len as u32);
    }
    let count = offsets.len() - 1;
    draw.len = offsets[count] as usize;
    Ok((draw.input(count + 1, &|_| offsets.clone())?, count))
}

fn warps(draw: &mut Draw) -> Built {
    const THREADS: usize = 4 * warp::SIZE;
    let lanes = [4, 16, 32, 32][draw.rng.usize(..4)];
    let ((offsets, count), is_cpu) = (teams(draw, lanes)?, is_cpu(draw));
    let sums = (draw.output(count)?, draw.output(draw.len)?);
    let sorted = (draw.output(draw.len)?, draw.output(draw.len)?);
    let arrays = (draw.numbers::<f32>()?, offsets, sums, sorted);
    call(arrays, move |(x, offsets, sums, sorted)| {
        if is_cpu {
            sums_by_segments(&x, &offsets, sums)?;
            return sort_by_segments(&x, &offsets, sorted);
        }
        combine_in_groups(&x, &offsets, sums.0, sums.1, sorted.0, sorted.1, lanes)
            .blocks((count * lanes).div_ceil(THREADS))
            .threads(THREADS)
            .launch()
    })
}

fn blocks(draw: &mut Draw) -> Built {
    let threads = [32, 100, 256, 1024][draw.rng.usize(..4)];
    let ((offsets, count), is_cpu) = (teams(draw, threads)?, is_cpu(draw));
    let sums = (draw.output(count)?, draw.output(draw.len)?);
    let arrays = (draw.numbers::<f32>()?, offsets, sums);
    call(arrays, move |(x, offsets, sums)| {
        if is_cpu {
            return sums_by_segments(&x, &offsets, sums);
        }
        combine_in_blocks(&x, &offsets, sums.0, sums.1)
            .blocks(count)
            .threads(threads)
            .launch()
    })
}

fn tiles(draw: &mut Draw) -> Built {
    let (layout, threads) = match draw.rng.u8(..3) {
        0 => (Layout::blocked(3), 96),
        1 => (Layout::vectorized::<f32>(8), 256),
        _ => (Layout::warp_striped(4), 128),
    };
    let (offsets, count) = teams(draw, layout.per_thread() * threads)?;
    let (sums, is_cpu) = ((draw.output(count)?, draw.output(draw.len)?), is_cpu(draw));
    let sorted = (draw.output(draw.len)?, draw.output(draw.len)?);
    let arrays = (draw.numbers::<f32>()?, offsets, sums, sorted);
    call(arrays, move |(x, offsets, sums, sorted)| {
        if is_cpu {
            sums_by_segments(&x, &offsets, sums)?;
            return sort_by_segments(&x, &offsets, sorted);
        }
        combine_tiles(&x, &offsets, sums.0, sums.1, sorted.0, sorted.1, layout)
            .blocks(count)
            .threads(threads)
            .launch()
    })
}
