//! What can be timed. A round of each makes its input, times it, and checks every word of its output.

use super::{
    ladder::Rung,
    pattern::{Pattern, WORD_BYTES},
    rig::{Pace, Rig, Traffic},
    streaming,
};
use anyhow::Result;
use std::time::Duration;
use warpkit::{
    PinnedBuffer,
    allocator::{Budget, Pinned},
    prelude::*,
};

/// 32 rows of this many words fit in the smallest launch.
const WIDEST_MATRIX: usize = 1 << 14;
/// Enough to hide the start of a transfer, and little enough for the host to lock.
const LONGEST_TRANSFER: usize = (256 << 20) / WORD_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Read,
    Write,
    Copy,
    DriverCopy,
    Triad,
    Upload(HostMemory),
    Download(HostMemory),
    Ladder(Rung),
    LibraryTranspose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HostMemory {
    Pageable,
    Pinned,
}

pub struct Timing {
    pub time: Duration,
    /// Those read and those written, or those that crossed the bus.
    pub bytes: usize,
}

impl Operation {
    /// The fastest of some rounds, over three buffers of one length.
    pub fn measure(
        self,
        rig: &mut Rig,
        rounds: usize,
        buffers: &mut [Buffer<u32>; 3],
    ) -> Result<Timing> {
        let len = buffers[0].len();
        let side = (1 << (len.ilog2() / 2)).min(WIDEST_MATRIX);
        let len = match self {
            Self::Upload(_) | Self::Download(_) => len.min(LONGEST_TRANSFER),
            Self::Ladder(_) | Self::LibraryTranspose => side * side,
            _ => len,
        };
        let [first, second, out] = buffers.each_mut().map(|it| it.slice_mut(..len));
        let same = &|noise| noise;
        let transposed = &|noise: Pattern| noise.transposed(side);
        match self {
            Self::Read => read(rig, rounds, out),
            Self::Write => write(rig, rounds, out),
            Self::Copy => moving(rig, rounds, [first, out], same, &streaming::copy),
            Self::DriverCopy => moving(rig, rounds, [first, out], same, &|from, mut to| {
                to.copy_from(from)
            }),
            Self::Triad => triad(rig, rounds, [first, second, out]),
            Self::Upload(host) => transfer(rig, rounds, [first, out], host, Leg::Up),
            Self::Download(host) => transfer(rig, rounds, [first, out], host, Leg::Down),
            Self::Ladder(rung) => {
                let outcome: &dyn Fn(_) -> _ = if rung.transposes() { transposed } else { same };
                moving(rig, rounds, [first, out], outcome, &|from, to| {
                    rung.climb(from, to, side)
                })
            }
            Self::LibraryTranspose => moving(rig, rounds, [first, out], transposed, &|from, to| {
                from.transpose_into(from.len() / side, side, to)
            }),
        }
    }
}

/// For rounds that pass so many times over `len` words.
fn timing(
    rig: &mut Rig,
    rounds: usize,
    (passes, len): (usize, usize),
    round: &mut dyn FnMut(&mut Rig, &Pace, Pattern) -> Result<Duration>,
) -> Result<Timing> {
    let bytes = passes * len * WORD_BYTES;
    let time = rig.fastest(rounds, (len, bytes), round)?;
    Ok(Timing { time, bytes })
}

pub fn read(rig: &mut Rig, rounds: usize, mut words: SliceMut<u32>) -> Result<Timing> {
    timing(rig, rounds, (1, words.len()), &mut |rig, pace, noise| {
        pace.write(words.as_mut_slice(), noise)?;
        rig.time_check(pace, words.as_slice(), noise)
    })
}

pub fn write(rig: &mut Rig, rounds: usize, mut words: SliceMut<u32>) -> Result<Timing> {
    timing(rig, rounds, (1, words.len()), &mut |rig, pace, noise| {
        let time = rig.time(Traffic::Writes, &mut || {
            pace.write(words.as_mut_slice(), noise)
        })?;
        rig.check(pace, words.as_slice(), noise).map(|()| time)
    })
}

type Move<'a> = &'a dyn Fn(Slice<u32>, SliceMut<u32>) -> warpkit::Result<()>;

fn moving(
    rig: &mut Rig,
    rounds: usize,
    [mut from, mut to]: [SliceMut<u32>; 2],
    outcome: &dyn Fn(Pattern) -> Pattern,
    launch: Move,
) -> Result<Timing> {
    let target = (to.as_ptr(), to.len());
    timing(rig, rounds, (2, to.len()), &mut |rig, pace, noise| {
        pace.write(from.as_mut_slice(), noise)?;
        let time = rig.time(Traffic::Both, &mut || {
            pace.cut(target, |piece| {
                launch(from.slice(piece.clone()), to.slice_mut(piece))
            })
        })?;
        rig.check(pace, to.as_slice(), outcome(noise))
            .map(|()| time)
    })
}

fn triad(
    rig: &mut Rig,
    rounds: usize,
    [mut first, mut second, mut out]: [SliceMut<u32>; 3],
) -> Result<Timing> {
    let target = (out.as_ptr(), out.len());
    timing(rig, rounds, (3, out.len()), &mut |rig, pace, noise| {
        let [in_first, in_second, in_out] = noise.triad();
        pace.write(first.as_mut_slice(), in_first)?;
        pace.write(second.as_mut_slice(), in_second)?;
        let time = rig.time(Traffic::Both, &mut || {
            pace.cut(target, |piece| {
                let (first, second) = (first.slice(piece.clone()), second.slice(piece.clone()));
                streaming::triad(first, second, out.slice_mut(piece))
            })
        })?;
        rig.check(pace, out.as_slice(), in_out).map(|()| time)
    })
}

enum Leg {
    Down,
    Up,
}

enum Staging {
    Pageable(Vec<u32>),
    Pinned(PinnedBuffer<u32>),
}

/// Noise goes to the host and back to another buffer, where one check vouches for both legs.
fn transfer(
    rig: &mut Rig,
    rounds: usize,
    [mut from, mut to]: [SliceMut<u32>; 2],
    host: HostMemory,
    timed: Leg,
) -> Result<Timing> {
    let len = from.len();
    let (source, target) = ((from.as_ptr(), len), (to.as_ptr(), len));
    let mut staging = match host {
        HostMemory::Pageable => Staging::Pageable(vec![0; len]),
        HostMemory::Pinned => Staging::Pinned(Pinned::new(&rig.device, Budget::ALL)?.zeros(len)?),
    };
    timing(rig, rounds, (1, len), &mut |rig, pace, noise| {
        pace.write(from.as_mut_slice(), noise)?;
        let down = rig.time(Traffic::Reads, &mut || {
            pace.cut(source, |piece| match &mut staging {
                Staging::Pageable(host) => from.slice(piece.clone()).read_into(&mut host[piece]),
                Staging::Pinned(host) => host.slice_mut(piece.clone()).copy_from(from.slice(piece)),
            })
        })?;
        let up = rig.time(Traffic::Writes, &mut || {
            pace.cut(target, |piece| match &staging {
                Staging::Pageable(host) => to.slice_mut(piece.clone()).write(&host[piece]),
                Staging::Pinned(host) => to.slice_mut(piece.clone()).copy_from(host.slice(piece)),
            })
        })?;
        rig.check(pace, to.as_slice(), noise)?;
        Ok(match timed {
            Leg::Down => down,
            Leg::Up => up,
        })
    })
}
