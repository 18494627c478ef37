//! One block's sort of the segments that it has taken.

use super::{EDGES, NONE, Shape};
use crate::{
    Atomic, Compare, Value,
    algorithms::sort::{Rows, Strips, afresh},
    block, device,
    lang::{Ptr, hardware::shared_ptr, order::Verdict, raw::*},
    op, ops,
    thread::merging::{Cut, RunPair},
};
use std::sync::atomic::Ordering::Relaxed;

/// A block's shared memory. The tables have an entry for each thread.
#[derive(Clone, Copy, Value)]
pub(super) struct Room<T> {
    shape: Shape,
    items: Ptr<T>,
    edges: Ptr<T>,
    /// The start of the segment that reaches into the thread's items from before them, or `NONE`.
    starts: Ptr<u32>,
    /// The end of the segment that starts in the thread's items, and reaches past them.
    ends: Ptr<u32>,
    /// Where the thread's share of a merge starts in the left run.
    cuts: Ptr<u32>,
}

#[device]
impl<T: Value> Room<T> {
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            items: shared_ptr(shape.capacity() + 1),
            edges: shared_ptr(EDGES * shape.threads),
            starts: shared_ptr(shape.threads),
            ends: shared_ptr(shape.threads),
            cuts: shared_ptr(shape.threads),
        }
    }

    /// `joins` are those of this thread's items, and of the next thread's first.
    ///
    /// # Safety
    /// `from` has `len` items, which is at most the capacity, and none past those is joined. Nor is
    /// the first. A barrier has followed the last sort.
    pub unsafe fn sort<P: Rows<Row = T>>(
        self,
        from: P,
        len: u32,
        joins: u32,
        compare: impl Compare<T>,
    ) {
        let (Self { shape, items, .. }, me) = (self, block::thread_index() as u32);
        let (strips, per_thread) = (Strips::new(len, shape.per_thread), shape.per_thread as u32);
        // SAFETY: the caller's promise. A thread's items start on a multiple of their number.
        unsafe {
            let loaded = strips.load(from, zeroed());
            let longest = self.measure(joins);
            strips.each(loaded, op!(|(at, item): (usize, T)| items.write(at, item)));
            // A thread reads all of its items or none, and a merge reads the one at its end.
            if (me < per_thread) & (len + me <= shape.capacity() as u32) {
                items.write((len + me) as usize, zeroed());
            }
            block::sync();

            let own = registers(zeroed(), shape.per_thread);
            if joins != 0 {
                items.read_run(shape.first() as usize, own, true);
            }
            let merges = longest > shape.most_exchanged.max(per_thread);
            self.exchange(
                own,
                joins,
                select(merges, per_thread, longest),
                !merges,
                compare,
            );
            if joins != 0 {
                items.write_run(shape.first() as usize, own, true);
            }
            block::sync();

            let mut run_threads = 1;
            while merges & (run_threads * per_thread < len) {
                self.merge(run_threads, compare);
                run_threads *= 2;
            }
            let strips = Strips::new(afresh(len), shape.per_thread);
            strips.each_position(op!(|at: usize| from.set(at, items.read(at))));
        }
    }

    /// Fills the tables of starts and ends, and gives the length of the longest segment.
    unsafe fn measure(self, joins: u32) -> u32 {
        let (shape, per_thread) = (self.shape, self.shape.per_thread as u32);
        let own_starts = !joins & ((1 << per_thread) - 1);
        let start = block::exclusive_scan(shape.latest(own_starts), 0, ops::Max);
        let (is_entered, reach) = (joins & 1 == 1, joins.trailing_ones());

        let (mut longest, mut rest) = (1, joins);
        while rest != 0 {
            (longest, rest) = (longest + 1, rest & rest >> 1);
        }
        // SAFETY: the tables have an entry for each thread.
        unsafe {
            self.starts
                .write(block::thread_index(), select(is_entered, start, NONE));
            if is_entered & (reach <= per_thread) {
                let end = shape.first() + reach;
                self.ends.write(self.shape.holder(start), end);
                longest = longest.max(end - start);
            }
        }
        block::reduce(longest, ops::Max)
    }

    /// Makes `rounds` of exchanges between joined neighbours, which sort as many items. Those of
    /// different threads take part only if `crosses`.
    unsafe fn exchange(
        self,
        own: &mut [T],
        joins: u32,
        rounds: u32,
        crosses: bool,
        compare: impl Compare<T>,
    ) {
        let (me, threads, last) = (block::thread_index(), self.shape.threads, own.len() - 1);
        for round in 0..rounds.div_ceil(2) {
            order_pairs(own, 1, joins, compare);
            let firsts = self.edges.add(round as usize % 2 * 2 * threads);
            let lasts = firsts.add(threads);
            // SAFETY: a thread that is joined to another has that one beside it.
            unsafe {
                if crosses {
                    firsts.write(me, own[0]);
                    lasts.write(me, own[last]);
                }
                order_pairs(own, 2, joins, compare);
                if crosses {
                    block::sync();
                    if joins & 1 == 1 {
                        let before = lasts.read(me - 1);
                        own[0] = select(compare(own[0], before).is_before(), before, own[0]);
                    }
                    if joins >> own.len() == 1 {
                        let after = firsts.read(me + 1);
                        own[last] = select(compare(after, own[last]).is_before(), after, own[last]);
                    }
                }
            }
        }
    }

    /// Merges each two neighbouring runs of `run_threads`. It ends in a barrier.
    unsafe fn merge(self, run_threads: u32, compare: impl Compare<T>) {
        let (me, per_thread) = (block::thread_index() as u32, self.shape.per_thread as u32);
        let place = me & (2 * run_threads - 1);
        let (middle, run) = (me - place + run_threads, run_threads * per_thread);
        // An odd number, since the shares start anywhere and are written item by item.
        let share = registers(zeroed(), self.shape.per_thread + 1);
        let rank = place * share.len() as u32;
        let (mut low, mut count, mut reached) = (0, 0, 0);
        // SAFETY: the segment has items on both sides of the middle, and the place after it is
        // written. A thread that does not end a merge has another after it.
        unsafe {
            let start = self.starts.read(middle as usize);
            if start != NONE {
                let (end, middle) = (
                    self.ends.read(self.shape.holder(start)),
                    middle * per_thread,
                );
                let high = end.min(middle + run);
                low = start.max(middle - run);
                count = (high - low).saturating_sub(rank);
                if count > 0 {
                    let (from, to) = (Cut::new(low, middle), Cut::new(middle, high));
                    let runs = RunPair::new(self.items, from, to, compare);
                    let cut = runs.cut(rank);
                    reached = runs.merge_from(cut, share);
                    if self.shape.may_lie {
                        self.cuts.write(me as usize, cut.left);
                    }
                }
            }
            block::sync();
            if self.shape.may_lie {
                // If the shares overlap, which would lose items, the runs stay as they are.
                let verdict = self.starts.cast::<Atomic<u32>>().get(middle as usize);
                if count > share.len() as u32 && self.cuts.read(me as usize + 1) != reached {
                    verdict.store(NONE, Relaxed);
                }
                block::sync();
                count = select(verdict.load(Relaxed) == NONE, 0, count);
            }
            if count > 0 {
                let to = self.items.add((low + rank) as usize);
                #[unroll]
                for at in 0..share.len() {
                    if (at as u32) < count {
                        to.write(at, share[at]);
                    }
                }
            }
        }
        block::sync();
    }
}

/// Each second item from `first` on changes places with the one before it, if it is joined to that
/// and comes before it.
#[device]
fn order_pairs<T: Value>(items: &mut [T], first: usize, joins: u32, compare: impl Compare<T>) {
    #[unroll]
    for high in (first..items.len()).step_by(2) {
        let (a, b) = (items[high - 1], items[high]);
        let swaps = joins & 1 << high != 0 && compare(b, a).is_before();
        (items[high - 1], items[high]) = select(swaps, (b, a), (a, b));
    }
}
