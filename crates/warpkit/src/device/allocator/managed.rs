//! A ledger on a device, shared between threads.

use super::{
    Block, Statistics,
    block::{Home, Owner},
    books::{Extent, Ledger, Strategy, Work},
    place::Place,
};
use crate::{
    Result, Stream,
    device::{
        cuda::{CudaStream, Users},
        lock,
    },
};
use std::sync::{Arc, Mutex, OnceLock};

pub(super) struct Managed<S: Strategy> {
    pub place: Place,
    ledger: Mutex<Ledger<S, Users>>,
    lasting: OnceLock<&'static Self>,
}

impl<S: Strategy> Managed<S> {
    pub fn new(place: Place, strategy: S, budget: usize) -> Arc<Self> {
        Arc::new(Self {
            place,
            ledger: Mutex::new(Ledger::new(strategy, budget)),
            lasting: OnceLock::new(),
        })
    }

    /// Keeps it for the life of the process.
    pub fn make_lasting(self: &Arc<Self>) {
        self.lasting
            .get_or_init(|| Box::leak(Box::new(self.clone())));
    }

    #[inline]
    pub fn allocate(self: &Arc<Self>, bytes: usize, stream: &Stream) -> Result<Block> {
        self.place.check(stream)?;
        let block = self.try_allocate(bytes, stream.cuda())?;
        block.ok_or_else(|| self.place.out_of_memory(bytes, self.statistics()))
    }

    /// With no stream, it is the host that will use the block.
    #[inline]
    pub fn try_allocate(
        self: &Arc<Self>,
        bytes: usize,
        stream: Option<&CudaStream>,
    ) -> Result<Option<Block>> {
        // Following a lost stream would wait for the whole device.
        let follow = |users: &Users| {
            !users.any_lost()
                && stream
                    .map_or_else(|| users.finish(), |it| it.follow(users))
                    .is_ok()
        };
        let id = stream.map_or(0, CudaStream::id);
        let found = lock(&self.ledger).allocate(bytes, id, &follow)?;
        let home = match self.lasting.get() {
            Some(&lasting) => Home::Lasting(lasting),
            None => Home::Shared(self.clone()),
        };
        Ok(found.map(|(extent, old)| Block::new(extent, self.place.kind, stream, old, home)))
    }

    pub fn statistics(&self) -> Statistics {
        self.place.end_loans();
        lock(&self.ledger).statistics()
    }

    pub fn trim(&self) -> Result<()> {
        self.place.end_loans();
        lock(&self.ledger).trim();
        Ok(())
    }
}

impl<S: Strategy> Owner for Managed<S> {
    fn take_back(&self, extent: Extent, stream: u64, users: Users) {
        lock(&self.ledger).free(extent, stream, users);
    }
}

/// Implements the trait and `Debug` for a public handle, by its one field.
macro_rules! forward_resource {
    ($($handle:ident),*) => {$(
        impl $crate::device::MemoryResource for $handle {
            fn allocate(&self, bytes: usize, stream: &$crate::Stream) -> $crate::Result<$crate::device::Block> {
                self.0.allocate(bytes, stream)
            }

            fn statistics(&self) -> $crate::error::Statistics {
                self.0.statistics()
            }

            fn trim(&self) -> $crate::Result<()> {
                self.0.trim()
            }
        }

        impl std::fmt::Debug for $handle {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(f, "{} on {}: {}", stringify!($handle), self.0.place.kind, self.0.statistics())
            }
        }
    )*};
}
pub(super) use forward_resource;
