//! Every method of every atomic type, in global and in shared memory.

use crate::common::*;
use std::sync::atomic::Ordering::*;
use warpkit::{AtomicInteger, Result, prelude::*, sync::AtomicNumber};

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

#[test]
fn conditional_updates_say_what_they_found() -> Result<()> {
    for device in devices() {
        let mut buffer = device.upload(&[5i64, 700, 1, 0, 0b1100])?;
        let cells = buffer.as_atomic();
        device.range(0usize..1000).for_each(op!(|at: usize| {
            let swapped = cells[0].compare_exchange(5, -1, Release, Acquire);
            assert!(swapped.ok().unwrap_or(5) == 5 && swapped.err().unwrap_or(-1) == -1);
            let lower = op!(|left: i64| (left > 0).then_some(left - 1));
            let taken = cells[1].try_update(AcqRel, Relaxed, lower);
            assert!(taken.is_err() == (taken.previous() == 0));
            cells[2].update(SeqCst, SeqCst, op!(|old: i64| old.wrapping_mul(3)));
            cells[3].fetch_add(
                1000 * swapped.is_ok() as i64 + taken.is_ok() as i64,
                Relaxed,
            );
            if at == 0 {
                assert!(cells[4].fetch_nand(0b1010, Release) == 0b1100);
            }
        }))?;
        assert_eq!(
            buffer.to_vec()?,
            [-1, 0, 3i64.wrapping_pow(1000), 1700, !0b1000]
        );
    }
    Ok(())
}

const FLOAT_METHODS: usize = 7;

/// What each method leaves in a cell that held `old`, and in last place what a swap returns.
#[device]
fn apply_each<T: AtomicNumber>(cell: &Atomic<T>, (old, value): (T, T)) -> [T; FLOAT_METHODS] {
    let mut left = [old; FLOAT_METHODS];
    cell.store(old, Release);
    #[unroll]
    for method in 0..FLOAT_METHODS - 1 {
        left[FLOAT_METHODS - 1] = match method {
            0 => cell.fetch_add(value, Relaxed),
            1 => cell.fetch_sub(value, AcqRel),
            2 => cell.fetch_min(value, Relaxed),
            3 => cell.fetch_max(value, SeqCst),
            4 => cell
                .compare_exchange(value, T::ONE, Relaxed, Relaxed)
                .previous(),
            _ => cell.swap(value, Acquire),
        };
        left[method] = cell.load(Acquire);
        cell.store(old, Relaxed);
    }
    left
}

#[kernel]
fn apply_in_shared<T: AtomicNumber>(pairs: &[(T, T)], out: &mut [[T; FLOAT_METHODS]]) {
    let me = block::thread_index();
    out[me] = apply_each(&block::shared(block::thread_count())[me], pairs[me]);
}

macro_rules! float_tests {
    ($($ty:ident: $name:ident),*) => {$(
        mod $name {
            use super::*;

            /// Every pair of special values, and of those around the sizes at which a flush would show.
            fn pairs() -> Vec<($ty, $ty)> {
                let least = $ty::MIN_POSITIVE;
                let sizes = [0.0, $ty::from_bits(1), least.next_down(), least, 1.5 * least, 1.0, $ty::MAX];
                let scaled = [22, 23, 24, 25].map(|bits| least * (1 << bits) as $ty);
                let all = [&sizes[..], &scaled, &[scaled[3].next_down(), $ty::INFINITY, $ty::NAN]].concat();
                let all = Vec::from_iter(all.iter().flat_map(|&it| [it, -it]));
                Vec::from_iter(all.iter().flat_map(|&a| all.iter().map(move |&b| (a, b))))
            }

            fn stated_plainly((old, value): ($ty, $ty)) -> [$ty; FLOAT_METHODS] {
                [
                    old + value,
                    old - value,
                    if value.compare(old).is_lt() { value } else { old },
                    if value.compare(old).is_gt() { value } else { old },
                    if value.to_bits() == old.to_bits() { 1.0 } else { old },
                    value,
                    old,
                ]
            }

            #[test]
            fn each_method_is_exact() -> Result<()> {
                let expected = Vec::from_iter(pairs().into_iter().flat_map(stated_plainly));
                for device in devices() {
                    let pairs = device.upload(&pairs())?;
                    let mut out = device.zeros(pairs.len())?;
                    apply_in_shared(&pairs, &mut out).threads(pairs.len()).launch()?;
                    assert_same(out.to_vec()?.as_flattened(), &expected, "shared");

                    let mut cells = device.zeros::<$ty>(pairs.len())?;
                    let mut left = device.zeros::<$ty>(expected.len())?;
                    let (cells, slots) = (cells.as_atomic(), left.as_atomic());
                    device.range(0..pairs.len()).for_each(op!(|row: usize| {
                        let left = apply_each(&cells[row], pairs[row]);
                        #[unroll]
                        for at in 0..FLOAT_METHODS {
                            slots[row * FLOAT_METHODS + at].store(left[at], Relaxed);
                        }
                    }))?;
                    assert_same(&left.to_vec()?, &expected, "global");
                }
                Ok(())
            }

            #[test]
            fn no_update_is_lost_under_contention() -> Result<()> {
                for device in devices() {
                    let mut buffer = device.upload(&[0.0, 0.0, $ty::NAN, 0.0])?;
                    let cells = buffer.as_atomic();
                    device.range(0u32..2000).for_each(op!(|at: u32| {
                        cells[0].fetch_add(at as $ty, Relaxed);
                        cells[1].fetch_add($ty::from_bits(1), Relaxed);
                        cells[2].fetch_min(500.0 - at as $ty, Relaxed);
                        cells[3].fetch_max(at as $ty - 500.0, AcqRel);
                    }))?;
                    assert_eq!(buffer.to_vec()?, [1_999_000.0, $ty::from_bits(2000), -1499.0, 1499.0]);
                }
                Ok(())
            }
        }
    )*};
}
float_tests!(f32: of_f32, f64: of_f64);
