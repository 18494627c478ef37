//! Methods of integers. Here, as in all device code, operators wrap and shifts mask their counts.

use crate::{
    device,
    lang::{Number, raw::*, trace::Op},
};

/// An integer's range and relatives. Twins do not import it, so its names hide nothing.
pub trait Width: Number {
    type Unsigned: Integers;
    type Signed: Integers;
    /// Holds any product, unless this type has 128 bits.
    type Double: Integers;
    const BITS: u32;
    const MIN: Self;
    const MAX: Self;
    const SIGNED: bool;
}

macro_rules! widths {
    ($($unsigned:ident $signed:ident => $double_unsigned:ident $double_signed:ident,)*) => {$(
        widths!(@ $unsigned, $unsigned, $signed, $double_unsigned);
        widths!(@ $signed, $unsigned, $signed, $double_signed);
    )*};
    (@ $ty:ident, $unsigned:ident, $signed:ident, $double:ident) => {
        impl Width for $ty {
            type Unsigned = $unsigned;
            type Signed = $signed;
            type Double = $double;
            const BITS: u32 = $ty::BITS;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
            const SIGNED: bool = $ty::MIN != 0;
        }
    };
}
widths! {
    u8 i8 => u32 i32,
    u16 i16 => u32 i32,
    u32 i32 => u64 i64,
    u64 i64 => u128 i128,
    usize isize => u128 i128,
    u128 i128 => u128 i128,
}

#[device]
#[allow(dead_code)]
fn unless_overflow<T: Number>((result, overflow): (T, bool)) -> Option<T> {
    select(overflow, None, Some(result))
}

/// The end of the range on the `negative` side if there was an overflow.
#[device]
#[allow(dead_code)]
fn saturate<T: Width>((result, overflow): (T, bool), negative: bool) -> T {
    select(overflow, select(negative, T::MIN, T::MAX), result)
}

/// The low and high 64 bits of a 128-bit integer.
#[device(twins_only)]
trait Halves: Width {
    fn halves(self) -> (Self, Self) {
        (self as u64 as Self, self >> 64)
    }
}
impl<T: Width> Halves for T {}

/// A power on its way, by squaring.
#[derive(Clone, Copy, crate::Value)]
struct Power<T> {
    result: T,
    base: T,
    exponent: u32,
    overflow: bool,
}

#[device(twins_only)]
impl<T: Integers> Power<T> {
    fn take_bit(&mut self, checked: bool) {
        if self.exponent & 1 != 0 {
            self.result = self.times_base(self.result, checked);
        }
        self.exponent >>= 1;
        if self.exponent != 0 {
            self.base = self.times_base(self.base, checked);
        }
    }
    fn times_base(&mut self, factor: T, checked: bool) -> T {
        if checked {
            self.overflow |= factor.overflowing_mul(self.base).1;
        }
        factor * self.base
    }
    fn of(base: T, exponent: u32, checked: bool) -> (T, bool) {
        let mut power = Self {
            result: T::ONE,
            base,
            exponent,
            overflow: false,
        };
        // A constant exponent leaves only the products.
        #[unroll]
        while surely(power.exponent != 0) {
            power.take_bit(checked);
        }
        if !surely(power.exponent == 0) {
            while power.exponent != 0 {
                power.take_bit(checked);
            }
        }
        (power.result, power.overflow)
    }
}

#[device(twins_only)]
pub trait Integers: Width {
    // Signs.

    fn is_negative(self) -> bool {
        Self::SIGNED & (self < Self::ZERO)
    }
    fn is_positive(self) -> bool {
        self > Self::ZERO
    }
    fn signum(self) -> Self {
        self.is_positive() as Self - self.is_negative() as Self
    }
    fn abs(self) -> Self {
        unary(Op::Abs, self)
    }
    fn unsigned_abs(self) -> Self::Unsigned {
        self.abs() as Self::Unsigned
    }
    fn abs_diff(self, other: Self) -> Self::Unsigned {
        (self.max(other) - self.min(other)) as Self::Unsigned
    }
    fn cast_signed(self) -> Self::Signed {
        self as Self::Signed
    }
    fn cast_unsigned(self) -> Self::Unsigned {
        self as Self::Unsigned
    }

    // Wrapping.

    fn wrapping_add(self, other: Self) -> Self {
        self + other
    }
    fn wrapping_add_signed(self, other: Self::Signed) -> Self {
        self + other as Self
    }
    fn wrapping_sub(self, other: Self) -> Self {
        self - other
    }
    fn wrapping_mul(self, other: Self) -> Self {
        self * other
    }
    #[track_caller]
    fn wrapping_div(self, by: Self) -> Self {
        self / select(self.quotient_overflows(by), Self::ONE, by)
    }
    #[track_caller]
    fn wrapping_rem(self, by: Self) -> Self {
        self % select(self.quotient_overflows(by), Self::ONE, by)
    }
    fn wrapping_neg(self) -> Self {
        -self
    }
    fn wrapping_abs(self) -> Self {
        self.abs()
    }
    fn wrapping_shl(self, by: u32) -> Self {
        self << by
    }
    fn wrapping_shr(self, by: u32) -> Self {
        self >> by
    }
    fn wrapping_pow(self, exponent: u32) -> Self {
        self.pow(exponent)
    }

    // Overflowing.

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        (self + other, (self + other < self) != other.is_negative())
    }
    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        (self - other, (self - other > self) != other.is_negative())
    }
    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self * other;
        let overflow = if Self::BITS < 128 {
            self as Self::Double * other as Self::Double != product as Self::Double
        } else {
            self != Self::ZERO && (product.quotient_overflows(self) || product / self != other)
        };
        (product, overflow)
    }
    fn overflowing_pow(self, exponent: u32) -> (Self, bool) {
        Power::of(self, exponent, true)
    }
    /// Not in std.
    fn quotient_overflows(self, by: Self) -> bool {
        Self::SIGNED & (self == Self::MIN) & (by == !Self::ZERO)
    }

    // Carrying. std has these only for unsigned integers.

    fn carrying_add(self, other: Self, carry: bool) -> (Self, bool) {
        let (sum, first) = self.overflowing_add(other);
        let (sum, second) = sum.overflowing_add(carry as Self);
        (sum, first | second)
    }
    fn borrowing_sub(self, other: Self, borrow: bool) -> (Self, bool) {
        let (difference, first) = self.overflowing_sub(other);
        let (difference, second) = difference.overflowing_sub(borrow as Self);
        (difference, first | second)
    }
    fn carrying_mul(self, other: Self, carry: Self) -> (Self, Self) {
        self.carrying_mul_add(other, carry, Self::ZERO)
    }
    fn carrying_mul_add(self, other: Self, carry: Self, addend: Self) -> (Self, Self) {
        if Self::BITS < 128 {
            let product = self as Self::Double * other as Self::Double;
            let sum = product + carry as Self::Double + addend as Self::Double;
            return (sum as Self, (sum >> Self::BITS) as Self);
        }
        // Long multiplication by halves, none of whose steps overflows.
        let [a, b, c, d] = [
            self.halves(),
            other.halves(),
            carry.halves(),
            addend.halves(),
        ];
        let first = (a.0 * b.0 + c.0 + d.0).halves();
        let cross = (a.1 * b.0 + first.1 + c.1).halves();
        let second = (a.0 * b.1 + cross.0 + d.1).halves();
        (second.0 << 64 | first.0, a.1 * b.1 + cross.1 + second.1)
    }

    // Checked.

    fn checked_add(self, other: Self) -> Option<Self> {
        unless_overflow(self.overflowing_add(other))
    }
    fn checked_sub(self, other: Self) -> Option<Self> {
        unless_overflow(self.overflowing_sub(other))
    }
    fn checked_mul(self, other: Self) -> Option<Self> {
        unless_overflow(self.overflowing_mul(other))
    }
    fn checked_div(self, by: Self) -> Option<Self> {
        if (by == Self::ZERO) | self.quotient_overflows(by) {
            None
        } else {
            Some(self / by)
        }
    }
    fn checked_rem(self, by: Self) -> Option<Self> {
        if (by == Self::ZERO) | self.quotient_overflows(by) {
            None
        } else {
            Some(self % by)
        }
    }
    fn checked_neg(self) -> Option<Self> {
        Self::ZERO.checked_sub(self)
    }
    fn checked_abs(self) -> Option<Self> {
        unless_overflow((self.abs(), self == Self::MIN))
    }
    fn checked_shl(self, by: u32) -> Option<Self> {
        unless_overflow((self << by, by >= Self::BITS))
    }
    fn checked_shr(self, by: u32) -> Option<Self> {
        unless_overflow((self >> by, by >= Self::BITS))
    }
    fn checked_pow(self, exponent: u32) -> Option<Self> {
        unless_overflow(self.overflowing_pow(exponent))
    }
    fn checked_ilog2(self) -> Option<u32> {
        unless_overflow((Self::BITS - 1 - self.leading_zeros(), !self.is_positive()))
    }
    fn checked_ilog10(self) -> Option<u32> {
        let (base, mut power, mut count) = (10u8, Self::ONE, 0);
        // The fraction is near `log10(2)`.
        #[unroll]
        for _ in 0..(Self::BITS - Self::SIGNED as u32) * 1233 / 4096 {
            power *= base as Self;
            count += (self >= power) as u32;
        }
        unless_overflow((count, !self.is_positive()))
    }
    fn checked_isqrt(self) -> Option<Self> {
        let square = self as Self::Unsigned;
        let mut root = (square as f64).sqrt() as Self::Unsigned;
        if Self::BITS == 128 {
            // A step of Newton's method finds the bits that an `f64` lacks.
            root = (root + square / root.max(<Self::Unsigned as Number>::ONE)) >> 1;
        }
        // Rounding leaves it at most one too high.
        root = root.min(<Self::Unsigned as Width>::MAX >> Self::BITS / 2);
        root -= (root * root > square) as Self::Unsigned;
        unless_overflow((root as Self, self.is_negative()))
    }
    fn checked_next_power_of_two(self) -> Option<Self> {
        let power = self.next_power_of_two();
        unless_overflow((power, power == Self::ZERO))
    }

    // Saturating.

    fn saturating_add(self, other: Self) -> Self {
        saturate(self.overflowing_add(other), other.is_negative())
    }
    fn saturating_sub(self, other: Self) -> Self {
        if !Self::SIGNED {
            return self.max(other) - other;
        }
        saturate(self.overflowing_sub(other), !other.is_negative())
    }
    fn saturating_mul(self, other: Self) -> Self {
        saturate(self.overflowing_mul(other), (self ^ other).is_negative())
    }
    #[track_caller]
    fn saturating_div(self, by: Self) -> Self {
        saturate((self.wrapping_div(by), self.quotient_overflows(by)), false)
    }
    fn saturating_neg(self) -> Self {
        saturate((-self, self == Self::MIN), false)
    }
    fn saturating_abs(self) -> Self {
        saturate((self.abs(), self == Self::MIN), false)
    }
    fn saturating_pow(self, exponent: u32) -> Self {
        saturate(
            self.overflowing_pow(exponent),
            self.is_negative() & (exponent & 1 != 0),
        )
    }

    // Powers and division.

    fn pow(self, exponent: u32) -> Self {
        Power::of(self, exponent, false).0
    }
    #[track_caller]
    fn ilog2(self) -> u32 {
        assert!(
            self.is_positive(),
            "argument of integer logarithm must be positive"
        );
        Self::BITS - 1 - self.leading_zeros()
    }
    #[track_caller]
    fn ilog10(self) -> u32 {
        assert!(
            self.is_positive(),
            "argument of integer logarithm must be positive"
        );
        payload(self.checked_ilog10())
    }
    #[track_caller]
    fn isqrt(self) -> Self {
        assert!(
            !self.is_negative(),
            "argument of integer square root cannot be negative"
        );
        payload(self.checked_isqrt())
    }
    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    fn next_power_of_two(self) -> Self {
        let below = Self::MAX >> (self - Self::ONE).leading_zeros();
        select(self <= Self::ONE, Self::ZERO, below) + Self::ONE
    }
    #[track_caller]
    fn div_ceil(self, by: Self) -> Self {
        self / by + ((self % by != Self::ZERO) & !(self ^ by).is_negative()) as Self
    }
    #[track_caller]
    fn div_euclid(self, by: Self) -> Self {
        self / by - select((self % by).is_negative(), by.signum(), Self::ZERO)
    }
    #[track_caller]
    fn rem_euclid(self, by: Self) -> Self {
        let rest = self % by;
        if Self::SIGNED {
            select(rest.is_negative(), rest + by.abs(), rest)
        } else {
            rest
        }
    }
    fn is_multiple_of(self, by: Self) -> bool {
        if by == Self::ZERO {
            self == by
        } else {
            self % by == Self::ZERO
        }
    }
    #[track_caller]
    fn next_multiple_of(self, by: Self) -> Self {
        let rest = self % by;
        select(rest == Self::ZERO, self, self + by - rest)
    }
    fn midpoint(self, other: Self) -> Self {
        let floor = ((self ^ other) >> 1) + (self & other);
        // A signed midpoint rounds towards zero.
        floor + (floor.is_negative() as Self & (self ^ other))
    }

    // Bits.

    fn count_ones(self) -> u32 {
        unary(Op::CountOnes, self)
    }
    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    fn leading_zeros(self) -> u32 {
        unary(Op::LeadingZeros, self)
    }
    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    fn trailing_zeros(self) -> u32 {
        self.reverse_bits().leading_zeros()
    }
    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
    fn reverse_bits(self) -> Self {
        unary(Op::ReverseBits, self)
    }
    fn rotate_left(self, by: u32) -> Self {
        self << by | (self as Self::Unsigned >> -by) as Self
    }
    fn rotate_right(self, by: u32) -> Self {
        self.rotate_left(-by)
    }
    fn swap_bytes(self) -> Self {
        let mut swapped = Self::ZERO;
        #[unroll]
        for at in 0..Self::BITS / 8 {
            swapped |= ((self >> 8 * at) as u8 as Self) << Self::BITS - 8 - 8 * at;
        }
        swapped
    }
}
impl<T: Width> Integers for T {}
