//! Each test runs on the CPU, or on the GPU that `WARPKIT_DEVICE` names.

mod along;
#[cfg(feature = "cuda")]
mod gpu;
mod sampling;

use candle_core::{DType, Device, Result, Tensor};
use warpkit::DeviceKind;

fn device() -> Device {
    match std::env::var("WARPKIT_DEVICE").map(|name| name.parse()) {
        Ok(Ok(DeviceKind::Cuda(ordinal))) => Device::new_cuda(ordinal).unwrap(),
        _ => Device::Cpu,
    }
}

/// `len` whole numbers below `bound`, in no order, made on the host.
fn scrambled(len: usize, bound: usize) -> Result<Tensor> {
    let item = |at: usize| ((at.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20) % bound) as f64;
    Tensor::from_iter((0..len).map(item), &Device::Cpu)
}

/// Each line of `x` along `dim`. candle's GPU kernels lack some dtypes, so the host does it all.
fn lines(x: &Tensor, dim: usize) -> Result<Vec<Vec<f64>>> {
    let on_host = x.to_device(&Device::Cpu)?.to_dtype(DType::F64)?;
    let last = on_host.transpose(dim, x.rank() - 1)?;
    last.reshape(((), x.dim(dim)?))?.to_vec2()
}

fn refusal<T>(outcome: Result<T>) -> String {
    outcome.err().expect("it is refused").to_string()
}
