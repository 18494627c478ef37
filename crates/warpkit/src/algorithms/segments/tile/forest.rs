//! The whole subtrees of each segment of a tile, in shared memory.
//!
//! A node of level `l` is the total of `8^l` items, from a multiple of that many in its segment.
//! Nodes of a level do not overlap, so each window of `8^l` positions holds the last item of at most
//! one, which belongs to the segment at the window's start. A thread for each window therefore
//! builds a level, whatever the segments' lengths.

use super::{Shape, Tile};
use crate::{
    Combine, Unary, Value, block, device,
    lang::{
        Element, Ptr,
        hardware::{count_votes, shared_ptr},
        raw::*,
    },
    op, registers,
    thread::merge,
    warp,
};

/// A node has `2^RADIX_BITS` children.
pub(in crate::algorithms::segments) const RADIX_BITS: u32 = 3;
const RADIX: u32 = 1 << RADIX_BITS;

/// A value for each node above the items.
#[derive(Clone, Copy, Value)]
pub(in crate::algorithms::segments) struct Forest<A> {
    values: Ptr<A>,
    shape: Shape,
}

#[device]
impl<A: Value> Forest<A> {
    pub fn new(shape: Shape) -> Self {
        let levels = shape.capacity().ilog2() / RADIX_BITS;
        Self {
            values: shared_ptr(level_start(shape, levels + 1) as usize),
            shape,
        }
    }

    /// The value of each window of a level above 0.
    pub fn level(self, level: u32) -> Ptr<A> {
        self.values.add(level_start(self.shape, level) as usize)
    }

    /// The nodes at a level above 0 of the segment that starts at `start`.
    pub fn nodes(self, level: u32, start: u32) -> Ptr<A> {
        let window = (start + (1 << (RADIX_BITS * level)) - 1) >> (RADIX_BITS * level);
        self.level(level).add(window as usize)
    }

    /// Builds the nodes, and gives the highest level that has any. They leave out the last item of
    /// each segment if it is `spared`. All threads of the block call this, and it holds barriers.
    ///
    /// # Safety
    /// The tile is staged, and has this forest's shape.
    pub unsafe fn grow<T: Value>(
        self,
        tile: Tile<T>,
        spared: bool,
        lift: impl Unary<T, Output = A>,
        op: impl Combine<A>,
    ) -> u32 {
        let (mut level, mut grew) = (1, false);
        let mut window = block::thread_index() as u32;
        // SAFETY: a node's children lie within its segment.
        unsafe {
            while window << RADIX_BITS < tile.len {
                if let Some((_, start, node)) = self.node_in(tile, 1, window, spared) {
                    let items = tile.items.add((start + RADIX * node) as usize);
                    let child = op!(|at: u32| (lift)(items.read(at as usize)));
                    let total = subtree(child, RADIX, twist::<T>(), op);
                    self.level(1).write(window as usize, total);
                    grew = true;
                }
                window += block::thread_count() as u32;
            }
            while count_votes(grew) != 0 {
                (level, grew, window) = (level + 1, false, block::thread_index() as u32);
                if tile.len >> (RADIX_BITS * level) == 0 {
                    break;
                }
                while window << (RADIX_BITS * level) < tile.len {
                    if let Some((_, start, node)) = self.node_in(tile, level, window, spared) {
                        let below = self.nodes(level - 1, start).add((RADIX * node) as usize);
                        let child = op!(|at: u32| below.read(at as usize));
                        let total = subtree(child, RADIX, twist::<A>(), op);
                        self.level(level).write(window as usize, total);
                        grew = true;
                    }
                    window += block::thread_count() as u32;
                }
            }
        }
        level - 1
    }

    /// The node that ends in a window, if any does: its segment, that segment's start, and its index.
    ///
    /// # Safety
    /// The tile is staged, and the window starts in it.
    pub unsafe fn node_in<T: Value>(
        self,
        tile: Tile<T>,
        level: u32,
        window: u32,
        spared: bool,
    ) -> Option<(u32, u32, u32)> {
        let shift = RADIX_BITS * level;
        // SAFETY: the caller's promise.
        let segment = unsafe { tile.owners.read((window << (shift - RADIX_BITS)) as usize) } as u32;
        // SAFETY: an owner is a segment of the tile.
        let (start, len) = unsafe { tile.operands(segment, spared) };
        let node = (window << shift).wrapping_sub(start) >> shift;
        // Above the cut, the nodes of a segment that started earlier are not aligned with the tile.
        let is_aligned = (level <= self.shape.cut_level) | !tile.continues(segment);
        present(is_aligned & (node < len >> shift), (segment, start, node))
    }
}

#[device]
impl<T: Value> Tile<T> {
    /// As [`part`](Self::part), less the segment's very last item if that is `spared`.
    ///
    /// # Safety
    /// As for `part`.
    pub(super) unsafe fn operands(self, segment: u32, spared: bool) -> (u32, u32) {
        // SAFETY: the caller's promise.
        let (start, len) = unsafe { self.part(segment) };
        (
            start,
            len.saturating_sub((spared & (segment < self.ends)) as u32),
        )
    }
}

#[device]
fn level_start(shape: Shape, level: u32) -> u32 {
    let windows = (shape.capacity() >> RADIX_BITS) as u32 + 1;
    select(
        level == 1,
        0,
        windows + level.wrapping_sub(2) * (windows / RADIX + 1),
    )
}

/// The order in which this lane reads 8 values, so that its warp's reads fall in different banks.
#[device]
fn twist<T: Value>() -> u32 {
    warp::lane() as u32 / select(const { T::LAYOUT.size() } <= 4, 4, 2) % RADIX
}

/// The total of `len` children, a constant power of two. It reads child `i ^ twist` at step `i`.
#[device]
pub(in crate::algorithms::segments) fn subtree<A: Value, O: Combine<A>>(
    child: impl Unary<u32, Output = A>,
    len: u32,
    twist: u32,
    op: O,
) -> A {
    let totals = registers(zeroed(), len as usize);
    #[unroll]
    for at in 0..len {
        totals[at as usize] = child(at ^ twist);
    }
    #[unroll]
    for level in 0..len.trailing_zeros() {
        let swapped = !O::__COMMUTES & (twist >> level & 1 == 1);
        #[unroll]
        for at in 0..(len >> (level + 1)) as usize {
            let (a, b) = (totals[2 * at], totals[2 * at + 1]);
            totals[at] = op(select(swapped, b, a), select(swapped, a, b));
        }
    }
    totals[0]
}

/// The total of the largest aligned block that bit `bit` of `count` stands for.
#[device]
fn block_of<A: Value>(
    node: impl Unary<u32, Output = A>,
    count: u32,
    bit: u32,
    op: impl Combine<A>,
) -> A {
    let first = count & !((2 << bit) - 1);
    subtree(op!(|at: u32| (node)(first + at)), 1 << bit, 0, op)
}

/// The reduction of the last `count % 8` of `count` nodes, and of the `rest` that follows them.
#[device]
pub(in crate::algorithms::segments) fn before<A: Value>(
    mut rest: Option<A>,
    node: impl Unary<u32, Output = A>,
    count: u32,
    op: impl Combine<A>,
) -> Option<A> {
    #[unroll]
    for bit in 0..RADIX_BITS {
        if count >> bit & 1 == 1 {
            rest = merge(Some(block_of(node, count, bit, op)), rest, op);
        }
    }
    rest
}

/// The prefix through `count` nodes, given the one before the last `count % 8` of them.
#[device]
pub(in crate::algorithms::segments) fn after<A: Value>(
    mut prefix: Option<A>,
    node: impl Unary<u32, Output = A>,
    count: u32,
    op: impl Combine<A>,
) -> Option<A> {
    #[unroll]
    for bit in (0..RADIX_BITS).rev() {
        if count >> bit & 1 == 1 {
            prefix = merge(prefix, Some(block_of(node, count, bit, op)), op);
        }
    }
    prefix
}
