//! Pipelines, and the copies under them.

use crate::{common::*, support::*};
use std::time::Instant;
use warpkit::{
    DeviceKind, Error, Result,
    prelude::*,
    sync::{Pipeline, bulk},
};

/// Copies `input` in pieces of `piece` items, which the blocks take in turn. `quitter` fails on
/// the piece that starts at `quit_at`.
#[kernel]
fn stream<T: Item>(
    input: &[T],
    output: &mut [T],
    piece: usize,
    (quitter, quit_at): (usize, usize),
    #[constant] stages: usize,
    #[constant] stage_len: usize,
) {
    let mut pipeline = Pipeline::new(stages, stage_len);
    let (me, stride) = (block::thread_index(), grid::block_count() * piece);
    let mut pushed = grid::block_index() * piece;
    for start in (pushed..input.len()).step_by(stride) {
        while pushed < input.len() && !pipeline.is_full() {
            pipeline.push(&input[pushed..input.len().min(pushed + piece)]);
            pushed += stride;
        }
        assert!(me != quitter || start != quit_at, "gave up");
        let stage = pipeline.wait();
        let to = &mut output[start..start + stage.len()];
        for at in (me..stage.len()).step_by(block::thread_count()) {
            to[at] = stage[at];
        }
        pipeline.release();
    }
    assert!(pipeline.is_empty());
}

const NOBODY: (usize, usize) = (usize::MAX, 0);

fn check_streams<T: Sample>(threads: usize, stages: usize) {
    let all = samples::<T>(2000);
    for device in targets() {
        let input = device.upload(&all).unwrap();
        // Odd pieces start at every alignment.
        for (offset, len, piece) in [
            (0, 0, 1),
            (0, 2000, 304),
            (1, 1999, 303),
            (3, 40, 1),
            (5, 200, 7),
        ] {
            let mut output = device.zeros(len).unwrap();
            let part = input.slice(offset..offset + len);
            let launch = stream(part, &mut output, piece, NOBODY, stages, 304);
            launch.blocks(2).threads(threads).launch().unwrap();
            let context = (threads, stages, offset, len, piece);
            assert_same(&output.to_vec().unwrap(), &all[offset..][..len], context);
        }
    }
}

#[test]
fn any_item_streams_at_any_alignment() {
    for (threads, stages) in BLOCK_SIZES.into_iter().zip([2, 1, 3, 32]) {
        check_streams::<u8>(threads, stages);
        check_streams::<u32>(threads, stages);
    }
    check_streams::<u16>(3, 2);
    check_streams::<[u8; 3]>(33, 4);
    check_streams::<[u32; 3]>(1, 3);
    check_streams::<Affine>(64, 2);
    check_streams::<f64>(250, 2);
    check_streams::<u128>(33, 3);
}

#[test]
fn each_target_uses_its_best_copy() -> Result<()> {
    let device = |settings| Device::with_settings(DeviceKind::Simulator, settings);
    for (portable, ampere) in [(false, false), (false, true), (true, false)] {
        let device = device(warpkit::__testing::Settings {
            portable,
            ampere,
            ..Default::default()
        })?;
        let (input, mut output) = (device.zeros::<u8>(0)?, device.zeros(0)?);
        let ptx = stream(&input, &mut output, 1, NOBODY, 2, 64).ptx()?;
        let found = ["cp.async.bulk", "cp.async.cg", "ld.global.v4"].map(|it| ptx.contains(it));
        assert_eq!(found, [!portable && !ampere, ampere, portable]);
    }
    Ok(())
}

#[test]
fn a_failed_thread_holds_nobody_up() -> Result<()> {
    for device in targets() {
        let (input, mut output) = (device.upload(&samples::<u32>(3000))?, device.zeros(3000)?);
        for (threads, stages) in BLOCK_SIZES.into_iter().zip([2, 1, 3, 32]) {
            for failure in [(0, 0), (0, 909), (threads - 1, 303)] {
                let launch = stream(&input, &mut output, 303, failure, stages, 304);
                assert_fault(&device, launch.threads(threads).launch(), "gave up");
            }
        }
    }
    Ok(())
}

/// Each pass leaves a copy in flight, but for the last. One fails if `input` is short.
#[kernel]
fn restart(input: &[u32], out: &mut [u32], passes: usize) {
    for pass in 0..passes {
        let part = &input[100 * pass..100 * pass + 100];
        let mut pipeline = Pipeline::new(2, 100);
        pipeline.push(&part[1..]);
        let stage = pipeline.wait();
        if pass + 1 < passes {
            pipeline.push(part);
        }
        out[pass * block::thread_count() + block::thread_index()] = stage[block::thread_index()];
        pipeline.release();
    }
}

#[test]
fn a_loop_may_make_pipelines() -> Result<()> {
    for device in targets() {
        let (input, mut out) = (device.range(0..300).collect()?, device.zeros(3 * 40)?);
        restart(&input, &mut out, 3).threads(40).launch()?;
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter((1..41).chain(101..141).chain(201..241))
        );
        assert_fault(
            &device,
            restart(&input, &mut out, 4).threads(40).launch(),
            "out of bounds",
        );
    }
    Ok(())
}

#[test]
fn two_pipelines_take_slices_of_any_memory() -> Result<()> {
    #[kernel]
    fn gather(input: &[u32], out: &mut [[u32; 4]]) {
        let (me, shared) = (block::thread_index(), block::shared::<u32>(3));
        shared[me] = 10 + me as u32;
        block::sync();
        let (mut first, mut second) = (Pipeline::new(2, 3), Pipeline::new(2, 3));
        first.push(input);
        second.push(&shared[..]);
        first.push([20, 21, 22].as_slice());
        second.push(&input[..0]);
        let (a, b) = (first.wait()[2 - me], second.wait()[2 - me]);
        first.release();
        second.release();
        out[me] = [a, b, first.wait()[2 - me], second.wait().len() as u32];
    }
    for device in targets() {
        let (input, mut out) = (device.upload(&[0, 1, 2])?, device.zeros(3)?);
        gather(&input, &mut out).threads(3).launch()?;
        assert_eq!(
            out.to_vec()?,
            [[2, 12, 22, 0], [1, 11, 21, 0], [0, 10, 20, 0]]
        );
    }
    Ok(())
}

#[test]
fn misuse_is_a_fault() -> Result<()> {
    #[kernel]
    fn misuse(input: &[u32], how: usize) {
        let mut pipeline = Pipeline::new(1, 64);
        if how > 0 {
            pipeline.push(&input[..if how == 1 { 65 } else { 64 }]);
        }
        match how {
            0 => _ = pipeline.wait(),
            2 => pipeline.push(&input[..1]),
            _ => pipeline.release(),
        }
    }
    for device in targets() {
        let input = device.zeros(65)?;
        for (how, words) in ["empty", "longer than a stage", "full", "before a wait"]
            .iter()
            .enumerate()
        {
            assert_fault(&device, misuse(&input, how).threads(33).launch(), words);
        }
        let mut output = device.zeros(65)?;
        for (stages, stage_len, words) in [
            (0, 1, "from 1 to 32"),
            (33, 1, "from 1 to 32"),
            (2, 1 << 20, "shared memory"),
            (2, 1 << 62, "shared memory"),
        ] {
            let launch = stream(&input, &mut output, 1, NOBODY, stages, stage_len);
            assert_refused(launch.launch(), words);
        }
    }
    Ok(())
}

#[test]
fn raw_bulk_copies_need_sm_90_and_the_right_memory() -> Result<()> {
    #[kernel]
    fn warm(input: &[u32], #[constant] from_shared: bool) {
        let shared = &bulk::shared::<u32>(4)[..];
        // SAFETY: both are aligned.
        unsafe { bulk::prefetch(if from_shared { shared } else { input }) };
    }
    for device in targets() {
        let input = device.zeros(4)?;
        let result = warm(&input, false).launch();
        if device.has_clusters() {
            result?;
            assert_refused(warm(&input, true).launch(), "must lie in a buffer");
        } else {
            assert!(matches!(
                result,
                Err(Error::MissingFeature {
                    needed: "sm_90",
                    ..
                })
            ));
        }
        device.wait()?;
    }
    Ok(())
}

/// Sums its input, with one block barrier for each stage.
#[kernel]
fn streaming_sum(input: &[[u32; 4]], total: &[Atomic<u32>], #[constant] rows: usize) {
    let (me, threads) = (block::thread_index(), block::thread_count());
    let (piece, mut sum) = (rows * threads, 0u32);
    let (mut pipeline, stride) = (Pipeline::new(4, piece), grid::block_count() * piece);
    let mut pushed = grid::block_index() * piece;
    while pushed < input.len() && pipeline.len() < 3 {
        pipeline.push(&input[pushed..input.len().min(pushed + piece)]);
        pushed += stride;
    }
    while !pipeline.is_empty() {
        let stage = pipeline.wait();
        if pushed < input.len() {
            pipeline.push(&input[pushed..input.len().min(pushed + piece)]);
            pushed += stride;
        }
        #[unroll]
        for row in 0..rows {
            let [a, b, c, d] = stage.get(row * threads + me).copied().unwrap_or([0; 4]);
            sum = sum
                .wrapping_add(a)
                .wrapping_add(b)
                .wrapping_add(c)
                .wrapping_add(d);
        }
        pipeline.release();
    }
    let sum = block::sum(sum);
    if me == 0 {
        total[0].fetch_add(sum, std::sync::atomic::Ordering::Relaxed);
    }
}

/// With `--nocapture`, this also shows the speed on a GPU.
#[test]
fn a_streaming_sum_reads_everything() -> Result<()> {
    for (device, target) in targets().iter().zip(["Hopper", "Ampere", "portable"]) {
        let (len, blocks, repeats) = match device.kind() {
            DeviceKind::Cuda(_) => (1u32 << 26, 792, 20),
            _ => (10_001, 2, 1),
        };
        let input = device
            .range(0..len)
            .map(op!(|v: u32| [v, 1, 0, 2]))
            .collect()?;
        let mut total = device.zeros::<u32>(1)?;
        let mut run = |times| {
            for _ in 0..times {
                streaming_sum(&input, total.as_atomic(), 2)
                    .blocks(blocks)
                    .threads(256)
                    .launch()?;
            }
            device.wait()
        };
        run(1)?;
        let start = Instant::now();
        run(repeats)?;
        let bytes = 16.0 * f64::from(len) * f64::from(repeats);
        println!(
            "{target}: {:.0} GB/s",
            bytes / start.elapsed().as_secs_f64() / 1e9
        );
        let once = u64::from(len) * (u64::from(len) + 5) / 2;
        assert_eq!(total.to_vec()?, [(once as u32).wrapping_mul(repeats + 1)]);
    }
    Ok(())
}
