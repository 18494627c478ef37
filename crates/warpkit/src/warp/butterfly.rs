//! The grouping of reductions and scans across the lanes of a warp.

use super::{SIZE, lane, lane_count, shuffle, shuffle_down, shuffle_xor};
use crate::{
    Combine, Value, device,
    lang::{
        hardware::thread_count,
        raw::{payload, present, select},
    },
    thread::merge,
};

/// Doublings from one lane to a warp.
pub const LEVELS: u32 = SIZE.ilog2();

/// One exchange per level gives each lane the total of its group, and at every level the total of
/// the neighbouring block. Those are all that a prefix is made of.
#[derive(Clone, Copy, Value)]
pub struct Butterfly<T> {
    pub siblings: [Option<T>; LEVELS as usize],
    pub total: Option<T>,
}

#[device]
impl<T: Value> Butterfly<T> {
    /// Over groups of `2^levels` lanes. `levels` is a constant.
    pub fn new(value: Option<T>, levels: u32, op: impl Combine<T>) -> Self {
        let mut this = Self {
            siblings: [None; LEVELS as usize],
            total: value,
        };
        #[unroll]
        for level in 0..levels {
            let sibling = sibling(this.total, level);
            this.siblings[level as usize] = sibling;
            this.total = merge_with_sibling(this.total, sibling, level, op);
        }
        this
    }

    /// The prefix before this lane, given the prefix before its group.
    pub fn before<O: Combine<T>>(self, mut carry: Option<T>, op: O) -> Option<T> {
        #[unroll]
        for step in 0..LEVELS {
            // Where order is free, using each sibling as it arrives saves its register.
            let level = if O::__ANY_ORDER {
                step
            } else {
                LEVELS - 1 - step
            };
            let sibling = self.siblings[level as usize];
            carry = merge(
                carry,
                present(is_upper(level) & sibling.is_some(), payload(sibling)),
                op,
            );
        }
        carry
    }
}

/// The prefix after each of `count` lanes: the next one's `before`, and `end` for the last.
#[device]
pub fn after<T: Value>(before: Option<T>, count: usize, end: Option<T>) -> Option<T> {
    // Something precedes every lane but the first.
    Some(select(
        lane() % count == count - 1,
        payload(end),
        shuffle_down(payload(before), 1),
    ))
}

/// Whether this lane is in the second of two neighbouring blocks of `2^level` lanes.
#[device]
fn is_upper(level: u32) -> bool {
    lane() as u32 & (1 << level) != 0
}

#[device]
fn sibling<T: Value>(total: Option<T>, level: u32) -> Option<T> {
    let width = 1 << level;
    if thread_count().is_multiple_of(SIZE) {
        return shuffle_xor(total, width);
    }
    // In a block's short last warp, only the first lane of a neighbouring block is sure to exist.
    let first = (lane() ^ width) & !(width - 1);
    let theirs = shuffle(total, first);
    present(theirs.is_some() & (first < lane_count()), payload(theirs))
}

#[device]
fn merge_with_sibling<T: Value, O: Combine<T>>(
    mine: Option<T>,
    theirs: Option<T>,
    level: u32,
    op: O,
) -> Option<T> {
    let swap = !O::__COMMUTES & is_upper(level);
    merge(select(swap, theirs, mine), select(swap, mine, theirs), op)
}

/// Reduces each of `rows` over a whole warp, and leaves lane `l` with the total of row
/// `l % rows.len()`. Lanes trade rows as they combine them, so this takes about one shuffle a row.
#[device]
pub fn reduce_rows<T: Value>(rows: &mut [Option<T>], op: impl Combine<T>) -> Option<T> {
    #[unroll]
    for level in 0..LEVELS {
        let pairs = rows.len() >> (level + 1);
        if pairs == 0 {
            rows[0] = merge_with_sibling(rows[0], sibling(rows[0], level), level, op);
        }
        #[unroll]
        for pair in 0..pairs {
            let (even, odd, upper) = (rows[2 * pair], rows[2 * pair + 1], is_upper(level));
            let theirs = shuffle_xor(select(upper, even, odd), 1 << level);
            rows[pair] = merge_with_sibling(select(upper, odd, even), theirs, level, op);
        }
    }
    rows[0]
}
