//! The method of measurement, which on a GPU is that of the programs in `bench/peers`.

use std::time::Duration;
use warpkit::{DeviceKind, Result, prelude::*};

/// Several times the last-level cache of an H100.
const EVICTION_BYTES: usize = 256 << 20;

/// Times calls on a device's default stream.
pub struct Timer {
    stream: Stream,
    eviction: Option<Buffer<u32>>,
    warm_up_runs: usize,
    timed_runs: usize,
}

impl Timer {
    pub fn new(device: &Device) -> Result<Self> {
        let stream = device.default_stream().clone();
        let DeviceKind::Cuda(_) = device.kind() else {
            // Here one eviction would take longer than all the runs of a small case.
            return Ok(Self {
                stream,
                eviction: None,
                warm_up_runs: 1,
                timed_runs: 3,
            });
        };
        let eviction = device
            .repeat_n(1, EVICTION_BYTES / size_of::<u32>())
            .collect()?;
        Ok(Self {
            stream,
            eviction: Some(eviction),
            warm_up_runs: 3,
            timed_runs: 15,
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
            // A read, because writes would leave dirty lines for the call to flush. No wait
            // follows: the host enqueues the call meanwhile, so its launch time is not measured.
            if let Some(eviction) = &self.eviction {
                eviction.iter().sum()?;
            }
            times.push(self.stream.time(|| {
                returned = Some(call(state)?);
                Ok(())
            })?);
        }
        let timed = &mut times[self.warm_up_runs..];
        timed.sort();
        Ok((
            timed[timed.len() / 2],
            returned.expect("there is at least one run"),
        ))
    }
}
