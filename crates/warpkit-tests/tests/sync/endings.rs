//! Threads and blocks that end before their work is done.

use crate::support::*;
use warpkit::{
    Result, cluster,
    prelude::*,
    sync::{Barrier, Pipeline},
};

#[test]
fn a_kernel_may_return_with_copies_in_flight() -> Result<()> {
    #[kernel]
    fn peek(input: &[u32], out: &mut [u32]) {
        let pipeline = Pipeline::new(4, 1000);
        for stage in 0..4 {
            pipeline.push(&input[grid::block_index() + stage..][..1000]);
        }
        out[grid::thread_index()] = pipeline.wait()[block::thread_index()];
    }
    for device in targets() {
        let (input, mut out) = (device.range(0..2000).collect()?, device.zeros(50 * 33)?);
        peek(&input, &mut out).blocks(50).threads(33).launch()?;
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter((0..50).flat_map(|at| at..at + 33))
        );
    }
    Ok(())
}

#[test]
fn a_member_that_returns_is_a_fault_for_those_that_wait() -> Result<()> {
    #[kernel]
    fn desert(out: &mut [u32]) {
        let barrier = Barrier::new();
        if let Some(mine) = out.get_mut(block::thread_index()) {
            barrier.arrive_and_wait();
            *mine = 1;
        }
    }
    for device in targets() {
        let mut out = device.zeros(40)?;
        assert_fault(
            &device,
            desert(&mut out).threads(41).launch(),
            "without arriving",
        );
        assert_eq!(out.to_vec()?, [0; 40]);
    }
    Ok(())
}

#[test]
fn a_whole_block_may_fail_before_a_reduction() -> Result<()> {
    #[kernel]
    fn sums(out: &mut [usize], rounds: usize, quitter: usize, quit_at: usize) {
        for round in 0..rounds {
            assert!(
                cluster::block_index() != quitter || round != quit_at,
                "gave up"
            );
            for _ in 0..round {
                cluster::sync();
            }
            out[grid::thread_index()] += cluster::sum(round);
        }
    }
    for device in targets().into_iter().filter(Device::has_clusters) {
        for threads in [1, 33] {
            let run = |out: &mut Buffer<usize>, quitter, quit_at| {
                sums(out, 4, quitter, quit_at)
                    .blocks(6)
                    .cluster(3)
                    .threads(threads)
                    .launch()
            };
            for (quitter, quit_at) in [(0, 0), (1, 1), (2, 3)] {
                let launched = run(&mut device.zeros(6 * threads)?, quitter, quit_at);
                assert_fault(&device, launched, "gave up");
            }
            let mut out = device.zeros(6 * threads)?;
            run(&mut out, 3, 0)?;
            assert_eq!(out.to_vec()?, vec![6 * 3 * threads; 6 * threads]);
        }
    }
    Ok(())
}
