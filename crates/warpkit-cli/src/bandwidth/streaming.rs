//! Writing, copying and the triad: a kernel for each, and plain Rust for the CPU device.

use super::pattern::{self, Kind, Pattern, Terms, word};
use rayon::prelude::*;
use warpkit::{DeviceKind, Result, block::Layout, prelude::*};

/// The words that a core takes at a time.
pub const NATIVE_CHUNK: usize = 1 << 16;

/// Whole blocks of this size fill a multiprocessor of every architecture.
pub const THREADS: usize = 512;

/// The layout of so many words in each thread, and the blocks that cover `len` words with it.
pub fn tiling(per_thread: usize, len: usize) -> (Layout, usize) {
    let layout = Layout::vectorized::<u32>(per_thread);
    (layout, len.div_ceil(THREADS * per_thread))
}

pub fn is_native(stream: &Stream) -> bool {
    stream.device().kind() == DeviceKind::Cpu
}

#[kernel]
fn write_tiles(out: &mut [u32], terms: Terms, #[constant] kind: Kind, #[constant] layout: Layout) {
    let start = grid::block_index() * layout.capacity();
    let word_at = op!(|at: usize| word(kind, terms, (start + at) as u32));
    let words = layout.positions().map(word_at);
    words.take(out.len() - start).store(&mut out[start..]);
}

#[kernel]
fn copy_tiles(from: &[u32], to: &mut [u32], #[constant] layout: Layout) {
    let start = grid::block_index() * layout.capacity();
    layout.load(&from[start..]).store(&mut to[start..]);
}

#[kernel]
fn triad_tiles(first: &[u32], second: &[u32], out: &mut [u32], #[constant] layout: Layout) {
    let start = grid::block_index() * layout.capacity();
    let (first, second) = (&first[start..], &second[start..]);
    let pairs = layout.load(first).zip(layout.load(second));
    let sums = pairs.map(op!(|(a, b): (u32, u32)| pattern::triad(a, b)));
    sums.store(&mut out[start..]);
}

pub fn write(stream: &Stream, out: SliceMut<u32>, Pattern { kind, terms }: Pattern) -> Result<()> {
    if is_native(stream) {
        return stream.run_on_cpu("write", out, move |out| {
            in_chunks(out, &|start, out| {
                for (at, out) in out.iter_mut().enumerate() {
                    *out = word(kind, terms, (start + at) as u32);
                }
            })
        });
    }
    let (layout, blocks) = tiling(8, out.len());
    let launch = write_tiles(out, terms, kind, layout);
    launch.blocks(blocks).threads(THREADS).launch()
}

pub fn copy(from: Slice<u32>, to: SliceMut<u32>) -> Result<()> {
    if is_native(from.stream()) {
        return from.stream().run_on_cpu("copy", (from, to), |(from, to)| {
            in_chunks(to, &|start, to| {
                to.copy_from_slice(&from[start..][..to.len()])
            })
        });
    }
    let (layout, blocks) = tiling(4, from.len());
    let launch = copy_tiles(from, to, layout);
    launch.blocks(blocks).threads(THREADS).launch()
}

pub fn triad(first: Slice<u32>, second: Slice<u32>, out: SliceMut<u32>) -> Result<()> {
    let stream = first.stream();
    if is_native(stream) {
        return stream.run_on_cpu("triad", (first, second, out), |(first, second, out)| {
            in_chunks(out, &|start, out| {
                for ((out, a), b) in out.iter_mut().zip(&first[start..]).zip(&second[start..]) {
                    *out = pattern::triad(*a, *b);
                }
            })
        });
    }
    let (layout, blocks) = tiling(4, first.len());
    let launch = triad_tiles(first, second, out, layout);
    launch.blocks(blocks).threads(THREADS).launch()
}

/// Has all the cores call `fill` with a chunk's start and its words.
pub fn in_chunks(out: &mut [u32], fill: &(dyn Fn(usize, &mut [u32]) + Sync)) {
    let chunks = out.par_chunks_mut(NATIVE_CHUNK).enumerate();
    chunks.for_each(|(chunk, out)| fill(chunk * NATIVE_CHUNK, out));
}
