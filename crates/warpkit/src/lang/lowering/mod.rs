//! Operations that the IR has no instruction for, written in the language.
// Only the twins are called: native code has the real operators.
#![allow(dead_code)]

mod remainder;
mod wide;

use super::trace::*;
use warpkit_ir::{Operand, Ty};
use wide::Wide;

/// `%` on floats of type `ty`. Every float is an `f64`, and the result is exact.
pub(super) fn float_remainder(ty: Ty, inputs: &[Val<()>]) -> Val<()> {
    let [a, b] = [0, 1].map(|at| apply(Op::Cast, Ty::F64, &[inputs[at]]).retype());
    apply(Op::Cast, ty, &[remainder::exact::device_twin(a, b).erase()])
}

/// `op` where the first input or the result has 128 bits.
#[track_caller]
pub(super) fn on_wide(op: Op, to: Kind, inputs: &[Val<()>]) -> Val<()> {
    let (a, signed) = match split(inputs[0]) {
        Some(halves) => halves,
        None => return join(widen(inputs[0], to), to),
    };
    let b = inputs.get(1).and_then(|&it| split(it)).map_or(a, |it| it.0);
    let count = || inputs[1].retype();
    let result = match op {
        Op::Cast if to.wide => a,
        Op::Cast => return narrow(a, signed, to.ty),
        Op::Eq => return wide::equal::device_twin(a, b).erase(),
        Op::Ne => return wide::equal::device_twin(a, b).unary(Op::Not).erase(),
        Op::Lt => return wide::less::device_twin(a, b, signed).erase(),
        Op::Le => return wide::less::device_twin(b, a, signed).unary(Op::Not).erase(),
        Op::CountOnes => return wide::count_ones::device_twin(a).erase(),
        Op::LeadingZeros => return wide::leading_zeros::device_twin(a).erase(),
        Op::ReverseBits => wide::reverse_bits::device_twin(a),
        Op::Neg => wide::negate_if::device_twin(constant(true), a),
        Op::Abs => wide::magnitude::device_twin(a, signed),
        Op::Not => wide::not::device_twin(a),
        Op::And => wide::and::device_twin(a, b),
        Op::Or => wide::or::device_twin(a, b),
        Op::Xor => wide::xor::device_twin(a, b),
        Op::Add => wide::add::device_twin(a, b),
        Op::Sub => wide::subtract::device_twin(a, b),
        Op::Mul => wide::multiply::device_twin(a, b),
        Op::Shl => wide::shift_left::device_twin(a, count()),
        Op::Shr => wide::shift_right::device_twin(a, count(), signed),
        Op::Min => wide::least::device_twin(a, b, signed),
        Op::Max => wide::greatest::device_twin(a, b, signed),
        Op::Div | Op::Rem => {
            let (non_zero, fits) = wide::can_divide::device_twin(a, b, signed).split();
            let [by_zero, overflow] = division_faults(op);
            assert(non_zero, by_zero);
            assert(fits, overflow);
            let (quotient, remainder) = wide::divide::device_twin(a, b, signed).split();
            if op == Op::Div { quotient } else { remainder }
        }
        // Code that cannot be reached may pass anything.
        _ => a,
    };
    join(result, to)
}

/// The halves of a 128-bit integer and whether it is signed, or `None` for any other number.
fn split(number: Val<()>) -> Option<(Val<Wide>, Val<bool>)> {
    let halves = with(|tracer| tracer.read(tracer.tree(number).peel()).numbers());
    let &[high, low] = &halves[..] else {
        return None;
    };
    let unsigned = Val::record(|tracer| {
        let high = tracer.compute(Op::Cast, Ty::U64, &[high]);
        dummy_tree::<Wide>().with_numbers([high, low])
    });
    Some((unsigned, constant(high.ty().is_signed())))
}

fn join(halves: Val<Wide>, to: Kind) -> Val<()> {
    Val::record(|tracer| {
        let mut halves = tracer.tree(halves).numbers();
        halves.resize(2, Operand::of(Ty::U64, 0));
        halves[0] = tracer.compute(Op::Cast, to.ty, &halves[..1]);
        dummy_tree::<u128>().with_numbers(halves)
    })
}

fn widen(number: Val<()>, to: Kind) -> Val<Wide> {
    let from = with(|tracer| tracer.operand(number).ty());
    if from.is_float() {
        let number = apply(Op::Cast, Ty::F64, &[number]).retype();
        return wide::from_float::device_twin(number, constant(to.ty.is_signed()));
    }
    let low = apply(Op::Cast, Ty::U64, &[number]).retype();
    wide::extend::device_twin(low, constant(from.is_signed()))
}

fn narrow(number: Val<Wide>, signed: Val<bool>, to: Ty) -> Val<()> {
    let result = match to {
        Ty::F64 => wide::to_f64::device_twin(number, signed).erase(),
        _ if to.is_float() => wide::to_f32::device_twin(number, signed).erase(),
        _ => number.field(Name::Field("low"), Some(|it| &it.low)).erase(),
    };
    apply(Op::Cast, to, &[result])
}
