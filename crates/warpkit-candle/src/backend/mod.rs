//! Shows candle's memory to warpkit, and has candle allocate the results.

pub mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;

use candle_core::{DType, Error, Layout, Result, Shape, Storage, Tensor, op::BackpropOp};
use warpkit::Stream;
use warpkit_dynamic::{self as dynamic, Array, Output};

type Work<'a, const N: usize> = dyn Fn(&[Array], [Output; N]) -> warpkit::Result<()> + 'a;

/// What one function does on any device. It must write all of each output.
pub struct Job<'a, const N: usize> {
    pub name: &'static str,
    /// Each has `shape`.
    pub outputs: [DType; N],
    pub shape: &'a Shape,
    pub work: &'a Work<'a, N>,
}

impl<const N: usize> Job<'_, N> {
    /// There is at least one input.
    pub fn run(&self, inputs: &[&Tensor]) -> Result<[Tensor; N]> {
        let device = inputs[0].device();
        if let Some(stray) = inputs.iter().find(|it| !it.device().same_device(device)) {
            let (lhs, rhs, op) = (device.location(), stray.device().location(), self.name);
            return Err(Error::DeviceMismatchBinaryOp { lhs, rhs, op }.bt());
        }
        let locked = Vec::from_iter(inputs.iter().map(|it| it.storage_and_layout()));
        macro_rules! on {
            ($backend:ident, $variant:path) => {{
                let inputs = locked.iter().map(|(storage, layout)| match &**storage {
                    $variant(storage) => (storage, *layout),
                    _ => unreachable!("the inputs are on one device"),
                });
                $backend::run(self, &Vec::from_iter(inputs))?.map($variant)
            }};
        }
        let outputs = match &*locked[0].0 {
            Storage::Cpu(_) => on!(cpu, Storage::Cpu),
            #[cfg(feature = "cuda")]
            Storage::Cuda(_) => on!(cuda, Storage::Cuda),
            _ => return Err(unsupported_device(self.name)),
        };
        Ok(outputs.map(|it| Tensor::from_storage(it, self.shape, BackpropOp::none(), false)))
    }

    fn tag(&self, dtype: DType) -> Result<dynamic::DType> {
        Ok(match dtype {
            DType::U8 => dynamic::DType::U8,
            DType::U32 => dynamic::DType::U32,
            DType::I16 => dynamic::DType::I16,
            DType::I32 => dynamic::DType::I32,
            DType::I64 => dynamic::DType::I64,
            DType::BF16 => dynamic::DType::Bf16,
            DType::F16 => dynamic::DType::F16,
            DType::F32 => dynamic::DType::F32,
            DType::F64 => dynamic::DType::F64,
            _ => return Err(self.unsupported(dtype)),
        })
    }

    fn unsupported(&self, dtype: DType) -> Error {
        Error::UnsupportedDTypeForOp(dtype, self.name).bt()
    }

    fn failed(&self, error: warpkit::Error) -> Error {
        Error::msg(format!("{}: {error}", self.name))
    }

    /// The items in each output. A broadcast tensor can have more than any device has room for.
    fn output_len(&self) -> Result<usize> {
        let mut dims = self.shape.dims().iter();
        let len = dims.try_fold(1usize, |len, &dim| len.checked_mul(dim));
        let fits = |&len: &usize| len <= isize::MAX as usize / size_of::<f64>();
        let too_large = || Error::msg(format!("{}: {:?} is too large", self.name, self.shape));
        len.filter(fits).ok_or_else(too_large)
    }
}

pub fn unsupported_device(name: &str) -> Error {
    Error::msg(format!(
        "{name} runs on the CPU, and on CUDA if warpkit-candle has its feature `cuda`"
    ))
}

/// The tensor that `layout` picks from the `len` items at `start`.
///
/// # Safety
/// Those items are on the device of `stream`, and stay unwritten until the work on them is done.
unsafe fn array<'a>(
    stream: &'a Stream,
    (start, len): (*const u8, usize),
    dtype: dynamic::DType,
    layout: &Layout,
) -> warpkit::Result<Array<'a>> {
    // Safe code can pair a storage with any shape, through `Tensor::from_storage`.
    let mut axes = layout.dims().iter().zip(layout.stride());
    let last = axes.try_fold(layout.start_offset(), |at, (&dim, &stride)| {
        at.checked_add(dim.saturating_sub(1).checked_mul(stride)?)
    });
    if !layout.dims().contains(&0) && last.is_none_or(|last| last >= len) {
        return Err(warpkit::Error::argument(
            "a tensor reaches past its storage",
        ));
    }
    let strides = Vec::from_iter(layout.stride().iter().map(|&stride| stride as isize));
    let first = start.wrapping_add(layout.start_offset().min(len) * dtype.size());
    // SAFETY: every item is among the caller's, as checked above.
    unsafe { Array::from_raw(stream, first, dtype, layout.dims(), Some(&strides)) }
}

/// Evaluates `$body` with `$items` bound to what a storage of a supported dtype holds.
macro_rules! with_items {
    ($storage:expr, $kind:ident, |$items:ident| $body:expr) => {
        with_items!(@ $storage, $kind, $items, $body, U8 U32 I16 I32 I64 BF16 F16 F32 F64)
    };
    (@ $storage:expr, $kind:ident, $items:ident, $body:expr, $($dtype:ident)*) => {
        match $storage {
            $($kind::$dtype($items) => $body,)*
            _ => unreachable!("other dtypes have no tag"),
        }
    };
}
use with_items;

fn into_array<T, const N: usize>(items: Vec<T>) -> [T; N] {
    let array = items.try_into().ok();
    array.expect("there is one for each output")
}
