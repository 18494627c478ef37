//! Moving a tile's items among its threads, through shared memory.

use super::{Layout, Table, Tile};
use crate::{Value, device, lang::raw::*, warp::example::example};

#[device]
impl<T: Value> Tile<T> {
    /// The same items at the same positions, in another layout for the same threads. Any that do not
    /// fit are dropped.
    #[doc = example!(2 threads, "[1, 2, 3, 4, 5, 6]" => "u32" "[3, 4]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.rearrange(block::Layout::striped(3)).items()[1];")]
    #[track_caller]
    pub fn rearrange(self, to: Layout) -> Self {
        let (from, team) = (self.layout(), self.team());
        from.check_same_threads(to);
        if from.is_same(to) {
            return Self::of(to, self.len, self.items());
        }
        let table = Table::in_shared(team.memory(Table::<T>::room(from, to)), from, to);
        let (kept, len) = (
            from.capacity().min(to.capacity()) as u32,
            self.len.min(to.capacity() as u32),
        );
        // SAFETY: the table has room for either layout.
        unsafe {
            table.write(from, from.capacity() as u32, self.items());
            if from.has_same_warps(to) {
                team.lanes.sync()
            } else {
                team.sync()
            }
            Self::of(to, len, table.read(to, kept))
        }
    }

    /// Moves each item to the position that `ranks` has for it. They should name each position once:
    /// otherwise some items are unspecified.
    #[doc = example!(2 threads, "[7, 8, 9]" => "u32" "[9, 7, 8]": "let tile = block::Layout::blocked(3).load(input);", "let ranks = tile.layout().positions().map(op!(|at: usize| (at + 1) % 3));", "tile.scatter(ranks).store(out);")]
    #[track_caller]
    pub fn scatter(self, ranks: Tile<usize>) -> Self {
        self.zip(ranks).scatter_into(self.layout(), self.len)
    }

    /// The items at the positions that `from` holds, in its layout. One past the length is unspecified.
    #[doc = example!(2 threads, "[7, 8, 9]" => "u32" "[7, 7, 8, 8, 9, 9]": "let tile = block::Layout::blocked(3).load(input);", "tile.gather(tile.layout().positions().map(op!(|at: usize| at / 2))).store(out);")]
    #[track_caller]
    pub fn gather(self, from: Tile<usize>) -> Self {
        let (layout, team) = (self.layout(), self.team());
        layout.check_same_threads(from.layout());
        let (last, items) = (
            layout.capacity() as u32 - 1,
            registers(zeroed(), from.per_thread()),
        );
        if (team.warp_count() == 1) & (self.per_thread() == 1) {
            #[unroll]
            for at in 0..items.len() {
                items[at] = team.lanes.shuffle(self.items()[0], from.items()[at]);
            }
            return from.with(items);
        }
        let table = Table::in_shared(
            team.memory(Table::<T>::room(layout, layout)),
            layout,
            layout,
        );
        // SAFETY: the table has room for the layout.
        unsafe {
            table.write(layout, last + 1, self.items());
            team.sync();
            #[unroll]
            for at in 0..items.len() {
                items[at] = table.get(last.min(from.items()[at] as u32));
            }
        }
        from.with(items)
    }
}

#[device]
impl<T: Value> Tile<(T, usize)> {
    /// A tile of `len` items, each from the pair that names its position. Other pairs are dropped.
    pub(super) fn scatter_into(self, to: Layout, len: u32) -> Tile<T> {
        let table = Table::in_shared(to.team.memory(Table::<T>::room(to, to)), to, to);
        // SAFETY: the table has room for the layout, and the length is at most its capacity.
        unsafe {
            #[unroll]
            for at in 0..self.per_thread() {
                let (item, rank) = self.items()[at];
                if self.has(at) & (rank < len as usize) {
                    table.put(rank as u32, item);
                }
            }
            to.team.sync();
            Tile::of(to, len, table.read(to, len))
        }
    }
}
