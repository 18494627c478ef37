//! Owned device memory.

use super::{Slice, SliceMut, Span, SpanMut, span::bytes_for};
use crate::{
    Device, Item, Result, Stream,
    device::{Allocation, Job},
    lang::Element,
};
use std::{marker::PhantomData, sync::Arc};

/// Items on a device, as `Box<[T]>` is on the host.
///
/// Its work goes to the stream that it was made on. It may be dropped while work on it is still
/// running: its memory is reused only after that work.
///
/// ```
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let mut x = device.upload(&[1.0f32, 2.0])?;
/// x.write(&[3.0, 4.0])?;
/// assert_eq!(x.to_vec()?, [3.0, 4.0]);
/// assert_eq!(device.zeros::<u8>(3)?.to_vec()?, [0, 0, 0]);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub struct Buffer<T> {
    pub(super) allocation: Arc<Allocation>,
    len: usize,
    stream: Stream,
    items: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// Room for `len` items, which the job must then write.
    #[inline]
    pub(crate) fn unwritten(job: &Job, len: usize) -> Result<Self> {
        let allocation = job.allocate(bytes_for::<T>(len)?)?;
        Ok(Self::over(allocation, len, job.stream()))
    }

    #[inline]
    pub(super) fn over(allocation: Arc<Allocation>, len: usize, stream: &Stream) -> Self {
        Self {
            allocation,
            len,
            stream: stream.clone(),
            items: PhantomData,
        }
    }

    /// Valid while the buffer stays where it is.
    #[inline]
    pub(crate) fn span(&self) -> SpanMut<T> {
        Span::new(self.allocation.region(&self.stream), self.len)
    }

    pub(super) fn home(&self) -> &Stream {
        &self.stream
    }

    /// Keeps the first `len` items, and moves them if that frees most of the memory.
    pub(crate) fn truncated(mut self, job: &Job, len: usize) -> Result<Self> {
        let room = std::mem::replace(&mut self.len, len);
        if len >= room / 2 {
            return Ok(self);
        }
        let tight = Self::unwritten(job, len)?;
        job.copy(tight.span().region(), self.span().region())?;
        Ok(tight)
    }
}

impl<T: Item> Buffer<T> {
    /// Borrows all the items.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice::new(self.span().recast())
    }

    /// Borrows all the items, to write them.
    #[inline]
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(self.span())
    }

    /// Borrows all the items, with their work going to `stream`. See [`Stream`] for an example.
    #[inline]
    pub fn on<'a>(&'a self, stream: &'a Stream) -> Slice<'a, T> {
        self.as_slice().on(stream)
    }

    /// As [`on`](Self::on), to write them.
    #[inline]
    pub fn on_mut<'a>(&'a mut self, stream: &'a Stream) -> SliceMut<'a, T> {
        self.as_mut_slice().on(stream)
    }
}

impl Device {
    /// Copies `items` to the device. See [`Buffer`] for an example.
    pub fn upload<T: Item>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer =
            Buffer::unwritten(&Job::new(self.default_stream(), "upload")?, items.len())?;
        buffer.write(items)?;
        Ok(buffer)
    }

    /// Room for `len` items, which saves [`zeros`](Self::zeros) its pass over them.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// // SAFETY: `fill` writes every item.
    /// let mut x = unsafe { Device::auto()?.uninit::<u8>(3) }?;
    /// x.fill(7)?;
    /// assert_eq!(x.to_vec()?, [7; 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    ///
    /// # Safety
    /// No item is read before it has been written.
    pub unsafe fn uninit<T: Item>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::unwritten(&Job::new(self.default_stream(), "uninit")?, len)
    }

    /// `len` items in which every number is zero. See [`Buffer`] for an example.
    pub fn zeros<T: Item>(&self, len: usize) -> Result<Buffer<T>> {
        let job = Job::new(self.default_stream(), "zeros")?;
        let buffer = Buffer::unwritten(&job, len)?;
        job.zero(buffer.span().region())?;
        Ok(buffer)
    }
}
