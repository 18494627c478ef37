//! A key as an unsigned word, which is less for a better key.

use crate::{
    Number, Value,
    algorithms::sort::key_bits,
    device,
    lang::{
        Argument,
        order::fields,
        raw::{select, zeroed},
        trace::*,
        twins,
    },
};
use warpkit_ir::{Operand, Ty};

/// The bits of an `f32` below its exponent.
const FRACTION: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;

#[device]
pub(super) trait Word: Number + Argument {
    /// The low bits of `wide`.
    fn narrowed(wide: u64) -> Self;

    /// Its distance above `least`, which wraps, shifted down. It saturates at 32 bits.
    fn bin(self, least: u64, shift: u32) -> u32;
}

#[device]
impl Word for u32 {
    fn narrowed(wide: u64) -> Self {
        wide as u32
    }

    fn bin(self, least: u64, shift: u32) -> u32 {
        self.wrapping_sub(least as u32) >> shift
    }
}

#[device]
impl Word for u64 {
    fn narrowed(wide: u64) -> Self {
        wide
    }

    fn bin(self, least: u64, shift: u32) -> u32 {
        (self.wrapping_sub(least) >> shift).min(u32::MAX as u64) as u32
    }
}

/// A key that is one float of up to 32 bits.
#[derive(Clone, Copy, Value)]
struct Score {
    value: f32,
    /// How many low bits of the value are always zero, and whether less is better. Constants.
    unused: u32,
    descends: bool,
}

fn score<K: Value>(_key: K) -> Score {
    unreachable!("only kernels select by words")
}

twins! {
    fn score[K: Value](key: K) -> Score {
        let key = key.erase();
        Val::record(|tracer| {
            let (number, descends) = fields(&tracer.tree(key))[0];
            let unused = f32::MANTISSA_DIGITS - match number.ty() {
                Ty::F16 => half::f16::MANTISSA_DIGITS,
                Ty::BF16 => half::bf16::MANTISSA_DIGITS,
                _ => f32::MANTISSA_DIGITS,
            };
            let value = tracer.apply(Op::Cast, Ty::F32, &[number]);
            dummy_tree::<Score>().with_numbers([value, Operand::from(unused), descends.into()])
        })
    }
}

const fn is_score<K: Value>() -> bool {
    K::__FACTS.slots == 1 && K::__FACTS.has_float && K::__FACTS.key_bytes <= size_of::<f32>()
}

/// How many low bits a key's word can have set. A constant.
#[device]
pub(super) fn word_bits<K: Value>() -> u32 {
    if const { is_score::<K>() } {
        return u32::BITS - score::<K>(zeroed()).unused;
    }
    const { 8 * K::__FACTS.key_bytes as u32 }
}

#[device]
pub(super) fn word_of<K: Value, W: Word>(key: K) -> W {
    let all = ((1u128 << word_bits::<K>()) - 1) as u64;
    if const { !is_score::<K>() } {
        return W::narrowed(key_bits(key) as u64 ^ all);
    }
    // Scores are the usual keys, and this takes half the integer instructions of `key_bits`.
    let Score {
        value,
        unused,
        descends,
    } = score(key);
    // Adding zero makes the two zeros one.
    let bits = (value + 0.0).to_bits();
    let falling = bits ^ (!(bits as i32 >> 31) & i32::MAX) as u32;
    // Negative NaNs wrap round to join the positive ones, just below +inf, and all become one.
    let nan = 2 * FRACTION - (1 << unused);
    let word = falling.wrapping_add(FRACTION).max(nan) >> unused;
    W::narrowed(select(descends, word ^ all as u32, word) as u64)
}
