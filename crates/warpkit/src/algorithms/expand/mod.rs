//! `expand`.
//!
//! One pass lists the ranges that are not empty, and sums their lengths. What comes after finds its own
//! place in that list, so the items themselves are never written out.

mod listing;

use crate::{
    Integer, Result, Stream, ToRange, Value, device,
    device::Job,
    iter::{DeviceIterator, Extent, Feed, IndexedDeviceIterator, Runs, UNBOUNDED},
    lang::{from_usize, raw::is_being_weighed, to_usize},
    memory::Span,
    registers,
    tile::Balance,
    tuning::Footprint,
};

/// Making many items of each.
pub trait Expanding: DeviceIterator {
    /// Yields `(item, index)` for each item and each index of its `range`, in order. The work is
    /// shared out by what is yielded, so empty, short and huge ranges can be mixed at no cost.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let runs = device.upload(&[(b'a', 2u32), (b'b', 0), (b'c', 1)])?;
    /// let decoded = runs.iter().expand(op!(|(_, len): (u8, u32)| 0..len));
    /// let letters = decoded.map(op!(|((letter, _), _): ((u8, u32), u32)| letter));
    /// assert_eq!(letters.collect()?.to_vec()?, b"aac");
    ///
    /// let (text, words) = (device.upload(b"warp speed")?, device.upload(&[(5u32, 10u32), (0, 4)])?);
    /// let places = words.iter().expand(op!(|(start, end): (u32, u32)| start..end));
    /// let copied = places.map(op!(|(_, at): ((u32, u32), u32)| at)).gather(&text);
    /// assert_eq!(copied.collect()?.to_vec()?, b"speedwarp");
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    ///
    /// It fuses with what comes after it, and takes scratch only for each item that goes in. It can
    /// yield 2^56 items, and the host does not know how many it will. Reductions, searches,
    /// `scatter`, `for_each`, `collect` and `collect_into` need not know, even after maps and filters.
    /// Whatever must hold the items in scratch, such as a sort or a second `expand`, gives an error
    /// unless [`take`](DeviceIterator::take) has bounded their number first.
    fn expand<O: ToRange<Self::Item>>(self, range: O) -> Expand<Self, O> {
        Expand { base: self, range }
    }
}

impl<I: DeviceIterator> Expanding for I {}

/// See [`Expanding::expand`].
#[derive(Clone, Copy)]
#[must_use = "iterators are lazy"]
pub struct Expand<I, O> {
    base: I,
    range: O,
}

// SAFETY: it claims no bound, and its feed has the positions that the list has.
unsafe impl<I: DeviceIterator, O: ToRange<I::Item>> DeviceIterator for Expand<I, O> {
    type Item = (I::Item, O::Index);
    type __Feed = Expanded<I::Item, O::Index>;
    type __Dense = Self::__Feed;
    const __BOUNDED: bool = false;

    fn __stream(&self) -> &Stream {
        self.base.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        Err(UNBOUNDED)
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        let (bound, input) = (self.base.__extent()?.bound, self.base.__feed(job)?);
        listing::list(job, (input, bound), self.range)
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        self.__feed(job)
    }
}

// SAFETY: it has no holes.
unsafe impl<I: DeviceIterator, O: ToRange<I::Item>> IndexedDeviceIterator for Expand<I, O> {}

/// The feed of an [`Expand`]: a run of positions for each range that is not empty.
#[derive(Clone, Copy, Value)]
pub struct Expanded<T, I> {
    balance: Balance,
    items: Span<T>,
    /// What turns a position of a run into an index of its range, wrapping.
    shifts: Span<I>,
}

#[device]
impl<T: Value, I: Integer> Expanded<T, I> {
    /// # Safety
    /// There is a run of number `first + later`.
    #[inline(always)]
    unsafe fn in_run(self, first: usize, later: u32, position: usize) -> Option<(T, I)> {
        let (items, shifts) = (self.items.start.add(first), self.shifts.start.add(first));
        // SAFETY: the caller's promise.
        let (item, shift) = unsafe { (items.read(later as usize), shifts.read(later as usize)) };
        Some((
            item,
            from_usize::<I>(to_usize(shift).wrapping_add(position)),
        ))
    }
}

#[device]
impl<T: Value, I: Integer> Feed for Expanded<T, I> {
    type Element = (T, I);
    const READS: Footprint = Footprint::NONE;
    const HOLES: bool = false;

    #[inline(always)]
    fn positions(self) -> usize {
        self.balance.total()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<(T, I)> {
        // SAFETY: the caller's promise, and what is weighed never runs.
        unsafe {
            // A thread's items share one search, so its loop is no reason to take them row by row.
            let run = if is_being_weighed() {
                at
            } else {
                self.balance.run_at(at)
            };
            self.in_run(run, 0, at)
        }
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<(T, I)>]) {
        let later = registers(0, out.len());
        // SAFETY: the caller's promise.
        unsafe {
            let first = self.balance.runs_at(runs, later);
            #[unroll]
            for at in 0..out.len() {
                out[at] = self.in_run(first, later[at], runs.position(at));
            }
        }
    }
}
