//! Run-length decoding.

use super::{Layout, Table, Tile};
use crate::{Value, device, lang::raw::*, op, ops, warp::example::example};

/// The items of a tile, each repeated some number of times. [`Tile::repeat`] makes it.
///
/// The runs can be far longer than a tile, so they are read one window at a time.
#[doc = example!(2 threads, "[2, 0, 3]" => "usize" "[0, 0, 2, 2, 2]": "let layout = block::Layout::blocked(2);", "let runs = layout.positions().repeat(layout.load(input));", "for start in (0..runs.len()).step_by(layout.capacity()) {", "    let (items, _) = runs.window(start, layout).unzip();", "    items.store(&mut out[start..]);", "}")]
#[derive(Clone, Copy, Value)]
pub struct Runs<T: Value> {
    /// Each item, and where its run starts.
    runs: Tile<(T, usize)>,
    len: usize,
}

#[device]
impl<T: Value> Tile<T> {
    /// Run-length decoding: each item as many times as `lengths` says, which may be none.
    #[doc = example!(2 threads, "[1, 2]" => "u32" "[1, 2, 2]": "let tile = block::Layout::blocked(3).load(input);", "tile.repeat(tile).window(0, tile.layout()).unzip().0.store(out);")]
    #[track_caller]
    pub fn repeat(self, lengths: Tile<u32>) -> Runs<T> {
        let (items, lengths) = self.zip(lengths).unzip();
        let mut len = 0;
        let starts = lengths
            .map_all(op!(|len: u32| len as usize))
            .exclusive_scan_with(&mut len, ops::Add);
        Runs {
            runs: items.zip(starts),
            len,
        }
    }
}

#[device]
impl<T: Value> Runs<T> {
    /// The length of all runs together.
    #[doc = example!(2 threads, "[1000, 0, 24]" => "usize" "[1024; 2]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.repeat(tile).len();")]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether no run has an item.
    #[doc = example!(2 threads, "[0, 0]" => "bool" "[true; 2]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.repeat(tile).is_empty();")]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The items from position `start` on, as many as there are and as fit `layout`. Each comes with
    /// its index in its run.
    #[doc = example!(2 threads, "[3, 2]" => "(u32, usize)" "[(3, 2), (2, 0), (2, 1)]": "let tile = block::Layout::blocked(3).load(input);", "tile.repeat(tile).window(2, tile.layout()).store(out);")]
    #[track_caller]
    pub fn window(self, start: usize, layout: Layout) -> Tile<(T, usize)> {
        let (own, team) = (self.runs.layout(), self.runs.team());
        own.check_same_threads(layout);
        let (capacity, window) = (own.capacity() as u32, layout.capacity());
        let (items, starts) = self.runs.unzip();
        // Within the window 32 bits are enough, and so they are for an index in a run.
        let edges = starts
            .map_all(op!(|at: usize| at.saturating_sub(start).min(window) as u32))
            .pad(u32::MAX);
        let entries = items.zip(starts.map_all(op!(|at: usize| at.wrapping_sub(start) as u32)));
        let edge_table = Table::aligned(team.memory(own.capacity()));
        let entry_table = Table::aligned(team.memory(own.capacity()));

        let found = registers(zeroed(), layout.per_thread());
        // SAFETY: both tables have room for the runs, and the search stays below their number.
        unsafe {
            edge_table.write(own, capacity, edges.items());
            entry_table.write(own, capacity, entries.items());
            team.sync();
            #[unroll]
            for at in 0..found.len() {
                // The last run that starts no later is the one that is not empty.
                let (position, mut run, mut span) = (layout.position(at) as u32, 0, capacity);
                #[unroll]
                while span > 1 {
                    run += select(edge_table.get(run + span / 2) <= position, span / 2, 0);
                    span -= span / 2;
                }
                let (item, first) = entry_table.get(run);
                found[at] = (item, position.wrapping_sub(first) as usize);
            }
        }
        Tile::of(
            layout,
            self.len.saturating_sub(start).min(window) as u32,
            found,
        )
    }
}
