//! Bulk copies and their barriers.

use crate::support::*;
use warpkit_ir::*;
use warpkit_sim::Kernel;

#[derive(Clone, Copy, PartialEq)]
enum Bug {
    None,
    NoInit,
    NoBarrierAfterInit,
    OnlyOneWaits,
    NoBarrierBeforeRefill,
    NoProxyFence,
    StaleParity,
    NoCopy,
    OddSize,
}

fn start_copy(k: &mut Writer, to: Operand, from: Address, bytes: u32, barrier: Address) {
    let (to, bytes) = (to.into(), bytes.into());
    k.push(Instruction::BulkLoad {
        to,
        from,
        bytes,
        barrier,
    });
}

/// Reverses each of four tiles of 64 items in place, through one buffer.
fn reverse_tiles(bug: Bug) -> Kernel {
    kernel(64, |k| {
        let (items, tile, barrier) = (k.global(), k.shared(256), k.shared(8).into());
        if bug != Bug::NoInit {
            k.in_thread(0, |k| {
                k.push(Instruction::BarrierInit {
                    barrier,
                    count: int(1),
                })
            });
        }
        if bug != Bug::NoBarrierAfterInit {
            k.barrier();
        }
        k.times(int(4), |k, lap| {
            let from = k.item(items, lap, 256);
            let bytes = if bug == Bug::OddSize { 248 } else { 256 };
            if bug != Bug::NoCopy {
                k.in_thread(0, |k| start_copy(k, tile, from, bytes, barrier));
            }
            let parity = k.op(Op::And, lap, u32::from(bug != Bug::StaleParity));
            let wait = |k: &mut Writer| k.push(Instruction::BarrierWait { barrier, parity });
            match bug {
                Bug::OnlyOneWaits => k.in_thread(0, wait),
                _ => wait(k),
            }
            let mirror = k.op(Op::Xor, k.thread, 63u32);
            let value = k.get(tile, mirror);
            k.set(from.base, k.thread, value);
            if bug != Bug::NoProxyFence {
                k.push(Instruction::ProxyFence);
            }
            if bug != Bug::NoBarrierBeforeRefill {
                k.barrier();
            }
        });
    })
}

#[test]
fn a_correct_pipeline_passes() {
    let expected = (0..256).map(|it| it ^ 63);
    gives(
        &reverse_tiles(Bug::None),
        1,
        || [Buffer::of(0..256)],
        expected,
    );
}

#[test]
fn each_bug_in_the_pipeline_is_found() {
    for (bug, words) in [
        (Bug::NoInit, "init"),
        (Bug::NoBarrierAfterInit, "init"),
        (Bug::NoBarrierBeforeRefill, "starts a bulk copy into"),
        (Bug::NoProxyFence, "missing proxy fence"),
        (Bug::NoCopy, "deadlock"),
        (Bug::OddSize, "misaligned"),
    ] {
        finds(&reverse_tiles(bug), words);
    }
    // The schedule decides which check meets these first.
    finds(&reverse_tiles(Bug::OnlyOneWaits), "shared memory");
    finds(&reverse_tiles(Bug::StaleParity), "copy");
}

#[test]
fn a_copy_reads_its_source() {
    let kernel = reverse_tiles(Bug::None);
    finding(
        run(&kernel, 1, &mut [Buffer::unwritten(256)], 0),
        "unwritten",
    );
    finding(
        run(&kernel, 1, &mut [Buffer::zeros(255)], 0),
        "out of bounds",
    );
}

/// Thread 0 starts `copies` copies and may wait. After a block barrier, all may read.
fn copy_then_barrier(copies: usize, waits: bool, reads: bool) -> Kernel {
    kernel(64, |k| {
        let (from, tile, barrier) = (k.global().into(), k.shared(256), k.shared(8).into());
        k.in_thread(0, |k| {
            k.push(Instruction::BarrierInit {
                barrier,
                count: int(1),
            });
            (0..copies).for_each(|_| start_copy(k, tile, from, 256, barrier));
            if waits {
                let parity = int(0);
                k.push(Instruction::BarrierWait { barrier, parity });
            }
        });
        k.barrier();
        if reads {
            k.get(tile, k.thread);
        }
    })
}

#[test]
fn a_block_barrier_passes_on_one_threads_wait() {
    gives(
        &copy_then_barrier(1, true, true),
        1,
        || [Buffer::of(0..64)],
        0..64,
    );
    finds(&copy_then_barrier(1, false, true), "without having waited");
}

#[test]
fn every_copy_is_waited_for() {
    finds(&copy_then_barrier(1, false, false), "no thread waited");
    finds(&copy_then_barrier(2, true, false), "bulk copy");
}

#[test]
fn the_source_stays_unwritten_from_the_start_of_the_launch_until_the_wait() {
    let write_at = |moment| {
        kernel(1, |k| {
            let (from, tile, barrier) =
                (Address::from(k.global()), k.shared(256), k.shared(8).into());
            let (to, bytes, parity) = (tile.into(), int(256), int(0));
            k.push(Instruction::BarrierInit {
                barrier,
                count: int(1),
            });
            let write = |k: &mut Writer, now| {
                if moment == now {
                    k.store(from.plus(252), int(0), PLAIN)
                }
            };
            write(k, 0);
            k.push(Instruction::BulkLoad {
                to,
                from,
                bytes,
                barrier,
            });
            write(k, 1);
            k.push(Instruction::BarrierWait { barrier, parity });
            write(k, 2);
        })
    };
    finds(&write_at(0), "only the end of a launch orders that");
    finds(&write_at(1), "without having waited for the bulk copy");
    passes_in(&write_at(2), 1);
}

/// Threads fill a tile of two pages, and thread 0 stores it. Each letter of `script` is a step.
fn store_tile(script: &str) -> Kernel {
    kernel(64, |k| {
        let (output, tile) = (k.global(), k.shared(8192));
        let (to, from, bytes) = (output.into(), tile.into(), int(8192));
        for step in script.chars() {
            match step {
                'w' => k.times(int(32), |k, row| {
                    let first = k.op(Op::Mul, row, 64u32);
                    let index = k.op(Op::Add, first, k.thread);
                    k.set(tile, index, index);
                }),
                'f' => k.push(Instruction::ProxyFence),
                'F' => k.in_thread(0, |k| k.push(Instruction::ProxyFence)),
                '|' => k.barrier(),
                'S' => k.in_thread(0, |k| k.push(Instruction::BulkStore { to, from, bytes })),
                'W' => k.in_thread(0, |k| k.push(Instruction::BulkStoreWait)),
                _ => k.in_thread(63, |k| _ = k.get(output, int(2047))),
            }
        }
    })
}

#[test]
fn a_bulk_store_follows_a_proxy_fence_and_is_waited_for() {
    let output = || [Buffer::unwritten(2048)];
    for script in ["wf|SW", "w|FSW", "wf|SW|rwf|SW"] {
        gives(&store_tile(script), 1, output, 0..2048);
    }
    for (script, words) in [
        ("w|SW", "missing proxy fence"),
        ("wF|SW", "missing proxy fence"),
        ("fw|SW", "missing proxy fence"),
        ("wf|S", "no thread waited"),
        ("wf|S|w|W", "without having waited for the bulk copy"),
        ("wf|S|r|W", "without having waited for the bulk copy"),
        ("wf|S|Wr", "race"),
    ] {
        for seed in SEEDS {
            finding(run(&store_tile(script), 1, &mut output(), seed), words);
        }
    }
}
