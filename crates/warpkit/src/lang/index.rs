//! Integers as positions.

use super::Number;

/// An integer of up to 64 bits, which can count a range or index a slice. Only warpkit implements it.
///
/// ```
/// use warpkit::prelude::*;
///
/// fn total<T: Integer>(device: &Device, end: T) -> warpkit::Result<T> {
///     device.range(T::ZERO..end).sum()?.get()
/// }
/// assert_eq!(total(&Device::auto()?, 5i16)?, 10);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub trait Integer: Number + Ord {
    #[doc(hidden)]
    fn __to_usize(self) -> usize;
    #[doc(hidden)]
    fn __from_usize(value: usize) -> Self;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            #[inline(always)]
            fn __to_usize(self) -> usize {
                self as usize
            }
            #[inline(always)]
            fn __from_usize(value: usize) -> Self {
                value as Self
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// `value as usize`, for generic code.
#[inline(always)]
pub fn to_usize<T: Integer>(value: T) -> usize {
    value.__to_usize()
}

/// `value as T`, for generic code.
#[inline(always)]
pub fn from_usize<T: Integer>(value: usize) -> T {
    T::__from_usize(value)
}

twins! {
    pub fn to_usize[T: Integer](value: T) -> usize {
        value.cast()
    }

    pub fn from_usize[T: Integer](value: usize) -> T {
        value.cast()
    }
}
