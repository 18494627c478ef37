//! Cumulative sums, as an operation that candle can differentiate.

use crate::backend::{self, Job};
use candle_core::{
    CpuStorage, CudaStorage, CustomOp1, Layout, Result, Shape, Tensor, backend::BackendStorage,
    shape::Dim,
};
use warpkit_dynamic::{self as dynamic, Along};

/// The running sums of `x` along `dim`, in its own dtype. Gradients flow through it.
///
/// Integers wrap, and `F16` and `BF16` are added as `F32`. Floats give the same bits on every device.
///
/// ```
/// use candle_core::{Device, Tensor};
///
/// let x = Tensor::new(&[[1u32, 2], [3, 4]], &Device::Cpu)?;
/// assert_eq!(warpkit_candle::cumsum(&x.t()?, 1)?.to_vec2::<u32>()?, [[1, 4], [2, 6]]);
/// # candle_core::Result::Ok(())
/// ```
pub fn cumsum(x: &Tensor, dim: impl Dim) -> Result<Tensor> {
    let dim = dim.to_index(x.shape(), "cumsum")?;
    x.apply_op1(Cumsum { dim })
}

struct Cumsum {
    dim: usize,
}

impl Cumsum {
    fn forward<S: BackendStorage>(
        &self,
        input: (&S, &Layout),
        run: impl FnOnce(&Job<1>, &[(&S, &Layout)]) -> Result<[S; 1]>,
    ) -> Result<(S, Shape)> {
        let job = Job {
            name: self.name(),
            outputs: [input.0.dtype()],
            shape: input.1.shape(),
            work: &|x, [sums]| dynamic::cumsum(&x[0], Along::Axis(self.dim), false, sums),
        };
        run(&job, &[input]).map(|[sums]| (sums, job.shape.clone()))
    }
}

impl CustomOp1 for Cumsum {
    fn name(&self) -> &'static str {
        "cumsum"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        self.forward((storage, layout), backend::cpu::run)
    }

    fn cuda_fwd(&self, storage: &CudaStorage, layout: &Layout) -> Result<(CudaStorage, Shape)> {
        #[cfg(feature = "cuda")]
        let run = backend::cuda::run;
        #[cfg(not(feature = "cuda"))]
        let run = |job: &Job<1>, _: &[(&_, &_)]| Err(backend::unsupported_device(job.name));
        self.forward((storage, layout), run)
    }

    /// An item counts in every sum from its own on.
    fn bwd(&self, _: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let backwards = gradient.contiguous()?.flip(&[self.dim])?;
        cumsum(&backwards, self.dim)?.flip(&[self.dim]).map(Some)
    }
}
