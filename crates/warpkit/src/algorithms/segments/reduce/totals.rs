//! The iterator of the segments' totals, and its choice of kernels.

use super::{cpu, gpu, parts, rows};
use crate::{
    Combine, DeviceIterator, IndexedDeviceIterator, Result, Stream, Unary, Value,
    algorithms::segments::{
        By, Segmentation,
        labels::{labelling, no_label, unlabelled},
        places::{Packed, Places},
        runs::{self, Run},
    },
    device::Job,
    iter::{
        Extent, Map, Room, Sink, Stored, Zip,
        feed::{Through, on_second},
        materialize,
    },
    op,
};

/// Each item is `lift`ed, those of a segment are combined by `op`, and `finish` makes the result.
/// `EXACT` says that grouping cannot change it, even if `op` does not.
#[derive(Clone, Copy)]
pub(super) struct Reduced<I, K, L, O, E, const EXACT: bool> {
    by: By<I, K>,
    lift: L,
    op: O,
    finish: E,
}

impl<I, K, L, O, E> Reduced<I, K, L, O, E, false> {
    pub fn new(by: By<I, K>, lift: L, op: O, finish: E) -> Self {
        Self {
            by,
            lift,
            op,
            finish,
        }
    }
}

impl<I, K, L, O, E> Reduced<I, K, L, O, E, true> {
    pub fn exact(by: By<I, K>, lift: L, op: O, finish: E) -> Self {
        Self {
            by,
            lift,
            op,
            finish,
        }
    }
}

impl<I, K, L, O, E, const EXACT: bool> Reduced<I, K, L, O, E, EXACT>
where
    I: IndexedDeviceIterator,
    K: Segmentation,
    L: Unary<I::Item>,
    O: Combine<L::Output>,
{
    fn enqueue<N: Unary<usize>>(
        self,
        job: &mut Job,
        label: N,
        sink: impl Sink<(N::Output, Option<L::Output>)>,
        room: Room,
    ) -> Result<()> {
        let (bounds, (input, limit)) = (self.by.bounds()?, self.by.open(job)?);
        let (lifted, op) = (Map::new(input, self.lift), self.op);
        if const { K::__RUNS && (EXACT || O::__ANY_ORDER) } {
            let flagged = Zip::new(self.by.segments.__edges::<true>(job, limit)?, lifted);
            let sink = Through {
                op: on_second(total_of_run()),
                sink,
            };
            return runs::reduce(job, (flagged, bounds.items), op, label, sink, room);
        }
        let sink = labelling(label, sink);
        let segments = self.by.segments.__packed_unless_overflowing(job, limit)?;
        if job.is_native() {
            return job.native((lifted, segments, op, sink, room), cpu::reduce);
        }
        if const { K::Packed::EVEN && !K::Packed::STRIDED }
            && let Some(grid) = self.by.segments.__grid()
            && let Some(shape) = rows::shape_for(job, lifted, grid)
        {
            let kernel = rows::reduce_each_row(lifted, segments, op, sink, room, shape);
            return kernel
                .blocks(grid.count)
                .threads(shape.threads)
                .launch_in(job);
        }
        if const { !K::Packed::STRIDED } {
            gpu::enqueue(
                job,
                input,
                (segments, bounds),
                (self.lift, op),
                (sink, room),
            )?;
        }
        if const { K::Packed::STRIDED || K::Packed::MAY_OVERFLOW } {
            let longest = self
                .by
                .segments
                .__grid()
                .map_or(bounds.items, |grid| grid.len);
            parts::enqueue(
                job,
                lifted,
                (segments, bounds.segments, longest),
                op,
                (sink, room),
            )?;
        }
        Ok(())
    }
}

// SAFETY: it has a position for each segment.
unsafe impl<I, K, L, O, E, const EXACT: bool> DeviceIterator for Reduced<I, K, L, O, E, EXACT>
where
    I: IndexedDeviceIterator,
    K: Segmentation,
    L: Unary<I::Item>,
    O: Combine<L::Output>,
    E: Unary<Option<L::Output>>,
{
    type Item = E::Output;
    type __Feed = Stored<E::Output>;
    type __Dense = Stored<E::Output>;

    fn __stream(&self) -> &Stream {
        self.by.items.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        self.by.segment_count()
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<S: Sink<E::Output>>(self, job: &mut Job, sink: S, room: Room) -> Result<()> {
        self.__store_labelled(job, no_label(), unlabelled(sink), room)
    }

    fn __runs(&self) -> Option<u64> {
        self.by.segments.__identity()
    }

    fn __store_labelled<N: Unary<usize>>(
        self,
        job: &mut Job,
        label: N,
        sink: impl Sink<(N::Output, Self::Item)>,
        room: Room,
    ) -> Result<()> {
        let op = on_second(self.finish);
        self.enqueue(job, label, Through { op, sink }, room)
    }
}

// SAFETY: it makes no holes.
unsafe impl<I, K, L, O, E, const EXACT: bool> IndexedDeviceIterator
    for Reduced<I, K, L, O, E, EXACT>
where
    Self: DeviceIterator,
{
}

fn total_of_run<A: Value>() -> impl Unary<Run<A>, Output = Option<A>> {
    op!(|run: Run<A>| Some(run.total))
}
