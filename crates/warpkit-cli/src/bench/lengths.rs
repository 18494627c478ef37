//! The lengths of segments, by the same formulas as in `bench/peers`.

use super::inputs::random_bits;

const SEED: u32 = 3;

/// In place of a length: `floor(1 / u)` for each segment, where `u` is uniform.
pub const PARETO: usize = 0;

/// The offsets of segments of `each` items, or of [`PARETO`], that cover `len` items.
pub fn offsets(len: usize, each: usize) -> Vec<u32> {
    let (mut offsets, mut end) = (vec![0], 0);
    while end < len {
        let drawn = || (1 << 32) / ((random_bits(SEED, offsets.len()) >> 32) as usize + 1);
        end = len.min(end + if each == PARETO { drawn() } else { each });
        offsets.push(end as u32);
    }
    offsets
}
