//! Which streams may still be using some memory.

use super::timeline::{Now, Timeline, Waiter};
use crate::{
    Result,
    device::{allocator::Work, lock},
};
use cudarc::driver::sys::CUstream;
use smallvec::SmallVec;
use std::sync::{Arc, atomic::Ordering};

/// The streams that may still be using some memory.
#[derive(Clone, Debug, Default)]
pub(in crate::device) struct Users {
    writer: Option<Arc<Timeline>>,
    /// Those that have read it since, and so have already waited for the writer.
    readers: SmallVec<[Arc<Timeline>; 2]>,
}

impl Users {
    #[inline]
    pub(super) fn only(user: Arc<Timeline>) -> Self {
        Self {
            writer: Some(user),
            readers: SmallVec::new(),
        }
    }

    #[inline]
    fn all(&self) -> impl Iterator<Item = &Arc<Timeline>> {
        self.writer.iter().chain(&self.readers)
    }

    /// Has `user` wait for the uses that its own would conflict with, and notes that use.
    #[inline]
    pub(super) fn admit(
        &mut self,
        user: &Arc<Timeline>,
        writes: bool,
        waiter: Waiter,
    ) -> Result<()> {
        let is_user = |other: &Arc<Timeline>| Arc::ptr_eq(other, user);
        let (wrote, read) = (
            self.writer.iter().any(is_user),
            self.readers.iter().any(is_user),
        );
        if (wrote && self.readers.is_empty()) || (!writes && (wrote || read)) {
            return Ok(());
        }
        let readers = if writes { &self.readers[..] } else { &[] };
        for other in self
            .writer
            .iter()
            .chain(readers)
            .filter(|other| !is_user(other))
        {
            other.reach(waiter)?;
        }
        if writes {
            *self = Self::only(user.clone());
        } else {
            self.readers.retain(|reader| !reader.is_over());
            self.readers.push(user.clone());
        }
        Ok(())
    }

    /// Whether only a wait for the whole device can follow some of them.
    pub fn any_lost(&self) -> bool {
        self.all()
            .any(|user| matches!(*lock(&user.now), Now::Lost(_)))
    }

    /// Has `waiter` wait for all of them but `except`. The context is current.
    pub(super) fn precede(&self, waiter: Waiter, except: u64) -> Result<()> {
        let mut others = self.all().filter(|user| user.id != except);
        others.try_for_each(|user| user.reach(waiter))
    }

    /// Calls `enqueue` with the only one of them, if it takes work now.
    pub(super) fn in_only_stream<T>(&self, enqueue: impl FnOnce(CUstream) -> T) -> Option<T> {
        let only = self.writer.as_ref().filter(|_| self.readers.is_empty())?;
        only.in_stream(enqueue)
    }
}

/// For free memory, which its next user will write, readers and writers are alike.
impl Work for Users {
    #[inline]
    fn is_empty(&self) -> bool {
        self.writer.is_none() && self.readers.is_empty()
    }

    #[inline]
    fn is_only(&self, stream: u64) -> bool {
        self.all().all(|user| user.id == stream)
    }

    fn would_not_delay(&self, stream: u64) -> bool {
        self.all()
            .all(|user| user.id == stream || user.closed.load(Ordering::Acquire))
    }

    #[inline]
    fn absorb(&mut self, other: Self) -> bool {
        let before = self.readers.len();
        for user in other.all() {
            if !self.all().any(|known| Arc::ptr_eq(known, user)) {
                self.readers.push(user.clone());
            }
        }
        self.readers.len() > before
    }

    fn forget_finished(&mut self, ask: bool) {
        let is_busy = |user: &Timeline| !(user.is_over() || (ask && user.is_idle()));
        self.writer.take_if(|user| !is_busy(user));
        self.readers.retain(|user| is_busy(user));
    }

    fn finish(&self) -> Result<()> {
        let _context = self.all().next().map(|user| user.gpu.enter()).transpose()?;
        self.precede(Waiter::Host, 0)
    }
}
