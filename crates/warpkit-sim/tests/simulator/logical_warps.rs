//! Warp instructions for groups of fewer lanes, and those that a whole warp reduces by.

use crate::support::*;
use warpkit_ir::*;

const WIDTHS: [u32; 6] = [1, 2, 4, 8, 16, 32];

/// Asserts what each thread gets from `instruction`, which its group runs once more than the one before.
#[track_caller]
fn each_gets(
    lanes: u32,
    instruction: impl Fn(&mut Writer, Register) -> Instruction,
    expected: impl Fn(u32) -> u32,
) {
    let kernel = kernel(64, |k| {
        let (output, out) = (k.global(), k.variable(int(0)));
        let laps = k.op(Op::Div, k.thread, lanes);
        let is_odd = k.op(Op::And, laps, 1u32);
        let is_odd = k.op(Op::Eq, is_odd, 1u32);
        let work = |k: &mut Writer| {
            k.times(laps, |k, _| {
                let instruction = instruction(k, out);
                k.push(instruction);
            })
        };
        k.either(is_odd, work, work);
        k.set(output, k.thread, out.into());
    });
    gives(
        &kernel,
        1,
        || [Buffer::unwritten(64)],
        (0..64).map(expected),
    );
}

#[test]
fn shuffles_stay_within_their_group() {
    for lanes in WIDTHS {
        for mode in [Shuffle::Index, Shuffle::Up, Shuffle::Down, Shuffle::Xor] {
            let shuffle = |k: &mut Writer, out| Instruction::Shuffle {
                out,
                mode,
                value: k.thread,
                by: int(5),
                lanes,
            };
            each_gets(lanes, shuffle, |thread| {
                let lane = thread % lanes;
                let source = match mode {
                    Shuffle::Index => 5 % lanes,
                    Shuffle::Up => lane.wrapping_sub(5),
                    Shuffle::Down => lane + 5,
                    Shuffle::Xor => lane ^ (5 % lanes),
                };
                if source < lanes {
                    thread - lane + source
                } else {
                    thread
                }
            });
        }
    }
}

#[test]
fn ballots_and_matches_count_from_the_first_lane_of_their_group() {
    for lanes in WIDTHS {
        let bits = |thread: u32, rest: u32| {
            let chosen = (0..lanes).filter(|lane| (thread / lanes * lanes + lane) % 3 == rest);
            chosen.map(|lane| 1 << lane).sum()
        };
        let ballot = |k: &mut Writer, out| {
            let rest = k.op(Op::Rem, k.thread, 3u32);
            let vote = k.op(Op::Eq, rest, 0u32);
            Instruction::Ballot { out, vote, lanes }
        };
        each_gets(lanes, ballot, |thread| bits(thread, 0));
        let matching = |k: &mut Writer, out| {
            let value = k.op(Op::Rem, k.thread, 3u32);
            Instruction::Match { out, value, lanes }
        };
        each_gets(lanes, matching, |thread| bits(thread, thread % 3));
    }
}

#[test]
fn a_warp_reduces_by_each_operation() {
    for (op, ty, expected) in [
        (Op::Add, Ty::I32, 400),
        (Op::Min, Ty::I32, -3),
        (Op::Min, Ty::U32, 0),
        (Op::Max, Ty::I32, 28),
        (Op::Max, Ty::U32, -1),
        (Op::And, Ty::U32, 0),
        (Op::Or, Ty::U32, -1),
        (Op::Xor, Ty::U32, -32),
    ] {
        let kernel = kernel_for(Target::Ampere, 32, |k| {
            let (output, value) = (k.global(), k.op(Op::Sub, k.thread, 3u32));
            let value = k.compute(Op::Bitcast, ty, &[value]);
            let total = k.produce(ty, |out| Instruction::WarpReduce { out, op, value });
            k.set(output, k.thread, total);
        });
        gives(
            &kernel,
            1,
            || [Buffer::unwritten(32)],
            [expected as u32; 32],
        );
    }
}

#[test]
fn a_group_may_not_diverge_within_itself() {
    let split_at = |split: u32| {
        kernel(32, |k| {
            let is_low = k.op(Op::Lt, k.thread, split);
            let sync = |k: &mut Writer| k.push(Instruction::WarpBarrier { lanes: 8 });
            k.either(is_low, sync, sync);
        })
    };
    passes(&split_at(16));
    finds(
        &split_at(20),
        "thread 16 of block 0 waits at this warp instruction, but thread 20",
    );
}

#[test]
fn a_barrier_orders_only_its_group() {
    let exchange = |lanes: u32, distance: u32| {
        kernel(64, |k| {
            let items = k.shared(256);
            k.set(items, k.thread, k.thread);
            k.push(Instruction::WarpBarrier { lanes: 32 });
            k.set(items, k.thread, k.thread);
            k.push(Instruction::WarpBarrier { lanes });
            let partner = k.op(Op::Xor, k.thread, distance);
            k.get(items, partner);
        })
    };
    for lanes in &WIDTHS[..5] {
        passes(&exchange(*lanes, lanes - 1));
        finds(&exchange(*lanes, *lanes), "race");
    }
}
