//! The allocators that leave the placing of blocks to the driver.

use super::{
    ALIGN, Block, Budget, Source, Statistics, Work,
    block::{Home, Owner},
    books::Extent,
    managed::forward_resource,
    place::Place,
};
use crate::{
    Device, Result, Stream,
    device::{
        cuda::{MemoryPool, Users},
        lock,
    },
};
use std::sync::{Arc, Mutex};

/// Takes each block from the driver or from the host's heap, and keeps none: the default on the CPU
/// device and in the simulator. A clone shares the budget.
///
/// On a GPU it is slow, and freeing waits for the block's work. It suits tools that check accesses
/// against the driver's allocations, and tests that run out of memory at an exact byte.
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let device = device.with_memory(Direct::new(&device, Budget::bytes(1024))?)?;
/// assert!(device.zeros::<u8>(1024).is_ok() && device.zeros::<u8>(1025).is_err());
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Direct(Arc<Counted>);

impl Direct {
    /// One with nothing live.
    pub fn new(device: &Device, budget: Budget) -> Result<Self> {
        let place = Place::of(device.default_stream());
        Ok(Self::at(place, budget.resolve(place, 0)?))
    }

    pub(super) fn at(place: Place, budget: usize) -> Self {
        Self(Counted::new(place, Supplier::Plain(place.source()), budget))
    }
}

/// A stream-ordered pool of the CUDA driver's, as behind `cudaMallocAsync`. A clone is the same pool.
///
/// It keeps freed memory until a trim. The driver does not tell its largest free block, which shows
/// as 0. Before CUDA 12.2 the budget bounds only what is live. With no GPU, it acts as [`Direct`].
///
/// ```
/// use warpkit::{allocator::*, prelude::*};
///
/// let device = Device::auto()?;
/// let device = device.with_memory(DriverPool::new(&device, Budget::fraction(0.5))?)?;
/// assert_eq!(device.upload(&[1u32, 2])?.to_vec()?, [1, 2]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct DriverPool(Arc<Counted>);

impl DriverPool {
    /// An empty pool, apart from the device's default one.
    pub fn new(device: &Device, budget: Budget) -> Result<Self> {
        let place = Place::of(device.default_stream());
        let budget = budget.resolve(place, ALIGN)?;
        let supplier = match place.gpu {
            Some(gpu) => Supplier::Pool(MemoryPool::new(gpu, budget)?),
            None => Supplier::Plain(place.source()),
        };
        Ok(Self(Counted::new(place, supplier, budget)))
    }
}

forward_resource!(Direct, DriverPool);

enum Supplier {
    Plain(Box<dyn Source>),
    Pool(MemoryPool),
}

struct Counted {
    place: Place,
    supplier: Supplier,
    tally: Mutex<Statistics>,
    /// Blocks that could not be freed yet, since the caller was capturing their stream.
    stuck: Mutex<Vec<(Extent, Users)>>,
}

impl Counted {
    fn new(place: Place, supplier: Supplier, budget: usize) -> Arc<Self> {
        Arc::new(Self {
            place,
            supplier,
            tally: Mutex::new(Statistics::empty(budget)),
            stuck: Mutex::default(),
        })
    }

    fn allocate(self: &Arc<Self>, bytes: usize, stream: &Stream) -> Result<Block> {
        self.place.check(stream)?;
        self.free_stuck();
        let size = bytes
            .max(1)
            .checked_next_multiple_of(ALIGN)
            .unwrap_or(usize::MAX);
        // The driver rounds as well, but a sanitizer then sees even the first byte too many.
        let is_exact = matches!(
            (&self.supplier, stream.cuda()),
            (Supplier::Plain(_), Some(_))
        );
        let given = if is_exact { bytes.max(1) } else { size };
        // The lock is held across the call, so that two threads cannot both take the last room.
        let mut tally = lock(&self.tally);
        let address = match (&self.supplier, stream.cuda()) {
            _ if !tally.has_room_for(size) => None,
            (Supplier::Plain(source), _) => source.allocate(given)?,
            (Supplier::Pool(pool), stream) => {
                pool.allocate(size, stream.expect("checked above"))?
            }
        };
        let Some(address) = address else {
            drop(tally);
            return Err(self.place.out_of_memory(bytes, self.statistics()));
        };
        tally.add(size);
        let extent = Extent {
            address,
            bytes: given,
            tag: 0,
        };
        let home = Home::Shared(self.clone());
        Ok(Block::new(
            extent,
            self.place.kind,
            stream.cuda(),
            Users::default(),
            home,
        ))
    }

    fn free(&self, extent: Extent, users: Users) {
        let freed = match &self.supplier {
            Supplier::Plain(source) => {
                // SAFETY: the source gave this range, and nothing uses it after the wait.
                (users.finish()).map(|()| unsafe { source.free(extent.address, extent.bytes) })
            }
            // SAFETY: the pool gave this address, and only `users` use it.
            Supplier::Pool(pool) => unsafe { pool.free(extent.address, &users) },
        };
        match freed {
            Ok(()) => lock(&self.tally).remove(extent.bytes.next_multiple_of(ALIGN)),
            Err(_) => lock(&self.stuck).push((extent, users)),
        }
    }

    fn free_stuck(&self) {
        let stuck = std::mem::take(&mut *lock(&self.stuck));
        for (extent, users) in stuck {
            self.free(extent, users);
        }
    }

    fn statistics(&self) -> Statistics {
        self.place.end_loans();
        let tally = *lock(&self.tally);
        let reserved = match &self.supplier {
            Supplier::Plain(_) => tally.live,
            Supplier::Pool(pool) => pool.reserved(),
        };
        Statistics { reserved, ..tally }
    }

    fn trim(&self) -> Result<()> {
        self.place.end_loans();
        self.free_stuck();
        match &self.supplier {
            Supplier::Plain(_) => Ok(()),
            Supplier::Pool(pool) => pool.trim(),
        }
    }
}

impl Owner for Counted {
    fn take_back(&self, extent: Extent, _: u64, users: &mut Users) {
        self.free(extent, std::mem::take(users));
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.free_stuck();
    }
}
