//! Divergence, the reuse of rows, and warp instructions.

use crate::support::*;
use warpkit_ir::*;

#[test]
fn every_thread_of_every_block_runs_once() {
    for threads in [1, 31, 33, 100, 1024] {
        let kernel = kernel(threads as usize, |k| {
            let output = k.global();
            let first = k.op(Op::Mul, k.block, threads);
            let index = k.op(Op::Add, first, k.thread);
            let at = k.item(output, index, 4);
            k.atomic(at, Update::Add, index);
        });
        let len = threads * 40;
        gives(&kernel, 40, || [Buffer::zeros(len as usize)], 0..len);
        gives(&kernel, 0, || [Buffer::zeros(1)], [0]);
    }
}

#[test]
fn lanes_keep_their_values_through_divergent_loops() {
    let kernel = kernel(70, |k| {
        let output = k.global();
        let (value, steps) = (k.op(Op::Add, k.thread, 2u32), k.variable(int(0)));
        let value = k.variable(value);
        let before_loop = k.op(Op::Mul, k.thread, 1000u32);
        k.repeat(|k| {
            let bit = k.op(Op::And, value, 1u32);
            let is_odd = k.op(Op::Ne, bit, 0u32);
            let grow = |k: &mut Writer| {
                let tripled = k.op(Op::Mul, value, 3u32);
                k.assign(value, tripled);
                k.add_to(value, int(1));
            };
            k.either(is_odd, grow, |k| {
                let half = k.op(Op::Shr, value, 1u32);
                k.assign(value, half);
            });
            k.add_to(steps, int(1));
            k.op(Op::Ne, value, 1u32)
        });
        k.add_to(steps, before_loop);
        k.set(output, k.thread, steps.into());
    });
    let next = |&n: &u32| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 }).filter(|&n| n != 1);
    let steps = |start| std::iter::successors(Some(start), next).count() as u32;
    let expected = (0..70).map(|thread| thread * 1000 + steps(thread + 2));
    gives(&kernel, 1, || [Buffer::unwritten(70)], expected);
}

#[test]
fn a_value_first_written_late_in_a_loop_survives_the_lap() {
    let kernel = kernel(32, |k| {
        let output = k.global();
        let (previous, total) = (k.builder.register(Ty::U32), k.variable(int(0)));
        k.times(int(4), |k, lap| {
            let across_pause = k.op(Op::Add, lap, 77u32);
            k.barrier();
            let is_later = k.op(Op::Ne, across_pause, 77u32);
            k.when(is_later, |k| k.add_to(total, previous.into()));
            k.assign(previous, k.thread);
            let across_pause = k.op(Op::Add, lap, 1u32);
            k.barrier();
            k.add_to(total, across_pause);
        });
        k.set(output, k.thread, total.into());
    });
    gives(
        &kernel,
        1,
        || [Buffer::unwritten(32)],
        (0..32).map(|it| 3 * it + 10),
    );
}

#[test]
fn shuffles_read_the_right_lane() {
    type Source = fn(u32) -> u32;
    let cases: [(_, Source); 4] = [
        (Shuffle::Index, |_| 3),
        (Shuffle::Up, |lane| lane.checked_sub(3).unwrap_or(lane)),
        (
            Shuffle::Down,
            |lane| if lane < 29 { lane + 3 } else { lane },
        ),
        (Shuffle::Xor, |lane| lane ^ 3),
    ];
    for (mode, source) in cases {
        let kernel = kernel(64, |k| {
            let (output, value) = (k.global(), k.shuffle(mode, k.thread, int(35)));
            k.set(output, k.thread, value);
        });
        let expected = (0..64).map(|thread| thread / 32 * 32 + source(thread % 32));
        gives(&kernel, 1, || [Buffer::unwritten(64)], expected);
    }
}

#[test]
fn warp_instructions_leave_out_absent_lanes() {
    let kernel = kernel(5, |k| {
        let output = k.global();
        k.in_thread(2, |k| k.builder.leave(Exit::Return));
        let (votes, value) = (k.ballot(true.into()), k.thread);
        let sum = k.produce(Ty::U32, |out| Instruction::WarpReduce {
            out,
            op: Op::Add,
            value,
        });
        let absent = [2, 9].map(|lane| k.shuffle(Shuffle::Index, int(0), int(lane)));
        let absent = absent.map(|value| k.op(Op::Min, value, 1u32));
        k.in_thread(0, |k| {
            for (index, value) in (0..).zip([votes, sum, absent[0], absent[1]]) {
                k.set(output, int(index), value);
            }
        });
    });
    gives(&kernel, 1, || [Buffer::unwritten(4)], [0b11011, 8, 1, 1]);
}

#[test]
fn hopper_instructions_need_a_hopper_target() {
    let sum = |k: &mut Writer| {
        let value = k.thread;
        k.produce(Ty::U32, |out| Instruction::WarpReduce {
            out,
            op: Op::Add,
            value,
        });
    };
    passes(&kernel_for(Target::Ampere, 32, sum));
    finds(&kernel_for(Target::Portable, 32, sum), "needs Ampere");
}

#[test]
fn a_loop_with_an_empty_top_goes_back_to_its_body() {
    let kernel = kernel(1, |k| {
        let counts = Address::from(k.global());
        k.atomic(counts, Update::Add, int(1));
        k.repeat(|k| {
            k.repeat(|k| {
                let old = k.atomic(counts.plus(4), Update::Add, int(1));
                k.op(Op::Eq, old, 0u32)
            });
            let laps = k.load(Ty::U32, counts.plus(4), PLAIN);
            k.op(Op::Lt, laps, 5u32)
        });
    });
    gives(&kernel, 1, || [Buffer::zeros(2)], [1, 5]);
}
