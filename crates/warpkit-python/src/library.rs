//! The library that an array belongs to. What is particular to each is in `_libraries.py`.

use crate::{
    Object,
    dlpack::{Device, Place, View},
    pytorch::Shortcuts,
};
use pyo3::{intern, prelude::*, types::PyType};
use std::sync::{Mutex, PoisonError};
use warpkit_dynamic::DType;

pub struct Library {
    class: Py<PyType>,
    pub adapter: Py<PyAny>,
    pub shortcuts: Option<Shortcuts>,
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
        let shortcuts = adapter.call_method1("shortcuts", (DType::ALL.map(DType::name),))?;
        let library = Box::leak(Box::new(Self {
            // Any that this version of the library lacks are done without.
            shortcuts: shortcuts.extract().ok(),
            class: class.unbind(),
            adapter: adapter.unbind(),
        }));
        known().push(library);
        Ok(library)
    }

    /// The array's memory as it is on the library's current stream, if the library tells that in C.
    pub fn describe(&self, array: &Object) -> PyResult<Option<View>> {
        (self.shortcuts.as_ref()).map_or(Ok(None), |it| it.describe(array))
    }

    pub fn place_of(&self, array: &Object) -> PyResult<Place> {
        let (py, adapter) = (array.py(), self.adapter.bind(array.py()));
        let (kind, id) = adapter
            .call_method1(intern!(py, "device"), (array,))?
            .extract()?;
        Place::of(Device { kind, id })
    }
}
