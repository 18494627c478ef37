//! All that the sorting kernels know of the segments: a bit for each item, and a list of the long ones.
//!
//! One kernel over the segments makes both. So empty segments cost the sort nothing, and the kernels
//! that move items are the same for every kind of segments.

use crate::{
    Atomic, Result, Value,
    algorithms::segments::places::{Place, Places},
    device,
    device::Job,
    grid, kernel,
    lang::{Ptr, raw::*},
    memory::{Span, SpanMut},
    num, op, warp,
};
use std::sync::atomic::Ordering::Relaxed;

const WORD: usize = u32::BITS as usize;
/// Consecutive segments in a thread, so that short ones share an atomic.
const PER_THREAD: usize = 8;
const THREADS: usize = 64;
const MOST_BLOCKS: usize = 1 << 15;

/// A one for each item that is to be sorted together with the item before it.
#[derive(Clone, Copy, Value)]
pub(super) struct Joins {
    words: Span<Atomic<u32>>,
}

#[device]
impl Joins {
    /// The bits from `position` on.
    ///
    /// # Safety
    /// The position is within the margin that the survey was given, and no bit is being set.
    pub unsafe fn from(self, position: usize) -> u32 {
        let words = self.words.start.cast::<u32>().add(position / WORD);
        // SAFETY: the caller's promise.
        let (low, high) = unsafe { (words.read(0), words.read(1)) };
        num::funnel_shr::<u32>(high, low, position as u32)
    }

    /// Joins the items from `start` to `end`. A whole warp calls this.
    ///
    /// # Safety
    /// There are such items.
    pub unsafe fn join(self, start: usize, end: usize) {
        for index in ((start + 1) / WORD + warp::lane()..end.div_ceil(WORD)).step_by(warp::SIZE) {
            let first = index * WORD;
            let (low, high) = ((start + 1).saturating_sub(first), (end - first).min(WORD));
            // SAFETY: the caller's promise.
            unsafe { self.set(index, num::bitmask::<u32>(low as u32, (high - low) as u32)) };
        }
    }

    /// # Safety
    /// The bits are those of items.
    unsafe fn set(self, index: usize, bits: u32) {
        if bits != 0 {
            // SAFETY: the caller's promise.
            unsafe { self.words.start.get(index) }.fetch_or(bits, Relaxed);
        }
    }
}

#[derive(Clone, Copy, Value)]
pub(super) struct Listing {
    pub start: usize,
    pub len: usize,
    pub first_tile: usize,
}

/// The segments of more than `most_short` items, in no order. Each is cut into tiles, which are
/// numbered in the order of the list.
#[derive(Clone, Copy, Value)]
pub(super) struct LongSegments {
    list: SpanMut<Listing>,
    /// Their items; and their number in the high half of a word, over that of their tiles.
    counters: Span<Atomic<u64>>,
    most_short: usize,
    tile: usize,
    /// The input's length.
    room: usize,
}

impl LongSegments {
    pub fn most(self) -> usize {
        self.list.len
    }

    pub fn most_tiles(self) -> usize {
        self.room / self.tile + self.most()
    }
}

#[device]
impl LongSegments {
    /// Only segments that overlap can hold more items than the input, for which no list has room.
    fn add(self, Place { start, len, .. }: Place) {
        // SAFETY: there are two counters, and an entry for as many segments as fit the input.
        unsafe {
            let before = self.counters.start.get(0).fetch_add(len as u64, Relaxed) as usize;
            let fits = before <= self.room - len;
            // Inside an operator, a failure does not end the thread.
            op!(|| assert!(fits, "segments that overlap cannot be sorted"))();
            if fits {
                let own = 1 << 32 | len.div_ceil(self.tile) as u64;
                let before = self.counters.start.get(1).fetch_add(own, Relaxed) as usize;
                let listing = Listing {
                    start,
                    len,
                    first_tile: before as u32 as usize,
                };
                self.list.start.write(before >> 32, listing);
            }
        }
    }

    fn counts(self) -> u64 {
        // SAFETY: there are two counters.
        unsafe { self.counters.start.cast::<u64>().read(1) }
    }

    pub fn tile_count(self) -> usize {
        self.counts() as u32 as usize
    }

    pub fn listings(self) -> Ptr<Listing> {
        self.list.start
    }
}

#[device]
impl Places for LongSegments {
    fn count(self) -> usize {
        (self.counts() >> 32) as usize
    }

    unsafe fn place(self, segment: usize) -> Place {
        // SAFETY: the caller's promise.
        let Listing { start, len, .. } = unsafe { self.list.start.read(segment) };
        Place::run(start, len)
    }
}

/// Where the short segments end and the long ones begin, and the items in a tile of those.
#[derive(Clone, Copy)]
pub(super) struct Cutoff {
    pub most_short: usize,
    pub tile: usize,
}

/// Enqueues the survey of at most `count` segments of `len` items. Bits can be read up to `margin`
/// positions past those.
pub(super) fn enqueue(
    job: &mut Job,
    (segments, count): (impl Places, usize),
    (len, margin): (usize, usize),
    Cutoff { most_short, tile }: Cutoff,
) -> Result<(Joins, LongSegments)> {
    let (counter_bytes, word_bytes) = (2 * size_of::<u64>(), 4 * ((len + margin) / WORD + 2));
    let zeros = job.scratch(counter_bytes + word_bytes)?;
    let joins = Joins {
        words: Span::over(zeros.part(counter_bytes, word_bytes)),
    };
    let long = LongSegments {
        list: job.span(count.min(len / (most_short + 1)))?,
        counters: Span::over(zeros.part(0, counter_bytes)),
        most_short,
        tile,
        room: len,
    };
    job.zero(zeros)?;
    survey_lengths(segments, joins, long)
        .blocks(count.div_ceil(THREADS * PER_THREAD).min(MOST_BLOCKS))
        .threads(THREADS)
        .launch_in(job)?;
    Ok((joins, long))
}

#[kernel]
fn survey_lengths(segments: impl Places, joins: Joins, long: LongSegments) {
    let (count, mut first) = (segments.count(), grid::thread_index() * PER_THREAD);
    // The word whose bits this thread has yet to set.
    let (mut index, mut bits) = (0, 0);
    // SAFETY: each segment is below the count, and lies in the input.
    unsafe {
        while first < count {
            let places = registers(zeroed::<Place>(), PER_THREAD);
            #[unroll]
            for at in 0..PER_THREAD {
                places[at] = segments.place((first + at).min(count - 1));
            }
            #[unroll]
            for at in 0..PER_THREAD {
                let (start, len) = (
                    places[at].start,
                    select(first + at < count, places[at].len, 0),
                );
                if len > long.most_short {
                    long.add(places[at]);
                } else if len > 1 {
                    let (mut next, mut left) = ((start + 1) / WORD, len as u32 - 1);
                    let mut offset = (start as u32).wrapping_add(1) % u32::BITS;
                    loop {
                        if next != index {
                            joins.set(index, bits);
                            (index, bits) = (next, 0);
                        }
                        let here = left.min(u32::BITS - offset);
                        bits |= u32::MAX >> (u32::BITS - here) << offset;
                        (next, left, offset) = (next + 1, left - here, 0);
                        if left == 0 {
                            break;
                        }
                    }
                }
            }
            first += grid::thread_count() * PER_THREAD;
        }
        joins.set(index, bits);
    }
}
