//! One call on one input, which can be run, checked and timed under any policies.

use super::samples::{Fill, word};
use crate::bench::{inputs::random_bits, timer::Timer};
use std::{cell::Cell, time::Duration};
use warpkit::{Result, prelude::*, profile::Profiler};

/// Columns start on multiples of this.
const ALIGNMENT: usize = 256;
/// Room for the bins of a histogram, and the winners of a top-k.
const LEAST_COLUMN_BYTES: usize = 16 << 10;
const WORD: usize = size_of::<u64>();

/// What a call gives beside its output, as a function that waits for it.
pub type Returned = Result<Box<dyn Fn() -> Result<String>>>;

pub struct Workload {
    pub call: fn(&Operands) -> Returned,
    /// Of the items in a column.
    pub item_bytes: usize,
    pub columns: usize,
    pub fill: Fill,
    /// Changes the input, once.
    pub prepare: fn(&Operands) -> Result<()>,
    /// Whether the output must hold the input before each call.
    pub is_in_place: bool,
    /// The mean length of the segments, if there are any.
    pub segment_len: Option<usize>,
}

pub struct Trial {
    workload: &'static Workload,
    len: usize,
    /// Both have the workload's columns.
    input: Buffer<u64>,
    output: Buffer<u64>,
    offsets: Buffer<u32>,
    evictions: Cell<u32>,
}

/// All that a call gave, in brief.
#[derive(Debug, PartialEq)]
pub struct Digest {
    returned: String,
    output: u64,
}

impl Trial {
    pub fn new(device: &Device, workload: &'static Workload, len: usize) -> Result<Self> {
        let (fill, item_bytes) = (workload.fill, workload.item_bytes);
        let column_bytes = (len * item_bytes).next_multiple_of(ALIGNMENT);
        let words = workload.columns * column_bytes.max(LEAST_COLUMN_BYTES) / WORD;
        let word = op!(|at: usize| word(fill, at, item_bytes, len));
        let each = workload.segment_len.unwrap_or(len);
        let offset = op!(|at: usize| match at {
            0 => 0,
            _ => len.min(at * each + random_bits(2, at) as usize % each) as u32,
        });
        let offsets = device.range(0..len.div_ceil(each) + 1).map(offset);
        let trial = Self {
            workload,
            len,
            input: device.range(0..words).map(word).collect()?,
            output: device.zeros(words)?,
            offsets: offsets.collect()?,
            evictions: Cell::new(1),
        };
        (workload.prepare)(&trial.on(device))?;
        Ok(trial)
    }

    /// The same input on another device, which could round its floats differently.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        Ok(Self {
            input: device.upload(&self.input.to_vec()?)?,
            output: device.zeros(self.output.len())?,
            offsets: device.upload(&self.offsets.to_vec()?)?,
            evictions: Cell::new(1),
            ..*self
        })
    }

    fn on<'a>(&'a self, device: &'a Device) -> Operands<'a> {
        let (trial, len) = (self, self.len);
        Operands { trial, device, len }
    }

    fn restore(&self, device: &Device) -> Result<()> {
        let (operands, words) = (self.on(device), self.input.len());
        if self.workload.is_in_place {
            let input = operands.view::<u64>(&self.input, 0, words);
            (operands.view(&self.output, 0, words)).copy_from(input.as_slice())?;
        }
        Ok(())
    }

    /// Enqueues the call on the stream that holds the trial's memory.
    pub fn enqueue(mut self) -> Result<()> {
        let returned = (self.workload.call)(&self.on(&self.input.stream().device()));
        // The buffers know nothing of that use. This one keeps other streams from taking them early.
        self.input.slice_mut(..1).fill(0)?;
        self.output.slice_mut(..1).fill(0)?;
        returned.map(drop)
    }

    /// Makes the call on `device`, and waits for it.
    fn run(&self, device: &Device) -> Result<String> {
        self.restore(device)?;
        let returned = (self.workload.call)(&self.on(device));
        device.wait().and(returned)?()
    }

    /// Whether a kernel of the call keeps registers in memory. It follows a [`digest`](Self::digest).
    pub fn spills(&self, device: &Device) -> Result<bool> {
        let profiler = Profiler::start();
        self.run(device)?;
        let kernels = profiler.finish().kernels.into_iter();
        Ok((kernels.filter_map(|it| it.launch_statistics)).any(|it| it.local_bytes > 0))
    }

    pub fn digest(&mut self, device: &Device) -> Result<Digest> {
        self.output.fill(0)?;
        self.output.stream().wait()?;
        let returned = self.run(device)?;
        let hash = op!(|(at, word): (usize, u64)| {
            random_bits(1, (word ^ random_bits(2, at)) as usize)
        });
        let output = self.output.iter().enumerate().map(hash).sum()?.get()?;
        Ok(Digest { returned, output })
    }

    /// It follows a [`digest`](Self::digest) on the same device.
    pub fn time(&self, timer: &Timer, device: &Device) -> Result<Duration> {
        let call = || (self.workload.call)(&self.on(device)).map(drop);
        let stream = device.default_stream();
        timer.once(stream, &self.evictions, || self.restore(device), call)
    }
}

/// A trial's memory as items of any type, for the stream of one device.
pub struct Operands<'a> {
    trial: &'a Trial,
    pub device: &'a Device,
    pub len: usize,
}

impl<'a> Operands<'a> {
    fn view<T: Item>(&self, words: &Buffer<u64>, column: usize, len: usize) -> SliceMut<'a, T> {
        let start = column * words.len() / self.trial.workload.columns;
        assert!(len * size_of::<T>() <= (words.len() - start) * WORD);
        let (stream, start) = (self.device.default_stream(), words.slice(start..).as_ptr());
        // SAFETY: the items lie in the buffer, aligned, and those of the workloads may have any bits.
        // No workload views a column twice if it writes it. A trial waits before and
        // after each call that is not on its own stream.
        unsafe { SliceMut::from_raw_parts(stream, start.cast_mut().cast(), len) }
    }

    pub fn input<T: Item>(&self, column: usize) -> SliceMut<'a, T> {
        self.view(&self.trial.input, column, self.len)
    }

    pub fn output<T: Item>(&self, column: usize) -> SliceMut<'a, T> {
        self.short_output(column, self.len)
    }

    pub fn short_output<T: Item>(&self, column: usize, len: usize) -> SliceMut<'a, T> {
        self.view(&self.trial.output, column, len)
    }

    /// They rise from 0 to the length.
    pub fn offsets(&self) -> Slice<'a, u32> {
        (self.trial.offsets.as_slice()).on(self.device.default_stream())
    }
}
