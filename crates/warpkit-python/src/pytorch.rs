//! The quick ways to a tensor's memory, to PyTorch's stream and to a new tensor, with no Python in
//! between.

use crate::{
    Object,
    dlpack::{Device, Exchange, Place, View, unknown_version},
};
use pyo3::{
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PyCapsule, PyTuple},
};
use smallvec::SmallVec;
use std::{ffi::c_int, mem::MaybeUninit, ptr};
use warpkit_dynamic::DType;

#[derive(FromPyObject)]
pub struct Shortcuts {
    #[pyo3(from_py_with = exchange_in)]
    exchange: &'static Exchange,
    vet: Py<PyAny>,
    /// Each takes a shape, strides and a dtype. That for a GPU takes the current one.
    empty_on_host: Py<PyAny>,
    empty_on_gpu: Py<PyAny>,
    current_gpu: Py<PyAny>,
    gpu_count: Py<PyAny>,
    /// In the order of `DType::ALL`.
    dtypes: [Py<PyAny>; DType::ALL.len()],
}

fn exchange_in(capsule: &Object) -> PyResult<&'static Exchange> {
    let table = (capsule.cast::<PyCapsule>()?).pointer_checked(Some(c"dlpack_exchange_api"))?;
    // SAFETY: every version of the table starts with its version, and lasts as long as the process.
    unsafe {
        match table.cast::<u32>().read() {
            1 => Ok(table.cast().as_ref()),
            major => Err(unknown_version(major)),
        }
    }
}

impl Shortcuts {
    /// The tensor's memory as it is on the current stream, if PyTorch tells that in C.
    pub fn describe(&self, tensor: &Object) -> PyResult<Option<View>> {
        let py = tensor.py();
        let is_unusual = tensor.getattr(intern!(py, "requires_grad"))?.is_truthy()?
            || tensor.call_method0(intern!(py, "is_neg"))?.is_truthy()?;
        if is_unusual {
            self.vet.bind(py).call1((tensor,))?;
        }
        self.view(tensor)
    }

    fn view(&self, tensor: &Object) -> PyResult<Option<View>> {
        let (Some(describe), mut facts) = (self.exchange.describe, MaybeUninit::uninit()) else {
            return Ok(None);
        };
        // SAFETY: the tensor is of the class that gave the function, which fills the facts in on success.
        unsafe {
            succeeded(tensor.py(), describe(tensor.as_ptr(), facts.as_mut_ptr()))?;
            View::of(facts.assume_init_ref()).map(Some)
        }
    }

    pub fn stream_on(&self, py: Python, place: Place) -> PyResult<usize> {
        let (Device { kind, id }, mut handle) = (place.device(), ptr::null_mut());
        // SAFETY: the pointer is to a local.
        let status = unsafe { (self.exchange.current_stream)(kind, id, &mut handle) };
        succeeded(py, status).map(|()| handle.expose_provenance())
    }

    /// A new tensor and its first item, or `None` if it must be made the usual way.
    pub fn empty<'py>(
        &self,
        py: Python<'py>,
        place: Place,
        dtype: DType,
        shape: &[usize],
    ) -> PyResult<Option<(Object<'py>, *mut u8)>> {
        let empty = match place {
            Place::Host => &self.empty_on_host,
            Place::Cuda(ordinal) if self.is_current(py, ordinal)? => &self.empty_on_gpu,
            Place::Cuda(_) => return Ok(None),
        };
        let mut strides = SmallVec::<[usize; 4]>::from_elem(1, shape.len());
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = strides[axis] * shape[axis].max(1);
        }
        let (shape, strides) = (PyTuple::new(py, shape)?, PyTuple::new(py, strides)?);
        let dtype = &self.dtypes[dtype as usize];
        // The usual way then raises the error that is promised.
        let Ok(tensor) = empty.bind(py).call1((shape, strides, dtype)) else {
            return Ok(None);
        };
        Ok(self.view(&tensor)?.map(|view| (tensor, view.start)))
    }

    fn is_current(&self, py: Python, ordinal: usize) -> PyResult<bool> {
        static IS_ALONE: PyOnceLock<bool> = PyOnceLock::new();
        let is_alone = IS_ALONE.get_or_try_init(py, || self.gpu_count.bind(py).call0()?.eq(1))?;
        Ok(*is_alone || self.current_gpu.bind(py).call0()?.eq(ordinal)?)
    }
}

fn succeeded(py: Python, status: c_int) -> PyResult<()> {
    match status {
        0 => Ok(()),
        _ => Err(PyErr::fetch(py)),
    }
}
