//! The sweep's inputs and outputs. Its items are words that differ only in width and number, so one
//! set of checks serves them all.

use super::Measurement;
use crate::bench::{check, inputs::random_bits};
use anyhow::Result;
use std::time::Duration;
use warpkit::prelude::*;

/// Random items, and as many more for the output.
pub struct Items {
    input: Buffer<u64>,
    output: Buffer<u64>,
    len: usize,
    shape: Shape,
}

/// An item is `words` words of `word_bytes` each.
#[derive(Clone, Copy, Value)]
struct Shape {
    words: usize,
    word_bytes: usize,
}

#[device]
impl Shape {
    fn word(self, memory: &[u64], item: usize, word: usize) -> u64 {
        let at = (item * self.words + word) * self.word_bytes;
        self.cut(memory[at / 8] >> (at % 8 * 8))
    }

    fn cut(self, word: u64) -> u64 {
        word & u64::MAX >> (64 - 8 * self.word_bytes)
    }
}

impl Items {
    pub fn new<T: Item>(device: &Device, len: usize) -> Result<Self> {
        let bytes = size_of::<T>();
        let shape = Shape {
            words: bytes.div_ceil(8),
            word_bytes: bytes.min(8),
        };
        Self::of_shape(device, len, shape)
    }

    fn of_shape(device: &Device, len: usize, shape: Shape) -> Result<Self> {
        let words = device.range(0..(len * shape.words * shape.word_bytes).div_ceil(8));
        let input = words.map(op!(|at: usize| random_bits(1, at))).collect()?;
        Ok(Self {
            output: device.zeros(input.len())?,
            input,
            len,
            shape,
        })
    }

    pub fn typed<T: Item>(&mut self) -> (Slice<'_, T>, SliceMut<'_, T>) {
        let (stream, len) = (self.input.stream(), self.len);
        assert_eq!(size_of::<T>(), self.shape.words * self.shape.word_bytes);
        // SAFETY: each buffer has `len` such items, which are integers. All work is on their stream.
        unsafe {
            (
                Slice::from_raw_parts(stream, self.input.as_ptr().cast(), len),
                SliceMut::from_raw_parts(stream, self.output.as_ptr().cast_mut().cast(), len),
            )
        }
    }

    /// Checks each word of each item.
    fn check(&self, is_right: impl Unary<(usize, usize), Output = bool>) -> Result<()> {
        let (words, device) = (self.shape.words, self.input.stream().device());
        let is_wrong = op!(|at: usize| !(is_right)((at / words, at % words)));
        let wrong = device.range(0..self.len * words).filter(is_wrong).count()?;
        check::value("the number of wrong words", wrong.get()?, 0)
    }

    /// A sum of one word of each item, or of the hashes of all its words, which no order changes.
    fn total(&self, memory: &Buffer<u64>, word: Option<usize>) -> Result<u64> {
        let (shape, device) = (self.shape, memory.stream().device());
        let term = op!(|item: usize| {
            let mut hash = 0;
            for word in 0..shape.words {
                hash = random_bits(1, (hash ^ shape.word(memory, item, word)) as usize);
            }
            match word {
                Some(word) => shape.word(memory, item, word),
                None => hash,
            }
        });
        Ok(device.range(0..self.len).map(term).sum()?.get()?)
    }

    pub fn check_reduced(&self) -> Result<()> {
        let (shape, found) = (self.shape, self.output.slice(..self.shape.words).to_vec()?);
        (0..shape.words).try_for_each(|word| {
            let expected = shape.cut(self.total(&self.input, Some(word))?);
            check::value("a word of the total", shape.word(&found, 0, word), expected)
        })
    }

    pub fn check_scanned(&self) -> Result<()> {
        let (input, output, shape) = (&self.input, &self.output, self.shape);
        let is_right = op!(|(item, word): (usize, usize)| {
            let before = if item > 0 {
                shape.word(output, item - 1, word)
            } else {
                0
            };
            shape.word(output, item, word)
                == shape.cut(before.wrapping_add(shape.word(input, item, word)))
        });
        self.check(is_right)
    }

    /// Whether the output has the input's items, in the order of the bits of `mask` in their first word.
    pub fn check_sorted(&self, mask: u64) -> Result<()> {
        let (output, shape) = (&self.output, self.shape);
        let rises = op!(|(item, _): (usize, usize)| {
            shape.word(output, item.saturating_sub(1), 0) & mask
                <= shape.word(output, item, 0) & mask
        });
        self.check(rises)?;
        let (found, expected) = (self.total(output, None)?, self.total(&self.input, None)?);
        check::value("the sum of the items' hashes", found, expected)
    }

    /// `halves` is the size of the input and output together, in halves of the input's.
    pub fn measurement(&self, time: Duration, halves: usize) -> Result<Measurement> {
        let bytes = halves * self.len * self.shape.words * self.shape.word_bytes / 2;
        Ok(Measurement { time, bytes })
    }
}

pub fn check_doubled(items: &Items) -> Result<()> {
    let (input, output, shape) = (&items.input, &items.output, items.shape);
    let is_right = op!(|(item, word): (usize, usize)| {
        shape.word(output, item, word) == shape.cut(shape.word(input, item, word) << 1)
    });
    items.check(is_right)
}

pub fn check_filtered(device: &Device, items: &Items, kept: usize) -> Result<()> {
    let (input, output, shape) = (&items.input, &items.output, items.shape);
    let flags = op!(|item: usize| shape.word(input, item, 0) as u32 % 2);
    let ranks = device
        .range(0..items.len)
        .map(flags)
        .inclusive_sum()
        .collect()?;
    let expected = ranks.slice(items.len - 1..).to_vec()?[0] as usize;
    check::value("the number kept", kept, expected)?;
    let is_right = op!(|(item, word): (usize, usize)| {
        shape.word(input, item, 0) % 2 == 0
            || shape.word(output, ranks[item] as usize - 1, word) == shape.word(input, item, word)
    });
    items.check(is_right)
}

/// Makes each value's words those of its key, as far as they have room.
pub fn derive_values(keys: &Items, values: &mut Items) -> Result<()> {
    let (memory, key, value, len) = (&keys.input, keys.shape, values.shape, keys.len);
    let word = op!(|at: usize| {
        let mut word = 0;
        for part in 0..8 / value.word_bytes {
            let item = ((at * 8 / value.word_bytes + part) / value.words).min(len - 1);
            word |= value.cut(key.word(memory, item, 0)) << (8 * part * value.word_bytes);
        }
        word
    });
    let device = memory.stream().device();
    let words = device.range(0..values.input.len());
    words.map(word).collect_into(&mut values.input)?;
    Ok(())
}

pub fn check_pairs(keys: &Items, values: &Items) -> Result<()> {
    keys.check_sorted(u64::MAX)?;
    let (sorted, moved, key, value) = (&keys.output, &values.output, keys.shape, values.shape);
    let follows = op!(|(item, word): (usize, usize)| {
        value.word(moved, item, word) == value.cut(key.word(sorted, item, 0))
    });
    values.check(follows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_check_catches_an_output_that_was_not_written() {
        let device = Device::cpu();
        let (keys, items) = (
            Items::new::<u32>(&device, 99),
            Items::new::<u16>(&device, 99),
        );
        let (keys, items) = (keys.unwrap(), items.unwrap());
        let kept = items
            .input
            .as_slice()
            .cast::<u16>()
            .unwrap()
            .to_vec()
            .unwrap();
        let kept = kept[..99].iter().filter(|&it| it % 2 == 1).count();
        for outcome in [
            check_doubled(&items),
            items.check_reduced(),
            items.check_scanned(),
            check_filtered(&device, &items, kept),
            items.check_sorted(u64::MAX),
            check_pairs(&keys, &items),
        ] {
            assert!(outcome.unwrap_err().to_string().starts_with("wrong output"));
        }
    }
}
