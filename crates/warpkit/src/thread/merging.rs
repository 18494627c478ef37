//! One thread's part in merging and sorting by a comparator.
//!
//! A merge can be cut at any rank by a binary search, so each thread finds its own share. Whatever
//! a comparator answers, a cut lies within both runs. But only in a true order do later cuts lie
//! after earlier ones.

use super::{gallop, partition_point};
use crate::{
    Integer, Value, device,
    lang::{
        Argument, Ptr,
        order::{Compare, Verdict},
        raw::*,
    },
    op,
};

/// Where two runs lie.
#[device]
pub trait Sides<P: Integer>: Argument {
    /// What they hold.
    type Member: Value;

    /// # Safety
    /// That side has position `at`.
    unsafe fn member(self, on_right: bool, at: P) -> Self::Member;
}

#[device]
impl<T: Value> Sides<u32> for Ptr<T> {
    type Member = T;

    unsafe fn member(self, _on_right: bool, at: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.read(at as usize) }
    }
}

/// A position on each side.
#[derive(Clone, Copy, Value)]
pub struct Cut<P> {
    pub left: P,
    pub right: P,
}

#[device]
impl<P: Integer> Cut<P> {
    #[inline(always)]
    pub fn new(left: P, right: P) -> Self {
        Self { left, right }
    }

    #[inline(always)]
    pub fn sum(self) -> P {
        self.left + self.right
    }
}

/// Two sorted runs, of which the left one wins ties.
#[derive(Clone, Copy, Value)]
pub struct RunPair<P, S, C> {
    sides: S,
    start: Cut<P>,
    end: Cut<P>,
    compare: C,
}

#[device]
impl<P: Integer, S: Sides<P>, C: Compare<S::Member>> RunPair<P, S, C> {
    /// # Safety
    /// Each side has the positions from its `start` to its `end`, which is no less.
    #[inline(always)]
    pub unsafe fn new(sides: S, start: Cut<P>, end: Cut<P>, compare: C) -> Self {
        Self {
            sides,
            start,
            end,
            compare,
        }
    }

    #[inline(always)]
    pub fn start(self) -> Cut<P> {
        self.start
    }

    #[inline(always)]
    pub fn end(self) -> Cut<P> {
        self.end
    }

    #[inline(always)]
    pub fn len(self) -> P {
        self.end.sum() - self.start.sum()
    }

    #[inline(always)]
    pub fn is_before(self, a: S::Member, b: S::Member) -> bool {
        (self.compare)(a, b).is_before()
    }

    /// # Safety
    /// That side has position `at`.
    #[inline(always)]
    pub unsafe fn member(self, on_right: bool, at: P) -> S::Member {
        // SAFETY: the caller's promise.
        unsafe { self.sides.member(on_right, at) }
    }

    /// The least and the greatest left position that a cut after `rank` items can have.
    #[inline(always)]
    fn left_range(self, rank: P) -> (P, P) {
        let (start, end) = (self.start, self.end);
        (
            start.left + (rank - rank.min(end.right - start.right)),
            start.left + rank.min(end.left - start.left),
        )
    }

    /// The cut after the first `rank` items of the merge, or after all if there are fewer.
    #[inline(always)]
    pub fn cut(self, rank: P) -> Cut<P> {
        self.cut_on_grid(rank, P::ONE)
    }

    /// As [`cut`](Self::cut), with its first probes on multiples of `grain`. Searches for ranks that
    /// are such multiples then read the same items, on both sides, and find them in the cache.
    #[inline(always)]
    pub fn cut_on_grid(self, rank: P, grain: P) -> Cut<P> {
        let (runs, rank) = (self, rank.min(self.len()));
        let ((mut low, mut high), sum) = (self.left_range(rank), self.start.sum() + rank);
        // SAFETY: in this range, both the left item and the right one before its cut exist.
        let stays_before = op!(|left: P| unsafe {
            !runs.is_before(
                runs.member(true, sum - left - P::ONE),
                runs.member(false, left),
            )
        });
        if grain > P::ONE {
            let (first, end) = (
                (low + grain - P::ONE) / grain,
                (high + grain - P::ONE) / grain,
            );
            let line = partition_point(first, end, op!(|line: P| (stays_before)(line * grain)));
            if line > first {
                low = (line - P::ONE) * grain + P::ONE;
            }
            high = high.min(line * grain);
        }
        let left = partition_point(low, high, stays_before);
        Cut::new(left, sum - left)
    }

    /// As [`cut_on_grid`](Self::cut_on_grid), where equal items come in pairs, one from each side, for
    /// as long as both have some. It falls one item short rather than part a pair.
    #[inline(always)]
    pub fn paired_cut(self, rank: P, grain: P) -> Cut<P> {
        let (runs, at) = (self, self.cut_on_grid(rank, grain));
        if at.right == self.end.right {
            return at;
        }
        // SAFETY: the right side has an item at the cut, and each search ends where its run does.
        unsafe {
            // Only the items that equal this one can lie on both sides of the cut.
            let tie = self.member(true, at.right);
            let left_behind =
                op!(|back: P| !runs.is_before(runs.member(false, at.left - back - P::ONE), tie));
            let right_behind =
                op!(|back: P| !runs.is_before(runs.member(true, at.right - back - P::ONE), tie));
            let behind = Cut::new(
                gallop(at.left - self.start.left, left_behind),
                gallop(at.right - self.start.right, right_behind),
            );
            let right_ahead =
                op!(|ahead: P| !runs.is_before(tie, runs.member(true, at.right + ahead)));
            let left_ahead =
                op!(|ahead: P| !runs.is_before(tie, runs.member(false, at.left + ahead)));
            let taken = behind.sum();
            let ties = Cut::new(
                behind.left + gallop(taken.min(self.end.left - at.left), left_ahead),
                behind.right + gallop(taken.min(self.end.right - at.right), right_ahead),
            );
            let half = taken / (P::ONE + P::ONE);
            let share = if half < ties.left.min(ties.right) {
                Cut::new(half, half)
            } else if ties.left <= ties.right {
                Cut::new(ties.left, taken - ties.left)
            } else {
                Cut::new(taken - ties.right, ties.right)
            };
            Cut::new(
                at.left - behind.left + share.left,
                at.right - behind.right + share.right,
            )
        }
    }

    /// The items between two cuts. If the cuts cross, it is as many other items from the first on.
    ///
    /// # Safety
    /// Both are cuts of these runs, and `to` has no fewer items before it than `from`.
    #[inline(always)]
    pub unsafe fn between(self, from: Cut<P>, to: Cut<P>) -> Self {
        let rest = Self {
            start: from,
            ..self
        };
        let (low, high) = rest.left_range(to.sum() - from.sum());
        let left = to.left.max(low).min(high);
        Self {
            end: Cut::new(left, to.sum() - left),
            ..rest
        }
    }
}

/// Which items a set operation keeps: those with no partner on either side, and the left of each pair.
#[derive(Clone, Copy, Value)]
pub struct Keeps {
    pub left: bool,
    pub right: bool,
    pub pairs: bool,
}

#[device]
impl Keeps {
    /// Whether it keeps a step, which is a pair unless one side alone has its item.
    #[inline(always)]
    pub fn wants(self, only_left: bool, only_right: bool) -> bool {
        (only_left & self.left)
            | (only_right & self.right)
            | (!only_left & !only_right & self.pairs)
    }
}

/// Walks through runs in shared memory. To need no branches, they read one item past each run.
#[device]
impl<S: Sides<u32>, C: Compare<S::Member>> RunPair<u32, S, C> {
    /// Fills `out` with the merge from a cut on, and gives the left position that it reached.
    /// Past the end of the merge, `out` is unspecified.
    ///
    /// # Safety
    /// `from` is a cut of these runs, and each side also has the position of its end.
    pub unsafe fn merge_from(self, from: Cut<u32>, out: &mut [S::Member]) -> u32 {
        let Cut {
            mut left,
            mut right,
        } = from;
        // SAFETY: the caller's promise, and nothing past an end is read.
        unsafe {
            let (mut a, mut b) = (self.member(false, left), self.member(true, right));
            let batch = unrolled_steps(a, b, self.compare, out.len());
            let mut batches = (out.len() / batch) as u32;
            loop {
                make_room(out, batch);
                #[unroll]
                for at in out.len() - batch..out.len() {
                    let (has_left, has_right) = (left < self.end.left, right < self.end.right);
                    let takes_right = (has_left & has_right && self.is_before(b, a)) | !has_left;
                    out[at] = select(takes_right, b, a);
                    (left, right) = select(takes_right, (left, right + 1), (left + 1, right));
                    let place = select(takes_right, right.min(self.end.right), left);
                    let next = self.member(takes_right, place);
                    (a, b) = select(takes_right, (a, next), (next, b));
                }
                batches -= 1;
                if (batch == out.len()) | (batches == 0) {
                    return left;
                }
            }
        }
    }

    /// Goes from a [paired cut](Self::paired_cut) to that at `rank`, in steps of one item or one
    /// pair. Each step fills a place in `out`, and has a bit in the result that says if it is kept.
    ///
    /// # Safety
    /// As for [`merge_from`](Self::merge_from).
    pub unsafe fn pair_up(
        self,
        from: Cut<u32>,
        rank: u32,
        keeps: Keeps,
        out: &mut [S::Member],
    ) -> u32 {
        require(out.len() <= 32, b"a thread pairs up at most 32 items");
        let (mut at, mut kept) = (from, 0u32);
        let limit = self.start.sum() + rank.min(self.len());
        // SAFETY: the caller's promise, and no position passes its end.
        unsafe {
            let (mut a, mut b) = (self.member(false, at.left), self.member(true, at.right));
            let batch = unrolled_steps(a, b, self.compare, out.len());
            let mut batches = (out.len() / batch) as u32;
            loop {
                make_room(out, batch);
                kept = select(batch == 1, kept >> 1, kept);
                #[unroll]
                for place in out.len() - batch..out.len() {
                    let (has_left, has_right) =
                        (at.left < self.end.left, at.right < self.end.right);
                    let has_both = has_left & has_right;
                    let only_left = (has_both && self.is_before(a, b)) | !has_right;
                    let only_right = !only_left & ((has_both && self.is_before(b, a)) | !has_left);
                    let next = Cut::new(at.left + !only_right as u32, at.right + !only_left as u32);
                    let steps = next.sum() <= limit;
                    out[place] = select(only_right & keeps.right, b, a);
                    kept = select(
                        steps & keeps.wants(only_left, only_right),
                        kept | 1 << place,
                        kept,
                    );
                    at = select(steps, next, at);
                    (a, b) = (self.member(false, at.left), self.member(true, at.right));
                }
                batches -= 1;
                if (batch == out.len()) | (batches == 0) {
                    return kept;
                }
            }
        }
    }
}

/// Whether a comparator is so much work that copies of it would only slow the compiler. A constant.
#[device]
fn is_slow<T: Value>(a: T, b: T, compare: impl Compare<T>) -> bool {
    is_heavy(op!(|_: ()| (compare)(a, b).is_before()))
}

/// How many of a walk's `steps` to unroll: all, or one.
#[device]
fn unrolled_steps<T: Value>(a: T, b: T, compare: impl Compare<T>, steps: usize) -> usize {
    select(is_slow(a, b, compare), 1, steps)
}

/// Frees the last `count` registers by moving the others down, so a loop needs no run-time index.
#[device]
fn make_room<T: Value>(items: &mut [T], count: usize) {
    #[unroll]
    for at in count..items.len() {
        items[at - count] = items[at];
    }
}

/// Sorts the first `count` of a thread's registers. Only neighbours change places, which keeps
/// equal items in order.
#[device]
pub fn sort_own<T: Value>(items: &mut [T], count: u32, compare: impl Compare<T>) {
    let all = items.len() as u32;
    if !is_slow(items[0], items[items.len() - 1], compare) & (count >= all) {
        transpose(items, all, compare);
    } else {
        transpose(items, count.min(all), compare);
    }
}

#[device]
fn transpose<T: Value>(items: &mut [T], count: u32, compare: impl Compare<T>) {
    for _ in 0..count.div_ceil(2) {
        #[unroll]
        for first in 1..3 {
            #[unroll]
            for high in (first..items.len()).step_by(2) {
                let (a, b) = (items[high - 1], items[high]);
                let swaps = (high as u32) < count && compare(b, a).is_before();
                (items[high - 1], items[high]) = select(swaps, (b, a), (a, b));
            }
        }
    }
}
