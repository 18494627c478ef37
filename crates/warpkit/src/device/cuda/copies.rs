//! When the copies to and from pinned memory end.
//!
//! A record of users would make the host wait for all that their streams were given since, which
//! is the very work that a copy is meant to overlap.

use super::{driver::Event, stream::CudaStream};
use crate::Result;

#[derive(Debug, Default)]
pub(in crate::device) struct Copies {
    /// The end of each stream's last copy, with that stream's number.
    ends: Vec<(u64, Event)>,
    /// The uses that no event follows, such as kernels and replays.
    others: usize,
}

impl Copies {
    pub(super) fn count_use(&mut self) {
        self.others += 1;
    }

    /// Notes that a counted use was a copy, which `stream` has just been given.
    pub fn mark(&mut self, stream: &CudaStream) -> Result<()> {
        // There one event cannot stand for the earlier copies of other threads.
        if stream.is_per_thread() {
            return Ok(());
        }
        let end = stream.mark()?;
        self.ends
            .retain(|(id, end)| *id != stream.id() && !end.has_passed());
        self.ends.push((stream.id(), end));
        self.others -= 1;
        Ok(())
    }

    /// Whether nothing but copies has used the memory.
    pub fn are_all_uses(&self) -> bool {
        self.others == 0
    }

    pub fn have_passed(&self) -> bool {
        self.ends.iter().all(|(_, end)| end.has_passed())
    }

    pub fn wait(&self) -> Result<()> {
        self.ends.iter().try_for_each(|(_, end)| end.wait())
    }
}
