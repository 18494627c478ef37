//! Sorting a tile by a comparator: each thread sorts its own items, and runs then merge in pairs.

use super::{Table, Tile};
use crate::{
    Value, device,
    lang::{order::Compare, raw::*},
    thread::merging::{Cut, RunPair, Sides, sort_own},
    warp::example::example,
};

#[device]
impl<T: Value> Tile<T> {
    /// A stable merge sort. If `compare` is no strict order, the items come in some order, but all come.
    #[doc = example!(2 threads, "[17, 32, 27, 4]" => "u32" "[17, 27, 4, 32]": "let mut tile = block::Layout::blocked(3).load(input);", "tile.sort_by(op!(|a: u32, b: u32| a % 10 > b % 10));", "tile.store(out);")]
    pub fn sort_by(&mut self, compare: impl Compare<T>) {
        let (home, team, len) = (self.layout(), self.team(), self.len);
        let (layout, capacity) = (home.to_blocked(), home.capacity() as u32);
        let (first, per_thread) = (layout.first(), layout.per_thread() as u32);
        let mut own = self.rearrange(layout);
        sort_own(own.items_mut(), len.saturating_sub(first), compare);

        let table = Table::in_shared(
            team.memory(Table::<T>::room(layout, home) + 1),
            layout,
            home,
        );
        let left_starts = team.memory::<u32>(team.size());
        // SAFETY: the table has one position more than the tile, and all are written. A thread
        // that does not end a merge has another after it.
        unsafe {
            if team.rank() == 0 {
                table.put(capacity, zeroed());
            }
            table.write(layout, capacity, own.items());
            team.sync();

            let mut run_threads = 1;
            while run_threads * per_thread < len {
                let (run, rank) = (
                    run_threads * per_thread,
                    (team.rank() as u32 & (2 * run_threads - 1)) * per_thread,
                );
                let start = (first - rank).min(len);
                let (middle, end) = ((start + run).min(len), (start + 2 * run).min(len));
                let runs = RunPair::new(
                    table,
                    Cut::new(start, middle),
                    Cut::new(middle, end),
                    compare,
                );

                let (from, share) = (runs.cut(rank), registers(zeroed(), layout.per_thread()));
                let reached = runs.merge_from(from, share);
                let mut merged = to_array(share);
                left_starts.write(team.rank(), from.left);
                team.sync();
                // Only a comparator that lies can make the threads' shares overlap. The runs then
                // stay as they are.
                if team.any(
                    rank + per_thread < runs.len() && left_starts.read(team.rank() + 1) != reached,
                ) {
                    merged = to_array(table.read(layout, capacity));
                }
                table.write(layout, capacity, array_items(&merged));
                team.sync();
                run_threads *= 2;
            }
            self.items = to_array(table.read(home, capacity));
        }
    }
}

#[device]
impl<T: Value> Sides<u32> for Table<T> {
    type Member = T;

    unsafe fn member(self, _on_right: bool, at: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.get(at) }
    }
}
