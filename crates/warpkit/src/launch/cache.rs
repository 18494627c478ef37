//! Compiled kernels by type, so that a warm launch traces nothing.

use super::Kernel;
use crate::{
    DeviceKind, Result,
    device::{Compiled, Job},
    lang::trace::Setup,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::{
    any::TypeId,
    hash::BuildHasher,
    sync::{PoisonError, RwLock},
};

/// All that decides a kernel's code. Every other number is a parameter.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    identity: TypeId,
    device: DeviceKind,
    setup: Setup,
    constants: SmallVec<[u64; 16]>,
}

static CACHE: RwLock<FxHashMap<Key, &'static Compiled>> =
    RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

#[inline]
pub(super) fn compiled(
    job: &Job,
    kernel: &dyn Kernel,
    setup: Setup,
    constants: &[u64],
) -> Result<&'static Compiled> {
    let key = Key {
        identity: kernel.__describe().identity,
        device: job.stream().kind(),
        setup,
        constants: SmallVec::from_slice(constants),
    };
    let cached = CACHE
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(&key)
        .copied();
    cached.map_or_else(|| compile(job, kernel, key), Ok)
}

/// No lock is held meanwhile, so that one thread's first call does not stall another's warm ones.
#[cold]
fn compile(job: &Job, kernel: &dyn Kernel, key: Key) -> Result<&'static Compiled> {
    let (program, hidden) = super::record(kernel, key.setup)?;
    let compiled = job.compile(&program, hidden, FxBuildHasher.hash_one(&key))?;
    let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
    Ok(*cache
        .entry(key)
        .or_insert_with(|| Box::leak(Box::new(compiled))))
}
