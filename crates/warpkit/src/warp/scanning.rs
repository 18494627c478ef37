//! Scans across lanes.

use super::{Group, WARP, butterfly::Butterfly, example::each_thread};
use crate::{
    Combine, Value, device,
    lang::raw::*,
    thread::{fill_hole, merge},
};

/// Combines the values of the lanes up to and including this one.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[1, 3, 6, 10]": = "warp::inclusive_scan(mine, ops::Add)")]
#[device]
#[track_caller]
pub fn inclusive_scan<T: Value>(value: T, op: impl Combine<T>) -> T {
    WARP.inclusive_scan(value, op)
}

/// As [`inclusive_scan`], over the first `valid` lanes. The others get unspecified values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[1, 3, 0, 0]": "let prefix = warp::inclusive_scan_partial(mine, 2, ops::Add);"; = "if me < 2 { prefix } else { 0 }")]
#[device]
#[track_caller]
pub fn inclusive_scan_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> T {
    WARP.inclusive_scan_partial(value, valid, op)
}

/// As [`inclusive_scan`], starting from `carry`. That must be the same in all lanes, and is then
/// combined with their total, ready for the next call.
#[doc = each_thread!("[1, 2, 3, 4]" => "(u32, u32)" "[(101, 110), (103, 110), (106, 110), (110, 110)]": "let mut carry = 100;"; = "(warp::inclusive_scan_with(mine, &mut carry, ops::Add), carry)")]
#[device]
#[track_caller]
pub fn inclusive_scan_with<T: Value>(value: T, carry: &mut T, op: impl Combine<T>) -> T {
    WARP.inclusive_scan_with(value, carry, op)
}

/// Combines `init` with the values of the lanes below this one.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[0, 1, 3, 6]": = "warp::exclusive_scan(mine, 0, ops::Add)")]
#[device]
#[track_caller]
pub fn exclusive_scan<T: Value>(value: T, init: T, op: impl Combine<T>) -> T {
    WARP.exclusive_scan(value, init, op)
}

/// As [`exclusive_scan`], over the first `valid` lanes. The others get unspecified values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[5, 6, 8, 0]": "let prefix = warp::exclusive_scan_partial(mine, 3, 5, ops::Add);"; = "if me < 3 { prefix } else { 0 }")]
#[device]
#[track_caller]
pub fn exclusive_scan_partial<T: Value>(value: T, valid: usize, init: T, op: impl Combine<T>) -> T {
    WARP.exclusive_scan_partial(value, valid, init, op)
}

/// As [`exclusive_scan`], starting from `carry`. That must be the same in all lanes, and is then
/// combined with their total, ready for the next call.
#[doc = each_thread!("[1, 2, 3, 4]" => "(u32, u32)" "[(0, 10), (1, 10), (3, 10), (6, 10)]": "let mut total = 0;"; = "(warp::exclusive_scan_with(mine, &mut total, ops::Add), total)")]
#[device]
#[track_caller]
pub fn exclusive_scan_with<T: Value>(value: T, carry: &mut T, op: impl Combine<T>) -> T {
    WARP.exclusive_scan_with(value, carry, op)
}

#[device]
impl Group {
    /// As [`warp::inclusive_scan`](inclusive_scan()), within the group.
    #[track_caller]
    pub fn inclusive_scan<T: Value>(self, value: T, op: impl Combine<T>) -> T {
        self.inclusive_scan_present(Some(value), op)
    }

    /// As [`warp::inclusive_scan_partial`](inclusive_scan_partial()), within the group.
    #[track_caller]
    pub fn inclusive_scan_partial<T: Value>(
        self,
        value: T,
        valid: usize,
        op: impl Combine<T>,
    ) -> T {
        self.inclusive_scan_present(self.leading(value, valid, op), op)
    }

    /// As [`warp::inclusive_scan_with`](inclusive_scan_with()), within the group.
    #[track_caller]
    pub fn inclusive_scan_with<T: Value>(self, value: T, carry: &mut T, op: impl Combine<T>) -> T {
        let (lanes, start) = (Butterfly::over(self, Some(value), op), Some(*carry));
        *carry = op(*carry, payload(lanes.total));
        payload(lanes.through(start, Some(*carry), op))
    }

    /// As [`warp::exclusive_scan`](exclusive_scan()), within the group.
    #[track_caller]
    pub fn exclusive_scan<T: Value>(self, value: T, init: T, op: impl Combine<T>) -> T {
        payload(Butterfly::over(self, Some(value), op).before(Some(init), op))
    }

    /// As [`warp::exclusive_scan_partial`](exclusive_scan_partial()), within the group.
    #[track_caller]
    pub fn exclusive_scan_partial<T: Value>(
        self,
        value: T,
        valid: usize,
        init: T,
        op: impl Combine<T>,
    ) -> T {
        let lanes = Butterfly::over(self, self.leading(value, valid, op), op);
        payload(lanes.before(Some(init), op))
    }

    /// As [`warp::exclusive_scan_with`](exclusive_scan_with()), within the group.
    #[track_caller]
    pub fn exclusive_scan_with<T: Value>(self, value: T, carry: &mut T, op: impl Combine<T>) -> T {
        let (lanes, start) = (Butterfly::over(self, Some(value), op), Some(*carry));
        *carry = op(*carry, payload(lanes.total));
        payload(lanes.before(start, op))
    }

    fn inclusive_scan_present<T: Value, O: Combine<T>>(self, mut value: Option<T>, op: O) -> T {
        if !O::__ANY_ORDER {
            let lanes = Butterfly::over(self, value, op);
            return payload(lanes.through(fill_hole(None, op), lanes.total, op));
        }
        #[unroll]
        for level in 0..self.levels() {
            let below = self.shuffle_up(value, 1 << level);
            let reaches = self.lane() >= 1 << level;
            value = merge(
                present(below.is_some() & reaches, payload(below)),
                value,
                op,
            );
        }
        payload(value)
    }
}
