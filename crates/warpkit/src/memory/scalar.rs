//! One value on a device.

use super::{Buffer, Slice, Span, SpanMut};
use crate::{
    Device, Item, Result, Stream, Value,
    device::{Arguments, Job, cpu},
    lang::{Argument, Element, Traced, trace::*},
};
use std::marker::PhantomData;

/// One value that stays on the device until [`get`](Self::get) waits for it.
///
/// An [`op!`](crate::op) that names a scalar sees its value, so results feed further work with no wait.
///
/// ```
/// use warpkit::prelude::*;
///
/// let x = Device::auto()?.upload(&[1.0f32, 3.0])?;
/// let total = x.iter().sum()?;
/// let shares = x.iter().map(op!(|v: f32| v / total)).collect()?;
/// assert_eq!((total.get()?, shares.to_vec()?), (4.0, vec![0.25, 0.75]));
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct Scalar<T>(Buffer<T>);

impl<T: Value> Scalar<T> {
    /// Room for the value, which the job must then write.
    #[inline]
    pub(crate) fn unwritten(job: &Job) -> Result<Self> {
        Buffer::unwritten(job, 1).map(Self)
    }

    /// Valid while the scalar stays where it is.
    #[inline]
    pub(crate) fn span(&self) -> SpanMut<T> {
        self.0.span()
    }

    /// The stream that it was made on, which `get` and `set` wait for.
    pub fn stream(&self) -> &Stream {
        self.0.home()
    }

    /// Waits for the value and copies it to the host, or returns the stream's first failure.
    pub fn get(&self) -> Result<T> {
        let mut bytes = vec![0u8; T::LAYOUT.size()];
        // SAFETY: there is room for the value.
        unsafe {
            Job::new(self.stream(), "get")?.download(bytes.as_mut_ptr(), self.span().region())
        }?;
        Ok(T::__from_slots(&mut T::shape().slots_in(&bytes).iter()))
    }

    /// Replaces the value, and waits for that. The next replay of a graph that reads it sees the new one.
    pub fn set(&mut self, value: T) -> Result<()> {
        let (mut bytes, mut slots) = (vec![0u8; T::LAYOUT.size()], Arguments::default());
        value.__pass(&mut slots);
        for (slot, (offset, ty)) in slots.slots().iter().zip(T::shape().numbers()) {
            bytes[offset..][..ty.bytes()].copy_from_slice(&slot.to_le_bytes()[..ty.bytes()]);
        }
        // SAFETY: `bytes` has the value's size.
        unsafe { Job::new(self.stream(), "set")?.upload(self.span().region(), bytes.as_ptr()) }
    }

    #[doc(hidden)]
    #[inline]
    pub fn __capture(&self) -> Deferred<'_, T> {
        Deferred::new(self.span().recast())
    }
}

impl<T: Item> Scalar<T> {
    /// The value as a slice of one item, to pass to a kernel or to take its address.
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.0.as_slice()
    }
}

impl Device {
    /// Copies one value to the device.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let mut limit = Device::auto()?.scalar(Some(3u32))?;
    /// limit.set(None)?;
    /// assert_eq!(limit.get()?, None);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn scalar<T: Value>(&self, value: T) -> Result<Scalar<T>> {
        let mut scalar = Scalar::unwritten(&Job::new(self.default_stream(), "scalar")?)?;
        scalar.set(value)?;
        Ok(scalar)
    }
}

/// A borrowed scalar. A kernel reads it once, on entry.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Deferred<'a, T>(Span<T>, PhantomData<&'a ()>);

impl<T: Value> Deferred<'_, T> {
    #[inline]
    pub(crate) fn new(span: Span<T>) -> Self {
        Self(span, PhantomData)
    }

    /// What an operator's native body sees.
    #[track_caller]
    #[inline(always)]
    pub fn __open(self) -> T {
        cpu::assert_running();
        // SAFETY: the CPU device has checked that the memory is the host's, and holds it.
        unsafe { self.0.start.read(0) }
    }

    /// What a twin sees.
    pub fn __open_twin(self, deferred: Val<Self>) -> Val<T> {
        deferred.retype()
    }
}

// SAFETY: it passes one slot, the address from which the tracer reads it.
unsafe impl<T: Value> Traced for Deferred<'_, T> {
    fn __dummy() -> Self {
        Self::new(Span::__dummy())
    }

    fn __tree(&self) -> Tree {
        Tree::Indirect(T::shape())
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        self.0.start.__pass(out);
        out.touch(self.0.region(), false);
    }
}

// SAFETY: it borrows only the memory that it names.
unsafe impl<T: Value> Argument for Deferred<'_, T> {}
