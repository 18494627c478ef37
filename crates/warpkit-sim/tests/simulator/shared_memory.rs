//! Bounds, unwritten bytes and races in shared memory.

use crate::support::*;
use warpkit_ir::{Instruction::*, *};
use warpkit_sim::Kernel;

/// Each thread writes its own item, and after `between` reads that of thread `thread ^ distance`.
fn exchange(distance: u32, between: Instruction) -> Kernel {
    kernel(64, |k| {
        let items = k.shared(256);
        k.set(items, k.thread, int(0));
        k.barrier();
        k.set(items, k.thread, k.thread);
        k.push(between);
        let partner = k.op(Op::Xor, k.thread, distance);
        k.get(items, partner);
    })
}

#[test]
fn only_barriers_order_accesses() {
    let fence = Fence(Ordering::SeqCst, Scope::Device);
    passes(&exchange(32, BlockBarrier));
    passes(&exchange(1, WarpBarrier { lanes: 32 }));
    passes(&exchange(0, fence.clone()));
    finds(&exchange(32, WarpBarrier { lanes: 32 }), "race");
    finds(&exchange(1, fence), "race");
}

#[test]
fn a_race_names_both_lines_and_shuffles_do_not_prevent_it() {
    let mut write_line = 0;
    let kernel = kernel(32, |k| {
        let items = k.shared(128);
        k.set(items, k.thread, k.thread);
        write_line = line!() - 1;
        let partner = k.shuffle(warpkit_ir::Shuffle::Xor, k.thread, int(1));
        k.get(items, partner);
    });
    let finding = finds(
        &kernel,
        &format!("wrote there at {}:{write_line} ", file!()),
    );
    assert_eq!(finding.line.line(), write_line + 3);
}

#[test]
fn a_write_races_with_any_of_many_readers() {
    let overwrite = |readers: u32, between| {
        kernel(64, |k| {
            let item = k.shared(4);
            k.in_thread(0, |k| k.set(item, int(0), int(1)));
            k.barrier();
            let reads = k.op(Op::Lt, k.thread, readers);
            k.when(reads, |k| _ = k.get(item, int(0)));
            k.push(between);
            k.in_thread(31, |k| k.set(item, int(0), int(2)));
        })
    };
    passes(&overwrite(64, BlockBarrier));
    passes(&overwrite(32, WarpBarrier { lanes: 32 }));
    finds(&overwrite(33, WarpBarrier { lanes: 32 }), "race");
    finds(
        &overwrite(32, Fence(Ordering::SeqCst, Scope::Device)),
        "race",
    );
}

#[test]
fn races_are_exact_to_the_byte() {
    let write_bytes = |threads_per_byte: u32| {
        kernel(64, |k| {
            let (bytes, index) = (k.shared(64), k.op(Op::Div, k.thread, threads_per_byte));
            let at = k.item(bytes, index, 1);
            k.store(at, Operand::of(Ty::U8, 1), PLAIN);
        })
    };
    passes(&write_bytes(1));
    finds(&write_bytes(2), "race");

    let byte_and_word = |byte| {
        kernel(2, |k| {
            let at = Address::from(k.shared(8));
            k.in_thread(0, |k| k.store(at.plus(byte), Operand::of(Ty::U8, 1), PLAIN));
            k.in_thread(1, |k| k.store(at, int(1), PLAIN));
        })
    };
    passes(&byte_and_word(4));
    finds(&byte_and_word(3), "race");
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    let count = |access| {
        kernel(64, |k| {
            let counter = k.shared(4).into();
            k.in_thread(0, |k| k.store(counter, int(0), PLAIN));
            k.barrier();
            k.atomic_as(
                counter,
                Update::Add,
                int(1),
                (Ordering::Relaxed, Scope::Block),
            );
            k.in_thread(63, |k| _ = k.load(Ty::U32, counter, access));
        })
    };
    passes(&count(ATOMIC));
    finds(&count(PLAIN), "race");
}

#[test]
fn accesses_are_in_bounds_and_aligned() {
    let write_at = |offset| {
        kernel(1, |k| {
            let at = Address::from(k.shared(10)).plus(offset);
            k.store(at, int(1), PLAIN);
        })
    };
    passes(&write_at(4));
    finds(&write_at(8), "out of bounds");
    finds(&write_at(u32::MAX as usize - 3), "at offset -4");
    finds(&write_at(2), "misaligned");
}

#[test]
fn a_block_does_not_inherit_written_bytes() {
    let written_by = |blocks: u32| {
        kernel(1, |k| {
            let (item, writes) = (k.shared(4), k.op(Op::Lt, k.block, blocks));
            k.when(writes, |k| k.set(item, int(0), int(1)));
            k.get(item, int(0));
        })
    };
    run(&written_by(100), 100, &mut [], 0).unwrap();
    finding(run(&written_by(99), 100, &mut [], 0), "unwritten");
}
