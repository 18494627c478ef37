//! Picks the PTX for each instruction.

use super::{Printer, emit, raw};
use crate::*;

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
                    Special::ClusterRank => "%cluster_ctarank",
                };
                emit!(self, "mov.u32 {out}, {source}");
            }
            Instruction::Load {
                ref outs,
                from,
                access,
            } => self.load(outs, from, access),
            Instruction::Store {
                ref values,
                to,
                access,
            } => self.store(values, to, access),
            Instruction::Atomic {
                out,
                at,
                update,
                value,
                ordering,
                scope,
            } => self.atomic(out, at, update, value, ordering, scope),
            Instruction::Fence(ordering, scope) => self.fence(ordering, scope),
            Instruction::BlockBarrier => emit!(self, "bar.sync 0"),
            Instruction::BlockCount { out, vote } => {
                emit!(self, "bar.red.popc.u32 {out}, 0, {vote}")
            }
            Instruction::WarpBarrier { lanes } => self.warp_barrier(lanes),
            Instruction::Shuffle {
                out,
                mode,
                value,
                by,
                lanes,
            } => self.shuffle(out, mode, value, by, lanes),
            Instruction::Ballot { out, vote, lanes } => {
                self.poll("vote.sync.ballot", out, vote, lanes)
            }
            Instruction::Match { out, value, lanes } => {
                let value = self.held(value);
                self.poll("match.any.sync", out, value.into(), lanes);
            }
            Instruction::WarpReduce { out, op, value } => self.warp_reduce(out, op, value),
            Instruction::Prefetch { from } => {
                let from = self.address(from);
                emit!(self, "prefetch.global.L2 {from}");
            }
            Instruction::AsyncLoad { to, from, bytes } => self.async_load(to, from, bytes),
            Instruction::AsyncCommit => emit!(self, "cp.async.commit_group"),
            Instruction::AsyncWait { pending } => emit!(self, "cp.async.wait_group {pending}"),
            Instruction::BarrierInit { barrier, count } => {
                let barrier = self.address(barrier);
                emit!(self, "mbarrier.init.shared.b64 {barrier}, {count}");
                self.proxy_fence();
            }
            Instruction::BarrierArrive { barrier } => {
                let barrier = self.address(barrier);
                emit!(self, "mbarrier.arrive.shared.b64 _, {barrier}");
            }
            Instruction::BarrierWait { barrier, parity } => self.barrier_wait(barrier, parity),
            Instruction::BarrierInvalidate { barrier } => {
                let barrier = self.address(barrier);
                emit!(self, "mbarrier.inval.shared.b64 {barrier}");
            }
            Instruction::ProxyFence => self.proxy_fence(),
            Instruction::BulkLoad {
                to,
                from,
                bytes,
                barrier,
            } => self.bulk_load(to, from, bytes, barrier),
            Instruction::BulkStore { to, from, bytes } => self.bulk_store(to, from, bytes),
            Instruction::BulkStoreWait => emit!(self, "cp.async.bulk.wait_group 0"),
            Instruction::BulkPrefetch { from, bytes } => {
                let from = self.address(from);
                emit!(self, "cp.async.bulk.prefetch.L2.global {from}, {bytes}");
            }
            Instruction::MapShared { out, address, rank } => {
                let address = self.held(address);
                emit!(self, "mapa.shared::cluster.u32 {out}, {address}, {rank}");
            }
            // Without `.aligned`, lanes may come here apart, or have ended.
            Instruction::ClusterArrive => emit!(self, "barrier.cluster.arrive.release"),
            Instruction::ClusterArriveRelaxed => emit!(self, "barrier.cluster.arrive.relaxed"),
            Instruction::ClusterWait => emit!(self, "barrier.cluster.wait.acquire"),
            Instruction::Fault { index } => self.fault(self.program.faults[index as usize]),
        }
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
