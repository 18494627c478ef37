//! Field-less enums as device values.
//!
//! Registers and a GPU's memory can hold any bits. Those that name no variant stand for a fallback,
//! which replaces them wherever an enum is compared, cast, stored or brought to the host.

use super::{trace::*, *};
use crate::device::Arguments;
use std::{cmp::Ordering, fmt, marker::PhantomData, slice};

/// What `#[derive(Value)]` knows of an enum, and all that it builds the value traits from.
///
/// # Safety
/// Both constants list every variant, in one order.
#[allow(missing_docs)]
pub unsafe trait Enum: Copy + 'static {
    const __ALL: &'static [Self];
    const __VARIANTS: &'static Variants;

    fn __discriminant(self) -> i128;
}

/// The items of the value traits, for any enum.
pub struct OfEnum<E>(PhantomData<E>);

#[allow(missing_docs)]
impl<E: Enum> OfEnum<E> {
    /// Fresh memory is all zeros, which native code may read.
    pub const IS_ITEM: bool = E::__VARIANTS.can_be_zero();
    pub const FACTS: Facts = Facts {
        slots: (size_of::<E>() > 0) as usize,
        key_bytes: size_of::<E>(),
        has_layout: Self::IS_ITEM,
        has_invalid_bits: true,
        has_float: false,
    };

    pub fn dummy() -> E {
        E::__ALL[E::__VARIANTS.fallback]
    }

    pub fn tree(value: E) -> Tree {
        E::__VARIANTS.tree(value.__discriminant())
    }

    #[inline]
    pub fn pass(value: E, out: &mut Arguments) {
        if size_of::<E>() > 0 {
            out.push(E::__VARIANTS.bits(value.__discriminant()));
        }
    }

    pub fn from_slots(slots: &mut slice::Iter<'_, u64>) -> E {
        let bits = if size_of::<E>() > 0 {
            u64::__from_slots(slots)
        } else {
            0
        };
        E::__ALL[E::__VARIANTS.position(bits)]
    }

    #[inline]
    pub fn order(a: E, b: E) -> Ordering {
        a.__discriminant().cmp(&b.__discriminant())
    }

    pub fn debug(value: E, f: &mut fmt::Formatter) -> fmt::Result {
        let variants = E::__VARIANTS;
        f.write_str(variants.names[variants.position(variants.bits(value.__discriminant()))])
    }

    /// Records an operator, if the enum's own `eq` or `partial_cmp` goes by discriminants as it does.
    pub fn compare(
        how: Comparison,
        operands: [Val<()>; 2],
        eq: Option<fn(&E, &E) -> bool>,
        partial_cmp: Option<fn(&E, &E) -> Option<Ordering>>,
    ) -> Val<bool> {
        let agrees = |a: &E, b: &E| match how {
            Comparison::Eq | Comparison::Ne => {
                eq.is_none_or(|eq| eq(a, b) == Self::order(*a, *b).is_eq())
            }
            _ => partial_cmp.is_none_or(|order| order(a, b) == Some(Self::order(*a, *b))),
        };
        if !E::__ALL
            .iter()
            .all(|a| E::__ALL.iter().all(|b| agrees(a, b)))
        {
            with(|tracer| {
                tracer.refuse("an enum is compared by its discriminants, so derive its `PartialEq` and `PartialOrd`");
            });
        }
        compare_variants(how, operands)
    }
}

/// An enum's own comparisons. Each of these hides the one in [`NoComparisons`], where it applies.
#[allow(missing_docs)]
impl<E: PartialEq> OfEnum<E> {
    pub const EQ: Option<fn(&E, &E) -> bool> = Some(E::eq);
}

#[allow(missing_docs)]
impl<E: PartialOrd> OfEnum<E> {
    pub const PARTIAL_CMP: Option<fn(&E, &E) -> Option<Ordering>> = Some(E::partial_cmp);
}

/// Stands in for the comparisons that an enum lacks.
#[allow(missing_docs)]
pub trait NoComparisons<E> {
    const EQ: Option<fn(&E, &E) -> bool> = None;
    const PARTIAL_CMP: Option<fn(&E, &E) -> Option<Ordering>> = None;
}
impl<E> NoComparisons<E> for OfEnum<E> {}

/// Holds for `[(); 1]`, so that a constant can decide whether an impl applies.
#[diagnostic::on_unimplemented(
    message = "an enum can lie in device memory only if one of its discriminants is 0"
)]
pub trait HasZeroVariant {}
impl HasZeroVariant for [(); 1] {}

/// Gives an [`Enum`] the value traits.
#[doc(hidden)]
#[macro_export]
macro_rules! __enum_value {
    ($enum:ident) => {
        const _: () = {
            use $crate::__trace as __rt;
            type __Of = __rt::OfEnum<$enum>;

            // SAFETY: its tree and its slots hold the discriminant, unless it has no bytes.
            unsafe impl __rt::Traced for $enum {
                fn __dummy() -> Self {
                    __Of::dummy()
                }
                fn __tree(&self) -> __rt::Tree {
                    __Of::tree(*self)
                }
                #[inline]
                fn __pass(&self, out: &mut __rt::Arguments) {
                    __Of::pass(*self, out);
                }
            }
            // SAFETY: it borrows nothing.
            unsafe impl __rt::Argument for $enum {}
            // SAFETY: any slot gives a variant.
            unsafe impl $crate::Value for $enum {
                const __FACTS: __rt::Facts = __Of::FACTS;
                fn __from_slots(slots: &mut ::core::slice::Iter<'_, u64>) -> Self {
                    __Of::from_slots(slots)
                }
                #[inline]
                fn __order(&self, other: &Self) -> ::core::cmp::Ordering {
                    __Of::order(*self, *other)
                }
                fn __debug(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    __Of::debug(*self, f)
                }
            }
            // SAFETY: its bytes are its discriminant, and zero is one. The unused `for` keeps a bound
            // that fails from being an error.
            unsafe impl $crate::Item for $enum where
                for<'any> [(); __Of::IS_ITEM as usize]: __rt::HasZeroVariant
            {
            }
            impl __rt::Comparable for $enum {
                fn __compare(how: __rt::Comparison, both: [__rt::Val<()>; 2]) -> __rt::Val<bool> {
                    #[allow(unused_imports)]
                    use __rt::NoComparisons as _;
                    __Of::compare(how, both, __Of::EQ, __Of::PARTIAL_CMP)
                }
                fn __match(how: __rt::Comparison, both: [__rt::Val<()>; 2]) -> __rt::Val<bool> {
                    __rt::compare_variants(how, both)
                }
                fn __cast<U: __rt::Primitive>(value: __rt::Val<Self>) -> __rt::Val<U> {
                    __rt::cast_variant(value.erase())
                }
            }
        };
    };
}
