//! Packs registers and constants into few rows, so that a warp's state stays in cache.

use super::liveness::Lifetime;
use crate::{
    lanes::Row,
    registers::{Bank, RowId},
};
use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
};
use warpkit_ir::Operand;

/// The row of each operand.
pub struct Allocation {
    pub registers: Vec<Option<RowId>>,
    constants: HashMap<u64, RowId>,
    /// The common bank at the start of a launch.
    pub common: Vec<Row>,
    /// The size of a private bank.
    pub private_rows: usize,
}

impl Allocation {
    /// Gives rows to `registers` registers by linear scan.
    pub fn new(registers: usize, mut lifetimes: Vec<Lifetime>) -> Self {
        let mut rows = vec![None; registers];
        let (mut common, mut private) = (Pool::default(), Pool::default());
        lifetimes.sort_by_key(|lifetime| lifetime.first);
        for lifetime in lifetimes {
            let (bank, index) = match lifetime.spans_pause {
                true => (Bank::Private, private.take(lifetime)),
                false => (Bank::Common, common.take(lifetime)),
            };
            rows[lifetime.register] = Some(RowId { bank, index });
        }
        Self {
            registers: rows,
            constants: HashMap::new(),
            common: vec![Row::ZERO; common.size as usize],
            private_rows: private.size as usize,
        }
    }

    pub fn row(&mut self, operand: impl Into<Operand>) -> RowId {
        match operand.into() {
            Operand::Register(register) => self.registers[register.index as usize]
                .expect("each register in use has a lifetime"),
            Operand::Constant(_, bits) => *self.constants.entry(bits).or_insert_with(|| {
                let (bank, index) = (Bank::Common, self.common.len() as u32);
                self.common.push(Row::splat(bits));
                RowId { bank, index }
            }),
        }
    }
}

/// The rows of one bank.
#[derive(Default)]
struct Pool {
    size: u32,
    free: Vec<u32>,
    /// Rows in use, each after the last step that needs it.
    taken: BinaryHeap<Reverse<(usize, u32)>>,
}

impl Pool {
    fn take(&mut self, lifetime: Lifetime) -> u32 {
        // A result never takes the row of its own input, so it can be written in place.
        while let Some(&Reverse((last, row))) = self.taken.peek()
            && last < lifetime.first
        {
            self.taken.pop();
            self.free.push(row);
        }
        let row = self.free.pop().unwrap_or(self.size);
        self.size = self.size.max(row + 1);
        self.taken.push(Reverse((lifetime.last, row)));
        row
    }
}
