//! Rust's operators and casts on numbers.

use super::*;
use crate::lang::Value;

/// A number or `bool`.
#[diagnostic::on_unimplemented(
    message = "device code has operators only for numbers and `bool`, not for `{Self}`",
    note = "in generic code, add the bound `Number`; for a struct, write a `#[device]` method"
)]
pub trait Primitive: Value {
    const __TY: Ty;
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl<T: Primitive> Val<T> {
    pub fn cast<U: Primitive>(self) -> Val<U> {
        apply(Op::Cast, U::__TY, &[self.erase()]).retype()
    }

    pub fn unary(self, op: Op) -> Self {
        apply(op, T::__TY, &[self.erase()]).retype()
    }

    #[track_caller]
    pub fn binary(self, op: Op, other: Self) -> Self {
        apply(op, T::__TY, &[self.erase(), other.erase()]).retype()
    }

    pub fn shift<U: Primitive>(self, op: Op, by: Val<U>) -> Self {
        apply(op, T::__TY, &[self.erase(), by.erase()]).retype()
    }

    pub fn compare(self, how: Comparison, to: Self) -> Val<bool> {
        let (op, inputs) = match how {
            Comparison::Eq => (Op::Eq, [self, to]),
            Comparison::Ne => (Op::Ne, [self, to]),
            Comparison::Lt => (Op::Lt, [self, to]),
            Comparison::Le => (Op::Le, [self, to]),
            Comparison::Gt => (Op::Lt, [to, self]),
            Comparison::Ge => (Op::Le, [to, self]),
        };
        apply(op, Ty::Bool, &[inputs[0].erase(), inputs[1].erase()]).retype()
    }
}

#[track_caller]
#[inline(never)]
pub(crate) fn apply(op: Op, to: Ty, inputs: &[Val<()>]) -> Val<()> {
    Val::record(|tracer| {
        let inputs: Vec<_> = inputs.iter().map(|&input| tracer.operand(input)).collect();
        tracer.apply(op, to, &inputs).into()
    })
}

impl Tracer {
    /// `op` as a release build of Rust has it.
    pub fn apply(&mut self, op: Op, to: Ty, inputs: &[Operand]) -> Operand {
        let ty = inputs[0].ty();
        match (op, inputs) {
            (Op::Cast | Op::Bitcast, _) => {}
            // As in the `half` crate, arithmetic goes through f32.
            _ if matches!(ty, Ty::F16 | Ty::BF16) => {
                let wide: Vec<_> = inputs
                    .iter()
                    .map(|&it| self.compute(Op::Cast, Ty::F32, &[it]))
                    .collect();
                if to == Ty::Bool {
                    return self.apply(op, to, &wide);
                }
                let result = self.apply(op, Ty::F32, &wide);
                return self.compute(Op::Cast, ty, &[result]);
            }
            (Op::Shl | Op::Shr, &[value, by]) => {
                let by = self.compute(Op::Cast, Ty::U32, &[by]);
                let by = self.compute(Op::And, Ty::U32, &[by, (ty.bits() - 1).into()]);
                return self.compute(op, ty, &[value, by]);
            }
            (Op::Div | Op::Rem, &[dividend, divisor]) if !ty.is_float() => {
                self.check_division(dividend, divisor)
            }
            _ => {}
        }
        self.compute(op, to, inputs)
    }

    fn check_division(&mut self, dividend: Operand, divisor: Operand) {
        let ty = divisor.ty();
        let mut differs =
            |value, bits| self.compute(Op::Ne, Ty::Bool, &[value, Operand::of(ty, bits)]);
        let non_zero = differs(divisor, 0);
        let fits = [
            differs(dividend, 1 << (ty.bits() - 1)),
            differs(divisor, u64::MAX),
        ];
        self.check(non_zero, "attempt to divide by zero");
        if ty.is_signed() {
            let fits = self.compute(Op::Or, Ty::Bool, &fits);
            self.check(fits, "attempt to divide with overflow");
        }
    }
}
