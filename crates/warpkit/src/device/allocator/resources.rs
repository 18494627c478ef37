//! The allocators that keep their own books.

use super::{
    ALIGN, Budget,
    books::{Bins, Buddies, Paged, Slabs},
    managed::{Managed, forward_resource},
    place::Place,
};
use crate::{Device, Error, Result};
use std::sync::Arc;

/// That of today's GPUs, so that a budget on the host runs out where it would there.
const HOST_PAGE: usize = 2 << 20;

/// Good fit in constant time, with merging: the default on a GPU. A clone is the same pool.
///
/// It grows and shrinks by mapping pages into reserved addresses. So when no free range is large
/// enough, the free pages move to where they make one.
///
/// ```
/// use warpkit::{Error, allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let device = device.with_memory(Pool::new(&device, Budget::bytes(12 << 20))?)?;
/// let [first, _middle, last] = [(); 3].map(|()| device.zeros::<u8>(4 << 20));
/// assert!(matches!(device.zeros::<u8>(8 << 20), Err(Error::OutOfMemory { .. })));
/// drop((first, last));
/// assert!(device.zeros::<u8>(8 << 20).is_ok());
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Pool(Arc<Managed<Paged>>);

impl Pool {
    /// An empty pool. The budget must hold a page, which is 2 MiB.
    pub fn new(device: &Device, budget: Budget) -> Result<Self> {
        let place = Place::of(device.default_stream());
        let page = place.gpu.map_or(Some(HOST_PAGE), |gpu| gpu.page_bytes);
        let page = page.ok_or(Error::Invalid {
            cause: "this GPU's driver cannot map pages, which `Pool` needs: use `Caching`",
        })?;
        Ok(Self::at(place, page, budget.resolve(place, page)?))
    }

    /// The default of a GPU.
    pub(super) fn lasting(place: Place, page: usize) -> Self {
        let pool = Self::at(place, page, place.capacity());
        pool.0.make_lasting();
        pool
    }

    fn at(place: Place, page: usize, budget: usize) -> Self {
        let strategy = Paged::new(place.pages(), page, budget);
        Self(Managed::new(place, strategy, budget))
    }
}

/// Takes each block from the driver, and keeps freed ones whole in bins, eight to a doubling of
/// size. It suits sizes that repeat. A clone is the same cache.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let device = device.with_memory(Caching::new(&device, Budget::ALL)?)?;
/// let first = device.zeros::<u8>(100_000)?.as_ptr();
/// assert_eq!(device.zeros::<u8>(101_000)?.as_ptr(), first);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Caching(Arc<Managed<Bins>>);

impl Caching {
    /// An empty cache.
    pub fn new(device: &Device, budget: Budget) -> Result<Self> {
        let place = Place::of(device.default_stream());
        Ok(Self::at(place, budget.resolve(place, ALIGN)?))
    }

    pub(super) fn at(place: Place, budget: usize) -> Self {
        Self(Managed::new(place, Bins::new(place.source()), budget))
    }
}

/// Halves one piece of memory down to each block's size, and merges free halves. It never calls
/// the driver once it is made, but rounds sizes up to powers of two. A clone is the same allocator.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let buddy = Buddy::new(&device, Budget::bytes(1 << 20))?;
/// let _x = device.with_memory(buddy.clone())?.zeros::<u8>(3000)?;
/// let now = buddy.statistics();
/// assert_eq!((now.live, now.largest_free_block), (4096, 1 << 19));
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Buddy(Arc<Managed<Buddies>>);

impl Buddy {
    /// Takes the whole budget now, so that much must be free. A trim gives it back if nothing is live.
    pub fn new(device: &Device, budget: Budget) -> Result<Self> {
        let place = Place::of(device.default_stream());
        let budget = budget.resolve(place, ALIGN)?;
        let mut strategy = Buddies::new(place.source(), budget);
        if !strategy.fill()? {
            return Err(place.out_of_memory(budget, super::Statistics::empty(budget)));
        }
        Ok(Self(Managed::new(place, strategy, budget)))
    }
}

/// Blocks of one size, cut from slabs, so that any freed block serves any request. A larger
/// request is an [`Error::Limit`]. A clone is the same allocator.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let device = device.with_memory(FixedSize::new(&device, 4096, Budget::bytes(1 << 20))?)?;
/// let pages: Vec<_> = std::iter::from_fn(|| device.zeros::<f32>(1024).ok()).collect();
/// assert_eq!(pages.len(), 256);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct FixedSize(Arc<Managed<Slabs>>);

impl FixedSize {
    /// An empty allocator, whose blocks have `block_bytes` rounded up to a multiple of 256.
    pub fn new(device: &Device, block_bytes: usize, budget: Budget) -> Result<Self> {
        if block_bytes == 0 {
            let cause = "a fixed-size block must have at least one byte";
            return Err(Error::Invalid { cause });
        }
        let place = Place::of(device.default_stream());
        let block = block_bytes
            .checked_next_multiple_of(ALIGN)
            .unwrap_or(usize::MAX);
        let budget = budget.resolve(place, block)?;
        Ok(Self(Managed::new(
            place,
            Slabs::new(place.source(), block),
            budget,
        )))
    }
}

forward_resource!(Pool, Caching, Buddy, FixedSize);
