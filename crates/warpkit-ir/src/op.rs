//! What a thread can compute.

/// A pure function of up to three operands. [`evaluate`](crate::evaluate) defines each.
///
/// Inputs and output share one type, unless a variant says otherwise.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Move,
    /// Rust's `as`, to any type but `Bool`.
    Cast,
    /// The same bits, as another type of the same size.
    Bitcast,
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundTiesEven,
    /// The hardware's approximation for an `F32`, as are the other `Fast` operations. Here alone,
    /// `evaluate` gives only a close value. All but `FastTanh` take subnormal numbers for zeros.
    FastExp2,
    FastLog2,
    FastSin,
    FastCos,
    FastTanh,
    FastRecip,
    FastRsqrt,
    FastSqrt,
    /// Gives a `U32`.
    CountOnes,
    /// Gives a `U32`.
    LeadingZeros,
    ReverseBits,
    Add,
    Sub,
    Mul,
    /// The upper half of the product of two integers of 32 or 64 bits.
    MulHigh,
    /// The `I64` product of two `I32`s.
    MulWide,
    /// For integers, the divisor is not zero and the quotient fits.
    Div,
    /// Integers only, and as for `Div`.
    Rem,
    And,
    Or,
    Xor,
    /// The count is a `U32` below the width.
    Shl,
    /// The count is a `U32` below the width.
    Shr,
    Min,
    Max,
    /// Gives a `Bool`, as do the other comparisons.
    Eq,
    Ne,
    Lt,
    Le,
    /// A `U64` from its low and high `U32`.
    Concat,
    /// Four of the eight bytes of the `U32`s `a` and `b`, each named by the low three bits of a
    /// hexadecimal digit of `c`.
    BytePermute,
    /// `a * b + c` with one rounding.
    MulAdd,
    /// `a` if the `Bool` `c` holds, or else `b`.
    Select,
}
