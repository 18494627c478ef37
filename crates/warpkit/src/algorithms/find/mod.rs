//! Consumers that stop at the first item that they look for.

mod cpu;
mod gpu;

use super::{
    Filtering,
    reduce::{one, reduce_like},
};
use crate::{
    Result, Scalar, Unary, Value,
    device::Job,
    iter::{DeviceIterator, Extent, Feed, Map, Take},
    lang::raw::{payload, select},
    memory::{Deferred, SpanMut},
    op, ops,
};

/// Consumers that stop soon after the first item that settles their answer. They do not wait.
///
/// Items are looked at many at a time, so operators may also run on some after that one.
pub trait Finding: DeviceIterator {
    /// The first item. After a `filter`, this is std's `find`.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let roots = device.range(0u64..1 << 50).filter(op!(|v: u64| v * v % 1000 == 729));
    /// assert_eq!(roots.first()?.get()?, Some(27));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn first(self) -> Result<Scalar<Option<Self::Item>>> {
        let (bound, mut job) = (
            Extent::of(&self)?.bound,
            Job::new(self.__stream(), "first")?,
        );
        let (input, result) = (self.__feed(&mut job)?, Scalar::unwritten(&job)?);
        let bound = bound.min(if Self::__Feed::HOLES { bound } else { 1 });
        // SAFETY: the search gives only positions of the feed.
        let finish = unsafe { element_of(input) };
        find(
            &mut job,
            (Take::new(input, bound), bound),
            finish,
            result.span(),
        )?;
        Ok(result)
    }

    /// Whether `test` holds for some item.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let x = Device::auto()?.upload(&[1.0f32, f32::NAN])?;
    /// assert!(x.iter().any(op!(|v: f32| v.is_nan()))?.get()?);
    /// assert!(!x.iter().all(op!(|v: f32| v.is_finite()))?.get()?);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn any(self, test: impl Unary<Self::Item, Output = bool>) -> Result<Scalar<bool>> {
        has_item(self.filter(test), "any", true)
    }

    /// Whether `test` holds for every item. See [`any`](Self::any) for an example.
    fn all(self, test: impl Unary<Self::Item, Output = bool>) -> Result<Scalar<bool>> {
        has_item(self.filter(negated(test)), "all", false)
    }

    /// The number of items before the first for which `test` holds.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (x, y) = (device.upload(b"kitten")?, device.upload(b"kitchn")?);
    /// let mismatch = x.iter().zip(y.iter()).position(op!(|(a, b): (u8, u8)| a != b))?;
    /// assert_eq!(mismatch.get()?, Some(3));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    fn position(
        self,
        test: impl Unary<Self::Item, Output = bool>,
    ) -> Result<Scalar<Option<usize>>> {
        let (bound, mut job) = (
            Extent::of(&self)?.bound,
            Job::new(self.__stream(), "position")?,
        );
        let (input, result) = (self.__feed(&mut job)?, Scalar::unwritten(&job)?);
        let matches = (super::Filter::new(input, test), bound);
        if const { !Self::__Feed::HOLES } {
            find(
                &mut job,
                matches,
                op!(|at: Option<usize>| at),
                result.span(),
            )?;
        } else {
            // Holes take no index, so the items up to the match are counted.
            let end = job.span(1)?;
            let after = op!(|at: Option<usize>| select(at.is_some(), payload(at) + 1, 0));
            find(&mut job, matches, after, end)?;
            let ones = Map::new(Take::new(input, Deferred::new(end.recast())), one());
            let finish = op!(|count: Option<usize>| count?.checked_sub(1));
            reduce_like::<Self, _, _>(&mut job, (ones, bound), ops::Add, finish, result.span())?;
        }
        Ok(result)
    }
}

impl<I: DeviceIterator> Finding for I {}

fn negated<T: Value>(test: impl Unary<T, Output = bool>) -> impl Unary<T, Output = bool> {
    op!(|item: T| !(test)(item))
}

/// # Safety
/// The operator is given only positions of the feed.
unsafe fn element_of<F: Feed>(input: F) -> impl Unary<Option<usize>, Output = Option<F::Element>> {
    // SAFETY: the caller's promise.
    op!(|at: Option<usize>| unsafe { input.element(at?) })
}

/// Gives `answer` if there is an item, and otherwise its opposite.
fn has_item(items: impl DeviceIterator, name: &'static str, answer: bool) -> Result<Scalar<bool>> {
    let (bound, mut job) = (Extent::of(&items)?.bound, Job::new(items.__stream(), name)?);
    let (input, result) = (items.__feed(&mut job)?, Scalar::unwritten(&job)?);
    let finish = op!(|at: Option<usize>| at.is_some() == answer);
    find(&mut job, (input, bound), finish, result.span())?;
    Ok(result)
}

/// Enqueues the search for the first position that is no hole, of which `finish` makes the result.
fn find<F: Feed, E: Unary<Option<usize>>>(
    job: &mut Job,
    (input, bound): (F, usize),
    finish: E,
    result: SpanMut<E::Output>,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, finish, result), cpu::find);
    }
    gpu::enqueue(job, (input, bound), finish, result)
}
