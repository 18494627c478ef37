//! Races in global memory, and what atomics and fences order.

use crate::support::*;
use warpkit_ir::{
    Instruction::{Fence, WarpBarrier},
    Ordering::*,
    Scope::{Block, Cluster, Device, System},
    *,
};
use warpkit_sim::Kernel;

#[test]
fn threads_race_in_global_memory_unless_a_barrier_holds_both() {
    let exchange = |distance: u32, between| {
        kernel(64, |k| {
            let items = k.global();
            let first = k.op(Op::Mul, k.block, 64u32);
            let index = k.op(Op::Add, first, k.thread);
            k.set(items, index, int(0));
            k.push(between);
            let partner = k.op(Op::Xor, index, distance);
            k.get(items, partner);
        })
    };
    passes_in(&exchange(0, Fence(SeqCst, Device)), 4);
    passes_in(&exchange(1, WarpBarrier { lanes: 32 }), 4);
    passes_in(&exchange(32, Instruction::BlockBarrier), 4);
    finds_in(&exchange(1, Fence(SeqCst, Device)), 4, "no barrier between");
    finds_in(
        &exchange(32, WarpBarrier { lanes: 32 }),
        4,
        "no barrier between",
    );
    finds_in(
        &exchange(64, Instruction::BlockBarrier),
        4,
        "nothing to order them",
    );
}

#[test]
fn blocks_race_though_one_has_ended_and_both_write_the_same() {
    let mut first_line = 0;
    let kernel = kernel(1, |k| {
        let items = k.global();
        k.in_block(0, |k| k.set(items, int(9), int(0)));
        first_line = line!() - 1;
        k.in_block(500, |k| k.set(items, int(9), int(0)));
    });
    passes_in(&kernel, 500);
    let finding = finds_in(
        &kernel,
        501,
        &format!(
            "thread 0 of block 0 wrote there at {}:{first_line} ",
            file!()
        ),
    );
    assert_eq!(finding.line.line(), first_line + 2);
}

#[test]
fn global_races_are_exact_to_the_byte() {
    let word_and_byte = |byte| {
        kernel(1, |k| {
            let at = Address::from(k.global());
            k.in_block(0, |k| k.store(at, Operand::of(Ty::U64, 1), PLAIN));
            k.in_block(1, |k| _ = k.load(Ty::U8, at.plus(byte), PLAIN));
        })
    };
    passes_in(&word_and_byte(8), 2);
    finds_in(&word_and_byte(7), 2, "race");
}

/// One side of a message: the flag's access, and any fence beside it.
#[derive(Clone, Copy)]
struct Side(Ordering, Scope, Option<(Ordering, Scope)>);

const RELAXED: Side = Side(Relaxed, Device, None);
const RELEASE: Side = Side(Release, Device, None);
const ACQUIRE: Side = Side(Acquire, Device, None);

fn fenced(ordering: Ordering, scope: Scope) -> Side {
    Side(Relaxed, Device, Some((ordering, scope)))
}

/// Thread 0 of block 0 sends its block's items to the block `to`, in clusters of two.
fn message(to: u32, sender: Side, receiver: Side) -> Kernel {
    kernel(64, |k| {
        k.builder.set_cluster_blocks(2);
        let items = k.global();
        let flag = Address::from(items).plus(1020);
        let fence = |k: &mut Writer, side: Side| {
            side.2
                .into_iter()
                .for_each(|(ordering, scope)| k.push(Fence(ordering, scope)))
        };
        k.in_block(0, |k| {
            k.set(items, k.thread, int(1));
            k.barrier();
            k.in_thread(0, |k| {
                fence(k, sender);
                k.store(flag, int(1), Access::Atomic(sender.0, sender.1));
            });
        });
        k.in_block(to, |k| {
            k.in_thread(63, |k| {
                k.await_flag_as(flag, Access::Atomic(receiver.0, receiver.1));
                fence(k, receiver);
            });
            k.barrier();
            k.get(items, k.thread);
        });
    })
}

#[test]
fn a_message_needs_a_release_and_an_acquire() {
    for sender in [RELEASE, fenced(Release, System), Side(SeqCst, System, None)] {
        for receiver in [ACQUIRE, fenced(Acquire, Device), fenced(SeqCst, Device)] {
            passes_in(&message(2, sender, receiver), 4);
        }
        finds_in(
            &message(2, sender, RELAXED),
            4,
            "the likely cause is a missing acquire at",
        );
        finds_in(
            &message(2, sender, fenced(Release, Device)),
            4,
            "is a missing acquire",
        );
    }
    for receiver in [ACQUIRE, fenced(Acquire, Device)] {
        let finding = finds_in(
            &message(2, RELAXED, receiver),
            4,
            "the likely cause is a missing release at",
        );
        assert!(!finding.cause.contains("acquire"));
    }
    finds_in(&message(2, RELAXED, RELAXED), 4, "and a missing acquire");
}

#[test]
fn each_scope_must_include_the_other_thread() {
    for (to, enough, too_narrow) in [(1, Cluster, Block), (2, Device, Cluster)] {
        let check = |kernel: &dyn Fn(Scope) -> Kernel, words| {
            passes_in(&kernel(enough), 4);
            finds_in(&kernel(too_narrow), 4, words);
        };
        check(
            &|scope| message(to, Side(Release, scope, None), ACQUIRE),
            "is too narrow",
        );
        check(
            &|scope| message(to, RELEASE, Side(Acquire, scope, None)),
            "is too narrow",
        );
        check(
            &|scope| message(to, fenced(Release, scope), ACQUIRE),
            "too narrow a scope",
        );
        check(
            &|scope| message(to, RELEASE, fenced(Acquire, scope)),
            "too narrow a scope",
        );
    }
    passes_in(&message(0, Side(Release, Block, None), ACQUIRE), 4);
}

#[test]
fn a_release_covers_only_what_came_before() {
    let kernel = kernel(1, |k| {
        let item = Address::from(k.global());
        k.in_block(0, |k| {
            k.store(item.plus(4), int(1), ATOMIC);
            k.store(item, int(1), PLAIN);
        });
        k.in_block(1, |k| {
            k.await_flag(item.plus(4));
            k.load(Ty::U32, item, PLAIN);
        });
    });
    assert!(!finds_in(&kernel, 2, "race").cause.contains("likely"));
}

/// Each thread posts an item and takes a ticket, and the last reads all the items.
fn last_one_reads(in_shared: bool, threads: u32, blocks: u32, ordering: Ordering) -> Kernel {
    kernel(threads as usize, |k| {
        let items = if in_shared {
            k.shared(1024)
        } else {
            k.global()
        };
        let counter = Address::from(items).plus(1020);
        if in_shared {
            k.in_thread(0, |k| k.store(counter, int(0), PLAIN));
            k.barrier();
        }
        let first = k.op(Op::Mul, k.block, threads);
        let index = k.op(Op::Add, first, k.thread);
        k.set(items, index, index);
        let ticket = k.atomic_as(counter, Update::Add, int(1), (ordering, Device));
        let is_last = k.op(Op::Eq, ticket, threads * blocks - 1);
        k.when(is_last, |k| {
            k.times(int(threads * blocks), |k, index| _ = k.get(items, index));
            k.store(counter, int(0), PLAIN);
        });
    })
}

#[test]
fn updates_continue_a_release_sequence() {
    for (in_shared, threads, blocks) in [(false, 1, 200), (false, 40, 6), (true, 200, 1)] {
        let kernel = |ordering| last_one_reads(in_shared, threads, blocks, ordering);
        passes_in(&kernel(AcqRel), blocks);
        finds_in(&kernel(Release), blocks, "is a missing acquire");
        finds_in(&kernel(Acquire), blocks, "is a missing release");
    }
}

#[test]
fn a_store_ends_a_release_sequence() {
    let relay = |by_update: bool| {
        kernel(1, |k| {
            let item = Address::from(k.global());
            let (flag, done) = (item.plus(4), item.plus(8));
            k.in_block(0, |k| {
                k.store(item, int(1), PLAIN);
                k.store(flag, int(1), ordered(Release));
            });
            k.in_block(1, |k| {
                k.await_flag_as(flag, ordered(Relaxed));
                match by_update {
                    true => _ = k.atomic_as(flag, Update::Add, int(1), (Relaxed, Device)),
                    false => k.store(flag, int(2), ordered(Relaxed)),
                }
                k.store(done, int(1), ordered(Relaxed));
            });
            k.in_block(2, |k| {
                k.await_flag_as(done, ordered(Relaxed));
                k.load(Ty::U32, flag, ordered(Acquire));
                k.load(Ty::U32, item, PLAIN);
            });
        })
    };
    passes_in(&relay(true), 3);
    finds_in(&relay(false), 3, "race");
}

#[test]
fn knowledge_passes_along_a_long_chain_of_blocks() {
    const BLOCKS: u32 = 20_000;
    let kernel = kernel(2, |k| {
        let (total, flags) = (k.global(), k.global());
        let tile = k.variable(int(0));
        k.in_thread(0, |k| {
            let ticket = k.atomic_as(
                Address::from(total).plus(4),
                Update::Add,
                int(1),
                (Relaxed, Device),
            );
            let flag = k.item(flags, ticket, 4);
            k.await_flag_as(flag, ordered(Acquire));
            k.assign(tile, ticket);
        });
        k.push(WarpBarrier { lanes: 2 });
        k.in_thread(1, |k| {
            let sum = k.get(total, int(0));
            let sum = k.op(Op::Add, sum, 1u32);
            k.set(total, int(0), sum);
        });
        k.push(WarpBarrier { lanes: 2 });
        k.in_thread(0, |k| {
            let flag = k.item(flags, tile.into(), 4);
            k.store(flag.plus(4), int(1), ordered(Release));
        });
    });
    let mut buffers = [
        Buffer::zeros(2),
        Buffer::of((0..=BLOCKS).map(|it| u32::from(it == 0))),
    ];
    run(&kernel, BLOCKS, &mut buffers, 0).unwrap();
    assert_eq!(buffers[0].items(), [BLOCKS; 2]);
}
