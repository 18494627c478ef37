//! Sorting each segment on its own.
//!
//! A [`survey`] tells short segments from long ones. One kernel sorts all the [`short`] ones. The long
//! ones go to the radix sort together, or for a comparator to [merges](long).

mod argsort;
mod cpu;
mod gpu;
mod long;
mod order;
mod short;
mod strided;
mod survey;

pub use argsort::SegmentArgsort;

use super::{
    collect::for_each,
    merge_sort::by_first,
    segments::seats::{Seat, Seats},
    segments::{
        ByMut, Segmentation,
        places::{Limit, Places},
    },
    sort::{Columns, Values, check_key},
};
use crate::{Compare, Item, Result, Unary, device::Job, memory::SpanMut, op};
use order::{Given, OfKeys, Order};

/// Each of these does to every segment what the method of its name in [`Sort`](super::Sort) or
/// [`SortBy`](super::SortBy) does to a whole slice. Values have the length of the items.
///
/// The time follows the number of items, whatever the segments' lengths. Segments must not overlap.
/// A sort takes scratch for one copy of what it moves, or two for columns, and a bit for each item.
impl<T: Item, K: Segmentation> ByMut<'_, T, K> {
    /// Sorts each segment.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut x, offsets) = (device.upload(&[9, 4, 7, 1, 3])?, device.upload(&[0u32, 2, 2, 5])?);
    /// x.by(&Segments::from_offsets(offsets.iter())).sort()?;
    /// assert_eq!(x.to_vec()?, [4, 9, 1, 3, 7]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn sort(self) -> Result<()> {
        check_key::<T>()?;
        self.sort_columns("sort", (self.items.span, ()), OfKeys)
    }

    /// Sorts each segment, and moves `values` along with the items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut x, mut ids) = (device.upload(&[2u8, 1, 5, 5])?, device.range(0u32..4).collect()?);
    /// x.by(&Segments::rows(2, 2, 2)).sort_pairs(&mut ids)?;
    /// assert_eq!(ids.to_vec()?, [1, 0, 2, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn sort_pairs<'v, V: Item>(self, values: impl Values<'v, V>) -> Result<()> {
        check_key::<T>()?;
        self.sort_columns("sort_pairs", (self.items.span, values.__columns()), OfKeys)
    }

    /// Sorts each segment by a key, which is computed once for each item and kept in scratch.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// use std::cmp::Reverse;
    /// let mut x = Device::auto()?.upload(&[1u32, 8, 2, 3])?;
    /// x.by(&Segments::columns(2, 2, 2)).sort_by_key(op!(|v: u32| Reverse(v)))?;
    /// assert_eq!(x.to_vec()?, [2, 8, 1, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn sort_by_key<Q: Item>(self, key: impl Unary<T, Output = Q>) -> Result<()> {
        self.sort_keyed("sort_by_key", self.items.span, key)
    }

    /// As [`sort_by_key`](Self::sort_by_key), and moves `values` along with the items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut x, mut ids) = (device.upload(&[19u32, 21, 0])?, device.upload(&[0u8, 1, 2])?);
    /// x.by(&Segments::rows(1, 2, 2)).sort_pairs_by_key(&mut ids, op!(|v: u32| v % 10))?;
    /// assert_eq!(ids.to_vec()?, [1, 0, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn sort_pairs_by_key<'v, V: Item, Q: Item>(
        self,
        values: impl Values<'v, V>,
        key: impl Unary<T, Output = Q>,
    ) -> Result<()> {
        self.sort_keyed(
            "sort_pairs_by_key",
            (self.items.span, values.__columns()),
            key,
        )
    }

    /// Sorts each segment by a [comparator](Compare), which never sees the items of two segments at once.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut x, groups) = (device.upload(&[1, 5, 2, 3, 4])?, device.upload(b"aabbb")?);
    /// x.by(&Segments::runs(groups.iter())).sort_by(op!(|a: i32, b: i32| a > b))?;
    /// assert_eq!(x.to_vec()?, [5, 1, 4, 3, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn sort_by(self, compare: impl Compare<T>) -> Result<()> {
        self.sort_columns("sort_by", self.items.span, Given(compare))
    }

    /// As [`sort_by`](Self::sort_by), and moves `values` along with the items.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut x, mut ids) = (device.upload(&[-3i32, 1, 2, -2])?, device.range(0u32..4).collect()?);
    /// let by_size = op!(|a: i32, b: i32| a.abs() < b.abs());
    /// x.by(&Segments::rows(2, 2, 2)).sort_pairs_by(&mut ids, by_size)?;
    /// assert_eq!(ids.to_vec()?, [1, 0, 2, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn sort_pairs_by<'v, V: Item>(
        self,
        values: impl Values<'v, V>,
        compare: impl Compare<T>,
    ) -> Result<()> {
        let pairs = (self.items.span, values.__columns());
        self.sort_columns("sort_pairs_by", pairs, Given(by_first(compare)))
    }

    /// A job, after the checks that the host can make.
    fn begin(&self, name: &'static str, moved: impl Columns) -> Result<(Job, Limit)> {
        self.total()?;
        let job = Job::new(self.items.stream(), name)?;
        moved.check(self.items.len(), &job)?;
        let limit = Limit::exactly(&job, self.items.len());
        Ok((job, limit))
    }

    fn sort_columns<P: Columns>(
        &self,
        name: &'static str,
        items: P,
        order: impl Order<P>,
    ) -> Result<()> {
        let (mut job, limit) = self.begin(name, items)?;
        let segments = self.segments.__places(&mut job, limit)?;
        self.sort_at(&mut job, items, segments, order)
    }

    fn sort_keyed<Q: Item>(
        &self,
        name: &'static str,
        moved: impl Columns,
        key: impl Unary<T, Output = Q>,
    ) -> Result<()> {
        check_key::<Q>()?;
        let ((mut job, limit), items) = (self.begin(name, moved)?, self.items.span);
        let (total, segments) = (
            self.total()?.bound,
            self.segments.__packed(&mut job, limit)?,
        );
        let seats = Seats::new(&mut job, self.segments, segments)?;
        let keys: SpanMut<Q> = job.span(items.len)?;
        // What lies between segments passes through a sort unmoved.
        job.zero(keys.region())?;
        // SAFETY: a seat lies in the input.
        let note = op!(|it: Seat| unsafe {
            keys.start
                .write(it.position, (key)(items.start.read(it.position)))
        });
        for_each::enqueue(&job, seats, total, note)?;
        self.sort_at(&mut job, (keys, moved), segments, OfKeys)
    }

    fn sort_at<P: Columns, S: Places>(
        &self,
        job: &mut Job,
        items: P,
        segments: S,
        order: impl Order<P>,
    ) -> Result<()> {
        if const { !S::STRIDED } {
            let layout = Layout::new(self.segments, segments, self.items.len())?;
            return sort(job, items, layout, order);
        }
        let grid = self.segments.__grid().expect("only columns have a stride");
        let len = grid.count * grid.len;
        if len == 0 {
            return Ok(());
        }
        let (packed, rows) = (P::with_len(job, len)?, strided::PackedGrid(grid));
        strided::copy(job, grid, items, packed, true)?;
        sort(job, packed, Layout::new(self.segments, rows, len)?, order)?;
        strided::copy(job, grid, items, packed, false)
    }
}

/// Segments with no stride, and what the host knows of them.
#[derive(Clone, Copy)]
struct Layout<S> {
    segments: S,
    /// No less than their number, and than the length of any.
    count: usize,
    longest: usize,
    /// Of the memory in which they lie.
    len: usize,
}

impl<S: Places> Layout<S> {
    /// For `segments` with the lengths of those of `kind`.
    fn new(kind: impl Segmentation, segments: S, len: usize) -> Result<Self> {
        Ok(Self {
            segments,
            count: kind.__count()?.bound,
            longest: kind.__grid().map_or(len, |grid| grid.len),
            len,
        })
    }
}

fn sort<P: Columns>(
    job: &mut Job,
    items: P,
    layout: Layout<impl Places>,
    order: impl Order<P>,
) -> Result<()> {
    if job.is_native() {
        let (spare, Layout { len, segments, .. }) = (P::with_len(job, layout.len)?, layout);
        return job.native((items, spare, len, segments, order.compare()), cpu::sort);
    }
    gpu::enqueue(job, items, layout, order)
}
