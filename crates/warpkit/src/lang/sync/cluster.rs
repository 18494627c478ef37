//! The instructions that join the blocks of a cluster.

use super::ending::Lasting;
use crate::lang::{hardware::kernel_only, trace::*, *};
use warpkit_ir::{Address, Instruction, Operand, Space, Special, Ty};

kernel_only! {
    /// The number of blocks in a cluster, which is a constant. See [`cluster`](crate::cluster) for an example.
    fn block_count[]() -> usize = |tracer| Operand::from(tracer.builder.program().cluster_blocks).into();

    /// This block's index in its cluster, also called its rank. See [`cluster`](crate::cluster) for an example.
    fn block_index[]() -> usize = |tracer| match tracer.builder.program().cluster_blocks {
        1 => Operand::from(0usize).into(),
        _ => {
            let rank = tracer.produce(Ty::U32, |out| Instruction::Special { out, which: Special::ClusterRank });
            tracer.compute(Op::Cast, Ty::U64, &[rank]).into()
        }
    };

    /// Whether this thread has arrived and not yet waited.
    fn owes_wait[]() -> Lasting = |tracer| tracer.named_lasting("cluster arrival");

    fn cluster_arrive[]() -> () = |tracer| tracer.effect(Instruction::ClusterArrive);

    fn cluster_arrive_relaxed[]() -> () = |tracer| tracer.effect(Instruction::ClusterArriveRelaxed);

    fn cluster_wait[]() -> () = |tracer| tracer.effect(Instruction::ClusterWait);

    /// Where the cluster's block of this rank has what `pointer` points to in this one.
    fn in_block[T: Element](pointer: Ptr<T>, rank: u32) -> Ptr<T> = |tracer| {
        let ((address, shape), rank) = (tracer.open(&tracer.tree(pointer)), tracer.operand(rank));
        if Address::from(address).space() != Space::Shared {
            tracer.refuse("`map_shared` needs a slice of this block's shared memory");
        }
        let mapped = match tracer.builder.program().cluster_blocks {
            1 => address,
            _ => tracer.produce(Ty::I32, |out| Instruction::MapShared { out, address, rank }),
        };
        Tree::pointer(mapped, shape)
    };
}
