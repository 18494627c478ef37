//! The iterator over the winners, and the steps that every device takes.

use super::{
    cpu, gpu,
    outlet::{Outlet, Winner},
    rule::{Order, Rule},
    scope::{Outline, Scope},
};
use crate::{
    Compare, DeviceIterator, IndexedDeviceIterator, Integer, Result, Stream, Unary, Value,
    algorithms::{
        ArgsortBy, Scanning,
        indices::{check_index_type, narrowed_index},
        segments::places::{Limit, Places},
    },
    device::Job,
    iter::{Extent, Feed, Iter, RepeatN, Room, Sink, Stored, feed::Through, materialize},
    lang::raw::{payload, zeroed},
    memory::{Deferred, Span},
    op,
};

/// The greatest items, with their indices. See [`TopK`](super::TopK).
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Top<X: DeviceIterator, S, I, R> {
    items: X,
    scope: S,
    k: usize,
    rule: R,
    fill: Option<(I, X::Item)>,
}

impl<X: DeviceIterator, S, I, R> Top<X, S, I, R> {
    pub(super) fn new(items: X, scope: S, k: usize, rule: R) -> Self {
        Self {
            items,
            scope,
            k,
            rule,
            fill: None,
        }
    }

    /// Yields exactly `k` items for each segment, with `fill` after those of a shorter one. So the
    /// results form a matrix even if only the device knows the lengths.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (x, offsets) = (device.upload(&[4.0f32, 7.0, 5.0, 6.0])?, device.upload(&[0u32, 3, 4])?);
    /// let best = x.iter().by(&Segments::from_offsets(offsets.iter())).top_k::<i32>(2);
    /// let matrix = best.padded((-1, 0.0)).collect()?;
    /// assert_eq!(matrix.to_vec()?, [(1, 7.0), (2, 5.0), (0, 6.0), (-1, 0.0)]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn padded(self, fill: (I, X::Item)) -> Self {
        Self {
            fill: Some(fill),
            ..self
        }
    }
}

// SAFETY: each row yields at most `k` items, and the outlet writes none past the extent.
unsafe impl<X, S, I, R> DeviceIterator for Top<X, S, I, R>
where
    X: DeviceIterator,
    S: Scope,
    I: Integer,
    R: Rule<X::Item>,
{
    type Item = (I, X::Item);
    type __Feed = Stored<Self::Item>;
    type __Dense = Stored<Self::Item>;

    fn __stream(&self) -> &Stream {
        self.items.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        let outline = self.scope.outline(self.items.__extent()?)?;
        check_index_type::<I>(outline.longest)?;
        Ok(results(outline, self.k, self.fill.is_some()))
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        materialize(self, job)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<Self::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        let (extent, padded) = (self.items.__extent()?, self.fill.is_some());
        let (outline, input) = (self.scope.outline(extent)?, self.items.__dense(job)?);
        let limit = Limit::of(job, input, extent)?;
        let places = self.scope.places(job, limit)?;
        let (keys, order) = (self.rule.keys(input), self.rule.order());
        let k = self.k.min(outline.longest.bound);

        let op = with_item(input, self.fill.unwrap_or(zeroed()));
        let sink = Through { op, sink };
        let mut outlet = Outlet::new(job, sink, room, if padded { self.k } else { k });
        outlet.padded = padded;
        if !padded && !outline.is_even {
            outlet.starts = starts(job, places, outline.rows.bound, k)?;
        }
        let needs_sort = R::SORTED && k > job.tuning().top_k.most_ranked;
        if needs_sort {
            let capacity = results(outline, self.k, padded).bound;
            outlet.unsorted = job.span(capacity)?;
            outlet.room = Room::counted(capacity, job.span(1)?);
        }
        outlet.ranked = R::SORTED && !needs_sort;

        if job.is_native() {
            let typical = outline.total / outline.rows.bound.max(1);
            job.native(((keys, places, order), (k, typical), outlet), cpu::select)?;
        } else {
            gpu::enqueue(job, (keys, places, order), (k, outline), outlet)?;
        }
        if const { R::SORTED } && needs_sort {
            let count = Deferred::new(outlet.room.count.recast());
            let winners = Stored::new(Iter::new(outlet.unsorted.recast()), count);
            sort(
                job,
                winners,
                (keys, order),
                outlet.unsorted.recast(),
                (sink, room),
            )?;
        }
        Ok(())
    }
}

// SAFETY: it makes no holes.
unsafe impl<X, S, I, R> IndexedDeviceIterator for Top<X, S, I, R>
where
    X: IndexedDeviceIterator,
    S: Scope,
    I: Integer,
    R: Rule<X::Item>,
{
}

/// How many items there are in all.
fn results(outline: Outline, k: usize, padded: bool) -> Extent {
    let Outline { rows, longest, .. } = outline;
    if padded {
        return Extent {
            bound: rows.bound.saturating_mul(k),
            exact: rows.exact,
        };
    }
    Extent {
        bound: outline.total.min(rows.bound.saturating_mul(k)),
        exact: rows.exact && (longest.exact || k == 0),
    }
}

fn with_item<F: Feed, I: Integer>(
    input: F,
    fill: (I, F::Element),
) -> impl Unary<Option<Winner>, Output = (I, F::Element)> {
    op!(|winner: Option<Winner>| match winner {
        // SAFETY: a winner lies in the input.
        Some(it) => (
            narrowed_index::<I>(it.index),
            payload(unsafe { input.element(it.position) })
        ),
        None => fill,
    })
}

/// Where each row's winners start, when they come with no gaps.
fn starts<P: Places>(job: &mut Job, places: P, rows: usize, k: usize) -> Result<Span<usize>> {
    let (starts, stream) = (job.span(rows)?, job.stream().clone());
    let kept = op!(|(row, _): (usize, u8)| if row < places.count() {
        // SAFETY: checked above.
        unsafe { places.place(row) }.len.min(k)
    } else {
        0
    });
    let sums = RepeatN::new(0u8, rows, &stream).enumerate().map(kept);
    (sums.exclusive_sum()).__store(job, starts, Room::exactly(rows, &stream))?;
    Ok(starts.recast())
}

/// Stores each row's `winners`, best first. The sort is stable, and they come in the input's order.
fn sort<F: Feed>(
    job: &mut Job,
    winners: Stored<(usize, Option<Winner>)>,
    (keys, order): (F, impl Order<F::Element>),
    all: Span<(usize, Option<Winner>)>,
    (sink, room): (impl Sink<Option<Winner>>, Room),
) -> Result<()> {
    // A row's winners have an even tag, and its padding the next.
    let tagged = winners.map(op!(|(row, winner): (usize, Option<Winner>)| match winner {
        // SAFETY: a winner lies in the input.
        Some(it) => (2 * row, payload(unsafe { keys.element(it.position) })),
        None => (2 * row + 1, zeroed()),
    }));
    // SAFETY: a sort gives a permutation.
    let look_up = op!(|at: usize| unsafe { all.start.read(at) }.1);
    let ranking = tagged.argsort_by::<usize>(best_first(order));
    ranking.map(look_up).__store(job, sink, room)
}

fn best_first<K: Value>(order: impl Order<K>) -> impl Compare<(usize, K)> {
    op!(|a: (usize, K), b: (usize, K)| a.0 < b.0
        || (a.0 == b.0 && a.0 & 1 == 0 && order.is_below(b.1, a.1)))
}
