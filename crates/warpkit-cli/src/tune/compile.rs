//! Compiling many candidates at once.
//!
//! The driver compiles one kernel at a time in each process, and keeps them on disk. So child
//! processes compile, and this one loads what they leave there.

use super::{
    space::Setting,
    subjects::{SUBJECTS, Subject},
    trial::Trial,
};
use crate::interrupt;
use anyhow::{Context, Result};
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    io::{self, Read, Write},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};
use warpkit::{Device, DeviceKind};

/// Longer inputs take the same kernels as these.
const MOST_ITEMS: usize = 9 << 20;
const MOST_BYTES: usize = 16 * MOST_ITEMS;
/// And from here on, only the radix sorts and the defaults change theirs.
const USUAL_BYTES: usize = 4 << 20;
/// Of the GPU's memory: about twice what a child and its thread take, which leaves half for the search.
const CHILD_BYTES: usize = 3 << 30;
/// A child takes as long to start as these to compile.
const LEAST_TASKS_EACH: usize = 4;

/// The kernels that one setting needs.
#[derive(Serialize, Deserialize)]
pub struct Task {
    algorithm: String,
    item_bytes: usize,
    setting: Setting,
    lengths: BTreeSet<usize>,
}

impl Task {
    pub fn new(
        (algorithm, item_bytes): (&str, usize),
        setting: Setting,
        lengths: Vec<usize>,
    ) -> Self {
        let is_usual = !algorithm.starts_with("sort") && setting != Setting::default();
        let most = MOST_ITEMS.min(if is_usual { USUAL_BYTES } else { MOST_BYTES } / item_bytes);
        let lengths = lengths.into_iter().map(|len| len.min(most)).collect();
        Self {
            algorithm: algorithm.into(),
            item_bytes,
            setting,
            lengths,
        }
    }

    /// It waits only once, since the processes take turns on the GPU.
    fn run(&self, device: &Device) -> Result<()> {
        let named = |it: &&Subject| it.key() == (&self.algorithm, self.item_bytes);
        let subject = SUBJECTS.iter().find(named).context("no such subject")?;
        let tuned = self.setting.open(device, subject)?;
        for &len in &self.lengths {
            for workload in subject.workloads {
                Trial::new(&tuned, workload, len)?.enqueue()?;
            }
        }
        Ok(tuned.wait()?)
    }
}

/// The children. They stay from one batch to the next, since each takes long to open the GPU.
pub struct Compilers {
    most: usize,
    started: Vec<Compiler>,
}

impl Compilers {
    /// There are no more than the GPU has room for.
    pub fn new(device: &Device, most: usize) -> Result<Self> {
        Ok(Self {
            most: most.min(device.free_bytes()?.unwrap_or(0) / CHILD_BYTES),
            started: Vec::new(),
        })
    }

    /// A task that fails is left for the search to meet, which knows what that means.
    pub fn compile(&mut self, device: &Device, tasks: &[Task], bar: &ProgressBar) -> Result<()> {
        let wanted = self.most.min(tasks.len() / LEAST_TASKS_EACH).max(1);
        while wanted > 1 && self.started.len() < wanted {
            self.started.push(Compiler::start(device.kind())?);
        }
        let next = AtomicUsize::new(0);
        bar.set_message("compiling");
        let work = |mut child: Option<&mut Compiler>| {
            while let (Ok(()), Some(task)) =
                (interrupt::check(), tasks.get(next.fetch_add(1, Relaxed)))
            {
                _ = child.as_mut().map(|child| child.compile(task));
                _ = task.run(device);
                bar.inc(1);
            }
        };
        thread::scope(|scope| {
            for child in &mut self.started {
                scope.spawn(|| work(Some(child)));
            }
        });
        work(None);
        Ok(interrupt::check()?)
    }
}

impl Drop for Compilers {
    /// A child ends with its input. They all end at once, since each takes long to close the GPU.
    fn drop(&mut self) {
        self.started.iter_mut().for_each(|it| it.0.stdin = None);
        self.started.iter_mut().for_each(|it| _ = it.0.wait());
    }
}

/// What a child does: it answers each line of its input with a byte, once that task is done.
pub fn serve(device: &Device, out: &mut impl Write) -> Result<()> {
    for line in io::stdin().lines() {
        _ = serde_json::from_str::<Task>(&line?)?.run(device);
        writeln!(out)?;
    }
    Ok(())
}

struct Compiler(Child);

impl Compiler {
    fn start(device: DeviceKind) -> Result<Self> {
        let child = Command::new(std::env::current_exe()?)
            .args(["tune", "--serve", "--device", &device.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        Ok(Self(child.context("cannot start a process to compile in")?))
    }

    fn compile(&mut self, task: &Task) -> Option<()> {
        let line = serde_json::to_string(task).ok()?;
        writeln!(self.0.stdin.as_mut()?, "{line}").ok()?;
        self.0.stdout.as_mut()?.read_exact(&mut [0]).ok()
    }
}
