//! The processes that run trials.
//!
//! The driver compiles one kernel at a time in a process, so several processes finish much sooner
//! than several threads. And a trial that hangs or ruins its context takes only its own process along.

use super::checks::Trial;
use crate::{interrupt, json::Identity};
use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    mem,
    process::{self, Child, Command, Stdio},
    sync::mpsc::{Receiver, RecvTimeoutError, channel},
    thread,
    time::{Duration, Instant},
};
use warpkit::{
    allocator::{Budget, Direct},
    prelude::*,
};

/// The time that a worker has to end by itself.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
pub enum Request {
    Describe,
    Run(Trial),
    /// Keep the device busy until the end.
    Hog,
}

/// The answer to [`Request::Describe`].
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub identity: Identity,
    pub free_bytes: Option<usize>,
}

type Reply = Result<Option<Description>, String>;

/// The handle to a worker, which ends it when dropped.
pub struct Worker {
    process: Child,
    replies: Receiver<String>,
    /// Whether it has work that it cannot be asked to end.
    is_busy: bool,
}

impl Worker {
    /// It has the arguments of this process, and so opens the same device.
    pub fn start() -> Result<Self> {
        let mut process = Command::new(env::current_exe()?)
            .args(env::args_os().skip(1))
            .arg("--worker")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start a worker process")?;
        let lines = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        let (sender, replies) = channel();
        thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|it| sender.send(it))
        });
        Ok(Self {
            process,
            replies,
            is_busy: false,
        })
    }

    /// Gives up after `timeout`, or on Ctrl-C.
    pub fn ask(&mut self, request: &Request, timeout: Duration) -> Result<Option<Description>> {
        let pipe = self.process.stdin.as_mut().expect("it is piped");
        // A worker that has ended shows as such below.
        _ = writeln!(pipe, "{}", serde_json::to_string(request)?);
        let (start, was_busy) = (Instant::now(), mem::replace(&mut self.is_busy, true));
        while start.elapsed() < timeout {
            interrupt::check()?;
            match self.replies.recv_timeout(Duration::from_millis(50)) {
                Ok(line) => {
                    self.is_busy = was_busy || matches!(request, Request::Hog);
                    return serde_json::from_str::<Reply>(&line)?.map_err(|it| anyhow!(it));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(_) => bail!("its process ended with {}", self.process.wait()?),
            }
        }
        bail!("it hangs: no answer in {} s", timeout.as_secs())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // The end of its input ends it, and in good order, which a sanitizer needs for its report.
        drop(self.process.stdin.take());
        if self.is_busy || self.replies.recv_timeout(GRACE) == Err(RecvTimeoutError::Timeout) {
            _ = self.process.kill();
        }
        _ = self.process.wait();
    }
}

/// The worker's own side: answers requests until its input ends.
pub fn serve(device: warpkit::Result<Device>, is_direct: bool, out: &mut impl Write) -> Result<()> {
    // Ctrl-C is for the parent, which then reports what has been done.
    interrupt::catch()?;
    let (sender, requests) = channel();
    thread::spawn(move || {
        _ = (io::stdin().lines().map_while(Result::ok)).try_for_each(|it| sender.send(it));
        drop(sender);
        // Even if a trial hangs, no worker outlives a parent that was killed.
        thread::sleep(GRACE);
        process::exit(1)
    });
    let device = match device {
        Ok(it) if is_direct => Direct::new(&it, Budget::ALL).and_then(|all| it.with_memory(all)),
        device => device,
    };
    for line in requests {
        let request = serde_json::from_str(&line)?;
        let outcome = (device.clone().map_err(Into::into)).and_then(|it| answer(&request, it));
        let reply: Reply = outcome.map_err(|error| format!("{error:#}"));
        writeln!(out, "{}", serde_json::to_string(&reply)?)?;
    }
    Ok(())
}

fn answer(request: &Request, device: Device) -> Result<Option<Description>> {
    match request {
        Request::Describe => {
            return Ok(Some(Description {
                identity: Identity::of(&device),
                free_bytes: device.free_bytes()?,
            }));
        }
        Request::Run(trial) => {
            trial.run(&device)?;
            device.wait()?;
        }
        Request::Hog => hog(device)?,
    }
    Ok(None)
}

/// Starts a thread that keeps every multiprocessor and the memory bus busy.
fn hog(device: Device) -> Result<()> {
    let items = device.zeros::<u32>(1 << 26)?;
    let sweep = move || {
        (0..64).try_for_each(|_| items.iter().sum().map(drop))?;
        device.wait()
    };
    sweep()?;
    thread::spawn(move || {
        while sweep().is_ok() {}
        process::exit(1)
    });
    Ok(())
}
