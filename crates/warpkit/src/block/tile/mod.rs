//! Several items in each thread: making tiles, and what works on each item alone.

mod combining;
mod exchange;
mod merge_sort;
mod neighbours;
mod radix;
mod runs;
mod selection;
mod sorting;

pub use runs::Runs;

use super::{Layout, table::Table, team::Team};
use crate::{
    Unary, Value, device,
    lang::{hardware::start_of, raw::*},
    op,
    warp::example::example,
};

/// A sequence of items that the threads of a block hold in their registers, as a [`Layout`] says.
///
/// It has a length, which may be less than its capacity. That is the count of valid items for every
/// operation, and no operator sees anything past it. All threads that share a tile must make the same
/// calls, with the same lengths and carries. Only a kernel can hold one.
///
/// ```
/// use warpkit::prelude::*;
///
/// /// Sorts each 1,024 items, and replaces them by their running sum.
/// #[kernel]
/// fn sorted_sums(items: &mut [u32]) {
///     let layout = block::Layout::blocked(8);
///     let mine = &mut items[grid::block_index() * layout.capacity()..];
///     let mut tile = layout.load(mine);
///     tile.sort();
///     tile.inclusive_sum().store(mine);
/// }
///
/// let mut items = Device::auto()?.upload(&[[1; 1024].as_slice(), &[30, 10, 20]].concat())?;
/// sorted_sums(&mut items).blocks(2).threads(128).launch()?;
/// assert_eq!(items.to_vec()?[1023..], [1024, 10, 30, 60]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Value)]
pub struct Tile<T: Value> {
    items: Array<T>,
    /// At most the capacity.
    len: u32,
    layout: Frozen<Layout>,
}

#[device]
impl Layout {
    /// The first items of `from`, as many as it has and as fit. They move as vectors where the layout
    /// has runs and `from` starts on a multiple of 16 bytes.
    #[doc = example!(2 threads, "[1, 2, 3, 4, 5, 6, 7]" => "u32" "[1, 2, 3, 4, 5, 6, 0]": "let tile = block::Layout::blocked(3).load(input);", "tile.store(out);")]
    #[track_caller]
    pub fn load<T: Value>(self, from: &[T]) -> Tile<T> {
        self.check();
        let len = from.len().min(self.capacity()) as u32;
        // SAFETY: the slice has `len` items.
        Tile::of(self, len, unsafe {
            Table::over(start_of(from)).read(self, len)
        })
    }

    /// The full tile in which this thread has `items`, which must be [`per_thread`](Self::per_thread).
    #[doc = example!(2 threads, "[1, 2]" => "u32" "[1, 2, 10, 20]": "let mine = input[block::thread_index()];", "block::Layout::striped(2).tile([mine, 10 * mine].as_slice()).store(out);")]
    #[track_caller]
    pub fn tile<T: Value>(self, items: &[T]) -> Tile<T> {
        self.check();
        require(
            items.len() == self.per_thread(),
            b"each thread must give as many items as the layout has for it",
        );
        Tile::of(self, self.capacity() as u32, &items[..self.per_thread()])
    }

    /// The full tile in which each item is its own position. With [`take`](Tile::take) and
    /// [`map`](Tile::map) it loads from anything, such as a [`Source`](crate::Source).
    #[doc = example!(2 threads, "[1, 2, 3]" => "u32" "[3, 2, 1]": "let positions = block::Layout::striped(2).positions().take(input.len());", "positions.map(op!(|at: usize| input[input.len() - 1 - at])).store(out);")]
    #[track_caller]
    pub fn positions(self) -> Tile<usize> {
        self.check();
        let positions = registers(0, self.per_thread());
        #[unroll]
        for at in 0..positions.len() {
            positions[at] = self.position(at);
        }
        self.tile(positions)
    }
}

#[device]
impl<T: Value> Tile<T> {
    /// `len` is at most the capacity, and `items` as many as the layout says.
    pub(super) fn of(layout: Layout, len: u32, items: &[T]) -> Self {
        Self {
            items: to_array(items),
            len,
            layout: freeze(layout),
        }
    }

    /// Other items in the same places.
    fn with<U: Value>(self, items: &[U]) -> Tile<U> {
        Tile::of(self.layout(), self.len, items)
    }

    fn team(self) -> Team {
        self.layout().team
    }

    fn per_thread(self) -> usize {
        self.layout().per_thread()
    }

    /// Writes the items to the start of `to`, as vectors where [`Layout::load`] would read them so.
    /// It is a fault if they do not fit.
    #[doc = example!(2 threads, "[1, 2, 3]" => "u32" "[0, 1, 2, 3, 0]": "let tile = block::Layout::blocked(3).load(input);", "tile.store(&mut out[1..]);")]
    #[track_caller]
    pub fn store(self, to: &mut [T]) {
        assert!(self.len() <= to.len(), "the output is too short");
        // SAFETY: checked above.
        unsafe { Table::over(start_of(&to[..])).write(self.layout(), self.len, self.items()) };
    }

    /// Which thread holds which position.
    #[doc = example!(2 threads, "[1]" => "usize" "[6; 2]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.layout().capacity();")]
    pub fn layout(self) -> Layout {
        thaw(self.layout)
    }

    /// The number of items in the whole tile.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "usize" "[4; 2]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.len();")]
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether the whole tile has no items.
    #[doc = example!(2 threads, "[]" => "bool" "[true; 2]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.is_empty();")]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Whether this thread's item `at` lies within the length.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "bool" "[true, false]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.has(1);")]
    pub fn has(self, at: usize) -> bool {
        (at < self.per_thread()) & self.layout().has(at, self.len)
    }

    /// This thread's items. Those that it does not [have](Self::has) are unspecified.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[1, 4]": "let tile = block::Layout::blocked(3).load(input);", "out[block::thread_index()] = tile.items()[0];")]
    pub fn items(&self) -> &[T] {
        array_items(&self.items)
    }

    /// This thread's items, to change.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[0, 2, 3, 0]": "let mut tile = block::Layout::blocked(3).load(input);", "tile.items_mut()[0] = 0;", "tile.store(out);")]
    pub fn items_mut(&mut self) -> &mut [T] {
        array_items_mut(&mut self.items)
    }

    /// The first `len` items, or all if there are fewer.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[1, 2, 0, 0]": "let tile = block::Layout::blocked(3).load(input);", "tile.take(2).store(out);")]
    pub fn take(self, len: usize) -> Self {
        Self {
            len: len.min(self.len()) as u32,
            ..self
        }
    }

    /// Fills the tile up to its capacity with `fill`. Operations on a tile that is known to be full
    /// check no positions.
    #[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[1, 2, 3, 4, 9, 9]": "let tile = block::Layout::blocked(3).load(input);", "tile.pad(9).store(out);")]
    pub fn pad(self, fill: T) -> Self {
        let items = registers(fill, self.per_thread());
        #[unroll]
        for at in 0..items.len() {
            items[at] = select(self.has(at), self.items()[at], fill);
        }
        self.layout().tile(items)
    }

    /// Applies `op` to each item.
    #[doc = example!(2 threads, "[1, 2, 4, 8]" => "f32" "[1.0, 0.5, 0.25, 0.125]": "let tile = block::Layout::blocked(3).load(input);", "tile.map(op!(|v: u32| 1.0 / v as f32)).store(out);")]
    pub fn map<F: Unary<T>>(self, op: F) -> Tile<F::Output> {
        let results = registers(zeroed(), self.per_thread());
        #[unroll]
        for at in 0..results.len() {
            if self.has(at) {
                results[at] = op(self.items()[at]);
            }
        }
        self.with(results)
    }

    /// As [`map`](Self::map), for an operator that any value is fit for, so that it needs no test.
    fn map_all<F: Unary<T>>(self, op: F) -> Tile<F::Output> {
        self.with(self.layout().tile(self.items()).map(op).items())
    }

    /// Calls `op` once on each item.
    #[doc = example!(2 threads, "[3, 1, 3, 3]" => "u32" "[1, 3]": "let counts = block::shared::<Atomic<u32>>(2);", "counts[block::thread_index()].store(0, std::sync::atomic::Ordering::Relaxed);", "block::sync();", "let counts = &counts[..];", "block::Layout::blocked(2).load(input).for_each(op!(|v: u32| {", "    counts[v as usize / 2].fetch_add(1, std::sync::atomic::Ordering::Relaxed);", "}));", "block::sync();", "out[block::thread_index()] = counts[block::thread_index()].load(std::sync::atomic::Ordering::Relaxed);")]
    pub fn for_each(self, op: impl Unary<T, Output = ()>) {
        self.map(op);
    }

    /// Pairs the items at each position, as far as the shorter tile goes, in this tile's layout.
    #[doc = example!(2 threads, "[1, 2, 3]" => "(u32, u32)" "[(1, 1), (2, 3), (3, 6)]": "let tile = block::Layout::blocked(3).load(input);", "tile.zip(tile.inclusive_sum()).store(out);")]
    #[track_caller]
    pub fn zip<U: Value>(self, other: Tile<U>) -> Tile<(T, U)> {
        let other = other.rearrange(self.layout());
        let pairs = registers(zeroed(), self.per_thread());
        #[unroll]
        for at in 0..pairs.len() {
            pairs[at] = (self.items()[at], other.items()[at]);
        }
        Tile::of(self.layout(), self.len.min(other.len), pairs)
    }

    /// Pairs each item with its position.
    #[doc = example!(2 threads, "[7, 8]" => "(usize, u32)" "[(0, 7), (1, 8)]": "let tile = block::Layout::blocked(3).load(input);", "tile.enumerate().store(out);")]
    pub fn enumerate(self) -> Tile<(usize, T)> {
        self.with(self.layout().positions().items()).zip(self)
    }
}

#[device]
impl<A: Value, B: Value> Tile<(A, B)> {
    /// Splits a tile of pairs.
    #[doc = example!(2 threads, "[7, 8]" => "usize" "[0, 1]": "let tile = block::Layout::blocked(3).load(input);", "let (positions, _) = tile.enumerate().unzip();", "positions.store(out);")]
    pub fn unzip(self) -> (Tile<A>, Tile<B>) {
        (
            self.map_all(op!(|pair: (A, B)| pair.0)),
            self.map_all(op!(|pair: (A, B)| pair.1)),
        )
    }
}
