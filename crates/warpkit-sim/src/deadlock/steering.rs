//! Finds the registers and bytes that decide where some looping threads go and what they touch.
//!
//! Anything else, such as a count of laps that is used only after the loop, may change for ever and
//! yet never free them.

use crate::{
    decode::Code,
    memory::Request,
    registers::{Bank, RowId},
};
use std::{collections::BTreeSet, ops::RangeInclusive};
use warpkit_ir::{Exit, Instruction, Operand};

/// A byte of a block's shared memory, or else of global memory.
type Byte = (Option<u32>, usize);

/// What the threads did in some rounds.
pub struct Trace {
    ran: Vec<bool>,
    /// For each step, whether it changed global memory.
    changed: Vec<bool>,
    accesses: BTreeSet<Touch>,
    room: usize,
    pub has_grown: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Touch {
    step: usize,
    first: Byte,
    bytes: usize,
    writes: bool,
}

impl Touch {
    fn bytes(&self) -> impl Iterator<Item = Byte> {
        (0..self.bytes).map(|at| (self.first.0, self.first.1 + at))
    }
}

impl Trace {
    /// With `room` for so many different accesses.
    pub fn new(code: &Code, room: usize) -> Self {
        Self {
            ran: vec![false; code.steps.len()],
            changed: vec![false; code.steps.len()],
            accesses: BTreeSet::new(),
            room,
            has_grown: true,
        }
    }

    /// Whether it may lack some accesses.
    pub fn is_full(&self) -> bool {
        self.accesses.len() >= self.room
    }

    /// `changed` says whether the last of `steps` changed global memory.
    #[cold]
    pub fn note_steps(&mut self, steps: RangeInclusive<usize>, changed: bool) {
        self.has_grown |= changed && !std::mem::replace(&mut self.changed[*steps.end()], true);
        for ran in &mut self.ran[steps] {
            self.has_grown |= !std::mem::replace(ran, true);
        }
    }

    /// `block` is the one whose shared memory the request goes to, if any.
    #[cold]
    pub fn note_access(&mut self, request: &Request, block: Option<u32>) {
        if self.is_full() {
            return;
        }
        for (address, _) in request.by_address() {
            self.has_grown |= self.accesses.insert(Touch {
                step: request.step,
                first: (block, address),
                bytes: request.bytes,
                writes: request.kind.writes(),
            });
        }
    }

    fn touches(&self, step: usize) -> impl Iterator<Item = &Touch> {
        let before = |step| Touch {
            step,
            first: (None, 0),
            bytes: 0,
            writes: false,
        };
        self.accesses.range(before(step)..before(step + 1))
    }
}

/// What decides the branches and addresses of a [`Trace`].
#[derive(Default)]
pub struct Steering {
    registers: BTreeSet<u32>,
    bytes: BTreeSet<Byte>,
    /// The private rows of `registers`.
    pub rows: Vec<usize>,
}

impl Steering {
    /// `None` if global memory that steers has changed, since another schedule might then go elsewhere.
    pub fn new(code: &Code, trace: &Trace) -> Option<Self> {
        let (mut steering, mut instructions, mut step) = (Self::default(), Vec::new(), 0);
        for block in &code.blocks {
            instructions.extend(
                (step..)
                    .zip(&block.code)
                    .filter(|(step, _)| trace.ran[*step]),
            );
            step += block.code.len() + 1;
            if let (Exit::Branch(test, ..), true) = (block.exit, trace.ran[step - 1]) {
                steering.add(test);
            }
        }
        let size = |it: &Self| (it.registers.len(), it.bytes.len());
        loop {
            let before = size(&steering);
            for &(step, (instruction, _)) in instructions.iter().rev() {
                steering.follow(instruction, trace, step);
            }
            if size(&steering) == before {
                break;
            }
        }
        let is_global_change =
            |touch: &&Touch| touch.writes && touch.first.0.is_none() && trace.changed[touch.step];
        if trace
            .accesses
            .iter()
            .filter(is_global_change)
            .any(|touch| steering.includes(touch))
        {
            return None;
        }
        let rows = steering
            .registers
            .iter()
            .filter_map(|&it| code.register_rows[it as usize]);
        let private = |row: RowId| (row.bank == Bank::Private).then_some(row.index as usize);
        steering.rows = rows.filter_map(private).collect();
        Some(steering)
    }

    /// The addresses that steer in the shared memory of `block`.
    pub fn shared_bytes(&self, block: u32) -> impl Iterator<Item = usize> {
        self.bytes
            .range((Some(block), 0)..=(Some(block), usize::MAX))
            .map(|byte| byte.1)
    }

    /// Adds what `instruction` needs, to do its part in steering.
    fn follow(&mut self, instruction: &Instruction, trace: &Trace, step: usize) {
        let mut outputs = instruction.outputs().iter();
        let steers = match instruction {
            Instruction::Load { from: at, .. }
            | Instruction::Store { to: at, .. }
            | Instruction::Atomic { at, .. } => {
                self.add(at.base);
                trace
                    .touches(step)
                    .any(|touch| touch.writes && self.includes(touch))
            }
            _ => outputs.len() == 0,
        };
        if steers || outputs.any(|out| self.registers.contains(&out.index)) {
            instruction.each_input(|input| self.add(input));
            if !matches!(instruction, Instruction::Store { .. }) {
                self.bytes
                    .extend(trace.touches(step).flat_map(Touch::bytes));
            }
        }
    }

    fn add(&mut self, operand: Operand) {
        if let Operand::Register(register) = operand {
            self.registers.insert(register.index);
        }
    }

    fn includes(&self, touch: &Touch) -> bool {
        touch.bytes().any(|byte| self.bytes.contains(&byte))
    }
}
