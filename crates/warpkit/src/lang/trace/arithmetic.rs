//! Rust's operators and casts on numbers.

use super::*;
use crate::lang::{Value, lowering};

/// A number or `bool`.
#[diagnostic::on_unimplemented(
    message = "device code has operators only for numbers and `bool`, not for `{Self}`",
    note = "in generic code, add the bound `Number`; for a struct, write a `#[device]` method"
)]
pub trait Primitive: Value {
    /// Of a 128-bit integer, the type of its high half.
    const __TY: Ty;
}

/// What has arithmetic operators: the primitives, and complex numbers.
#[diagnostic::on_unimplemented(
    message = "device code has operators only for numbers and `bool`, not for `{Self}`",
    note = "in generic code, add the bound `Number`; for a struct, write a `#[device]` method"
)]
pub trait Arithmetic: Value {
    /// Records `op` on one or two values of this type.
    #[track_caller]
    fn __operate(op: Op, inputs: &[Val<()>]) -> Val<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Primitive> Arithmetic for T {
    fn __operate(op: Op, inputs: &[Val<()>]) -> Val<T> {
        retype!(operate(op, Kind::of::<T>(), inputs))
    }
}

/// A `T` or a reference to one: Rust's operators take either.
#[diagnostic::on_unimplemented(
    message = "device code has no such operator for `{Self}`",
    note = "operators take numbers or `bool`s of one type",
    note = "in generic code, add the bound `Number`; for a struct, write a `#[device]` method"
)]
pub trait OperandOf<T: Arithmetic> {}
#[diagnostic::do_not_recommend]
impl<T: Arithmetic> OperandOf<T> for T {}
#[diagnostic::do_not_recommend]
impl<T: Arithmetic> OperandOf<T> for &T {}

/// A primitive type, without generics.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub ty: Ty,
    /// Whether it has 128 bits.
    pub wide: bool,
}

impl Kind {
    pub const fn of<T: Primitive>() -> Self {
        Self {
            ty: T::__TY,
            wide: size_of::<T>() == 16,
        }
    }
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

impl<L> Val<L> {
    pub fn cast<U: Primitive>(self) -> Val<U>
    where
        L: Primitive,
    {
        retype!(operate(Op::Cast, Kind::of::<U>(), &[retype!(self)]))
    }

    pub fn unary<T: Arithmetic>(self, op: Op) -> Val<T>
    where
        L: OperandOf<T>,
    {
        T::__operate(op, &[retype!(self)])
    }

    #[track_caller]
    pub fn binary<T: Arithmetic, R: OperandOf<T>>(self, op: Op, other: Val<R>) -> Val<T>
    where
        L: OperandOf<T>,
    {
        T::__operate(op, &[retype!(self), retype!(other)])
    }

    pub fn shift<T: Primitive, U: Primitive, R: OperandOf<U>>(self, op: Op, by: Val<R>) -> Val<T>
    where
        L: OperandOf<T>,
    {
        retype!(shift(op, Kind::of::<T>(), retype!(self), retype!(by)))
    }

    pub fn compare<T: Primitive, R: OperandOf<T>>(self, how: Comparison, to: Val<R>) -> Val<bool>
    where
        L: OperandOf<T>,
    {
        compare(how, retype!(self), retype!(to))
    }
}

fn shift(op: Op, kind: Kind, value: Val<()>, by: Val<()>) -> Val<()> {
    let by = operate(Op::Cast, Kind::of::<u32>(), &[by]);
    operate(op, kind, &[value, by])
}

fn compare(how: Comparison, a: Val<()>, b: Val<()>) -> Val<bool> {
    let (op, inputs) = match how {
        Comparison::Eq => (Op::Eq, [a, b]),
        Comparison::Ne => (Op::Ne, [a, b]),
        Comparison::Lt => (Op::Lt, [a, b]),
        Comparison::Le => (Op::Le, [a, b]),
        Comparison::Gt => (Op::Lt, [b, a]),
        Comparison::Ge => (Op::Le, [b, a]),
    };
    retype!(operate(op, Kind::of::<bool>(), &inputs))
}

/// `op` on any primitives, including what the IR has no instruction for.
#[track_caller]
#[inline(never)]
pub(crate) fn operate(op: Op, to: Kind, inputs: &[Val<()>]) -> Val<()> {
    let wide = with(|tracer| !tracer.tree(inputs[0]).peel().parts().is_empty());
    if wide || to.wide {
        lowering::on_wide(op, to, inputs)
    } else if op == Op::Rem && to.ty.is_float() {
        lowering::float_remainder(to.ty, inputs)
    } else {
        apply(op, to.ty, inputs)
    }
}

/// `op` on single numbers.
#[track_caller]
#[inline(never)]
pub(crate) fn apply(op: Op, to: Ty, inputs: &[Val<()>]) -> Val<()> {
    Val::record(|tracer| {
        let inputs: Vec<_> = inputs.iter().map(|&input| tracer.operand(input)).collect();
        tracer.apply(op, to, &inputs).into()
    })
}

/// Rust's words for a zero divisor, and for a quotient that does not fit.
pub(crate) fn division_faults(op: Op) -> [&'static str; 2] {
    match op {
        Op::Div => [
            "attempt to divide by zero",
            "attempt to divide with overflow",
        ],
        _ => [
            "attempt to calculate the remainder with a divisor of zero",
            "attempt to calculate the remainder with overflow",
        ],
    }
}

impl Tracer {
    /// `op` as a release build of Rust has it.
    pub fn apply(&mut self, op: Op, to: Ty, inputs: &[Operand]) -> Operand {
        let ty = inputs[0].ty();
        match (op, inputs) {
            (Op::Cast, &[value]) => return self.cast(value, to),
            (Op::Bitcast, _) => {}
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
                self.check_division(op, dividend, divisor)
            }
            _ => {}
        }
        self.compute(op, to, inputs)
    }

    /// The IR converts `bool` only to integers, and 16-bit floats only to and from `f32`.
    fn cast(&mut self, value: Operand, to: Ty) -> Operand {
        let through = match (value.ty(), to) {
            (from, _) if from == to => return value,
            (Ty::Bool, _) if to.is_float() => Ty::U8,
            (Ty::F32, _) | (_, Ty::F32) => to,
            (Ty::F16 | Ty::BF16, _) | (_, Ty::F16 | Ty::BF16) => Ty::F32,
            _ => to,
        };
        let value = self.compute(Op::Cast, through, &[value]);
        self.cast(value, to)
    }

    fn check_division(&mut self, op: Op, dividend: Operand, divisor: Operand) {
        let [by_zero, overflow] = division_faults(op);
        let ty = divisor.ty();
        let mut differs =
            |value, bits| self.compute(Op::Ne, Ty::Bool, &[value, Operand::of(ty, bits)]);
        let non_zero = differs(divisor, 0);
        let fits = [
            differs(dividend, 1 << (ty.bits() - 1)),
            differs(divisor, u64::MAX),
        ];
        self.check(non_zero, by_zero);
        if ty.is_signed() {
            let fits = self.compute(Op::Or, Ty::Bool, &fits);
            self.check(fits, overflow);
        }
    }
}
