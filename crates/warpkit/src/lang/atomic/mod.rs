//! Atomic numbers in global and shared memory.

mod access;
pub(crate) mod contended;
mod methods;
mod numbers;
mod outcome;
mod scope;

pub use numbers::{AtomicInteger, AtomicNumber};
pub use outcome::Outcome;
pub use scope::{Scope, fence};

use super::{trace::*, *};
use crate::{Value, device, device::Arguments};
use std::{alloc::Layout, cell::UnsafeCell, rc::Rc};

/// A number that many threads can update at once, with the methods and orderings of std's atomics.
///
/// Device code gets slices of them from [`Buffer::as_atomic`](crate::Buffer::as_atomic) or
/// [`block::shared`](crate::block::shared). Orderings must be constants. The methods have
/// [`Scope::Device`], and [`scoped`](Self::scoped) gives any other.
///
/// ```
/// use std::sync::atomic::Ordering::Relaxed;
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let mut counts = device.zeros::<u32>(2)?;
/// let bins = counts.as_atomic();
/// device.range(0usize..5).for_each(op!(|i: usize| {
///     bins[i % 2].fetch_add(1, Relaxed);
/// }))?;
/// assert_eq!(counts.to_vec()?, [3, 2]);
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// # Every method
///
/// ```
/// use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
/// use warpkit::prelude::*;
///
/// #[kernel]
/// fn tour(cells: &[Atomic<u32>]) {
///     let cell = &cells[0];
///     cell.store(10, Release);
///     assert_eq!(cell.swap(20, AcqRel), 10);
///     assert_eq!(cell.fetch_add(5, Relaxed), 20);
///     assert_eq!(cell.fetch_sub(1, Relaxed), 25);
///     assert_eq!(cell.fetch_min(7, Relaxed), 24);
///     assert_eq!(cell.fetch_max(12, Relaxed), 7);
///     assert_eq!(cell.fetch_and(0b0110, Relaxed), 0b1100);
///     assert_eq!(cell.fetch_or(0b0001, Relaxed), 0b0100);
///     assert_eq!(cell.fetch_xor(0b0011, Relaxed), 0b0101);
///     assert_eq!(cell.fetch_nand(0b0010, Relaxed), 0b0110);
///     assert_eq!(cell.compare_and_swap(!0b0010, 1, AcqRel), !0b0010);
///     assert!(cell.compare_exchange(1, 2, AcqRel, Acquire).is_ok());
///     while cell.compare_exchange_weak(2, 3, Relaxed, Relaxed).is_err() {}
///     assert_eq!(cell.update(Relaxed, Relaxed, op!(|v: u32| v * v)), 3);
///     assert!(cell.try_update(Relaxed, Relaxed, op!(|v: u32| v.checked_sub(10))).is_err());
///     assert!(cell.fetch_update(Relaxed, Relaxed, op!(|v: u32| v.checked_sub(1))).is_ok());
///     cells[1].store(cell.load(Acquire), Relaxed);
/// }
///
/// let mut cells = Device::auto()?.zeros::<u32>(2)?;
/// tour(cells.as_atomic()).threads(1).launch()?;
/// assert_eq!(cells.to_vec()?, [8, 8]);
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// # Floats
///
/// Each addition rounds as `+` does and keeps subnormals, but a total depends on the order in which
/// threads come. `fetch_min` and `fetch_max` use the order of keys, as [`ops::Min`] and [`ops::Max`]
/// do: a NaN is above every number, and the two zeros are equal. `compare_exchange` compares bits.
///
/// ```
/// use std::sync::atomic::Ordering::Relaxed;
/// use warpkit::prelude::*;
///
/// #[kernel]
/// fn sum_and_peak(input: &[f32], out: &mut [f32]) {
///     let (me, cells) = (block::thread_index(), block::shared::<Atomic<f32>>(2));
///     if me < 2 {
///         cells[me].store(0.0, Relaxed);
///     }
///     block::sync();
///     cells[0].fetch_add(input[me], Relaxed);
///     cells[1].fetch_max(input[me], Relaxed);
///     block::sync();
///     if me < 2 {
///         out[me] = cells[me].load(Relaxed);
///     }
/// }
///
/// let device = Device::auto()?;
/// let (input, mut out) = (device.upload(&[1.5, -4.0, 2.0])?, device.zeros(2)?);
/// sum_and_peak(&input, &mut out).threads(3).launch()?;
/// assert_eq!(out.to_vec()?, [-0.5, 2.0]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

/// An [`Atomic`] whose methods have another [`Scope`]. See [`Atomic::scoped`].
#[derive(Clone, Copy, Value)]
pub struct Scoped<'a, T> {
    cell: &'a Atomic<T>,
    scope: Scope,
}

#[device]
impl<T: AtomicNumber> Atomic<T> {
    /// The same cell, with methods that are atomic towards the threads of `scope`, a constant.
    ///
    /// ```
    /// use std::sync::atomic::Ordering::Relaxed;
    /// use warpkit::{prelude::*, sync::Scope};
    ///
    /// #[kernel]
    /// fn count_by_block(counts: &[Atomic<u32>]) {
    ///     // No other block uses this counter.
    ///     counts[grid::block_index()].scoped(Scope::Block).fetch_add(1, Relaxed);
    /// }
    ///
    /// let mut counts = Device::auto()?.zeros::<u32>(2)?;
    /// count_by_block(counts.as_atomic()).blocks(2).threads(40).launch()?;
    /// assert_eq!(counts.to_vec()?, [40, 40]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    #[allow(clippy::needless_lifetimes, reason = "a twin needs the name")]
    pub fn scoped<'a>(&'a self, scope: Scope) -> Scoped<'a, T> {
        Scoped { cell: self, scope }
    }
}

// SAFETY: every access is atomic.
unsafe impl<T: AtomicNumber> Sync for Atomic<T> {}

// SAFETY: it is one number, and refuses to cross a launch by value.
unsafe impl<T: AtomicNumber> Traced for Atomic<T> {
    fn __dummy() -> Self {
        Self(UnsafeCell::new(T::ZERO))
    }

    fn __tree(&self) -> Tree {
        T::ZERO.__tree()
    }

    fn __pass(&self, out: &mut Arguments) {
        out.refuse_host_reference();
    }
}

// SAFETY: it lies in memory as its number does.
unsafe impl<T: AtomicNumber> Element for Atomic<T> {
    const LAYOUT: Layout = T::LAYOUT;
    const ATOMIC: bool = true;

    fn shape() -> Rc<Shape> {
        T::shape()
    }
}
