//! Scatters on the CPU, where threads that meet at a slot must use atomics too.

use crate::{
    Combine, Item, Result,
    device::{Job, cpu},
    iter::Feed,
    lang::Element,
    memory::SpanMut,
};
use std::{
    mem::transmute_copy,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed},
};

/// The slots whose items a task gathers before it updates them.
const HELD_SLOTS: usize = 1024;

/// # Safety
/// The indices are below the number of slots.
pub(super) unsafe fn scatter<T: Item, F: Feed<Element = (usize, T)>>(
    job: &Job,
    input: F,
    slots: SpanMut<T>,
) -> Result<()> {
    job.native((input, slots), |(input, slots)| {
        let numbers: Vec<_> = (T::shape().numbers().iter())
            .map(|&(offset, ty)| (offset, ty.bytes()))
            .collect();
        cpu::for_each_chunk(input.positions(), &|chunk| {
            // SAFETY: the chunk lies below the feed's length, and the caller vouches for its indices.
            unsafe {
                for (index, item) in chunk.filter_map(|at| input.element(at)) {
                    let (to, from) = (
                        slots.start.add(index).native().cast::<u8>(),
                        (&raw const item).cast::<u8>(),
                    );
                    if const { T::__FACTS.slots == 1 && T::__FACTS.key_bytes == size_of::<T>() } {
                        store_number(to, from, size_of::<T>());
                    } else {
                        for &(offset, bytes) in &numbers {
                            store_number(to.add(offset), from.add(offset), bytes);
                        }
                    }
                }
            }
        });
    })
}

/// # Safety
/// Both point to an aligned number of that many bytes, and other threads use `to` only so.
#[inline(always)]
unsafe fn store_number(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            1 => AtomicU8::from_ptr(to).store(*from, Relaxed),
            2 => AtomicU16::from_ptr(to.cast()).store(*from.cast(), Relaxed),
            4 => AtomicU32::from_ptr(to.cast()).store(*from.cast(), Relaxed),
            _ => AtomicU64::from_ptr(to.cast()).store(*from.cast(), Relaxed),
        }
    }
}

/// # Safety
/// The indices are below the number of slots, and the operator has an instruction.
pub(super) unsafe fn combine<T: Item, F: Feed<Element = (usize, T)>, O: Combine<T>>(
    job: &Job,
    input: F,
    slots: SpanMut<T>,
    op: O,
) -> Result<()> {
    job.native((input, slots, op), |(input, slots, op)| {
        cpu::for_each_chunk(input.positions(), &|chunk| {
            // SAFETY: the chunk lies below the feed's length, and the caller vouches for the rest.
            unsafe {
                let flush = |(index, item)| combine_word(slots.start.add(index).native(), item, op);
                let mut held = [None; HELD_SLOTS];
                for (index, item) in chunk.filter_map(|at| input.element(at)) {
                    match &mut held[index % HELD_SLOTS] {
                        Some((holder, total)) if *holder == index => *total = op(*total, item),
                        other => other.replace((index, item)).into_iter().for_each(flush),
                    }
                }
                held.into_iter().flatten().for_each(flush);
            }
        });
    })
}

/// # Safety
/// A `T` is one integer of 4 or 8 bytes, and other threads use `slot` only so.
unsafe fn combine_word<T: Item>(slot: *mut T, item: T, op: impl Combine<T>) {
    // SAFETY: the caller's promise.
    unsafe {
        if size_of::<T>() == 4 {
            let change = |old| transmute_copy(&op(transmute_copy(&old), item));
            AtomicU32::from_ptr(slot.cast()).update(Relaxed, Relaxed, change);
        } else {
            let change = |old| transmute_copy(&op(transmute_copy(&old), item));
            AtomicU64::from_ptr(slot.cast()).update(Relaxed, Relaxed, change);
        }
    }
}
