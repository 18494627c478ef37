//! The library that an array belongs to. What is particular to each is in `_libraries.py`.

use crate::{
    Object,
    dlpack::{Device, Exchange, Place, Tensor, Versioned, View},
};
use pyo3::{
    exceptions::PyMemoryError,
    intern,
    prelude::*,
    types::{PyCapsule, PyType},
};
use std::{
    ffi::{CStr, c_char, c_int, c_void},
    mem::MaybeUninit,
    ptr,
    sync::{Mutex, PoisonError},
};
use warpkit_dynamic::DType;

pub struct Library {
    class: Py<PyType>,
    pub adapter: Py<PyAny>,
    pub exchange: Option<&'static Exchange>,
}

static KNOWN: Mutex<Vec<&'static Library>> = Mutex::new(Vec::new());

impl Library {
    pub fn of(array: &Object) -> PyResult<&'static Self> {
        let (py, class) = (array.py(), array.get_type());
        let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&library) = known().iter().find(|it| it.class.is(&class)) {
            return Ok(library);
        }
        let adapters = py.import("warpkit_gpu._libraries")?;
        let adapter = adapters.call_method1("adapter_for", (&class,))?;
        let library = Box::leak(Box::new(Self {
            exchange: exchange_of(&class),
            class: class.unbind(),
            adapter: adapter.unbind(),
        }));
        known().push(library);
        Ok(library)
    }

    /// The array's memory as it is on the library's current stream, if the library tells that in C.
    pub fn describe(&self, array: &Object) -> PyResult<Option<View>> {
        let Some(describe) = self.exchange.and_then(|it| it.describe) else {
            return Ok(None);
        };
        let (py, mut tensor) = (array.py(), MaybeUninit::uninit());
        self.adapter
            .bind(py)
            .call_method1(intern!(py, "vet"), (array,))?;
        // SAFETY: the array is of the class that gave the function, which fills the tensor in on success.
        unsafe {
            succeeded(py, describe(array.as_ptr(), tensor.as_mut_ptr()))?;
            View::of(tensor.assume_init_ref()).map(Some)
        }
    }

    pub fn place_of(&self, array: &Object) -> PyResult<Place> {
        let (py, adapter) = (array.py(), self.adapter.bind(array.py()));
        let (kind, id) = adapter
            .call_method1(intern!(py, "device"), (array,))?
            .extract()?;
        Place::of(Device { kind, id })
    }
}

fn exchange_of(class: &Bound<PyType>) -> Option<&'static Exchange> {
    let table = class.getattr("__dlpack_c_exchange_api__").ok()?;
    let table = table.cast::<PyCapsule>().ok()?;
    let table = table.pointer_checked(Some(c"dlpack_exchange_api")).ok()?;
    // SAFETY: every version of the table starts with its version, and lasts as long as the process.
    unsafe { (table.cast::<u32>().read() == 1).then(|| table.cast().as_ref()) }
}

fn succeeded(py: Python, status: c_int) -> PyResult<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(PyErr::fetch(py))
    }
}

impl Exchange {
    pub fn stream_on(&self, py: Python, place: Place) -> PyResult<usize> {
        let (Device { kind, id }, mut handle) = (place.device(), ptr::null_mut());
        // SAFETY: the pointer is to a local.
        succeeded(py, unsafe { (self.current_stream)(kind, id, &mut handle) })?;
        Ok(handle.expose_provenance())
    }

    /// A new array of the library's, and its first item.
    pub fn empty<'py>(
        &self,
        py: Python<'py>,
        place: Place,
        dtype: DType,
        shape: &[usize],
    ) -> PyResult<(Object<'py>, *mut u8)> {
        unsafe extern "C" fn note(cause: *mut c_void, _kind: *const c_char, text: *const c_char) {
            // SAFETY: the first is the string below, and the library gives a C string.
            unsafe { *cause.cast::<String>() = CStr::from_ptr(text).to_string_lossy().into() };
        }
        let mut wanted = Tensor::new(ptr::null_mut(), place, dtype, shape);
        let (mut made, mut array, mut cause) =
            (ptr::null_mut::<Versioned>(), ptr::null_mut(), String::new());
        // SAFETY: the pointers are to locals, which each function fills in on success. The array takes
        // the tensor over.
        unsafe {
            if (self.allocate)(&mut wanted, &mut made, (&raw mut cause).cast(), note) != 0 {
                return Err(PyMemoryError::new_err(cause));
            }
            let start = (*made).tensor.start();
            succeeded(py, (self.adopt)(made, &mut array))?;
            Ok((Bound::from_owned_ptr(py, array), start))
        }
    }
}
