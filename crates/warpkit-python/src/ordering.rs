//! Sorts, top-k and searches.

use crate::{
    Object,
    axes::{Sequences, count},
    call::Call,
};
use pyo3::{exceptions::PyValueError, prelude::*};
use warpkit_dynamic::{self as dynamic, Along, Array, DType, Direction, Extreme, Output, Side};

type Sort = fn(&Array, Along, Direction, Output) -> warpkit::Result<()>;

fn sorted<'py>(
    call: &Call<'py>,
    (x, each): (&Array, Sequences),
    descending: bool,
    (sort, dtype): (Sort, Option<DType>),
) -> PyResult<Object<'py>> {
    let direction = if descending {
        Direction::Descending
    } else {
        Direction::Ascending
    };
    let dtype = dtype.unwrap_or(x.dtype());
    call.produce(dtype, each.itemwise(x), |out| {
        sort(x, each.along(), direction, out)
    })
}

macro_rules! sorts {
    ($($(#[$doc:meta])* $name:ident, $(#[$each_doc:meta])* $each:ident: $dtype:expr;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, /, axis=Some(-1), *, descending=false))]
        #[pyo3(text_signature = "(a, /, axis=-1, *, descending=False)")]
        pub fn $name<'py>(a: &Object<'py>, axis: Option<isize>, descending: bool) -> PyResult<Object<'py>> {
            let call = Call::new(a)?;
            let x = call.array()?;
            sorted(&call, (&x, Sequences::of_axis(&x, axis)?), descending, (dynamic::$name, $dtype))
        }

        $(#[$each_doc])*
        #[pyfunction]
        #[pyo3(signature = (a, /, offsets, *, descending=false))]
        pub fn $each<'py>(a: &Object<'py>, offsets: &Object<'py>, descending: bool) -> PyResult<Object<'py>> {
            let call = Call::new(a)?;
            let lines = (&call.array()?, Sequences::of_offsets(&call, offsets)?);
            sorted(&call, lines, descending, (dynamic::$name, $dtype))
        }
    )*};
}

sorts! {
    /// A sorted copy, along an axis or with `None` flattened. NaN is the greatest.
    sort,
    /// `sort` within each segment. The offsets run from 0 to `len(a)`.
    segment_sort: None;
    /// The indices that sort an axis. Equal items keep their order, in both directions.
    argsort,
    /// `argsort` within each segment, from its start. The offsets run from 0 to `len(a)`.
    segment_argsort: Some(DType::I64);
}

/// The `k` greatest or least items along an axis, best first, and their indices.
///
/// NaN is the greatest, and ties go to the lowest index.
#[pyfunction]
#[pyo3(signature = (a, /, k, axis=Some(-1), *, largest=true))]
#[pyo3(text_signature = "(a, /, k, axis=-1, *, largest=True)")]
pub fn top_k<'py>(
    a: &Object<'py>,
    k: isize,
    axis: Option<isize>,
    largest: bool,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let call = Call::new(a)?;
    let x = call.array()?;
    best(&call, &x, Sequences::of_axis(&x, axis)?, k, largest)
}

/// `top_k` of each segment, as a row of two matrices. A segment of fewer than `k` is padded, with the index -1.
#[pyfunction]
#[pyo3(signature = (a, /, offsets, k, *, largest=true))]
pub fn segment_top_k<'py>(
    a: &Object<'py>,
    offsets: &Object<'py>,
    k: isize,
    largest: bool,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let call = Call::new(a)?;
    best(
        &call,
        &call.array()?,
        Sequences::of_offsets(&call, offsets)?,
        k,
        largest,
    )
}

fn best<'py>(
    call: &Call<'py>,
    x: &Array,
    each: Sequences,
    k: isize,
    largest: bool,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let (k, which) = (
        count("k", k)?,
        if largest { Extreme::Max } else { Extreme::Min },
    );
    let shape = each.resized(x, k);
    let (values, values_out) = call.output(x.dtype(), &shape)?;
    let (indices, indices_out) = call.output(DType::I64, &shape)?;
    call.run(|| dynamic::top_k(x, each.along(), k, which, values_out, indices_out))?;
    Ok((call.finish(values)?, call.finish(indices)?))
}

/// The index at which each of `v` would go into the sorted vector `a`.
#[pyfunction]
#[pyo3(signature = (a, /, v, side="left"))]
pub fn searchsorted<'py>(a: &Object<'py>, v: &Object<'py>, side: &str) -> PyResult<Object<'py>> {
    let side = match side {
        "left" => Side::Left,
        "right" => Side::Right,
        _ => {
            return Err(PyValueError::new_err(format!(
                "side must be 'left' or 'right', not '{side}'"
            )));
        }
    };
    let call = Call::new(a)?;
    let (sorted, needles) = (call.array()?, call.input("v", v)?);
    call.produce(DType::I64, needles.shape(), |out| {
        dynamic::searchsorted(&sorted, &needles, side, out)
    })
}
