//! Reductions, scans, sorts and top-k.

use crate::{
    arrays::{Call, call, warpkit_rows},
    status::warpkit_status,
    stream::warpkit_stream,
    tags::{self, warpkit_direction, warpkit_dtype},
};
use std::ffi::c_void;
use warpkit::Error;
use warpkit_dynamic::{self as dynamic, Along, Direction, Extreme};

const ROWS: Along = Along::Axis(1);

/// What `warpkit_reduce` gives for a row.
pub type warpkit_reduction = u32;
/// A `warpkit_reduction`: its sum. Floats keep their dtype, and 16-bit ones are added as `float`. Integers go to any integer
/// dtype, and wrap there.
pub const WARPKIT_SUM: warpkit_reduction = 1;
/// A `warpkit_reduction`: its least item, or NaN if it has one, in the items' dtype.
pub const WARPKIT_MIN: warpkit_reduction = 2;
/// A `warpkit_reduction`: its greatest item, or NaN if it has one, in the items' dtype.
pub const WARPKIT_MAX: warpkit_reduction = 3;
/// A `warpkit_reduction`: the first index of its `WARPKIT_MIN`, in any integer dtype that holds it.
pub const WARPKIT_ARGMIN: warpkit_reduction = 4;
/// A `warpkit_reduction`: the first index of its `WARPKIT_MAX`, in any integer dtype that holds it.
pub const WARPKIT_ARGMAX: warpkit_reduction = 5;

/// What `warpkit_scan` gives for an item. Dtypes are as for `WARPKIT_SUM`.
pub type warpkit_scan_kind = u32;
/// A `warpkit_scan_kind`: the sum of its row up to and with it.
pub const WARPKIT_INCLUSIVE_SUM: warpkit_scan_kind = 1;
/// A `warpkit_scan_kind`: the sum of the items before it in its row.
pub const WARPKIT_EXCLUSIVE_SUM: warpkit_scan_kind = 2;

/// Writes one value for each row to `out`. Only a sum takes rows of no items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_reduce(
    stream: *const warpkit_stream,
    items: *const warpkit_rows,
    reduction: warpkit_reduction,
    out: *mut c_void,
    out_dtype: warpkit_dtype,
) -> warpkit_status {
    let body = |call: &mut Call| {
        let (items, dtype) = (
            call.rows("items", items)?,
            tags::dtype("out_dtype", out_dtype)?,
        );
        let (out, items) = (
            call.output("out", out, dtype, [items.count, 1])?,
            &items.array,
        );
        match reduction {
            WARPKIT_SUM => dynamic::sum(items, ROWS, out),
            WARPKIT_MIN => dynamic::extreme(items, ROWS, Extreme::Min, out),
            WARPKIT_MAX => dynamic::extreme(items, ROWS, Extreme::Max, out),
            WARPKIT_ARGMIN => dynamic::arg_extreme(items, ROWS, Extreme::Min, out),
            WARPKIT_ARGMAX => dynamic::arg_extreme(items, ROWS, Extreme::Max, out),
            _ => Err(tags::unknown("reduction", reduction, "warpkit_reduction")),
        }
    };
    // SAFETY: the header's terms.
    unsafe { call(stream, body) }
}

/// Writes one value for each item to `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_scan(
    stream: *const warpkit_stream,
    items: *const warpkit_rows,
    kind: warpkit_scan_kind,
    out: *mut c_void,
    out_dtype: warpkit_dtype,
) -> warpkit_status {
    let body = |call: &mut Call| {
        let (items, dtype) = (
            call.rows("items", items)?,
            tags::dtype("out_dtype", out_dtype)?,
        );
        let out = call.output("out", out, dtype, [items.count, items.width])?;
        match kind {
            WARPKIT_INCLUSIVE_SUM => dynamic::cumsum(&items.array, ROWS, false, out),
            WARPKIT_EXCLUSIVE_SUM => dynamic::cumsum(&items.array, ROWS, true, out),
            _ => Err(tags::unknown("kind", kind, "warpkit_scan_kind")),
        }
    };
    // SAFETY: the header's terms.
    unsafe { call(stream, body) }
}

/// Writes each row, sorted, to `out`, which has the items' dtype. Equal items keep their order,
/// and their bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_sort(
    stream: *const warpkit_stream,
    items: *const warpkit_rows,
    direction: warpkit_direction,
    out: *mut c_void,
) -> warpkit_status {
    let body = |call: &mut Call| {
        let items = call.rows("items", items)?;
        let out = call.output("out", out, items.dtype, [items.count, items.width])?;
        dynamic::sort(&items.array, ROWS, tags::direction(direction)?, out)
    };
    // SAFETY: the header's terms.
    unsafe { call(stream, body) }
}

/// Writes the indices that sort each row, in any integer dtype that holds them. Equal items keep
/// their order in both directions, and -0 equals +0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_argsort(
    stream: *const warpkit_stream,
    items: *const warpkit_rows,
    direction: warpkit_direction,
    indices: *mut c_void,
    index_dtype: warpkit_dtype,
) -> warpkit_status {
    let body = |call: &mut Call| {
        let (items, dtype) = (
            call.rows("items", items)?,
            tags::dtype("index_dtype", index_dtype)?,
        );
        let indices = call.output("indices", indices, dtype, [items.count, items.width])?;
        dynamic::argsort(&items.array, ROWS, tags::direction(direction)?, indices)
    };
    // SAFETY: the header's terms.
    unsafe { call(stream, body) }
}

/// Sorts `len` keys where they lie, in the order of `warpkit_sort`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_sort_keys(
    stream: *const warpkit_stream,
    keys: *mut c_void,
    key_dtype: warpkit_dtype,
    len: usize,
    direction: warpkit_direction,
) -> warpkit_status {
    let body = |call: &mut Call| {
        let keys = call.output("keys", keys, tags::dtype("key_dtype", key_dtype)?, [1, len])?;
        dynamic::sort_in_place(keys, tags::direction(direction)?)
    };
    // SAFETY: the header's terms.
    unsafe { call(stream, body) }
}

/// Sorts `len` keys where they lie, in the order of `warpkit_argsort`, and moves a value with each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_sort_pairs(
    stream: *const warpkit_stream,
    keys: *mut c_void,
    key_dtype: warpkit_dtype,
    values: *mut c_void,
    value_dtype: warpkit_dtype,
    len: usize,
    direction: warpkit_direction,
) -> warpkit_status {
    let body = |call: &mut Call| {
        let keys = call.output("keys", keys, tags::dtype("key_dtype", key_dtype)?, [1, len])?;
        let values = call.output(
            "values",
            values,
            tags::dtype("value_dtype", value_dtype)?,
            [1, len],
        )?;
        dynamic::sort_pairs_in_place(keys, values, tags::direction(direction)?)
    };
    // SAFETY: the header's terms.
    unsafe { call(stream, body) }
}

/// Writes the first `k` indices of each row that `warpkit_argsort` would give, and their items to
/// `values`. So `WARPKIT_DESCENDING` gives the greatest. `k` is at most the width of a row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpkit_top_k(
    stream: *const warpkit_stream,
    items: *const warpkit_rows,
    k: usize,
    direction: warpkit_direction,
    values: *mut c_void,
    indices: *mut c_void,
    index_dtype: warpkit_dtype,
) -> warpkit_status {
    let body = |call: &mut Call| {
        let (items, dtype) = (
            call.rows("items", items)?,
            tags::dtype("index_dtype", index_dtype)?,
        );
        if k > items.width {
            let cause = format!("`k` is {k}, but a row has {} items", items.width);
            return Err(Error::argument(cause));
        }
        let values = call.output("values", values, items.dtype, [items.count, k])?;
        let indices = call.output("indices", indices, dtype, [items.count, k])?;
        let end = match tags::direction(direction)? {
            Direction::Ascending => Extreme::Min,
            Direction::Descending => Extreme::Max,
        };
        dynamic::top_k(&items.array, ROWS, k, end, values, indices)
    };
    // SAFETY: the header's terms.
    unsafe { call(stream, body) }
}
