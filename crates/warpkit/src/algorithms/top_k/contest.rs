//! The items that compete in each row, numbered by slots: all of the row's, or those of some groups.

use super::{
    line::Line,
    maxima::Grouping,
    outlet::{Outlet, Podium, Winner},
};
use crate::{
    Value,
    algorithms::segments::places::Places,
    cluster, device, grid,
    iter::{Feed, Sink, TileShape},
    lang::{Ptr, raw::*},
    memory::Span,
    op, warp,
};

/// The most slots in a row, so that their numbers and counts fit 32 bits with room for a last tile.
pub(super) const MOST_SLOTS: usize = 0xff00_0000;

/// How a cluster, which may be one block, goes through a row. Always a `#[constant]`.
#[derive(Clone, Copy, Value)]
pub(super) struct Shape {
    /// That of a block. A thread has at most 32 items.
    pub tile: TileShape,
    /// Whether every row fits one tile of each block, and so stays in registers.
    pub is_resident: bool,
    /// Whether only the shortlisted groups compete.
    pub is_shortlisted: bool,
    /// Whether only the queued rows are this kernel's. They have been closed.
    pub is_queued: bool,
    /// Whether `k` is so small that the threads' maxima bound the winners closely.
    pub is_bounded: bool,
    /// The most items that one block ranks, or zero if the winners go out as they are found.
    pub finalists: usize,
}

#[derive(Clone, Copy, Value)]
pub(super) struct Contest<F, P, K> {
    pub keys: F,
    pub places: P,
    pub outlet: Outlet<K>,
    pub k: usize,
    pub grouping: Grouping,
    /// For each row, its best `k` groups, in their order.
    pub shortlist: Span<u32>,
    /// A number of rows, and then those rows.
    pub queue: Span<usize>,
}

#[device]
impl<F: Feed, P: Places, K: Sink<Option<Winner>>> Contest<F, P, K> {
    /// The numbers of the turns that this cluster takes: the first, the end and the step.
    pub fn turns(self, shape: Shape) -> (usize, usize, usize) {
        let mut end = self.places.count();
        if shape.is_queued {
            // SAFETY: a queue starts with its length.
            end = unsafe { self.queue.start.read(0) };
        } else if (end == 0) & (grid::thread_index() == 0) {
            self.outlet.room.report(0);
        }
        let blocks = cluster::block_count();
        (
            grid::block_index() / blocks,
            end,
            grid::block_count() / blocks,
        )
    }

    /// The row of a turn, after writing all of its results but the winners.
    ///
    /// # Safety
    /// The turn is one of [`turns`](Self::turns), and the host made the shape.
    pub unsafe fn open(self, turn: usize, shape: Shape) -> (Row<F>, Podium<K>) {
        // SAFETY: the caller's promise, and a queue holds only rows that there are.
        unsafe {
            let mut index = turn;
            if shape.is_queued {
                index = self.queue.start.read(1 + turn);
            }
            let line = Line::new(self.keys, self.places, index, shape.tile);
            let shortlist = self.shortlist.start.add(index * self.k);
            let row = Row::new(line, self.k, (self.grouping, shortlist), shape);
            let podium = self.outlet.podium(index);
            if !shape.is_queued {
                let threads = (cluster::thread_index(), cluster::thread_count());
                podium.close(line.len().min(self.k), self.places.count(), threads);
            }
            (row, podium)
        }
    }
}

/// Slots are in the order of the input. Its methods need a row that has a winner.
#[derive(Clone, Copy, Value)]
pub(super) struct Row<F> {
    line: Line<F>,
    /// The slots that hold an item.
    pub from: u32,
    pub to: u32,
    pub winners: u32,
    shortlist: Ptr<u32>,
    last_listed: u32,
    shift: u32,
    shape: Shape,
}

#[device]
impl<F: Feed> Row<F> {
    /// # Safety
    /// If the shape says so, the shortlist has `k` groups, or all that the line has.
    unsafe fn new(
        line: Line<F>,
        k: usize,
        (grouping, shortlist): (Grouping, Ptr<u32>),
        shape: Shape,
    ) -> Self {
        let (mut from, mut to, mut last_listed, mut shift) = (line.head, line.end, 0, 0);
        let winners = line.len().min(k);
        if shape.is_shortlisted & (winners > 0) {
            let groups;
            (shift, groups) = grouping.of(line.end);
            last_listed = groups.min(k) - 1;
            // SAFETY: the caller's promise.
            let (first, last) = unsafe { (shortlist.read(0), shortlist.read(last_listed)) };
            let in_last = line.end.saturating_sub((last as usize) << shift);
            from = select(first == 0, from, 0);
            to = (last_listed << shift) + in_last.min(1 << shift);
        }
        let fits = shape.is_resident | (to <= MOST_SLOTS);
        // Inside an operator, a failure does not end the thread.
        op!(|| assert!(fits, "a segment is too long for a top-k of so many items"))();
        Self {
            line,
            from: from as u32,
            to: to as u32,
            winners: select(fits, winners.min(to.saturating_sub(from)) as u32, 0),
            shortlist,
            last_listed: last_listed as u32,
            shift,
            shape,
        }
    }

    /// Where a slot lies in the line, if it holds an item.
    fn offset(self, slot: u32) -> usize {
        if !self.shape.is_shortlisted {
            return slot as usize;
        }
        let listed = (slot >> self.shift).min(self.last_listed);
        // SAFETY: the shortlist has that many.
        let group = unsafe { self.shortlist.read(listed as usize) };
        (group as usize) << self.shift | (slot & ((1 << self.shift) - 1)) as usize
    }

    /// The offset of a slot's item, or else of some other item.
    fn nearest(self, slot: u32) -> usize {
        if self.shape.is_shortlisted {
            self.line.nearest(self.offset(slot))
        } else {
            slot.max(self.from).min(self.to - 1) as usize
        }
    }

    pub fn key(self, slot: u32) -> F::Element {
        // SAFETY: the line has the nearest item.
        unsafe { self.line.key(self.nearest(slot)) }
    }

    pub fn award<K: Sink<Option<Winner>>>(self, podium: Podium<K>, place: u32, slot: u32) {
        let offset = self.nearest(slot);
        let (position, index) = (self.line.position(offset), offset - self.line.head);
        // SAFETY: the line has the nearest item, and lies in the input.
        unsafe { podium.put(place as usize, Some(Winner { position, index })) };
    }

    /// How many tiles the cluster takes. Each of its warps has consecutive slots of each.
    pub fn tiles(self) -> u32 {
        let slots = (cluster::block_count() * self.shape.tile.items()) as u32;
        select(self.shape.is_resident, 1, self.to.div_ceil(slots))
    }

    /// This thread's keys in a tile, and a bit for each that the row has. The others are some key.
    pub fn load<'a>(self, tile: u32) -> (&'a [F::Element], u32) {
        let TileShape { width, rows, .. } = self.shape.tile;
        let first = warp_start(tile, self.shape.tile) + (warp::lane() * width) as u32;
        let (step, run_len) = ((warp::SIZE * width) as u32, width as u32);
        let (keys, offsets) = (registers(zeroed(), rows * width), registers(0, rows));

        // A run that lies past the end reads a spare one, and so takes no branch.
        let spare = select(self.line.head > 0, width, 0);
        let last_run = (self.line.end & !(width - 1)).saturating_sub(width);
        let mut are_whole = (first >= self.from) & (spare + width <= self.line.end);
        let (mut held, ahead) = (0, self.to.saturating_sub(first));
        #[unroll]
        for run in 0..rows {
            let before = run as u32 * step;
            let is_whole = before + run_len <= ahead;
            are_whole &= is_whole | (before >= ahead);
            held |= select(is_whole, low_bits(width) << (run * width), 0);
            let mut offset = self.offset(first + before);
            if self.shape.is_shortlisted {
                // Only a race could have made the shortlist wrong.
                offset = offset.min(last_run);
            }
            offsets[run] = select(is_whole, offset, spare);
        }

        if !self.line.is_strided & are_whole {
            #[unroll]
            for run in 0..rows {
                // SAFETY: the line has each of these runs.
                unsafe {
                    self.line
                        .read_run(offsets[run], &mut keys[run * width..][..width])
                };
            }
        } else {
            held = 0;
            #[unroll]
            for at in 0..keys.len() {
                let slot = first + (at / width) as u32 * step + (at % width) as u32;
                keys[at] = self.key(slot);
                held |= select((slot >= self.from) & (slot < self.to), 1 << at, 0);
            }
        }
        (&keys[..], held)
    }
}

/// The first slot of this warp in a tile.
#[device]
pub(super) fn warp_start(tile: u32, shape: TileShape) -> u32 {
    let warps = (cluster::thread_count() / warp::SIZE) as u32;
    (tile * warps + (cluster::thread_index() / warp::SIZE) as u32) * shape.warp_items() as u32
}

#[device]
pub(super) fn low_bits(count: usize) -> u32 {
    ((1u64 << count) - 1) as u32
}
