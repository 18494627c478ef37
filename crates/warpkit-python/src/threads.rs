//! The threads of the CPU device. A forked process has none of its parent's, and would wait for them for ever.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::{
    process,
    sync::{LazyLock, Mutex, PoisonError},
};
use warpkit::{Error, Result};

/// The process that rayon's global pool belongs to.
static FIRST: LazyLock<u32> = LazyLock::new(process::id);
/// A forked process, and its pool. Those of its ancestors are leaked, since their threads cannot be told to end.
static FORKED: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);

pub fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    match process::id() {
        id if id == *FIRST => work(),
        id => pool_of(id)?.install(work),
    }
}

fn pool_of(process: u32) -> Result<&'static ThreadPool> {
    let mut forked = FORKED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = forked.filter(|it| it.0 == process) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().build();
    let pool = pool.map_err(|cause| Error::argument(format!("cannot start threads: {cause}")))?;
    Ok(forked.insert((process, Box::leak(Box::new(pool)))).1)
}
