//! The one order of keys, as comparisons and as radix digits.

use super::{trace::*, *};
use warpkit_ir::{Operand, Ty};

/// Whether `a` comes strictly before `b`.
#[inline(always)]
pub fn precedes<T: Value>(a: T, b: T) -> bool {
    a.__order(&b).is_lt()
}

/// Byte `at` of an unsigned number that is ordered as `key` is. Byte 0 is the least significant.
pub fn key_byte<T: Value>(_key: T, _at: u32) -> u32 {
    only_in_a_kernel()
}

twins! {
    pub fn precedes[T: Value](a: T, b: T) -> bool {
        record_precedes(a.erase(), b.erase())
    }

    pub fn key_byte[T: Value](key: T, at: u32) -> u32 {
        record_key_byte(key.erase(), at)
    }
}

/// The numbers of a key, least significant first, each with whether it descends.
fn fields(key: &Tree) -> Vec<(Operand, bool)> {
    fn visit(tree: &Tree, descending: bool, found: &mut Vec<(Operand, bool)>) {
        if let Tree::Fixed(number) = tree {
            found.push((*number, descending));
        }
        for part in tree.parts().iter().rev() {
            visit(&part.tree, descending != part.descending, found);
        }
    }
    let mut found = Vec::new();
    visit(key, false, &mut found);
    found
}

fn record_precedes(a: Val<()>, b: Val<()>) -> Val<bool> {
    Val::record(|tracer| {
        let mut result = Operand::from(false);
        for ((a, descending), (b, _)) in fields(&tracer.tree(a))
            .into_iter()
            .zip(fields(&tracer.tree(b)))
        {
            let (a, b) = if descending { (b, a) } else { (a, b) };
            let (before, after) = (tracer.below(a, b), tracer.below(b, a));
            let not_after = tracer.compute(Op::Not, Ty::Bool, &[after]);
            let by_the_rest = tracer.compute(Op::And, Ty::Bool, &[not_after, result]);
            result = tracer.compute(Op::Or, Ty::Bool, &[before, by_the_rest]);
        }
        result.into()
    })
}

fn record_key_byte(key: Val<()>, at: Val<u32>) -> Val<u32> {
    Val::record(|tracer| {
        let at = tracer.operand(at);
        let (mut byte, mut first) = (Operand::from(0u32), 0u32);
        for (number, descending) in fields(&tracer.tree(key)) {
            let mut bits = tracer.radix_bits(number);
            if descending {
                bits = tracer.compute(Op::Not, bits.ty(), &[bits]);
            }
            let inside = tracer.compute(Op::Sub, Ty::U32, &[at, first.into()]);
            let shift = tracer.compute(Op::Shl, Ty::U32, &[inside, 3u32.into()]);
            let shifted = tracer.apply(Op::Shr, bits.ty(), &[bits, shift]);
            let low = tracer.compute(Op::Cast, Ty::U8, &[shifted]);
            let low = tracer.compute(Op::Cast, Ty::U32, &[low]);
            let reached = match first {
                0 => true.into(),
                _ => tracer.compute(Op::Le, Ty::Bool, &[first.into(), at]),
            };
            byte = tracer.compute(Op::Select, Ty::U32, &[low, byte, reached]);
            first += number.ty().bytes() as u32;
        }
        byte.into()
    })
}

impl Tracer {
    fn below(&mut self, a: Operand, b: Operand) -> Operand {
        if !a.ty().is_float() {
            return self.compute(Op::Lt, Ty::Bool, &[a, b]);
        }
        // `b <= a` also fails when `b` is a NaN, which is above everything but another NaN.
        let at_least = self.apply(Op::Le, Ty::Bool, &[b, a]);
        let less = self.compute(Op::Not, Ty::Bool, &[at_least]);
        let is_number = self.apply(Op::Eq, Ty::Bool, &[a, a]);
        self.compute(Op::And, Ty::Bool, &[less, is_number])
    }

    /// An unsigned integer that is ordered as `number` is.
    fn radix_bits(&mut self, number: Operand) -> Operand {
        let (ty, unsigned) = (number.ty(), Ty::unsigned(number.ty().bytes()));
        let constant = |bits| Operand::of(unsigned, bits);
        let sign = 1 << (unsigned.bits() - 1);
        if !ty.is_float() {
            let bits = self.compute(Op::Cast, unsigned, &[number]);
            return self.compute(
                Op::Xor,
                unsigned,
                &[bits, constant(if ty.is_signed() { sign } else { 0 })],
            );
        }
        // The middle of the range, plus or minus the magnitude: so the two zeros are one.
        let bits = self.compute(Op::Bitcast, unsigned, &[number]);
        let negated = self.compute(Op::Neg, unsigned, &[bits]);
        let lifted = self.compute(Op::Or, unsigned, &[bits, constant(sign)]);
        let negative = self.compute(Op::Le, Ty::Bool, &[constant(sign), bits]);
        let ordered = self.compute(Op::Select, unsigned, &[negated, lifted, negative]);
        let is_number = self.apply(Op::Eq, Ty::Bool, &[number, number]);
        self.compute(
            Op::Select,
            unsigned,
            &[ordered, constant(u64::MAX), is_number],
        )
    }
}
