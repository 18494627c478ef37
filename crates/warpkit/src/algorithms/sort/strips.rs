//! A block's items striped over its threads, when their number is known only at run time.
//!
//! A test around each atomic would cost a branch, and keep the next one from starting. So whole
//! groups of rows go untested, and only a last group, with registers of its own, is tested.

use super::columns::Rows;
use crate::{Unary, Value, block, device, lang::raw::*, op, warp};

const MOST_GROUP_ROWS: usize = 4;

#[derive(Clone, Copy, Value)]
pub(crate) struct Strips {
    /// The most items in a thread. A constant.
    per_thread: usize,
    /// The items in whole groups, and how far this thread's first in the last group is from the end.
    whole: u32,
    ahead: i32,
}

#[device]
impl Strips {
    /// `len` is at most `per_thread` for each thread.
    pub fn new(len: u32, per_thread: usize) -> Self {
        let group = (group_rows(per_thread) * block::thread_count()) as u32;
        let whole = len.saturating_sub(1) / group * group;
        Self {
            per_thread,
            whole,
            ahead: (len - whole) as i32 - block::thread_index() as i32,
        }
    }

    /// This thread's items, and `filler` for those that it does not have.
    ///
    /// # Safety
    /// `from` has all the items.
    pub unsafe fn load<'a, P: Rows>(self, from: P, filler: P::Row) -> &'a [P::Row] {
        let (items, rows) = (
            registers(filler, self.per_thread),
            group_rows(self.per_thread),
        );
        #[unroll]
        for first in (0..items.len()).step_by(rows) {
            if self.has_group(first) {
                let group = from.skip(self.position(first));
                #[unroll]
                for row in 0..rows {
                    if self.has(first, row) {
                        // SAFETY: the caller's promise.
                        items[first + row] = unsafe { group.get(row * block::thread_count()) };
                    }
                }
            }
        }
        &items[..]
    }

    /// Calls `op` with the position of each of this thread's `items`, and the item.
    pub fn each<T: Value>(self, items: &[T], op: impl Unary<(usize, T), Output = ()>) {
        let rows = group_rows(self.per_thread);
        #[unroll]
        for first in (0..items.len()).step_by(rows) {
            if self.has_group(first) {
                #[unroll]
                for row in 0..rows {
                    if self.has(first, row) {
                        op((self.position(first + row), items[first + row]));
                    }
                }
            }
        }
    }

    /// Calls `op` with each of this thread's positions.
    pub fn each_position(self, op: impl Unary<usize, Output = ()>) {
        self.each(
            registers((), self.per_thread),
            op!(|(at, _): (usize, ())| (op)(at)),
        );
    }

    fn last_group(self) -> usize {
        self.per_thread - group_rows(self.per_thread)
    }

    fn has_group(self, first: usize) -> bool {
        (first == self.last_group()) | (((first * block::thread_count()) as u32) < self.whole)
    }

    fn has(self, first: usize, row: usize) -> bool {
        (first != self.last_group()) | (((row * block::thread_count()) as i32) < self.ahead)
    }

    fn position(self, at: usize) -> usize {
        let me = block::thread_index() as u32;
        if at < self.last_group() {
            me as usize + at * block::thread_count()
        } else {
            (self.whole + me) as usize + (at - self.last_group()) * block::thread_count()
        }
    }
}

#[device]
fn group_rows(per_thread: usize) -> usize {
    MOST_GROUP_ROWS.min(1 << per_thread.trailing_zeros())
}

/// `value`, which is the same in all lanes, as something that ptxas cannot recognise. It then computes
/// each key's bin again, where it would keep them all in registers that it does not have.
#[device]
pub(crate) fn afresh(value: u32) -> u32 {
    warp::shuffle(value, 0)
}
