//! Work on cudarc's streams and slices. A test that stalls a stream takes several rounds, since the
//! first compiles.

use crate::{alone, slow::stall};
use cudarc::driver::{
    CudaContext, CudaGraph, CudaSlice, CudaStream, DevicePtr,
    sys::{CUgraphInstantiate_flags, CUstreamCaptureMode},
};
use std::{
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
};
use warpkit::{Error, prelude::*};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const LEN: usize = 100_000;

/// Each has a context of its own, so that none knows of the others.
fn every_kind_of_stream() -> Outcome<[Arc<CudaStream>; 3]> {
    Ok([
        CudaContext::new(0)?.default_stream(),
        CudaContext::new(0)?.per_thread_stream(),
        CudaContext::new(0)?.new_stream()?,
    ])
}

fn is_all(items: &CudaSlice<u32>, value: u32) -> Outcome<bool> {
    Ok(items.stream().clone_dtoh(items)? == vec![value; items.len()])
}

fn capture<T>(
    stream: &Arc<CudaStream>,
    enqueue: impl FnOnce() -> warpkit::Result<T>,
) -> Outcome<(CudaGraph, T)> {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    let output = enqueue();
    let graph = stream.end_capture(CUgraphInstantiate_flags(0))?;
    Ok((graph.expect("a capture gives a graph"), output?))
}

#[test]
fn only_a_wrapped_stream_has_a_scope() {
    let outcome = Device::cpu().default_stream().cudarc_scope(|_| Ok(()));
    assert!(matches!(outcome, Err(Error::Invalid { .. })));
}

#[test]
#[ignore = "needs a GPU"]
fn slices_and_views_are_used_where_they_lie_on_the_callers_stream() -> Outcome {
    let (_turn, device) = alone();
    for theirs in every_kind_of_stream()? {
        let stream = Stream::from_cudarc(&device, &theirs)?;
        assert_eq!(stream.as_raw(), Some(theirs.cu_stream().cast()));
        let (mut x, none) = (
            theirs.clone_htod(&[9u32, 3, 1, 2, 0, 0, 0])?,
            theirs.null()?,
        );
        let address = x.device_ptr(&theirs).0 as usize;
        let (mut head, mut tail) = x.split_at_mut(4);
        stream.cudarc_scope(|scope| {
            let mut keys = scope.slice_mut(head.slice_mut(1..))?;
            assert_eq!(keys.as_ptr().addr(), address + 4);
            assert_eq!(scope.slice::<u32>(&none)?.iter().sum()?.get()?, 0);
            keys.sort()?;
            let sums = keys.iter().inclusive_sum();
            sums.collect_into(scope.slice_mut(&mut tail)?)
        })?;
        assert_eq!(theirs.clone_dtoh(&x)?, [9, 1, 2, 3, 1, 3, 6]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_slice_of_any_stream_is_ordered_with_any_other() -> Outcome {
    let (_turn, device) = alone();
    for owner in every_kind_of_stream()? {
        let (mut x, slow_owner) = (
            owner.alloc_zeros(LEN)?,
            Stream::from_cudarc(&device, &owner)?,
        );
        for worker in every_kind_of_stream()? {
            let stream = Stream::from_cudarc(&device, &worker)?;
            for value in 1..3 {
                stall(&stream)?;
                stream.cudarc_scope(|scope| scope.slice_mut(&mut x)?.fill(value))?;
                assert!(is_all(&x, value)?);

                stall(&slow_owner)?;
                owner.memset_zeros(&mut x)?;
                let total = stream.cudarc_scope(|scope| scope.slice(&x)?.iter().sum())?;
                assert_eq!(total.get()?, 0);
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn cudarcs_events_carry_the_work_to_a_third_stream() -> Outcome {
    let (_turn, device) = alone();
    let context = CudaContext::new(0)?;
    let (worker, third) = (context.new_stream()?, context.new_stream()?);
    let (stream, mut x) = (
        Stream::from_cudarc(&device, &worker)?,
        worker.alloc_zeros(LEN)?,
    );
    for value in 1..4u32 {
        stall(&stream)?;
        stream.cudarc_scope(|scope| scope.slice_mut(&mut x)?.fill(value))?;
        assert_eq!(third.clone_dtoh(&x)?, vec![value; LEN]);

        stall(&Stream::from_cudarc(&device, &third)?)?;
        third.memset_zeros(&mut x)?;
        let total = stream.cudarc_scope(|scope| scope.slice(&x)?.iter().sum())?;
        assert_eq!(total.get()?, 0);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn work_that_strays_to_another_stream_is_waited_for() -> Outcome {
    let (_turn, device) = alone();
    for theirs in every_kind_of_stream()? {
        let stream = Stream::from_cudarc(&device, &theirs)?;
        let mut x = theirs.alloc_zeros(LEN)?;
        for value in 1..4 {
            stall(device.default_stream())?;
            let items = device.repeat_n(value, LEN);
            stream.cudarc_scope(|scope| items.collect_into(scope.slice_mut(&mut x)?))?;
            assert!(is_all(&x, value)?);
        }
    }
    Ok(())
}

fn check_work_of_another_thread(device: &Device, theirs: &Arc<CudaStream>) -> Outcome {
    let stream = Stream::from_cudarc(device, theirs)?;
    let mut x = theirs.alloc_zeros(LEN)?;
    for value in 1..4 {
        stream.cudarc_scope(|scope| {
            let mut items = scope.slice_mut(&mut x)?;
            let write = || stall(&stream).and_then(|()| items.fill(value));
            thread::scope(|threads| threads.spawn(write).join().unwrap())
        })?;
        assert!(is_all(&x, value)?);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn work_of_another_thread_is_waited_for_on_a_shared_stream() -> Outcome {
    let (_turn, device) = alone();
    check_work_of_another_thread(&device, &CudaContext::new(0)?.default_stream())?;
    check_work_of_another_thread(&device, &CudaContext::new(0)?.new_stream()?)
}

#[test]
#[ignore = "needs a GPU"]
fn work_of_another_thread_is_waited_for_on_the_per_thread_handle() -> Outcome {
    let (_turn, device) = alone();
    check_work_of_another_thread(&device, &CudaContext::new(0)?.per_thread_stream())
}

#[test]
#[ignore = "needs a GPU"]
fn no_order_of_drops_frees_memory_that_is_in_use() -> Outcome {
    let (_turn, device) = alone();
    let owner = CudaContext::new(0)?.default_stream();
    for round in 0..6 {
        let mut x = owner.alloc_zeros::<u32>(LEN)?;
        let stream = Stream::from_cudarc(&device, &owner.context().new_stream()?)?;
        let late_write = AssertUnwindSafe(|| {
            stream.cudarc_scope(|scope| {
                let mut items = scope.slice_mut(&mut x)?;
                stall(&stream)?;
                items.fill(7)?;
                #[allow(clippy::forget_non_drop, reason = "it must stay harmless")]
                mem::forget(items);
                assert!(round % 2 == 0, "every other scope ends in a panic");
                Ok(())
            })
        });
        assert_eq!(
            catch_unwind(late_write).ok(),
            (round % 2 == 0).then_some(Ok(()))
        );
        // With its last stream gone, cudarc ignores its events.
        drop((stream, x));
        let heir = owner.alloc_zeros::<u32>(LEN)?;
        owner.context().synchronize()?;
        assert!(is_all(&heir, 0)?);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn work_joins_cudarcs_capture() -> Outcome {
    let (_turn, device) = alone();
    let untracked = CudaContext::new(0)?;
    // SAFETY: it has one stream.
    unsafe { untracked.disable_event_tracking() };
    for theirs in [
        untracked.new_stream()?,
        CudaContext::new(0)?.per_thread_stream(),
    ] {
        let stream = Stream::from_cudarc(&device, &theirs)?;
        let (mut keys, mut sums) = (theirs.alloc_zeros::<u32>(LEN)?, theirs.alloc_zeros(LEN)?);
        let (graph, _) = capture(&theirs, || {
            stream.cudarc_scope(|scope| {
                let mut keys = scope.slice_mut(&mut keys)?;
                keys.sort()?;
                let highest = keys.iter().inclusive_scan(ops::Max);
                highest.collect_into(scope.slice_mut(&mut sums)?)
            })
        })?;
        for step in 1..4 {
            let rising = (0..LEN as u32).map(|at| at * step);
            theirs.memcpy_htod(&Vec::from_iter(rising.clone().rev()), &mut keys)?;
            graph.launch()?;
            assert!(theirs.clone_dtoh(&sums)?.into_iter().eq(rising));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn captures_that_would_dangle_or_break_are_refused() -> Outcome {
    let (_turn, device) = alone();
    let theirs = CudaContext::new(0)?.new_stream()?;
    let (stream, mut x) = (
        Stream::from_cudarc(&device, &theirs)?,
        theirs.alloc_zeros::<u32>(9)?,
    );
    let inside = stream.cudarc_scope(|scope| {
        let mut items = scope.slice_mut(&mut x)?;
        stream.capture(|| items.fill(1))
    });
    let mut fill = || stream.cudarc_scope(|scope| scope.slice_mut(&mut x)?.fill(1));
    let around = stream.capture(&mut fill);
    let (_, tracked) = capture(&theirs, || Ok(fill()))?;
    for outcome in [inside.map(drop), around.map(drop), tracked] {
        assert!(matches!(outcome, Err(Error::Invalid { .. })), "{outcome:?}");
    }
    assert!(is_all(&x, 0)?);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn another_device_or_context_is_refused() -> Outcome {
    let (_turn, device) = alone();
    let primary = CudaContext::new(0)?;
    let on_cpu = Stream::from_cudarc(&Device::cpu(), &primary.default_stream());
    assert!(matches!(on_cpu, Err(Error::MixedDevices { .. })));

    // cudarc's own way to make one depends on the toolkit that it was built beside.
    // SAFETY: the driver has this entry point, and the new context gets one owner.
    let other = unsafe {
        let (driver, mut raw) = (
            libloading::Library::new("libcuda.so.1")?,
            std::ptr::null_mut(),
        );
        let create =
            driver.get::<unsafe extern "C" fn(*mut _, u32, i32) -> u32>("cuCtxCreate_v2")?;
        assert_eq!(create(&raw mut raw, 0, primary.cu_device()), 0);
        CudaContext::from_raw_context(0, primary.cu_device(), raw)?.default_stream()
    };
    let (x, stream) = (
        other.alloc_zeros::<u32>(1)?,
        Stream::from_cudarc(&device, &primary.default_stream())?,
    );
    let borrowed = stream.cudarc_scope(|scope| scope.slice(&x).map(drop));
    for outcome in [Stream::from_cudarc(&device, &other).map(drop), borrowed] {
        assert!(matches!(outcome, Err(Error::Invalid { .. })), "{outcome:?}");
    }
    Ok(())
}
