//! The native part of the Python module `warpkit_gpu`. docs/python.md is its manual.

mod axes;
mod call;
mod dlpack;
mod exported;
mod library;
mod ordering;
mod pytorch;
mod reductions;
mod sampling;
mod selection;
mod streams;
mod threads;

use pyo3::{
    exceptions::{PyMemoryError, PyRuntimeError, PyValueError},
    prelude::*,
};
use warpkit::Error;

type Object<'py> = Bound<'py, PyAny>;

fn raised(error: Error) -> PyErr {
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Fault { kernel, cause, .. } => PyValueError::new_err(format!(
            "{cause} (found by `{kernel}`, in this call or an earlier one on its stream)"
        )),
        Error::Argument { .. }
        | Error::Invalid { .. }
        | Error::Limit { .. }
        | Error::LengthMismatch { .. }
        | Error::OutputTooShort { .. } => PyValueError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// Waits for the current stream of the array's library and device, and raises any failure of warpkit's work there.
#[pyfunction]
#[pyo3(signature = (a, /))]
fn synchronize(a: &Object) -> PyResult<()> {
    let call = call::Call::new(a)?;
    let stream = call.stream();
    call.run(|| stream.wait())
}

/// Gives the scratch memory that warpkit keeps for reuse back to the driver.
#[pyfunction]
fn trim(py: Python) -> PyResult<()> {
    py.detach(|| {
        exported::free_returned();
        streams::trim()
    })
    .map_err(raised)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        ordering::{
            argsort, searchsorted, segment_argsort, segment_sort, segment_top_k, sort, top_k,
        },
        reductions::{
            argmax, argmin, cumsum, max, min, segment_argmax, segment_argmin, segment_cumsum,
            segment_max, segment_min, segment_sum, sum,
        },
        sampling::sample,
        selection::{compress, histogram, unique},
        synchronize, trim,
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
