//! Barriers, shared memory and reductions of a cluster.

use crate::{common::*, support::*};
use std::sync::atomic::Ordering::Relaxed;
use warpkit::{Result, cluster, prelude::*};

/// Each device, with each number of blocks in a cluster and of threads in a block to try on it.
fn shapes() -> Vec<(Device, usize, usize)> {
    let mut all = Vec::new();
    for device in targets() {
        all.push((device.clone(), 1, 33));
        if device.has_clusters() {
            let shapes = [(2, 1), (3, 33), (8, 64), (5, 250), (2, 1024)];
            all.extend(shapes.map(|(blocks, threads)| (device.clone(), blocks, threads)));
        }
    }
    all
}

/// Blocks first, and then their totals.
fn stated_plainly<T: Copy>(items: &[T], threads: usize, op: fn(T, T) -> T) -> Option<T> {
    let totals = items
        .chunks(threads)
        .flat_map(|block| reference::reduce(block, op));
    reference::reduce(&Vec::from_iter(totals), op)
}

#[kernel]
fn reduce_all(input: &[(u32, f32)], valid: &[usize], out: &mut [(u32, f32)]) {
    let (me, threads) = (grid::thread_index(), grid::thread_count());
    let (number, float) = input[me];
    for (round, valid) in valid.iter().copied().enumerate() {
        out[(round + 1) * threads + me] = (
            cluster::reduce_partial(number, valid, op!(mix)).unwrap_or(7),
            cluster::sum_partial(float, valid),
        );
    }
    out[me] = (cluster::reduce(number, op!(mix)), cluster::sum(float));
}

#[test]
fn reductions_group_by_block_and_then_by_rank() -> Result<()> {
    for (device, blocks, threads) in shapes() {
        let size = blocks * threads;
        let (items, counts) = (
            samples::<(u32, f32)>(2 * size),
            [0, 1, threads, threads + 1, size - 1, usize::MAX],
        );
        let mut expected = Vec::new();
        for valid in [size].into_iter().chain(counts) {
            for part in items.chunks(size) {
                let (numbers, floats): (Vec<_>, Vec<_>) = part.iter().copied().take(valid).unzip();
                let mixed = stated_plainly(&numbers, threads, mix);
                if threads.is_power_of_two() {
                    assert_eq!(mixed, reference::reduce(&numbers, mix));
                }
                let sum = stated_plainly(&floats, threads, |a, b| a + b);
                expected.extend(vec![(mixed.unwrap_or(7), sum.unwrap_or(-0.0)); size]);
            }
        }
        let (input, valid) = (device.upload(&items)?, device.upload(&counts)?);
        let mut out = device.zeros(expected.len())?;
        reduce_all(&input, &valid, &mut out)
            .blocks(2 * blocks)
            .cluster(blocks)
            .threads(threads)
            .launch()?;
        assert_same(&out.to_vec()?, &expected, (blocks, threads));
    }
    Ok(())
}

/// Each thread writes to its twin in the next block, reads from the one after, and counts itself in
/// the first.
#[kernel]
fn trade(out: &mut [[usize; 3]]) {
    let (me, rank, blocks) = (
        block::thread_index(),
        cluster::block_index(),
        cluster::block_count(),
    );
    let slots = block::shared::<usize>(block::thread_count());
    let count = block::shared::<Atomic<usize>>(1);
    count[0].store(0, Relaxed);
    cluster::sync();
    // SAFETY: every access lies between two barriers.
    out[grid::thread_index()] = unsafe {
        cluster::map_shared(&slots[me..], (rank + 1) % blocks)[0] = cluster::thread_index();
        cluster::map_shared(count, 0)[0].fetch_add(1, Relaxed);
        cluster::wait(cluster::arrive());
        let theirs = cluster::map_shared(slots, (rank + 2) % blocks)[me];
        [
            slots[me],
            theirs,
            cluster::map_shared(count, 0)[0].load(Relaxed),
        ]
    };
    cluster::sync();
}

#[test]
fn blocks_reach_each_others_memory() -> Result<()> {
    for (device, blocks, threads) in shapes() {
        let size = blocks * threads;
        let mut out = device.zeros(2 * size)?;
        trade(&mut out)
            .blocks(2 * blocks)
            .cluster(blocks)
            .threads(threads)
            .launch()?;
        let expected =
            (0..2 * size).map(|at| [(at + size - threads) % size, (at + threads) % size, size]);
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter(expected),
            "{blocks} of {threads}"
        );
    }
    Ok(())
}

#[test]
fn a_thread_may_arrive_twice_or_fail() -> Result<()> {
    #[kernel]
    fn careless(out: &mut [usize], quitter: usize) {
        _ = cluster::arrive();
        assert!(cluster::thread_index() != quitter, "gave up");
        out[cluster::thread_index()] = cluster::sum(1);
    }
    for (device, blocks, threads) in shapes().into_iter().filter(|it| it.2 > 1) {
        let size = blocks * threads;
        let mut out = device.zeros(size)?;
        let mut run = |quitter| {
            careless(&mut out, quitter)
                .blocks(blocks)
                .cluster(blocks)
                .threads(threads)
                .launch()
        };
        assert_fault(&device, run(0), "gave up");
        assert_fault(&device, run(size - 1), "gave up");
        run(size)?;
        assert_eq!(out.to_vec()?, vec![size; size]);
    }
    Ok(())
}

#[test]
fn a_mapping_needs_a_block_and_shared_memory() -> Result<()> {
    #[kernel]
    fn stray(input: &[u32], #[constant] is_shared: bool) {
        let shared = &block::shared::<u32>(1)[..];
        // SAFETY: nothing is accessed.
        unsafe { cluster::map_shared(if is_shared { shared } else { input }, input.len()) };
    }
    let device = &targets()[0];
    assert_fault(
        device,
        stray(&device.zeros(1)?, true).launch(),
        "no such block",
    );
    assert_refused(stray(&device.zeros(0)?, false).launch(), "shared memory");
    Ok(())
}
