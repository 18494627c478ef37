//! Which streams may still be using some memory.

use super::{
    marks::{Stamp, UNKNOWN},
    timeline::{Now, Timeline, Waiter},
};
use crate::{
    Result,
    device::{allocator::Work, lock},
};
use cudarc::driver::sys::CUstream;
use smallvec::SmallVec;
use std::sync::{Arc, atomic::Ordering};

/// A stream, and where in it the memory was last used.
#[derive(Debug)]
struct User(Arc<Timeline>, Stamp);

/// The streams that may still be using some memory.
#[derive(Debug, Default)]
pub(in crate::device) struct Users {
    writer: Option<User>,
    /// Those that have read it since, and so have already waited for the writer.
    readers: SmallVec<[User; 1]>,
}

impl Users {
    /// Makes it a record of new memory, which `user` alone has. If it named that stream already, the
    /// stream's references are not counted down and up again.
    #[inline]
    pub(super) fn reset_to(&mut self, user: &Arc<Timeline>) {
        match &mut self.writer {
            Some(User(writer, used)) if Arc::ptr_eq(writer, user) => *used = UNKNOWN,
            writer => *writer = Some(User(user.clone(), UNKNOWN)),
        }
        if !self.readers.is_empty() {
            self.readers.clear();
        }
    }

    #[inline]
    fn uses(&self) -> impl Iterator<Item = &User> {
        self.writer.iter().chain(&self.readers)
    }

    #[inline]
    fn all(&self) -> impl Iterator<Item = &Arc<Timeline>> {
        self.uses().map(|user| &user.0)
    }

    /// Has `user` wait for the uses that its own would conflict with, and notes that use.
    #[inline]
    pub(super) fn admit(
        &mut self,
        user: &Arc<Timeline>,
        writes: bool,
        waiter: Waiter,
    ) -> Result<()> {
        let (now, is_user) = (user.marks.stamp(), |other: &User| {
            Arc::ptr_eq(&other.0, user)
        });
        let readers = match writes {
            true if !self.readers.is_empty() => None,
            _ => Some(&mut self.readers[..]),
        };
        if let Some(readers) = readers
            && let Some(known) = self.writer.iter_mut().chain(readers).find(|it| is_user(it))
        {
            known.1 = now;
            return Ok(());
        }
        let readers = if writes { &self.readers[..] } else { &[] };
        let others = self.writer.iter().chain(readers);
        for User(other, used) in others.filter(|other| !is_user(other)) {
            other.reach_use(*used, waiter)?;
        }
        if writes {
            self.writer = Some(User(user.clone(), now));
            self.readers.clear();
        } else {
            self.readers.retain(|reader| !reader.0.is_over());
            self.readers.push(User(user.clone(), now));
        }
        Ok(())
    }

    /// Whether warpkit's uses are over, if marks follow them all.
    pub fn have_ended(&self) -> Option<bool> {
        let mut marks = self.uses().map(|User(user, used)| user.marks.after(*used));
        marks.try_fold(true, |all, mark| Some(mark?.has_passed() && all))
    }

    /// Blocks until warpkit's uses are over, and for as little more as the marks allow.
    pub fn wait_for_uses(&self) -> Result<()> {
        self.uses().try_for_each(|User(user, used)| {
            let _context = user.gpu.enter()?;
            let mark = user.marks.after(*used);
            mark.map_or_else(|| user.reach(Waiter::Host), |mark| mark.wait())
        })
    }

    /// Whether only a wait for the whole device can follow some of them.
    pub fn any_lost(&self) -> bool {
        self.all()
            .any(|user| matches!(*lock(&user.now), Now::Lost(_)))
    }

    /// Has `waiter` wait for all the work so far of each but `except`. The context is current.
    pub(super) fn precede(&self, waiter: Waiter, except: u64) -> Result<()> {
        let mut others = self.all().filter(|user| user.id != except);
        others.try_for_each(|user| user.reach(waiter))
    }

    /// Calls `enqueue` with the only one of them, if it takes work now.
    pub(super) fn in_only_stream<T>(&self, enqueue: impl FnOnce(CUstream) -> T) -> Option<T> {
        let only = self.writer.as_ref().filter(|_| self.readers.is_empty())?;
        only.0.in_stream(enqueue)
    }
}

/// Free memory waits for whole streams, whether they read or wrote it, and whenever.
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
    fn absorb(&mut self, other: &Self) -> bool {
        let before = self.readers.len();
        for user in other.all() {
            if !self.all().any(|known| Arc::ptr_eq(known, user)) {
                self.readers.push(User(user.clone(), UNKNOWN));
            }
        }
        self.readers.len() > before
    }

    fn forget_finished(&mut self, ask: bool) {
        let is_done = |User(user, _): &User| user.is_over() || (ask && user.is_idle());
        self.writer.take_if(|user| is_done(user));
        self.readers.retain(|user| !is_done(user));
    }

    fn finish(&self) -> Result<()> {
        let _context = self.all().next().map(|user| user.gpu.enter()).transpose()?;
        self.precede(Waiter::Host, 0)
    }
}
