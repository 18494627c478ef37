//! Items in host memory that a GPU reads and writes by itself.

use super::{Buffer, Slice, SliceMut, span::bytes_for};
use crate::{
    Item, Result, Stream,
    device::{Job, Pinned},
    lang::Element,
};
use std::{
    fmt,
    ops::{Deref, RangeBounds},
};

/// Items in page-locked host memory. A copy to or from them does not block, so on a stream of its
/// own it overlaps other work. It can be captured in a graph.
///
/// The device sees them as a [`Buffer`], and the host through [`host`](Self::host). It may be
/// dropped while work on it is still running.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let (pinned, copying) = (Pinned::new(&device, Budget::bytes(1 << 20))?, device.stream()?);
/// let (mut staged, mut x) = (pinned.copy_of(&[3u32, 1, 2])?, device.zeros(3)?);
///
/// x.on_mut(&copying).copy_from(&staged)?; // none of these three blocks
/// x.sort()?;
/// staged.on_mut(&copying).copy_from(&x)?;
/// assert_eq!(staged.host()?, [1, 2, 3]);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct PinnedBuffer<T>(Buffer<T>);

impl Pinned {
    /// `len` items in which every number is zero. Their work goes to the default stream of the
    /// device that this was made for.
    pub fn zeros<T: Item>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let allocation = self.allocate(bytes_for::<T>(len)?)?;
        Ok(PinnedBuffer(Buffer::over(allocation, len, self.stream())))
    }

    /// A copy of `items`. See [`PinnedBuffer`] for an example.
    pub fn copy_of<T: Item>(&self, items: &[T]) -> Result<PinnedBuffer<T>> {
        let mut buffer = self.zeros::<T>(items.len())?;
        // SAFETY: the new buffer is host memory for this many items, which nothing is using.
        unsafe { (buffer.0.as_mut_ptr()).copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        Ok(buffer)
    }
}

impl<T: Item> PinnedBuffer<T> {
    /// Waits for the work on the items, and lends them to the host, or returns the first failure of
    /// their stream. After copies it waits for those alone, and not for what their streams do next.
    ///
    /// While a graph holds the buffer this is an error, since a replay could write under the
    /// borrow. Use [`to_vec`](Buffer::to_vec) and [`write`](Self::write) then.
    pub fn host(&mut self) -> Result<&mut [T]> {
        let job = Job::new(self.0.home(), "host")?;
        job.refuse_capture()?;
        self.0.allocation.lend_to_host(job.stream())?;
        job.stream().check()?;
        let (start, len) = (self.0.as_mut_ptr(), self.0.len());
        // SAFETY: the items are host memory that no work uses, and none can be given it during the
        // borrow. Any bytes make an item once it is repaired.
        unsafe {
            if T::__FACTS.has_invalid_bits {
                T::shape().repair(start.cast(), len);
            }
            Ok(std::slice::from_raw_parts_mut(start, len))
        }
    }

    /// Borrows all the items, for the device to write them.
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T> {
        self.0.as_mut_slice()
    }

    /// Borrows some of the items, for the device to write them.
    ///
    /// # Panics
    /// If the range is out of bounds, as indexing a slice does.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        self.0.slice_mut(range)
    }

    /// Borrows all the items to write them, with that work going to `stream`.
    pub fn on_mut<'a>(&'a mut self, stream: &'a Stream) -> SliceMut<'a, T> {
        self.0.on_mut(stream)
    }

    /// Enqueues a copy of as many items of the device as there are here.
    pub fn copy_from<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<()> {
        self.0.copy_from(source)
    }

    /// Copies as many `items` as there are here, in the order of its stream, and waits for that.
    pub fn write(&mut self, items: &[T]) -> Result<()> {
        self.0.write(items)
    }
}

// Not `DerefMut`, through which a buffer in a GPU's memory could be swapped in.
impl<T> Deref for PinnedBuffer<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<'a, T: Item> From<&'a PinnedBuffer<T>> for Slice<'a, T> {
    fn from(items: &'a PinnedBuffer<T>) -> Self {
        items.as_slice()
    }
}

impl<'a, T: Item> From<&'a mut PinnedBuffer<T>> for SliceMut<'a, T> {
    fn from(items: &'a mut PinnedBuffer<T>) -> Self {
        items.as_mut_slice()
    }
}

impl<T: Item> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "pinned {:?}", self.0)
    }
}
