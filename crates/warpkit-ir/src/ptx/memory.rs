//! Loads, stores, atomics and fences.

use super::{Printer, emit, number, raw};
use crate::*;

/// For each register, whether an atomic that writes it must read the old value.
///
/// A `red` is no read in PTX's memory model, so a later fence would acquire nothing through it.
pub(super) fn needed_results(program: &Program) -> Vec<bool> {
    let acquires =
        |it: &Instruction| matches!(it, Instruction::Fence(ordering, _) if ordering.acquires());
    let mut needed = vec![program.instructions().any(|(it, _)| acquires(it)); program.registers];
    for (instruction, _) in program.instructions() {
        instruction.each_input(|input| {
            if let Operand::Register(register) = input {
                needed[register.index as usize] = true;
            }
        });
    }
    needed
}

impl Printer<'_> {
    pub(super) fn load(&mut self, outs: &[Register], from: Address, access: Access) {
        let from = self.address(from);
        let (how, (shape, outs)) = (self.access(access, from, true), vector(outs));
        emit!(self, "ld{how}{shape} {outs}, {from}");
    }

    pub(super) fn store(&mut self, values: &[Operand], to: Address, access: Access) {
        let values: Vec<_> = values.iter().map(|&value| self.held(value)).collect();
        let to = self.address(to);
        let (how, (shape, values)) = (self.access(access, to, false), vector(&values));
        emit!(self, "st{how}{shape} {to}, {values}");
    }

    pub(super) fn atomic(
        &mut self,
        out: Register,
        at: Address,
        update: Update,
        value: Operand,
        ordering: Ordering,
        scope: Scope,
    ) {
        let at = self.address(at);
        let (scope, space) = (self.scope(scope, at.space()), space(at));
        self.order_totally(ordering, scope);
        let reads = ordering.acquires()
            || self.needs_result[out.index as usize]
            || matches!(update, Update::Swap | Update::SwapIf(_));
        let ordering = match ordering {
            Ordering::Relaxed => "relaxed",
            Ordering::Acquire => "acquire",
            Ordering::Release => "release",
            Ordering::AcqRel | Ordering::SeqCst => "acq_rel",
        };
        let (name, suffix) = match update {
            Update::Add if out.ty.is_float() => ("add", number(out.ty)),
            Update::Add => ("add", number(Ty::unsigned(out.ty.bytes()))),
            Update::Min => ("min", number(out.ty)),
            Update::Max => ("max", number(out.ty)),
            Update::Cycle => ("inc", "u32"),
            Update::And => ("and", raw(out.ty)),
            Update::Or => ("or", raw(out.ty)),
            Update::Xor => ("xor", raw(out.ty)),
            Update::Swap => ("exch", raw(out.ty)),
            Update::SwapIf(_) => ("cas", raw(out.ty)),
        };
        let expected = match update {
            Update::SwapIf(expected) => format!("{expected}, "),
            _ => String::new(),
        };
        let how = format!("{ordering}.{scope}.{space}.{name}.{suffix}");
        match reads {
            true => emit!(self, "atom.{how} {out}, {at}, {expected}{value}"),
            false => emit!(self, "red.{how} {at}, {value}"),
        }
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let scope = self.scope(scope, Space::Global);
        match ordering {
            Ordering::Relaxed => {}
            Ordering::SeqCst => emit!(self, "fence.sc.{scope}"),
            _ => emit!(self, "fence.acq_rel.{scope}"),
        }
    }

    /// `address`, with a base that an instruction can take.
    pub(super) fn address(&mut self, address: Address) -> Address {
        let mut base = self.held(address.base);
        if address.space() == Space::Constant {
            let (offset, sum) = (self.temporary(Ty::U32), self.temporary(Ty::U16));
            emit!(self, "and.b32 {offset}, {base}, 0xffff");
            emit!(self, "mov.u32 {sum}, tables");
            emit!(self, "add.u32 {sum}, {sum}, {offset}");
            base = sum;
        }
        Address {
            base: base.into(),
            ..address
        }
    }

    /// The qualifiers of a load or store, after any fence that must precede it.
    fn access(&mut self, access: Access, at: Address, loads: bool) -> String {
        let Access::Atomic(ordering, scope) = access else {
            return format!(".{}", space(at));
        };
        let scope = self.scope(scope, at.space());
        self.order_totally(ordering, scope);
        let ordering = match ordering {
            Ordering::Relaxed => "relaxed",
            _ if loads => "acquire",
            _ => "release",
        };
        format!(".{ordering}.{scope}.{}", space(at))
    }

    fn order_totally(&mut self, ordering: Ordering, scope: &str) {
        if ordering == Ordering::SeqCst {
            emit!(self, "fence.sc.{scope}");
        }
    }

    fn scope(&self, scope: Scope, space: Space) -> &'static str {
        match self.program.narrowed(scope, space) {
            Scope::Block => "cta",
            Scope::Cluster => "cluster",
            Scope::Device => "gpu",
            Scope::System => "sys",
        }
    }
}

fn space(at: Address) -> &'static str {
    match at.space() {
        Space::Global => "global",
        Space::Shared => "shared",
        Space::Cluster => "shared::cluster",
        Space::Constant => "const",
    }
}

/// The type suffix and the operand for moving `registers` at once.
fn vector(registers: &[Register]) -> (String, String) {
    let bits = registers[0].ty.bits();
    if let [only] = registers {
        return (format!(".u{bits}"), only.to_string());
    }
    let names: Vec<_> = registers.iter().map(Register::to_string).collect();
    let shape = format!(".v{}.u{bits}", registers.len());
    (shape, format!("{{{}}}", names.join(", ")))
}
