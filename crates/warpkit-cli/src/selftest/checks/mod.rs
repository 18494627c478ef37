//! The ways in which a case is put to the test.

mod memory;
mod threads;

use super::{
    call::{Call, Record},
    cases::{self, Case},
    draw::{Draw, Shape},
};
use anyhow::{Context, Result};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use std::fmt;
use warpkit::Device;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    /// Each call gives the bits that the CPU device gives, and touches nothing else
    Results,
    /// So does each replay of its graph, while the inputs change
    Graphs,
    /// Each of its allocations can fail, with no input lost and nothing leaked
    Memory,
    /// So do calls from eight threads on eight streams, while another process hogs the GPU
    Threads,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One check of one case on one seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub check: Check,
    pub case: String,
    pub seed: u64,
    pub max_items: usize,
    pub repeats: usize,
    pub has_guards: bool,
}

impl Trial {
    pub fn run(&self, device: &Device) -> Result<()> {
        let case = cases::find(&self.case).context("no case has this name")?;
        // Otherwise all cases would have the same lengths in a round.
        let hash = |hash: u64, byte| hash.wrapping_mul(31).wrapping_add(u64::from(byte));
        let shape = Shape {
            seed: self.seed.wrapping_add(case.name.bytes().fold(0, hash)),
            max_items: self.max_items,
            has_guards: self.has_guards,
        };
        let problem = Problem { case, shape };
        match self.check {
            Check::Results => results(problem, device),
            Check::Graphs => graphs(problem, device, self.repeats),
            Check::Memory => memory::check(problem, device),
            Check::Threads => threads::check(problem, device, self.repeats),
        }
    }
}

#[derive(Clone, Copy)]
struct Problem {
    case: &'static Case,
    shape: Shape,
}

impl Problem {
    /// What a plain call on the CPU device does with one variant of the items.
    fn reference(self, variant: u64) -> Result<Record> {
        let draw = &mut Draw::new(&Device::cpu(), self.shape, Some(variant));
        let record = (self.case.build)(draw).and_then(|mut call| call.record());
        record.context("on the CPU device")
    }

    /// The call on `device`, ready to run on the items of `record`.
    fn prepare(self, device: &Device, record: &Record) -> Result<Box<dyn Call>> {
        let mut call = (self.case.build)(&mut Draw::new(device, self.shape, None))?;
        call.load(record)?;
        call.reset()?;
        Ok(call)
    }
}

fn results(problem: Problem, device: &Device) -> Result<()> {
    let record = problem.reference(0)?;
    let mut call = problem.prepare(device, &record)?;
    let returned = call.enqueue()?;
    call.verify(&*returned, &record)
}

/// Replays come in bursts with no wait between them. The last of each burst is compared, and so is
/// the first after each change of the inputs.
fn graphs(problem: Problem, device: &Device, replays: usize) -> Result<()> {
    const VARIANTS: u64 = 3;
    const BURSTS: usize = 12;
    let records = (0..VARIANTS).map(|variant| problem.reference(variant));
    let records = records.collect::<Result<Vec<_>>>()?;
    let mut call = problem.prepare(device, &records[0])?;
    let graph = device.default_stream().capture(|| call.enqueue())?;
    call.verify_inputs(&records[0])
        .context("after the capture")?;

    let (mut rng, mut done) = (Rng::with_seed(problem.shape.seed), 0);
    for record in records.iter().cycle() {
        call.load(record)?;
        for burst in [1, rng.usize(..=2 * replays / BURSTS)] {
            let burst = burst.min(replays - done);
            for _ in 0..burst {
                call.reset()?;
                graph.launch()?;
            }
            done += burst;
            if burst > 0 {
                let same = call.verify(&**graph.output(), record);
                same.with_context(|| format!("replay {done}"))?;
            }
        }
        if done == replays {
            break;
        }
    }
    Ok(())
}
