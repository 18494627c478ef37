//! Happens-before: which earlier accesses each thread is ordered after, or *knows*.
//!
//! Block and warp barriers need only the time at which each last opened. What a thread learns in
//! any other way, it holds in a [`Clock`].

mod atomics;
mod clock;
mod proxy;
mod time;

pub use atomics::Releases;
pub use clock::Clock;
pub use time::{MAX_STEPS, Record, Time, Times};

use crate::lanes::Lanes;
use proxy::ProxyFences;
use std::ops::Range;
use warpkit_ir::{Scope, WARP};

const MAX_THREADS: usize = 1024;

/// What the threads of one block know.
pub struct Order {
    block: u32,
    cluster_blocks: u32,
    /// Its first time, at which nothing happens. Whoever knows that, knows that it has started.
    birth: Time,
    now: Time,
    block_barrier: Time,
    /// For each warp, a heap of its groups of 32 down to 2 lanes: the last barrier that held each.
    warp_barriers: Vec<[Time; WARP]>,
    /// What all of them know.
    common: Clock,
    /// Empty until one is needed.
    threads: Vec<Thread>,
    /// A bit for each warp in which a thread has acquired something since the last block barrier.
    informed: u32,
    proxy_fences: ProxyFences,
}

/// The arrays have a clock for each scope up to the device.
#[derive(Clone, Default)]
struct Thread {
    acquired: Clock,
    /// The last clock that it acquired, which a poll will most likely meet again.
    latest: Clock,
    /// What its relaxed reads have seen, which a fence would acquire.
    observed: [Clock; 3],
    /// What it knew at its last fence, which its atomic writes release.
    fenced: [Clock; 3],
}

impl Order {
    /// For a block that has yet to [start](Self::start).
    pub fn new(warps: usize, cluster_blocks: usize) -> Self {
        Self {
            block: 0,
            cluster_blocks: cluster_blocks as u32,
            birth: 0,
            now: 0,
            block_barrier: 0,
            warp_barriers: vec![[0; WARP]; warps],
            common: Clock::default(),
            threads: Vec::new(),
            informed: 0,
            proxy_fences: ProxyFences::default(),
        }
    }

    pub fn start(&mut self, block: u32, times: &mut Times) {
        (self.block, self.birth) = (block, times.lease(block));
        (self.now, self.informed) = (self.birth, 0);
        (self.common, self.proxy_fences) = Default::default();
        self.threads.clear();
        self.pass_block_barrier(times);
    }

    pub fn birth(&self) -> Time {
        self.birth
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// Every thread knows all that the block did before this time.
    pub fn block_barrier(&self) -> Time {
        self.block_barrier
    }

    /// Whether `record` happens before what `thread` does now.
    #[inline(always)]
    pub fn knows(&self, thread: usize, record: Record, times: &Times) -> bool {
        let (block, other, time) = (times.block_of(record), record.thread(), record.time());
        if block == self.block {
            let apart = thread ^ other;
            if apart == 0 || time < self.block_barrier {
                return true;
            }
            if apart < WARP && time < self.warp_barrier(thread, apart.ilog2() + 1) {
                return true;
            }
        }
        let key = key(block, other);
        let own = self.threads.get(thread);
        time < self.common.get(key)
            || own.is_some_and(|own| time < own.acquired.get(key))
            || times.are_spent
    }

    /// The narrowest scope that includes `block`.
    #[inline]
    pub fn scope_towards(&self, block: u32) -> Scope {
        if block == self.block {
            Scope::Block
        } else if self.cluster_blocks > 1
            && block / self.cluster_blocks == self.block / self.cluster_blocks
        {
            Scope::Cluster
        } else {
            Scope::Device
        }
    }

    /// Grows with the size of the smallest barrier that holds both `thread` and that of `record`.
    #[inline(always)]
    pub fn distance(&self, thread: usize, record: Record, times: &Times) -> u32 {
        match self.scope_towards(times.block_of(record)) {
            Scope::Block => (thread ^ record.thread()).clamp(1, WARP).ilog2(),
            scope => WARP as u32 + scope as u32,
        }
    }

    pub fn pass_block_barrier(&mut self, times: &mut Times) {
        self.block_barrier = self.tick(times);
        for warp in Lanes(std::mem::take(&mut self.informed)) {
            let threads = &mut self.threads[warp * WARP..][..WARP];
            gather(threads.iter(), &mut self.common);
            threads
                .iter_mut()
                .for_each(|it| it.acquired = Clock::default());
        }
        self.proxy_fences.pass_block_barrier();
    }

    /// The groups of `width` lanes that hold any of `lanes` each pass a barrier.
    pub fn pass_warp_barrier(
        &mut self,
        warp: usize,
        lanes: Lanes,
        width: usize,
        times: &mut Times,
    ) {
        let now = self.tick(times);
        for first in (0..WARP).step_by(width) {
            if (lanes & Lanes::group(first, width)).is_empty() {
                continue;
            }
            for level in 1..=width.ilog2() {
                self.warp_barriers[warp][(WARP + first) >> level..][..width >> level].fill(now);
            }
            if Lanes(self.informed).contains(warp) {
                let threads = &mut self.threads[warp * WARP + first..][..width];
                let mut all = Clock::default();
                gather(threads.iter(), &mut all);
                threads.iter_mut().for_each(|it| it.acquired = all.clone());
            }
        }
    }

    /// Lets `lanes` know what `clock` does.
    pub fn acquire(&mut self, warp: usize, lanes: Lanes, clock: &Clock) {
        if clock.is_empty() {
            return;
        }
        self.informed |= 1 << warp;
        // Neighbours mostly know the same, and then go on sharing one clock.
        let (mut before, mut after) = (Clock::default(), clock.clone());
        for lane in lanes {
            let Thread {
                acquired: own,
                latest,
                ..
            } = self.thread(warp * WARP + lane);
            if latest.is(clock) {
                continue;
            }
            *latest = clock.clone();
            if !own.is(&before) {
                (before, after) = (own.clone(), own.clone());
                after.join(clock);
            }
            *own = after.clone();
        }
    }

    /// Adds to `clock` all that `lanes` have done and know.
    pub fn release(&mut self, warp: usize, lanes: Lanes, clock: &mut Clock, times: &mut Times) {
        self.tick(times);
        self.tell(warp, lanes, clock);
    }

    /// Adds to `clock` only that this block has started.
    pub fn announce(&self, clock: &mut Clock) {
        clock.raise(self.keys_around(0, 1), self.birth + 1);
    }

    /// As [`Self::release`], just after a tick.
    fn tell(&self, warp: usize, lanes: Lanes, clock: &mut Clock) {
        let threads = lanes.map(|lane| warp * WARP + lane);
        clock.join(&self.common);
        gather(threads.clone().filter_map(|it| self.threads.get(it)), clock);
        clock.raise(self.keys_around(0, MAX_THREADS), self.block_barrier);
        if lanes == Lanes::ALL {
            return clock.raise(self.keys_around(warp * WARP, WARP), self.now);
        }
        for thread in threads {
            let mut told = self.block_barrier;
            for level in (1..=WARP.ilog2()).rev() {
                let time = self.warp_barrier(thread, level);
                if time > told {
                    clock.raise(self.keys_around(thread, 1 << level), time);
                    told = time;
                }
            }
            clock.raise(self.keys_around(thread, 1), self.now);
        }
    }

    fn tick(&mut self, times: &mut Times) -> Time {
        self.now = times.after(self.now, self.block);
        self.now
    }

    /// The last barrier that held the `1 << level` lanes around `thread`.
    #[inline(always)]
    fn warp_barrier(&self, thread: usize, level: u32) -> Time {
        self.warp_barriers[thread / WARP][((WARP + thread % WARP) >> level) % WARP]
    }

    fn keys_around(&self, thread: usize, count: usize) -> Range<u64> {
        let first = key(self.block, thread / count * count);
        first..first + count as u64
    }

    fn thread(&mut self, thread: usize) -> &mut Thread {
        if self.threads.is_empty() {
            self.threads
                .resize(self.warp_barriers.len() * WARP, Thread::default());
        }
        &mut self.threads[thread]
    }
}

impl Clock {
    pub fn knows(&self, record: Record, times: &Times) -> bool {
        record.time() < self.get(key(times.block_of(record), record.thread())) || times.are_spent
    }
}

#[inline(always)]
fn key(block: u32, thread: usize) -> u64 {
    u64::from(block) * MAX_THREADS as u64 + thread as u64
}

/// Adds to `clock` what `threads` have acquired.
fn gather<'a>(threads: impl Iterator<Item = &'a Thread>, clock: &mut Clock) {
    let mut last = &Clock::default();
    for thread in threads {
        if !thread.acquired.is(last) {
            last = &thread.acquired;
            clock.join(last);
        }
    }
}
