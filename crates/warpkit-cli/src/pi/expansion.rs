//! The digits that a sum of the series guarantees.

use super::{
    montgomery::MODULUS_LIMIT,
    pace::in_short_launches,
    series::{self, COLUMN_BITS, COLUMNS, WINDOW_BITS},
};
use anyhow::Result;
use warpkit::Device;

pub const LAST_POSITION: u64 = 10_000_000_000_000;
pub const MOST_DIGITS: usize = 1_000_000;

// This leaves room for a run of as many zeros again as there are digits.
const _: () =
    assert!(10 * series::term_count(4 * (LAST_POSITION + 2 * MOST_DIGITS as u64)) < MODULUS_LIMIT);

/// Pi from some bit on, as a fixed-point number that can grow by windows.
pub struct Expansion<'a> {
    device: &'a Device,
    threads: usize,
    /// The bits after the point up to the end of the last window.
    pub end: u64,
    /// Sums that have not passed on their carries. The first is of whole numbers, and is dropped.
    columns: Vec<i128>,
}

impl<'a> Expansion<'a> {
    pub fn new(device: &'a Device, threads: usize, position: u64) -> Self {
        Self {
            device,
            threads,
            end: 4 * (position - 1),
            columns: vec![0],
        }
    }

    pub fn extend(&mut self, windows: u64) -> Result<()> {
        let (first_end, kept) = (self.end + WINDOW_BITS, self.columns.len());
        self.end += windows * WINDOW_BITS;
        self.columns.resize(kept + windows as usize * COLUMNS, 0);
        let (device, columns) = (self.device, &mut self.columns[kept - 1..]);
        in_short_launches(device, series::term_count(self.end), windows, |terms| {
            series::add_terms(device, self.threads, terms, first_end, columns)
        })
    }

    /// The digits of the least and of the greatest value that pi can have.
    pub fn bounds(&self) -> [String; 2] {
        let error = i128::from(series::error_bound(self.end));
        [-error, error].map(|mut carry| {
            let mut words = vec![0; self.columns.len() - 1];
            for (word, column) in words.iter_mut().zip(&self.columns[1..]).rev() {
                carry += column;
                (*word, carry) = (carry as u32, carry >> COLUMN_BITS);
            }
            words.iter().map(|word| format!("{word:08X}")).collect()
        })
    }

    /// The first `count` digits of a new expansion, on which both bounds agree.
    pub fn digits(&mut self, count: usize) -> Result<String> {
        // Two bounds that are less than a unit of the last digit apart cannot agree by wrapping round.
        let bits = 4 * count as u64;
        let error = series::error_bound(self.end + bits + 2 * WINDOW_BITS);
        self.extend((bits + u64::from(error.ilog2()) + 2).div_ceil(WINDOW_BITS))?;
        loop {
            let [least, greatest] = self.bounds();
            if least[..count] == greatest[..count] {
                return Ok(least[..count].to_owned());
            }
            // A run of 0s or Fs follows the last digit, so a carry could still change it.
            self.extend(1)?;
        }
    }
}
