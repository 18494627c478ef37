//! The compiled loops agree with `evaluate`, including those that types share.

use crate::support::*;
use warpkit_ir::{Op::*, Ty::*, *};

const INTEGERS: [Ty; 8] = [U8, U16, U32, U64, I8, I16, I32, I64];
const LANES: usize = 32;

fn check(op: Op, input_types: &[Ty], to: Ty) {
    let mut rng = fastrand::Rng::with_seed(1);
    let inputs: Vec<[u64; 3]> = (0..LANES)
        .map(|_| {
            [0, 1, 2].map(|at| match input_types.get(at) {
                Some(_) if at == 1 && matches!(op, Shl | Shr) => rng.u64(..u64::from(to.bits())),
                Some(F32) => (rng.f32() * 600.0 - 300.0).to_bits().into(),
                Some(F64) => (rng.f64() * 600.0 - 300.0).to_bits(),
                Some(ty) => rng.u64(..) & ty.mask(),
                None => 0,
            })
        })
        .collect();
    let kernel = kernel(LANES, |k| {
        let (output, input) = (k.global(), k.global());
        let from = k.item(input, k.thread, 24);
        let operands = input_types.iter().enumerate().map(|(at, &ty)| {
            let value = k.load(if ty == Bool { U8 } else { ty }, from.plus(at * 8), PLAIN);
            match ty {
                Bool => k.op(Ne, value, Operand::of(U8, 0)),
                _ => value,
            }
        });
        let operands = operands.collect();
        let mut result = k.produce(to, |out| Instruction::Compute {
            out,
            op,
            inputs: operands,
        });
        if to == Bool {
            result = k.compute(Cast, U8, &[result]);
        }
        let at = k.item(output, k.thread, 8);
        k.store(at, result, PLAIN);
    });
    let halves = |bits: u64| [bits as u32, (bits >> 32) as u32];
    let input = Buffer::of(inputs.iter().flatten().copied().flat_map(halves));
    let mut buffers = [Buffer::zeros(2 * LANES), input];
    run(&kernel, 1, &mut buffers, 0).unwrap();
    let expected = inputs
        .iter()
        .map(|&it| evaluate(op, input_types[0], to, it));
    let expected: Vec<_> = expected.flat_map(halves).collect();
    assert_eq!(
        buffers[0].items(),
        expected,
        "{op:?} of {input_types:?} to {to:?}"
    );
}

fn check_common(ty: Ty) {
    check(Move, &[ty], ty);
    check(Select, &[ty, ty, Bool], ty);
    for op in [Min, Max] {
        check(op, &[ty, ty], ty);
    }
    for op in [Eq, Ne, Lt, Le] {
        check(op, &[ty, ty], Bool);
    }
}

#[test]
fn integers() {
    for ty in INTEGERS {
        check_common(ty);
        for op in [Neg, Not, Abs, ReverseBits] {
            check(op, &[ty], ty);
        }
        for op in [CountOnes, LeadingZeros] {
            check(op, &[ty], U32);
        }
        for op in [Add, Sub, Mul, Div, Rem, And, Or, Xor] {
            check(op, &[ty, ty], ty);
        }
        for op in [Shl, Shr] {
            check(op, &[ty, U32], ty);
        }
    }
    check(MulHigh, &[U32, U32], U32);
    check(MulHigh, &[U64, U64], U64);
    check(MulWide, &[I32, I32], I64);
    check(Concat, &[U32, U32], U64);
}

#[test]
fn booleans() {
    check_common(Bool);
    check(Not, &[Bool], Bool);
    for op in [And, Or, Xor] {
        check(op, &[Bool, Bool], Bool);
    }
}

#[test]
fn floats() {
    for ty in [F32, F64] {
        check_common(ty);
        for op in [Neg, Abs, Floor, Ceil, Trunc, RoundTiesEven] {
            check(op, &[ty], ty);
        }
        for op in [Add, Sub, Mul, Div] {
            check(op, &[ty, ty], ty);
        }
        check(MulAdd, &[ty, ty, ty], ty);
    }
}

#[test]
fn casts() {
    let numbers = || INTEGERS.into_iter().chain([F32, F64]);
    for from in numbers().chain([Bool]) {
        numbers().for_each(|to| check(Cast, &[from], to));
    }
    for half in [F16, BF16] {
        check(Cast, &[half], F32);
        check(Cast, &[F32], half);
    }
    check(Bitcast, &[F32], I32);
}
