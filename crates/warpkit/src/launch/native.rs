//! Plain Rust as a step of a stream of the CPU device.

use crate::{
    DeviceKind, Error, Item, Result, Slice, SliceMut, Stream,
    device::{Arguments, Job},
    lang::Traced,
    memory::{Span, SpanMut},
};

/// What [`Stream::run_on_cpu`] lends to native code: a [`Slice`] as `&[T]`, a [`SliceMut`] as
/// `&mut [T]`, or a tuple of those. Tuples can nest.
///
/// # Safety
/// Only warpkit implements it.
pub unsafe trait CpuSlices {
    /// What the native code gets.
    type Native<'a>;
    #[doc(hidden)]
    type __Spans: Copy + Send + Sync;
    #[doc(hidden)]
    fn __lend(self, out: &mut Arguments) -> Self::__Spans;
    /// # Safety
    /// The memory is the host's, and is held with the rights that it was lent with.
    #[doc(hidden)]
    unsafe fn __open<'a>(spans: Self::__Spans) -> Self::Native<'a>;
}

// SAFETY: it names the memory that it opens, as read.
unsafe impl<T: Item> CpuSlices for Slice<'_, T> {
    type Native<'a> = &'a [T];
    type __Spans = Span<T>;

    fn __lend(self, out: &mut Arguments) -> Span<T> {
        self.span.__pass(out);
        self.span
    }

    unsafe fn __open<'a>(span: Span<T>) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(span.start.native(), span.len) }
    }
}

// SAFETY: it names the memory that it opens, as written.
unsafe impl<T: Item> CpuSlices for SliceMut<'_, T> {
    type Native<'a> = &'a mut [T];
    type __Spans = SpanMut<T>;

    fn __lend(self, out: &mut Arguments) -> SpanMut<T> {
        self.span.__pass(out);
        self.span
    }

    unsafe fn __open<'a>(span: SpanMut<T>) -> &'a mut [T] {
        // SAFETY: the caller's promise, and the borrow kept it apart from the other slices.
        unsafe { std::slice::from_raw_parts_mut(span.start.native(), span.len) }
    }
}

macro_rules! tuples {
    ($(($($S:ident $at:tt)*))*) => {$(
        // SAFETY: it lends and opens each part.
        unsafe impl<$($S: CpuSlices),*> CpuSlices for ($($S,)*) {
            type Native<'a> = ($($S::Native<'a>,)*);
            type __Spans = ($($S::__Spans,)*);

            fn __lend(self, out: &mut Arguments) -> Self::__Spans {
                ($(self.$at.__lend(out),)*)
            }

            unsafe fn __open<'a>(spans: Self::__Spans) -> Self::Native<'a> {
                // SAFETY: the caller's promise.
                unsafe { ($($S::__open(spans.$at),)*) }
            }
        }
    )*};
}
tuples! {
    (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}

impl Stream {
    /// Runs plain Rust on memory of the CPU device, in order with the stream's other work. It is the
    /// fast path for what a [`kernel`](crate::kernel) does on a GPU, since a kernel would run in the
    /// simulator here. A graph can capture it, and a panic in it becomes an [`Error::Fault`] of this
    /// `name`. On any other device it is an error.
    ///
    /// `work` may use rayon, but must not call warpkit.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let (x, mut y, by) = (device.upload(&[1, 2])?, device.zeros::<u32>(2)?, 3);
    /// x.stream().run_on_cpu("scale", (x.as_slice(), y.as_mut_slice()), move |(x, y)| {
    ///     y.iter_mut().zip(x).for_each(|(y, x)| *y = x * by);
    /// })?;
    /// assert_eq!(y.to_vec()?, [3, 6]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn run_on_cpu<S: CpuSlices>(
        &self,
        name: &'static str,
        slices: S,
        work: impl for<'a> Fn(S::Native<'a>) + Send + Sync + 'static,
    ) -> Result<()> {
        if self.kind() != DeviceKind::Cpu {
            let cause = "`run_on_cpu` needs a stream of the CPU device";
            return Err(Error::Invalid { cause });
        }
        let (job, mut arguments) = (Job::new(self, name)?, Arguments::default());
        let spans = slices.__lend(&mut arguments);
        // SAFETY: `work` borrows nothing, and the job holds the spans' memory while it runs.
        unsafe { job.run_native(&arguments, move || work(S::__open(spans))) }
    }
}
