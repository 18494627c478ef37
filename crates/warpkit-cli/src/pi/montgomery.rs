//! Bits of `2^exponent / modulus`, by Montgomery's multiplication.
//!
//! With a radix of `2^w`, a Montgomery squaring turns `2^(w + d)` into `2^(w + 2d)`, and a shift adds
//! one to that. So the bits of `d = exponent - w` lead straight to the residue, with no conversion.
//! Several moduli go through the steps together, to share that work and to fill the pipelines.

use warpkit::{num::mul_high, prelude::*};

/// Every modulus is below this.
pub const MODULUS_LIMIT: u64 = 3 << 44;
/// How far apart the moduli of one call can be.
const SPREAD: u64 = 8;
/// Moduli below this need only one word.
pub const NARROW_LIMIT: u64 = 1 << 31;
/// A residue of two words has at most this many bits beside its sign.
const WIDE_BITS: u32 = 46;

/// The low 128 bits of `floor(2^exponent / modulus)`, for odd moduli in ascending order.
#[device]
#[inline]
pub fn quotients<const N: usize>(exponent: u64, moduli: [u64; N]) -> [u128; N] {
    let mut inverses = [0; N];
    #[unroll]
    for i in 0..N {
        inverses[i] = word_inverse(moduli[i] as u32);
    }
    let residues = if moduli[N - 1] < NARROW_LIMIT {
        narrow_powers(exponent.max(127), moduli, inverses)
    } else {
        wide_powers(exponent.max(127), moduli, inverses)
    };
    // The quotient is `(2^exponent - residue) / modulus` exactly, and from 2^128 on the power has no low bits.
    let mut quotients = [0; N];
    #[unroll]
    for i in 0..N {
        quotients[i] = negated_ratio(residues[i], moduli[i], inverses[i]);
    }
    if exponent < 128 {
        // These are the residues of 2^127, which an odd factor leaves as it is.
        #[unroll]
        for i in 0..N {
            quotients[i] = (quotients[i] ^ 1 << 127) >> (127 - exponent);
        }
    }
    quotients
}

/// `1 / odd` modulo 2^32. The guess has five good bits, and each of Newton's steps doubles them.
#[device]
#[inline]
fn word_inverse(odd: u32) -> u32 {
    let mut inverse = odd.wrapping_mul(3) ^ 2;
    #[unroll]
    for _ in 0..3 {
        inverse = inverse.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(inverse)));
    }
    inverse
}

/// `-residue / modulus` modulo 2^128: the multipliers of two Montgomery reductions.
#[device]
#[inline]
fn negated_ratio(residue: u64, modulus: u64, inverse: u32) -> u128 {
    let inverse = inverse as u64;
    let negated = inverse.wrapping_mul(modulus.wrapping_mul(inverse).wrapping_sub(2));
    let low = residue.wrapping_mul(negated);
    let rest = mul_high(low, modulus) + (residue != 0) as u64;
    (rest.wrapping_mul(negated) as u128) << 64 | low as u128
}

/// How many bits must come off the end of `number` to leave at most `most`.
#[device]
#[inline]
fn excess_bits(number: u64, most: u32) -> u32 {
    let bits = (most as u64)
        .leading_zeros()
        .saturating_sub(number.leading_zeros());
    bits + (number >> bits > most as u64) as u32
}

/// `2^exponent % modulus` with a radix of 2^32, at three multiplications a squaring.
#[device]
#[inline]
fn narrow_powers<const N: usize>(exponent: u64, moduli: [u64; N], inverses: [u32; N]) -> [u64; N] {
    let bits = exponent - 32;
    let squarings = excess_bits(bits, 31);
    let mut powers = [0; N];
    #[unroll]
    for i in 0..N {
        powers[i] = ((1 << (32 + (bits >> squarings))) % moduli[i]) as i32;
    }
    // A power stays between `-modulus` and `modulus`, since the sign is lost in the next square.
    for at in (0..squarings).rev() {
        let doubling = (bits >> at) as u32 & 1;
        #[unroll]
        for i in 0..N {
            let square = (powers[i] as i64 * powers[i] as i64) << doubling;
            let multiplier = (square as u32).wrapping_mul(inverses[i]);
            powers[i] = (square >> 32) as i32 - mul_high(multiplier, moduli[i] as u32) as i32;
        }
    }
    let mut residues = [0; N];
    #[unroll]
    for i in 0..N {
        residues[i] = least_residue(powers[i] as i64, moduli[i]);
    }
    residues
}

/// `2^exponent % modulus` with a radix of 2^64, at nine multiplications a squaring.
#[device]
#[inline]
fn wide_powers<const N: usize>(exponent: u64, moduli: [u64; N], inverses: [u32; N]) -> [u64; N] {
    // One division serves all: 2^64 less any multiple of a modulus will do, if it is small. The room
    // above it takes the exponent's leading bits as a shift.
    let multiplier = u64::MAX / moduli[N - 1];
    let ceiling = moduli[N - 1] + SPREAD * multiplier;
    let bits = exponent - 64;
    let squarings = excess_bits(bits, ceiling.leading_zeros() - (64 - WIDE_BITS));
    let mut powers = [0; N];
    #[unroll]
    for i in 0..N {
        powers[i] = ((multiplier * moduli[i]).wrapping_neg() << (bits >> squarings)) as i64;
    }
    for at in (0..squarings).rev() {
        let doubling = (bits >> at) as u32 & 1;
        #[unroll]
        for i in 0..N {
            powers[i] = wide_square(powers[i], moduli[i], inverses[i]) << doubling;
        }
    }
    let mut residues = [0; N];
    #[unroll]
    for i in 0..N {
        residues[i] = least_residue(powers[i], moduli[i]);
    }
    residues
}

/// `x^2 / 2^64` modulo `modulus`, within `modulus / 2 + 2^29` of zero.
///
/// All words are signed, so a product is at most 2^62 and takes its addend with no carry.
#[device]
#[inline]
fn wide_square(x: i64, modulus: u64, inverse: u32) -> i64 {
    let ((low, high), (modulus_low, modulus_high)) = (words(x), words(modulus as i64));
    let negated = inverse.wrapping_neg() as i32;

    let square = product(low, low);
    let multiplier = (square as i32).wrapping_mul(negated);
    let rest = (square + product(multiplier, modulus_low)) >> 32;
    let rest = rest + product(multiplier, modulus_high) + product(low, high + high);
    let rest = rest + (((high * high) as i64) << 32);

    let multiplier = (rest as i32).wrapping_mul(negated);
    ((rest + product(multiplier, modulus_low)) >> 32) + product(multiplier, modulus_high)
}

/// The `low` and `high` of `low + high * 2^32`.
#[device]
#[inline]
fn words(x: i64) -> (i32, i32) {
    (x as i32, (x >> 32) as i32 + (x as u32 >> 31) as i32)
}

#[device]
#[inline]
fn product(a: i32, b: i32) -> i64 {
    a as i64 * b as i64
}

/// For an `x` within twice the modulus of zero.
#[device]
#[inline]
fn least_residue(x: i64, modulus: u64) -> u64 {
    let x = (x as u64).min((x as u64).wrapping_add(2 * modulus));
    x.min(x.wrapping_sub(modulus))
}
