//! Reductions.

pub(super) mod cpu;
pub(super) mod extremes;
mod gpu;
mod strips;

pub(super) use strips::strip_total;

use crate::{
    Combine, Compare, Error, Item, Number, Result, Scalar, SliceMut, Unary, Value,
    device::Job,
    iter::{DeviceIterator, Extent, Feed},
    lang::{order::as_keys, raw::select},
    memory::SpanMut,
    op, ops,
};
use extremes::*;

/// An item after its index, unless there are no items.
type Indexed<T> = Option<(usize, T)>;

/// Consumers that combine all the items into one value, in one kernel and with no wait.
///
/// Positions `2i` and `2i + 1` are combined, level by level, and an item with no partner moves up
/// unchanged; an item that a filter dropped leaves a hole. So a float sum has the same bits on every
/// device and in every run. Operands keep their order: an operator need not commute.
pub trait Reduce: DeviceIterator {
    /// Combines the items with `op`, or gives `None` if there are none.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let factorial = Device::auto()?.range(1u64..6).reduce(op!(|a: u64, b: u64| a * b))?;
    /// assert_eq!(factorial.get()?, Some(120));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn reduce(self, op: impl Combine<Self::Item>) -> Result<Scalar<Option<Self::Item>>> {
        if const { may_hide_emptiness::<Self>() } {
            reduce(self, "reduce", with_no_identity(op), unchanged())
        } else {
            reduce(self, "reduce", op, unchanged())
        }
    }

    /// Writes `finish` of what [`reduce`](Self::reduce) gives to the one item of `out`, in the same kernel.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (squares, mut norms) = (device.upload(&[9.0, 16.0])?, device.zeros(2)?);
    /// let root = op!(|total: Option<f32>| total.unwrap_or(0.0).sqrt());
    /// squares.iter().reduce_into(ops::Add, root, norms.slice_mut(1..))?;
    /// assert_eq!(norms.to_vec()?, [0.0, 5.0]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn reduce_into<'a, T: Item>(
        self,
        op: impl Combine<Self::Item>,
        finish: impl Unary<Option<Self::Item>, Output = T>,
        out: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (bound, out) = (Extent::of(&self)?.bound, out.into());
        Error::same_length(1, out.len())?;
        let mut job = Job::new(self.__stream(), "reduce_into")?;
        let input = self.__feed(&mut job)?;
        if const { may_hide_emptiness::<Self>() } {
            let op = with_no_identity(op);
            reduce_like::<Self, _, _>(&mut job, (input, bound), op, finish, out.span)
        } else {
            reduce_like::<Self, _, _>(&mut job, (input, bound), op, finish, out.span)
        }
    }

    /// `op(init, reduction)`, or `init` if there are no items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let bits = Device::auto()?.range(1u8..4).fold(0x80, op!(|a: u8, b: u8| a | b))?;
    /// assert_eq!(bits.get()?, 0x83);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn fold(self, init: Self::Item, op: impl Combine<Self::Item>) -> Result<Scalar<Self::Item>> {
        reduce(self, "fold", op, after(init, op))
    }

    /// The sum of the items, in their own type. Integers wrap. No floats sum to -0, as in std.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let bytes = Device::auto()?.upload(&[200u8, 100])?;
    /// assert_eq!(bytes.iter().sum()?.get()?, 44);
    /// assert_eq!(bytes.iter().map(op!(|v: u8| v as u32)).sum()?.get()?, 300);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn sum(self) -> Result<Scalar<Self::Item>>
    where
        Self::Item: Number,
    {
        reduce(self, "sum", ops::Add, or_nothing())
    }

    /// The number of items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let count = Device::auto()?.range(0u32..10).filter(op!(|v: u32| v > 6)).count()?;
    /// assert_eq!(count.get()?, 3);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn count(self) -> Result<Scalar<usize>> {
        reduce(self.map(one()), "count", ops::Add, or_nothing())
    }

    /// The first of the least items, in the order of keys (see [`Value`]): a NaN is above every number.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[2.0f32, f32::NAN, 1.0])?;
    /// assert_eq!(x.iter().min()?.get()?, Some(1.0));
    /// assert!(x.iter().max()?.get()?.is_some_and(f32::is_nan));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn min(self) -> Result<Scalar<Option<Self::Item>>> {
        reduce(self, "min", ops::Min, unchanged())
    }

    /// The first of the greatest items. See [`min`](Self::min).
    fn max(self) -> Result<Scalar<Option<Self::Item>>> {
        reduce(self, "max", ops::Max, unchanged())
    }

    /// As [`min`](Self::min), in the order of `compare`.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[-5i32, 2, 5, -2])?;
    /// let by_size = op!(|a: i32, b: i32| a.abs().cmp(&b.abs()));
    /// assert_eq!(x.iter().min_by(by_size)?.get()?, Some(2));
    /// assert_eq!(x.iter().argmax_by(by_size)?.get()?, Some((0, -5)));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn min_by(self, compare: impl Compare<Self::Item>) -> Result<Scalar<Option<Self::Item>>> {
        reduce(self, "min_by", lesser(compare), unchanged())
    }

    /// As [`max`](Self::max), in the order of `compare`. See [`min_by`](Self::min_by).
    fn max_by(self, compare: impl Compare<Self::Item>) -> Result<Scalar<Option<Self::Item>>> {
        reduce(self, "max_by", lesser(flipped(compare)), unchanged())
    }

    /// The first of the items with the least `key`.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[-5i32, 2, 5, -2])?;
    /// assert_eq!(x.iter().max_by_key(op!(|v: i32| v.abs()))?.get()?, Some(-5));
    /// assert_eq!(x.iter().argmin_by_key(op!(|v: i32| v.abs()))?.get()?, Some((1, 2)));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn min_by_key(self, key: impl Unary<Self::Item>) -> Result<Scalar<Option<Self::Item>>> {
        reduce(
            self.map(keyed(key)),
            "min_by_key",
            lesser(by_own_key()),
            unkeyed(),
        )
    }

    /// The first of the items with the greatest `key`. See [`min_by_key`](Self::min_by_key).
    fn max_by_key(self, key: impl Unary<Self::Item>) -> Result<Scalar<Option<Self::Item>>> {
        reduce(
            self.map(keyed(key)),
            "max_by_key",
            lesser(flipped(by_own_key())),
            unkeyed(),
        )
    }

    /// The first of the least items, after the index that [`enumerate`](DeviceIterator::enumerate)
    /// would give it. See [`min`](Self::min) for the order.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[5u32, 1, 9, 1])?;
    /// assert_eq!(x.iter().argmin()?.get()?, Some((1, 1)));
    /// assert_eq!(x.iter().argmax()?.get()?, Some((2, 9)));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn argmin(self) -> Result<Scalar<Indexed<Self::Item>>> {
        best(self, "argmin", as_keys(), itself())
    }

    /// The first of the greatest items, after its index. See [`argmin`](Self::argmin).
    fn argmax(self) -> Result<Scalar<Indexed<Self::Item>>> {
        best(self, "argmax", flipped(as_keys()), itself())
    }

    /// As [`argmin`](Self::argmin), in the order of `compare`. See [`min_by`](Self::min_by).
    fn argmin_by(self, compare: impl Compare<Self::Item>) -> Result<Scalar<Indexed<Self::Item>>> {
        best(self, "argmin_by", compare, itself())
    }

    /// As [`argmax`](Self::argmax), in the order of `compare`. See [`min_by`](Self::min_by).
    fn argmax_by(self, compare: impl Compare<Self::Item>) -> Result<Scalar<Indexed<Self::Item>>> {
        best(self, "argmax_by", flipped(compare), itself())
    }

    /// As [`argmin`](Self::argmin), by `key`. See [`min_by_key`](Self::min_by_key).
    fn argmin_by_key(self, key: impl Unary<Self::Item>) -> Result<Scalar<Indexed<Self::Item>>> {
        best(
            self.map(keyed(key)),
            "argmin_by_key",
            by_own_key(),
            second(),
        )
    }

    /// As [`argmax`](Self::argmax), by `key`. See [`min_by_key`](Self::min_by_key).
    fn argmax_by_key(self, key: impl Unary<Self::Item>) -> Result<Scalar<Indexed<Self::Item>>> {
        best(
            self.map(keyed(key)),
            "argmax_by_key",
            flipped(by_own_key()),
            second(),
        )
    }
}

impl<I: DeviceIterator> Reduce for I {}

/// Kernels fill holes with an operator's identity, and then cannot tell whether all were holes.
const fn may_hide_emptiness<I: DeviceIterator>() -> bool {
    <I::__Feed as Feed>::HOLES || !I::__BOUNDED
}

fn with_no_identity<T: Value>(op: impl Combine<T>) -> impl Combine<T> {
    op!(|left: T, right: T| (op)(left, right))
}

/// `finish` makes the result out of the reduction, inside the same kernel.
fn reduce<I: DeviceIterator, E: Unary<Option<I::Item>>>(
    items: I,
    name: &'static str,
    op: impl Combine<I::Item>,
    finish: E,
) -> Result<Scalar<E::Output>> {
    let (bound, mut job) = (Extent::of(&items)?.bound, Job::new(items.__stream(), name)?);
    let (input, result) = (items.__feed(&mut job)?, Scalar::unwritten(&job)?);
    reduce_like::<I, _, _>(&mut job, (input, bound), op, finish, result.span())?;
    Ok(result)
}

/// As [`reduce_into`], for a feed that has a bound only if an `I` has.
pub(super) fn reduce_like<I: DeviceIterator, F: Feed, E: Unary<Option<F::Element>>>(
    job: &mut Job,
    (input, bound): (F, usize),
    op: impl Combine<F::Element>,
    finish: E,
    result: SpanMut<E::Output>,
) -> Result<()> {
    if const { I::__BOUNDED } {
        reduce_into(job, (input, bound), op, finish, result)
    } else {
        strips::reduce(job, input, op, finish, result)
    }
}

/// Enqueues the reduction of a feed of at most `bound` positions, as a step of `job`.
pub(super) fn reduce_into<F: Feed, E: Unary<Option<F::Element>>>(
    job: &mut Job,
    (input, bound): (F, usize),
    op: impl Combine<F::Element>,
    finish: E,
    result: SpanMut<E::Output>,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, op, finish, result), cpu::reduce);
    }
    gpu::enqueue(job, input, bound, op, finish, result)
}

/// Also clears the payload of a `None`.
pub(super) fn unchanged<T: Value>() -> impl Unary<Option<T>, Output = Option<T>> {
    op!(|total: Option<T>| select(total.is_some(), total, None))
}

pub(super) fn after<T: Value>(init: T, op: impl Combine<T>) -> impl Unary<Option<T>, Output = T> {
    op!(|total: Option<T>| match total {
        Some(total) => (op)(init, total),
        None => init,
    })
}

pub(super) fn or_nothing<T: Number>() -> impl Unary<Option<T>, Output = T> {
    op!(|total: Option<T>| total.unwrap_or(T::__NOTHING))
}

pub(super) fn one<T: Value>() -> impl Unary<T, Output = usize> {
    op!(|_: T| 1)
}
