//! The items that compete in a row, numbered by slots: all of the row's, or those of some groups.

use super::{
    contest::Shape,
    line::{Form, Line},
    maxima::Grouping,
    outlet::{Podium, Winner},
};
use crate::{
    Value, block, cluster, device,
    iter::{Feed, Sink, TileShape},
    lang::{Ptr, raw::*},
    op, warp,
};

/// The most slots in a row, so that their numbers and counts fit 32 bits with room for a last tile.
pub(super) const MOST_SLOTS: usize = 0xff00_0000;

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
    /// If the shape says so, the shortlist has `k` groups, or all that the line has. A known line has
    /// `k` items.
    pub unsafe fn new(
        line: Line<F>,
        k: usize,
        (grouping, shortlist): (Grouping, Ptr<u32>),
        shape: Shape,
    ) -> Self {
        let is_known = shape.form.is_known;
        let (mut from, mut to, mut winners) =
            (line.head, line.end, select(is_known, k, k.min(line.len())));
        let (mut shift, mut last_listed) = (grouping.least_shift, k.wrapping_sub(1));
        if shape.is_shortlisted & (is_known | (winners > 0)) {
            if !is_known {
                let groups;
                (shift, groups) = grouping.of(line.end);
                last_listed = groups.min(k) - 1;
            }
            // SAFETY: the caller's promise.
            let (first, last) = unsafe { (shortlist.read(0), shortlist.read(last_listed)) };
            let in_last = line.end.saturating_sub((last as usize) << shift);
            from = select(shape.form.has_heads & (first == 0), from, 0);
            to = (last_listed << shift) + in_last.min(1 << shift);
        }
        if !is_known {
            let fits = to <= MOST_SLOTS;
            // Inside an operator, a failure does not end the thread.
            op!(|| assert!(fits, "a segment is too long for a top-k of so many items"))();
            winners = select(fits, winners.min(to.saturating_sub(from)), 0);
        }
        Self {
            line,
            from: from as u32,
            to: select(shape.is_full, tile_slots(shape), to as u32),
            winners: winners as u32,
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

    /// Whether a race on the segments, or an impure comparator, could have made it wrong. A constant.
    fn doubts_shortlist(self) -> bool {
        // Only rows with digits are resident.
        self.shape.is_shortlisted & !(self.shape.form.is_known & self.shape.is_resident)
    }

    /// The offset of the item in a slot that has one.
    fn item_offset(self, slot: u32) -> usize {
        if self.doubts_shortlist() {
            return self.line.nearest(self.offset(slot));
        }
        self.offset(slot)
    }

    /// # Safety
    /// The slot holds an item.
    pub unsafe fn key(self, slot: u32) -> F::Element {
        // SAFETY: the caller's promise.
        unsafe { self.line.key(self.item_offset(slot)) }
    }

    /// # Safety
    /// The slot holds an item, and the place is below the number of winners.
    pub unsafe fn award<K: Sink<Option<Winner>>>(self, podium: Podium<K>, place: u32, slot: u32) {
        let offset = self.item_offset(slot);
        let (position, index) = (self.line.position(offset), offset - self.line.head);
        // SAFETY: the caller's promise, and the line lies in the input.
        unsafe { podium.put(place as usize, Some(Winner { position, index })) };
    }

    /// How many tiles the cluster takes. Each of its warps has consecutive slots of each.
    pub fn tiles(self) -> u32 {
        select(
            self.shape.is_resident,
            1,
            self.to.div_ceil(tile_slots(self.shape)),
        )
    }

    /// This thread's keys in a tile, and a bit for each that the row has. The others are some key.
    pub fn load<'a>(self, tile: u32) -> (&'a [F::Element], u32) {
        let Form {
            tile: shape,
            has_heads,
            has_tails,
            ..
        } = self.shape.form;
        let (width, step) = (shape.width, (warp::SIZE * shape.width) as u32);
        let first = warp_start(tile, shape) + (warp::lane() * width) as u32;
        let (keys, mut held) = (registers(zeroed(), shape.rows * width), 0);

        // The runs at the row's two edges are read first, so that all loads are in flight at once.
        let (head, tail) = (registers(zeroed(), width), registers(zeroed(), width));
        let (edge, rest) = (self.to & !(width as u32 - 1), self.to % width as u32);
        let to_edge = edge.wrapping_sub(first);
        let has_head = has_heads & (first < self.from);
        let has_tail = has_tails & (rest > 0) & (to_edge & !((shape.rows as u32 - 1) * step) == 0);
        // SAFETY: the line has an item, and each run that is read whole.
        unsafe {
            if has_head {
                self.line.read_edge(0, head);
            }
            if has_tail {
                self.line.read_edge(self.offset(edge), tail);
            }
            if let Some((lowest, highest)) = self.line.whole_runs() {
                #[unroll]
                for run in 0..shape.rows {
                    let slot = first + run as u32 * step;
                    let is_whole = self.shape.is_full | ((slot < edge) & !(has_head & (run == 0)));
                    let mut offset = self.offset(slot);
                    if self.doubts_shortlist() {
                        offset = offset.max(lowest).min(highest);
                    }
                    // A run that the row lacks reads another, and so takes no branch.
                    let offset = select(is_whole, offset, lowest);
                    self.line
                        .read_run(offset, &mut keys[run * width..][..width]);
                    held |= select(is_whole, low_bits(width) << (run * width), 0);
                }
            }
        }
        if has_tail {
            #[unroll]
            for at in 0..keys.len() {
                keys[at] = select(
                    to_edge == (at / width) as u32 * step,
                    tail[at % width],
                    keys[at],
                );
            }
            held |= ((1 << rest) - 1) << (to_edge / warp::SIZE as u32);
        }
        if has_head {
            keys[..width].copy_from_slice(head);
            held = (held | low_bits(self.to.min(width as u32) as usize)) >> self.from << self.from;
        }
        (&keys[..], held)
    }
}

#[device]
fn tile_slots(shape: Shape) -> u32 {
    (cluster::block_count() * shape.form.tile.items()) as u32
}

/// The slot of this thread's item `at` in a tile.
#[device]
pub(super) fn slot_of(tile: u32, at: u32, shape: TileShape) -> u32 {
    let (width, lanes) = (shape.width as u32, warp::SIZE as u32);
    warp_start(tile, shape) + (at / width * lanes + warp::lane() as u32) * width + at % width
}

/// The first slot of this warp in a tile.
#[device]
pub(super) fn warp_start(tile: u32, shape: TileShape) -> u32 {
    let warps = (cluster::thread_count() / warp::SIZE) as u32;
    (tile * warps + cluster_warp()) * shape.warp_items() as u32
}

/// This warp's index in its cluster.
#[device]
pub(super) fn cluster_warp() -> u32 {
    let own = select(block::warp_count() > 1, warp::index() as u32, 0);
    cluster::block_index() as u32 * block::warp_count() as u32 + own
}

#[device]
pub(super) fn low_bits(count: usize) -> u32 {
    ((1u64 << count) - 1) as u32
}
