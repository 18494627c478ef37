//! The grouping of reductions and scans across lanes.

use super::{Group, SIZE, WARP};
use crate::{
    Combine, Value, device,
    lang::raw::{payload, present, select, surely},
    registers,
    thread::merge,
};

/// Doublings from one lane to a warp.
pub const LEVELS: u32 = SIZE.ilog2();

/// A leaf's view of a binary tree of totals: the root, and at every level the neighbouring block.
/// Those are all that a prefix is made of. Across lanes it takes one exchange a level.
#[derive(Clone, Copy, Value)]
pub struct Butterfly<T> {
    pub siblings: [Option<T>; LEVELS as usize],
    pub total: Option<T>,
    own: Option<T>,
    /// The leaf, in its low `levels` bits.
    place: u32,
    levels: u32,
    /// The lanes that trade, if the next leaf is always in the next lane.
    lanes: Option<Group>,
}

#[device]
impl<T: Value> Butterfly<T> {
    /// Over each `2^levels` lanes of a warp. `levels` is a constant.
    pub fn new(value: Option<T>, levels: u32, op: impl Combine<T>) -> Self {
        Self::across(WARP, levels, value, op)
    }

    pub fn over(group: Group, value: Option<T>, op: impl Combine<T>) -> Self {
        Self::across(group, group.levels(), value, op)
    }

    pub fn across(group: Group, levels: u32, value: Option<T>, op: impl Combine<T>) -> Self {
        let mut this = Self::leaf(value, group.lane() as u32, levels);
        this.lanes = present(group.is_whole(), group);
        #[unroll]
        for level in 0..levels {
            let sibling = sibling(group, this.total, level);
            this.siblings[level as usize] = sibling;
            this.total = merge_with_sibling(group, this.total, sibling, level, op);
        }
        this
    }

    /// For leaf `place`, in a thread that holds all the `leaves`. It overwrites them.
    pub fn of_leaves(leaves: &mut [Option<T>], place: u32, op: impl Combine<T>) -> Self {
        let levels = leaves.len().next_power_of_two().trailing_zeros();
        let mut this = Self::leaf(pick(&leaves[..], place), place, levels);
        let mut nodes = leaves.len();
        #[unroll]
        for level in 0..levels {
            let neighbours = registers(None, nodes.next_multiple_of(2));
            #[unroll]
            for at in 0..nodes {
                neighbours[at ^ 1] = leaves[at];
            }
            this.siblings[level as usize] = pick(&neighbours[..nodes], place >> level);
            nodes = nodes.div_ceil(2);
            #[unroll]
            for at in 0..nodes {
                leaves[at] = merge(neighbours[2 * at + 1], neighbours[2 * at], op);
            }
        }
        this.total = leaves[0];
        this
    }

    fn leaf(own: Option<T>, place: u32, levels: u32) -> Self {
        Self {
            siblings: [None; LEVELS as usize],
            total: own,
            own,
            place,
            levels,
            lanes: None,
        }
    }

    /// The prefix before this leaf, given the one at the `start` of the tree.
    pub fn before<O: Combine<T>>(self, mut start: Option<T>, op: O) -> Option<T> {
        #[unroll]
        for step in 0..LEVELS {
            // Where order is free, using each sibling as it arrives saves its register.
            let level = select(O::__ANY_ORDER, step, LEVELS - 1 - step);
            start = merge(
                start,
                self.sibling_if(self.place & (1 << level) != 0, level),
                op,
            );
        }
        start
    }

    /// The prefix through this leaf, given those at the `start` and the `end` of the tree.
    pub fn through<O: Combine<T>>(self, start: Option<T>, end: Option<T>, op: O) -> Option<T> {
        if O::__ANY_ORDER {
            return merge(self.before(start, op), self.own, op);
        }
        // The aligned block that ends at this leaf, and the prefix before that block.
        let (mut block, mut rest) = (self.own, self);
        let closed = (!self.place).trailing_zeros();
        #[unroll]
        for level in 0..self.levels {
            block = merge(self.sibling_if(level < closed, level), block, op);
            rest.siblings[level as usize] = self.sibling_if(level >= closed, level);
        }
        if closed >= self.levels {
            end
        } else {
            merge(rest.before(start, op), block, op)
        }
    }

    /// [`before`](Self::before) and [`through`](Self::through), for less than the cost of both.
    pub fn around<O: Combine<T>>(
        self,
        start: Option<T>,
        end: Option<T>,
        op: O,
    ) -> (Option<T>, Option<T>) {
        let before = self.before(start, op);
        let through = if O::__ANY_ORDER & surely(self.own.is_some()) {
            merge(before, self.own, op)
        } else if let Some(lanes) = self.lanes {
            // Something precedes every leaf but the first.
            let is_last = !self.place & ((1 << self.levels) - 1) == 0;
            Some(select(
                is_last,
                payload(end),
                lanes.shuffle_down(payload(before), 1),
            ))
        } else {
            self.through(start, end, op)
        };
        (before, through)
    }

    fn sibling_if(self, test: bool, level: u32) -> Option<T> {
        let sibling = self.siblings[level as usize];
        present(test & sibling.is_some(), payload(sibling))
    }
}

/// `items[at]`, for an `at` that is known only at run time.
#[device]
fn pick<T: Value>(items: &[T], at: u32) -> T {
    let mut picked = items[0];
    #[unroll]
    for other in 1..items.len() {
        picked = select(at == other as u32, items[other], picked);
    }
    picked
}

/// Whether this lane is in the second of two neighbouring blocks of `2^level` lanes.
#[device]
pub(super) fn is_upper(group: Group, level: u32) -> bool {
    group.lane() as u32 & (1 << level) != 0
}

#[device]
pub(super) fn sibling<T: Value>(group: Group, total: Option<T>, level: u32) -> Option<T> {
    let width = 1 << level;
    if group.is_whole() {
        return group.shuffle_xor(total, width);
    }
    // In a block's short last group, only the first lane of a neighbouring block is sure to exist.
    let first = (group.lane() ^ width) & !(width - 1);
    let theirs = group.shuffle(total, first);
    present(
        theirs.is_some() & (first < group.lane_count()),
        payload(theirs),
    )
}

#[device]
pub(super) fn merge_with_sibling<T: Value, O: Combine<T>>(
    group: Group,
    mine: Option<T>,
    theirs: Option<T>,
    level: u32,
    op: O,
) -> Option<T> {
    let swap = !O::__COMMUTES & is_upper(group, level);
    merge(select(swap, theirs, mine), select(swap, mine, theirs), op)
}
