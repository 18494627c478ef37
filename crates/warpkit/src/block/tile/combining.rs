//! Reductions and scans of a tile.

use super::{Layout, Tile};
use crate::{
    Combine, Number, Value, device,
    lang::raw::*,
    ops,
    thread::{fill_hole, sweep_down, sweep_up},
    warp::{
        butterfly::Butterfly,
        example::example,
        rows::{reduce_rows, scan_row},
    },
};

#[device]
impl<T: Number> Tile<T> {
    /// Gives every thread the sum of the items.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[10; 2]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.sum();")]
    pub fn sum(self) -> T {
        payload(self.total(ops::Add))
    }

    /// The sum through each position.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[1, 3, 6, 10]": "let tile = block::Layout::blocked(3).load(input);", "tile.inclusive_sum().store(out);")]
    pub fn inclusive_sum(self) -> Self {
        self.inclusive_scan(ops::Add)
    }

    /// The sum before each position.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[0, 1, 3, 6]": "let tile = block::Layout::blocked(3).load(input);", "tile.exclusive_sum().store(out);")]
    pub fn exclusive_sum(self) -> Self {
        // A sum of -0 stays -0, as on the device level: only the first prefix is +0.
        let mut sums = self.exclusive_scan(T::__NOTHING, ops::Add);
        if const { T::__FACTS.has_float } {
            sums.items_mut()[0] = select(self.team().rank() == 0, T::ZERO, sums.items()[0]);
        }
        sums
    }
}

#[device]
impl<T: Value> Tile<T> {
    /// Gives every thread the combination of the items, or `None` if there are none.
    #[doc = example!(2 threads, "[5, 2, 8, 4]" => "u32" "[8; 2]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.reduce(ops::Max).unwrap();")]
    pub fn reduce(self, op: impl Combine<T>) -> Option<T> {
        (self.len > 0).then_some(payload(self.total(op)))
    }

    /// The combination of the items through each position.
    #[doc = example!(2 threads, "[5, 2, 8, 4]" => "u32" "[5, 5, 8, 8]": "let tile = block::Layout::blocked(3).load(input);", "tile.inclusive_scan(ops::Max).store(out);")]
    pub fn inclusive_scan(self, op: impl Combine<T>) -> Self {
        self.scan(None, true, op).0
    }

    /// The combination of `init` and the items before each position.
    #[doc = example!(2 threads, "[5, 2, 8, 4]" => "u32" "[6, 5, 2, 2]": "let tile = block::Layout::blocked(3).load(input);", "tile.exclusive_scan(6, ops::Min).store(out);")]
    pub fn exclusive_scan(self, init: T, op: impl Combine<T>) -> Self {
        self.scan(Some(init), false, op).0
    }

    /// As [`inclusive_scan`](Self::inclusive_scan), starting from `carry`. That is then combined with
    /// the tile's total, ready for the next tile.
    #[doc = example!(2 threads, "[1; 7]" => "u32" "[1, 2, 3, 4, 5, 6, 7]": "let (layout, mut carry) = (block::Layout::blocked(2), 0);", "for start in (0..input.len()).step_by(layout.capacity()) {", "    let sums = layout.load(&input[start..]).inclusive_scan_with(&mut carry, ops::Add);", "    sums.store(&mut out[start..]);", "}")]
    pub fn inclusive_scan_with(self, carry: &mut T, op: impl Combine<T>) -> Self {
        let (prefixes, end) = self.scan(Some(*carry), true, op);
        *carry = end;
        prefixes
    }

    /// As [`exclusive_scan`](Self::exclusive_scan), starting from `carry`. That is then combined with
    /// the tile's total, ready for the next tile.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[10, 9, 7, 4]": "let tile = block::Layout::blocked(3).load(input);", "let mut total = 0;", "let before = tile.exclusive_scan_with(&mut total, ops::Add);", "before.map(op!(|before: u32| total - before)).store(out);")]
    pub fn exclusive_scan_with(self, carry: &mut T, op: impl Combine<T>) -> Self {
        let (prefixes, end) = self.scan(Some(*carry), false, op);
        *carry = end;
        prefixes
    }

    fn total<O: Combine<T>>(self, op: O) -> Option<T> {
        let team = self.team();
        if O::__ANY_ORDER {
            return team.reduce(sweep_up(self.operands(op), op), op);
        }
        let tile = self.rearrange(self.layout_for(op));
        team.reduce_warps(
            reduce_rows(team.lanes, tile.operands(op), tile.layout().width, op),
            op,
        )
    }

    /// The prefixes, and `start` combined with the total.
    fn scan(self, start: Option<T>, inclusive: bool, op: impl Combine<T>) -> (Self, T) {
        let (tile, team) = (self.rearrange(self.layout_for(op)), self.team());
        let (items, width) = (tile.operands(op), tile.layout().width);
        let rows = items.len() / width;

        let (lanes, ends) = (
            registers(zeroed::<Butterfly<T>>(), rows),
            registers(None, rows),
        );
        #[unroll]
        for row in 0..rows {
            let total = sweep_up(&mut items[row * width..(row + 1) * width], op);
            lanes[row] = Butterfly::over(team.lanes, total, op);
            ends[row] = lanes[row].total;
        }
        let warp = team.warp_prefixes(sweep_up(ends, op), fill_hole(start, op), inclusive, op);
        sweep_down(&mut ends[..rows - 1], warp.before, op);
        ends[rows - 1] = warp.after;

        let prefixes = registers(zeroed(), items.len());
        #[unroll]
        for row in 0..rows {
            let (from, to) = (row * width, (row + 1) * width);
            let before = if row == 0 { warp.before } else { ends[row - 1] };
            scan_row(
                lanes[row],
                &mut items[from..to],
                (before, ends[row]),
                inclusive,
                op,
                &mut prefixes[from..to],
            );
        }
        let prefixes = tile.with(prefixes).rearrange(self.layout());
        (self.with(prefixes.items()), payload(warp.end))
    }

    /// This thread's items, with holes past the length.
    fn operands<'a>(self, op: impl Combine<T>) -> &'a mut [Option<T>] {
        let operands = registers(None, self.per_thread());
        #[unroll]
        for at in 0..operands.len() {
            operands[at] = fill_hole(present(self.has(at), self.items()[at]), op);
        }
        operands
    }

    /// The nearest layout in which runs, rows and warps are whole subtrees of the grouping.
    fn layout_for<O: Combine<T>>(self, _op: O) -> Layout {
        let (layout, team, per_thread) = (self.layout(), self.team(), self.per_thread());
        let rows = per_thread / layout.width;
        let in_warps = layout.rows_in_warps | (team.warp_count() == 1);
        let has_rows =
            (rows == 1) | (in_warps & team.lanes.is_whole() & (rows <= team.lanes.size()));
        if O::__ANY_ORDER {
            select(has_rows, layout, layout.to_blocked())
        } else if has_rows & per_thread.is_power_of_two() {
            layout
        } else {
            Layout::blocked(per_thread.next_power_of_two()).for_team(team)
        }
    }
}
