//! The header's constants. They are plain numbers, since C can pass any value for an enum, and start
//! at 1 where no default is obvious, so that a field that was never set is refused.

use warpkit::{Error, Result};
use warpkit_dynamic::{DType, Direction};

/// The type of an array's items.
pub type warpkit_dtype = u32;
/// A `warpkit_dtype`: `uint8_t`
pub const WARPKIT_U8: warpkit_dtype = 1;
/// A `warpkit_dtype`: `int8_t`
pub const WARPKIT_I8: warpkit_dtype = 2;
/// A `warpkit_dtype`: `uint16_t`
pub const WARPKIT_U16: warpkit_dtype = 3;
/// A `warpkit_dtype`: `int16_t`
pub const WARPKIT_I16: warpkit_dtype = 4;
/// A `warpkit_dtype`: `uint32_t`
pub const WARPKIT_U32: warpkit_dtype = 5;
/// A `warpkit_dtype`: `int32_t`
pub const WARPKIT_I32: warpkit_dtype = 6;
/// A `warpkit_dtype`: `uint64_t`
pub const WARPKIT_U64: warpkit_dtype = 7;
/// A `warpkit_dtype`: `int64_t`
pub const WARPKIT_I64: warpkit_dtype = 8;
/// A `warpkit_dtype`: `__half`
pub const WARPKIT_F16: warpkit_dtype = 9;
/// A `warpkit_dtype`: `__nv_bfloat16`
pub const WARPKIT_BF16: warpkit_dtype = 10;
/// A `warpkit_dtype`: `float`
pub const WARPKIT_F32: warpkit_dtype = 11;
/// A `warpkit_dtype`: `double`
pub const WARPKIT_F64: warpkit_dtype = 12;

/// Which items come first. NaN is greater than any number.
pub type warpkit_direction = u32;
/// A `warpkit_direction`: the least.
pub const WARPKIT_ASCENDING: warpkit_direction = 0;
/// A `warpkit_direction`: the greatest.
pub const WARPKIT_DESCENDING: warpkit_direction = 1;

pub(crate) fn unknown(name: &str, tag: u32, kind: &str) -> Error {
    Error::argument(format!("`{name}` is {tag}, which is no `{kind}`"))
}

pub(crate) fn dtype(name: &str, tag: warpkit_dtype) -> Result<DType> {
    Ok(match tag {
        WARPKIT_U8 => DType::U8,
        WARPKIT_I8 => DType::I8,
        WARPKIT_U16 => DType::U16,
        WARPKIT_I16 => DType::I16,
        WARPKIT_U32 => DType::U32,
        WARPKIT_I32 => DType::I32,
        WARPKIT_U64 => DType::U64,
        WARPKIT_I64 => DType::I64,
        WARPKIT_F16 => DType::F16,
        WARPKIT_BF16 => DType::Bf16,
        WARPKIT_F32 => DType::F32,
        WARPKIT_F64 => DType::F64,
        _ => return Err(unknown(name, tag, "warpkit_dtype")),
    })
}

pub(crate) fn direction(tag: warpkit_direction) -> Result<Direction> {
    match tag {
        WARPKIT_ASCENDING => Ok(Direction::Ascending),
        WARPKIT_DESCENDING => Ok(Direction::Descending),
        _ => Err(unknown("direction", tag, "warpkit_direction")),
    }
}
