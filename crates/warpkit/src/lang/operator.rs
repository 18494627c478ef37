//! Operators: captures, a native closure, and a twin that captures nothing.

use super::{trace::*, *};
use crate::device::Arguments;
use std::{
    marker::PhantomData,
    ops::{Deref, Range},
};

/// What [`Unary`] and [`Combine`] share.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator taking `{A}`",
    note = "wrap a closure or a `#[device]` function in `op!(...)`"
)]
pub trait Operator<A>: Argument {
    /// What it returns.
    type Output: Value;
    /// Whether swapping its two operands never changes the result.
    const __COMMUTES: bool = false;
    /// Whether no order or grouping of operands can be told from another.
    const __ANY_ORDER: bool = false;
    /// A value that changes no bit of the other operand, if one is known.
    const __IDENTITY: Option<Self::Output> = None;

    /// Records a call.
    fn __record(this: Val<Self>, arguments: Val<A>) -> Val<Self::Output>;
}

/// An operator of one argument, made by [`op!`](crate::op). Call it as a function.
///
/// ```
/// use warpkit::prelude::*;
///
/// fn scaled(by: f32) -> impl Unary<f32, Output = f32> {
///     op!(|v: f32| v * by)
/// }
///
/// let x = Device::auto()?.upload(&[1.0f32, 2.0])?;
/// assert_eq!(x.iter().map(scaled(3.0)).sum()?.get()?, 9.0);
/// # warpkit::Result::<()>::Ok(())
/// ```
// `Deref` is what lets native code write `op(a)` on the stable compiler.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator taking `{A}`",
    note = "wrap a closure or a `#[device]` function in `op!(...)`"
)]
pub trait Unary<A>:
    Operator<(A,)> + Deref<Target: Fn(A) -> <Self as Operator<(A,)>>::Output>
{
}
impl<A, O: Operator<(A,)> + Deref<Target: Fn(A) -> O::Output>> Unary<A> for O {}

/// An operator that combines two `T` into one, made by [`op!`](crate::op) or taken from
/// [`ops`](crate::ops). Call it as a function.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[device]
/// fn thrice<T: Value>(x: T, op: impl Combine<T>) -> T {
///     op(op(x, x), x)
/// }
///
/// let x = Device::auto()?.upload(&[1u32, 2])?;
/// assert_eq!(x.iter().map(op!(|v: u32| thrice(v, ops::Add))).sum()?.get()?, 9);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator that combines two `{T}`",
    note = "wrap a closure or a `#[device]` function in `op!(...)`"
)]
pub trait Combine<T>: Operator<(T, T), Output = T> + Deref<Target: Fn(T, T) -> T> {}
impl<T, O: Operator<(T, T), Output = T> + Deref<Target: Fn(T, T) -> T>> Combine<T> for O {}

/// What `op!` makes.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Closure<C, F, G> {
    captures: C,
    /// `None` only in a dummy.
    native: Option<F>,
    twin: PhantomData<fn() -> G>,
}

impl<C, F, G> Closure<C, F, G> {
    /// Joins the two forms of an operator.
    #[inline]
    pub fn new<A, R>(captures: C, native: F, _twin: G) -> Self
    where
        F: Native<A, R>,
        G: Fn(Val<C>, Val<A>) -> Val<R>,
    {
        Self {
            captures,
            native: Some(native),
            twin: PhantomData,
        }
    }
}

impl<C, F, G> Deref for Closure<C, F, G> {
    type Target = F;

    #[inline(always)]
    fn deref(&self) -> &F {
        match &self.native {
            Some(native) => native,
            None => unreachable!("a dummy is never called"),
        }
    }
}

// SAFETY: on a device it is its captures and nothing else.
unsafe impl<C: Traced, F, G> Traced for Closure<C, F, G> {
    fn __dummy() -> Self {
        Self {
            captures: C::__dummy(),
            native: None,
            twin: PhantomData,
        }
    }

    fn __tree(&self) -> Tree {
        self.captures.__tree()
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        self.captures.__pass(out);
    }
}

// SAFETY: the native closure holds copies of the captures, and a reference among those refuses the launch.
unsafe impl<C, F, G> Argument for Closure<C, F, G>
where
    C: Traced + Copy + Send + Sync,
    F: Copy + Send + Sync,
    G: Copy,
{
}

impl<C, F, G, A, R: Value> Operator<A> for Closure<C, F, G>
where
    Self: Argument,
    G: Copy + Fn(Val<C>, Val<A>) -> Val<R>,
{
    type Output = R;

    fn __record(this: Val<Self>, arguments: Val<A>) -> Val<R> {
        retype!(operator_call(
            untyped::<G, C, A, R>,
            retype!(this),
            retype!(arguments)
        ))
    }
}

/// An operator from an `A` to a range of integers, `start..end`, made by [`op!`](crate::op). See
/// [`expand`](crate::algorithms::Expanding::expand) for an example. Only warpkit implements it.
// A `Range` is not `Copy`, so it is no `Value`, and such an operator is not `Unary`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator from `{A}` to a range of integers",
    note = "wrap a closure that gives `start..end` in `op!(...)`"
)]
pub trait ToRange<A>: Argument {
    /// What the range counts in.
    type Index: Integer;

    #[doc(hidden)]
    fn __call(self, argument: A) -> Range<Self::Index>;
    #[doc(hidden)]
    fn __record(this: Val<Self>, arguments: Val<(A,)>) -> Val<Range<Self::Index>>;
}

impl<C, F, G, A, I: Integer> ToRange<A> for Closure<C, F, G>
where
    Self: Argument,
    F: Fn(A) -> Range<I>,
    G: Copy + Fn(Val<C>, Val<(A,)>) -> Val<Range<I>>,
{
    type Index = I;

    #[inline(always)]
    fn __call(self, argument: A) -> Range<I> {
        self(argument)
    }

    fn __record(this: Val<Self>, arguments: Val<(A,)>) -> Val<Range<I>> {
        retype!(operator_call(
            untyped::<G, C, (A,), Range<I>>,
            retype!(this),
            retype!(arguments)
        ))
    }
}

/// Calls `op`.
#[inline(always)]
pub(crate) fn range_of<A, O: ToRange<A>>(op: O, arguments: (A,)) -> Range<O::Index> {
    op.__call(arguments.0)
}

twins! {
    pub(crate) fn range_of[A, O: ToRange<A>](op: O, arguments: (A,)) -> Range<O::Index> {
        O::__record(op, arguments)
    }
}

/// Calls the twin `G`. As a function, it takes a third of the code that a `dyn Fn` would.
fn untyped<G: Copy + Fn(Val<C>, Val<A>) -> Val<R>, C, A, R>(
    captures: Val<()>,
    arguments: Val<()>,
) -> Val<()> {
    retype!(const { conjure::<G>() }(
        retype!(captures),
        retype!(arguments)
    ))
}

/// The one value of a twin's type.
pub(crate) const fn conjure<G: Copy>() -> G {
    assert!(size_of::<G>() == 0, "a twin captures nothing");
    // SAFETY: `G` is `Copy` and has no bytes, and its holder was given one.
    unsafe { std::mem::zeroed() }
}

/// The twin of an `op!` inside device code.
#[doc(hidden)]
pub fn nested<C, F, G>(captures: Val<C>, _: Closure<C, F, G>) -> Val<Closure<C, F, G>> {
    retype!(captures)
}

/// Names the argument tuple of a function of any arity.
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "an operator takes at most four arguments")]
pub trait Native<A, R> {}

/// Calls a twin of any arity with a tuple.
#[doc(hidden)]
pub trait Spread<A, R> {
    /// Makes the call.
    fn spread(self, arguments: Val<A>) -> Val<R>;
}

macro_rules! arities {
    ($(($($T:ident $at:tt)*))*) => {$(
        impl<F: Fn($($T),*) -> R, R, $($T),*> Native<($($T,)*), R> for F {}

        impl<G: Fn($(Val<$T>),*) -> Val<R>, R, $($T),*> Spread<($($T,)*), R> for G {
            fn spread(self, _all: Val<($($T,)*)>) -> Val<R> {
                self($(_all.field(Name::Position($at), None)),*)
            }
        }
    )*};
}
arities! { () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) }

/// How `op!` takes a value: by copy. Handles to device memory have inherent methods of these
/// names, which win, and which give the operator's body what the handle stands for.
#[doc(hidden)]
pub trait Capture: Sized {
    /// What the operator keeps.
    #[inline(always)]
    fn __capture(&self) -> Self
    where
        Self: Argument,
    {
        *self
    }

    /// What its native body sees.
    #[inline(always)]
    fn __open(self) -> Self {
        self
    }

    /// What its twin sees.
    fn __open_twin(self, kept: Val<Self>) -> Val<Self> {
        kept
    }
}
impl<T> Capture for T {}
