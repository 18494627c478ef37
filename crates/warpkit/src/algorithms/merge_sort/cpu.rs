//! A merge sort on the CPU.
//!
//! Not rayon's or std's: a comparator must run as work of the CPU device, on every thread, and one
//! that lies must not cause a panic.

use super::Buffers;
use crate::{
    Compare, Value,
    algorithms::merge::cpu::merge_into,
    device::cpu,
    iter::{Feed, Sink},
    lang::{order::Verdict, raw::payload},
    memory::SpanMut,
    thread::merging::{Cut, RunPair},
};
use std::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// Up to this many items are sorted by insertion.
const MOST_INSERTED: usize = 8;
/// From this many items on, it is worth looking whether they are in order already.
const LEAST_RUN: usize = 64;
/// Up to this many items are not worth a second thread.
const MOST_SEQUENTIAL: usize = 1 << 13;

/// Copies a feed with no holes to buffers that have room for it, and notes its length.
pub(super) fn gather<F: Feed, B: Sink<F::Element>>((input, items, len): (F, B, SpanMut<usize>)) {
    // SAFETY: the span has an item, and the buffers have room.
    unsafe {
        len.start.write(0, input.positions());
        copy(input, items, 0..input.positions());
    }
}

/// As [`sort`], for the length that [`gather`] noted.
pub(super) fn sort_leading<T: Value, B: Buffers<T>, C: Compare<T>>(
    (items, spare, len, compare): (B, B, SpanMut<usize>, C),
) {
    // SAFETY: the span has an item.
    sort((items, spare, unsafe { len.start.read(0) }, compare));
}

/// Sorts the first `len` of `items`. `spare` has room for as many.
pub(super) fn sort<T: Value, B: Buffers<T>, C: Compare<T>>(
    (items, spare, len, compare): (B, B, usize, C),
) {
    let sorter = Sorter::new([items.feed(), spare.feed()], [items, spare], compare);
    // SAFETY: both have this range, and the job holds them exclusively.
    unsafe { sorter.sort_in_place(0..len) };
}

/// # Safety
/// Both have the range, and no other thread uses it in the sink.
unsafe fn copy<F: Feed>(from: F, to: impl Sink<F::Element>, range: Range<usize>) {
    // SAFETY: the caller's promise.
    let copy_part =
        |part: Range<usize>| part.for_each(|at| unsafe { to.put(at, payload(from.element(at))) });
    in_parts(range, copy_part);
}

/// Shares a range among the threads, if it is long enough for that.
fn in_parts(range: Range<usize>, work: impl Fn(Range<usize>) + Sync) {
    if range.len() <= cpu::CHUNK {
        return work(range);
    }
    cpu::for_each_chunk(range.len(), &|chunk| {
        work(range.start + chunk.start..range.start + chunk.end)
    });
}

/// The input, and as much spare memory.
pub(crate) struct Sorter<F, K, C> {
    feeds: [F; 2],
    sinks: [K; 2],
    compare: C,
}

impl<F: Feed, K: Sink<F::Element>, C: Compare<F::Element>> Sorter<F, K, C> {
    pub fn new(feeds: [F; 2], sinks: [K; 2], compare: C) -> Self {
        Self {
            feeds,
            sinks,
            compare,
        }
    }

    /// # Safety
    /// As for [`sort`](Self::sort).
    pub unsafe fn sort_in_place(&self, range: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe {
            // Each level of merges would move falling items, though its halves are in order.
            if range.len() > MOST_SEQUENTIAL && self.sort_if_one_run(range.clone()) {
                return;
            }
            if self.sort(range.clone()) == 1 {
                copy(self.feeds[1], self.sinks[0], range);
            }
        }
    }

    /// Sorts a range of the input, and says which memory then has it. Sorted input does not move.
    ///
    /// # Safety
    /// Both memories have the range, and no other thread uses it.
    unsafe fn sort(&self, range: Range<usize>) -> usize {
        let (Range { start, end }, middle) = (range.clone(), range.start + range.len() / 2);
        // SAFETY: the caller's promise, and the halves share no item.
        unsafe {
            let (mut left, mut side) = (0, 0);
            if range.len() <= MOST_INSERTED {
                self.insert_each(range);
                return 0;
            } else if range.len() <= MOST_SEQUENTIAL {
                if range.len() >= LEAST_RUN && self.sort_if_one_run(range) {
                    return 0;
                }
                (left, side) = (self.sort(start..middle), self.sort(middle..end));
            } else {
                cpu::join(&mut || left = self.sort(start..middle), &mut || {
                    side = self.sort(middle..end)
                });
            }
            if left != side {
                copy(self.feeds[left], self.sinks[side], start..middle);
            }
            let feed = self.feeds[side];
            let runs = RunPair::new(
                (feed, feed),
                Cut::new(start, middle),
                Cut::new(middle, end),
                self.compare,
            );
            if !runs.is_before(runs.member(true, middle), runs.member(false, middle - 1)) {
                return side;
            }
            merge_into(runs, self.sinks[1 - side], start);
            1 - side
        }
    }

    /// Says whether a range of at least two items rose or strictly fell, and reverses it if it fell.
    ///
    /// # Safety
    /// As for [`sort`](Self::sort).
    unsafe fn sort_if_one_run(&self, Range { start, end }: Range<usize>) -> bool {
        let (feed, sink) = (self.feeds[0], self.sinks[0]);
        // SAFETY: the caller's promise.
        unsafe {
            let item = |at| payload(feed.element(at));
            let falls_at = |at| (self.compare)(item(at), item(at - 1)).is_before();
            let falls = falls_at(start + 1);
            let is_broken = AtomicBool::new(false);
            in_parts(start + 2..end, |part| {
                // With no exit within a stretch, its comparisons can be vectors.
                let breaks = |first: usize| {
                    let stretch = first..part.end.min(first + LEAST_RUN);
                    stretch.fold(false, |found, at| found | (falls_at(at) != falls))
                };
                if !is_broken.load(Relaxed) && part.clone().step_by(LEAST_RUN).any(breaks) {
                    is_broken.store(true, Relaxed);
                }
            });
            let is_one_run = !is_broken.into_inner();
            if is_one_run && falls {
                in_parts(start..start.midpoint(end), |part| {
                    for low in part {
                        let high = end - 1 - (low - start);
                        let (a, b) = (item(low), item(high));
                        sink.put(low, b);
                        sink.put(high, a);
                    }
                });
            }
            is_one_run
        }
    }

    /// # Safety
    /// As for [`sort`](Self::sort).
    unsafe fn insert_each(&self, range: Range<usize>) {
        let (feed, sink) = (self.feeds[0], self.sinks[0]);
        for mut at in range.start + 1..range.end {
            // SAFETY: the caller's promise.
            unsafe {
                let item = payload(feed.element(at));
                while at > range.start
                    && let earlier = payload(feed.element(at - 1))
                    && (self.compare)(item, earlier).is_before()
                {
                    sink.put(at, earlier);
                    at -= 1;
                }
                sink.put(at, item);
            }
        }
    }
}
