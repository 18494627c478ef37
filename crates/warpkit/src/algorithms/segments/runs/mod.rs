//! Segments that are runs of equal keys.

mod cpu;
mod edges;
mod gpu;
mod keys;
mod rows;
mod seams;

pub use keys::Keys;

use super::{
    Segmentation,
    labels::{no_label, unlabelled},
    offsets::{Adjoining, Between},
    places::Limit,
};
use crate::{
    Combine, Error, IndexedDeviceIterator, Relation, Result, Stream, Unary, Value, device,
    device::Job,
    iter::{Extent, Feed, Iter, Map, Room, Sink, Stored, Take, feed::Through},
    lang::raw::select,
    memory::{Deferred, Span},
    op, ops,
    thread::merge,
};
use edges::{Edges, FromZero};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// See [`Segments::runs`](super::Segments::runs).
#[derive(Clone, Copy)]
pub struct KeyRuns<I, R> {
    keys: I,
    same: R,
    /// The same in all copies, and in no other runs.
    identity: u64,
}

impl<I, R> KeyRuns<I, R> {
    pub(super) fn new(keys: I, same: R) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let identity = MADE.fetch_add(1, Relaxed);
        Self {
            keys,
            same,
            identity,
        }
    }
}

// SAFETY: each place is checked against the limit, or cut to it.
unsafe impl<I: IndexedDeviceIterator, R: Relation<I::Item>> Segmentation for KeyRuns<I, R> {
    type Places = Between<FromZero<Stored<usize>>>;
    type Packed = Adjoining<FromZero<Stored<usize>>>;
    const __RUNS: bool = true;

    fn __count(&self) -> Result<Extent> {
        let Extent { bound, .. } = self.keys.__extent()?;
        let exact = bound == 0;
        Ok(Extent { bound, exact })
    }

    fn __total(&self, input: Extent) -> Result<Extent> {
        let keys = self.keys.__extent()?;
        if input.bound == Limit::NONE {
            return Ok(keys);
        }
        if keys.exact && input.exact {
            Error::same_length(input.bound, keys.bound)?;
        }
        Ok(input)
    }

    fn __places(self, job: &mut Job, limit: Limit) -> Result<Self::Places> {
        let (capacity, edges) = (self.__count()?.bound, self.__edges::<true>(job, limit)?);
        let (ends, count) = (job.span(capacity)?, job.span(1)?);
        let sink = Through {
            op: end_of_run(),
            sink: ends,
        };
        let room = Room::counted(capacity, count);
        find(job, (edges, capacity), no_label(), unlabelled(sink), room)?;
        let offsets = FromZero(Take::new(
            Iter::new(ends.recast()),
            Deferred::new(count.recast()),
        ));
        // With no other input, the runs cover the keys.
        let limit = match limit.bound {
            Limit::NONE => Limit::of(job, edges, self.keys.__extent()?)?,
            _ => limit,
        };
        Ok(Between { offsets, limit })
    }

    fn __packed(self, job: &mut Job, limit: Limit) -> Result<Self::Packed> {
        Ok(Adjoining::new(
            self.__places(job, limit)?,
            Span::empty(job.stream()),
        ))
    }

    fn __edges<const LAST: bool>(
        self,
        job: &mut Job,
        limit: Limit,
    ) -> Result<impl Feed<Element = bool> + use<I, R, LAST>> {
        let (keys, same) = (self.keys.__dense(job)?, self.same);
        Ok(Edges::<_, _, LAST> { keys, same, limit })
    }

    fn __identity(&self) -> Option<u64> {
        Some(self.identity)
    }
}

impl<I: IndexedDeviceIterator, R> super::Homed for KeyRuns<I, R> {
    fn __stream(&self) -> &Stream {
        self.keys.__stream()
    }
}

/// A run, and the total of its items.
#[derive(Clone, Copy, Value)]
pub(super) struct Run<A> {
    pub start: usize,
    pub end: usize,
    pub total: A,
}

fn end_of_run() -> impl Unary<Run<()>, Output = usize> {
    op!(|run: Run<()>| run.end)
}

/// Enqueues the pass that puts each run after the `label` of its start, given a flag on each last
/// item of at most `bound`.
pub(super) fn find<N: Unary<usize>>(
    job: &mut Job,
    (edges, bound): (impl Feed<Element = bool>, usize),
    label: N,
    sink: impl Sink<(N::Output, Run<()>)>,
    room: Room,
) -> Result<()> {
    reduce(
        job,
        (Map::new(edges, with_nothing()), bound),
        ops::Min,
        label,
        sink,
        room,
    )
}

fn with_nothing() -> impl Unary<bool, Output = (bool, ())> {
    op!(|is_last: bool| (is_last, ()))
}

/// As [`find`], with an item beside each flag. They are combined in order, but in any grouping.
pub(super) fn reduce<A: Value, N: Unary<usize>>(
    job: &mut Job,
    (input, bound): (impl Feed<Element = (bool, A)>, usize),
    op: impl Combine<A>,
    label: N,
    sink: impl Sink<(N::Output, Run<A>)>,
    room: Room,
) -> Result<()> {
    if job.is_native() {
        return job.native((input, op, labelling(label, sink), room), cpu::reduce);
    }
    gpu::enqueue(job, (input, bound), op, label, (sink, room))
}

/// A sink that labels the runs that it takes.
fn labelling<A: Value, N: Unary<usize>>(
    label: N,
    sink: impl Sink<(N::Output, Run<A>)>,
) -> impl Sink<Run<A>> {
    let op = op!(|run: Run<A>| ((label)(run.start), run));
    Through { op, sink }
}

/// What some consecutive items leave to those after them.
#[derive(Clone, Copy, Value)]
struct Progress<A> {
    /// How many runs end among them.
    runs: usize,
    /// Where the last of those ends, or 0.
    end: usize,
    /// The total of the items after that.
    open: Option<A>,
}

#[device]
impl<A: Value> Progress<A> {
    #[inline(always)]
    fn nothing() -> Self {
        Self {
            runs: 0,
            end: 0,
            open: None,
        }
    }

    #[inline(always)]
    fn then(self, later: Self, op: impl Combine<A>) -> Self {
        Self {
            runs: self.runs + later.runs,
            end: select(later.runs == 0, self.end, later.end),
            open: merge(select(later.runs == 0, self.open, None), later.open, op),
        }
    }
}
