//! Capturing work once and replaying it.

use crate::{common::*, slow::stall};
use std::{panic, sync::atomic::Ordering::Relaxed, thread};
use warpkit::{Error, Result, prelude::*};

#[track_caller]
fn assert_invalid<T>(result: Result<T>) {
    let result = result.map(drop);
    assert!(matches!(result, Err(Error::Invalid { .. })), "{result:?}");
}

/// The stream runs calls at once again, and can begin another capture.
#[track_caller]
fn assert_usable(device: &Device) {
    let sum = || device.range(0u32..5).sum();
    assert_eq!(sum().unwrap().get(), Ok(10));
    let graph = device.default_stream().capture(sum).unwrap();
    graph.launch().unwrap();
    assert_eq!(graph.output().get(), Ok(10));
}

#[test]
fn every_algorithm_rereads_slices_and_scalars_at_each_replay() -> Result<()> {
    for setup in setups() {
        let (device, len) = (&setup.device, setup.long() / 4);
        let (mut x, mut taken, mut bar) = (
            device.zeros::<u32>(len)?,
            device.scalar(0usize)?,
            device.scalar(0u32)?,
        );
        let graph = device.default_stream().capture(|| {
            let (head, above) = (x.iter().take(&taken), op!(|v: u32| v > bar));
            let (mut scanned, mut kept, mut odd) = (
                device.zeros(len)?,
                device.zeros(len)?,
                device.zeros::<u32>(2)?,
            );
            scanned.fill(7)?;
            head.exclusive_scan(1, op!(mix))
                .collect_into(&mut scanned)?;
            let count = head.filter(above).collect_into(&mut kept)?;
            let (mut ids, mut keys) = x.iter().enumerate().unzip()?;
            keys.sort_pairs(&mut ids)?;
            let mut sorted = ids.iter().gather(&x).map(op!(|v: u32| v as u8)).collect()?;
            sorted.sort()?;
            let bins = odd.as_atomic();
            head.for_each(op!(|v: u32| {
                bins[v as usize % 2].fetch_add(1, Relaxed);
            }))?;
            let reduced = (head.reduce(op!(mix))?, head.argmax()?);
            Ok((scanned, (kept, count), (ids, sorted), odd, reduced))
        })?;
        let (scanned, (kept, count), (ids, sorted), odd, reduced) = graph.output();
        for (replay, wanted) in [len, 0, len / 2, 1, len - 1].into_iter().enumerate() {
            let items = &samples::<u32>(len + replay)[..len];
            let (head, limit) = (&items[..wanted], u32::MAX / 6 * replay as u32);
            x.write(items)?;
            taken.set(wanted)?;
            bar.set(limit)?;
            graph.launch()?;

            let mut expected = reference::exclusive_scan(head, 1, mix);
            expected.resize(len, 7);
            assert_same(&scanned.to_vec()?, &expected, &setup);
            let above: Vec<_> = head.iter().copied().filter(|&v| v > limit).collect();
            assert_same(&kept.slice(..count.get()?).to_vec()?, &above, &setup);
            let mut order: Vec<_> = (0..len).collect();
            order.sort_by_key(|&at| items[at]);
            assert_same(&ids.to_vec()?, &order, &setup);
            let mut bytes: Vec<_> = items.iter().map(|&v| v as u8).collect();
            bytes.sort();
            assert_same(&sorted.to_vec()?, &bytes, &setup);
            let odd_count: u32 = head.iter().map(|v| v % 2).sum();
            assert_eq!(odd.to_vec()?, [wanted as u32 - odd_count, odd_count]);
            assert_eq!(reduced.0.get()?, reference::reduce(head, mix));
            let greatest = head.iter().copied().enumerate().rev().max_by_key(|it| it.1);
            assert_eq!(reduced.1.get()?, greatest);
        }
    }
    Ok(())
}

#[kernel]
fn increment(counter: &mut [u32]) {
    counter[0] += 1;
}

#[test]
fn work_runs_once_for_each_replay_and_not_in_the_capture() -> Result<()> {
    for device in devices() {
        // Work for any stream of the device joins the capture.
        let (mut counter, stream) = (device.zeros(1)?, device.stream()?);
        let graph = stream.capture(|| increment(&mut counter).threads(1).launch())?;
        assert_eq!(counter.to_vec()?, [0]);
        stall(&stream)?;
        (0..100).try_for_each(|_| graph.launch())?;
        drop((graph, stream));
        assert_eq!(counter.to_vec()?, [100]);
    }
    Ok(())
}

#[test]
fn a_replay_follows_writes_on_other_streams() -> Result<()> {
    for device in devices() {
        let (mut x, slow) = (device.zeros::<u32>(100)?, device.stream()?);
        let graph = device.stream()?.capture(|| x.iter().sum())?;
        for value in 1..4 {
            stall(&slow)?;
            x.on_mut(&slow).fill(value)?;
            graph.launch()?;
            assert_eq!(graph.output().get()?, 100 * value);
        }
    }
    Ok(())
}

#[test]
fn a_graph_keeps_its_scratch_and_dropped_buffers_to_itself() -> Result<()> {
    const LEN: usize = 5000;
    for device in devices() {
        let x = device.repeat_n(1u32, LEN).collect()?;
        let graph = device
            .default_stream()
            .capture(|| x.iter().collect()?.iter().inclusive_sum().sum())?;
        drop(x);
        // These would get any memory that the graph had let go.
        let squatters = (0..6).map(|_| device.repeat_n(9u32, LEN).collect());
        let squatters = squatters.collect::<Result<Vec<_>>>()?;
        for _ in 0..3 {
            graph.launch()?;
            assert_eq!(graph.output().get()? as usize, LEN * (LEN + 1) / 2);
        }
        for squatter in squatters {
            assert_eq!(squatter.to_vec()?, [9; LEN]);
        }
    }
    Ok(())
}

#[test]
fn waits_and_transfers_are_errors_that_leave_the_capture_intact() -> Result<()> {
    for device in devices() {
        let (mut x, mut number) = (device.upload(&[1u32, 2])?, device.scalar(1usize)?);
        let (stream, other) = (device.default_stream(), device.stream()?);
        let graph = stream.capture(|| {
            assert_invalid(stream.wait());
            assert_invalid(other.wait());
            assert_invalid(stream.time(|| Ok(())));
            assert_invalid(x.to_vec());
            assert_invalid(x.write(&[0, 0]));
            assert_invalid(device.upload(&[0u8]));
            assert_invalid(number.get());
            assert_invalid(number.set(0));
            assert_invalid(x.iter().filter(op!(|v: u32| v > 1)).collect());
            assert_invalid(x.iter().take(&number).enumerate().unzip());
            x.iter().sum()
        })?;
        graph.launch()?;
        assert_eq!(graph.output().get()?, 3);
    }
    Ok(())
}

#[test]
fn an_error_or_a_panic_ends_the_capture_and_runs_nothing() -> Result<()> {
    for device in devices() {
        let (mut x, stream) = (device.zeros::<u32>(2)?, device.default_stream());
        assert_invalid(stream.capture(|| x.fill(1).and_then(|()| x.to_vec())));
        assert_usable(&device);
        let panicking = || {
            stream.capture::<()>(|| {
                x.fill(2)?;
                panic::resume_unwind(Box::new("given up"))
            })
        };
        assert!(panic::catch_unwind(panic::AssertUnwindSafe(panicking)).is_err());
        assert_usable(&device);
        assert_eq!(x.to_vec()?, [0, 0]);
    }
    Ok(())
}

#[test]
fn captures_and_replays_do_not_nest() -> Result<()> {
    for device in devices() {
        let (stream, other) = (device.default_stream(), device.stream()?);
        let empty = other.capture(|| Ok(()))?;
        let graph = stream.capture(|| {
            assert_invalid(stream.capture(|| Ok(())));
            assert_invalid(other.capture(|| Ok(())));
            assert_invalid(empty.launch());
            device.range(0u32..4).sum()
        })?;
        empty.launch()?;
        graph.launch()?;
        assert_eq!(graph.output().get()?, 6);
        assert_usable(&other.device());
    }
    Ok(())
}

#[test]
fn a_kernel_can_be_compiled_inside_a_capture() -> Result<()> {
    for device in devices() {
        // No other test has this operator's type.
        let squares = device.range(0u64..4).map(op!(|v: u64| v * v));
        let graph = device
            .default_stream()
            .capture(|| squares.inclusive_sum().collect())?;
        graph.launch()?;
        assert_eq!(graph.output().to_vec()?, [0, 1, 5, 14]);
    }
    Ok(())
}

#[test]
fn another_thread_never_lands_in_a_capture() -> Result<()> {
    for device in devices() {
        let (mut x, other) = (device.zeros::<u32>(2)?, device.stream()?);
        let graph = device.default_stream().capture(|| {
            let meddle = || {
                assert_invalid(x.fill(1));
                assert_invalid(device.default_stream().capture(|| Ok(())));
                x.on_mut(&other).fill(2)?;
                x.on(&other).to_vec()
            };
            thread::scope(|scope| scope.spawn(meddle).join().unwrap())
        })?;
        assert_eq!(graph.output(), &[2, 2]);
        x.fill(3)?;
        graph.launch()?;
        assert_eq!(x.to_vec()?, [3, 3]);
    }
    Ok(())
}

#[test]
fn a_call_that_races_with_captures_runs_whole_or_is_refused() {
    for device in devices() {
        let call = || device.repeat_n(1u32, 100).inclusive_sum().sum()?.get();
        thread::scope(|scope| {
            let caller = scope.spawn(|| {
                for _ in 0..100 {
                    let result = call();
                    assert!(
                        matches!(result, Ok(5050) | Err(Error::Invalid { .. })),
                        "{result:?}"
                    );
                }
            });
            while !caller.is_finished() {
                device.default_stream().capture(|| Ok(())).unwrap();
                thread::yield_now();
            }
        });
    }
}

#[test]
fn threads_can_replay_one_graph() -> Result<()> {
    for device in devices() {
        let mut counter = device.zeros::<u32>(1)?;
        let graph = device.default_stream().capture(|| {
            let next = counter.iter().map(op!(|v: u32| v + 1)).collect()?;
            counter.copy_from(&next)
        })?;
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..50).for_each(|_| graph.launch().unwrap()));
            }
        });
        assert_eq!(counter.to_vec()?, [200]);
    }
    Ok(())
}
