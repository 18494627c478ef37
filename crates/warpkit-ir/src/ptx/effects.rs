//! Instructions that touch memory or other threads.

use super::{Printer, emit, number, raw};
use crate::*;

const ALL_LANES: &str = "0xffffffff";

impl Printer<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) {
        match *instruction {
            Instruction::Compute {
                out,
                op,
                ref inputs,
            } => self.compute(out, op, inputs),
            Instruction::Parameter { out, slot } => self.parameter(out, slot as usize),
            Instruction::Special { out, which } => {
                let source = match which {
                    Special::Thread => "%tid.x",
                    Special::Block => "%ctaid.x",
                    Special::Blocks => "%nctaid.x",
                    Special::SharedBase => "shared_bytes",
                };
                emit!(self, "mov.u32 {out}, {source}");
            }
            Instruction::Load {
                ref outs,
                from,
                access,
            } => {
                let from = self.address(from);
                let (how, (shape, outs)) = (self.access(access, from, true), vector(outs));
                emit!(self, "ld{how}{shape} {outs}, {from}");
            }
            Instruction::Store {
                ref values,
                to,
                access,
            } => {
                let values: Vec<_> = values.iter().map(|&value| self.held(value)).collect();
                let to = self.address(to);
                let (how, (shape, values)) = (self.access(access, to, false), vector(&values));
                emit!(self, "st{how}{shape} {to}, {values}");
            }
            Instruction::Atomic {
                out,
                at,
                update,
                value,
                ordering,
            } => {
                self.atomic(out, at, update, value, ordering);
            }
            Instruction::Fence(Ordering::Relaxed) => {}
            Instruction::Fence(Ordering::SeqCst) => emit!(self, "fence.sc.gpu"),
            Instruction::Fence(_) => emit!(self, "fence.acq_rel.gpu"),
            Instruction::BlockBarrier => emit!(self, "bar.sync 0"),
            Instruction::WarpBarrier => emit!(self, "bar.warp.sync {ALL_LANES}"),
            Instruction::Shuffle {
                out,
                mode,
                value,
                by,
            } => {
                let (mode, edge) = match mode {
                    Shuffle::Index => ("idx", 31),
                    Shuffle::Up => ("up", 0),
                    Shuffle::Down => ("down", 31),
                    Shuffle::Xor => ("bfly", 31),
                };
                let value = self.held(value);
                emit!(
                    self,
                    "shfl.sync.{mode}.b32 {out}, {value}, {by}, {edge}, {ALL_LANES}"
                );
            }
            Instruction::Ballot { out, vote } => {
                emit!(self, "vote.sync.ballot.b32 {out}, {vote}, {ALL_LANES}");
            }
            Instruction::WarpSum { out, value } => {
                let value = self.held(value);
                emit!(self, "redux.sync.add.u32 {out}, {value}, {ALL_LANES}");
            }
            Instruction::CopyBarrierInit { barrier } => {
                emit!(self, "mbarrier.init.shared.b64 {barrier}, 1");
                emit!(self, "fence.proxy.async.shared::cta");
            }
            Instruction::BulkLoad {
                to,
                from,
                bytes,
                barrier,
            } => {
                emit!(
                    self,
                    "mbarrier.arrive.expect_tx.shared.b64 _, {barrier}, {bytes}"
                );
                let copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
                emit!(self, "{copy} {to}, {from}, {bytes}, {barrier}");
            }
            Instruction::BulkPrefetch { from, bytes } => {
                emit!(self, "cp.async.bulk.prefetch.L2.global {from}, {bytes}");
            }
            Instruction::CopyBarrierWait { barrier, parity } => {
                let done = self.temporary(Ty::Bool);
                self.label(format_args!("W{}", done.index));
                emit!(
                    self,
                    "mbarrier.try_wait.parity.shared.b64 {done}, {barrier}, {parity}"
                );
                emit!(self, "@!{done} bra W{}", done.index);
            }
            Instruction::Fault { index } => self.fault(self.program.faults[index as usize]),
        }
    }

    fn address(&mut self, address: Address) -> Address {
        let base = self.held(address.base).into();
        Address { base, ..address }
    }

    fn parameter(&mut self, out: Register, slot: usize) {
        if out.ty == Ty::Bool {
            let word = self.temporary(Ty::U32);
            self.parameter(word, slot);
            emit!(self, "setp.ne.u32 {out}, {word}, 0");
        } else {
            emit!(self, "ld.param.{} {out}, [slots+{}]", raw(out.ty), slot * 8);
        }
    }

    /// The qualifiers of a load or store, after any fence that must precede it.
    fn access(&mut self, access: Access, at: Address, loads: bool) -> String {
        match access {
            Access::Atomic(ordering) => {
                let ordering = match ordering {
                    Ordering::Relaxed => "relaxed",
                    _ => {
                        self.order_totally(ordering, at);
                        if loads { "acquire" } else { "release" }
                    }
                };
                format!(".{ordering}.{}.{}", scope(at), space(at))
            }
            Access::Plain => format!(".{}", space(at)),
        }
    }

    fn order_totally(&mut self, ordering: Ordering, at: Address) {
        if ordering == Ordering::SeqCst {
            emit!(self, "fence.sc.{}", scope(at));
        }
    }

    fn atomic(
        &mut self,
        out: Register,
        at: Address,
        update: Update,
        value: Operand,
        ordering: Ordering,
    ) {
        let at = self.address(at);
        self.order_totally(ordering, at);
        let ordering = match ordering {
            Ordering::Relaxed => "relaxed",
            Ordering::Acquire => "acquire",
            Ordering::Release => "release",
            Ordering::AcqRel | Ordering::SeqCst => "acq_rel",
        };
        let (name, suffix) = match update {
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
        let (scope, space) = (scope(at), space(at));
        emit!(
            self,
            "atom.{ordering}.{scope}.{space}.{name}.{suffix} {out}, {at}, {expected}{value}"
        );
    }

    /// The word lies in host memory, where the bus may have no atomics: so look, then write.
    fn fault(&mut self, fault: Fault) {
        let (word, seen) = (self.temporary(Ty::U64), self.temporary(Ty::U64));
        let (first, code) = (self.temporary(Ty::Bool), self.program.fault_code(fault));
        self.parameter(word, self.program.parameters);
        emit!(self, "ld.relaxed.sys.global.u64 {seen}, [{word}]");
        emit!(self, "setp.eq.u64 {first}, {seen}, 0");
        emit!(
            self,
            "@{first} st.relaxed.sys.global.u64 [{word}], {code:#x}"
        );
    }
}

fn space(at: Address) -> &'static str {
    if at.is_shared() { "shared" } else { "global" }
}

fn scope(at: Address) -> &'static str {
    if at.is_shared() { "cta" } else { "gpu" }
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
