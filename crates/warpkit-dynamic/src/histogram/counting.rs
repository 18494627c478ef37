//! Finding each sample's bin, and counting.
//!
//! A *guide* is an operator that gives a ruler, and whether to go by that and not search the edges.

use super::ruler::Ruler;
use crate::{
    Array, DType, Output,
    bits::{Bits, Ranking},
    walk::bits_at,
};
use std::sync::atomic::Ordering::Relaxed;
use warpkit::{Atomic, Constant, DeviceKind, Result, prelude::*};

const OUTSIDE: u32 = u32::MAX;
/// One block counts this many samples in less time than two more launches would take the host.
const FEW_SAMPLES: usize = 1 << 14;
const FEW_BINS: usize = 1 << 12;

/// Counts by packed edges, of a floating-point type or of integers of 64 bits.
pub fn count(
    x: &Array,
    edges: &Array,
    guide: (impl Unary<(), Output = Ruler>, bool),
    counts: Output,
) -> Result<()> {
    let (bytes, compared) = (edges.bytes_from_first(), edges.dtype.at_least(8));
    let form = Constant::new((edges.dtype, compared));
    let edge = op!(|at: u32| {
        // SAFETY: the edges are packed, and no index is above the number of bins.
        (form.0).convert(unsafe { bits_at(bytes, form.0, at as usize) }, form.1)
    });
    let (dtype, bins) = (x.dtype, Bins::indices(counts.len()));
    let bin = binning(edge, compared, guide, counts.len() as u32);
    counts.via(DType::U64, |counts| {
        let counts = counts.slice::<u64>();
        if !x.is_packed() || dtype.size() == 8 {
            let samples = x.ranks::<u64>(compared, Ranking::NONE);
            return samples.map(bin).histogram(bins).__write_into(counts);
        }
        by_size!(dtype.size(), W in [u8, u16, u32] => {
            let samples = x.slice::<W>().iter().map(converted(dtype, compared, bin));
            samples.histogram(bins).__write_into(counts)
        })
    })
}

/// Whether [`count_few`] is the quicker way.
pub fn is_few(x: &Array, bins: usize) -> bool {
    x.len() <= FEW_SAMPLES && bins <= FEW_BINS && x.stream().device().kind() != DeviceKind::Cpu
}

/// Writes the edges that `edge` gives and counts by them, in one launch.
pub fn count_few(
    x: &Array,
    edge: impl Unary<usize, Output = f64>,
    guide: (impl Unary<(), Output = Ruler>, bool),
    (counts, edges): (Output, Output),
) -> Result<()> {
    let edge_bits = op!(|at: u32| (edge)(at as usize).to_bits());
    let bin = binning(edge_bits, DType::F64, guide, counts.len() as u32);
    // SAFETY: the kernel stays below the length.
    let read = unsafe { x.reader(DType::F64) };
    let (bin_at, dtype) = (op!(|at: usize| (bin)((read)(at))), edges.dtype);
    counts.via(DType::U64, |counts| {
        count_in_block(bin_at, x.len(), edge, counts.slice(), edges.slice(), dtype)
            .threads(1024)
            .launch()
    })
}

/// `edges` has the parts of items of `dtype`.
#[kernel]
fn count_in_block(
    bin_at: impl Unary<usize, Output = u32>,
    len: usize,
    edge: impl Unary<usize, Output = f64>,
    counts: &mut [u64],
    edges: &mut [u16],
    #[constant] dtype: DType,
) {
    let (me, threads, parts) = (
        block::thread_index(),
        block::thread_count(),
        dtype.size() / 2,
    );
    let tallies = block::shared::<Atomic<u32>>(FEW_BINS);
    for bin in (me..counts.len()).step_by(threads) {
        tallies[bin].store(0, Relaxed);
    }
    for at in (me..counts.len() + 1).step_by(threads) {
        let bits = dtype.bits_of(edge(at));
        #[unroll]
        for part in 0..parts {
            edges[at * parts + part] = (bits >> (16 * part)) as u16;
        }
    }
    block::sync();
    for at in (me..len).step_by(threads) {
        let bin = bin_at(at);
        if bin != OUTSIDE {
            tallies[bin as usize].fetch_add(1, Relaxed);
        }
    }
    block::sync();
    for bin in (me..counts.len()).step_by(threads) {
        counts[bin] = tallies[bin].load(Relaxed) as u64;
    }
}

/// Gives a sample's bin. Samples and edges are the bits of the `compared` type, which has 64.
fn binning(
    edge: impl Unary<u32, Output = u64>,
    compared: DType,
    (ruler, is_even): (impl Unary<(), Output = Ruler>, bool),
    bins: u32,
) -> impl Unary<u64, Output = u32> {
    let form = Constant::new((compared, is_even));
    op!(|sample: u64| {
        let ((compared, is_even), mut low, mut high) = (form, 0u32, bins);
        if is_even {
            let (guess, is_sure) = (ruler)(()).guess(f64::from_bits(sample), bins);
            if is_sure {
                return guess;
            }
            let is_below = !compared.is_at_most((edge)(guess), sample) & (guess > 0);
            let is_above = compared.is_at_most((edge)(guess + 1), sample) & (guess + 1 < bins);
            low = guess + is_above as u32 - is_below as u32;
        } else {
            while high - low > 1 {
                let middle = low + (high - low) / 2;
                (low, high) = if compared.is_at_most((edge)(middle), sample) {
                    (middle, high)
                } else {
                    (low, middle)
                };
            }
        }
        if compared.is_at_most((edge)(0), sample) & compared.is_at_most(sample, (edge)(bins)) {
            low
        } else {
            OUTSIDE
        }
    })
}

fn converted<W: Bits>(
    from: DType,
    to: DType,
    bin: impl Unary<u64, Output = u32>,
) -> impl Unary<W, Output = u32> {
    let form = Constant::new((from, to));
    op!(|sample: W| (bin)(form.0.convert(sample.widen(), form.1)))
}
