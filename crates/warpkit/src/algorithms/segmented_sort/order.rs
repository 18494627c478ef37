//! What segments are sorted by.

use crate::{
    Compare, Item, Result,
    algorithms::{
        segments::places::Places,
        sort::{Columns, Pairs, RadixPlan},
    },
    device::Job,
    lang::order::precedes,
    op,
};

/// An order of the positions of `P`.
pub trait Order<P: Columns>: Copy {
    /// Whether it can be other than a strict order.
    const MAY_LIE: bool;

    fn compare(self) -> impl Compare<P::Row>;

    /// `None` if the long segments of `len` items are to be merged.
    fn radix_plan(_job: &Job, _len: usize) -> Option<RadixPlan> {
        None
    }

    /// Sorts at most so many long segments, of at most the `longest` items, by the plan above.
    fn sort_by_radix(
        _job: &mut Job,
        _plan: RadixPlan,
        _items: P,
        _segments: (impl Places, usize),
        _longest: usize,
    ) -> Result<()> {
        unreachable!("there is no plan")
    }
}

/// The order of the keys in the first column.
#[derive(Clone, Copy)]
pub struct OfKeys;

impl<K: Item, C: Columns> Order<Pairs<K, C>> for OfKeys {
    const MAY_LIE: bool = false;

    fn compare(self) -> impl Compare<(K, C::Row)> {
        op!(|a: (K, C::Row), b: (K, C::Row)| precedes(a.0, b.0))
    }

    fn radix_plan(job: &Job, len: usize) -> Option<RadixPlan> {
        RadixPlan::for_segments::<K, C>(job, len)
    }

    fn sort_by_radix(
        job: &mut Job,
        plan: RadixPlan,
        items: Pairs<K, C>,
        segments: (impl Places, usize),
        longest: usize,
    ) -> Result<()> {
        if const { RadixPlan::suits::<K, C>() } {
            return plan.enqueue_segments(job, items, segments, longest);
        }
        unreachable!("there is no plan")
    }
}

/// The order that a comparator of whole positions gives.
#[derive(Clone, Copy)]
pub struct Given<F>(pub(super) F);

impl<P: Columns, F: Compare<P::Row>> Order<P> for Given<F> {
    const MAY_LIE: bool = true;

    fn compare(self) -> impl Compare<P::Row> {
        self.0
    }
}
