//! What kernels read from and write to. Adaptors nest, and tracing fuses them into the kernel.

use super::Runs;
use crate::{
    Combine, Unary, Value, device, grid,
    lang::{Argument, Element, Ptr, raw::*},
    memory::SpanMut,
    op, registers,
    thread::fill_hole,
    tuning::Footprint,
};

/// Items by position, some of which may be holes.
#[doc(hidden)]
#[device]
pub trait Feed: Argument {
    /// What a position holds.
    type Element: Value;
    /// What a position reads.
    const READS: Footprint;
    /// Whether a position can be a hole.
    const HOLES: bool;
    /// Whether it does no more than pick among elements that lie in memory as they are.
    const VERBATIM: bool = false;
    /// Whether [`picks`](Self::picks) needs the element before.
    const LOOKS_BACK: bool = false;

    /// The number of positions.
    fn positions(self) -> usize;

    /// What is at one position.
    ///
    /// # Safety
    /// `at` is below [`positions`](Self::positions).
    unsafe fn element(self, at: usize) -> Option<Self::Element>;

    /// What is at each [`Runs::position`], with all loads made before any operator runs.
    ///
    /// # Safety
    /// The tile's items are below [`positions`](Self::positions), and its shape was made for this feed.
    unsafe fn elements(self, runs: Runs, out: &mut [Option<Self::Element>]) {
        #[unroll]
        for at in 0..out.len() {
            // SAFETY: the caller's promise.
            out[at] = unsafe { self.element(runs.position(at)) };
        }
    }

    /// Asks for what some positions read in the L2 cache, where that lies in order. Only on Hopper.
    ///
    /// # Safety
    /// It has them, its memory is aligned, and both numbers are multiples of 16.
    unsafe fn prefetch(self, _start: usize, _len: usize) {}

    /// Where the elements lie. Only if [`VERBATIM`](Self::VERBATIM).
    fn memory(self) -> Ptr<Self::Element> {
        unreachable!()
    }

    /// Whether it picks an element that was read from its [`memory`](Self::memory), where it
    /// follows `earlier`.
    fn picks(self, _earlier: Option<Self::Element>, _element: Self::Element) -> bool {
        true
    }
}

/// The items of `rows` runs, in registers, with holes past the end of the tile.
///
/// # Safety
/// As for [`Feed::elements`].
#[device]
pub(crate) unsafe fn load<'a, F: Feed>(
    feed: F,
    runs: Runs,
    rows: usize,
) -> &'a mut [Option<F::Element>] {
    let items = registers(None, rows * runs.width());
    // SAFETY: the caller's promise.
    unsafe { feed.elements(runs, items) };
    #[unroll]
    for at in 0..items.len() {
        items[at] = present(items[at].is_some() & runs.has(at), payload(items[at]));
    }
    items
}

/// Whether making an element and applying `op` to it is so much work that a kernel should go row
/// by row. Unrolled, it would be no faster, and would take seconds to compile. A constant.
#[device]
pub(crate) fn is_heavy_with<F: Feed>(feed: F, op: impl Unary<F::Element>) -> bool {
    // Not a constant, so that nothing is folded.
    let at = grid::thread_index();
    // SAFETY: it is traced, and never runs.
    is_heavy(op!(|_: ()| (op)(payload(unsafe { feed.element(at) }))))
}

/// What some options hold, in registers.
#[device]
pub(crate) fn payloads<'a, T: Value>(items: &[Option<T>]) -> &'a mut [T] {
    let values = registers(zeroed(), items.len());
    #[unroll]
    for at in 0..items.len() {
        values[at] = payload(items[at]);
    }
    values
}

/// Applies [`fill_hole`] to each item.
#[device]
pub(crate) fn fill_holes<T: Value>(items: &mut [Option<T>], op: impl Combine<T>) {
    #[unroll]
    for at in 0..items.len() {
        items[at] = fill_hole(items[at], op);
    }
}

/// Where items go, by position.
#[doc(hidden)]
#[device]
pub trait Sink<T: Value>: Argument {
    /// What a position writes.
    const WRITES: Footprint;
    /// Whether it is the memory that the feed reads, position for position.
    const OVERWRITES: bool = false;

    /// # Safety
    /// The sink has room for position `at`.
    unsafe fn put(self, at: usize, item: T);

    /// Puts the items that the tile has.
    ///
    /// # Safety
    /// The sink has room for the tile's items, and the tile's shape was made for this sink.
    unsafe fn put_runs(self, runs: Runs, items: &[T]) {
        #[unroll]
        for at in 0..items.len() {
            if runs.has(at) {
                // SAFETY: the caller's promise.
                unsafe { self.put(runs.position(at), items[at]) };
            }
        }
    }

    /// Its memory, if it only stores the items there.
    fn as_span(self) -> Option<SpanMut<T>> {
        None
    }
}

#[device]
impl<T: Value> Sink<T> for SpanMut<T> {
    const WRITES: Footprint = Footprint::of(T::LAYOUT.size());

    #[inline(always)]
    unsafe fn put(self, at: usize, item: T) {
        // SAFETY: the caller's promise.
        unsafe { self.start.write(at, item) };
    }

    fn as_span(self) -> Option<Self> {
        Some(self)
    }

    unsafe fn put_runs(self, runs: Runs, items: &[T]) {
        let width = if runs.are_vectors() { runs.width() } else { 1 };
        #[unroll]
        for run in 0..items.len() / width {
            let first = run * width;
            if runs.has(first) {
                // SAFETY: the caller's promise; and a run starts on a multiple of its width.
                unsafe {
                    self.start.write_run(
                        runs.position(first),
                        &items[first..first + width],
                        runs.are_vectors(),
                    )
                };
            }
        }
    }
}

/// Splits each pair between two sinks.
#[device]
impl<A: Value, B: Value, L: Sink<A>, R: Sink<B>> Sink<(A, B)> for (L, R) {
    const WRITES: Footprint = L::WRITES.and(R::WRITES);

    #[inline(always)]
    unsafe fn put(self, at: usize, item: (A, B)) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.put(at, item.0);
            self.1.put(at, item.1);
        }
    }

    unsafe fn put_runs(self, runs: Runs, items: &[(A, B)]) {
        // SAFETY: the caller's promise.
        unsafe {
            Through {
                op: op!(|pair: (A, B)| pair.0),
                sink: self.0,
            }
            .put_runs(runs, items);
            Through {
                op: op!(|pair: (A, B)| pair.1),
                sink: self.1,
            }
            .put_runs(runs, items);
        }
    }
}

/// Applies an operator on the way to a sink, which is how a `map` after a scan or a filter is fused.
#[derive(Clone, Copy, Value)]
pub(crate) struct Through<F, K> {
    pub op: F,
    pub sink: K,
}

#[device]
impl<T: Value, F: Unary<T>, K: Sink<F::Output>> Sink<T> for Through<F, K> {
    const WRITES: Footprint = K::WRITES;
    const OVERWRITES: bool = K::OVERWRITES;

    #[inline(always)]
    unsafe fn put(self, at: usize, item: T) {
        // SAFETY: the caller's promise.
        unsafe { self.sink.put(at, (self.op)(item)) };
    }

    unsafe fn put_runs(self, runs: Runs, items: &[T]) {
        let results = registers(zeroed(), items.len());
        #[unroll]
        for at in 0..items.len() {
            if runs.has(at) {
                results[at] = (self.op)(items[at]);
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.sink.put_runs(runs, results) };
    }
}

/// Applies `op` to the second of a pair.
pub(crate) fn on_second<L: Value, T: Value, F: Unary<T>>(
    op: F,
) -> impl Unary<(L, T), Output = (L, F::Output)> {
    op!(|(label, item): (L, T)| (label, (op)(item)))
}

/// How much room a sink has, and where the number of items goes.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Room {
    pub(crate) capacity: usize,
    /// Whether items that do not fit are a fault. If not, they are counted and dropped.
    pub(crate) strict: bool,
    /// One item, or none where nobody asks.
    pub(crate) count: SpanMut<usize>,
}

impl Room {
    /// Room for a number of items that the host knows.
    #[inline]
    pub(crate) fn exactly(capacity: usize, stream: &crate::Stream) -> Self {
        Self::counted(capacity, SpanMut::empty(stream))
    }

    /// Room for items that must all fit, whose number goes to `count`.
    #[inline]
    pub(crate) fn counted(capacity: usize, count: SpanMut<usize>) -> Self {
        Self {
            capacity,
            strict: true,
            count,
        }
    }
}

#[device]
impl Room {
    /// One thread calls this, once it knows how many items there are.
    #[inline]
    pub(crate) fn report(self, total: usize) {
        let (capacity, strict) = (self.capacity, self.strict);
        if self.count.len > 0 {
            // SAFETY: the span has an item.
            unsafe {
                self.count
                    .start
                    .write(0, if strict { total.min(capacity) } else { total })
            };
        }
        // Inside an operator, a failure does not end the thread.
        op!(|| assert!(!strict | (total <= capacity), "the output is too short"))();
    }
}

/// The item size under which a feed finds its rules. They are measured on feeds that read as much as
/// they yield, so any other has 0, and keeps the defaults.
pub(crate) const fn tuned_bytes<F: Feed>() -> usize {
    match F::READS.total {
        bytes if bytes == F::Element::LAYOUT.size() => bytes,
        _ => 0,
    }
}
