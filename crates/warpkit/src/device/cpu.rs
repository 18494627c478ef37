//! Running operators natively: in parallel, and with a panic turned into a fault.

use crate::{Error, Result};
use rayon::prelude::*;
use std::{
    cell::Cell,
    ops::Range,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

/// Items in one rayon task. A power of two, so that tasks are whole subtrees of a reduction.
pub const CHUNK: usize = 1 << 14;

/// A panic in an operator.
struct Panic {
    cause: String,
    file: String,
    line: u32,
}

thread_local! {
    /// Whether this thread is running work of the CPU device.
    static RUNNING: Cell<bool> = const { Cell::new(false) };
    /// Where its last panic happened, which only a hook can learn.
    static PANICKED_AT: Cell<Option<(String, u32)>> = const { Cell::new(None) };
}

/// Device memory is native memory only while the CPU device holds it for an algorithm.
#[track_caller]
#[inline(always)]
pub fn assert_running() {
    assert!(
        RUNNING.get(),
        "device memory can be read only by device code: use `to_vec` or `get`"
    );
}

/// Runs `work`, which the algorithm `name` does on the CPU device.
pub(super) fn run(name: &'static str, work: &dyn Fn()) -> Result<()> {
    static HOOK: Once = Once::new();
    if !std::thread::panicking() {
        HOOK.call_once(install_hook);
    }
    panic::catch_unwind(AssertUnwindSafe(|| task(work))).map_err(|payload| {
        let Panic { cause, file, line } = describe(payload);
        Error::Fault {
            kernel: name,
            cause,
            file,
            line,
        }
    })
}

/// Keeps an operator's panic quiet and notes its line. Other panics go to the hook that was there.
fn install_hook() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| match info.location() {
        Some(at) if RUNNING.get() && cfg!(panic = "unwind") => {
            PANICKED_AT.set(Some((at.file().into(), at.line())))
        }
        _ => earlier(info),
    }));
}

/// Runs one thread's share of the work. A panic leaves it with its line attached.
fn task<R>(work: impl FnOnce() -> R) -> R {
    let before = RUNNING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    RUNNING.set(before);
    result.unwrap_or_else(|payload| panic::resume_unwind(Box::new(describe(payload))))
}

fn describe(payload: Box<dyn std::any::Any + Send>) -> Panic {
    payload
        .downcast::<Panic>()
        .map(|panic| *panic)
        .unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let cause = text
                .or(payload.downcast_ref::<&str>().copied())
                .unwrap_or("an operator panicked");
            let (file, line) = PANICKED_AT.take().unwrap_or(("an unknown file".into(), 0));
            Panic {
                cause: cause.into(),
                file,
                line,
            }
        })
}

/// Runs two pieces of work, in parallel if a thread is free.
pub fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(|| task(first), || task(second));
}

/// Calls `work` on each [`CHUNK`] of `0..len`, in parallel.
// `dyn` keeps rayon from being compiled again for every operator.
pub fn for_each_chunk(len: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    for_each_share(len, CHUNK, work);
}

/// As [`for_each_chunk`], with `share` positions in each.
pub fn for_each_share(len: usize, share: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    (0..len.div_ceil(share)).into_par_iter().for_each(|index| {
        task(|| work(index * share..len.min((index + 1) * share)));
    });
}

/// The results of `work` on each [`CHUNK`] of `0..len`, in order.
pub fn map_chunks<R: Send>(len: usize, work: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
    let (chunks, mut results) = (len.div_ceil(CHUNK), Vec::new());
    // A failed allocation would abort, where this is a fault.
    assert!(
        results.try_reserve_exact(chunks).is_ok(),
        "too many items for this machine's memory"
    );
    results.resize_with(chunks, || std::sync::Mutex::new(None));
    for_each_chunk(len, &|chunk| {
        let (index, result) = (chunk.start / CHUNK, work(chunk));
        *super::lock(&results[index]) = Some(result);
    });
    results
        .iter()
        .filter_map(|result| super::lock(result).take())
        .collect()
}
