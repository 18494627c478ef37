//! Moving and allocating memory.

use super::{Bench, Measurement};
use crate::bench::check::PIECE_LEN;
use anyhow::{Result, ensure};
use std::time::Instant;
use warpkit::allocator::{Budget, Direct};

/// Every run includes this, so its input is one random piece repeated, which is quick to make and check.
pub fn copy(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let piece = bench.inputs.random::<u32>(len.min(PIECE_LEN))?;
    let places = (0..len)
        .step_by(PIECE_LEN)
        .map(|start| start..len.min(start + PIECE_LEN));
    // The driver copies its own allocations 3% faster than a pool's mapped pages.
    let direct = bench
        .device
        .with_memory(Direct::new(&bench.device, Budget::ALL)?)?;
    let (mut input, mut output) = (direct.zeros(len)?, direct.zeros(len)?);
    let stream = bench.device.default_stream();
    let (mut input, mut output) = (input.on_mut(stream), output.on_mut(stream));
    for place in places.clone() {
        let items = piece.device.slice(..place.len());
        input.slice_mut(place).copy_from(items)?;
    }
    let (time, ()) = bench.timer.median(|| output.copy_from(&input))?;
    for place in places {
        let is_copied = output.slice(place.clone()).to_vec()? == piece.host[..place.len()];
        ensure!(
            is_copied,
            "wrong output: items {place:?} differ from the input"
        );
    }
    Ok(Measurement {
        time,
        bytes: 2 * len * size_of::<u32>(),
    })
}

/// The host's time to allocate one block and free it, with up to `count` live. It moves no bytes.
pub fn allocate_and_free(bench: &mut Bench, count: usize) -> Result<Measurement> {
    let (memory, stream) = (bench.device.memory(), bench.device.default_stream());
    let bytes_of = |index: usize| 256 << (7 * index % 14);
    let (mut blocks, mut ranges, mut times) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..3 + 15 {
        blocks.clear();
        ranges.clear();
        let start = Instant::now();
        for index in 0..count {
            let block = memory.allocate(bytes_of(index), stream)?;
            ranges.push((block.as_ptr().addr(), bytes_of(index)));
            blocks.push(Some(block));
        }
        for block in (0..count).filter_map(|index| blocks[377 * index % count].take()) {
            memory.deallocate(block);
        }
        times.push(start.elapsed() / count as u32);
    }
    ranges.sort();
    let are_apart = ranges.windows(2).all(|it| it[0].0 + it[0].1 <= it[1].0);
    ensure!(are_apart, "wrong output: two live blocks overlap");
    times[3..].sort();
    Ok(Measurement {
        time: times[3 + 7],
        bytes: 0,
    })
}
