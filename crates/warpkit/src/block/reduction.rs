//! Reductions and votes of one value from each thread.

use super::{team::BLOCK, thread_index};
use crate::{
    Combine, Number, Value, device,
    lang::{hardware::count_votes, raw::*},
    ops,
    warp::example::each_thread,
};

/// Gives every thread the sum of all threads' values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[10; 4]": = "block::sum(mine)")]
#[device]
pub fn sum<T: Number>(value: T) -> T {
    reduce(value, ops::Add)
}

/// Gives every thread the sum of the first `valid` threads' values.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[6; 4]": = "block::sum_partial(mine, 3)")]
#[device]
pub fn sum_partial<T: Number>(value: T, valid: usize) -> T {
    sum(select(thread_index() < valid, value, T::__NOTHING))
}

/// Gives every thread the combination of all threads' values, in thread order.
#[doc = each_thread!("[5, 2, 8, 4]" => "u32" "[2; 4]": = "block::reduce(mine, ops::Min)")]
#[device]
pub fn reduce<T: Value>(value: T, op: impl Combine<T>) -> T {
    payload(BLOCK.reduce(Some(value), op))
}

/// Gives every thread the combination of the first `valid` threads' values, or `None` if that is zero.
#[doc = each_thread!("[1, 7, 3, 9]" => "u32" "[7; 4]": = "block::reduce_partial(mine, 3, ops::Max).unwrap()")]
#[device]
pub fn reduce_partial<T: Value>(value: T, valid: usize, op: impl Combine<T>) -> Option<T> {
    (valid > 0).then_some(payload(BLOCK.reduce(BLOCK.leading(value, valid, op), op)))
}

/// Does a [`sync`](super::sync()), and gives the number of threads in which `vote` holds.
#[doc = each_thread!("[5, 0, 7, 9]" => "usize" "[3; 4]": = "block::count(mine > 0)")]
#[device]
pub fn count(vote: bool) -> usize {
    count_votes(vote) as usize
}

/// Does a [`sync`](super::sync()), and says whether `vote` holds in some thread.
#[doc = each_thread!("[5, 0, 7, 9]" => "bool" "[true; 4]": = "block::any(mine == 0)")]
#[device]
pub fn any(vote: bool) -> bool {
    count_votes(vote) != 0
}

/// Does a [`sync`](super::sync()), and says whether `vote` holds in every thread.
#[doc = each_thread!("[5, 0, 7, 9]" => "bool" "[false; 4]": = "block::all(mine > 0)")]
#[device]
pub fn all(vote: bool) -> bool {
    !any(!vote)
}

/// Gives every thread the combination of the values that are present, with holes where they are not.
#[device]
pub(crate) fn reduce_present<T: Value>(value: Option<T>, op: impl Combine<T>) -> Option<T> {
    BLOCK.reduce(value, op)
}
