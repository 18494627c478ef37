//! The types of items, and conversions between them.

use std::fmt;
use warpkit::prelude::*;

const INFINITY: u32 = f32::INFINITY.to_bits();

/// The type of an array's items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
#[allow(missing_docs, reason = "each is Rust's type of that name")]
pub enum DType {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

#[device]
impl DType {
    /// The bytes of an item.
    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it is a floating-point type.
    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    #[inline(always)]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// An item's highest bit.
    #[inline(always)]
    pub(crate) fn top_bit(self) -> u64 {
        1u64 << (8 * self.size() as u32 - 1)
    }

    /// An item as one of type `to`, as by `as`. Items are bits here, and those of the result that lie
    /// above its size mean nothing.
    #[inline(always)]
    pub(crate) fn convert(self, bits: u64, to: Self) -> u64 {
        if self == to {
            bits
        } else if !self.is_float() && !to.is_float() && to != Self::Bool {
            self.extended(bits)
        } else if self.is_half() && to == Self::F32 {
            self.widened_bits(bits as u16) as u64
        } else if self == Self::F32 && to.is_half() {
            to.narrowed_bits(bits as u32) as u64
        } else {
            to.bits_of(self.value_of(bits))
        }
    }

    /// `a <= b`, for a type of 64 bits.
    #[inline(always)]
    pub(crate) fn is_at_most(self, a: u64, b: u64) -> bool {
        match self {
            Self::F64 => f64::from_bits(a) <= f64::from_bits(b),
            Self::I64 => a as i64 <= b as i64,
            _ => a <= b,
        }
    }

    #[inline(always)]
    pub(crate) fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16)
    }

    /// A float of 16 bits as an `f32`, from which even a NaN comes back unchanged.
    #[inline(always)]
    fn widened_bits(self, bits: u16) -> u32 {
        if (self == Self::F16) & (bits & 0x7fff > 0x7c00) {
            (bits as u32 & 0x8000) << 16 | INFINITY | (bits as u32 & 0x3ff) << 13
        } else {
            self.half_to_f32(bits).to_bits()
        }
    }

    #[inline(always)]
    fn narrowed_bits(self, bits: u32) -> u16 {
        let (cut, infinity) = if self == Self::F16 {
            (bits >> 16 & 0x8000 | bits >> 13 & 0x7fff, 0x7c00)
        } else {
            (bits >> 16, INFINITY >> 16)
        };
        if (bits & INFINITY == INFINITY) & (cut & 0x7fff > infinity) {
            cut as u16
        } else {
            self.half_of(f32::from_bits(bits))
        }
    }

    /// An integer in 64 bits.
    #[inline(always)]
    fn extended(self, bits: u64) -> u64 {
        let unused = 64 - 8 * self.size() as u32;
        if self.is_signed() {
            ((bits << unused) as i64 >> unused) as u64
        } else {
            bits
        }
    }

    #[inline(always)]
    pub(crate) fn half_to_f32(self, bits: u16) -> f32 {
        if self == Self::F16 {
            f16::from_bits(bits).to_f32()
        } else {
            f32::from_bits((bits as u32) << 16)
        }
    }

    #[inline(always)]
    pub(crate) fn half_of(self, value: f32) -> u16 {
        if self == Self::F16 {
            f16::from_f32(value).to_bits()
        } else {
            bf16::from_f32(value).to_bits()
        }
    }

    #[inline(always)]
    pub(crate) fn value_of(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32) as f64,
            Self::F16 | Self::Bf16 => self.half_to_f32(bits as u16) as f64,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => self.extended(bits) as i64 as f64,
            _ => bits as f64,
        }
    }

    #[inline(always)]
    pub(crate) fn bits_of(self, value: f64) -> u64 {
        match self {
            Self::F64 => value.to_bits(),
            Self::F32 => (value as f32).to_bits() as u64,
            Self::F16 | Self::Bf16 => self.half_of(value as f32) as u64,
            Self::Bool => (value != 0.0) as u64,
            _ => value as i64 as u64,
        }
    }
}

impl DType {
    /// Each of them.
    pub const ALL: [Self; 13] = {
        use DType::*;
        [
            Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, Bf16, F32, F64,
        ]
    };

    /// NumPy's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "uint8",
            Self::I8 => "int8",
            Self::U16 => "uint16",
            Self::I16 => "int16",
            Self::U32 => "uint32",
            Self::I32 => "int32",
            Self::U64 => "uint64",
            Self::I64 => "int64",
            Self::F16 => "float16",
            Self::Bf16 => "bfloat16",
            Self::F32 => "float32",
            Self::F64 => "float64",
        }
    }

    /// Whether it is an integer, which a `bool` is not.
    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// The type that NumPy gives its sums.
    pub fn sum_type(self) -> Self {
        match self {
            _ if self.is_float() => self,
            Self::Bool => Self::I64,
            _ => self.at_least(8),
        }
    }

    /// The type of its kind that has at least `size` bytes.
    pub(crate) fn at_least(self, size: usize) -> Self {
        let kind = match self {
            _ if self.size() >= size => return self,
            _ if self.is_float() => [Self::F16, Self::F32, Self::F64],
            _ if self.is_signed() => [Self::I16, Self::I32, Self::I64],
            _ => [Self::U16, Self::U32, Self::U64],
        };
        kind[size.ilog2() as usize - 1]
    }

    /// The type in which NumPy compares the two.
    pub(crate) fn common(self, other: Self) -> Self {
        // Of two kinds, the later has room for the earlier in twice its size.
        let kind = |it: Self| (it.is_float(), it.is_signed(), it != Self::Bool);
        let (earlier, later) = match kind(self) <= kind(other) {
            true => (self, other),
            false => (other, self),
        };
        match earlier {
            _ if earlier == later || earlier == Self::Bool => later,
            _ if earlier.is_half() && later.is_half() => Self::F32,
            _ if kind(earlier) == kind(later) => later.at_least(earlier.size()),
            _ if earlier.size() == 8 => Self::F64,
            _ => later.at_least(2 * earlier.size()),
        }
    }

    /// Whether an item of this type becomes one of the other with no change to its bits.
    pub(crate) fn has_bits_of(self, other: Self) -> bool {
        self == other || (self.is_integer() && other.is_integer() && self.size() == other.size())
    }

    /// The bits of its least and its greatest value that is not NaN.
    pub(crate) fn limits(self) -> (u64, u64) {
        let top = self.top_bit();
        match self {
            Self::Bool => (0, 1),
            _ if self.is_float() => (self.bits_of(-f64::INFINITY), self.bits_of(f64::INFINITY)),
            _ if self.is_signed() => (top, top - 1),
            _ => (0, top | (top - 1)),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
