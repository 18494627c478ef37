//! Keeping freed pieces whole, in bins by size.

use super::{ALIGN, Extent, IDLE, Lane, Source, Strategy, entry};
use crate::Result;
use rustc_hash::FxHashMap;

/// Bins are an eighth of a doubling apart, but never more than this.
const WIDEST_STEP: usize = 32 << 20;

/// The addresses of one lane's free pieces, by size.
type Free = FxHashMap<usize, Vec<usize>>;

pub struct Bins {
    source: Box<dyn Source>,
    lanes: Vec<Free>,
    reserved: usize,
}

impl Bins {
    pub fn new(source: Box<dyn Source>) -> Self {
        Self {
            source,
            lanes: vec![Free::default()],
            reserved: 0,
        }
    }
}

fn extent(address: usize, bytes: usize) -> Extent {
    Extent {
        address,
        bytes,
        tag: 0,
    }
}

impl Strategy for Bins {
    #[inline]
    fn size_for(&self, bytes: usize) -> Result<usize> {
        let step = (1 << bytes.ilog2() >> 3).clamp(ALIGN, WIDEST_STEP);
        Ok((bytes + step - 1) & !(step - 1))
    }

    #[inline]
    fn take(&mut self, size: usize, lane: Lane) -> Option<Extent> {
        let mut pop = |lane: Lane| self.lanes.get_mut(lane)?.get_mut(&size)?.pop();
        Some(extent(pop(lane).or_else(|| pop(IDLE))?, size))
    }

    #[inline]
    fn put(&mut self, extent: Extent, lane: Lane) {
        let bin = entry(&mut self.lanes, lane).entry(extent.bytes);
        bin.or_default().push(extent.address);
    }

    fn settle(&mut self, lane: Lane) {
        for (size, pieces) in std::mem::take(entry(&mut self.lanes, lane)) {
            self.lanes[IDLE].entry(size).or_default().extend(pieces);
        }
    }

    fn grow(&mut self, size: usize, _: Lane, room: usize) -> Result<Option<Extent>> {
        if size > room {
            return Ok(None);
        }
        let address = self.source.allocate(size)?;
        self.reserved += address.map_or(0, |_| size);
        Ok(address.map(|address| extent(address, size)))
    }

    /// The largest go first, which takes the fewest calls.
    fn shrink(&mut self, wanted: usize) {
        let goal = self.reserved.saturating_sub(wanted);
        let mut bins: Vec<_> = self.lanes[IDLE].iter_mut().collect();
        bins.sort_unstable_by_key(|(size, _)| std::cmp::Reverse(**size));
        for (&size, pieces) in bins {
            while self.reserved > goal
                && let Some(address) = pieces.pop()
            {
                // SAFETY: the piece came whole from the source, and is idle.
                unsafe { self.source.free(address, size) };
                self.reserved -= size;
            }
        }
    }

    fn free_bytes(&self, lane: Lane) -> usize {
        let bins = self.lanes.get(lane).into_iter().flatten();
        bins.map(|(size, pieces)| size * pieces.len()).sum()
    }

    fn largest_free(&self) -> usize {
        let full = self.lanes.iter().flatten().filter(|(_, it)| !it.is_empty());
        full.map(|(&size, _)| size).max().unwrap_or(0)
    }

    fn reserved(&self) -> usize {
        self.reserved
    }
}
