//! Ready-made operators, which algorithms know more about than they can about a closure.
//!
//! ```
//! use warpkit::prelude::*;
//!
//! let x = Device::auto()?.upload(&[2u32, 7, 5])?;
//! assert_eq!(x.iter().inclusive_scan(ops::Max).collect()?.to_vec()?, [2, 7, 7]);
//! assert_eq!(x.iter().fold(1, ops::Add)?.get()?, 15);
//! assert_eq!(x.iter().reduce(ops::Min)?.get()?, Some(2));
//! # warpkit::Result::<()>::Ok(())
//! ```

use super::{order::precedes, trace::*, *};
use crate::{device, device::Arguments};
use std::{convert::Infallible, marker::PhantomData, ops::Deref};

/// Each operator is a variant of a generic enum, which lets a bare name infer its type.
macro_rules! operators {
    ($($(#[$doc:meta])* $vis:vis $name:ident: $kind:ident<T: $bound:ident> = $function:ident { $($law:item)* })*) => {$(
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug)]
        $vis enum $kind<T> {
            $(#[$doc])*
            $name,
            #[allow(dead_code, reason = "it only uses the parameter")]
            Never(Infallible, PhantomData<T>),
        }

        $(#[$doc])*
        #[doc(inline)]
        $vis use $kind::$name;

        // SAFETY: it holds no numbers.
        unsafe impl<T> Traced for $kind<T> {
            fn __dummy() -> Self {
                Self::$name
            }
            fn __tree(&self) -> Tree {
                Tree::group([])
            }
            fn __pass(&self, _: &mut Arguments) {}
        }

        // SAFETY: it borrows nothing.
        unsafe impl<T: $bound> Argument for $kind<T> {}

        impl<T: $bound> Deref for $kind<T> {
            type Target = fn(T, T) -> T;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                const { &($function::<T> as fn(T, T) -> T) }
            }
        }

        impl<T: $bound> Operator<(T, T)> for $kind<T> {
            type Output = T;
            $($law)*

            fn __record(_: Val<Self>, operands: Val<(T, T)>) -> Val<T> {
                $function::device_twin.spread(operands)
            }
        }
    )*};
}

operators! {
    /// Adds two numbers. Integers wrap, in a debug build too.
    pub Add: Addition<T: Number> = add {
        const __COMMUTES: bool = true;
        const __ANY_ORDER: bool = !T::__FACTS.has_float;
        const __IDENTITY: Option<T> = Some(T::__NOTHING);
    }
    /// The bits that are set in either of two integers.
    pub(crate) BitOr: Union<T: Bits> = union {
        const __COMMUTES: bool = true;
        const __ANY_ORDER: bool = true;
        const __IDENTITY: Option<T> = Some(T::ZERO);
    }
    /// The lesser of two keys, or the first if they are equal. A NaN is above every number.
    pub Min: Minimum<T: Value> = least {
        const __COMMUTES: bool = !T::__FACTS.has_float;
        const __ANY_ORDER: bool = !T::__FACTS.has_float;
    }
    /// The greater of two keys, or the first if they are equal. A NaN is above every number.
    pub Max: Maximum<T: Value> = greatest {
        const __COMMUTES: bool = !T::__FACTS.has_float;
        const __ANY_ORDER: bool = !T::__FACTS.has_float;
    }
}

pub(crate) trait Bits: Integer + std::ops::BitOr<Output = Self> {}
impl Bits for u32 {}

/// The instruction that an operator stands for, if it is one of these.
pub(super) fn instruction_of<T, O>() -> Option<Op> {
    let known = [
        (typeid::of::<Addition<T>>(), Op::Add),
        (typeid::of::<Union<T>>(), Op::Or),
        (typeid::of::<Minimum<T>>(), Op::Min),
        (typeid::of::<Maximum<T>>(), Op::Max),
    ];
    known
        .into_iter()
        .find_map(|(id, op)| (id == typeid::of::<O>()).then_some(op))
}

#[inline(always)]
fn add<T: Number>(a: T, b: T) -> T {
    a.__add(b)
}

twins! {
    fn add[T: Number](a: T, b: T) -> T {
        a.binary(Op::Add, b)
    }
}

#[device]
#[inline(always)]
fn union<T: Bits>(a: T, b: T) -> T {
    a | b
}

#[device]
#[inline(always)]
fn least<T: Value>(a: T, b: T) -> T {
    raw::select(precedes(b, a), b, a)
}

#[device]
#[inline(always)]
fn greatest<T: Value>(a: T, b: T) -> T {
    raw::select(precedes(a, b), b, a)
}
