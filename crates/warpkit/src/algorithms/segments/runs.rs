//! Segments that are runs of equal keys.

use super::{
    Segmentation,
    offsets::{Adjoining, Between},
    places::Limit,
};
use crate::{
    DeviceIterator, Error, IndexedDeviceIterator, Relation, Result,
    algorithms::Filtering,
    device,
    device::Job,
    iter::{Extent, Feed, RepeatN, Stored, materialize},
    lang::raw::payload,
    memory::Span,
    op,
};

/// See [`Segments::runs`](super::Segments::runs).
#[derive(Clone, Copy)]
pub struct KeyRuns<I, R> {
    pub(super) keys: I,
    pub(super) same: R,
}

// SAFETY: each place is checked against the limit, or cut to it.
unsafe impl<I: IndexedDeviceIterator, R: Relation<I::Item>> Segmentation for KeyRuns<I, R> {
    type Places = Between<Stored<usize>>;
    type Packed = Adjoining<Stored<usize>>;

    fn __count(&self) -> Result<Extent> {
        let Extent { bound, .. } = self.keys.__extent()?;
        let exact = bound == 0;
        Ok(Extent { bound, exact })
    }

    fn __total(&self, input: Extent) -> Result<Extent> {
        let keys = self.keys.__extent()?;
        if keys.exact && input.exact {
            Error::same_length(input.bound, keys.bound)?;
        }
        Ok(input)
    }

    fn __places(self, job: &mut Job, limit: Limit) -> Result<Self::Places> {
        let (bound, keys) = (self.keys.__extent()?.bound, self.keys.__dense(job)?);
        let (same, stream) = (self.same, job.stream().clone());
        let edges = RepeatN::new(0u8, bound.saturating_add(1), &stream)
            .enumerate()
            .filter_map(op!(|(at, _): (usize, u8)| edge(keys, same, limit, at)));
        let offsets = materialize(edges, job)?;
        Ok(Between { offsets, limit })
    }

    fn __packed(self, job: &mut Job, limit: Limit) -> Result<Self::Packed> {
        Ok(Adjoining {
            between: self.__places(job, limit)?,
            covered: Span::empty(job.stream()),
        })
    }
}

/// `at`, if a run starts or ends there.
#[device]
#[inline(always)]
fn edge<F: Feed>(
    keys: F,
    same: impl Relation<F::Element>,
    limit: Limit,
    at: usize,
) -> Option<usize> {
    let len = keys.positions();
    if (at == 0) | (at >= len) {
        assert!(
            (limit.bound == Limit::NONE) | (limit.get() == len),
            "the keys of runs and their items differ in length"
        );
        return (at <= len).then_some(at);
    }
    // SAFETY: both are below the length.
    let (before, key) = unsafe { (payload(keys.element(at - 1)), payload(keys.element(at))) };
    (!same(before, key)).then_some(at)
}
