//! The first run that ends in each tile, which may have started many tiles earlier.
//!
//! A scan of what the tiles leave to each other finishes those. So the pass over the items has only
//! a count to wait for.

use super::{Progress, Run};
use crate::{
    Combine, Result, Value,
    algorithms::scan::{self, Mode},
    device,
    device::Job,
    iter::{Iter, Room, Sink},
    lang::raw::payload,
    memory::SpanMut,
    op,
    thread::merge,
    tuning::Footprint,
};

#[derive(Clone, Copy, Value)]
pub(super) struct Seams<A> {
    /// What each tile leaves to those after it.
    pub left: SpanMut<Progress<A>>,
    /// What each tile but the first has of its first run, if one ends there and has room.
    pub firsts: SpanMut<Run<A>>,
}

impl<A: Value> Seams<A> {
    pub fn new(job: &mut Job, tiles: usize) -> Result<Self> {
        let (left, firsts) = (job.span(tiles)?, job.span(tiles)?);
        Ok(Self { left, firsts })
    }

    /// Enqueues the putting of the first runs.
    pub fn close(
        self,
        job: &mut Job,
        op: impl Combine<A>,
        (sink, capacity): (impl Sink<Run<A>>, usize),
    ) -> Result<()> {
        let (tiles, seams) = (self.left.len, self);
        if tiles == 1 {
            return Ok(());
        }
        let input = (Iter::<Progress<A>>::new(self.left.recast()), tiles);
        let output = (
            Closing {
                seams,
                op,
                sink,
                capacity,
            },
            Room::exactly(tiles, job.stream()),
        );
        let then = op!(|a: Progress<A>, b: Progress<A>| a.then(b, op));
        scan::gpu::enqueue(
            job,
            input,
            output,
            then,
            Progress::nothing(),
            Mode::EXCLUSIVE,
        )
    }
}

/// Puts a tile's first run, given what the tiles before it leave.
#[derive(Clone, Copy, Value)]
struct Closing<A, O, K> {
    seams: Seams<A>,
    op: O,
    sink: K,
    capacity: usize,
}

#[device]
impl<A: Value, O: Combine<A>, K: Sink<Run<A>>> Sink<Progress<A>> for Closing<A, O, K> {
    const WRITES: Footprint = Footprint::NONE;

    unsafe fn put(self, tile: usize, before: Progress<A>) {
        // SAFETY: there is such a tile, and the sink has room for the run.
        unsafe {
            if (tile > 0) & (before.runs < self.capacity)
                && self.seams.left.start.read(tile).runs > 0
            {
                let Run { end, total, .. } = self.seams.firsts.start.read(tile);
                let (start, total) = (
                    before.end,
                    payload(merge(before.open, Some(total), self.op)),
                );
                self.sink.put(before.runs, Run { start, end, total });
            }
        }
    }
}
