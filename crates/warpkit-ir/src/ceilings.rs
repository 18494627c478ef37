//! What unsigned registers are known not to exceed.
//!
//! That decides many bounds checks on a thread's index. The driver keeps them, and must then also
//! allow for a warp that they have split.

use crate::*;
use std::collections::HashMap;

#[derive(Debug, Default)]
pub(crate) struct Ceilings(HashMap<u32, u64>);

fn is_unsigned(ty: Ty) -> bool {
    matches!(ty, Ty::U32 | Ty::U64)
}

impl Ceilings {
    /// Notes what `instruction` gives, if nothing else writes its register.
    pub fn note(&mut self, instruction: &Instruction, program: &Program) {
        let (out, ceiling) = match *instruction {
            Instruction::Special {
                out,
                which: Special::Thread,
            } => (out, (program.threads as u64).checked_sub(1)),
            Instruction::Special {
                out,
                which: Special::ClusterRank,
            } => (out, (program.cluster_blocks as u64).checked_sub(1)),
            Instruction::Compute {
                out,
                op,
                ref inputs,
            } => (out, self.of_result(op, inputs)),
            _ => return,
        };
        // A result that may have wrapped can be anything.
        if let Some(ceiling) = ceiling.filter(|&it| is_unsigned(out.ty) && it < out.ty.mask()) {
            self.0.insert(out.index, ceiling);
        }
    }

    /// The result of a comparison with a constant, if it is certain.
    pub fn decide(&self, op: Op, inputs: &[Operand]) -> Option<bool> {
        match (op, inputs) {
            (Op::Lt, &[a, Operand::Constant(_, b)]) if self.of(a)? < b => Some(true),
            (Op::Le, &[a, Operand::Constant(_, b)]) if self.of(a)? <= b => Some(true),
            _ => None,
        }
    }

    fn of(&self, operand: Operand) -> Option<u64> {
        is_unsigned(operand.ty()).then(|| match operand {
            Operand::Constant(_, bits) => bits,
            Operand::Register(it) => self.0.get(&it.index).copied().unwrap_or(it.ty.mask()),
        })
    }

    fn of_result(&self, op: Op, inputs: &[Operand]) -> Option<u64> {
        match (op, inputs) {
            (Op::Cast, &[a]) => self.of(a),
            (Op::Add, &[a, b]) => self.of(a)?.checked_add(self.of(b)?),
            (Op::Mul, &[a, b]) => self.of(a)?.checked_mul(self.of(b)?),
            (Op::And | Op::Min, &[a, b]) => Some(self.of(a)?.min(self.of(b)?)),
            (Op::Shl, &[a, by]) => self
                .of(a)?
                .checked_mul(1u64.checked_shl(by.known()? as u32)?),
            (Op::Shr, &[a, by]) => self.of(a)?.checked_shr(by.known()? as u32),
            _ => None,
        }
    }
}
