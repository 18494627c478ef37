//! The meaning of each pure operation, shared by constant folding and the simulator.

use crate::{Op, Ty};
use half::{bf16, f16};

/// Applies `op` to the bits of its inputs, of which the first has type `from`, giving a `to`.
///
/// It is always inlined, so that a caller who fixes the first three arguments gets only that case.
#[inline(always)]
pub fn evaluate(op: Op, from: Ty, to: Ty, [a, b, c]: [u64; 3]) -> u64 {
    match (op, from) {
        (Op::Move | Op::Bitcast, _) => a,
        (Op::Select, _) if c != 0 => a,
        (Op::Select, _) => b,
        (Op::Concat, _) => a | b << 32,
        (Op::Cast, _) => cast(from, to, a),
        (Op::BytePermute, _) => permute(a | b << 32, c),
        (Op::FastExp2, _) => flushing(a, f64::exp2),
        (Op::FastLog2, _) => flushing(a, f64::log2),
        (Op::FastSin, _) => flushing(a, f64::sin),
        (Op::FastCos, _) => flushing(a, f64::cos),
        (Op::FastRecip, _) => flushing(a, f64::recip),
        (Op::FastRsqrt, _) => flushing(a, |x| x.sqrt().recip()),
        (Op::FastSqrt, _) => flushing(a, f64::sqrt),
        (Op::FastTanh, _) => f32::from_bits(a as u32).tanh().to_bits().into(),
        (_, Ty::F32) => single(op, a, b, c),
        (_, Ty::F64) => double(op, a, b, c),
        _ => integer(op, from, a, b) & to.mask(),
    }
}

#[inline(always)]
fn permute(bytes: u64, selector: u64) -> u64 {
    let picked = |at: u64| (bytes >> (8 * (selector >> (4 * at) & 7)) & 0xff) << (8 * at);
    (0..4).map(picked).sum()
}

/// `function` of an `f32`, with a subnormal argument or result taken for zero.
#[inline(always)]
fn flushing(bits: u64, function: impl Fn(f64) -> f64) -> u64 {
    let flush = |x: f32| {
        if x.is_subnormal() {
            0f32.copysign(x)
        } else {
            x
        }
    };
    let result = function(flush(f32::from_bits(bits as u32)).into());
    flush(result as f32).to_bits().into()
}

#[inline(always)]
fn integer(op: Op, ty: Ty, a: u64, b: u64) -> u64 {
    let (x, y) = (ty.sign_extend(a), ty.sign_extend(b));
    let signed = ty.is_signed();
    let less = if signed { x < y } else { a < b };
    match op {
        Op::Neg => a.wrapping_neg(),
        Op::Not => !a,
        Op::Abs => x.unsigned_abs(),
        Op::CountOnes => a.count_ones().into(),
        Op::LeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
        Op::ReverseBits => a.reverse_bits() >> (64 - ty.bits()),
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh if signed => ((i128::from(x) * i128::from(y)) >> ty.bits()) as u64,
        Op::MulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Op::MulWide => x.wrapping_mul(y) as u64,
        Op::Div if signed => x.checked_div(y).unwrap_or(0) as u64,
        Op::Div => a.checked_div(b).unwrap_or(0),
        Op::Rem if signed => x.checked_rem(y).unwrap_or(0) as u64,
        Op::Rem => a.checked_rem(b).unwrap_or(0),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a.wrapping_shl(b as u32),
        Op::Shr if signed => x.wrapping_shr(b as u32) as u64,
        Op::Shr => a.wrapping_shr(b as u32),
        Op::Min | Op::Max if less == (op == Op::Min) => a,
        Op::Min | Op::Max => b,
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => less.into(),
        Op::Le => (less || a == b).into(),
        _ => unreachable!("{op:?} is not defined for {ty:?}"),
    }
}

macro_rules! float {
    ($name:ident, $float:ty) => {
        #[inline(always)]
        fn $name(op: Op, a: u64, b: u64, c: u64) -> u64 {
            let read = |bits: u64| <$float>::from_bits(bits as _);
            let (a, b, c) = (read(a), read(b), read(c));
            let result = match op {
                Op::Eq => return (a == b).into(),
                Op::Ne => return (a != b).into(),
                Op::Lt => return (a < b).into(),
                Op::Le => return (a <= b).into(),
                Op::Neg => -a,
                Op::Abs => a.abs(),
                Op::Sqrt => a.sqrt(),
                Op::Floor => a.floor(),
                Op::Ceil => a.ceil(),
                Op::Trunc => a.trunc(),
                Op::RoundTiesEven => a.round_ties_even(),
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                Op::Min => a.min(b),
                Op::Max => a.max(b),
                Op::MulAdd => a.mul_add(b, c),
                _ => unreachable!("{op:?} is not defined for floats"),
            };
            result.to_bits().into()
        }
    };
}
float!(single, f32);
float!(double, f64);

#[inline(always)]
fn cast(from: Ty, to: Ty, bits: u64) -> u64 {
    macro_rules! convert {
        ($value:expr) => {
            match to {
                Ty::U8 => $value as u8 as u64,
                Ty::U16 => $value as u16 as u64,
                Ty::U32 => $value as u32 as u64,
                Ty::U64 => $value as u64,
                Ty::I8 => $value as i8 as u8 as u64,
                Ty::I16 => $value as i16 as u16 as u64,
                Ty::I32 => $value as i32 as u32 as u64,
                Ty::I64 => $value as i64 as u64,
                Ty::F16 => f16::from_f32($value as f32).to_bits().into(),
                Ty::BF16 => bf16::from_f32($value as f32).to_bits().into(),
                Ty::F32 => ($value as f32).to_bits().into(),
                Ty::F64 => ($value as f64).to_bits(),
                Ty::Bool => unreachable!("nothing is cast to a Bool"),
            }
        };
    }
    match from {
        Ty::F16 => convert!(f16::from_bits(bits as u16).to_f32()),
        Ty::BF16 => convert!(bf16::from_bits(bits as u16).to_f32()),
        Ty::F32 => convert!(f32::from_bits(bits as u32)),
        Ty::F64 => convert!(f64::from_bits(bits)),
        _ if from.is_signed() => convert!(from.sign_extend(bits)),
        _ => convert!(bits),
    }
}
