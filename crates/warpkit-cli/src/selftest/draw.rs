//! The random choices that make one problem out of a case.
//!
//! One generator gives the shape: lengths, alignments and captured values. Another gives the items,
//! so that a graph of one shape can be replayed on new ones.

use super::{
    call::Array,
    samples::{self, Sample},
};
use fastrand::Rng;
use warpkit::{Device, Result};

/// A multiple of 16, so that it keeps any item's alignment.
const GUARD_ITEMS: usize = 64;
/// Consecutive seeds go through the classes of lengths, each aligned and not.
const CLASSES: u64 = 4;

type Make<'a, T> = &'a dyn Fn(&mut Rng) -> Vec<T>;

/// All that decides a problem but its items.
#[derive(Clone, Copy)]
pub struct Shape {
    pub seed: u64,
    pub max_items: usize,
    /// If not, each array ends where its allocation does, for a sanitizer to watch.
    pub has_guards: bool,
}

pub struct Draw {
    pub device: Device,
    pub rng: Rng,
    /// The length of the main input.
    pub len: usize,
    /// Absent if the items will be loaded from a record.
    items: Option<Rng>,
    is_aligned: bool,
    guard: usize,
}

/// From 1 to `most`, with each power of two as likely as the next.
pub fn logarithmic(rng: &mut Rng, most: usize) -> usize {
    ((most as f64 + 1.0).powf(rng.f64()) as usize).clamp(1, most.max(1))
}

impl Draw {
    /// `variant` chooses among sets of items.
    pub fn new(device: &Device, shape: Shape, variant: Option<u64>) -> Self {
        let (mut rng, most) = (Rng::with_seed(shape.seed).fork(), shape.max_items);
        let class = shape.seed % CLASSES;
        let len = match class {
            0 => logarithmic(&mut rng, 128) - 1,
            1 => logarithmic(&mut rng, 64) * most.isqrt() / 8 + rng.usize(..8),
            2 => most / logarithmic(&mut rng, 32) / 2,
            _ => rng.usize(most / 2..=most),
        };
        // Tiles end at powers of two, or at small multiples of them.
        let len = match rng.u8(..3) {
            0 if class > 0 => {
                let tile = len.next_power_of_two().div_ceil(8);
                (len.next_multiple_of(tile) + rng.usize(..3)).saturating_sub(1)
            }
            _ => len,
        };
        let first_variant = rng.u64(..);
        Self {
            device: device.clone(),
            rng,
            len: len.min(most),
            items: variant.map(|it| Rng::with_seed(first_variant ^ it).fork()),
            is_aligned: (shape.seed % 2 == 1) == (shape.seed / CLASSES % 2 == 1),
            guard: if shape.has_guards { GUARD_ITEMS } else { 0 },
        }
    }

    pub fn up_to(&mut self, most: usize) -> usize {
        logarithmic(&mut self.rng, most)
    }

    /// An item for an operator to capture.
    pub fn item<T: Sample>(&mut self) -> T {
        T::from_key(self.rng.u64(..))
    }

    /// The count and width of rows, and a stride with which they fit `len` items.
    pub fn rows(&mut self) -> (usize, usize, usize) {
        let stride = self.up_to(self.len);
        let gap = self.rng.usize(..stride.min(9)) * self.rng.usize(..2);
        (self.len / stride, stride - gap, stride)
    }

    /// The count, height and stride of columns that fit `len` items.
    pub fn columns(&mut self) -> (usize, usize, usize) {
        let (height, count, stride) = self.rows();
        (count, height, stride)
    }

    fn array<T: Sample>(&mut self, len: usize, make: Option<Make<T>>) -> Result<Array<T>> {
        let start = self.guard + self.rng.usize(..16) * usize::from(!self.is_aligned);
        let (window, total) = (start..start + len, start + len + self.guard);
        let initial = match &mut self.items {
            Some(rng) => {
                let mut all = vec![T::from_key(rng.u64(..)); total];
                if let Some(make) = make {
                    all[window.clone()].copy_from_slice(&make(rng));
                }
                self.device.upload(&all)?
            }
            None => self.device.zeros(total)?,
        };
        Array::new(initial, window, make.is_none())
    }

    /// `make` must give `len` items.
    pub fn input<T: Sample>(&mut self, len: usize, make: Make<T>) -> Result<Array<T>> {
        self.array(len, Some(make))
    }

    pub fn each<T: Sample>(
        &mut self,
        len: usize,
        item: &dyn Fn(&mut Rng) -> T,
    ) -> Result<Array<T>> {
        self.input(len, &|rng| (0..len).map(|_| item(rng)).collect())
    }

    pub fn output<T: Sample>(&mut self, len: usize) -> Result<Array<T>> {
        self.array(len, None)
    }

    /// The main input, of any bits.
    pub fn items<T: Sample>(&mut self) -> Result<Array<T>> {
        let len = self.len;
        self.input(len, &|rng| samples::items(samples::keys::<T>(rng, len)))
    }

    /// The main input, for arithmetic.
    pub fn numbers<T: Sample>(&mut self) -> Result<Array<T>> {
        let len = self.len;
        self.input(len, &|rng| {
            let keys = samples::keys::<T>(rng, len).into_iter();
            keys.map(|key| T::from_key(key).tame()).collect()
        })
    }

    /// Two sorted inputs, which share a distribution and so may share items. Gives the second's length too.
    pub fn sorted_pair<T: Sample>(&mut self) -> Result<(Array<T>, Array<T>, usize)> {
        let (len, other_len) = (self.len, self.len / self.up_to(64));
        let shared = self.items.as_mut().map(|rng| rng.u64(..));
        let mut sorted = |len: usize| {
            self.input(len, &|rng| {
                let pool = samples::keys::<T>(&mut Rng::with_seed(shared.unwrap_or(0)), len);
                let mut keys: Vec<_> = (0..len).map(|_| pool[rng.usize(..len)]).collect();
                keys.sort_unstable();
                samples::items(keys)
            })
        };
        Ok((sorted(len)?, sorted(other_len)?, other_len))
    }

    /// As many as the main input has, each below `end`.
    pub fn indices(&mut self, end: usize) -> Result<Array<u32>> {
        let len = self.len;
        self.input(len, &|rng| {
            let keys = samples::keys::<u32>(rng, len).into_iter();
            keys.map(|key| (key % end as u64) as u32).collect()
        })
    }

    /// Keys for the main input, in runs.
    pub fn runs(&mut self) -> Result<Array<u32>> {
        let (len, count) = (self.len, self.segment_count());
        self.input(len, &|rng| {
            let mut keys = vec![0; len];
            for (key, ends) in (1..).zip(cuts(rng, len, count).windows(2)) {
                keys[ends[0] as usize..ends[1] as usize].fill(key % 5);
            }
            keys
        })
    }

    /// The offsets of segments of the main input, and the number of segments.
    pub fn offsets(&mut self) -> Result<(Array<u32>, usize)> {
        let (len, count) = (self.len, self.segment_count());
        Ok((self.input(count + 1, &|rng| cuts(rng, len, count))?, count))
    }

    /// Ranges of the main input, with gaps and in no order, and their number.
    pub fn ranges(&mut self) -> Result<(Array<(u32, u32)>, usize)> {
        let (len, count) = (self.len, self.segment_count());
        let ranges = self.input(count, &|rng| {
            let (cuts, gap) = (cuts(rng, len, count), rng.u32(..3));
            let range = |ends: &[u32]| (ends[1].min(ends[0] + gap), ends[1]);
            let mut ranges: Vec<_> = cuts.windows(2).map(range).collect();
            rng.shuffle(&mut ranges);
            ranges
        })?;
        Ok((ranges, count))
    }

    fn segment_count(&mut self) -> usize {
        match self.len {
            0 => self.rng.usize(..3),
            len => self.up_to(len),
        }
    }
}

/// `count + 1` rising places from 0 to `len`, with even, random or very uneven steps.
fn cuts(rng: &mut Rng, len: usize, count: usize) -> Vec<u32> {
    let (tail, is_even) = (rng.f64() * 2.0, rng.u8(..5) == 0);
    let mut step = || match is_even {
        true => 1.0,
        false => (1.0 - rng.f64()).powf(-tail) - 1.0,
    };
    let mut sums = vec![0.0];
    (0..count).for_each(|at| sums.push(sums[at] + step()));
    // At times, items at both ends are in no segment.
    let margin = len / 16 * usize::from(rng.u8(..4) == 0);
    let place = |sum: &f64| margin + (sum / sums[count] * (len - 2 * margin) as f64) as usize;
    sums.iter().map(|sum| place(sum) as u32).collect()
}
