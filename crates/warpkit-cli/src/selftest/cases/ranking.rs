//! The collectives that rank, match and count, against plain Rust on the CPU device.
//!
//! Each team writes its results one after another, in a part of the output that is its own.

use super::{
    Case, case,
    collectives::{is_cpu, teams},
};
use crate::selftest::{
    call::{Built, call},
    draw::Draw,
};
use std::cmp::Reverse;
use warpkit::{Result, block::Layout, prelude::*};

pub const CASES: &[Case] = &[
    case("warp_ranking_u32", |draw| {
        let sizes = (warp::SIZE, WARP_ROOM);
        of_teams(draw, sizes, rank_one_warp, |x, offsets, out| {
            let launch = rank_in_warps(x, offsets, out).blocks(offsets.len() - 1);
            launch.threads(warp::SIZE).launch()
        })
    }),
    case("tile_ranking_u32", |draw| {
        of_teams(draw, (TILE, TILE_ROOM), rank_one_tile, |x, offsets, out| {
            let launch = rank_tiles(x, offsets, out).blocks(offsets.len() - 1);
            launch.threads(TILE / PER_THREAD).launch()
        })
    }),
];

const BEST: usize = 6;
const BINS: usize = 16;
const SORTED_BITS: u32 = 12;
const PER_THREAD: usize = 4;
const TILE: usize = 128 * PER_THREAD;
const WARP_ROOM: usize = 2 * warp::SIZE + BEST;
const TILE_ROOM: usize = 2 * TILE + BINS + BEST;

#[kernel]
fn rank_in_warps(x: &[u32], offsets: &[u32], out: &mut [u32]) {
    let (team, lane) = (grid::block_index(), warp::lane());
    let items = &x[offsets[team] as usize..offsets[team + 1] as usize];
    let (out, valid) = (&mut out[team * WARP_ROOM..], items.len());
    let mine = if lane < valid { items[lane] } else { 1 };
    let running = warp::segmented_inclusive_scan_partial(mine, mine % 4 == 0, valid, ops::Max);
    let peers = warp::match_any_partial(mine % 5, valid);
    if let Some((origin, _)) = warp::top_k_partial(mine, valid, BEST) {
        out[2 * warp::SIZE + lane] = origin as u32;
    }
    if lane < valid {
        (out[lane], out[warp::SIZE + lane]) = (running, peers);
    }
}

fn rank_one_warp(items: &[u32], out: &mut [u32]) {
    let mut running = 0;
    for (lane, &item) in items.iter().enumerate() {
        running = if item % 4 == 0 {
            item
        } else {
            item.max(running)
        };
        let peers = (0..items.len()).filter(|&other| items[other] % 5 == item % 5);
        (out[lane], out[warp::SIZE + lane]) = (running, peers.map(|other| 1 << other).sum());
    }
    write_best(items, &mut out[2 * warp::SIZE..]);
}

#[kernel]
fn rank_tiles(x: &[u32], offsets: &[u32], out: &mut [u32]) {
    let team = grid::block_index();
    let items = &x[offsets[team] as usize..offsets[team + 1] as usize];
    let (out, mut tile) = (
        &mut out[team * TILE_ROOM..],
        Layout::blocked(PER_THREAD).load(items),
    );
    let steps = tile.adjacent_difference(None, op!(|a: u32, b: u32| a ^ b));
    steps.store(&mut out[..TILE]);
    let counts = tile.histogram(BINS, op!(|item: u32| item as usize % BINS));
    counts.store(&mut out[2 * TILE..][..BINS]);
    let best = tile.top_k(BEST).map(op!(|(at, _): (usize, u32)| at as u32));
    best.store(&mut out[2 * TILE + BINS..][..BEST]);
    tile.radix_sort_by_key(SORTED_BITS, op!(|item: u32| item % (1 << SORTED_BITS)));
    tile.store(&mut out[TILE..][..TILE]);
}

fn rank_one_tile(items: &[u32], out: &mut [u32]) {
    out[2 * TILE..][..BINS].fill(0);
    for (at, &item) in items.iter().enumerate() {
        out[at] = item ^ at.checked_sub(1).map_or(0, |before| items[before]);
        out[2 * TILE + item as usize % BINS] += 1;
    }
    write_best(items, &mut out[2 * TILE + BINS..]);
    let sorted = &mut out[TILE..][..items.len()];
    sorted.copy_from_slice(items);
    sorted.sort_by_key(|item| item % (1 << SORTED_BITS));
}

fn write_best(items: &[u32], out: &mut [u32]) {
    let mut order = Vec::from_iter(0..items.len() as u32);
    order.sort_by_key(|&at| Reverse(items[at as usize]));
    order.truncate(BEST);
    out[..order.len()].copy_from_slice(&order);
}

/// A team has up to `capacity` items, and `room` in the output.
fn of_teams(
    draw: &mut Draw,
    (capacity, room): (usize, usize),
    natively: fn(&[u32], &mut [u32]),
    launch: fn(Slice<u32>, Slice<u32>, SliceMut<u32>) -> Result<()>,
) -> Built {
    let ((offsets, count), is_cpu) = (teams(draw, capacity)?, is_cpu(draw));
    let arrays = (draw.items::<u32>()?, offsets, draw.output(count * room)?);
    call(arrays, move |(x, offsets, out)| {
        if !is_cpu {
            return launch(x.as_slice(), offsets.as_slice(), out);
        }
        let slices = (x.as_slice(), offsets.as_slice(), out);
        x.stream()
            .run_on_cpu("rank", slices, move |(x, offsets, out)| {
                for (ends, out) in offsets.windows(2).zip(out.chunks_mut(room)) {
                    natively(&x[ends[0] as usize..ends[1] as usize], out);
                }
            })
    })
}
