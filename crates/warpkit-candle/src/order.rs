//! Sorts and top-k.

use crate::backend::Job;
use candle_core::{DType, Result, Shape, Tensor, bail, shape::Dim};
use warpkit_dynamic::{self as dynamic, Along, Extreme};

/// Which items come first. See [`sort`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The least.
    Ascending,
    /// The greatest.
    Descending,
}

impl Direction {
    fn dynamic(self) -> dynamic::Direction {
        match self {
            Self::Ascending => dynamic::Direction::Ascending,
            Self::Descending => dynamic::Direction::Descending,
        }
    }
}

/// The items of `x`, sorted along `dim`. NaN is greater than any number. Gradients flow through it.
///
/// ```
/// use candle_core::{Device, Tensor};
/// use warpkit_candle::{Direction, sort};
///
/// let x = Tensor::new(&[[3i64, 1], [2, 4]], &Device::Cpu)?;
/// assert_eq!(sort(&x, 0, Direction::Ascending)?.to_vec2::<i64>()?, [[2, 1], [3, 4]]);
/// # candle_core::Result::Ok(())
/// ```
pub fn sort(x: &Tensor, dim: impl Dim, direction: Direction) -> Result<Tensor> {
    let dim = dim.to_index(x.shape(), "sort")?;
    if x.track_op() {
        return gather(x, &argsort(x, dim, direction)?, dim);
    }
    let job = Job {
        name: "sort",
        outputs: [x.dtype()],
        shape: x.shape(),
        work: &|x, [sorted]| dynamic::sort(&x[0], Along::Axis(dim), direction.dynamic(), sorted),
    };
    job.run(&[x]).map(|[sorted]| sorted)
}

/// The `U32` indices that sort `x` along `dim`. Equal items keep their order in both directions.
///
/// ```
/// use candle_core::{Device, Tensor};
/// use warpkit_candle::{Direction, argsort};
///
/// let x = Tensor::new(&[1.0f32, f32::NAN, 1.0, 2.0], &Device::Cpu)?;
/// assert_eq!(argsort(&x, 0, Direction::Descending)?.to_vec1::<u32>()?, [1, 3, 0, 2]);
/// # candle_core::Result::Ok(())
/// ```
pub fn argsort(x: &Tensor, dim: impl Dim, direction: Direction) -> Result<Tensor> {
    let dim = indexable(x, dim, "argsort")?;
    let job = Job {
        name: "argsort",
        outputs: [DType::U32],
        shape: x.shape(),
        work: &|x, [indices]| {
            dynamic::argsort(&x[0], Along::Axis(dim), direction.dynamic(), indices)
        },
    };
    job.run(&[x]).map(|[indices]| indices)
}

/// The `k` greatest items of `x` along `dim`, greatest first, and their `U32` indices. Ties go to the
/// lowest index, and NaN is greater than any number. Gradients flow through the items.
///
/// See [the crate](crate) for an example.
pub fn top_k(x: &Tensor, dim: impl Dim, k: usize) -> Result<(Tensor, Tensor)> {
    let dim = indexable(x, dim, "top_k")?;
    let mut dims = x.dims().to_vec();
    if k > dims[dim] {
        bail!("top_k: k is {k}, but dimension {dim} of {dims:?} is shorter");
    }
    dims[dim] = k;
    let job = Job {
        name: "top_k",
        outputs: [x.dtype(), DType::U32],
        shape: &Shape::from(dims),
        work: &|x, [best, indices]| {
            dynamic::top_k(&x[0], Along::Axis(dim), k, Extreme::Max, best, indices)
        },
    };
    let [best, indices] = job.run(&[x])?;
    match x.track_op() {
        true => Ok((gather(x, &indices, dim)?, indices)),
        false => Ok((best, indices)),
    }
}

/// A dimension whose indices fit `U32`.
fn indexable(x: &Tensor, dim: impl Dim, name: &'static str) -> Result<usize> {
    let dim = dim.to_index(x.shape(), name)?;
    if u32::try_from(x.dims()[dim]).is_err() {
        bail!(
            "{name}: dimension {dim} of {:?} is too long for U32 indices",
            x.dims()
        );
    }
    Ok(dim)
}

/// candle's own, which knows its gradient.
fn gather(x: &Tensor, indices: &Tensor, dim: usize) -> Result<Tensor> {
    x.contiguous()?.gather(indices, dim)
}
