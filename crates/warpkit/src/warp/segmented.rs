//! Reductions and scans of runs of lanes, grouped by the position in the run.

use super::{Group, SIZE, WARP, example::each_thread};
use crate::{Combine, Value, device, lang::raw::*, thread::merge};

/// Gives every lane the combination of its segment's values. A segment starts at lane 0, and at each
/// lane that `is_head`. Its result does not depend on where it starts.
#[doc = each_thread!("[1, 2, 3, 1]" => "u32" "[6, 6, 6, 1]": "let is_head = mine == 1;"; = "warp::segmented_reduce(mine, is_head, ops::Add)")]
#[device]
#[track_caller]
pub fn segmented_reduce<T: Value>(value: T, is_head: bool, op: impl Combine<T>) -> T {
    WARP.segmented_reduce(value, is_head, op)
}

/// As [`segmented_reduce`], over the first `valid` lanes. The others keep their own values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[6, 6, 6, 4]": "let is_head = mine == 1;"; = "warp::segmented_reduce_partial(mine, is_head, 3, ops::Add)")]
#[device]
#[track_caller]
pub fn segmented_reduce_partial<T: Value>(
    value: T,
    is_head: bool,
    valid: usize,
    op: impl Combine<T>,
) -> T {
    WARP.segmented_reduce_partial(value, is_head, valid, op)
}

/// As [`inclusive_scan`](super::inclusive_scan()), in each of the segments of [`segmented_reduce`].
#[doc = each_thread!("[1, 2, 1, 5]" => "u32" "[1, 3, 1, 6]": "let is_head = mine == 1;"; = "warp::segmented_inclusive_scan(mine, is_head, ops::Add)")]
#[device]
#[track_caller]
pub fn segmented_inclusive_scan<T: Value>(value: T, is_head: bool, op: impl Combine<T>) -> T {
    WARP.segmented_inclusive_scan(value, is_head, op)
}

/// As [`segmented_inclusive_scan`], over the first `valid` lanes. The others keep their own values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[1, 3, 6, 4]": "let is_head = mine == 1;"; = "warp::segmented_inclusive_scan_partial(mine, is_head, 3, ops::Add)")]
#[device]
#[track_caller]
pub fn segmented_inclusive_scan_partial<T: Value>(
    value: T,
    is_head: bool,
    valid: usize,
    op: impl Combine<T>,
) -> T {
    WARP.segmented_inclusive_scan_partial(value, is_head, valid, op)
}

/// As [`exclusive_scan`](super::exclusive_scan()), in each of the segments of [`segmented_reduce`].
#[doc = each_thread!("[1, 2, 1, 5]" => "u32" "[0, 1, 0, 1]": "let is_head = mine == 1;"; = "warp::segmented_exclusive_scan(mine, is_head, 0, ops::Add)")]
#[device]
#[track_caller]
pub fn segmented_exclusive_scan<T: Value>(
    value: T,
    is_head: bool,
    init: T,
    op: impl Combine<T>,
) -> T {
    WARP.segmented_exclusive_scan(value, is_head, init, op)
}

/// As [`segmented_exclusive_scan`], over the first `valid` lanes. The others get `init`.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[0, 1, 3, 0]": "let is_head = mine == 1;"; = "warp::segmented_exclusive_scan_partial(mine, is_head, 3, 0, ops::Add)")]
#[device]
#[track_caller]
pub fn segmented_exclusive_scan_partial<T: Value>(
    value: T,
    is_head: bool,
    valid: usize,
    init: T,
    op: impl Combine<T>,
) -> T {
    WARP.segmented_exclusive_scan_partial(value, is_head, valid, init, op)
}

#[device]
impl Group {
    /// As [`warp::segmented_reduce`](segmented_reduce()), within the group.
    #[track_caller]
    pub fn segmented_reduce<T: Value>(self, value: T, is_head: bool, op: impl Combine<T>) -> T {
        self.segmented_reduce_partial(value, is_head, self.size(), op)
    }

    /// As [`warp::segmented_reduce_partial`](segmented_reduce_partial()), within the group.
    #[track_caller]
    pub fn segmented_reduce_partial<T: Value>(
        self,
        value: T,
        is_head: bool,
        valid: usize,
        op: impl Combine<T>,
    ) -> T {
        Place::find(self, is_head, valid).reduce(value, op)
    }

    /// As [`warp::segmented_inclusive_scan`](segmented_inclusive_scan()), within the group.
    #[track_caller]
    pub fn segmented_inclusive_scan<T: Value>(
        self,
        value: T,
        is_head: bool,
        op: impl Combine<T>,
    ) -> T {
        self.segmented_inclusive_scan_partial(value, is_head, self.size(), op)
    }

    /// As [`warp::segmented_inclusive_scan_partial`](segmented_inclusive_scan_partial()), within the group.
    #[track_caller]
    pub fn segmented_inclusive_scan_partial<T: Value>(
        self,
        value: T,
        is_head: bool,
        valid: usize,
        op: impl Combine<T>,
    ) -> T {
        Place::find(self, is_head, valid).scan(value, None, true, op)
    }

    /// As [`warp::segmented_exclusive_scan`](segmented_exclusive_scan()), within the group.
    #[track_caller]
    pub fn segmented_exclusive_scan<T: Value>(
        self,
        value: T,
        is_head: bool,
        init: T,
        op: impl Combine<T>,
    ) -> T {
        self.segmented_exclusive_scan_partial(value, is_head, self.size(), init, op)
    }

    /// As [`warp::segmented_exclusive_scan_partial`](segmented_exclusive_scan_partial()), within the group.
    #[track_caller]
    pub fn segmented_exclusive_scan_partial<T: Value>(
        self,
        value: T,
        is_head: bool,
        valid: usize,
        init: T,
        op: impl Combine<T>,
    ) -> T {
        let place = Place::find(self, is_head, valid);
        let through = place.scan(value, Some(init), place.following > 0, op);
        select(place.offset == 0, init, self.shuffle_up(through, 1))
    }
}

/// A lane's place in its segment.
#[derive(Clone, Copy, Value)]
struct Place {
    group: Group,
    /// The segment's lanes below this one, and above it.
    offset: u32,
    following: u32,
}

#[device]
impl Place {
    /// A lane with no item is a segment of its own, in which there is nothing to combine.
    #[track_caller]
    fn find(group: Group, is_head: bool, valid: usize) -> Self {
        let lane = group.lane() as u32;
        let heads = group.ballot(is_head | (group.lane() >= valid)) | 1;
        let to_the_end = group.lane_count() as u32 - 1 - lane;
        Self {
            group,
            offset: (heads << (SIZE as u32 - 1 - lane)).leading_zeros(),
            following: (heads >> lane >> 1).trailing_zeros().min(to_the_end),
        }
    }

    fn reduce<T: Value>(self, mut value: T, op: impl Combine<T>) -> T {
        #[unroll]
        for level in 0..self.group.levels() {
            let width = 1u32 << level;
            let next = self.group.shuffle_down(value, width as usize);
            if self.offset.is_multiple_of(2 * width) & (width <= self.following) {
                value = op(value, next);
            }
        }
        self.group
            .shuffle(value, self.group.lane() - self.offset as usize)
    }

    /// The prefix through this lane, if that is `wanted`. Only a segment's last lane may not want it.
    fn scan<T: Value, O: Combine<T>>(
        self,
        mut value: T,
        init: Option<T>,
        wanted: bool,
        op: O,
    ) -> T {
        let (levels, count) = (self.group.levels(), self.offset + 1);
        // Up: to the total of the largest aligned block that ends here, or where order is free, of all.
        #[unroll]
        for level in 0..levels {
            let width = 1u32 << level;
            let below = self.group.shuffle_up(value, width as usize);
            if wanted
                & select(
                    O::__ANY_ORDER,
                    count > width,
                    count.is_multiple_of(2 * width),
                )
            {
                value = op(below, value);
            }
        }
        if wanted & (O::__ANY_ORDER | count.is_power_of_two()) {
            value = payload(merge(init, Some(value), op));
        }
        // Down: each block joins the prefix before it, which ends a larger block.
        #[unroll]
        for level in (0..levels.saturating_sub(1)).rev() {
            if !O::__ANY_ORDER {
                let below = self.group.shuffle_up(value, 1 << level);
                if wanted & (count.trailing_zeros() == level) & (count > 1 << level) {
                    value = op(below, value);
                }
            }
        }
        value
    }
}
