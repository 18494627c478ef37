//! Sums, extremes and running sums.

use crate::{Object, axes::Sequences, call::Call};
use pyo3::prelude::*;
use warpkit_dynamic::{self as dynamic, Array, DType, Extreme};

#[derive(Clone, Copy)]
enum Reduction {
    Sum,
    Value(Extreme),
    Index(Extreme),
}

impl Reduction {
    fn run<'py>(
        self,
        call: &Call<'py>,
        x: &Array,
        each: Sequences,
        keepdims: bool,
    ) -> PyResult<Object<'py>> {
        let dtype = match self {
            Self::Sum => x.dtype().sum_type(),
            Self::Value(_) => x.dtype(),
            Self::Index(_) => DType::I64,
        };
        call.produce(dtype, each.reduced(x, keepdims), |out| match self {
            Self::Sum => dynamic::sum(x, each.along(), out),
            Self::Value(which) => dynamic::extreme(x, each.along(), which, out),
            Self::Index(which) => dynamic::arg_extreme(x, each.along(), which, out),
        })
    }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident, $(#[$each_doc:meta])* $each:ident: $reduction:expr;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, /, axis=None, *, keepdims=false))]
        pub fn $name<'py>(a: &Object<'py>, axis: Option<&Object<'py>>, keepdims: bool) -> PyResult<Object<'py>> {
            let call = Call::new(a)?;
            let x = call.array()?;
            $reduction.run(&call, &x, Sequences::of_axes(&x, axis)?, keepdims)
        }

        $(#[$each_doc])*
        #[pyfunction]
        #[pyo3(signature = (a, /, offsets))]
        pub fn $each<'py>(a: &Object<'py>, offsets: &Object<'py>) -> PyResult<Object<'py>> {
            let call = Call::new(a)?;
            $reduction.run(&call, &call.array()?, Sequences::of_offsets(&call, offsets)?, false)
        }
    )*};
}

reductions! {
    /// The sum along the axes. Integers are added in 64 bits, and floats in a fixed order.
    sum,
    /// The sum of `a[offsets[i]:offsets[i + 1]]` for each `i`.
    segment_sum: Reduction::Sum;
    /// The least item along the axes, or NaN if there is one.
    min,
    /// The least item of each segment. An empty one gets infinity, or the greatest integer.
    segment_min: Reduction::Value(Extreme::Min);
    /// The greatest item along the axes, or NaN if there is one.
    max,
    /// The greatest item of each segment. An empty one gets minus infinity, or the least integer.
    segment_max: Reduction::Value(Extreme::Max);
    /// The index of the first NaN along the axes, or else of the first least item.
    argmin,
    /// `argmin` of each segment, from its start. An empty one gets -1.
    segment_argmin: Reduction::Index(Extreme::Min);
    /// The index of the first NaN along the axes, or else of the first greatest item.
    argmax,
    /// `argmax` of each segment, from its start. An empty one gets -1.
    segment_argmax: Reduction::Index(Extreme::Max);
}

/// The running sums along an axis, or of the flattened array. If `exclusive`, each leaves out its own item.
#[pyfunction]
#[pyo3(signature = (a, /, axis=None, *, exclusive=false))]
pub fn cumsum<'py>(a: &Object<'py>, axis: Option<isize>, exclusive: bool) -> PyResult<Object<'py>> {
    let call = Call::new(a)?;
    let x = call.array()?;
    scan(&call, &x, Sequences::of_axis(&x, axis)?, exclusive)
}

/// `cumsum` within each segment. The offsets run from 0 to `len(a)`.
#[pyfunction]
#[pyo3(signature = (a, /, offsets, *, exclusive=false))]
pub fn segment_cumsum<'py>(
    a: &Object<'py>,
    offsets: &Object<'py>,
    exclusive: bool,
) -> PyResult<Object<'py>> {
    let call = Call::new(a)?;
    scan(
        &call,
        &call.array()?,
        Sequences::of_offsets(&call, offsets)?,
        exclusive,
    )
}

fn scan<'py>(
    call: &Call<'py>,
    x: &Array,
    each: Sequences,
    exclusive: bool,
) -> PyResult<Object<'py>> {
    call.produce(x.dtype().sum_type(), each.itemwise(x), |out| {
        dynamic::cumsum(x, each.along(), exclusive, out)
    })
}
