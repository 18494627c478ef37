//! Work on the caller's streams and memory.

use crate::{alone, driver::*, slow::stall};
use std::thread;
use warpkit::{Error, Result, prelude::*};

const LEN: usize = 100_000;

#[test]
#[ignore = "needs a GPU"]
fn work_falls_in_line_with_the_callers_on_any_kind_of_stream() -> Result<()> {
    let (_turn, device) = alone();
    let built_in = (0..=PER_THREAD).map(|handle| built_in_stream(&device, handle));
    for stream in built_in.chain([RawStream::new().wrap(&device)]) {
        let (raw, mut input, mut output) = (
            RawStream::of(&stream),
            RawMemory::new(LEN),
            RawMemory::new(LEN),
        );
        for value in 1..4 {
            stall(&stream)?;
            input.fill(value, raw);
            // SAFETY: only this stream uses them, and the read below waits for it.
            let (from, to) = unsafe { (input.view(&stream), output.view(&stream)) };
            from.iter().inclusive_sum().collect_into(to)?;
            let expected = (1..=LEN as u32).map(|count| count * value);
            assert!(output.read(raw).into_iter().eq(expected));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn buffers_are_ordered_between_the_callers_streams_and_warpkits() -> Result<()> {
    let (_turn, device) = alone();
    let mut x = device.zeros::<u32>(LEN)?;
    for raw in [0, 1, PER_THREAD]
        .map(|it| RawStream::of(&built_in_stream(&device, it)))
        .into_iter()
        .chain([RawStream::new()])
    {
        let kept = raw.wrap(&device);
        for value in 1..4 {
            stall(&kept)?;
            x.on_mut(&kept).fill(value)?;
            assert_eq!(x.iter().min()?.get()?, Some(value));
            // A wrapper that lives for one call.
            stall(&kept)?;
            x.on_mut(&raw.wrap(&device)).fill(value + 10)?;
            assert_eq!(x.iter().min()?.get()?, Some(value + 10));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn the_per_thread_handle_keeps_call_order_between_threads() -> Result<()> {
    let (_turn, device) = alone();
    let stream = built_in_stream(&device, PER_THREAD);
    let mut x = stream.device().zeros::<u32>(LEN)?;
    for value in 1..4 {
        stall(&stream)?;
        x.fill(value)?;
        let read = || x.iter().min()?.get();
        assert_eq!(
            thread::scope(|scope| scope.spawn(read).join().unwrap())?,
            Some(value)
        );

        let write = || stall(&stream).and_then(|()| x.fill(value + 10));
        thread::scope(|scope| scope.spawn(write).join().unwrap())?;
        assert_eq!(x.iter().min()?.get()?, Some(value + 10));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn threads_on_the_per_thread_handle_do_not_mix_their_scratch() {
    const ITEMS: u64 = 1 << 20;
    let (_turn, device) = alone();
    let device = built_in_stream(&device, PER_THREAD).device();
    let work = |value: u64| -> Result<()> {
        let sums = device.repeat_n(value, ITEMS as usize).inclusive_sum();
        for total in (0..200).map(|_| sums.sum()).collect::<Result<Vec<_>>>()? {
            assert_eq!(total.get()?, value * ITEMS * (ITEMS + 1) / 2);
        }
        Ok(())
    };
    thread::scope(|scope| {
        for value in 1..5 {
            scope.spawn(move || work(value).unwrap());
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn warpkit_captures_any_of_the_callers_streams_but_the_default_one() -> Result<()> {
    let (_turn, device) = alone();
    let sum = || device.range(0u32..5).sum();
    for stream in [
        RawStream::new().wrap(&device),
        built_in_stream(&device, PER_THREAD),
    ] {
        let graph = stream.capture(sum)?;
        graph.launch()?;
        assert_eq!(graph.output().get()?, 10);
    }
    let default = built_in_stream(&device, 0);
    assert!(matches!(default.capture(sum), Err(Error::Invalid { .. })));
    default.wait()
}
