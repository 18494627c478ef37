//! Where the winners of each row go.

use crate::{
    Value, device,
    device::Job,
    iter::{Room, Sink},
    lang::raw::select,
    memory::{Span, SpanMut},
};

#[derive(Clone, Copy, Value)]
pub(super) struct Winner {
    /// In the input.
    pub position: usize,
    /// In its row.
    pub index: usize,
}

#[derive(Clone, Copy, Value)]
pub(super) struct Outlet<K> {
    /// It gets `None` for padding.
    sink: K,
    /// In place of the sink, unless it is empty: scratch for a sort, where each has its row.
    pub unsorted: SpanMut<(usize, Option<Winner>)>,
    pub room: Room,
    /// Where each row's winners start, unless it is empty and they start `pitch` apart.
    pub starts: Span<usize>,
    pitch: usize,
    /// Whether each row is filled up to the pitch.
    pub padded: bool,
    /// Whether the best come first. If not, they come as in the input.
    pub ranked: bool,
}

impl<K> Outlet<K> {
    pub fn new(job: &Job, sink: K, room: Room, pitch: usize) -> Self {
        Self {
            sink,
            unsorted: Span::empty(job.stream()),
            room,
            starts: Span::empty(job.stream()),
            pitch,
            padded: false,
            ranked: false,
        }
    }

    /// Whether `k` winners of each of `rows` go straight to the sink, end to end, and fit.
    pub fn is_plain(&self, rows: usize, k: usize) -> bool {
        let is_direct = self.unsorted.len == 0 && self.starts.len == 0;
        is_direct && self.pitch == k && rows.saturating_mul(k) <= self.room.capacity
    }
}

/// The part of an outlet that is one row's.
#[derive(Clone, Copy, Value)]
pub(super) struct Podium<K> {
    outlet: Outlet<K>,
    row: usize,
    start: usize,
    /// A constant, for a kernel.
    is_plain: bool,
}

#[device]
impl<K: Sink<Option<Winner>>> Outlet<K> {
    /// # Safety
    /// `row` is below the number of rows, and the outlet [is plain](Self::is_plain) if that is claimed.
    #[inline(always)]
    pub unsafe fn podium(self, row: usize, is_plain: bool) -> Podium<K> {
        let mut start = row.wrapping_mul(self.pitch);
        if !is_plain && self.starts.len > 0 {
            // SAFETY: the caller's promise.
            start = unsafe { self.starts.start.read(row) };
        }
        Podium {
            outlet: self,
            row,
            start,
            is_plain,
        }
    }
}

#[device]
impl<K: Sink<Option<Winner>>> Podium<K> {
    /// # Safety
    /// The winner lies in the input, and the place is below the pitch.
    #[inline(always)]
    pub unsafe fn put(self, place: usize, winner: Option<Winner>) {
        let (outlet, at) = (self.outlet, self.start.wrapping_add(place));
        if self.is_plain || at < outlet.room.capacity {
            // SAFETY: the room is that of the scratch if there is any, and otherwise of the sink.
            unsafe {
                if !self.is_plain && outlet.unsorted.len > 0 {
                    outlet.unsorted.start.write(at, (self.row, winner));
                } else {
                    outlet.sink.put(at, winner);
                }
            }
        }
    }

    /// Pads the row after its `kept` winners, and reports the total if it is the last of `rows`.
    /// Each of some threads calls this, with its `rank` among them.
    #[inline(always)]
    pub fn close(self, kept: usize, rows: usize, (rank, threads): (usize, usize)) {
        let len = select(self.outlet.padded, self.outlet.pitch, kept);
        // What does not fit is not walked through.
        let end = len.min(self.outlet.room.capacity.saturating_sub(self.start));
        let mut place = kept + rank;
        while place < end {
            // SAFETY: it is no winner.
            unsafe { self.put(place, None) };
            place += threads;
        }
        if (self.row + 1 == rows) & (rank + 1 == threads) {
            self.outlet.room.report(self.start.saturating_add(len));
        }
    }
}
