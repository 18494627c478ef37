//! The last events recorded in a stream, so that a wait can end where a use did.
//!
//! A new event would also wait for all that the stream was given since. In a pipeline that is the
//! next batch, so nothing would overlap.

use super::driver::Event;
use crate::{
    Result,
    device::{gate::Gate, lock},
};
use cudarc::driver::sys::CUstream;
use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
};

/// A use from before all of these gets the oldest.
const KEPT: usize = 64;

/// The number of marks that came before some use.
pub type Stamp = u64;

/// The stamp of a use that no mark is known to follow.
pub const UNKNOWN: Stamp = Stamp::MAX;

#[derive(Debug, Default)]
pub struct Marks {
    /// That of the stream, which every call is inside from taking a stamp to enqueueing its step.
    pub(in crate::device) gate: Arc<Gate>,
    count: AtomicU64,
    /// Each follows the uses with its stamp or an earlier one.
    kept: Mutex<VecDeque<(Stamp, Arc<Event>)>>,
}

impl Marks {
    #[inline]
    pub fn stamp(&self) -> Stamp {
        self.count.load(SeqCst)
    }

    /// An event after all the work of `stream` so far. `own_calls` of those inside the gate are the
    /// caller's, with all their steps enqueued.
    ///
    /// # Safety
    /// `stream` is the one that these marks belong to, and is valid.
    pub unsafe fn record(&self, stream: CUstream, own_calls: usize) -> Result<Arc<Event>> {
        let (event, mut kept) = (Arc::new(Event::new(false)?), lock(&self.kept));
        let stamp = self.count.fetch_add(1, SeqCst);
        // Another call may have this stamp, and a step still to enqueue.
        let follows_all = self.gate.calls_inside() == own_calls;
        // SAFETY: the caller's promise.
        unsafe { event.record(stream) }?;
        if follows_all {
            if kept.len() == KEPT {
                kept.pop_front();
            }
            kept.push_back((stamp, event.clone()));
        }
        Ok(event)
    }

    /// The first mark that follows a use.
    pub fn after(&self, used: Stamp) -> Option<Arc<Event>> {
        let kept = lock(&self.kept);
        let first = kept.partition_point(|(stamp, _)| *stamp < used);
        kept.get(first).map(|(_, event)| event.clone())
    }
}
