//! What `collect_into` writes to.

use crate::{
    Buffer, Item, Result, SliceMut, Value,
    device::Job,
    iter::{Sink, feed::Through},
    op,
};

/// Where [`collect_into`](super::Collect::collect_into) can write items of type `T`: a
/// `&mut Buffer`, a [`SliceMut`] or a `&mut` of one, the segments of one
/// ([`by`](crate::algorithms::segments::SegmentingMut::by)), or for tuples, a tuple of up to four outputs.
///
/// # Safety
/// Only warpkit implements it.
#[diagnostic::on_unimplemented(
    message = "items of type `{T}` cannot be written to `{Self}`",
    note = "pass `&mut buffer`, `buffer.slice_mut(range)`, or a tuple of those"
)]
pub unsafe trait Output<T: Value> {
    /// The sink, and how many items it has room for.
    #[doc(hidden)]
    fn __sink(self, job: &mut Job) -> Result<(impl Sink<T> + use<Self, T>, usize)>;
}

macro_rules! slices {
    ($(for<$($life:lifetime),*> $ty:ty;)*) => {$(
        // SAFETY: the span is borrowed exclusively, and has that many items.
        unsafe impl<$($life,)* T: Item> Output<T> for $ty {
            #[inline]
            fn __sink(self, _: &mut Job) -> Result<(impl Sink<T> + use<$($life,)* T>, usize)> {
                let span = SliceMut::from(self).span;
                Ok((span, span.len))
            }
        }
    )*};
}
slices! {
    for<'a> &'a mut Buffer<T>;
    for<'a> SliceMut<'a, T>;
    for<'a, 'b> &'a mut SliceMut<'b, T>;
}

// SAFETY: both sinks have room for the shorter one's items.
unsafe impl<A: Value, B: Value, L: Output<A>, R: Output<B>> Output<(A, B)> for (L, R) {
    #[inline]
    fn __sink(self, job: &mut Job) -> Result<(impl Sink<(A, B)> + use<A, B, L, R>, usize)> {
        let ((left, left_room), (right, right_room)) = (self.0.__sink(job)?, self.1.__sink(job)?);
        Ok(((left, right), left_room.min(right_room)))
    }
}

// SAFETY: it is a pair of outputs.
unsafe impl<A: Value, B: Value, C: Value, X: Output<A>, Y: Output<B>, Z: Output<C>>
    Output<(A, B, C)> for (X, Y, Z)
{
    #[inline]
    fn __sink(
        self,
        job: &mut Job,
    ) -> Result<(impl Sink<(A, B, C)> + use<A, B, C, X, Y, Z>, usize)> {
        let (sink, room) = Output::<(A, (B, C))>::__sink((self.0, (self.1, self.2)), job)?;
        Ok((
            Through {
                op: op!(|(a, b, c): (A, B, C)| (a, (b, c))),
                sink,
            },
            room,
        ))
    }
}

// SAFETY: it is a pair of outputs.
unsafe impl<A: Value, B: Value, C: Value, D: Value, W, X, Y, Z> Output<(A, B, C, D)>
    for (W, X, Y, Z)
where
    W: Output<A>,
    X: Output<B>,
    Y: Output<C>,
    Z: Output<D>,
{
    #[inline]
    fn __sink(
        self,
        job: &mut Job,
    ) -> Result<(impl Sink<(A, B, C, D)> + use<A, B, C, D, W, X, Y, Z>, usize)> {
        let (sink, room) =
            Output::<((A, B), (C, D))>::__sink(((self.0, self.1), (self.2, self.3)), job)?;
        Ok((
            Through {
                op: op!(|(a, b, c, d): (A, B, C, D)| ((a, b), (c, d))),
                sink,
            },
            room,
        ))
    }
}
