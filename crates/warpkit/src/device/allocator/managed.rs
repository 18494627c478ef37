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

/// More than a call has scratch and results.
const SPARE_RECORDS: usize = 8;

pub(super) struct Managed<S: Strategy> {
    pub place: Place,
    books: Mutex<Books<S>>,
    lasting: OnceLock<&'static Self>,
}

struct Books<S: Strategy> {
    ledger: Ledger<S, Users>,
    /// The records of the blocks last freed, for the next ones: see [`Users::renewed`].
    spare: Vec<Users>,
}

impl<S: Strategy> Managed<S> {
    pub fn new(place: Place, strategy: S, budget: usize) -> Arc<Self> {
        let books = Books {
            ledger: Ledger::new(strategy, budget),
            spare: Vec::new(),
        };
        Arc::new(Self {
            place,
            books: Mutex::new(books),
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
        let (extent, spare) = {
            let Books { ledger, spare } = &mut *lock(&self.books);
            let id = stream.map_or(0, CudaStream::id);
            (ledger.allocate(bytes, id, &follow)?, spare.pop())
        };
        let home = match self.lasting.get() {
            Some(&lasting) => Home::Lasting(lasting),
            None => Home::Shared(self.clone()),
        };
        Ok(extent.map(|extent| Block::new(extent, self.place.kind, stream, spare, home)))
    }

    pub fn statistics(&self) -> Statistics {
        self.place.end_loans();
        lock(&self.books).ledger.statistics()
    }

    pub fn trim(&self) -> Result<()> {
        self.place.end_loans();
        lock(&self.books).ledger.trim();
        Ok(())
    }
}

impl<S: Strategy> Owner for Managed<S> {
    fn take_back(&self, extent: Extent, stream: u64, users: Users) {
        let Books { ledger, spare } = &mut *lock(&self.books);
        ledger.free(extent, stream, &users);
        if spare.len() < SPARE_RECORDS {
            spare.push(users);
        }
    }
}

/// Implements the trait and `Debug` for a public handle, by its one field.
macro_rules! forward_resource {
    ($($handle:ident),*) => {$(
        impl $crate::device::MemoryResource for $handle {
            fn allocate(&self, bytes: usize, stream: &$crate::Stream) -> $crate::Result<$crate::device::Block> {
                self.0.allocate(bytes, stream)
            }

            fn statistics(&self) -> $crate::device::Statistics {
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
