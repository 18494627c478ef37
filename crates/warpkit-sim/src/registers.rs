//! The rows that one warp's instructions read and write.

use crate::{
    decode::RowFunction,
    lanes::{Lanes, Row},
};
use std::ops::{Index, IndexMut};

/// Where a row is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// One copy serves every warp, and so stays in cache. It holds the constants, and the
    /// temporaries that are dead wherever lanes can pause.
    Common,
    /// Each warp has its own copy.
    Private,
}

/// The row of a register or constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowId {
    pub bank: Bank,
    pub index: u32,
}

/// Both banks, as one warp sees them.
pub struct Registers<'a> {
    banks: [&'a mut [Row]; 2],
}

impl<'a> Registers<'a> {
    pub fn new(common: &'a mut [Row], private: &'a mut [Row]) -> Self {
        let banks = [common, private];
        Self { banks }
    }

    /// Writes the result of `function` to `out`. `only` names the lanes to write, if others have
    /// values to keep.
    #[inline(always)]
    pub fn compute(
        &mut self,
        function: RowFunction,
        out: RowId,
        [a, b, c]: [RowId; 3],
        only: Option<Lanes>,
    ) {
        let target = &raw mut self.banks[out.bank as usize][out.index as usize];
        let inputs @ [a, b, c] = [&self[a], &self[b], &self[c]];
        let overlaps = inputs.iter().any(|&input| std::ptr::eq(input, target));
        if overlaps || (only.is_some() && out.bank == Bank::Private) {
            let mut result = Row::ZERO;
            function.call(&mut result, a, b, c);
            self.assign(out, &result, only);
        } else {
            // SAFETY: `target` is a row of our own, and none of the three that are borrowed.
            function.call(unsafe { &mut *target }, a, b, c);
        }
    }

    /// Copies `values` to `out`, with `only` as in [`Self::compute`].
    #[inline]
    pub fn assign(&mut self, out: RowId, values: &Row, only: Option<Lanes>) {
        match only {
            Some(lanes) if out.bank == Bank::Private => self[out].blend(values, lanes),
            _ => self[out] = *values,
        }
    }
}

impl Index<RowId> for Registers<'_> {
    type Output = Row;

    #[inline(always)]
    fn index(&self, row: RowId) -> &Row {
        &self.banks[row.bank as usize][row.index as usize]
    }
}

impl IndexMut<RowId> for Registers<'_> {
    #[inline(always)]
    fn index_mut(&mut self, row: RowId) -> &mut Row {
        &mut self.banks[row.bank as usize][row.index as usize]
    }
}
