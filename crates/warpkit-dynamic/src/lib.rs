//! warpkit's algorithms on arrays whose type and layout are known only at run time. The bindings
//! share it, and it is no API of its own.
//!
//! ```
//! use warpkit::prelude::*;
//! use warpkit_dynamic::{Along, Array, DType, Output, sum};
//!
//! let device = Device::auto()?;
//! let (x, mut sums) = (device.upload(&[1i8, -2, 3, 4])?, device.zeros::<i64>(2)?);
//! let matrix = Array::from_bytes(x.as_slice().cast().unwrap(), DType::I8, &[2, 2])?;
//! let out = Output::from_bytes(sums.as_mut_slice().cast().unwrap(), DType::I64)?;
//! sum(&matrix, Along::Axis(0), out)?;
//! assert_eq!(sums.to_vec()?, [4, 2]);
//! # warpkit::Result::<()>::Ok(())
//! ```
//!
//! Build time goes by the number of instances of each algorithm, so items are told apart by size
//! alone. What else differs between types is a [`warpkit::Constant`], which a GPU's kernel is
//! compiled for on first use. Contiguous items and rows of them are read as slices. Any other layout
//! is read in place, through one operator that serves every type.

/// Evaluates `$body` with `$W` as the unsigned integer of `$size` bytes, one of those listed.
macro_rules! by_size {
    ($size:expr, $W:ident => $body:expr) => {
        by_size!($size, $W in [u8, u16, u32, u64] => $body)
    };
    ($size:expr, $W:ident in [$($ty:ty),*] => $body:expr) => {
        match $size {
            $(size if size == size_of::<$ty>() => {
                type $W = $ty;
                $body
            })*
            size => unreachable!("no instance has items of {size} bytes"),
        }
    };
}

/// Evaluates `$body` with `$segments` as the segments of packed `$lines`, of whichever kind they are.
macro_rules! by_segments {
    ($lines:expr, cover: $cover:literal, $segments:ident => $body:expr) => {
        match ($lines.segments($cover), $lines.rows()) {
            (Some($segments), _) => $body,
            (None, $segments) => $body,
        }
    };
}

/// Returns an `Error::Argument` unless the condition holds.
macro_rules! require {
    ($holds:expr, $($cause:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(warpkit::Error::argument(format!($($cause)*)));
        }
    };
}

mod array;
mod bits;
mod compress;
mod dtype;
mod histogram;
mod lines;
mod moves;
mod output;
mod reduce;
mod sample;
mod scan;
mod search;
mod sort;
mod top;
mod unique;
mod walk;

pub use array::Array;
pub use bits::{Direction, Extreme};
pub use compress::{Size, compress, count_nonzero};
pub use dtype::DType;
pub use histogram::{edge_type, histogram, histogram_by_edges};
pub use lines::Along;
pub use moves::copy;
pub use output::Output;
pub use reduce::{arg_extreme, extreme, sum};
pub use sample::{History, Sampling, Setting, sample};
pub use scan::cumsum;
pub use search::{Side, searchsorted};
pub use sort::{argsort, sort, sort_in_place, sort_pairs_in_place};
pub use top::top_k;
pub use unique::Unique;
