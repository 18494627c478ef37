//! Barriers at which threads arrive in one step and wait in another.

use crate::support::*;
use warpkit_ir::{Instruction::*, *};
use warpkit_sim::Kernel;

fn barrier_of(k: &mut Writer, count: u32) -> Address {
    let (barrier, count) = (k.shared(8).into(), int(count));
    k.in_thread(0, |k| k.push(BarrierInit { barrier, count }));
    k.barrier();
    barrier
}

/// The first warp hands the second ten rows through one buffer. `late` makes one consumer read
/// after it has said that the buffer is free.
fn hand_over(late: Option<u32>) -> Kernel {
    kernel(64, |k| {
        let (output, item) = (k.global(), k.shared(4));
        let (full, empty) = (barrier_of(k, 1), barrier_of(k, 32));
        let total = k.variable(int(0));
        k.times(int(10), |k, lap| {
            let parity = k.op(Op::And, lap, 1u32);
            k.in_thread(0, |k| {
                let parity = k.op(Op::Xor, parity, 1u32);
                k.push(BarrierWait {
                    barrier: empty,
                    parity,
                });
                k.set(item, int(0), lap);
                k.push(BarrierArrive { barrier: full });
            });
            let consumes = k.op(Op::Le, 32u32, k.thread);
            k.when(consumes, |k| {
                k.push(BarrierWait {
                    barrier: full,
                    parity,
                });
                let value = k.get(item, int(0));
                k.add_to(total, value);
                k.push(BarrierArrive { barrier: empty });
                if let Some(late) = late {
                    k.in_thread(late, |k| _ = k.get(item, int(0)));
                }
            });
        });
        k.set(output, k.thread, total.into());
    })
}

#[test]
fn arrivals_and_waits_order_accesses_through_many_phases() {
    gives(
        &hand_over(None),
        1,
        || [Buffer::unwritten(64)],
        (0..64).map(|it| it / 32 * 45),
    );
    finds(&hand_over(Some(40)), "race");
}

#[test]
fn a_write_races_with_the_one_reader_that_did_not_arrive() {
    let overwrite = |absent: u32| {
        kernel(96, |k| {
            let item = k.shared(4);
            k.in_thread(0, |k| k.set(item, int(0), int(1)));
            let barrier = barrier_of(k, if absent < 96 { 95 } else { 96 });
            k.get(item, int(0));
            let arrives = k.op(Op::Ne, k.thread, absent);
            k.when(arrives, |k| k.push(BarrierArrive { barrier }));
            k.in_thread(0, |k| {
                k.push(BarrierWait {
                    barrier,
                    parity: int(0),
                });
                k.set(item, int(0), int(2));
            });
        })
    };
    passes(&overwrite(96));
    for absent in [7, 45, 70] {
        finds(&overwrite(absent), &format!("thread {absent} read there"));
    }
}

#[test]
fn a_phase_needs_exactly_its_arrivals() {
    let meet = |count| {
        kernel(64, |k| {
            let barrier = barrier_of(k, count);
            k.push(BarrierArrive { barrier });
            k.barrier();
            k.push(BarrierWait {
                barrier,
                parity: int(0),
            });
        })
    };
    passes(&meet(64));
    finds(&meet(65), "deadlock");
    finds(&meet(63), "no thread has waited for its last phase");
    finds(&meet(0), "a count of 0");
}

#[test]
fn a_barrier_is_invalidated_before_its_bytes_are_used_again() {
    let reuse = |syncs: bool, invalidates: bool, next: fn(&mut Writer, Address)| {
        kernel(64, |k| {
            let barrier = barrier_of(k, 64);
            k.push(BarrierArrive { barrier });
            k.push(BarrierWait {
                barrier,
                parity: int(0),
            });
            if syncs {
                k.barrier();
            }
            k.in_thread(0, |k| {
                if invalidates {
                    k.push(BarrierInvalidate { barrier });
                }
                next(k, barrier);
            });
        })
    };
    let write: fn(&mut Writer, Address) = |k, at| k.store(at, int(1), PLAIN);
    let init: fn(&mut Writer, Address) = |k, barrier| {
        k.push(BarrierInit {
            barrier,
            count: int(1),
        })
    };
    for next in [write, init] {
        passes(&reuse(true, true, next));
        finds(&reuse(true, false, next), "has not been invalidated");
        finds(&reuse(false, true, next), "race");
    }
    finds(
        &reuse(true, true, |k, barrier| k.push(BarrierArrive { barrier })),
        "no init",
    );
}
