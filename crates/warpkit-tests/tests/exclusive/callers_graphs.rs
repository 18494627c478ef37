//! Work inside the caller's own graph capture.

use crate::{alone, driver::*, slow::stall};
use std::thread;
use warpkit::{Error, Result, prelude::*};

const LEN: usize = 100_000;

#[test]
#[ignore = "needs a GPU"]
fn cold_and_warm_calls_replay_after_their_buffers_are_dropped() -> Result<()> {
    let (_turn, device) = alone();
    let per_thread = RawStream::of(&built_in_stream(&device, PER_THREAD));
    // The first capture compiles and allocates.
    for raw in [RawStream::new(), RawStream::new(), per_thread] {
        let (stream, mut input, mut output) =
            (raw.wrap(&device), RawMemory::new(LEN), RawMemory::new(LEN));
        let countdown = device
            .range(0..LEN as u32)
            .map(op!(|v: u32| LEN as u32 - v))
            .collect()?;
        let (graph, ()) = raw.capture(|| {
            // SAFETY: only this stream uses them, and each replay is waited for.
            let (from, to) = unsafe { (input.view(&stream), output.view(&stream)) };
            let mut products = from
                .iter()
                .zip(countdown.iter())
                .map(op!(|(a, b): (u32, u32)| a * b))
                .collect()?;
            products.sort()?;
            let positive = products
                .iter()
                .inclusive_scan(ops::Max)
                .filter(op!(|v: u32| v > 0));
            positive.collect_into(to).map(drop)
        });
        drop((countdown, stream));
        device.trim()?;
        // These would get any memory that the graph had let go.
        let squatters = (0..6).map(|_| device.repeat_n(9u32, LEN).collect());
        let squatters = squatters.collect::<Result<Vec<_>>>()?;
        device.wait()?;
        for value in 1..4 {
            input.fill(value, raw);
            graph.run();
            let expected = (1..=LEN as u32).map(|rank| rank * value);
            assert!(output.read(raw).into_iter().eq(expected));
        }
        for squatter in squatters {
            assert_eq!(squatter.to_vec()?, vec![9; LEN]);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn work_of_other_streams_comes_before_the_first_replay() -> Result<()> {
    let (_turn, device) = alone();
    let (raw, mut x) = (RawStream::new(), device.zeros::<u32>(LEN)?);
    let stream = raw.wrap(&device);
    for value in 1..4 {
        stall(device.default_stream())?;
        x.fill(value)?;
        let (graph, least) = raw.capture(|| x.on(&stream).iter().min());
        graph.run();
        assert_eq!(least.get()?, Some(value));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn the_stream_may_be_wrapped_anew_for_each_call() -> Result<()> {
    let (_turn, device) = alone();
    let (raw, mut x, mut y) = (
        RawStream::new(),
        device.zeros::<u32>(LEN)?,
        device.zeros(LEN)?,
    );
    let (kept, dropped_inside) = (raw.wrap(&device), raw.wrap(&device));
    x.on_mut(&kept).fill(1)?;
    y.on_mut(&dropped_inside).fill(1)?;
    let (graph, ()) = raw.capture(|| {
        drop(dropped_inside);
        x.on(&raw.wrap(&device))
            .iter()
            .map(op!(|v: u32| v * 2))
            .collect_into(&mut y)?;
        x.on_mut(&raw.wrap(&device)).copy_from(&y)
    });
    (0..3).for_each(|_| graph.run());
    assert_eq!(x.to_vec()?, vec![8; LEN]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_wait_is_an_error_that_leaves_the_capture_intact() -> Result<()> {
    let (_turn, device) = alone();
    let raw = RawStream::new();
    let stream = raw.wrap(&device);
    let x = stream.device().upload(&[1u32, 2])?;
    let (graph, (total, refused)) = raw.capture(|| {
        let total = x.iter().sum()?;
        let refused = [
            stream.wait(),
            total.get().map(drop),
            x.to_vec().map(drop),
            x.iter().filter(op!(|v: u32| v > 1)).collect().map(drop),
            stream.capture(|| Ok(())).map(drop),
        ];
        Ok((total, refused))
    });
    for result in refused {
        assert!(matches!(result, Err(Error::Invalid { .. })), "{result:?}");
    }
    graph.run();
    assert_eq!(total.get()?, 3);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_in_a_replay_reaches_the_stream() -> Result<()> {
    let (_turn, device) = alone();
    let raw = RawStream::new();
    let stream = raw.wrap(&device);
    let mut x = stream.device().zeros::<u32>(2)?;
    let (graph, total) = raw.capture(|| x.iter().map(op!(|v: u32| 6 / v)).sum());
    graph.run();
    assert!(matches!(stream.check(), Err(Error::Fault { .. })));
    x.write(&[2, 3])?;
    graph.run();
    assert_eq!(total.get()?, 5);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn nothing_that_another_thread_does_ruins_the_capture() -> Result<()> {
    let (_turn, device) = alone();
    let raw = RawStream::new();
    let stream = raw.wrap(&device);
    let elsewhere = || -> Result<Vec<i16>> {
        let other = device.stream()?;
        let mut x = other.device().upload(&[3i16, 1, 2])?;
        let graph = other.capture(|| x.sort())?;
        other.time(|| graph.launch())?;
        drop(graph);
        x.on(device.default_stream()).to_vec()
    };
    let (graph, (total, sorted)) = raw.capture(|| {
        let sorted = thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?;
        Ok((device.range(0u32..5).on(&stream).sum()?, sorted))
    });
    graph.run();
    assert_eq!((total.get()?, sorted), (10, vec![1, 2, 3]));
    Ok(())
}
