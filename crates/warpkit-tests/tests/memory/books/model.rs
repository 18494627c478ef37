//! A model of a GPU: its memory, and streams whose progress is a vector clock.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};
use warpkit::{
    __testing::books::{ALIGN, Pages, Source, Work},
    Error, Result,
};

/// Streams are numbered from 1 to this.
pub const STREAMS: usize = 3;

/// How many steps of each stream come before some point.
type Clock = [u64; STREAMS + 1];

#[derive(Default)]
pub struct Model {
    capacity: usize,
    pub used: usize,
    next_address: usize,
    /// The size of each piece and page, by its address.
    memory: BTreeMap<usize, usize>,
    /// What each stream's next step follows. Number 0 is the host, which follows what is done.
    clocks: [Clock; STREAMS + 1],
    /// Every use so far: the memory, the stream and its step.
    uses: Vec<(Range<usize>, usize, u64)>,
    /// A stream in the caller's capture, which nothing can wait for.
    pub captured: Option<usize>,
    pub closed: [bool; STREAMS + 1],
}

thread_local!(static MODEL: RefCell<Model> = RefCell::default());

pub fn model<T>(work: impl FnOnce(&mut Model) -> T) -> T {
    MODEL.with_borrow_mut(work)
}

pub fn reset(capacity: usize) {
    MODEL.set(Model {
        capacity,
        next_address: ALIGN,
        ..Model::default()
    });
}

impl Model {
    pub fn step(&mut self, stream: usize, range: Range<usize>) {
        self.clocks[stream][stream] += 1;
        self.uses.push((range, stream, self.clocks[stream][stream]));
    }

    /// Makes `waiter` follow all that `stream` has been given.
    pub fn follow(&mut self, waiter: usize, stream: usize) {
        let theirs = self.clocks[stream];
        for (mine, theirs) in self.clocks[waiter].iter_mut().zip(theirs) {
            *mine = theirs.max(*mine);
        }
    }

    #[track_caller]
    pub fn assert_follows_all_uses(&self, waiter: usize, range: &Range<usize>) {
        for (used, stream, step) in &self.uses {
            let seen = self.clocks[waiter][*stream].max(self.clocks[0][*stream]);
            let is_apart = used.end <= range.start || range.end <= used.start;
            assert!(
                is_apart || seen >= *step,
                "{waiter} races with {stream} on {range:?}"
            );
        }
    }

    #[track_caller]
    pub fn assert_backed(&self, range: &Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            let end = self
                .memory
                .range(..=at)
                .next_back()
                .map(|(start, bytes)| start + bytes);
            at = end.filter(|&end| end > at).expect("no memory is there");
        }
    }

    pub fn lowest_address(&self) -> usize {
        self.memory.keys().next().copied().unwrap_or(0)
    }

    fn addresses(&mut self, bytes: usize, align: usize) -> usize {
        let start = self.next_address.next_multiple_of(align);
        self.next_address = start + bytes + ALIGN;
        start
    }

    fn back(&mut self, address: usize, bytes: usize, piece: usize) -> bool {
        let fits = self.used + bytes <= self.capacity;
        for start in (address..address + bytes).step_by(piece).filter(|_| fits) {
            assert_eq!(self.memory.insert(start, piece), None, "mapped twice");
            self.used += piece;
        }
        fits
    }

    fn release(&mut self, address: usize, bytes: usize, piece: usize) {
        if std::thread::panicking() {
            return;
        }
        self.assert_follows_all_uses(0, &(address..address + bytes));
        for start in (address..address + bytes).step_by(piece) {
            assert_eq!(
                self.memory.remove(&start),
                Some(piece),
                "not as it was given"
            );
        }
        self.used -= bytes;
    }
}

pub struct Card;

impl Source for Card {
    fn allocate(&self, bytes: usize) -> Result<Option<usize>> {
        let address = model(|it| it.addresses(bytes, ALIGN));
        Ok(model(|it| it.back(address, bytes, bytes)).then_some(address))
    }

    unsafe fn free(&self, address: usize, bytes: usize) {
        model(|it| it.release(address, bytes, bytes));
    }
}

impl Pages for Card {
    fn reserve(&mut self, bytes: usize, page: usize) -> Result<Option<usize>> {
        Ok(Some(model(|it| it.addresses(bytes, page))))
    }

    fn map(&mut self, address: usize, bytes: usize, page: usize) -> Result<bool> {
        assert!(address.is_multiple_of(page) && bytes.is_multiple_of(page));
        Ok(model(|it| it.back(address, bytes, page)))
    }

    unsafe fn unmap(&mut self, address: usize, bytes: usize, page: usize) {
        model(|it| it.release(address, bytes, page));
    }
}

#[derive(Default)]
pub struct Streams(pub BTreeSet<usize>);

impl Streams {
    /// Makes `waiter` follow them, unless one is captured.
    pub fn precede(&self, waiter: usize) -> bool {
        model(|model| {
            let can = model
                .captured
                .is_none_or(|it| it == waiter || !self.0.contains(&it));
            (self.0.iter().filter(|_| can)).for_each(|&stream| model.follow(waiter, stream));
            can
        })
    }
}

impl Work for Streams {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn is_only(&self, stream: u64) -> bool {
        self.0.iter().all(|&it| it as u64 == stream)
    }

    fn would_not_delay(&self, stream: u64) -> bool {
        model(|model| {
            self.0
                .iter()
                .all(|&it| it as u64 == stream || model.closed[it])
        })
    }

    fn absorb(&mut self, other: &Self) -> bool {
        let any_new = !other.0.is_subset(&self.0);
        self.0.extend(&other.0);
        any_new
    }

    fn forget_finished(&mut self, ask: bool) {
        model(|model| {
            let is_done = |it: usize| model.clocks[0][it] == model.clocks[it][it];
            self.0
                .retain(|&it| !(is_done(it) && (ask || model.closed[it])));
        });
    }

    fn finish(&self) -> Result<()> {
        (self.precede(0).then_some(())).ok_or_else(|| Error::argument("captured"))
    }
}
