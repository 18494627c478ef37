//! Items of 1 to 64 bytes, and the operators that algorithms are measured with on them.

use warpkit::{Compare, prelude::*};

/// An item with the least that an operator could do with it.
#[device]
pub trait Sample: Item {
    fn key(self) -> u32;
    fn plus(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ident),*) => {$(
        #[device]
        impl Sample for $ty {
            fn key(self) -> u32 {
                self as u32
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}
integers!(u8, u16, u32, u64);

/// An item of `8 * N` bytes.
pub type Wide<const N: usize> = [u64; N];

macro_rules! wide {
    ($($words:literal),*) => {$(
        #[device]
        impl Sample for [u64; $words] {
            fn key(self) -> u32 {
                self[0] as u32
            }

            fn plus(self, other: Self) -> Self {
                let mut sum = self;
                #[unroll]
                for at in 0..$words {
                    sum[at] = sum[at].wrapping_add(other[at]);
                }
                sum
            }
        }
    )*};
}
wide!(2, 4, 8);

pub fn plus<T: Sample>() -> impl Combine<T> {
    op!(|a: T, b: T| a.plus(b))
}

pub fn doubled<T: Sample>() -> impl Unary<T, Output = T> {
    op!(|item: T| item.plus(item))
}

pub fn is_odd<T: Sample>() -> impl Unary<T, Output = bool> {
    op!(|item: T| item.key() % 2 == 1)
}

pub fn by_key<T: Sample>() -> impl Compare<T> {
    op!(|a: T, b: T| a.key() < b.key())
}
