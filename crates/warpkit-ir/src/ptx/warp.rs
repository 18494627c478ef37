//! Instructions that join the lanes of a warp, or of a group within it.

use super::{Printer, emit, number};
use crate::*;

const WHOLE: u32 = WARP as u32;

/// The lanes that an instruction involves.
#[derive(Clone, Copy)]
struct Group {
    mask: Operand,
    /// Its first lane, unless it is the whole warp.
    first: Option<Register>,
}

impl Printer<'_> {
    pub(super) fn warp_barrier(&mut self, lanes: u32) {
        let mask = self.group(lanes).mask;
        emit!(self, "bar.warp.sync {mask}");
    }

    pub(super) fn shuffle(
        &mut self,
        out: Register,
        mode: Shuffle,
        value: Operand,
        mut by: Operand,
        lanes: u32,
    ) {
        let (name, edge) = match mode {
            Shuffle::Index => ("idx", 31),
            Shuffle::Up => ("up", 0),
            Shuffle::Down => ("down", 31),
            Shuffle::Xor => ("bfly", 31),
        };
        // A butterfly stops only at the group's upper edge, and would read from earlier groups.
        if mode == Shuffle::Xor && lanes < WHOLE {
            let within = self.temporary(Ty::U32);
            emit!(self, "and.b32 {within}, {by}, {}", lanes - 1);
            by = within.into();
        }
        let (value, mask) = (self.held(value), self.group(lanes).mask);
        let bounds = (WHOLE - lanes) << 8 | edge;
        emit!(
            self,
            "shfl.sync.{name}.b32 {out}, {value}, {by}, {bounds}, {mask}"
        );
    }

    /// An instruction that gives a bit for each lane of the group.
    pub(super) fn poll(&mut self, name: &str, out: Register, input: Operand, lanes: u32) {
        let Group { mask, first } = self.group(lanes);
        emit!(self, "{name}.b32 {out}, {input}, {mask}");
        if let Some(first) = first {
            emit!(self, "shr.u32 {out}, {out}, {first}");
            emit!(self, "and.b32 {out}, {out}, {:#x}", low_bits(lanes));
        }
    }

    pub(super) fn warp_reduce(&mut self, out: Register, op: Op, value: Operand) {
        let (name, suffix) = match op {
            Op::Add => ("add", "u32"),
            Op::Min => ("min", number(value.ty())),
            Op::Max => ("max", number(value.ty())),
            Op::And => ("and", "b32"),
            Op::Or => ("or", "b32"),
            Op::Xor => ("xor", "b32"),
            _ => unreachable!("a warp cannot reduce by {op:?}"),
        };
        let (value, mask) = (self.held(value), self.group(WHOLE).mask);
        emit!(self, "redux.sync.{name}.{suffix} {out}, {value}, {mask}");
    }

    fn group(&mut self, lanes: u32) -> Group {
        if lanes == WHOLE {
            return Group {
                mask: u32::MAX.into(),
                first: None,
            };
        }
        let (first, mask) = (self.temporary(Ty::U32), self.temporary(Ty::U32));
        emit!(self, "mov.u32 {first}, %laneid");
        emit!(self, "and.b32 {first}, {first}, {}", WHOLE - lanes);
        emit!(self, "shl.b32 {mask}, {:#x}, {first}", low_bits(lanes));
        Group {
            mask: mask.into(),
            first: Some(first),
        }
    }
}

fn low_bits(count: u32) -> u32 {
    u32::MAX >> (WHOLE - count)
}
