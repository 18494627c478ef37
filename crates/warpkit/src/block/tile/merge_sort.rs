//! Sorting a tile by a comparator: each thread sorts its own items, and runs then merge in pairs.

use super::{Table, Tile};
use crate::{
    Value, device,
    lang::{
        Ptr,
        order::{Compare, Verdict},
        raw::*,
    },
    op,
    thread::partition_point,
    warp::example::example,
};

#[device]
impl<T: Value> Tile<T> {
    /// A stable merge sort. If `compare` is no strict order, the items come in some order, but all come.
    #[doc = example!(2 threads, "[17, 32, 27, 4]" => "u32" "[17, 27, 4, 32]": "let mut tile = block::Layout::blocked(3).load(input);", "tile.sort_by(op!(|a: u32, b: u32| a % 10 > b % 10));", "tile.store(out);")]
    pub fn sort_by(&mut self, compare: impl Compare<T>) {
        let (layout, team, len) = (self.layout().to_blocked(), self.team(), self.len);
        let mut items = self.rearrange(layout).with_own_sorted(compare).items;
        let table = Table::in_shared(
            team.memory(Table::<T>::room(layout, layout)),
            layout,
            layout,
        );
        let splits = team.memory::<u32>(team.size());

        let mut run = layout.per_thread() as u32;
        while run < len {
            let tile = Self::of(layout, len, array_items(&items));
            // SAFETY: the table has room for the layout, and there is a split for each thread.
            items = unsafe { tile.merge_runs(run, table, splits, compare) }.items;
            run *= 2;
        }
        self.items = Self::of(layout, len, array_items(&items))
            .rearrange(self.layout())
            .items;
    }

    /// Only neighbours change places, which keeps equal items in order.
    fn with_own_sorted(mut self, compare: impl Compare<T>) -> Self {
        #[unroll]
        for round in 0..self.per_thread() {
            #[unroll]
            for high in (1 + round % 2..self.per_thread()).step_by(2) {
                let (a, b) = (self.items()[high - 1], self.items()[high]);
                let swaps = self.has(high) && compare(b, a).is_before();
                (self.items_mut()[high - 1], self.items_mut()[high]) =
                    select(swaps, (b, a), (a, b));
            }
        }
        self
    }

    /// Merges each two sorted runs of `run` items. It ends in a barrier.
    ///
    /// # Safety
    /// The table has room for the tile, and there is a split for each thread.
    unsafe fn merge_runs(
        self,
        run: u32,
        table: Table<T>,
        splits: Ptr<u32>,
        compare: impl Compare<T>,
    ) -> Self {
        let (layout, team, per_thread) = (self.layout(), self.team(), self.per_thread() as u32);
        let pair = (team.rank() as u32 & !(2 * (run / per_thread) - 1)) * per_thread;
        let (start, middle, end) = (
            pair.min(self.len),
            (pair + run).min(self.len),
            (pair + 2 * run).min(self.len),
        );
        // This thread makes the items from `first` to `last` of the merged run.
        let (first, last) = (
            layout.first().min(end),
            (layout.first() + per_thread).min(end),
        );
        let last_slot = layout.capacity() as u32 - 1;

        // SAFETY: the caller's promise; and every position is below the length, or clamped.
        unsafe {
            table.write(layout, last_slot + 1, self.items());
            team.sync();
            let right_of = op!(|left: u32| middle + first - left);
            let stays_before = op!(|left: u32| {
                !(compare)(table.get((right_of)(left) - 1), table.get(left)).is_before()
            });
            let mut left = partition_point(
                start.max((first + middle).saturating_sub(end)),
                first.min(middle),
                stays_before,
            );
            splits.write(team.rank(), left);
            team.sync();

            // Only a comparator that lies can make the threads' shares overlap.
            let left_end = if last == end {
                middle
            } else {
                splits.read(team.rank() + 1)
            };
            let (mut right, right_end) = (right_of(left), (middle + last).wrapping_sub(left_end));
            let fits = (left_end.wrapping_sub(left) <= last - first)
                & (left_end <= middle)
                & (right_end <= end);
            let (left_end, right_end) = select(fits, (left_end, right_end), (left, right));

            let merged = registers(zeroed(), self.per_thread());
            let (mut a, mut b) = (
                table.get(left.min(last_slot)),
                table.get(right.min(last_slot)),
            );
            #[unroll]
            for at in 0..merged.len() {
                let takes_right =
                    right < right_end && (left >= left_end || compare(b, a).is_before());
                merged[at] = select(takes_right, b, a);
                (left, right) = (left + !takes_right as u32, right + takes_right as u32);
                if at + 1 < merged.len() {
                    let next = table.get(select(takes_right, right, left).min(last_slot));
                    (a, b) = select(takes_right, (a, next), (next, b));
                }
            }
            select(team.any(!fits), self, self.with(merged))
        }
    }
}
