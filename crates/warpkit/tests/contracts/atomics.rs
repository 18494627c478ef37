//! Every method of every atomic type, in global and in shared memory.

use crate::common::*;
use std::sync::atomic::Ordering::*;
use warpkit::{AtomicInteger, Result, prelude::*};

const METHODS: usize = 11;

/// What each method returns, when called in turn with one operand each.
#[device]
fn call_each<T: AtomicInteger>(cell: &Atomic<T>, with: [T; METHODS]) -> [T; METHODS] {
    cell.store(with[0], Release);
    [
        cell.fetch_add(with[1], Relaxed),
        cell.fetch_sub(with[2], Acquire),
        cell.fetch_min(with[3], Release),
        cell.fetch_max(with[4], AcqRel),
        cell.fetch_and(with[5], SeqCst),
        cell.fetch_or(with[6], Relaxed),
        cell.fetch_xor(with[7], Relaxed),
        cell.swap(with[8], SeqCst),
        cell.compare_and_swap(with[8], with[9], AcqRel),
        cell.compare_and_swap(with[8], with[10], Relaxed),
        cell.load(Acquire),
    ]
}

#[kernel]
fn call_in_shared<T: AtomicInteger>(operands: &[[T; METHODS]], out: &mut [[T; METHODS]]) {
    let (me, cells) = (
        block::thread_index(),
        block::shared::<Atomic<T>>(block::thread_count()),
    );
    out[me] = call_each(&cells[me], operands[me]);
}

/// Counts the threads of each block in shared memory, and adds the counts up in `total`.
#[kernel]
fn count_threads<T: AtomicInteger>(one: T, total: &[Atomic<T>], tickets: &mut [T]) {
    let count = block::shared::<Atomic<T>>(1);
    if block::thread_index() == 0 {
        count[0].store(T::ZERO, Relaxed);
    }
    block::sync();
    count[0].fetch_add(one, Relaxed);
    block::sync();
    if block::thread_index() == 0 {
        total[0].fetch_add(count[0].load(Relaxed), Relaxed);
    }
    tickets[grid::thread_index()] = total[1].fetch_add(one, Relaxed);
}

macro_rules! atomic_tests {
    ($($ty:ident: $name:ident),*) => {$(
        mod $name {
            use super::*;

            fn stated_plainly(with: [$ty; METHODS]) -> [$ty; METHODS] {
                let updates: [fn($ty, $ty) -> $ty; 9] = [
                    $ty::wrapping_add, $ty::wrapping_sub, $ty::min, $ty::max,
                    |a, b| a & b, |a, b| a | b, |a, b| a ^ b, |_, b| b, |_, b| b,
                ];
                // The second compare-and-swap finds another value, and changes nothing.
                let mut seen = [with[9]; METHODS];
                seen[0] = with[0];
                for (at, update) in updates.into_iter().enumerate() {
                    seen[at + 1] = update(seen[at], with[at + 1]);
                }
                seen
            }

            #[test]
            fn each_method_returns_the_old_value() -> Result<()> {
                let numbers = samples::<$ty>(64 * METHODS);
                let rows = numbers.as_chunks::<METHODS>().0;
                let expected: Vec<_> = rows.iter().copied().map(stated_plainly).collect();
                for device in devices() {
                    let (operands, mut out) = (device.upload(rows)?, device.zeros(64)?);
                    call_in_shared(&operands, &mut out).threads(64).launch()?;
                    assert_eq!(out.to_vec()?, expected);

                    let (mut cells, mut seen) = (device.zeros::<$ty>(64)?, device.zeros::<$ty>(64 * METHODS)?);
                    let (cells, slots) = (cells.as_atomic(), seen.as_atomic());
                    device.range(0usize..64).for_each(op!(|row: usize| {
                        let old = call_each(&cells[row], operands[row]);
                        #[unroll]
                        for at in 0..METHODS {
                            slots[row * METHODS + at].store(old[at], Relaxed);
                        }
                    }))?;
                    assert_eq!(seen.to_vec()?, expected.as_flattened());
                }
                Ok(())
            }

            #[test]
            fn no_update_is_lost_under_contention() -> Result<()> {
                for device in devices() {
                    let (mut total, mut tickets) = (device.zeros::<$ty>(2)?, device.zeros(2000)?);
                    count_threads(1, total.as_atomic(), &mut tickets).blocks(8).threads(250).launch()?;
                    let mut tickets = tickets.to_vec()?;
                    tickets.sort();
                    assert!(tickets.into_iter().eq(0..2000));
                    assert_eq!(total.to_vec()?, [2000, 2000]);
                }
                Ok(())
            }
        }
    )*};
}
atomic_tests!(u32: of_u32, i32: of_i32, u64: of_u64, i64: of_i64, usize: of_usize, isize: of_isize);
