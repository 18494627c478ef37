//! Comparing outputs with what the host expects, bit for bit.

use anyhow::{Result, bail, ensure};
use std::fmt::Debug;
use warpkit::{Item, Slice};

/// Outputs come back in pieces that stay in the host's cache, and whose memory is reused.
pub const PIECE_LEN: usize = 1 << 19;

/// A value whose bits can be compared: `==` takes -0 for +0, and no NaN for itself.
pub trait Exact: Copy + Debug {
    fn is_exactly(self, other: Self) -> bool;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Exact for $integer {
            fn is_exactly(self, other: Self) -> bool {
                self == other
            }
        }
    )*};
}
integers!(u8, u32, u64, usize);

impl Exact for f32 {
    fn is_exactly(self, other: Self) -> bool {
        self.to_bits() == other.to_bits()
    }
}

impl Exact for warpkit::bf16 {
    fn is_exactly(self, other: Self) -> bool {
        self.to_bits() == other.to_bits()
    }
}

pub fn value<T: Exact>(what: &str, found: T, expected: T) -> Result<()> {
    ensure!(
        found.is_exactly(expected),
        "wrong output: {what} is {found:?}, but should be {expected:?}"
    );
    Ok(())
}

pub fn items<'a, T: Item + Exact>(
    output: impl Into<Slice<'a, T>>,
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    let (output, mut expected) = (output.into(), expected.into_iter());
    let len = output.len();
    for start in (0..len).step_by(PIECE_LEN) {
        let piece = output.slice(start..len.min(start + PIECE_LEN)).to_vec()?;
        for (found, index) in piece.into_iter().zip(start..) {
            match expected.next() {
                Some(expected) if found.is_exactly(expected) => {}
                Some(expected) => return value(&format!("item {index}"), found, expected),
                None => bail!("wrong output: there are {len} items, but should be {index}"),
            }
        }
    }
    value("the number of items", len, len + expected.count())
}

#[cfg(test)]
mod tests {
    use super::*;
    use warpkit::Device;

    fn complaint<T: Item + Exact>(output: &[T], expected: &[T]) -> String {
        let output = Device::cpu().upload(output).unwrap();
        items(&output, expected.iter().copied())
            .unwrap_err()
            .to_string()
    }

    #[test]
    fn a_wrong_item_is_found_in_any_piece() {
        let expected = vec![7u8; PIECE_LEN + 3];
        for index in [0, PIECE_LEN - 1, PIECE_LEN, PIECE_LEN + 2] {
            let mut output = expected.clone();
            output[index] = 8;
            assert_eq!(
                complaint(&output, &expected),
                format!("wrong output: item {index} is 8, but should be 7")
            );
        }
    }

    #[test]
    fn a_wrong_length_is_found() {
        assert!(complaint(&[1u32, 2], &[1]).ends_with("2 items, but should be 1"));
        assert!(complaint(&[1u32], &[1, 2]).ends_with("is 1, but should be 2"));
    }

    #[test]
    fn floats_are_compared_by_their_bits() {
        assert!(complaint(&[0.0f32], &[-0.0]).contains("item 0"));
        assert!(value("the sum", 1.0f32.next_up(), 1.0).is_err());
        assert!(value("the sum", f32::NAN, f32::NAN).is_ok());
    }
}
