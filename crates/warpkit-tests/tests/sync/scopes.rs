//! Atomics of each scope, and fences.

use crate::{common::*, support::*};
use std::sync::atomic::Ordering::*;
use warpkit::{
    Result, cluster,
    prelude::*,
    sync::{self, Scope},
};

#[kernel]
fn count_by_scope(blocks: &[Atomic<u32>], clusters: &[Atomic<u32>], all: &[Atomic<u32>]) {
    let block = grid::block_index();
    blocks[block].scoped(Scope::Block).fetch_add(1, Relaxed);
    let ours = clusters[block / cluster::block_count()].scoped(Scope::Cluster);
    ours.fetch_add(1, AcqRel);
    all[0].scoped(Scope::Device).fetch_add(1, Release);
    all[1].scoped(Scope::System).fetch_add(1, SeqCst);
}

#[test]
fn each_scope_counts_its_threads() -> Result<()> {
    for device in targets() {
        let size = if device.has_clusters() { 3 } else { 1 };
        let (mut blocks, mut clusters) = (device.zeros(6)?, device.zeros(6 / size)?);
        let mut all = device.zeros(2)?;
        let launch = count_by_scope(blocks.as_atomic(), clusters.as_atomic(), all.as_atomic());
        let launch = launch.blocks(6).cluster(size).threads(33);
        let ptx = launch.ptx()?;
        for scope in ["relaxed.cta.global", "release.gpu.global", "sys.global.add"] {
            assert!(ptx.contains(scope), "no {scope} in {ptx}");
        }
        assert_eq!(ptx.contains("acq_rel.cluster"), size > 1);
        launch.launch()?;
        assert_eq!(blocks.to_vec()?, [33; 6]);
        assert_eq!(clusters.to_vec()?, vec![33 * size as u32; 6 / size]);
        assert_eq!(all.to_vec()?, [6 * 33; 2]);
    }
    Ok(())
}

#[test]
fn operators_take_scopes_and_fences() -> Result<()> {
    for device in devices() {
        let mut counts = device.zeros::<u64>(1001)?;
        let cells = counts.as_atomic();
        device.range(0usize..1000).for_each(op!(|at: usize| {
            cells[at].scoped(Scope::Block).store(1, Relaxed);
            sync::fence(Relaxed, Scope::Block);
            sync::fence(SeqCst, Scope::System);
            cells[1000].scoped(Scope::System).fetch_add(1, Relaxed);
        }))?;
        assert_eq!(counts.to_vec()?, [&[1; 1000][..], &[1000]].concat());
    }
    Ok(())
}

/// Each block adds to `total` with plain accesses, under a lock that fences complete.
#[kernel]
fn add_under_lock(lock: &[Atomic<u32>], total: &mut [usize]) {
    while lock[0]
        .compare_exchange_weak(0, 1, Relaxed, Relaxed)
        .is_err()
    {}
    sync::fence(Acquire, Scope::Device);
    total[0] += grid::block_index();
    sync::fence(Release, Scope::Device);
    lock[0].store(0, Relaxed);
}

#[test]
fn fences_order_plain_accesses() -> Result<()> {
    for device in targets() {
        let (mut lock, mut total) = (device.zeros(1)?, device.zeros(1)?);
        add_under_lock(lock.as_atomic(), &mut total)
            .blocks(100)
            .threads(1)
            .launch()?;
        assert_eq!(total.to_vec()?, [4950]);
    }
    Ok(())
}

#[test]
fn a_scope_must_be_a_constant() -> Result<()> {
    #[kernel]
    fn undecided(wide: bool, cell: &[Atomic<u32>]) {
        let scope = if wide { Scope::System } else { Scope::Block };
        cell[0].scoped(scope).store(1, Relaxed);
    }
    let mut cell = targets()[0].zeros(1)?;
    assert_refused(undecided(true, cell.as_atomic()).launch(), "at run time");
    Ok(())
}
