//! Ranges of addresses, linked to their neighbours and, while free, into lists by size.
//!
//! The links lie beside the memory and not in it, since the host cannot read a GPU's memory.

use super::{
    IDLE, Lane,
    classes::{Classes, NONE, class_of},
    entry,
};
use std::ops::Index;

pub type SpanId = u32;

/// A set of free lists: one for each lane, and one for addresses with no memory behind them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shelf(u32);

impl Shelf {
    pub const UNMAPPED: Self = Self(0);
    pub const IDLE: Self = Self::of(IDLE);
    const TAKEN: Self = Self(u32::MAX);

    #[inline]
    pub const fn of(lane: Lane) -> Self {
        Self(lane as u32 + 1)
    }

    /// Whether memory that goes on this shelf may merge with a neighbour on `other`.
    #[inline]
    fn absorbs(self, other: Self) -> bool {
        other == self || (other == Self::IDLE && self != Self::UNMAPPED)
    }
}

#[derive(Clone, Copy)]
pub struct Span {
    pub address: usize,
    pub bytes: usize,
    shelf: Shelf,
    /// Its neighbours in memory.
    below: SpanId,
    above: SpanId,
    /// Its neighbours in a free list.
    previous: SpanId,
    next: SpanId,
}

#[derive(Default)]
pub struct Spans {
    spans: Vec<Span>,
    unused: Vec<SpanId>,
    shelves: Vec<Classes>,
}

impl Index<SpanId> for Spans {
    type Output = Span;

    #[inline]
    fn index(&self, id: SpanId) -> &Span {
        &self.spans[id as usize]
    }
}

impl Spans {
    #[inline]
    fn at(&mut self, id: SpanId) -> &mut Span {
        &mut self.spans[id as usize]
    }

    #[inline]
    fn store(&mut self, span: Span) -> SpanId {
        if let Some(id) = self.unused.pop() {
            *self.at(id) = span;
            return id;
        }
        assert!(self.spans.len() < NONE as usize, "too many blocks");
        self.spans.push(span);
        self.spans.len() as SpanId - 1
    }

    /// Adds a free range that never merges with those added before or after it.
    pub fn add(&mut self, address: usize, bytes: usize, shelf: Shelf) -> SpanId {
        let id = self.store(Span {
            address,
            bytes,
            shelf: Shelf::TAKEN,
            below: NONE,
            above: NONE,
            previous: NONE,
            next: NONE,
        });
        self.shelve(id, shelf);
        id
    }

    /// Makes a taken span free, with no merging.
    #[inline]
    pub fn shelve(&mut self, id: SpanId, shelf: Shelf) {
        let bytes = self[id].bytes;
        let (classes, class) = (entry(&mut self.shelves, shelf.0 as usize), class_of(bytes));
        let next = classes.head(class);
        classes.set_head(class, id);
        classes.bytes += bytes;
        let span = self.at(id);
        (span.shelf, span.previous, span.next) = (shelf, NONE, next);
        if next != NONE {
            self.at(next).previous = id;
        }
    }

    /// Makes a free span taken, and gives the shelf that it was on.
    #[inline]
    pub fn unshelve(&mut self, id: SpanId) -> Shelf {
        let span = self[id];
        let classes = &mut self.shelves[span.shelf.0 as usize];
        classes.bytes -= span.bytes;
        match span.previous {
            NONE => classes.set_head(class_of(span.bytes), span.next),
            previous => self.at(previous).next = span.next,
        }
        if span.next != NONE {
            self.at(span.next).previous = span.previous;
        }
        self.at(id).shelf = Shelf::TAKEN;
        span.shelf
    }

    /// Cuts a taken span down to `bytes`, and gives the rest, which is taken too.
    #[inline]
    pub fn split(&mut self, id: SpanId, bytes: usize) -> SpanId {
        let whole = self[id];
        let rest = self.store(Span {
            address: whole.address + bytes,
            bytes: whole.bytes - bytes,
            below: id,
            ..whole
        });
        let span = self.at(id);
        (span.bytes, span.above) = (bytes, rest);
        if whole.above != NONE {
            self.at(whole.above).below = rest;
        }
        rest
    }

    /// Extends a taken span over the taken one above it.
    #[inline]
    pub fn join(&mut self, low: SpanId, high: SpanId) {
        let Span { bytes, above, .. } = self[high];
        let span = self.at(low);
        (span.bytes, span.above) = (span.bytes + bytes, above);
        if above != NONE {
            self.at(above).below = low;
        }
        self.unused.push(high);
    }

    /// Takes `bytes` of a free span, from `offset` on. The rest stays free.
    #[inline]
    pub fn carve(&mut self, mut id: SpanId, offset: usize, bytes: usize) -> SpanId {
        let shelf = self.unshelve(id);
        if offset > 0 {
            let head = id;
            id = self.split(head, offset);
            self.shelve(head, shelf);
        }
        if self[id].bytes > bytes {
            let tail = self.split(id, bytes);
            self.shelve(tail, shelf);
        }
        id
    }

    /// The neighbour below, if memory on `shelf` may merge with it.
    #[inline]
    pub fn free_below(&self, id: SpanId, shelf: Shelf) -> Option<SpanId> {
        Some(self[id].below).filter(|&it| it != NONE && shelf.absorbs(self[it].shelf))
    }

    /// The neighbour above, if memory on `shelf` may merge with it.
    #[inline]
    pub fn free_above(&self, id: SpanId, shelf: Shelf) -> Option<SpanId> {
        Some(self[id].above).filter(|&it| it != NONE && shelf.absorbs(self[it].shelf))
    }

    /// Makes a taken span free, merged with all that it may be, and gives the result.
    #[inline]
    pub fn merge(&mut self, mut id: SpanId, shelf: Shelf) -> SpanId {
        while let Some(below) = self.free_below(id, shelf) {
            self.unshelve(below);
            self.join(below, id);
            id = below;
        }
        while let Some(above) = self.free_above(id, shelf) {
            self.unshelve(above);
            self.join(id, above);
        }
        self.shelve(id, shelf);
        id
    }

    /// A span of at least `bytes`: one of the first `tries` in their own class, where some may be
    /// too small, or else one of the next class.
    #[inline]
    pub fn fit(&self, bytes: usize, shelf: Shelf, tries: usize) -> Option<SpanId> {
        let (classes, class) = (self.shelves.get(shelf.0 as usize)?, class_of(bytes));
        let mut own = self.list(classes.head(class)).take(tries);
        own.find(|&id| self[id].bytes >= bytes)
            .or_else(|| Some(classes.head(classes.first_from(class + 1)?)))
    }

    /// The tighter [`fit`](Self::fit) of `lane` and of the idle lane.
    #[inline]
    pub fn fit_for(&self, bytes: usize, lane: Lane, tries: usize) -> Option<SpanId> {
        let own = self.fit(bytes, Shelf::of(lane), tries);
        if lane == IDLE || self.bytes_on(Shelf::IDLE) == 0 {
            return own;
        }
        let both = own.into_iter().chain(self.fit(bytes, Shelf::IDLE, tries));
        both.min_by_key(|&id| self[id].bytes)
    }

    #[inline]
    fn list(&self, head: SpanId) -> impl Iterator<Item = SpanId> {
        let link = |id| Some(id).filter(|&id| id != NONE);
        std::iter::successors(link(head), move |&id| link(self[id].next))
    }

    /// The spans on `shelf`, by class, from that of `bytes` up.
    pub fn ascending(&self, shelf: Shelf, bytes: usize) -> impl Iterator<Item = SpanId> {
        let classes = self.shelves.get(shelf.0 as usize).into_iter();
        classes.flat_map(move |classes| {
            let first = classes.first_from(class_of(bytes));
            std::iter::successors(first, |class| classes.first_from(class + 1))
                .flat_map(|class| self.list(classes.head(class)))
        })
    }

    /// Takes any span off `shelf`.
    pub fn pop(&mut self, shelf: Shelf) -> Option<SpanId> {
        let id = self.fit(0, shelf, 0)?;
        self.unshelve(id);
        Some(id)
    }

    #[inline]
    pub fn bytes_on(&self, shelf: Shelf) -> usize {
        self.shelves.get(shelf.0 as usize).map_or(0, |it| it.bytes)
    }

    /// The size of the largest free span that has memory behind it.
    pub fn largest(&self) -> usize {
        let lanes = self.shelves.iter().skip(Shelf::IDLE.0 as usize);
        let tops = lanes.filter_map(|classes| Some(classes.head(classes.last()?)));
        let sizes = tops.flat_map(|head| self.list(head).map(|id| self[id].bytes));
        sizes.max().unwrap_or(0)
    }
}
