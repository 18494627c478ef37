//! The numbers that an atomic can hold, and their accesses on the CPU.

use super::Atomic;
use crate::lang::{Number, only_in_a_kernel};
use std::sync::atomic::{self, Ordering};
use warpkit_ir::Update;

/// An integer or float of 4 or 8 bytes, which [`Atomic`] can hold. Only warpkit implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be atomic",
    note = "integers and floats of 4 or 8 bytes can"
)]
pub trait AtomicNumber: Number {
    #[doc(hidden)]
    fn __load(cell: &Atomic<Self>, ordering: Ordering) -> Self;
    #[doc(hidden)]
    fn __store(cell: &Atomic<Self>, value: Self, ordering: Ordering);
    #[doc(hidden)]
    fn __update(cell: &Atomic<Self>, how: Update, value: Self, ordering: Ordering) -> Self;
    #[doc(hidden)]
    fn __swap_if(cell: &Atomic<Self>, expected: Self, value: Self, ordering: Ordering) -> Self;
    #[doc(hidden)]
    fn __negated(self) -> Self;
    #[doc(hidden)]
    fn __bits(self) -> u64;
}

/// An [`AtomicNumber`] that also has the operations on bits. Only warpkit implements it.
pub trait AtomicInteger:
    AtomicNumber + std::ops::Not<Output = Self> + std::ops::BitAnd<Output = Self>
{
}

macro_rules! integers {
    ($($ty:ty: $native:ident),*) => {$(
        impl Atomic<$ty> {
            #[inline]
            fn native(&self) -> &atomic::$native {
                // SAFETY: the cell is aligned to its size, and is only ever used atomically.
                unsafe { atomic::$native::from_ptr(self.0.get()) }
            }
        }

        impl AtomicInteger for $ty {}

        impl AtomicNumber for $ty {
            #[inline]
            fn __load(cell: &Atomic<Self>, ordering: Ordering) -> Self {
                cell.native().load(for_load(ordering))
            }

            #[inline]
            fn __store(cell: &Atomic<Self>, value: Self, ordering: Ordering) {
                cell.native().store(value, for_store(ordering));
            }

            #[inline]
            fn __update(cell: &Atomic<Self>, how: Update, value: Self, ordering: Ordering) -> Self {
                let cell = cell.native();
                match how {
                    Update::Add => cell.fetch_add(value, ordering),
                    Update::Min => cell.fetch_min(value, ordering),
                    Update::Max => cell.fetch_max(value, ordering),
                    Update::And => cell.fetch_and(value, ordering),
                    Update::Or => cell.fetch_or(value, ordering),
                    Update::Xor => cell.fetch_xor(value, ordering),
                    Update::Swap => cell.swap(value, ordering),
                    Update::SwapIf(_) | Update::Cycle => only_in_a_kernel(),
                }
            }

            #[inline]
            fn __swap_if(cell: &Atomic<Self>, expected: Self, value: Self, ordering: Ordering) -> Self {
                let result = cell.native().compare_exchange(expected, value, ordering, for_load(ordering));
                result.unwrap_or_else(|found| found)
            }

            #[inline]
            fn __negated(self) -> Self {
                self.wrapping_neg()
            }

            #[inline]
            fn __bits(self) -> u64 {
                self as u64
            }
        }
    )*};
}
integers!(u32: AtomicU32, i32: AtomicI32, u64: AtomicU64, i64: AtomicI64, usize: AtomicUsize, isize: AtomicIsize);

macro_rules! floats {
    ($($ty:ty: $bits:ty),*) => {$(
        impl Atomic<$ty> {
            #[inline]
            fn bits(&self) -> &Atomic<$bits> {
                // SAFETY: both are transparent, over numbers of one size and alignment.
                unsafe { &*(&raw const *self).cast() }
            }
        }

        impl AtomicNumber for $ty {
            #[inline]
            fn __load(cell: &Atomic<Self>, ordering: Ordering) -> Self {
                Self::from_bits(<$bits>::__load(cell.bits(), ordering))
            }

            #[inline]
            fn __store(cell: &Atomic<Self>, value: Self, ordering: Ordering) {
                <$bits>::__store(cell.bits(), value.to_bits(), ordering);
            }

            #[inline]
            fn __update(cell: &Atomic<Self>, how: Update, value: Self, ordering: Ordering) -> Self {
                let cell = cell.bits().native();
                let sum = |old| (Self::from_bits(old) + value).to_bits();
                Self::from_bits(match how {
                    Update::Add => cell.update(ordering, Ordering::Relaxed, sum),
                    Update::Swap => cell.swap(value.to_bits(), ordering),
                    _ => unreachable!("other updates of a float compare and swap"),
                })
            }

            #[inline]
            fn __swap_if(cell: &Atomic<Self>, expected: Self, value: Self, ordering: Ordering) -> Self {
                Self::from_bits(<$bits>::__swap_if(cell.bits(), expected.to_bits(), value.to_bits(), ordering))
            }

            #[inline]
            fn __negated(self) -> Self {
                -self
            }

            #[inline]
            fn __bits(self) -> u64 {
                self.to_bits().into()
            }
        }
    )*};
}
floats!(f32: u32, f64: u64);

/// std panics on an ordering that does not suit the access. Here it counts as the one that does.
fn for_load(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Release | Ordering::AcqRel => Ordering::Acquire,
        _ => ordering,
    }
}

fn for_store(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Acquire | Ordering::AcqRel => Ordering::Release,
        _ => ordering,
    }
}
