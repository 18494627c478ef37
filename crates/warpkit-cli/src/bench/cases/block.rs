//! The block collectives, each in the kernel that a user would write around it.

use super::{Bench, Measurement};
use crate::bench::check;
use anyhow::Result;
use rayon::prelude::*;
use warpkit::{block::Layout, prelude::*};

const THREADS: usize = 256;
const PER_THREAD: usize = 8;
const TILE: usize = THREADS * PER_THREAD;

#[device]
fn own_tile(input: &[u32]) -> block::Tile<u32> {
    Layout::blocked(PER_THREAD).load(&input[grid::block_index() * TILE..])
}

#[kernel]
fn sum_tiles(input: &[u32], sums: &mut [u32]) {
    let sum = own_tile(input).sum();
    if block::thread_index() == 0 {
        sums[grid::block_index()] = sum;
    }
}

#[kernel]
fn scan_tiles(input: &[u32], output: &mut [u32]) {
    // A blocked store would write half a sector at a time.
    let sums = own_tile(input)
        .inclusive_sum()
        .rearrange(Layout::vectorized::<u32>(PER_THREAD));
    sums.store(&mut output[grid::block_index() * TILE..]);
}

#[kernel]
fn sort_tiles(input: &[u32], output: &mut [u32], #[constant] by_radix: bool) {
    let mut tile = own_tile(input);
    if by_radix {
        tile.radix_sort_by_key(u32::BITS, op!(|key: u32| key));
    } else {
        tile.sort();
    }
    tile.store(&mut output[grid::block_index() * TILE..]);
}

pub fn sum(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let (input, blocks) = (bench.inputs.random::<u32>(len)?, len.div_ceil(TILE));
    let mut sums = bench.device.zeros(blocks)?;
    let launch = || {
        sum_tiles(&input.device, &mut sums)
            .blocks(blocks)
            .threads(THREADS)
            .launch()
    };
    let (time, ()) = bench.timer.median(launch)?;
    let sum = |tile: &[u32]| tile.iter().copied().fold(0, u32::wrapping_add);
    check::items(&sums, input.host.chunks(TILE).map(sum))?;
    Ok(Measurement {
        time,
        bytes: (len + blocks) * size_of::<u32>(),
    })
}

pub fn scan(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let running_sum = |tile: &mut [u32]| {
        (1..tile.len()).for_each(|at| tile[at] = tile[at].wrapping_add(tile[at - 1]))
    };
    measure(bench, len, running_sum, |input, output, blocks| {
        scan_tiles(input, output)
            .blocks(blocks)
            .threads(THREADS)
            .launch()
    })
}

/// `sort` picks its own method, which for such keys is not the radix sort.
pub fn sort<const BY_RADIX: bool>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    measure(
        bench,
        len,
        <[u32]>::sort_unstable,
        |input, output, blocks| {
            sort_tiles(input, output, BY_RADIX)
                .blocks(blocks)
                .threads(THREADS)
                .launch()
        },
    )
}

/// For a kernel that writes each tile as `reference` changes it.
fn measure(
    bench: &mut Bench,
    len: usize,
    reference: impl Fn(&mut [u32]) + Send + Sync,
    launch: impl Fn(&Buffer<u32>, &mut Buffer<u32>, usize) -> warpkit::Result<()>,
) -> Result<Measurement> {
    let (input, mut output) = (bench.inputs.random::<u32>(len)?, bench.device.zeros(len)?);
    let (time, ()) = bench
        .timer
        .median(|| launch(&input.device, &mut output, len.div_ceil(TILE)))?;
    let mut expected = input.host.clone();
    expected.par_chunks_mut(TILE).for_each(reference);
    check::items(&output, expected)?;
    Ok(Measurement {
        time,
        bytes: 2 * len * size_of::<u32>(),
    })
}
