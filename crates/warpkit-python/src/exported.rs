//! Results in warpkit's own memory, for a library that has no way to allocate them.

use crate::{
    Object,
    dlpack::{LEGACY_NAME, Managed, Place, Shape, Tensor},
    raised, streams,
};
use pyo3::{
    ffi,
    prelude::*,
    types::{PyCapsule, PyDict},
};
use std::{
    ptr::NonNull,
    sync::{Arc, Mutex, PoisonError},
};
use warpkit::{Buffer, Stream};
use warpkit_dynamic::DType;

/// GPU memory that libraries are done with. They may say so on a thread that must not call the driver.
static RETURNED: Mutex<Vec<Arc<Buffer<u8>>>> = Mutex::new(Vec::new());

pub fn free_returned() {
    let returned = std::mem::take(&mut *RETURNED.lock().unwrap_or_else(PoisonError::into_inner));
    drop(returned);
}

/// A finished result, for `from_dlpack`.
#[pyclass(frozen, module = "warpkit_gpu._native")]
#[derive(Clone)]
pub struct Exported {
    memory: Arc<Buffer<u8>>,
    place: Place,
    dtype: DType,
    shape: Shape,
}

impl Exported {
    /// Room for a result, and its first item.
    ///
    /// # Safety
    /// No library is given it until it has been written, and that work is done.
    pub unsafe fn empty<'py>(
        py: Python<'py>,
        (stream, place): (&Stream, Place),
        dtype: DType,
        shape: &[usize],
    ) -> PyResult<(Object<'py>, *mut u8)> {
        let bytes = shape
            .iter()
            .fold(dtype.size(), |all, &len| all.saturating_mul(len));
        let mut memory = py
            .detach(|| {
                free_returned();
                // SAFETY: the caller's promise.
                unsafe { streams::with_lasting_memory(stream)?.uninit(bytes.max(1)) }
            })
            .map_err(raised)?;
        let (start, memory, shape) = (memory.as_mut_ptr(), Arc::new(memory), shape.into());
        Ok((
            Bound::new(
                py,
                Self {
                    memory,
                    place,
                    dtype,
                    shape,
                },
            )?
            .into_any(),
            start,
        ))
    }
}

#[pymethods]
impl Exported {
    fn __dlpack_device__(&self) -> (i32, i32) {
        let device = self.place.device();
        (device.kind, device.id)
    }

    /// It is ready on every stream, and its one consumer may keep it.
    #[pyo3(signature = (**_options))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        _options: Option<&Bound<PyDict>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let context = Box::into_raw(Box::new(self.clone()));
        // SAFETY: the box lasts until the deleter is called.
        let shape = unsafe { &(*context).shape };
        let managed = Box::new(Managed {
            tensor: Tensor::new(
                self.memory.as_ptr().cast_mut(),
                self.place,
                self.dtype,
                shape,
            ),
            context: context.cast(),
            deleter: Some(delete),
        });
        let managed = NonNull::from(Box::leak(managed)).cast();
        // SAFETY: the destructor is for a capsule of this name.
        unsafe {
            PyCapsule::new_with_pointer_and_destructor(
                py,
                managed,
                LEGACY_NAME,
                Some(delete_unless_taken),
            )
        }
    }
}

unsafe extern "C" fn delete(managed: *mut Managed) {
    // SAFETY: both are the boxes of `__dlpack__`, and a deleter is called once.
    let result = unsafe { Box::from_raw(Box::from_raw(managed).context.cast::<Exported>()) };
    if result.place != Place::Host {
        RETURNED
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(result.memory);
    }
}

unsafe extern "C" fn delete_unless_taken(capsule: *mut ffi::PyObject) {
    // SAFETY: a consumer renames the capsule that it takes, so one of this name still owns its tensor.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, LEGACY_NAME.as_ptr()) != 0 {
            delete(ffi::PyCapsule_GetPointer(capsule, LEGACY_NAME.as_ptr()).cast());
        }
    }
}
