//! Work on [cudarc]'s memory and streams, in place. It needs the feature `cudarc`, which is on by
//! default.
//!
//! ```no_run
//! use warpkit::{interop::cudarc::driver::CudaContext, prelude::*};
//!
//! let device = Device::cuda(0)?;
//! let theirs = CudaContext::new(0)?.new_stream()?;
//! let (mut keys, mut sums) = (theirs.clone_htod(&[3u32, 1, 2])?, theirs.alloc_zeros::<u32>(2)?);
//!
//! let stream = Stream::from_cudarc(&device, &theirs)?;
//! stream.cudarc_scope(|scope| {
//!     scope.slice_mut(&mut keys)?.sort()
//! })?;
//! stream.cudarc_scope(|scope| {
//!     let (largest, sums) = (scope.slice(keys.slice(1..))?, scope.slice_mut(&mut sums)?);
//!     largest.iter().inclusive_sum().collect_into(sums)
//! })?;
//! assert_eq!(theirs.clone_dtoh(&sums)?, [2, 5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// The version of cudarc whose types are taken here.
pub use cudarc;

use crate::{Item, Result, Slice, SliceMut, Stream, device::Loan, memory::Span};
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DeviceSlice, SyncOnDrop, sys::CUdeviceptr,
};
use std::{cell::RefCell, fmt, sync::Arc};

impl Stream {
    /// Lets `enqueue` borrow cudarc's slices and views, and holds their guards until it returns.
    /// It does not wait. The stream must come from [`from_cudarc`](Self::from_cudarc). See
    /// [`interop`](crate::interop) for an example.
    ///
    /// The work follows all that cudarc has enqueued on that memory, and comes before all that it
    /// does later, freeing included, even if the work goes to other streams or `enqueue` panics.
    ///
    /// Nothing that is borrowed can leave the scope:
    ///
    /// ```compile_fail
    /// # use warpkit::{interop::cudarc::driver::CudaSlice, prelude::*};
    /// fn escape(stream: &Stream, x: &CudaSlice<u32>) -> warpkit::Result<usize> {
    ///     Ok(stream.cudarc_scope(|scope| scope.slice(x))?.len())
    /// }
    /// ```
    ///
    /// So [`capture`](Self::capture), whose graph could outlive the memory, refuses it. Capture
    /// with cudarc instead, and keep the memory alive as cudarc's own calls require.
    pub fn cudarc_scope<'env, R>(
        &'env self,
        enqueue: impl FnOnce(&Scope<'env>) -> Result<R>,
    ) -> Result<R> {
        self.as_cudarc()?;
        let mut scope = Scope {
            stream: self,
            loans: RefCell::default(),
        };
        let outcome = enqueue(&scope);
        let ended = scope.end();
        outcome.and_then(|output| ended.map(|()| output))
    }
}

/// Borrows cudarc's memory inside [`Stream::cudarc_scope`]. See [`interop`](self) for an example.
// Users get only a reference, so they cannot forget the guards.
pub struct Scope<'env> {
    stream: &'env Stream,
    loans: RefCell<Vec<Loan<'env>>>,
}

impl<'env> Scope<'env> {
    /// Borrows a `CudaSlice` or a view, to read it.
    pub fn slice<T: Item>(&self, items: impl IntoCudaView<'env, T>) -> Result<Slice<'_, T>> {
        let view = items.into_cuda_view();
        let (owner, len) = (view.stream().clone(), view.len());
        // SAFETY: the view borrows that many items for `'env`.
        unsafe { self.borrow(owner, len, |stream| view.view_ptr(stream)) }.map(Slice::new)
    }

    /// Borrows a `CudaSlice` or a mutable view, to write it.
    pub fn slice_mut<T: Item>(
        &self,
        items: impl IntoCudaViewMut<'env, T>,
    ) -> Result<SliceMut<'_, T>> {
        let view = items.into_cuda_view_mut();
        let (owner, len) = (view.stream().clone(), view.len());
        // SAFETY: the view alone borrows that many items for `'env`.
        unsafe { self.borrow(owner, len, |stream| view.view_ptr_mut(stream)) }.map(SliceMut::new)
    }

    /// # Safety
    /// As for [`Loan::new`].
    unsafe fn borrow<T: Item, const WRITES: bool>(
        &self,
        owner: Arc<CudaStream>,
        len: usize,
        acquire: impl FnOnce(&'env CudaStream) -> (CUdeviceptr, SyncOnDrop<'env>),
    ) -> Result<Span<T, WRITES>> {
        let bytes = len * size_of::<T>();
        if bytes == 0 {
            return Ok(Span::new(Span::<T>::empty(self.stream).region(), len));
        }
        // SAFETY: the caller's promise.
        let (loan, region) = unsafe { Loan::new(self.stream, owner, bytes, acquire) }?;
        self.loans.borrow_mut().push(loan);
        Ok(Span::new(region, len))
    }

    /// Ends every loan, and gives the first failure.
    fn end(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        for loan in self.loans.get_mut().drain(..) {
            outcome = outcome.and(loan.end());
        }
        outcome
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        _ = self.end();
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Scope")
            .field("stream", self.stream)
            .finish_non_exhaustive()
    }
}

/// What [`Scope::slice`] takes. See [`interop`](self) for an example.
// cudarc's `DevicePtr` would not do: safe code can implement it with any address.
pub trait IntoCudaView<'a, T> {
    /// All its items.
    fn into_cuda_view(self) -> CudaView<'a, T>;
}

/// What [`Scope::slice_mut`] takes. See [`interop`](self) for an example.
pub trait IntoCudaViewMut<'a, T> {
    /// All its items.
    fn into_cuda_view_mut(self) -> CudaViewMut<'a, T>;
}

impl<'a, T> IntoCudaView<'a, T> for CudaView<'a, T> {
    fn into_cuda_view(self) -> Self {
        self
    }
}

impl<'a, T> IntoCudaView<'a, T> for &'a CudaSlice<T> {
    fn into_cuda_view(self) -> CudaView<'a, T> {
        self.as_view()
    }
}

impl<'a, T> IntoCudaView<'a, T> for &CudaView<'a, T> {
    fn into_cuda_view(self) -> CudaView<'a, T> {
        self.slice(..)
    }
}

impl<'a, T> IntoCudaView<'a, T> for &'a CudaViewMut<'_, T> {
    fn into_cuda_view(self) -> CudaView<'a, T> {
        self.as_view()
    }
}

impl<'a, T> IntoCudaViewMut<'a, T> for CudaViewMut<'a, T> {
    fn into_cuda_view_mut(self) -> Self {
        self
    }
}

impl<'a, T> IntoCudaViewMut<'a, T> for &'a mut CudaSlice<T> {
    fn into_cuda_view_mut(self) -> CudaViewMut<'a, T> {
        self.as_view_mut()
    }
}

impl<'a, T> IntoCudaViewMut<'a, T> for &'a mut CudaViewMut<'_, T> {
    fn into_cuda_view_mut(self) -> CudaViewMut<'a, T> {
        self.slice_mut(..)
    }
}
