//! Pinned host memory, and copies that do not block.

use crate::{MIB, common::*, slow::stall};
use warpkit::{Error, Result, allocator::*, prelude::*};

const LEN: usize = 1000;

fn with_pinned(test: fn(&Device, &Pinned) -> Result<()>) -> Result<()> {
    (devices().iter())
        .try_for_each(|device| test(device, &Pinned::new(device, Budget::bytes(MIB))?))
}

#[test]
fn the_host_waits_for_copies_in_both_directions() -> Result<()> {
    with_pinned(|device, pinned| {
        let (copying, mut x) = (device.stream()?, device.zeros::<u32>(LEN)?);
        let (mut input, mut output) = (pinned.zeros(LEN)?, pinned.zeros(LEN)?);
        for value in 1..4 {
            input.host()?.fill(value);
            stall(&copying)?;
            x.on_mut(&copying).copy_from(&input)?;
            input.host()?.fill(99);
            stall(device.default_stream())?;
            x.slice_mut(..1).fill(0)?;
            output
                .slice_mut(1..)
                .on(&copying)
                .copy_from(x.slice(..LEN - 1))?;
            let output = output.host()?;
            assert_eq!(
                (&output[..2], &output[2..]),
                (&[0, 0][..], &[value; LEN - 2][..])
            );
        }
        Ok(())
    })
}

#[test]
fn kernels_read_and_write_pinned_memory_in_place() -> Result<()> {
    with_pinned(|device, pinned| {
        let (input, mut output) = (pinned.copy_of(&[1u32; LEN])?, pinned.zeros(LEN)?);
        stall(device.default_stream())?;
        input
            .iter()
            .inclusive_sum()
            .collect_into(output.as_mut_slice())?;
        assert!(output.host()?.iter().copied().eq(1..=LEN as u32));
        Ok(())
    })
}

#[test]
fn a_dropped_buffer_is_reused_only_after_its_copy() -> Result<()> {
    with_pinned(|device, pinned| {
        let mut x = device.zeros::<u32>(LEN)?;
        for value in 1..4 {
            stall(device.default_stream())?;
            x.copy_from(&pinned.copy_of(&[value; LEN])?)?;
            assert_eq!(pinned.zeros::<u32>(LEN)?.host()?, [0; LEN]);
            assert_eq!(x.to_vec()?, [value; LEN]);
        }
        assert!(pinned.statistics().reserved <= 2 * 4096);
        Ok(())
    })
}

#[test]
fn a_graph_replays_copies_and_keeps_the_host_from_borrowing() -> Result<()> {
    with_pinned(|device, pinned| {
        let (mut input, mut total) = (pinned.zeros::<u32>(3)?, pinned.zeros(1)?);
        let mut x = device.zeros(3)?;
        let graph = device.default_stream().capture(|| {
            assert!(matches!(total.host(), Err(Error::Invalid { .. })));
            x.copy_from(&input)?;
            total.copy_from(x.iter().sum()?.as_slice())
        })?;
        for value in 1..4 {
            input.write(&[value; 3])?;
            graph.launch()?;
            assert_eq!(total.to_vec()?, [3 * value]);
        }
        assert!(matches!(total.host(), Err(Error::Invalid { .. })));
        drop(graph);
        assert_eq!(total.host()?, [9]);
        Ok(())
    })
}

#[test]
fn the_budget_waits_for_dropped_buffers_before_it_runs_out() -> Result<()> {
    with_pinned(|device, pinned| {
        let (all, mut x) = (pinned.zeros::<u8>(MIB)?, device.zeros(MIB)?);
        assert!(matches!(
            pinned.zeros::<u8>(1),
            Err(Error::OutOfMemory { free: 0, .. })
        ));
        stall(device.default_stream())?;
        x.copy_from(&all)?;
        drop(all);
        assert_eq!(pinned.zeros::<u8>(1)?.host()?, [0]);
        pinned.trim()?;
        let end = pinned.statistics();
        assert_eq!((end.live, end.reserved, end.peak), (0, 0, MIB));
        Ok(())
    })
}

#[test]
fn a_pipeline_over_two_buffers_keeps_its_batches_apart() -> Result<()> {
    with_pinned(|device, pinned| {
        let streams = [
            device.stream()?,
            device.default_stream().clone(),
            device.stream()?,
        ];
        let [up, _, down] = &streams;
        let (mut slots, mut outputs) =
            ([device.zeros::<u32>(LEN)?, device.zeros(LEN)?], Vec::new());
        for batch in 0..12 {
            // Each stream in turn falls behind.
            if batch % 2 == 0 {
                stall(&streams[batch / 2 % 3])?;
            }
            let (x, mut staged) = (&mut slots[batch % 2], pinned.copy_of(&[batch as u32; LEN])?);
            x.on_mut(up).copy_from(&staged)?;
            x.slice_mut(..1).fill(99)?;
            staged.on_mut(down).copy_from(&*x)?;
            outputs.push(staged);
        }
        for (batch, mut output) in (0..).zip(outputs) {
            let items = output.host()?;
            assert_eq!((items[0], &items[1..]), (99, &[batch; LEN - 1][..]));
        }
        Ok(())
    })
}
