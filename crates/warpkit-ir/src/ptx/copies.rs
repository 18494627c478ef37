//! Copies that go on while threads do other work, and the split barriers that wait for them.

use super::{Printer, emit};
use crate::*;

impl Printer<'_> {
    pub(super) fn async_load(&mut self, to: Address, from: Address, bytes: u32) {
        // Only the widest copy can pass by the L1 cache.
        let cache = if bytes == 16 { "cg" } else { "ca" };
        let (to, from) = (self.address(to), self.address(from));
        emit!(self, "cp.async.{cache}.shared.global {to}, {from}, {bytes}");
    }

    pub(super) fn bulk_load(
        &mut self,
        to: Address,
        from: Address,
        bytes: Operand,
        barrier: Address,
    ) {
        let [to, from, barrier] = [to, from, barrier].map(|it| self.address(it));
        emit!(
            self,
            "mbarrier.arrive.expect_tx.shared.b64 _, {barrier}, {bytes}"
        );
        let copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";
        emit!(self, "{copy} {to}, {from}, {bytes}, {barrier}");
    }

    pub(super) fn bulk_store(&mut self, to: Address, from: Address, bytes: Operand) {
        let (to, from) = (self.address(to), self.address(from));
        emit!(
            self,
            "cp.async.bulk.global.shared::cta.bulk_group {to}, {from}, {bytes}"
        );
        emit!(self, "cp.async.bulk.commit_group");
    }

    pub(super) fn proxy_fence(&mut self) {
        emit!(self, "fence.proxy.async.shared::cta");
    }

    pub(super) fn barrier_wait(&mut self, barrier: Address, parity: Operand) {
        let (barrier, done) = (self.address(barrier), self.temporary(Ty::Bool));
        self.label(format_args!("W{}", done.index));
        emit!(
            self,
            "mbarrier.try_wait.parity.shared.b64 {done}, {barrier}, {parity}"
        );
        emit!(self, "@!{done} bra W{}", done.index);
    }
}
