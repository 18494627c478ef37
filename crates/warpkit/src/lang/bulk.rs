//! Bulk copies by pointer.

use super::{
    Ptr,
    sync::{bulk, copy::slice_at},
};
use crate::{Value, device};

/// [`bulk::prefetch`] of `len` items.
///
/// # Safety
/// As there, and the items are valid memory.
#[device]
pub unsafe fn prefetch<T: Value>(from: Ptr<T>, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { bulk::prefetch(slice_at(from, len)) };
}
