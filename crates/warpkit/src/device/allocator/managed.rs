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
        let (kind, stream, mut users) = (self.place.kind, stream.cuda(), Users::default());
        match self.find(bytes, stream, &mut users)? {
            Some(extent) => Ok(Block::new(extent, kind, stream, users, self.home())),
            None => Err(self.place.out_of_memory(bytes, self.statistics())),
        }
    }

    /// A block that the host will use, if there is room.
    pub fn allocate_for_host(self: &Arc<Self>, bytes: usize) -> Result<Option<Block>> {
        let found = self.find(bytes, None, &mut Users::default())?;
        Ok(found.map(|it| Block::new(it, self.place.kind, None, Users::default(), self.home())))
    }

    /// With no stream, it is the host that will use the memory.
    #[inline]
    fn find(
        &self,
        bytes: usize,
        stream: Option<&CudaStream>,
        record: &mut Users,
    ) -> Result<Option<Extent>> {
        // Following a lost stream would wait for the whole device.
        let follow = |users: &Users| {
            !users.any_lost()
                && stream
                    .map_or_else(|| users.finish(), |it| it.follow(users))
                    .is_ok()
        };
        let id = stream.map_or(0, CudaStream::id);
        lock(&self.ledger).allocate(bytes, id, &follow, record)
    }

    #[inline]
    fn home(self: &Arc<Self>) -> Home {
        match self.lasting.get() {
            Some(&lasting) => Home::Lasting(lasting),
            None => Home::Shared(self.clone()),
        }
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
    fn take_back(&self, extent: Extent, stream: u64, users: &mut Users) {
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
