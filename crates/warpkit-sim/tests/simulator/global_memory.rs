//! Bounds, alignment, unwritten bytes and atomics in global memory.

use crate::support::*;
use warpkit_ir::*;
use warpkit_sim::{Kernel, Region, Written};

fn copy(threads: usize) -> Kernel {
    kernel(threads, |k| {
        let (output, input) = (k.global(), k.global());
        let value = k.get(input, k.thread);
        k.set(output, k.thread, value);
    })
}

#[test]
fn accesses_stay_within_regions() {
    gives(
        &copy(40),
        1,
        || [Buffer::unwritten(40), Buffer::of(0..40)],
        0..40,
    );
    for (output, input, access) in [(39, 40, "writes"), (40, 39, "reads")] {
        let mut buffers = [Buffer::unwritten(output), Buffer::of(0..input)];
        let words = format!("out of bounds: thread 39 of block 0 {access} 4 bytes");
        let finding = finding(run(&copy(40), 1, &mut buffers, 0), &words);
        assert_eq!(finding.line.file(), file!());
    }
    for address in [0, usize::MAX - 3] {
        let wild = kernel(1, |k| k.store(Operand::from(address).into(), int(1), PLAIN));
        finds(&wild, "out of bounds");
    }
}

#[test]
fn read_only_regions_are_not_written() {
    let mut buffers = [Buffer::zeros(8), Buffer::of(0..8)];
    buffers[1].writable = false;
    run(&copy(8), 1, &mut buffers, 0).unwrap();
    buffers.reverse();
    finding(run(&copy(8), 1, &mut buffers, 0), "read-only");
}

#[test]
fn overlapping_regions_add_up() {
    let mut buffer = Buffer::of(0..8);
    let whole = buffer.region();
    let read_only = Region {
        writable: false,
        ..whole
    };
    let front = Region { len: 16, ..whole };
    let back = Region {
        start: whole.start + 16,
        written: whole.written.map(|(record, _)| (record, 16)),
        ..front
    };
    run_on(&copy(8), 1, &[read_only, front, back], 0).unwrap();
    finding(run_on(&copy(8), 1, &[read_only, front], 0), "read-only");
}

#[test]
fn vectors_are_aligned_to_their_whole_size() {
    let reverse_four = |offset| {
        kernel(1, |k| {
            let (at, access) = (Address::from(k.global()).plus(offset), PLAIN);
            let outs = [(); 4].map(|()| k.builder.register(Ty::U32));
            let values = outs.iter().rev().map(|&it| it.into()).collect();
            k.push(Instruction::Load {
                outs: outs.into(),
                from: at,
                access,
            });
            k.push(Instruction::Store {
                values,
                to: at,
                access,
            });
        })
    };
    gives(
        &reverse_four(16),
        1,
        || [Buffer::of(0..8)],
        [0, 1, 2, 3, 7, 6, 5, 4],
    );
    finds(&reverse_four(8), "misaligned");
}

#[test]
fn unwritten_bytes_are_not_read() {
    let mut buffers = [Buffer::unwritten(64), Buffer::unwritten(64)];
    buffers[1].written.mark(0..163);
    finding(
        run(&copy(64), 1, &mut buffers, 0),
        "unwritten memory: thread 40 ",
    );

    let mut buffers = [Buffer::unwritten(64), Buffer::of(0..64)];
    run(&copy(50), 1, &mut buffers, 0).unwrap();
    buffers.reverse();
    run(&copy(50), 1, &mut buffers, 0).unwrap();
    finding(
        run(&copy(51), 1, &mut buffers, 0),
        "unwritten memory: thread 50 ",
    );
}

#[test]
fn a_huge_record_is_cheap() {
    Written::new(1 << 32).mark(0..1 << 32);
}

fn count() -> Kernel {
    kernel(64, |k| {
        let counter = k.global().into();
        k.atomic(counter, Update::Add, int(1));
    })
}

#[test]
fn atomics_read_too() {
    finding(
        run(&count(), 1, &mut [Buffer::unwritten(1)], 0),
        "unwritten",
    );
}

#[test]
fn host_threads_share_atomics() {
    let (kernel, mut counter) = (count(), Buffer::zeros(1));
    let regions = [counter.region()];
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| run_on(&kernel, 5000, &regions, 0).unwrap());
        }
    });
    assert_eq!(counter.items(), [2 * 5000 * 64]);
}

#[test]
fn each_update_does_what_it_says() {
    let minus_two = Operand::of(Ty::I32, -2i64 as u64);
    for (update, value, new) in [
        (Update::Add, int(u32::MAX), 5),
        (Update::Min, minus_two, -2i32 as u32),
        (Update::Max, minus_two, 6),
        (Update::Max, int(u32::MAX), u32::MAX),
        (Update::And, int(3), 2),
        (Update::Or, int(3), 7),
        (Update::Xor, int(3), 5),
        (Update::Swap, int(3), 3),
        (Update::SwapIf(int(6)), int(3), 3),
        (Update::SwapIf(int(5)), int(3), 6),
        (Update::Cycle, int(6), 0),
        (Update::Cycle, int(7), 7),
    ] {
        let kernel = kernel(1, |k| {
            let at = k.global().into();
            let old = k.atomic(at, update, value);
            k.store(at.plus(4), old, PLAIN);
        });
        gives(&kernel, 1, || [Buffer::of([6, 0])], [new, 6]);
    }
}

#[test]
fn only_an_f32_sum_in_global_memory_flushes_subnormals() {
    let sum = |ty: Ty, in_shared: bool, [old, value]: [u64; 2]| {
        let kernel = kernel(1, |k| {
            let output = k.global().into();
            let at = if in_shared {
                k.shared(8).into()
            } else {
                output
            };
            k.store(at, Operand::of(ty, old), PLAIN);
            k.atomic(at, Update::Add, Operand::of(ty, value));
            let sum = k.load(ty, at, PLAIN);
            k.store(output, sum, PLAIN);
        });
        let mut buffers = [Buffer::zeros(2)];
        run(&kernel, 1, &mut buffers, 0).unwrap();
        buffers[0].items()[0]
    };
    let bits = |values: [f32; 2]| values.map(|it| it.to_bits().into());
    assert_eq!(sum(Ty::F32, false, bits([1.5, 2.0])), 3.5f32.to_bits());
    assert_eq!(sum(Ty::F32, false, [1, 2]), 0);
    assert_eq!(sum(Ty::F32, true, [1, 2]), 3);
    assert_eq!(sum(Ty::F64, false, [1, 2]), 3);
    let cancelling = bits([f32::MIN_POSITIVE, -1.5 * f32::MIN_POSITIVE]);
    assert_eq!(sum(Ty::F32, false, cancelling), (-0f32).to_bits());
}

#[test]
fn a_prefetch_stays_within_regions() {
    let prefetch = |offset| {
        kernel_for(Target::Portable, 1, |k| {
            let from = Address::from(k.global()).plus(offset);
            k.push(Instruction::Prefetch { from });
        })
    };
    run(&prefetch(1023), 1, &mut [Buffer::unwritten(256)], 0).unwrap();
    finds(&prefetch(1024), "out of bounds");
}
