//! Stream order and the budget, for any strategy.
//!
//! Each stream has up to two lanes of free memory: what only it has used, which it takes again at
//! once, and what it passed to other streams. A lane joins the idle one when its work is done.

use super::{Extent, IDLE, LARGEST_BUDGET, Lane, Strategy};
use crate::{Result, error::Statistics};
use rustc_hash::FxHashMap;

/// A running stream is asked whether it is done only for this many bytes. Otherwise two streams
/// that take turns would pass one page back and forth, with a driver call each time.
const WORTH_ASKING: usize = 4 << 20;

/// Lanes are tidied after this many streams have joined them, so that none is kept for long.
const TIDY_AFTER: usize = 32;

/// More than a call has scratch and results.
const RECENT: usize = 8;

/// The streams that may still be using some memory. Streams have numbers from 1; 0 is the host.
pub trait Work: Default + Send + 'static {
    fn is_empty(&self) -> bool;

    /// Whether `stream` is the only one.
    fn is_only(&self, stream: u64) -> bool;

    /// Whether `stream` can follow them without tying itself to a stream that goes on.
    fn would_not_delay(&self, stream: u64) -> bool;

    /// Adds the streams of `other`, and tells whether any was new.
    fn absorb(&mut self, other: &Self) -> bool;

    /// Drops the streams that are gone and done and, if `ask`, those that are idle. It never blocks.
    fn forget_finished(&mut self, ask: bool);

    /// Blocks until they are done. This fails for one that is being captured.
    fn finish(&self) -> Result<()>;
}

/// A lane's stream, and whether others have used its memory.
type Key = (u64, bool);

pub struct Ledger<S: Strategy, W: Work> {
    strategy: S,
    lanes: FxHashMap<Key, (Lane, W)>,
    /// A stream and its own lane, which is known to wait for it. This saves looking the lane up.
    last_filed: Option<(u64, Lane)>,
    /// The blocks last freed, each with the stream that alone used it. A call that is repeated asks
    /// for these very sizes again, and gets them with no splitting or merging.
    recent: Vec<(Extent, u64, W)>,
    unused_lanes: Vec<Lane>,
    joined: usize,
    tally: Statistics,
}

impl<S: Strategy, W: Work> Ledger<S, W> {
    pub fn new(strategy: S, budget: usize) -> Self {
        Self {
            strategy,
            lanes: FxHashMap::default(),
            last_filed: None,
            recent: Vec::new(),
            unused_lanes: Vec::new(),
            joined: 0,
            tally: Statistics::empty(budget),
        }
    }

    /// A block for work that `stream` is given from now on, or `None` if there is no room.
    /// `follow` makes that work wait for other streams', and tells whether it could.
    /// A block that `stream` has just freed leaves its record in `record`.
    #[inline]
    pub fn allocate(
        &mut self,
        bytes: usize,
        stream: u64,
        follow: &dyn Fn(&W) -> bool,
        record: &mut W,
    ) -> Result<Option<Extent>> {
        if bytes > LARGEST_BUDGET {
            return Ok(None);
        }
        let size = self.strategy.size_for(bytes.max(1))?;
        if !self.tally.has_room_for(size) {
            return Ok(None);
        }
        let is_same =
            |(extent, user, _): &(Extent, u64, W)| extent.bytes == size && *user == stream;
        if let Some(at) = self.recent.iter().rposition(is_same) {
            let (extent, _, work) = self.recent.swap_remove(at);
            self.tally.add(size);
            *record = work;
            return Ok(Some(extent));
        }
        self.file_recent();
        if self.joined >= TIDY_AFTER {
            self.tidy(stream);
        }
        let extent = match self.take(size, stream) {
            Some(extent) => Some(extent),
            None => self.search(size, stream, follow)?,
        };
        Ok(extent.inspect(|_| self.tally.add(size)))
    }

    /// Takes back a block that `stream` asked for, and that `work` may still be using.
    /// It may keep `work`, and leave it empty.
    #[inline]
    pub fn free(&mut self, extent: Extent, stream: u64, work: &mut W) {
        self.tally.remove(extent.bytes);
        match self.recent.len() < RECENT && work.is_only(stream) {
            true => self.recent.push((extent, stream, std::mem::take(work))),
            false => self.file(extent, stream, work),
        }
    }

    #[inline]
    fn file_recent(&mut self) {
        while let Some((extent, stream, work)) = self.recent.pop() {
            self.file(extent, stream, &work);
        }
    }

    /// Puts a free block in its lane.
    fn file(&mut self, extent: Extent, stream: u64, work: &W) {
        if work.is_empty() {
            return self.strategy.put(extent, IDLE);
        }
        let is_own = work.is_only(stream);
        if is_own && let Some(lane) = self.remembered_lane(stream) {
            return self.strategy.put(extent, lane);
        }
        let (key, count) = ((stream, !is_own), self.lanes.len());
        let (lane, known) = (self.lanes.entry(key))
            .or_insert_with(|| (self.unused_lanes.pop().unwrap_or(count + 1), W::default()));
        self.joined += usize::from(known.absorb(work));
        if is_own {
            self.last_filed = Some((stream, *lane));
        }
        self.strategy.put(extent, *lane);
    }

    /// Waits for the work on free memory, and gives back all that it can.
    pub fn trim(&mut self) {
        self.file_recent();
        self.finish_all();
        self.strategy.shrink(usize::MAX);
    }

    pub fn statistics(&mut self) -> Statistics {
        self.file_recent();
        Statistics {
            reserved: self.strategy.reserved(),
            largest_free_block: self.strategy.largest_free(),
            ..self.tally
        }
    }

    #[inline]
    fn lane_of(&self, stream: u64) -> Lane {
        let look_up = || self.lanes.get(&(stream, false)).map_or(IDLE, |it| it.0);
        self.remembered_lane(stream).unwrap_or_else(look_up)
    }

    #[inline]
    fn remembered_lane(&self, stream: u64) -> Option<Lane> {
        self.last_filed.filter(|it| it.0 == stream).map(|it| it.1)
    }

    #[inline]
    fn take(&mut self, size: usize, stream: u64) -> Option<Extent> {
        self.strategy.take(size, self.lane_of(stream))
    }

    fn grow(&mut self, size: usize, stream: u64) -> Result<Option<Extent>> {
        let room = self.tally.budget - self.strategy.reserved();
        self.strategy.grow(size, self.lane_of(stream), room)
    }

    /// Tries each way to find memory, from the one that costs least.
    #[cold]
    fn search(
        &mut self,
        size: usize,
        stream: u64,
        follow: &dyn Fn(&W) -> bool,
    ) -> Result<Option<Extent>> {
        self.tidy(stream);
        // A producer waits for what it passed on, or it would take new memory for every buffer.
        let is_near = |(home, _): Key, work: &W| home == stream || work.would_not_delay(stream);
        let found = self.take(size, stream);
        let mut found = found.or_else(|| self.borrow(size, follow, is_near));
        if found.is_none() {
            found = self.grow(size, stream)?;
        }
        if let Some(extent) = found.or_else(|| self.borrow(size, follow, |_, _| true)) {
            return Ok(Some(extent));
        }
        self.finish_all();
        for wanted in [size, usize::MAX] {
            if let Some(extent) = self.take(size, stream) {
                return Ok(Some(extent));
            }
            self.strategy.shrink(wanted);
            if let Some(extent) = self.grow(size, stream)? {
                return Ok(Some(extent));
            }
        }
        Ok(self.strategy.scavenge(size, self.lane_of(stream)))
    }

    /// A block of any lane that `suits`, behind that lane's work.
    fn borrow(
        &mut self,
        size: usize,
        follow: &dyn Fn(&W) -> bool,
        suits: impl Fn(Key, &W) -> bool,
    ) -> Option<Extent> {
        let mut lanes = self.lanes.iter().filter(|(key, it)| suits(**key, &it.1));
        lanes.find_map(|(_, (lane, work))| {
            let extent = self.strategy.take(size, *lane)?;
            if follow(work) {
                return Some(extent);
            }
            self.strategy.put(extent, *lane);
            None
        })
    }

    /// Settles the lanes whose work is done, but for the one that `stream` takes from anyway.
    #[cold]
    fn tidy(&mut self, stream: u64) {
        self.joined = 0;
        self.settle_if(|key, free_bytes, work| {
            key != (stream, false) && {
                work.forget_finished(free_bytes >= WORTH_ASKING);
                work.is_empty()
            }
        });
    }

    fn finish_all(&mut self) {
        self.settle_if(|_, _, work| work.finish().is_ok());
    }

    fn settle_if(&mut self, is_done: impl Fn(Key, usize, &mut W) -> bool) {
        self.last_filed = None;
        self.lanes.retain(|&key, (lane, work)| {
            let free_bytes = self.strategy.free_bytes(*lane);
            let settles = free_bytes == 0 || is_done(key, free_bytes, work);
            if settles {
                self.strategy.settle(*lane);
                self.unused_lanes.push(*lane);
            }
            !settles
        });
    }
}

impl<S: Strategy, W: Work> Drop for Ledger<S, W> {
    fn drop(&mut self) {
        self.trim();
    }
}
