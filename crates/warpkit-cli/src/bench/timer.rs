//! The method of measurement, which on a GPU is that of the programs in `bench/peers`.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};
use warpkit::{DeviceKind, Result, prelude::*};

/// Several times the last-level cache of an H100.
const EVICTION_BYTES: usize = 256 << 20;
/// A host that needs longer than so many evictions to enqueue a call is part of its time.
const MOST_EVICTIONS: u32 = 32;

/// Times calls on a device's default stream.
pub struct Timer {
    stream: Stream,
    eviction: Option<Buffer<u32>>,
    eviction_time: Duration,
    warm_up_runs: usize,
    timed_runs: usize,
    calls_in_graph: u32,
}

impl Timer {
    pub fn new(device: &Device) -> Result<Self> {
        let stream = device.default_stream().clone();
        let DeviceKind::Cuda(_) = device.kind() else {
            // Here one eviction would take longer than all the runs of a small case.
            return Ok(Self {
                stream,
                eviction: None,
                eviction_time: Duration::ZERO,
                warm_up_runs: 1,
                timed_runs: 3,
                calls_in_graph: 1,
            });
        };
        let eviction = device
            .repeat_n(1, EVICTION_BYTES / size_of::<u32>())
            .collect()?;
        let peak = device
            .properties()?
            .map_or(0, |it| it.peak_bytes_per_second());
        // The least that it can take. A driver may give no peak.
        let eviction_time = Duration::try_from_secs_f64(EVICTION_BYTES as f64 / peak as f64);
        Ok(Self {
            stream,
            eviction: Some(eviction),
            eviction_time: eviction_time.unwrap_or(Duration::from_secs(1)),
            warm_up_runs: 3,
            timed_runs: 15,
            calls_in_graph: 20,
        })
    }

    /// The median time of `call`, and what it returned last. On a GPU, the cache is cold.
    pub fn median<R>(&self, mut call: impl FnMut() -> Result<R>) -> Result<(Duration, R)> {
        self.median_in_place(&mut (), |()| Ok(()), |()| call())
    }

    /// As [`median`](Self::median), with `restore` run before each call, outside the timing.
    pub fn median_in_place<S, R>(
        &self,
        state: &mut S,
        mut restore: impl FnMut(&mut S) -> Result<()>,
        mut call: impl FnMut(&mut S) -> Result<R>,
    ) -> Result<(Duration, R)> {
        let (mut times, mut returned) = (Vec::new(), None);
        for _ in 0..self.warm_up_runs + self.timed_runs {
            returned = None;
            restore(state)?;
            self.evict(&self.stream)?;
            times.push(self.stream.time(|| {
                returned = Some(call(state)?);
                Ok(())
            })?);
        }
        Ok((
            self.middle(times),
            returned.expect("there is at least one run"),
        ))
    }

    /// The median time of `call` within a replay of a graph of many, as in a step of decoding. The
    /// cache keeps what it can of the input.
    pub fn median_in_graph(&self, mut call: impl FnMut() -> Result<()>) -> Result<Duration> {
        // Compilation stays outside the capture.
        call()?;
        let calls = || (0..self.calls_in_graph).try_for_each(|_| call());
        let graph = self.stream.capture(calls)?;
        let replays = (0..self.warm_up_runs + self.timed_runs).map(|_| {
            // The host enqueues the timed replay during this one, so its launch time is not measured.
            if self.eviction.is_some() {
                graph.launch()?;
            }
            self.stream.time(|| graph.launch())
        });
        Ok(self.middle(replays.collect::<Result<_>>()?) / self.calls_in_graph)
    }

    /// One time of a `call` that has run before, on any stream. It follows as many `evictions` as
    /// let the host enqueue it all first, and leaves that number for the next such call.
    pub fn once(
        &self,
        stream: &Stream,
        evictions: &Cell<u32>,
        restore: impl Fn() -> Result<()>,
        call: impl Fn() -> Result<()>,
    ) -> Result<Duration> {
        loop {
            restore()?;
            let (start, mut enqueued) = (Instant::now(), Duration::ZERO);
            (0..evictions.get()).try_for_each(|_| self.evict(stream))?;
            let time = stream.time(|| call().map(|()| enqueued = start.elapsed()))?;
            let is_hidden =
                self.eviction.is_none() || enqueued <= evictions.get() * self.eviction_time;
            if is_hidden || evictions.get() == MOST_EVICTIONS {
                return Ok(time);
            }
            evictions.set(evictions.get() + 1);
        }
    }

    /// A read, because writes would leave dirty lines for the call to flush. No wait follows: the
    /// host enqueues the call meanwhile, so its launch time is not measured.
    fn evict(&self, stream: &Stream) -> Result<()> {
        if let Some(eviction) = &self.eviction {
            eviction.on(stream).iter().sum()?;
        }
        Ok(())
    }

    fn middle(&self, mut times: Vec<Duration>) -> Duration {
        let timed = &mut times[self.warm_up_runs..];
        timed.sort();
        timed[timed.len() / 2]
    }
}
