//! A key as an unsigned number of the same order, and its digits.

use crate::{
    Value, device,
    lang::{order::fields, trace::*, twins},
};
use std::ops::Range;
use warpkit_ir::{Operand, Ty};

pub(super) const DIGIT_BITS: u32 = 8;
/// The values of a digit.
pub(super) const BINS: usize = 1 << DIGIT_BITS;
/// The widest key that [`key_bits`] holds.
pub(super) const MOST_BYTES: usize = size_of::<u128>();

/// An unsigned number that is ordered as `key` is. Its bits above the key's are constants.
pub(crate) fn key_bits<K: Value>(_key: K) -> u128 {
    unreachable!("only kernels sort by digits")
}

/// The reverse of [`key_bits`], for a key with no twin.
pub(super) fn key_from_bits<K: Value>(_bits: u128) -> K {
    unreachable!("only kernels sort by digits")
}

/// `key`, which has no twin, made again from its bits. A thread then need not keep both in registers.
#[device]
pub(super) fn rebuilt<K: Value>(key: K) -> K {
    if const { K::__FACTS.has_float } {
        key_from_bits(key_bits(key))
    } else {
        key
    }
}

/// Whether other bits can give the same key. Only then can an unstable sort of keys be noticed.
pub(super) fn has_twin<K: Value>(_key: K) -> bool {
    unreachable!("only kernels sort by digits")
}

twins! {
    pub(crate) fn key_bits[K: Value](key: K) -> u128 {
        let key = key.erase();
        Val::record(|tracer| dummy_tree::<u128>().with_numbers(tracer.key_halves(key)))
    }

    pub(super) fn key_from_bits[K: Value](bits: u128) -> K {
        Val::record(|tracer| tracer.key_from_halves(&tracer.tree(bits).numbers(), &dummy_tree::<K>()))
    }

    pub(super) fn has_twin[K: Value](key: K) -> bool {
        let key = key.erase();
        Val::record(|tracer| tracer.has_twin(key).into())
    }
}

/// The 32 bits of a key from `shift` on, which is below its width.
#[device]
pub(super) fn bits_from<K: Value>(key: K, shift: u32) -> u32 {
    match const { K::__FACTS.key_bytes } {
        ..=4 => key_bits(key) as u32 >> shift,
        5..=8 => (key_bits(key) as u64 >> shift) as u32,
        _ => (key_bits(key) >> shift) as u32,
    }
}

#[device]
pub(super) fn digit<K: Value>(key: K, shift: u32) -> u32 {
    bits_from(key, shift) % BINS as u32
}

/// `bits`, known again to be no wider than a key: a loop makes the tracer forget.
#[device]
pub(super) fn narrowed<K: Value>(bits: u128) -> u128 {
    bits & const { u128::MAX.unbounded_shr(u128::BITS.saturating_sub(8 * K::__FACTS.key_bytes as u32)) }
}

/// `bits` with the digit at `shift` cleared.
#[device]
pub(super) fn without_digit<K: Value>(bits: u128, shift: u32) -> u128 {
    narrowed::<K>(bits & !((BINS as u128 - 1) << shift))
}

/// The number of bits up to the highest that is set.
#[device]
pub(super) fn bit_width(bits: u128) -> u32 {
    u128::BITS - bits.leading_zeros()
}

/// How to shift between a field and the half of a key's bits at `start`, if they overlap: by the first
/// of `ops` if the field starts in that half, and by the second if it starts below.
fn shift_within(start: u32, field: Range<u32>, ops: [Op; 2]) -> Option<(Op, u32)> {
    let overlap = field.end > start && field.start < start + u64::BITS;
    overlap.then(|| {
        (
            ops[usize::from(field.start < start)],
            field.start.abs_diff(start),
        )
    })
}

impl Tracer {
    /// High half first.
    fn key_halves(&mut self, key: Val<()>) -> [Operand; 2] {
        let (mut halves, mut offset) = ([Operand::from(0usize); 2], 0);
        for (number, descending) in fields(&self.tree(key)) {
            let mut bits = self.radix_bits(number);
            if descending {
                bits = self.compute(Op::Not, bits.ty(), &[bits]);
            }
            let (bits, end) = (
                self.compute(Op::Cast, Ty::U64, &[bits]),
                offset + bits.ty().bits(),
            );
            for (half, start) in halves.iter_mut().zip([64, 0]) {
                let Some((op, by)) = shift_within(start, offset..end, [Op::Shl, Op::Shr]) else {
                    continue;
                };
                let part = self.compute(op, Ty::U64, &[bits, by.into()]);
                *half = self.compute(Op::Or, Ty::U64, &[*half, part]);
            }
            offset = end;
        }
        halves
    }

    fn key_from_halves(&mut self, halves: &[Operand], like: &Tree) -> Tree {
        let (mut numbers, mut offset) = (Vec::new(), 0);
        for (number, descending) in fields(like) {
            let (ty, unsigned) = (number.ty(), Ty::unsigned(number.ty().bytes()));
            let mut bits = Operand::from(0usize);
            for (&half, start) in halves.iter().zip([64, 0]) {
                let Some((op, by)) =
                    shift_within(start, offset..offset + unsigned.bits(), [Op::Shr, Op::Shl])
                else {
                    continue;
                };
                let part = self.compute(op, Ty::U64, &[half, by.into()]);
                bits = self.compute(Op::Or, Ty::U64, &[bits, part]);
            }
            bits = self.compute(Op::Cast, unsigned, &[bits]);
            if descending {
                bits = self.compute(Op::Not, unsigned, &[bits]);
            }
            numbers.push(self.number_from_radix_bits(bits, ty));
            offset += unsigned.bits();
        }
        like.with_numbers(numbers.into_iter().rev())
    }

    fn number_from_radix_bits(&mut self, bits: Operand, ty: Ty) -> Operand {
        let (unsigned, sign) = (
            bits.ty(),
            Operand::of(bits.ty(), 1 << (bits.ty().bits() - 1)),
        );
        let mut plain = bits;
        if ty.is_signed() || ty.is_float() {
            plain = self.compute(Op::Xor, unsigned, &[bits, sign]);
        }
        if ty.is_float() {
            let is_negative = self.compute(Op::Lt, Ty::Bool, &[bits, sign]);
            let negated = self.compute(Op::Neg, unsigned, &[bits]);
            plain = self.compute(Op::Select, unsigned, &[negated, plain, is_negative]);
        }
        match ty {
            Ty::Bool => self.compute(Op::Ne, ty, &[plain, Operand::of(unsigned, 0)]),
            _ => self.compute(Op::Bitcast, ty, &[plain]),
        }
    }

    /// Of the two zeros only the negative one counts, since it takes both to tell them apart.
    fn has_twin(&mut self, key: Val<()>) -> Operand {
        let mut found = Operand::from(false);
        for number in self.tree(key).numbers() {
            if number.ty().is_float() {
                let unsigned = Ty::unsigned(number.ty().bytes());
                let bits = self.compute(Op::Bitcast, unsigned, &[number]);
                let sign = Operand::of(unsigned, 1 << (unsigned.bits() - 1));
                let is_negative_zero = self.compute(Op::Eq, Ty::Bool, &[bits, sign]);
                let is_nan = self.apply(Op::Ne, Ty::Bool, &[number, number]);
                let either = self.compute(Op::Or, Ty::Bool, &[is_negative_zero, is_nan]);
                found = self.compute(Op::Or, Ty::Bool, &[found, either]);
            }
        }
        found
    }
}
