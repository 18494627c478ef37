//! The method of every measurement: short launches, a cache full of other memory, and fresh data.

use super::{
    pattern::{Kind, Pattern, WORD_BYTES},
    streaming,
    tally::Tally,
};
use crate::interrupt;
use anyhow::{Result, ensure};
use std::{ops::Range, rc::Rc, time::Duration};
use warpkit::prelude::*;

/// What a launch should take at most. A display's watchdog allows 2 s.
pub const LAUNCH_TIME: Duration = Duration::from_millis(50);
/// The words of a launch while the rate is unknown.
const LEAST_PIECE: usize = (16 << 20) / WORD_BYTES;

pub type Enqueue<'a> = &'a mut dyn FnMut() -> warpkit::Result<()>;

/// All that a measurement learns of a device passes through here, so that tests can play a faulty one.
pub trait Hardware {
    /// Makes one launch, whose subject is the memory at these addresses.
    fn launch(&self, addresses: Range<usize>, enqueue: Enqueue) -> warpkit::Result<()>;
    fn time(&self, enqueue: Enqueue) -> warpkit::Result<Duration>;
    fn free_bytes(&self) -> warpkit::Result<Option<usize>>;
}

impl Hardware for Device {
    fn launch(&self, _: Range<usize>, enqueue: Enqueue) -> warpkit::Result<()> {
        enqueue()
    }

    fn time(&self, enqueue: Enqueue) -> warpkit::Result<Duration> {
        self.default_stream().time(enqueue)
    }

    fn free_bytes(&self) -> warpkit::Result<Option<usize>> {
        Device::free_bytes(self)
    }
}

#[derive(Clone, Copy)]
pub enum Traffic {
    Reads,
    Writes,
    Both,
}

/// Cuts work into launches.
#[derive(Clone)]
pub struct Pace {
    hardware: Rc<dyn Hardware>,
    /// The words of a launch: a power of two.
    piece: usize,
}

impl Pace {
    /// Calls `launch` with the positions of each piece of `len` words from `start`.
    pub fn cut(
        &self,
        (start, len): (*const u32, usize),
        mut launch: impl FnMut(Range<usize>) -> warpkit::Result<()>,
    ) -> warpkit::Result<()> {
        let address = |at: usize| start.addr() + at * WORD_BYTES;
        (0..len).step_by(self.piece).try_for_each(|first| {
            let end = len.min(first + self.piece);
            let addresses = address(first)..address(end);
            self.hardware.launch(addresses, &mut || launch(first..end))
        })
    }

    pub fn write(&self, mut out: SliceMut<u32>, pattern: Pattern) -> warpkit::Result<()> {
        let stream = out.stream().clone();
        self.cut((out.as_ptr(), out.len()), |piece| {
            let pattern = pattern.within(&piece);
            streaming::write(&stream, out.slice_mut(piece), pattern)
        })
    }

    fn read(&self, tally: &mut Tally, words: Slice<u32>, pattern: Pattern) -> warpkit::Result<()> {
        self.cut((words.as_ptr(), words.len()), |piece| {
            tally.read(words.slice(piece.clone()), pattern.within(&piece))
        })
    }
}

pub struct Rig {
    pub device: Device,
    pub hardware: Rc<dyn Hardware>,
    /// In bytes a second.
    pub peak: Option<u64>,
    pub least_piece: usize,
    tally: Tally,
    eviction: Option<Eviction>,
    seeds: u32,
}

impl Rig {
    pub fn new(device: Device) -> Result<Self> {
        let gpu = device.properties()?;
        let eviction = gpu
            .as_ref()
            .map(|gpu| Eviction::new(&device, gpu.cache_bytes));
        Ok(Self {
            hardware: Rc::new(device.clone()),
            // Some drivers give no clock rate.
            peak: gpu
                .map(|gpu| gpu.peak_bytes_per_second())
                .filter(|&peak| peak > 0),
            least_piece: LEAST_PIECE,
            tally: Tally::new(&device)?,
            eviction: eviction.transpose()?,
            seeds: 0,
            device,
        })
    }

    /// For memory and work whose rate is unknown.
    pub fn cautious(&self) -> Pace {
        Pace {
            hardware: self.hardware.clone(),
            piece: self.least_piece,
        }
    }

    /// For work that has taken `time` over `len` words.
    pub fn pace(&self, len: usize, time: Duration) -> Pace {
        let fitting = len as f64 * LAUNCH_TIME.div_duration_f64(time);
        let piece = 1 << (fitting as usize).max(self.least_piece).ilog2();
        Pace {
            piece,
            ..self.cautious()
        }
    }

    /// Differs in every word from all that came before it.
    pub fn fresh_noise(&mut self) -> Pattern {
        self.seeds = self.seeds.wrapping_add(0x6a09_e667);
        Pattern::new(Kind::Noise, self.seeds)
    }

    /// Wrong words are an error that holds a [`Damage`](super::tally::Damage).
    pub fn check(&mut self, pace: &Pace, words: Slice<u32>, pattern: Pattern) -> Result<()> {
        pace.read(&mut self.tally, words, pattern)?;
        self.tally.settle(words.len(), self.least_piece)
    }

    /// As [`check`](Self::check), and gives the time of its reading.
    pub fn time_check(
        &mut self,
        pace: &Pace,
        words: Slice<u32>,
        pattern: Pattern,
    ) -> Result<Duration> {
        self.evict(Traffic::Reads)?;
        let time = self
            .hardware
            .time(&mut || pace.read(&mut self.tally, words, pattern))?;
        self.tally
            .settle(words.len(), self.least_piece)
            .map(|()| time)
    }

    pub fn time(&mut self, traffic: Traffic, enqueue: Enqueue) -> Result<Duration> {
        self.evict(traffic)?;
        Ok(self.hardware.time(enqueue)?)
    }

    /// No wait follows, so the host enqueues what comes next while this runs.
    pub fn evict(&mut self, traffic: Traffic) -> warpkit::Result<()> {
        self.eviction.as_mut().map_or(Ok(()), |it| it.run(traffic))
    }

    /// The best time of some rounds, in each of which `round` moves `bytes` over `len` words of
    /// this noise, times that, and checks the outcome. The first round finds the pace.
    pub fn fastest(
        &mut self,
        rounds: usize,
        (len, bytes): (usize, usize),
        round: &mut dyn FnMut(&mut Self, &Pace, Pattern) -> Result<Duration>,
    ) -> Result<Duration> {
        let (mut pace, mut best) = (self.cautious(), Duration::MAX);
        for _ in 0..rounds {
            interrupt::check()?;
            let noise = self.fresh_noise();
            let time = round(self, &pace, noise)?;
            (pace, best) = (self.pace(len, time), best.min(time));
        }
        ensure!(!best.is_zero(), "the device's clock gave a time of zero");
        if let Some(peak) = self.peak {
            let (rate, peak) = (gb_per_s(bytes, best), peak as f64 / 1e9);
            ensure!(
                rate <= peak,
                "{rate:.1} GB/s is above the memory's physical peak of {peak:.1} GB/s: the timing is wrong, or the driver understates the memory's clock"
            );
        }
        Ok(best)
    }
}

pub fn gb_per_s(bytes: usize, time: Duration) -> f64 {
    bytes as f64 / time.as_nanos() as f64
}

/// Memory of four times the cache's size, which takes the cache over before a timing.
///
/// It gets the same kind of traffic as the timed work. So work that leaves its last writes in the
/// cache has had to flush as many at its start, and even a small buffer gives a rate of the memory.
struct Eviction {
    words: Buffer<u32>,
    tally: Tally,
}

impl Eviction {
    fn new(device: &Device, cache_bytes: usize) -> Result<Self> {
        let len = (4 * cache_bytes / WORD_BYTES).next_multiple_of(1 << 10);
        let mut eviction = Self {
            words: device.zeros(len)?,
            tally: Tally::new(device)?,
        };
        for traffic in [Traffic::Writes, Traffic::Both, Traffic::Reads] {
            eviction.run(traffic)?;
        }
        Ok(eviction)
    }

    fn run(&mut self, traffic: Traffic) -> warpkit::Result<()> {
        let (stream, half) = (self.words.stream().clone(), self.words.len() / 2);
        let (first, second) = self.words.as_mut_slice().split_at(half);
        // Both halves always hold this.
        let noise = Pattern::new(Kind::Noise, 0);
        match traffic {
            Traffic::Reads => [first, second]
                .iter()
                .try_for_each(|half| self.tally.read(half.as_slice(), noise)),
            Traffic::Writes => [first, second]
                .into_iter()
                .try_for_each(|half| streaming::write(&stream, half, noise)),
            Traffic::Both => streaming::copy(first.as_slice(), second),
        }
    }
}
