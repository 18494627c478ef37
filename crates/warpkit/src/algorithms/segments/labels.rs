//! Labels, such as keys, that are made from a segment's start and stored beside its result.

use crate::{
    Unary, Value,
    iter::{Sink, feed::Through},
    op,
};

pub(super) fn no_label() -> impl Unary<usize, Output = ()> {
    op!(|_: usize| ())
}

/// A sink that takes its items after [`no_label`].
pub(super) fn unlabelled<T: Value>(sink: impl Sink<T>) -> impl Sink<((), T)> {
    let op = op!(|(_, item): ((), T)| item);
    Through { op, sink }
}

/// A sink that takes its items after their starts, and labels them.
pub(super) fn labelling<T: Value, N: Unary<usize>>(
    label: N,
    sink: impl Sink<(N::Output, T)>,
) -> impl Sink<(usize, T)> {
    let op = op!(|(start, item): (usize, T)| ((label)(start), item));
    Through { op, sink }
}
