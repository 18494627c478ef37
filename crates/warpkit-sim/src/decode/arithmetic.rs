//! A compiled loop over the lanes for each legal pair of operation and type.

use crate::lanes::Row;
use warpkit_ir::{Op, Ty, WARP, evaluate};

/// Applies one pure operation to all 32 lanes. Any bits are harmless, so it needs no mask.
#[derive(Clone, Copy, Debug)]
pub struct RowFunction(unsafe fn(&mut Row, &Row, &Row, &Row));

/// The first three arguments of [`evaluate`], as a type: enums cannot be const generics.
trait Case {
    const OP: Op;
    const FROM: Ty;
    const TO: Ty;
}

macro_rules! case {
    ($op:ident, $from:ident, $to:expr) => {{
        struct This;
        impl Case for This {
            const OP: Op = Op::$op;
            const FROM: Ty = Ty::$from;
            const TO: Ty = $to;
        }
        Some(RowFunction::of::<This>())
    }};
}

/// Finds `$op` and `$ty` among every pair from the two lists.
macro_rules! operations {
    ($op:ident in $ops:tt, $ty:ident in [$($each:ident)*]) => {
        match $ty {
            $(Ty::$each => operations!($op in $ops for $each),)*
            _ => None,
        }
    };
    ($op:ident in [$($each:ident)*] for $ty:ident) => {
        match $op {
            $(Op::$each => case!($each, $ty, result_type(Op::$each, Ty::$ty)),)*
            _ => None,
        }
    };
}

/// Finds the cast from `$from` to `$to` among every pair from the two lists.
macro_rules! casts {
    ($from:ident in [$($each:ident)*], $to:ident in $targets:tt) => {
        match $from {
            $(Ty::$each => casts!($each to $to in $targets),)*
            _ => None,
        }
    };
    ($from:ident to $to:ident in [$($each:ident)*]) => {
        match $to {
            $(Ty::$each => case!(Cast, $from, Ty::$each),)*
            _ => None,
        }
    };
}

impl RowFunction {
    /// The function for `op`, whose first input is a `from` and whose result is a `to`.
    ///
    /// # Panics
    /// If the IR does not define `op` for these types.
    pub fn new(op: Op, from: Ty, to: Ty) -> Self {
        let function = match op {
            Op::Move | Op::Bitcast => case!(Move, U64, Ty::U64),
            Op::Select => case!(Select, U64, Ty::U64),
            Op::Concat => case!(Concat, U32, Ty::U64),
            Op::MulWide => case!(MulWide, I32, Ty::I64),
            Op::BytePermute => case!(BytePermute, U32, Ty::U32),
            Op::Cast => cast(from, to),
            _ if from.is_float() => float(op, from),
            _ => integer(op, from),
        };
        function.unwrap_or_else(|| panic!("the IR has no {op:?} from {from:?} to {to:?}"))
    }

    fn of<C: Case>() -> Self {
        #[cfg(target_arch = "x86_64")]
        if crate::lanes::has_wide_vectors() {
            #[target_feature(enable = "avx2,fma")]
            fn wide<C: Case>(out: &mut Row, a: &Row, b: &Row, c: &Row) {
                each_lane::<C>(out, a, b, c);
            }
            return Self(wide::<C>);
        }
        Self(each_lane::<C>)
    }

    #[inline(always)]
    pub fn call(self, out: &mut Row, a: &Row, b: &Row, c: &Row) {
        // SAFETY: the function needs only processor features, which `of` checked.
        unsafe { self.0(out, a, b, c) }
    }
}

#[inline(always)]
fn each_lane<C: Case>(out: &mut Row, a: &Row, b: &Row, c: &Row) {
    // Idle lanes hold leftovers of other types, which would overflow `LeadingZeros`. The others
    // get narrower, faster instructions from knowing that the upper bits are clear.
    let mask = match C::OP {
        Op::LeadingZeros | Op::Mul | Op::MulHigh | Op::Div | Op::Rem | Op::Cast => C::FROM.mask(),
        _ => u64::MAX,
    };
    let mut lane = 0;
    while lane < WARP {
        let inputs = [a.0[lane] & mask, b.0[lane] & mask, c.0[lane]];
        out.0[lane] = evaluate(C::OP, C::FROM, C::TO, inputs);
        lane += 1;
    }
}

const fn result_type(op: Op, input: Ty) -> Ty {
    match op {
        Op::Eq | Op::Ne | Op::Lt | Op::Le => Ty::Bool,
        Op::CountOnes | Op::LeadingZeros => Ty::U32,
        _ => input,
    }
}

/// Signed and unsigned integers share the functions that ignore the sign, to save compile time.
fn integer(op: Op, ty: Ty) -> Option<RowFunction> {
    let unsigned = match ty {
        Ty::Bool => ty,
        _ => Ty::unsigned(ty.bytes()),
    };
    let ordered = || operations!(op in [Abs Div Rem Shr Min Max Lt Le], ty in [U8 U16 U32 U64 I8 I16 I32 I64]);
    let signless = || {
        operations!(
            op in [Neg Not CountOnes LeadingZeros ReverseBits Add Sub Mul And Or Xor Shl Eq Ne],
            unsigned in [U8 U16 U32 U64]
        )
    };
    operations!(op in [Not And Or Xor Min Max Eq Ne Lt Le], ty in [Bool])
        .or(operations!(op in [MulHigh], ty in [U32 U64 I32 I64]))
        .or_else(ordered)
        .or_else(signless)
}

fn float(op: Op, ty: Ty) -> Option<RowFunction> {
    operations!(
        op in [Neg Abs Sqrt Floor Ceil Trunc RoundTiesEven Add Sub Mul Div Min Max MulAdd Eq Ne Lt Le],
        ty in [F32 F64]
    )
    .or(operations!(
        op in [FastExp2 FastLog2 FastSin FastCos FastTanh FastRecip FastRsqrt FastSqrt],
        ty in [F32]
    ))
}

fn cast(from: Ty, to: Ty) -> Option<RowFunction> {
    // Between integers, the bits of the result do not depend on its sign.
    let to = match to.is_signed() && !from.is_float() {
        true => Ty::unsigned(to.bytes()),
        false => to,
    };
    casts!(from in [Bool U8 U16 U32 U64 I8 I16 I32 I64 F32 F64], to in [U8 U16 U32 U64 F32 F64])
        .or(casts!(from in [F32 F64], to in [I8 I16 I32 I64]))
        .or(casts!(from in [F16 BF16], to in [F32]))
        .or(casts!(from in [F32], to in [F16 BF16]))
}
