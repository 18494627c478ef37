//! Good fit with merging, in addresses whose pages are mapped as they are needed.
//!
//! A free span is wholly mapped, so a warm call never looks at pages. When no span fits and the
//! budget is spent, the whole pages inside free spans are unmapped, and others mapped in a row.

use super::{
    ALIGN, Extent, Lane, Pages, Strategy,
    spans::{Shelf, SpanId, Spans},
};
use crate::Result;

/// Blocks from this size on have an arena of their own, so that a small block that lives long never
/// splits the room of a large one.
const LARGE: usize = 1 << 20;
/// Large blocks start and end on multiples of this.
const LARGE_ALIGN: usize = 4096;
const ARENAS: usize = 2;
/// Before growing, this many spans of a size's own class are tried.
const TRIES_BEFORE_GROWTH: usize = 64;

pub struct Paged {
    arenas: [Spans; ARENAS],
    pages: Box<dyn Pages>,
    page: usize,
    /// The addresses to reserve at a time.
    reservation: usize,
    mapped: usize,
}

impl Paged {
    pub fn new(pages: Box<dyn Pages>, page: usize, budget: usize) -> Self {
        Self {
            arenas: Default::default(),
            pages,
            page,
            // Addresses fragment too, and cost nothing.
            reservation: 2 * budget,
            mapped: 0,
        }
    }

    #[inline]
    fn arena_for(size: usize) -> usize {
        usize::from(size >= LARGE)
    }

    #[inline]
    fn carve(&mut self, arena: usize, id: SpanId, size: usize) -> Extent {
        let spans = &mut self.arenas[arena];
        Extent {
            address: spans[id].address,
            bytes: size,
            tag: spans.carve(id, 0, size) as usize * ARENAS + arena,
        }
    }

    #[inline]
    fn take_from(&mut self, arena: usize, size: usize, lane: Lane, tries: usize) -> Option<Extent> {
        let id = self.arenas[arena].fit_for(size, lane, tries)?;
        Some(self.carve(arena, id, size))
    }

    /// Unmapped addresses for at least `size` bytes.
    fn vacancy(&mut self, arena: usize, size: usize) -> Result<Option<SpanId>> {
        let (spans, page) = (&mut self.arenas[arena], self.page);
        let needed = size.next_multiple_of(page);
        if let Some(id) = spans.fit(needed, Shelf::UNMAPPED, TRIES_BEFORE_GROWTH) {
            return Ok(Some(id));
        }
        for bytes in [self.reservation.next_multiple_of(page).max(needed), needed] {
            if let Some(address) = self.pages.reserve(bytes, page)? {
                return Ok(Some(spans.add(address, bytes, Shelf::UNMAPPED)));
            }
        }
        Ok(None)
    }

    fn grow_in(
        &mut self,
        arena: usize,
        size: usize,
        lane: Lane,
        room: usize,
    ) -> Result<Option<Extent>> {
        let Some(vacancy) = self.vacancy(arena, size)? else {
            return Ok(None);
        };
        let (spans, page, shelf) = (&mut self.arenas[arena], self.page, Shelf::of(lane));
        // Free memory just below the new pages becomes the start of the block.
        let below = spans.free_below(vacancy, shelf);
        let missing = size.saturating_sub(below.map_or(0, |id| spans[id].bytes));
        let bytes = missing.max(1).next_multiple_of(page);
        if bytes > room || !self.pages.map(spans[vacancy].address, bytes, page)? {
            return Ok(None);
        }
        self.mapped += bytes;
        let fresh = spans.carve(vacancy, 0, bytes);
        let merged = spans.merge(fresh, shelf);
        Ok(Some(self.carve(arena, merged, size)))
    }

    /// Unmaps pages until `mapped` is down to `goal`. The smallest spans go first, as the least useful.
    fn shrink_in(&mut self, arena: usize, goal: usize) {
        let (spans, page) = (&mut self.arenas[arena], self.page);
        let (mut chosen, mut left) = (Vec::new(), self.mapped);
        for id in spans.ascending(Shelf::IDLE, page) {
            if left <= goal {
                break;
            }
            let (start, end) = (spans[id].address, spans[id].address + spans[id].bytes);
            let (first, last) = (start.next_multiple_of(page), end - end % page);
            let bytes = (last.saturating_sub(first)).min((left - goal).next_multiple_of(page));
            if bytes > 0 {
                chosen.push((id, last - bytes - start, bytes));
                left -= bytes;
            }
        }
        for (id, offset, bytes) in chosen {
            let id = spans.carve(id, offset, bytes);
            // SAFETY: these are whole pages of an idle span.
            unsafe { self.pages.unmap(spans[id].address, bytes, page) };
            spans.merge(id, Shelf::UNMAPPED);
        }
        self.mapped = left;
    }
}

impl Strategy for Paged {
    #[inline]
    fn size_for(&self, bytes: usize) -> Result<usize> {
        let align = if bytes < LARGE { ALIGN } else { LARGE_ALIGN };
        Ok((bytes + align - 1) & !(align - 1))
    }

    #[inline]
    fn take(&mut self, size: usize, lane: Lane) -> Option<Extent> {
        self.take_from(Self::arena_for(size), size, lane, 1)
    }

    #[inline]
    fn put(&mut self, extent: Extent, lane: Lane) {
        let (arena, id) = (extent.tag % ARENAS, (extent.tag / ARENAS) as SpanId);
        self.arenas[arena].merge(id, Shelf::of(lane));
    }

    fn settle(&mut self, lane: Lane) {
        for spans in &mut self.arenas {
            while let Some(id) = spans.pop(Shelf::of(lane)) {
                spans.merge(id, Shelf::IDLE);
            }
        }
    }

    fn grow(&mut self, size: usize, lane: Lane, room: usize) -> Result<Option<Extent>> {
        let arena = Self::arena_for(size);
        match self.take_from(arena, size, lane, TRIES_BEFORE_GROWTH) {
            Some(extent) => Ok(Some(extent)),
            None => self.grow_in(arena, size, lane, room),
        }
    }

    fn shrink(&mut self, wanted: usize) {
        let goal = self.mapped.saturating_sub(wanted);
        (0..ARENAS)
            .rev()
            .for_each(|arena| self.shrink_in(arena, goal));
    }

    fn scavenge(&mut self, size: usize, lane: Lane) -> Option<Extent> {
        (0..ARENAS).find_map(|arena| self.take_from(arena, size, lane, usize::MAX))
    }

    fn free_bytes(&self, lane: Lane) -> usize {
        let each = self.arenas.iter();
        each.map(|it| it.bytes_on(Shelf::of(lane))).sum()
    }

    fn largest_free(&self) -> usize {
        let each = self.arenas.iter().map(Spans::largest);
        each.max().unwrap_or(0)
    }

    fn reserved(&self) -> usize {
        self.mapped
    }
}
