//! The host's half of `print!`: a stream's log, which kernels append to and a wait or a check prints.
//!
//! A log is host memory, pinned for a GPU. Its words are two counters and then records, each a
//! header that names a [`Format`], and one slot for each number of the arguments.

use super::{
    Job, Region, Stream, lock,
    stream::{Backend, Queue},
};
use crate::Result;
use std::sync::{
    Arc, Mutex, MutexGuard,
    atomic::{AtomicU64, Ordering::Relaxed},
};

/// The size of a log, which is 1 MiB.
pub(crate) const WORDS: usize = 1 << 17;
/// The word that counts the words asked for, which may be more than there are.
pub(crate) const RESERVED: usize = 0;
/// The word that counts the records that did not fit.
pub(crate) const DROPPED: usize = 1;
/// The word at which the records start.
pub(crate) const RECORDS: usize = 2;
/// Set in a header once its slots are written. The simulator may stop a thread before that.
pub(crate) const COMPLETE: u64 = 1;

/// One `print!` in device code.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub to_stderr: bool,
    pub slots: usize,
    pub render: fn(&[u64]) -> String,
}

static FORMATS: Mutex<Vec<Format>> = Mutex::new(Vec::new());

impl Format {
    /// The header of its records, which is never zero.
    pub fn header(self) -> u64 {
        let key = |it: &Self| (it.to_stderr, it.slots, it.render as usize);
        let mut formats = lock(&FORMATS);
        let position = formats.iter().position(|it| key(it) == key(&self));
        let position = position.unwrap_or_else(|| {
            formats.push(self);
            formats.len() - 1
        });
        (position as u64 + 1) << 1
    }

    fn of(header: u64) -> Option<Self> {
        let position = (header >> 1).checked_sub(1)?;
        lock(&FORMATS).get(position as usize).copied()
    }
}

pub(super) struct Log {
    address: usize,
    /// Held to read the log, and to start a kernel that writes it.
    turn: Mutex<()>,
    /// A GPU's logs are never freed.
    _memory: Vec<AtomicU64>,
}

impl Log {
    pub fn region(&self, stream: &Stream) -> Region {
        Region::foreign(self.address, 8 * WORDS, stream)
    }

    pub fn turn(&self) -> MutexGuard<'_, ()> {
        lock(&self.turn)
    }

    /// Prints and removes the records. No kernel may be running that writes them.
    fn print(&self, turn: MutexGuard<()>) {
        let start = std::ptr::with_exposed_provenance::<AtomicU64>(self.address);
        // SAFETY: the log is aligned host memory of this size, which lives as long as `self`.
        let words = unsafe { std::slice::from_raw_parts(start, WORDS) };
        let take = |word: &AtomicU64| word.swap(0, Relaxed);
        let (reserved, dropped) = (take(&words[RESERVED]), take(&words[DROPPED]));
        let records: Vec<_> = words[RECORDS..]
            .iter()
            .take(reserved as usize)
            .map(take)
            .collect();
        // A value's `Display` may use the stream.
        drop(turn);
        let mut rest = &records[..];
        while let Some(&header) = rest.split_off_first() {
            // Zeros are room that was reserved and not written.
            if let Some(format) = Format::of(header)
                && let Some(slots) = rest.split_off(..format.slots)
                && header & COMPLETE != 0
            {
                match ((format.render)(slots), format.to_stderr) {
                    (text, true) => eprint!("{text}"),
                    (text, false) => print!("{text}"),
                }
            }
        }
        if dropped > 0 {
            eprintln!(
                "warpkit: {dropped} prints from device code were dropped: print less, or wait more often"
            );
        }
    }
}

impl Job {
    /// The stream's log, which is made on first use.
    pub(super) fn log(&self) -> Result<&Arc<Log>> {
        static MAKING: Mutex<()> = Mutex::new(());
        let (kept, _alone) = (&self.stream().0.log, lock(&MAKING));
        if let Some(log) = kept.get() {
            return Ok(log);
        }
        let (_memory, address) = match self.stream().cuda() {
            Some(stream) => (Vec::new(), stream.zeroed_log(8 * WORDS)?),
            None => {
                // SAFETY: zeros are a valid `AtomicU64`.
                let words: Vec<AtomicU64> =
                    unsafe { Box::new_zeroed_slice(WORDS).assume_init() }.into_vec();
                let address = words.as_ptr().expose_provenance();
                (words, address)
            }
        };
        let turn = Mutex::default();
        Ok(kept.get_or_init(|| {
            Arc::new(Log {
                address,
                turn,
                _memory,
            })
        }))
    }

    /// The address that a launch passes for [`Hidden::Log`](super::Hidden::Log).
    pub(crate) fn log_address(&self) -> Result<u64> {
        Ok(self.log()?.address as u64)
    }

    /// Prints all that the stream's work has printed. It follows a wait.
    #[inline]
    pub(super) fn print_log(&self) -> Result<()> {
        if let Some(log) = self.stream().0.log.get() {
            let turn = log.turn();
            // Another thread may have started a kernel since.
            if let Some(stream) = self.stream().cuda() {
                stream.order(&[])?;
                stream.wait()?;
            }
            log.print(turn);
        }
        Ok(())
    }
}

impl Queue {
    /// Prints the log if no work is running. It never blocks.
    #[inline]
    pub(super) fn print_log_if_idle(&self) {
        let Some(log) = self.log.get() else {
            return;
        };
        let Ok(turn) = log.turn.try_lock() else {
            return;
        };
        // Asking a stream whether it is idle would spoil its capture.
        if self.gate.enter().is_err() {
            return;
        }
        let is_idle = match &self.backend {
            Backend::Cuda(stream) => stream.is_idle() == Ok(true),
            Backend::Host(_) => true,
        };
        self.gate.leave();
        if is_idle {
            log.print(turn);
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.print_log_if_idle();
    }
}
