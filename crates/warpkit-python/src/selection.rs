//! Selections and histograms.

use crate::{
    Object,
    axes::{Sequences, count},
    call::Call,
};
use pyo3::{intern, prelude::*, types::PyTuple};
use warpkit::Error;
use warpkit_dynamic::{self as dynamic, DType, Output, Size, Unique};

/// The size that was given, or else the count that the device has found.
fn size_or(
    call: &Call,
    size: Option<isize>,
    found: impl FnOnce() -> warpkit::Result<usize> + Send,
) -> PyResult<Size> {
    let explained = |error| match error {
        Error::Invalid { .. } => Error::argument(
            "the size of the result depends on the data, and a graph cannot wait for it: give `size`",
        ),
        other => other,
    };
    match size {
        Some(size) => count("size", size).map(Size::AtMost),
        None => call.run(|| found().map_err(explained)).map(Size::Exactly),
    }
}

/// The items of the flattened array, or the positions along an axis, at which the condition holds.
///
/// It waits for their number, unless `size` gives a bound on that. The rest is then zeros.
#[pyfunction]
#[pyo3(signature = (condition, a, /, axis=None, *, size=None))]
pub fn compress<'py>(
    condition: &Object<'py>,
    a: &Object<'py>,
    axis: Option<isize>,
    size: Option<isize>,
) -> PyResult<Object<'py>> {
    let call = Call::new(a)?;
    let (x, condition) = (call.array()?, call.input("condition", condition)?);
    let each = Sequences::of_axis(&x, axis)?;
    let axis = if let Sequences::Axis(axis) = each {
        Some(axis)
    } else {
        None
    };
    let size = size_or(&call, size, || dynamic::count_nonzero(&condition))?;
    call.produce(x.dtype(), each.resized(&x, size.get()), |out| {
        dynamic::compress(&condition, &x, axis, size, out)
    })
}

/// The distinct items of the flattened array, or its distinct slices along an axis, in order. All NaNs count as one.
///
/// It waits for their number, unless `size` gives a bound on that. The rest is then zeros.
#[pyfunction]
#[pyo3(signature = (a, /, return_index=false, return_inverse=false, return_counts=false, axis=None, *, size=None))]
pub fn unique<'py>(
    a: &Object<'py>,
    return_index: bool,
    return_inverse: bool,
    return_counts: bool,
    axis: Option<isize>,
    size: Option<isize>,
) -> PyResult<Object<'py>> {
    let call = Call::new(a)?;
    let x = call.array()?;
    let each = Sequences::of_axis(&x, axis)?;
    let (distinct, inverse_shape) = match each {
        Sequences::Axis(axis) => (
            call.run(|| Unique::along(&x, axis))?,
            x.shape()[axis..=axis].into(),
        ),
        _ => (
            call.run(|| Unique::new(&x, return_index || return_inverse))?,
            x.shape(),
        ),
    };
    let size = size_or(&call, size, || distinct.count())?.get();
    let values = call.produce(x.dtype(), each.resized(&x, size), |out| {
        distinct.values(size, out)
    });
    let mut results = vec![values?];
    let indices = |shape: &[usize], write: fn(&Unique, Output) -> warpkit::Result<()>| {
        call.produce(DType::I64, shape.into(), |out| write(&distinct, out))
    };
    if return_index {
        results.push(indices(&[size], Unique::first_indices)?);
    }
    if return_inverse {
        results.push(indices(&inverse_shape, Unique::inverse)?);
    }
    if return_counts {
        results.push(indices(&[size], Unique::counts)?);
    }
    match results.len() {
        1 => Ok(results.remove(0)),
        _ => Ok(PyTuple::new(a.py(), results)?.into_any()),
    }
}

/// The count of the flattened array's items in each bin, and the edges of the bins.
///
/// `bins` is a number of even bins over `range`, or the edges. The last bin holds its right edge too.
#[pyfunction]
#[pyo3(signature = (a, /, bins=None, range=None), text_signature = "(a, /, bins=10, range=None)")]
pub fn histogram<'py>(
    a: &Object<'py>,
    bins: Option<&Object<'py>>,
    range: Option<[f64; 2]>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let call = Call::new(a)?;
    let x = call.array()?;
    // An array of one edge would pass for an integer.
    let (bins, given) = match bins {
        Some(edges) if edges.hasattr(intern!(a.py(), "__len__"))? => {
            let edges = call.input("bins", edges)?;
            (edges.len().saturating_sub(1), Some(edges))
        }
        Some(bins) => (count("bins", bins.extract()?)?, None),
        None => (10, None),
    };
    let dtype = given
        .as_ref()
        .map_or(dynamic::edge_type(x.dtype()), |it| it.dtype());
    let (counts, counts_out) = call.output(DType::I64, &[bins])?;
    let (edges, edges_out) = call.output(dtype, &[bins + 1])?;
    call.run(|| match &given {
        None => dynamic::histogram(&x, range.map(Into::into), counts_out, edges_out),
        Some(given) => {
            dynamic::histogram_by_edges(&x, given, counts_out)?;
            dynamic::copy(given, edges_out)
        }
    })?;
    Ok((call.finish(counts)?, call.finish(edges)?))
}
