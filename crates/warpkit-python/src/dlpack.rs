//! DLPack's structures, version 1, and what they say of an array.

use pyo3::{
    exceptions::{PyBufferError, PyTypeError, PyValueError},
    ffi::PyObject,
    prelude::*,
    types::PyCapsule,
};
use smallvec::SmallVec;
use std::{
    ffi::{CStr, c_int, c_void},
    fmt, slice,
};
use warpkit::Stream;
use warpkit_dynamic::{Array, DType};

pub const LEGACY_NAME: &CStr = c"dltensor";
const VERSIONED_NAME: &CStr = c"dltensor_versioned";

pub type Shape = SmallVec<[usize; 4]>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Device {
    pub kind: i32,
    pub id: i32,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

#[repr(C)]
pub struct Tensor {
    pub data: *mut u8,
    pub device: Device,
    pub rank: i32,
    pub dtype: DataType,
    pub shape: *const usize,
    pub strides: *const isize,
    pub byte_offset: usize,
}

#[repr(C)]
pub struct Managed {
    pub tensor: Tensor,
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
pub struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
    flags: u64,
    pub tensor: Tensor,
}

/// The C functions of a library that has `__dlpack_c_exchange_api__`. Each returns 0 on success.
#[repr(C)]
pub struct Exchange {
    pub version: [u32; 2],
    older: usize,
    allocate: usize,
    lend: usize,
    adopt: usize,
    pub describe: Option<unsafe extern "C" fn(*mut PyObject, *mut Tensor) -> c_int>,
    pub current_stream: unsafe extern "C" fn(i32, i32, *mut *mut c_void) -> c_int,
}

pub fn unknown_version(major: u32) -> PyErr {
    PyBufferError::new_err(format!("DLPack {major} is not supported"))
}

/// Where an array's memory is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Host,
    Cuda(usize),
}

impl Place {
    pub fn of(Device { kind, id }: Device) -> PyResult<Self> {
        // Pinned memory counts as the host's, and managed memory as its GPU's.
        match kind {
            1 | 3 => Ok(Self::Host),
            2 | 13 => Ok(Self::Cuda(id as usize)),
            _ => Err(PyValueError::new_err(format!(
                "unsupported device: DLPack's type {kind} is neither the CPU nor a CUDA GPU"
            ))),
        }
    }

    pub fn device(self) -> Device {
        let (kind, id) = match self {
            Self::Host => (1, 0),
            Self::Cuda(ordinal) => (2, ordinal as i32),
        };
        Device { kind, id }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Host => f.write_str("cpu"),
            Self::Cuda(ordinal) => write!(f, "cuda:{ordinal}"),
        }
    }
}

impl From<DType> for DataType {
    fn from(dtype: DType) -> Self {
        let code = match dtype {
            DType::Bool => 6,
            DType::Bf16 => 4,
            _ if dtype.is_float() => 2,
            _ if dtype.is_signed() => 0,
            _ => 1,
        };
        let bits = 8 * dtype.size() as u8;
        Self {
            code,
            bits,
            lanes: 1,
        }
    }
}

impl DataType {
    fn supported(self) -> PyResult<DType> {
        DType::ALL
            .into_iter()
            .find(|&it| self == it.into())
            .ok_or_else(|| {
                let Self { code, bits, lanes } = self;
                let name = match code {
                    5 => format!("complex{bits}"),
                    2 | 7..=17 if lanes == 1 => format!("float{bits}"),
                    _ => format!("DLPack's code {code} with {lanes} x {bits} bits"),
                };
                PyTypeError::new_err(format!("unsupported dtype: {name}"))
            })
    }
}

impl Tensor {
    /// With no strides, which means row-major order.
    pub fn new(data: *mut u8, place: Place, dtype: DType, shape: &[usize]) -> Self {
        Self {
            data,
            device: place.device(),
            rank: shape.len() as i32,
            dtype: dtype.into(),
            shape: shape.as_ptr(),
            strides: std::ptr::null(),
            byte_offset: 0,
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.data.wrapping_add(self.byte_offset)
    }
}

/// An array's memory, which something else keeps alive.
pub struct View {
    pub start: *mut u8,
    pub place: Place,
    pub dtype: DType,
    pub shape: Shape,
    strides: Option<SmallVec<[isize; 4]>>,
}

impl View {
    /// # Safety
    /// A library has just filled the tensor in.
    pub unsafe fn of(tensor: &Tensor) -> PyResult<Self> {
        let (dtype, rank) = (tensor.dtype.supported()?, tensor.rank as usize);
        let (mut shape, mut strides) = (Shape::new(), None);
        if rank > 0 {
            // SAFETY: the caller's promise.
            shape.extend_from_slice(unsafe { slice::from_raw_parts(tensor.shape, rank) });
        }
        if rank > 0 && !tensor.strides.is_null() {
            // SAFETY: the caller's promise.
            let given = unsafe { slice::from_raw_parts(tensor.strides, rank) };
            // CuPy divides a negative stride in bytes as if it were unsigned.
            let size = dtype.size() as isize;
            strides = Some(
                given
                    .iter()
                    .map(|it| it.wrapping_mul(size) / size)
                    .collect(),
            );
        }
        Ok(Self {
            start: tensor.start(),
            place: Place::of(tensor.device)?,
            dtype,
            shape,
            strides,
        })
    }

    /// What `__dlpack__` has returned. The capsule stays the owner, and frees it when it goes.
    pub fn in_capsule(capsule: &Bound<PyAny>) -> PyResult<Self> {
        let capsule = capsule.cast::<PyCapsule>()?;
        // SAFETY: the capsule's name says what it holds.
        unsafe {
            if !capsule.is_valid_checked(Some(VERSIONED_NAME)) {
                let managed = capsule
                    .pointer_checked(Some(LEGACY_NAME))?
                    .cast::<Managed>();
                return Self::of(&managed.as_ref().tensor);
            }
            let managed = capsule
                .pointer_checked(Some(VERSIONED_NAME))?
                .cast::<Versioned>();
            match managed.as_ref().version {
                [1, _] => Self::of(&managed.as_ref().tensor),
                [major, _] => Err(unknown_version(major)),
            }
        }
    }

    /// # Safety
    /// Its memory is of the stream's device, ready on that stream, and outlives the work on it.
    pub unsafe fn on<'a>(&self, stream: &'a Stream) -> warpkit::Result<Array<'a>> {
        // SAFETY: the caller's promise.
        unsafe {
            Array::from_raw(
                stream,
                self.start,
                self.dtype,
                &self.shape,
                self.strides.as_deref(),
            )
        }
    }
}
