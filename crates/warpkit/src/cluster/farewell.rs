//! Keeping a block's shared memory alive for as long as another block may read it.
//!
//! An access to a block that has ended traps, and safe code can end a whole block at any point. So
//! its last thread stays until it has heard from the last thread of every other block.

use super::{block_count, sync};
use crate::{
    Atomic, block, device,
    lang::{Element, Ptr, trace::*, twins},
    sync::{Scope, cluster::in_block, ending::at_thread_end},
};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use warpkit_ir::{Access, Address, Instruction, Operand, Ordering};

/// Makes no block of the cluster end before all are about to.
pub fn end_together() {
    unreachable!("a cluster's size is asked first, which only a kernel can do")
}

twins! {
    pub fn end_together[]() -> () {
        if !with(|tracer| tracer.is_first("cluster farewell")) {
            return unit();
        }
        let counters = Val::record(|tracer| tracer.at_thread_start(zeroed_counters));
        at_thread_end(say_farewell::device_twin, counters)
    }
}

/// Two counters: of this block's threads that have ended, and of the blocks that are about to.
fn zeroed_counters(tracer: &mut Tracer) -> Tree {
    let start = tracer.builder.shared(8, 4, tracer.line);
    for offset in [0, 4] {
        tracer.push(Instruction::Store {
            values: [Operand::from(0u32)][..].into(),
            to: Address::from(start).plus(offset),
            access: Access::Atomic(Ordering::Relaxed, warpkit_ir::Scope::Cluster),
        });
    }
    tracer.push(Instruction::BlockBarrier);
    Tree::pointer(start, u32::shape())
}

#[device]
#[allow(dead_code, reason = "only its twin is called")]
fn say_farewell(counters: Ptr<Atomic<u32>>) {
    // SAFETY: there are two.
    let (threads, blocks) = unsafe { (counters.get(0), counters.get(1)) };
    if threads.scoped(Scope::Block).fetch_add(1, AcqRel) as usize != block::thread_count() - 1 {
        return;
    }
    sync();
    #[unroll]
    for rank in 0..block_count() as u32 {
        // SAFETY: the barrier shows that the block has started, and it cannot end without this count.
        unsafe { in_block(counters, rank).get(1) }.fetch_add(1, Release);
    }
    // The blocks that are still at work need this thread at each of their barriers.
    while blocks.load(Acquire) as usize != block_count() {
        sync();
    }
}
