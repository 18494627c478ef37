//! A warp's part of a tile of runs: scanning its rows, and packing the totals that end there.

use crate::{
    Combine, Value, device,
    iter::{
        Feed, TileShape,
        feed::{is_heavy_with, load},
    },
    lang::{Ptr, hardware::shared_ptr, raw::*},
    op, ops, registers,
    thread::merge,
    warp,
};

/// The most items that a thread has in registers at once.
const BATCH_ITEMS: usize = 16;

/// The runs that end in a warp's part of a tile.
#[derive(Clone, Copy, Value)]
pub(super) struct Endings<A> {
    /// Where the last item of each lies in the tile.
    pub lasts: Ptr<u16>,
    /// The total of what the warp has of each.
    pub totals: Ptr<A>,
    pub count: u32,
    /// The total of the items after the last.
    pub open: Option<A>,
}

#[device]
impl<A: Value> Endings<A> {
    /// None yet, with room in shared memory for one at each position.
    pub fn new(shape: TileShape) -> Self {
        let own = warp::index() * shape.warp_items();
        Self {
            lasts: shared_ptr::<u16>(shape.items()).add(own),
            totals: shared_ptr::<A>(shape.items()).add(own),
            count: 0,
            open: None,
        }
    }

    /// Where a run ends in the tile.
    ///
    /// # Safety
    /// `run` is below the count.
    pub unsafe fn end(self, run: u32) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.lasts.read(run as usize) as usize + 1 }
    }

    /// Adds those of this warp's part of the tile at `start`. `valid` is `None` in a full tile.
    ///
    /// # Safety
    /// The feed has the tile's items, and there is room for an ending for each of the warp's.
    pub unsafe fn pack<F: Feed<Element = (bool, A)>>(
        mut self,
        input: F,
        shape: TileShape,
        (start, valid): (usize, Option<u32>),
        op: impl Combine<A>,
    ) -> Self {
        let (width, heavy) = (
            shape.width,
            is_heavy_with(input, op!(|it: (bool, A)| (op)(it.1, it.1))),
        );
        // Few tiles are not full, so their code goes row by row, to be quick to compile.
        let rows = select(
            heavy | valid.is_some(),
            1,
            (BATCH_ITEMS / width).clamp(1, shape.rows),
        );
        for batch in 0..(shape.rows / rows) as u32 {
            let runs = shape.runs(start, batch * rows as u32, valid);
            // SAFETY: the caller's promise.
            unsafe {
                let items = load(input, runs, rows);
                #[unroll]
                for row in 0..rows {
                    let own = &items[row * width..(row + 1) * width];
                    self = self.add_row(own, runs.offset(row * width) as u32, op);
                }
            }
        }
        self
    }

    /// Adds those of a row, in which this lane's items start at `offset` of the tile.
    ///
    /// # Safety
    /// There is room for them.
    unsafe fn add_row(self, items: &[Option<(bool, A)>], offset: u32, op: impl Combine<A>) -> Self {
        // Flags wait in one word, since a thread has few predicates. A hole comes only after the very
        // last item, and has its flag.
        let (totals, last) = (registers(zeroed(), items.len()), items.len() - 1);
        let (mut flags, mut total) = (0u32, None);
        #[unroll]
        for at in 0..items.len() {
            let (is_last, item) = payload(items[at]);
            totals[at] = payload(merge(total, Some(item), op));
            total = present(!is_last, totals[at]);
            flags |= select(is_last & items[at].is_some(), 1 << at, 0);
        }
        let through = warp::inclusive_scan(flags.count_ones(), ops::Add);
        let own = self.count + through - flags.count_ones();
        let (mut lasts, mut ended) = (self.lasts.add(own as usize), self.totals.add(own as usize));
        #[unroll]
        for at in 0..items.len() {
            if flags & 1 << at != 0 {
                // SAFETY: the caller's promise.
                unsafe {
                    lasts.write(0, (offset + at as u32) as u16);
                    ended.write(0, totals[at]);
                }
                (lasts, ended) = (lasts.add(1), ended.add(1));
            }
        }
        let count = self.count + warp::shuffle(through, warp::SIZE - 1);
        if const { size_of::<A>() == 0 } {
            return Self { count, ..self };
        }

        // What the earlier lanes leave open joins this lane's first ending, or passes on.
        let (lane, closed) = (warp::lane() as u32, warp::ballot(total.is_none()));
        let joins = select(lane == 0, self.open.is_some(), closed << 1 >> lane & 1 == 0);
        let goes_on = joins & (flags == 0);
        let entering = present(goes_on & (lane == 0), payload(self.open));
        let leaving = payload(merge(entering, Some(totals[last]), op));
        let leaving = warp::segmented_inclusive_scan(leaving, !goes_on, op);
        let carry = select(lane == 0, payload(self.open), warp::shuffle_up(leaving, 1));
        if joins & (flags != 0) {
            // SAFETY: this lane has written it.
            unsafe {
                self.totals
                    .write(own as usize, op(carry, self.totals.read(own as usize)))
            };
        }
        let open = present(
            closed >> (warp::SIZE - 1) == 0,
            warp::shuffle(leaving, warp::SIZE - 1),
        );
        Self {
            count,
            open,
            ..self
        }
    }
}
