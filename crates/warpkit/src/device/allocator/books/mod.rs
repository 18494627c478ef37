//! The allocators' bookkeeping. It knows no GPU: memory comes from a [`Source`] or [`Pages`], and
//! work in flight is any [`Work`], so tests put models in their place.
#![allow(missing_docs)]

mod bins;
mod buddy;
mod classes;
mod ledger;
mod paged;
mod slabs;
mod spans;

pub use bins::Bins;
pub use buddy::Buddies;
pub use ledger::{Ledger, Work};
pub use paged::Paged;
pub use slabs::Slabs;

use crate::Result;

/// Every block's address and size are multiples of this.
pub const ALIGN: usize = 256;

/// No budget is larger, so sums of sizes within a budget cannot overflow.
pub const LARGEST_BUDGET: usize = 1 << 45;

/// Names the free memory that one set of streams may still be using.
pub type Lane = usize;

/// The lane of the memory that nothing uses.
pub const IDLE: Lane = 0;

/// A range of memory that is handed out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub address: usize,
    pub bytes: usize,
    /// What its strategy needs to take it back with no search.
    pub tag: usize,
}

/// Where blocks lie, and how much is taken from the device for them.
pub trait Strategy: Send + 'static {
    /// The size of the block for `bytes`, which is from 1 to [`LARGEST_BUDGET`].
    fn size_for(&self, bytes: usize) -> Result<usize>;

    /// A free block of `lane` or of the idle lane, in constant time.
    fn take(&mut self, size: usize, lane: Lane) -> Option<Extent>;

    /// Takes a block back. Idle memory that it merges with joins `lane`.
    fn put(&mut self, extent: Extent, lane: Lane);

    /// Moves all of `lane` to the idle lane.
    fn settle(&mut self, lane: Lane);

    /// Follows a failed [`take`](Self::take), with up to `room` more bytes from the device.
    fn grow(&mut self, size: usize, lane: Lane, room: usize) -> Result<Option<Extent>>;

    /// Gives idle memory back to the device, until `wanted` bytes have gone or no more can.
    fn shrink(&mut self, wanted: usize);

    /// The last resort, which may be slow or place the block badly.
    fn scavenge(&mut self, _size: usize, _lane: Lane) -> Option<Extent> {
        None
    }

    fn free_bytes(&self, lane: Lane) -> usize;

    fn largest_free(&self) -> usize;

    fn reserved(&self) -> usize;
}

/// Memory in separate pieces.
pub trait Source: Send + Sync + 'static {
    /// An aligned address, or `None` if the device is full.
    fn allocate(&self, bytes: usize) -> Result<Option<usize>>;

    /// # Safety
    /// `allocate` gave this range, and nothing uses it any more.
    unsafe fn free(&self, address: usize, bytes: usize);
}

/// Addresses, and memory that comes and goes behind them a page at a time.
pub trait Pages: Send + 'static {
    /// Addresses that start on a multiple of `page`, and last as long as `self`.
    fn reserve(&mut self, bytes: usize, page: usize) -> Result<Option<usize>>;

    /// Puts memory behind all these reserved pages, or behind none if the device is full.
    fn map(&mut self, address: usize, bytes: usize, page: usize) -> Result<bool>;

    /// # Safety
    /// These are mapped pages of this size, and nothing uses them any more.
    unsafe fn unmap(&mut self, address: usize, bytes: usize, page: usize);
}

/// The entry of `lane`, which is made on first use.
#[inline]
fn entry<T: Default>(lanes: &mut Vec<T>, lane: Lane) -> &mut T {
    if lane >= lanes.len() {
        lanes.resize_with(lane + 1, T::default);
    }
    &mut lanes[lane]
}
