//! What device code may use.

/// Gives functions a twin that is written by hand. Each also needs a native form of its name.
macro_rules! twins {
    ($($vis:vis fn $name:ident[$($generics:tt)*]($($input:ident: $of:ty),*) -> $output:ty $body:block)*) => {$(
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        $vis enum $name {}

        impl $name {
            #[doc(hidden)]
            #[track_caller]
            $vis fn device_twin<$($generics)*>(
                $($input: $crate::lang::trace::Val<$of>),*
            ) -> $crate::lang::trace::Val<$output> $body
        }
    )*};
}

pub(crate) use twins;

/// The native form of something that only a kernel can do.
#[track_caller]
fn only_in_a_kernel() -> ! {
    panic!("this has a meaning only in a kernel, not in an operator or on the host")
}

pub(crate) mod atomic;
pub(crate) mod enums;
pub mod fast;
pub mod grid;
pub(crate) mod hardware;
mod index;
mod lowering;
mod maths;
pub mod methods;
pub mod num;
mod number;
mod operator;
pub mod ops;
pub(crate) mod order;
mod pointer;
pub(crate) mod print;
pub mod random;
pub(crate) mod raw;
mod std_values;
pub mod sync;
pub mod trace;
mod value;
pub(crate) mod view;

pub use atomic::{Atomic, AtomicInteger, AtomicNumber};
pub use index::Integer;
pub(crate) use index::{from_usize, to_usize};
pub use number::Number;
pub use operator::*;
pub use pointer::Ptr;
pub use raw::registers;
pub use value::*;
