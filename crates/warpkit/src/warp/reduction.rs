//! Reductions across lanes.

use super::{Group, SIZE, WARP, butterfly::Butterfly, example::each_thread};
use crate::{
    Combine, Number, Value, device,
    lang::{
        hardware::{has_warp_reduce, warp_reduce},
        raw::*,
    },
    ops,
    thread::fill_hole,
};

/// Gives every lane the sum of all lanes' values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[10; 4]": = "warp::sum(mine)")]
#[device]
#[track_caller]
pub fn sum<T: Number>(value: T) -> T {
    WARP.sum(value)
}

/// Gives every lane the sum of the first `valid` lanes' values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[6; 4]": = "warp::sum_partial(mine, 3)")]
#[device]
#[track_caller]
pub fn sum_partial<T: Number>(value: T, valid: usize) -> T {
    WARP.sum_partial(value, valid)
}

/// Gives every lane the combination of all lanes' values, in lane order.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[24; 4]": = "warp::reduce(mine, op!(|a: u32, b: u32| a * b))")]
#[device]
#[track_caller]
pub fn reduce<T: Value>(value: T, op: impl Combine<T>) -> T {
    WARP.reduce(value, op)
}

/// Gives every lane the combination of the first `valid` lanes' values, or `None` if that is zero.
#[doc = each_thread!("[1, 7, 3, 9]" => "u32" "[7; 4]": = "warp::reduce_partial(mine, 3, ops::Max).unwrap()")]
#[device]
#[track_caller]
pub fn reduce_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> Option<T> {
    WARP.reduce_partial(value, valid, op)
}

#[device]
impl Group {
    /// As [`warp::sum`](sum()), within the group.
    #[track_caller]
    pub fn sum<T: Number>(self, value: T) -> T {
        self.reduce(value, ops::Add)
    }

    /// As [`warp::sum_partial`](sum_partial()), within the group.
    #[track_caller]
    pub fn sum_partial<T: Number>(self, value: T, valid: usize) -> T {
        self.sum(select(self.lane() < valid, value, T::__NOTHING))
    }

    /// As [`warp::reduce`](reduce()), within the group.
    #[track_caller]
    pub fn reduce<T: Value>(self, value: T, op: impl Combine<T>) -> T {
        payload(self.reduce_present(Some(value), op))
    }

    /// As [`warp::reduce_partial`](reduce_partial()), within the group.
    #[track_caller]
    pub fn reduce_partial<T: Value>(
        self,
        value: T,
        valid: usize,
        op: impl Combine<T>,
    ) -> Option<T> {
        let total = self.reduce_present(self.leading(value, valid, op), op);
        (valid > 0).then_some(payload(total))
    }

    /// The combination of the values that are present, with holes where they are not.
    pub(crate) fn reduce_present<T: Value>(
        self,
        value: Option<T>,
        op: impl Combine<T>,
    ) -> Option<T> {
        if surely(value.is_some()) & (self.size() == SIZE) & has_warp_reduce(payload(value), op) {
            return Some(warp_reduce(payload(value), op));
        }
        Butterfly::over(self, value, op).total
    }

    /// `value` in the first `valid` lanes, and a hole in the others.
    pub(super) fn leading<T: Value>(
        self,
        value: T,
        valid: usize,
        op: impl Combine<T>,
    ) -> Option<T> {
        fill_hole(present(self.lane() < valid, value), op)
    }
}
