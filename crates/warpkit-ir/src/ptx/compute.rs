//! Pure operations, given the meaning that Rust gives them.

use super::{Printer, emit, number, raw};
use crate::*;

impl Printer<'_> {
    /// `value`, with a narrow integer extended to the whole register.
    fn clean(&mut self, value: Operand) -> Operand {
        let ty = value.ty();
        if value.known().is_some() || !matches!(ty.bits(), 8 | 16) {
            return value;
        }
        let out = self.temporary(ty);
        if ty.is_signed() {
            emit!(self, "cvt.s32.s{} {out}, {value}", ty.bits());
        } else {
            emit!(self, "and.b32 {out}, {value}, {}", ty.mask());
        }
        out.into()
    }

    /// `value` in a register, for the places that take no immediate.
    pub(super) fn held(&mut self, value: Operand) -> Register {
        match value {
            Operand::Register(register) => register,
            Operand::Constant(ty, _) => {
                let out = self.temporary(ty);
                emit!(self, "mov.{} {out}, {value}", number(ty));
                out
            }
        }
    }

    pub(super) fn compute(&mut self, out: Register, op: Op, inputs: &[Operand]) {
        let (a, ty) = (inputs[0], inputs[0].ty());
        let (number, raw) = (number(ty), raw(ty));
        match (op, inputs) {
            (Op::Move | Op::Bitcast, _) => emit!(self, "mov.{number} {out}, {a}"),
            (Op::Cast, _) => self.cast(out, a),
            (Op::Not, _) => emit!(self, "not.{raw} {out}, {a}"),
            (Op::And, [_, b]) => emit!(self, "and.{raw} {out}, {a}, {b}"),
            (Op::Or, [_, b]) => emit!(self, "or.{raw} {out}, {a}, {b}"),
            (Op::Xor, [_, b]) => emit!(self, "xor.{raw} {out}, {a}, {b}"),
            _ if ty == Ty::Bool => self.logic(out, op, inputs),
            (Op::Select, [_, b, test]) => emit!(self, "selp.{number} {out}, {a}, {b}, {test}"),
            (Op::Concat, &[_, b]) => {
                let (low, high) = (self.held(a), self.held(b));
                emit!(self, "mov.b64 {out}, {{{low}, {high}}}");
            }
            (Op::BytePermute, [_, b, selector]) => {
                // A digit's fourth bit would ask for the byte's sign.
                let digits = self.temporary(Ty::U32);
                emit!(self, "and.b32 {digits}, {selector}, 0x7777");
                emit!(self, "prmt.b32 {out}, {a}, {b}, {digits}");
            }
            _ if ty.is_float() => self.apply(float_name(op), number, out, inputs),
            _ => self.integer(out, op, inputs),
        }
    }

    fn apply(&mut self, name: &str, suffix: &str, out: Register, inputs: &[Operand]) {
        // Rounding to an integer is a conversion, which names two types.
        let again = if name.starts_with("cvt") { suffix } else { "" };
        let dot = if again.is_empty() { "" } else { "." };
        match inputs {
            [a] => emit!(self, "{name}.{suffix}{dot}{again} {out}, {a}"),
            [a, b] => emit!(self, "{name}.{suffix} {out}, {a}, {b}"),
            [a, b, c] => emit!(self, "{name}.{suffix} {out}, {a}, {b}, {c}"),
            _ => unreachable!("an operation has one to three inputs"),
        }
    }

    /// What PTX has no instruction for on predicates.
    fn logic(&mut self, out: Register, op: Op, inputs: &[Operand]) {
        let (a, b) = (inputs[0], inputs[1]);
        let part = self.temporary(Ty::Bool);
        match op {
            Op::Ne => emit!(self, "xor.pred {out}, {a}, {b}"),
            Op::Min => emit!(self, "and.pred {out}, {a}, {b}"),
            Op::Max => emit!(self, "or.pred {out}, {a}, {b}"),
            Op::Eq | Op::Lt | Op::Le => {
                let name = match op {
                    Op::Eq => "xor",
                    Op::Lt => "and",
                    _ => "or",
                };
                emit!(self, "not.pred {part}, {a}");
                emit!(self, "{name}.pred {out}, {part}, {b}");
            }
            Op::Select => {
                emit!(self, "xor.pred {part}, {a}, {b}");
                emit!(self, "and.pred {part}, {part}, {}", inputs[2]);
                emit!(self, "xor.pred {out}, {part}, {b}");
            }
            _ => unreachable!("{op:?} is not defined for Bool"),
        }
    }

    fn integer(&mut self, out: Register, op: Op, inputs: &[Operand]) {
        let (a, ty) = (inputs[0], inputs[0].ty());
        let (number, raw) = (number(ty), raw(ty));
        let spare = 32u32.saturating_sub(ty.bits());
        let name = match op {
            Op::Neg => return emit!(self, "sub.{number} {out}, 0, {a}"),
            Op::Add => return self.apply("add", number, out, inputs),
            Op::Sub => return self.apply("sub", number, out, inputs),
            Op::Mul => return self.apply("mul.lo", number, out, inputs),
            Op::Shl => return self.apply("shl", raw, out, inputs),
            Op::CountOnes | Op::LeadingZeros | Op::ReverseBits => {
                let mut bits = self.held(a);
                bits.ty = Ty::unsigned(ty.bytes());
                let bits = self.clean(bits.into());
                let (name, fix) = match op {
                    Op::CountOnes => ("popc", None),
                    Op::LeadingZeros => ("clz", Some("sub")),
                    _ => ("brev", Some("shr")),
                };
                emit!(self, "{name}.{raw} {out}, {bits}");
                if let Some(fix) = fix.filter(|_| spare > 0) {
                    emit!(self, "{fix}.u32 {out}, {out}, {spare}");
                }
                return;
            }
            Op::Abs => "abs",
            Op::MulHigh => "mul.hi",
            Op::MulWide => "mul.wide",
            Op::Div => "div",
            Op::Rem => "rem",
            Op::Shr => "shr",
            Op::Min => "min",
            Op::Max => "max",
            Op::Eq => "setp.eq",
            Op::Ne => "setp.ne",
            Op::Lt => "setp.lt",
            Op::Le => "setp.le",
            _ => unreachable!("{op:?} is not defined for {ty:?}"),
        };
        let inputs: Vec<_> = inputs.iter().map(|&input| self.clean(input)).collect();
        self.apply(name, number, out, &inputs);
    }

    fn cast(&mut self, out: Register, value: Operand) {
        let (from, to) = (value.ty(), out.ty);
        let (source, target) = (number(from), number(to));
        match (from, to) {
            (Ty::Bool, _) => emit!(self, "selp.{target} {out}, 1, 0, {value}"),
            (Ty::F16, _) => {
                emit!(self, "cvt.u16.u32 %half, {value}");
                emit!(self, "cvt.f32.f16 {out}, %half");
            }
            (Ty::BF16, _) => emit!(self, "shl.b32 {out}, {value}, 16"),
            (_, Ty::BF16) if self.program.target == Target::Portable => self.round_bf16(out, value),
            (_, Ty::F16 | Ty::BF16) => {
                let half = if to == Ty::F16 { "f16" } else { "bf16" };
                emit!(self, "cvt.rn.{half}.f32 %half, {value}");
                emit!(self, "cvt.u32.u16 {out}, %half");
            }
            (Ty::F32, Ty::F64) => emit!(self, "cvt.f64.f32 {out}, {value}"),
            (_, Ty::F32 | Ty::F64) => {
                let value = self.clean(value);
                emit!(self, "cvt.rn.{target}.{source} {out}, {value}");
            }
            (Ty::F32 | Ty::F64, _) => self.truncate(out, value),
            _ => {
                let widens = to.bits() > from.bits();
                let value = if widens { self.clean(value) } else { value };
                match (from.bits() == 64, to.bits() == 64) {
                    (false, true) => emit!(self, "cvt.{}64.{source} {out}, {value}", &source[..1]),
                    (true, false) => emit!(self, "cvt.u32.u64 {out}, {value}"),
                    _ => emit!(self, "mov.{source} {out}, {value}"),
                }
            }
        }
    }

    /// Float to integer: saturating, with NaN giving zero.
    fn truncate(&mut self, out: Register, value: Operand) {
        let (from, to) = (value.ty(), out.ty);
        let (source, target) = (number(from), number(to));
        emit!(self, "cvt.rzi.{target}.{source} {out}, {value}");
        // PTX turns NaN into zero only from f32 to 32 bits.
        if from == Ty::F64 || to.bits() == 64 {
            let nan = self.temporary(Ty::Bool);
            emit!(self, "setp.nan.{source} {nan}, {value}, {value}");
            emit!(self, "selp.{target} {out}, 0, {out}, {nan}");
        }
        if to.bits() < 32 {
            let most = (to.mask() >> u32::from(to.is_signed())) as i64;
            emit!(self, "min.{target} {out}, {out}, {most}");
            if to.is_signed() {
                emit!(self, "max.s32 {out}, {out}, {}", -most - 1);
            }
        }
    }

    /// Rounds to nearest even by hand, since sm_75 cannot convert to bf16.
    fn round_bf16(&mut self, out: Register, value: Operand) {
        let (bits, nan) = (self.temporary(Ty::U32), self.temporary(Ty::Bool));
        emit!(self, "bfe.u32 {bits}, {value}, 16, 1");
        emit!(self, "add.u32 {bits}, {bits}, 0x7fff");
        emit!(self, "add.u32 {bits}, {bits}, {value}");
        emit!(self, "shr.u32 {bits}, {bits}, 16");
        emit!(self, "setp.nan.f32 {nan}, {value}, {value}");
        emit!(self, "selp.u32 {out}, 0x7fff, {bits}, {nan}");
    }
}

/// An explicit `.rn` keeps the driver from fusing a product with a sum.
fn float_name(op: Op) -> &'static str {
    match op {
        Op::Neg => "neg",
        Op::Abs => "abs",
        Op::Sqrt => "sqrt.rn",
        Op::Floor => "cvt.rmi",
        Op::Ceil => "cvt.rpi",
        Op::Trunc => "cvt.rzi",
        Op::RoundTiesEven => "cvt.rni",
        // Without `.ftz`, each would take three more instructions to scale subnormal numbers.
        Op::FastExp2 => "ex2.approx.ftz",
        Op::FastLog2 => "lg2.approx.ftz",
        Op::FastSin => "sin.approx.ftz",
        Op::FastCos => "cos.approx.ftz",
        Op::FastRecip => "rcp.approx.ftz",
        Op::FastRsqrt => "rsqrt.approx.ftz",
        Op::FastSqrt => "sqrt.approx.ftz",
        Op::FastTanh => "tanh.approx",
        Op::Add => "add.rn",
        Op::Sub => "sub.rn",
        Op::Mul => "mul.rn",
        Op::Div => "div.rn",
        Op::MulAdd => "fma.rn",
        Op::Min => "min",
        Op::Max => "max",
        Op::Eq => "setp.eq",
        Op::Ne => "setp.neu",
        Op::Lt => "setp.lt",
        Op::Le => "setp.le",
        _ => unreachable!("{op:?} is not defined for floats"),
    }
}
