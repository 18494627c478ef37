//! The values that move with a sort's keys: none, one buffer, or several.

use crate::{
    Error, Item, Result, SliceMut, Value, block, device,
    device::Job,
    iter::{Feed, Iter, Runs, Sink, Zip},
    lang::{Argument, raw::select, sync::copy::slice_at},
    memory::SpanMut,
    tuning::Footprint,
};

/// What [`sort_pairs`](super::Sort::sort_pairs) can move along with its keys: a `&mut Buffer`, a
/// [`SliceMut`] or a `&mut` of one, or a tuple of two to four of those. `V` is one position's values.
///
/// ```
/// # use warpkit::prelude::*;
/// let device = Device::auto()?;
/// let (mut x, mut y) = (device.upload(&[1.0f32, 2.0])?, device.upload(&[7u8, 8])?);
/// device.upload(&[5u32, 3])?.sort_pairs((&mut x, &mut y))?;
/// assert_eq!((x.to_vec()?, y.to_vec()?), (vec![2.0, 1.0], vec![8, 7]));
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// Only warpkit implements it.
#[diagnostic::on_unimplemented(
    message = "a sort cannot move the values of `{Self}`",
    note = "pass `&mut buffer`, `buffer.slice_mut(range)`, or a tuple of those"
)]
pub unsafe trait Values<'a, V: Item> {
    /// Its memory, which is borrowed exclusively for `'a`.
    #[doc(hidden)]
    fn __columns(self) -> impl Columns;
}

// SAFETY: the span is borrowed exclusively.
unsafe impl<'a, V: Item, X: Into<SliceMut<'a, V>>> Values<'a, V> for X {
    fn __columns(self) -> impl Columns {
        self.into().span
    }
}

macro_rules! tuples {
    ($(($($V:ident $X:ident $x:ident),*) => $columns:expr;)*) => {$(
        // SAFETY: each of its parts is borrowed exclusively.
        unsafe impl<'a, $($V: Item, $X: Into<SliceMut<'a, $V>>),*> Values<'a, ($($V,)*)> for ($($X,)*) {
            fn __columns(self) -> impl Columns {
                let ($($x,)*) = self;
                let ($($x,)*) = ($($x.into().span,)*);
                $columns
            }
        }
    )*};
}
tuples! {
    (A W w, B X x) => (w, x);
    (A W w, B X x, C Y y) => (w, (x, y));
    (A W w, B X x, C Y y, D Z z) => ((w, x), (y, z));
}

/// Arrays of one length, which are read and written a position at a time.
#[doc(hidden)]
#[device]
pub trait Rows: Argument {
    /// What a position holds.
    type Row: Item;

    /// The arrays from position `count` on.
    fn skip(self, count: usize) -> Self;

    /// # Safety
    /// The arrays have this position.
    unsafe fn get(self, at: usize) -> Self::Row;

    /// # Safety
    /// The arrays have this position.
    unsafe fn set(self, at: usize, row: Self::Row);

    /// Starts to bring the first `len` positions into the L2 cache. The whole block calls it.
    ///
    /// # Safety
    /// The arrays have those.
    unsafe fn prefetch(self, _len: u32) {}
}

/// The host's side of [`Rows`].
#[doc(hidden)]
pub trait Columns: Rows + Sink<Self::Row> {
    /// What reads its positions.
    type Reader: Feed<Element = Self::Row>;

    /// Of one position, with no padding between the arrays.
    const BYTES: usize;

    /// An error unless each array has `len` items, on the job's device.
    fn check(self, len: usize, job: &Job) -> Result<()>;

    /// Arrays of `len` items in the job's scratch.
    fn with_len(job: &mut Job, len: usize) -> Result<Self>;

    /// `len` is the arrays' length.
    fn read(self, len: usize) -> Self::Reader;

    /// Enqueues a copy of `other`.
    fn copy_from(self, other: Self, job: &Job) -> Result<()>;
}

#[device]
impl Rows for () {
    type Row = ();

    fn skip(self, _count: usize) {}

    #[inline(always)]
    unsafe fn get(self, _at: usize) {}

    #[inline(always)]
    unsafe fn set(self, _at: usize, _row: ()) {}
}

/// So many positions of no columns.
#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct Blanks(usize);

#[device]
impl Feed for Blanks {
    type Element = ();
    const READS: Footprint = Footprint::NONE;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.0
    }

    #[inline(always)]
    unsafe fn element(self, _at: usize) -> Option<()> {
        Some(())
    }
}

#[device]
impl Sink<()> for () {
    const WRITES: Footprint = Footprint::NONE;

    #[inline(always)]
    unsafe fn put(self, _at: usize, _item: ()) {}

    unsafe fn put_runs(self, _runs: Runs, _items: &[()]) {}
}

impl Columns for () {
    type Reader = Blanks;
    const BYTES: usize = 0;

    fn check(self, _: usize, _: &Job) -> Result<()> {
        Ok(())
    }

    fn with_len(_: &mut Job, _: usize) -> Result<()> {
        Ok(())
    }

    fn read(self, len: usize) -> Blanks {
        Blanks(len)
    }

    fn copy_from(self, (): (), _: &Job) -> Result<()> {
        Ok(())
    }
}

#[device]
impl<T: Item> Rows for SpanMut<T> {
    type Row = T;

    fn skip(mut self, count: usize) -> Self {
        (self.start, self.len) = (self.start.add(count), self.len.wrapping_sub(count));
        self
    }

    #[inline(always)]
    unsafe fn get(self, at: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.start.read(at) }
    }

    #[inline(always)]
    unsafe fn set(self, at: usize, row: T) {
        // SAFETY: the caller's promise.
        unsafe { self.start.write(at, row) }
    }

    unsafe fn prefetch(self, len: u32) {
        // SAFETY: the caller's promise.
        block::prefetch(unsafe { slice_at(self.start, len as usize) });
    }
}

impl<T: Item> Columns for SpanMut<T> {
    type Reader = Iter<'static, T>;
    const BYTES: usize = size_of::<T>();

    fn check(self, len: usize, job: &Job) -> Result<()> {
        Error::same_length(len, self.len)?;
        job.check_device(self.region())
    }

    fn with_len(job: &mut Job, len: usize) -> Result<Self> {
        job.span(len)
    }

    fn read(self, _: usize) -> Self::Reader {
        Iter::new(self.recast())
    }

    fn copy_from(self, other: Self, job: &Job) -> Result<()> {
        job.copy(self.region(), other.region())
    }
}

#[device]
impl<A: Rows, B: Rows> Rows for (A, B) {
    type Row = (A::Row, B::Row);

    fn skip(self, count: usize) -> Self {
        (self.0.skip(count), self.1.skip(count))
    }

    #[inline(always)]
    unsafe fn get(self, at: usize) -> Self::Row {
        // SAFETY: the caller's promise.
        unsafe { (self.0.get(at), self.1.get(at)) }
    }

    #[inline(always)]
    unsafe fn set(self, at: usize, row: Self::Row) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.set(at, row.0);
            self.1.set(at, row.1);
        }
    }

    unsafe fn prefetch(self, len: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.prefetch(len);
            self.1.prefetch(len);
        }
    }
}

impl<A: Columns, B: Columns> Columns for (A, B) {
    type Reader = Zip<A::Reader, B::Reader>;
    const BYTES: usize = A::BYTES + B::BYTES;

    fn check(self, len: usize, job: &Job) -> Result<()> {
        self.0.check(len, job)?;
        self.1.check(len, job)
    }

    fn with_len(job: &mut Job, len: usize) -> Result<Self> {
        Ok((A::with_len(job, len)?, B::with_len(job, len)?))
    }

    fn read(self, len: usize) -> Self::Reader {
        Zip::new(self.0.read(len), self.1.read(len))
    }

    fn copy_from(self, other: Self, job: &Job) -> Result<()> {
        self.0.copy_from(other.0, job)?;
        self.1.copy_from(other.1, job)
    }
}

/// Keys and their values.
pub(crate) type Pairs<K, C> = (SpanMut<K>, C);

/// The caller's memory and one copy of it, between which a sort moves the items.
#[derive(Clone, Copy, Value)]
pub(super) struct Buffers<P> {
    pub home: P,
    pub spare: P,
}

#[device]
impl<P: Rows> Buffers<P> {
    pub fn pick(self, spare: bool) -> P {
        select(spare, self.spare, self.home)
    }
}
