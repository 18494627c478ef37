//! Threads that spin, and those that do so for ever.

use crate::support::*;
use warpkit_ir::*;
use warpkit_sim::Kernel;

const BLOCKS: u32 = 100;

/// Lane `l` of tile `t` waits for lane `l` of the tile before, and then publishes `t + 1`.
fn chain(tiles_by_ticket: bool) -> Kernel {
    kernel(32, |k| {
        let (status, tickets) = (k.global(), k.global());
        let tile = k.variable(k.block);
        if tiles_by_ticket {
            k.in_thread(0, |k| {
                let ticket = k.atomic(tickets.into(), Update::Add, int(1));
                k.assign(tile, ticket);
            });
        }
        let tile = k.shuffle(Shuffle::Index, tile.into(), int(0));
        let column = k.item(status, k.thread, 4 * BLOCKS).base;
        let (prefix, has_predecessor) = (k.variable(int(1)), k.op(Op::Ne, tile, 0u32));
        k.when(has_predecessor, |k| {
            let before = k.op(Op::Sub, tile, 1u32);
            let from = k.item(column, before, 4);
            let value = k.await_flag(from);
            k.add_to(prefix, value);
        });
        // Lanes publish at different times, so their successors spin for different times.
        k.times(k.thread, |k, _| _ = k.load(Ty::U32, tickets.into(), ATOMIC));
        let to = k.item(column, tile, 4);
        k.store(to, prefix.into(), ATOMIC);
    })
}

fn chain_buffers() -> [Buffer; 2] {
    [Buffer::zeros(32 * BLOCKS as usize), Buffer::zeros(1)]
}

#[test]
fn a_look_back_chain_ends_under_every_seed() {
    gives(
        &chain(true),
        BLOCKS,
        chain_buffers,
        (0..32).flat_map(|_| 1..=BLOCKS),
    );
}

#[test]
fn waiting_for_a_block_that_has_not_started_is_a_deadlock() {
    for seed in SEEDS {
        let outcome = run(&chain(false), BLOCKS, &mut chain_buffers(), seed);
        let finding = finding(outcome, "cannot start until a resident block ends");
        assert_eq!(finding.line.file(), file!());
    }
}

#[test]
fn a_lane_may_wait_for_one_that_comes_later() {
    let kernel = kernel(40, |k| {
        let flags = k.global();
        let mine = k.item(flags, k.thread, 4);
        let next = k.await_flag(mine.plus(4));
        let value = k.op(Op::Add, next, 1u32);
        k.store(mine, value, ATOMIC);
    });
    let flags = || [Buffer::of((0..=40).map(|at| u32::from(at == 40)))];
    gives(&kernel, 1, flags, (1..=41).rev());
}

#[test]
fn lanes_take_turns_at_a_lock() {
    let count_under_lock = |unlocks: bool| {
        kernel(40, |k| {
            let lock = Address::from(k.global());
            k.repeat(|k| {
                let old = k.atomic(lock, Update::SwapIf(int(0)), int(1));
                k.op(Op::Ne, old, 0u32)
            });
            let count = k.load(Ty::U32, lock.plus(4), PLAIN);
            let count = k.op(Op::Add, count, 1u32);
            k.store(lock.plus(4), count, PLAIN);
            k.store(lock, int((!unlocks).into()), ATOMIC);
        })
    };
    gives(&count_under_lock(true), 3, || [Buffer::zeros(2)], [0, 120]);
    finds(&count_under_lock(false), "deadlock");
}

#[test]
fn a_spin_through_barriers_and_shared_memory_is_a_deadlock() {
    let kernel = kernel(64, |k| {
        let (flag, relay) = (k.global().into(), k.shared(4));
        k.repeat(|k| {
            k.in_thread(0, |k| {
                k.set(relay, int(0), int(7));
                let value = k.load(Ty::U32, flag, ATOMIC);
                k.set(relay, int(0), value);
            });
            k.barrier();
            let value = k.get(relay, int(0));
            k.barrier();
            k.op(Op::Eq, value, 0u32)
        });
    });
    gives(&kernel, 1, || [Buffer::of([1])], [1]);
    finds(&kernel, "deadlock");
}

#[test]
fn a_long_loop_of_atomic_loads_is_no_deadlock() {
    let kernel = kernel(33, |k| {
        let flag = k.global().into();
        k.in_thread(5, |k| {
            k.times(int(100_000), |k, _| _ = k.load(Ty::U32, flag, ATOMIC));
            k.store(flag, int(1), ATOMIC);
        });
        k.await_flag(flag);
    });
    gives(&kernel, 1, || [Buffer::zeros(1)], [1]);
}

/// Where a spinning thread counts its laps.
#[derive(Clone, Copy)]
enum Counter {
    Register,
    Shared,
    Global,
}

/// Spins until a flag is set, or else until it has counted to `limit`.
fn counting_spin(counter: Counter, limit: Option<u32>) -> Kernel {
    kernel(2, |k| {
        let (words, laps) = (k.global(), k.variable(int(0)));
        let base = if matches!(counter, Counter::Shared) {
            k.shared(8)
        } else {
            words
        };
        let mine = k.item(base, k.thread, 4);
        k.store(mine, int(0), PLAIN);
        k.repeat(|k| {
            let flag = k.load(
                Ty::U32,
                Address::from(words).plus(8),
                ordered(Ordering::Relaxed),
            );
            let count = match counter {
                Counter::Register => laps.into(),
                Counter::Shared => k.load(Ty::U32, mine, PLAIN),
                Counter::Global => k.atomic_as(
                    mine,
                    Update::Add,
                    int(1),
                    (Ordering::Relaxed, Scope::Device),
                ),
            };
            let next = k.op(Op::Add, count, 1u32);
            k.assign(laps, next);
            if matches!(counter, Counter::Shared) {
                k.store(mine, next, PLAIN);
            }
            let (is_clear, has_time) = (
                k.op(Op::Eq, flag, 0u32),
                limit.map(|it| k.op(Op::Lt, laps, it)),
            );
            k.op(Op::And, is_clear, has_time.unwrap_or(true.into()))
        });
        k.set(words, k.thread, laps.into());
    })
}

#[test]
fn a_counter_frees_a_spin_only_if_it_steers() {
    for counter in [Counter::Register, Counter::Shared, Counter::Global] {
        let mut buffers = [Buffer::zeros(3)];
        finding(
            run(&counting_spin(counter, None), 1, &mut buffers, 0),
            "deadlock",
        );
        run(&counting_spin(counter, Some(500_000)), 1, &mut buffers, 0).unwrap();
        assert_eq!(buffers[0].items(), [500_000, 500_000, 0]);
    }
}

#[test]
fn a_counter_that_will_reach_a_flag_is_no_deadlock() {
    let kernel = kernel(1, |k| {
        let (flag, laps) = (k.global().into(), k.variable(int(0)));
        k.repeat(|k| {
            k.add_to(laps, int(1));
            let high = k.op(Op::Shr, laps, 17u32);
            k.store(flag, high, PLAIN);
            let value = k.load(Ty::U32, flag, PLAIN);
            k.op(Op::Eq, value, 0u32)
        });
    });
    gives(&kernel, 1, || [Buffer::zeros(1)], [1]);
}

#[test]
fn the_seed_alone_decides_the_schedule() {
    let kernel = kernel(96, |k| {
        let (order, tickets) = (k.global(), k.global());
        let ticket = k.atomic(tickets.into(), Update::Add, int(1));
        let first = k.op(Op::Mul, k.block, 96u32);
        let index = k.op(Op::Add, first, k.thread);
        k.set(order, ticket, index);
    });
    let order = |seed| {
        let mut buffers = [Buffer::unwritten(960), Buffer::zeros(1)];
        run(&kernel, 10, &mut buffers, seed).unwrap();
        buffers[0].items().to_vec()
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(2));
}
