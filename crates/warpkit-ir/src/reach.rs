//! Which of its parameters a kernel loads and stores through, and where its author's code is.

use crate::{Address, Instruction, Line, Op, Operand, Program, Space};
use smallvec::SmallVec;

/// Slots of a launch, in rising order.
type Slots = SmallVec<[u32; 4]>;

/// Accesses to global memory whose addresses come from the same parameters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    /// The slots that the address may be an offset from. Some may hold offsets, and not pointers.
    pub slots: Slots,
    /// Whether they are stores.
    pub writes: bool,
}

impl Program {
    /// Each distinct way in which it reaches global memory.
    pub fn reaches(&self) -> Vec<Reach> {
        let (origins, mut reaches) = (self.origins(), Vec::new());
        let mut add = |at: &Address, writes| {
            if let (Space::Global, Operand::Register(base)) = (at.space(), at.base) {
                let slots = origins[base.index as usize].clone();
                reaches.push(Reach { slots, writes });
            }
        };
        for (instruction, _) in self.instructions() {
            match instruction {
                Instruction::Load { from, .. }
                | Instruction::AsyncLoad { from, .. }
                | Instruction::BulkLoad { from, .. } => add(from, false),
                Instruction::Store { to, .. } | Instruction::BulkStore { to, .. } => add(to, true),
                Instruction::Atomic { at, .. } => {
                    add(at, false);
                    add(at, true);
                }
                _ => {}
            }
        }
        reaches.sort_unstable();
        reaches.dedup();
        reaches
    }

    /// For each register, the parameters that can get there by what is done to pointers.
    fn origins(&self) -> Vec<Slots> {
        use Op::*;
        let (mut origins, mut has_grown) = (vec![Slots::new(); self.registers], true);
        while std::mem::take(&mut has_grown) {
            for (instruction, _) in self.instructions() {
                let (out, slots): (_, Slots) = match instruction {
                    Instruction::Parameter { out, slot } => (out, [*slot][..].into()),
                    Instruction::Compute {
                        out,
                        op: Move | Cast | Bitcast | Add | Sub | And | Select,
                        inputs,
                    } if out.ty.bytes() == 8 => {
                        let of = |input: &Operand| match input {
                            Operand::Register(it) if it.ty.bytes() == 8 => {
                                &origins[it.index as usize][..]
                            }
                            _ => &[],
                        };
                        (out, inputs.iter().flat_map(of).copied().collect())
                    }
                    _ => continue,
                };
                let known = &mut origins[out.index as usize];
                for slot in slots {
                    if let Err(at) = known.binary_search(&slot) {
                        known.insert(at, slot);
                        has_grown = true;
                    }
                }
            }
        }
        origins
    }

    /// Its first line that lies in none of these folders.
    pub fn first_line_outside(&self, folders: &[&str]) -> Option<Line> {
        let mut lines = self.instructions().map(|&(_, line)| line);
        lines.find(|line| !folders.iter().any(|it| line.file().starts_with(it)))
    }
}
