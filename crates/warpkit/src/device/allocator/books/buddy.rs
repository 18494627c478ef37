//! Halving one piece of memory down to a block's size, and merging halves that are both free.

use super::{
    ALIGN, Extent, Lane, Source, Strategy,
    spans::{Shelf, SpanId, Spans},
};
use crate::Result;

pub struct Buddies {
    source: Box<dyn Source>,
    bytes: usize,
    /// Where the memory starts, while it is held.
    base: Option<usize>,
    /// By their offsets from `base`.
    spans: Spans,
}

impl Buddies {
    pub fn new(source: Box<dyn Source>, budget: usize) -> Self {
        Self {
            source,
            bytes: budget - budget % ALIGN,
            base: None,
            spans: Spans::default(),
        }
    }

    /// Takes all its memory from the source, and tells whether it could.
    pub fn fill(&mut self) -> Result<bool> {
        self.base = self.source.allocate(self.bytes)?;
        // One tree for each bit of the size, the largest first, so that each offset is aligned.
        let mut offset = 0;
        while self.base.is_some() && offset < self.bytes {
            let tree = 1 << (self.bytes - offset).ilog2();
            self.spans.add(offset, tree, Shelf::IDLE);
            offset += tree;
        }
        Ok(self.base.is_some())
    }

    #[inline]
    fn merge(&mut self, mut id: SpanId, shelf: Shelf) {
        loop {
            let (offset, bytes) = (self.spans[id].address, self.spans[id].bytes);
            let is_low = offset & bytes == 0;
            let neighbour = match is_low {
                true => self.spans.free_above(id, shelf),
                false => self.spans.free_below(id, shelf),
            };
            let Some(buddy) = neighbour.filter(|&it| self.spans[it].bytes == bytes) else {
                return self.spans.shelve(id, shelf);
            };
            self.spans.unshelve(buddy);
            let (low, high) = if is_low { (id, buddy) } else { (buddy, id) };
            self.spans.join(low, high);
            id = low;
        }
    }
}

impl Strategy for Buddies {
    #[inline]
    fn size_for(&self, bytes: usize) -> Result<usize> {
        Ok(bytes.max(ALIGN).next_power_of_two())
    }

    #[inline]
    fn take(&mut self, size: usize, lane: Lane) -> Option<Extent> {
        let (base, id) = (self.base?, self.spans.fit_for(size, lane, 1)?);
        let shelf = self.spans.unshelve(id);
        while self.spans[id].bytes > size {
            let high = self.spans.split(id, self.spans[id].bytes / 2);
            self.spans.shelve(high, shelf);
        }
        Some(Extent {
            address: base + self.spans[id].address,
            bytes: size,
            tag: id as usize,
        })
    }

    #[inline]
    fn put(&mut self, extent: Extent, lane: Lane) {
        self.merge(extent.tag as SpanId, Shelf::of(lane));
    }

    fn settle(&mut self, lane: Lane) {
        while let Some(id) = self.spans.pop(Shelf::of(lane)) {
            self.merge(id, Shelf::IDLE);
        }
    }

    fn grow(&mut self, size: usize, lane: Lane, room: usize) -> Result<Option<Extent>> {
        if self.base.is_none() && self.bytes <= room {
            self.fill()?;
        }
        Ok(self.take(size, lane))
    }

    fn shrink(&mut self, wanted: usize) {
        if wanted > 0
            && self.spans.bytes_on(Shelf::IDLE) == self.bytes
            && let Some(base) = self.base.take()
        {
            self.spans = Spans::default();
            // SAFETY: all of it is idle.
            unsafe { self.source.free(base, self.bytes) };
        }
    }

    fn free_bytes(&self, lane: Lane) -> usize {
        self.spans.bytes_on(Shelf::of(lane))
    }

    fn largest_free(&self) -> usize {
        self.spans.largest()
    }

    fn reserved(&self) -> usize {
        self.base.map_or(0, |_| self.bytes)
    }
}
