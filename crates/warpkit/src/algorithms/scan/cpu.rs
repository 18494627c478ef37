//! Scans on the CPU: the totals of chunks, the prefixes of those, then each chunk's own.

use super::Mode;
use crate::{
    Combine, Value,
    algorithms::reduce::cpu::total,
    device::cpu::{self, CHUNK},
    iter::{Feed, Room, Sink},
    lang::raw::payload,
    thread::merge,
};

pub(super) fn scan<F: Feed, K: Sink<F::Element>, O: Combine<F::Element>>(
    (input, sink, room, op, first, mode): (F, K, Room, O, F::Element, Mode),
) {
    let (all, shift) = (input.positions(), usize::from(!mode.inclusive));
    let len = all.min(room.capacity);
    // An exclusive scan is `first`, then the inclusive one of all items but the last.
    let operands = len.saturating_sub(shift);
    if len > operands {
        // SAFETY: the sink has room for `len` items.
        unsafe { sink.put(0, first) };
    }

    let totals = cpu::map_chunks(operands / CHUNK * CHUNK, |chunk| {
        // SAFETY: a chunk lies below the feed's length.
        payload(unsafe { total(input, chunk, op) })
    });
    let init = mode.seeded.then_some(first);
    let mut chunks = Prefixes::new(init, op);
    let carries: Vec<_> = [init]
        .into_iter()
        .chain(totals.into_iter().map(|total| Some(chunks.push(total))))
        .collect();

    cpu::for_each_chunk(operands, &|chunk| {
        let (input, sink, index) = (input, sink, chunk.start / CHUNK);
        let (mut prefixes, whole) = (Prefixes::new(carries[index], op), chunk.len() == CHUNK);
        // SAFETY: `at` is below the feed's length, and `at + shift` below the sink's.
        unsafe {
            for at in chunk.start..chunk.end - usize::from(whole) {
                sink.put(at + shift, prefixes.push(payload(input.element(at))));
            }
            // The end of a whole chunk is the start of the next, and is grouped as that is.
            if whole {
                sink.put(chunk.end - 1 + shift, payload(carries[index + 1]));
            }
        }
    });
    room.report(all);
}

/// Gives the prefixes of a sequence one by one.
struct Prefixes<T, O> {
    init: Option<T>,
    op: O,
    count: usize,
    /// For each set bit of `count`, from the highest: the total of its block, and the prefix through it.
    blocks: Vec<(T, T)>,
}

impl<T: Value, O: Combine<T>> Prefixes<T, O> {
    fn new(init: Option<T>, op: O) -> Self {
        Self {
            init,
            op,
            count: 0,
            blocks: Vec::new(),
        }
    }

    /// The prefix through `item`.
    #[inline(always)]
    fn push(&mut self, item: T) -> T {
        if O::__ANY_ORDER {
            self.init = merge(self.init, Some(item), self.op);
            return payload(self.init);
        }
        let kept = self.blocks.len() - self.count.trailing_ones() as usize;
        let total = self.blocks[kept..]
            .iter()
            .rfold(item, |later, &(earlier, _)| (self.op)(earlier, later));
        self.blocks.truncate(kept);
        let before = self
            .blocks
            .last()
            .map(|&(_, through)| through)
            .or(self.init);
        let through = payload(merge(before, Some(total), self.op));
        self.blocks.push((total, through));
        self.count += 1;
        through
    }
}
