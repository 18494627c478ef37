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
    let all = input.positions();
    // SAFETY: the sink has room for that many items.
    let put = move |at, item| unsafe { sink.put(at, item) };
    // SAFETY: the feed has that many.
    unsafe { scan_into(input, all.min(room.capacity), put, op, first, mode) };
    room.report(all);
}

/// Puts each of the first `len` results once.
///
/// # Safety
/// The feed has `len` positions.
pub(in crate::algorithms) unsafe fn scan_into<F: Feed>(
    input: F,
    len: usize,
    put: impl Fn(usize, F::Element) + Copy + Sync,
    op: impl Combine<F::Element>,
    first: F::Element,
    mode: Mode,
) {
    // An exclusive scan has no use for its last item, so the operator does not get it.
    let operands = len.saturating_sub(usize::from(!mode.inclusive));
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

    // Each position is read before it is written, and by no other chunk, so the sink may be the feed.
    cpu::for_each_chunk(len, &|chunk| {
        let (input, put, index) = (input, put, chunk.start / CHUNK);
        let (mut prefixes, last) = (Prefixes::new(carries[index], op), chunk.end - 1);
        // SAFETY: the chunk is below the feed's length.
        unsafe {
            if mode.inclusive {
                for at in chunk.start..last {
                    put(at, prefixes.push(payload(input.element(at))));
                }
                // The end of a whole chunk is the start of the next, and is grouped as that is.
                let end = carries.get(index + 1).copied().flatten();
                put(
                    last,
                    end.unwrap_or_else(|| prefixes.push(payload(input.element(last)))),
                );
            } else {
                let mut before = carries[index].unwrap_or(first);
                for at in chunk.start..last {
                    let through = prefixes.push(payload(input.element(at)));
                    put(at, std::mem::replace(&mut before, through));
                }
                put(last, before);
            }
        }
    });
}

/// Gives the prefixes of a sequence one by one.
pub(in crate::algorithms) struct Prefixes<T, O> {
    init: Option<T>,
    op: O,
    count: usize,
    /// For each set bit of `count`, from the highest: the total of its block, and the prefix through it.
    blocks: Vec<(T, T)>,
}

impl<T: Value, O: Combine<T>> Prefixes<T, O> {
    pub fn new(init: Option<T>, op: O) -> Self {
        Self {
            init,
            op,
            count: 0,
            blocks: Vec::new(),
        }
    }

    /// Starts another sequence.
    pub fn restart(&mut self, init: Option<T>) {
        (self.init, self.count) = (init, 0);
        self.blocks.clear();
    }

    /// The prefix through `item`.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> T {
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
