//! Divergent barriers, and barriers after a fault.

use crate::support::*;
use std::panic::Location;
use warpkit_ir::*;
use warpkit_sim::{Failure, Kernel};

/// Threads below `split` do `low`, and the others `high`.
fn split(split: u32, low: fn(&mut Writer), high: fn(&mut Writer)) -> Kernel {
    kernel(64, |k| {
        let is_low = k.op(Op::Lt, k.thread, split);
        k.either(is_low, low, high);
    })
}

#[test]
fn a_block_waits_at_one_barrier() {
    passes(&split(64, |k| k.barrier(), |k| k.barrier()));
    for at in [5, 32] {
        finds(
            &split(at, |k| k.barrier(), |k| k.barrier()),
            "waits at the block barrier at",
        );
    }
}

#[test]
fn a_warp_waits_at_one_instruction() {
    let vote: fn(&mut Writer) = |k| _ = k.ballot(true.into());
    passes(&split(32, vote, vote));
    finds(&split(40, vote, vote), "waits at the warp instruction at");
    finds(
        &split(40, |k| k.barrier(), vote),
        "waits at the block barrier at",
    );
}

#[test]
fn no_thread_returns_before_a_barrier() {
    for at in [5, 32] {
        finds(
            &split(at, |k| k.barrier(), |_| {}),
            &format!("thread {at} has returned"),
        );
    }
}

#[test]
fn after_a_fault_barriers_go_on_and_findings_are_dropped() {
    let [first, second] = ["first", "second"].map(|cause| Fault {
        cause,
        line: Location::caller(),
    });
    let kernel = kernel(64, |k| {
        let output = k.global();
        k.in_thread(40, |k| {
            k.builder.fault(first);
            k.builder.leave(Exit::Return);
        });
        k.barrier();
        k.builder.fault(second);
        k.set(output, k.thread, int(1));
    });
    for seed in SEEDS {
        let mut buffers = [Buffer::zeros(64)];
        assert_eq!(
            run(&kernel, 1, &mut buffers, seed),
            Err(Failure::Fault(first))
        );
        assert_eq!(buffers[0].items().iter().sum::<u32>(), 63);
        let too_short = &mut [Buffer::zeros(1)];
        assert_eq!(run(&kernel, 1, too_short, seed), Err(Failure::Fault(first)));
    }
}

#[test]
fn a_counting_barrier_counts_and_orders() {
    let kernel = kernel(70, |k| {
        let (output, items) = (k.global(), k.shared(280));
        let total = k.variable(int(0));
        k.times(int(3), |k, lap| {
            k.in_thread(69, |k| k.set(items, lap, int(1000)));
            let limit = k.op(Op::Mul, lap, 25u32);
            let vote = k.op(Op::Lt, k.thread, limit);
            let count = k.produce(Ty::U32, |out| Instruction::BlockCount { out, vote });
            let item = k.get(items, lap);
            k.add_to(total, count);
            k.add_to(total, item);
        });
        k.set(output, k.thread, total.into());
    });
    gives(&kernel, 1, || [Buffer::unwritten(70)], [3075; 70]);
}
