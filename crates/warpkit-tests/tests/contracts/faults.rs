//! Device code that fails ends quietly, and the stream reports it once.

use crate::common::*;
use std::{fmt::Debug, sync::atomic::Ordering::Relaxed};
use warpkit::{DeviceKind, Error, Result, prelude::*};

/// Checks that `result` is a fault with `words` in its cause, on the line of this file that ends
/// in the comment `// marker`. Gives the kernel's name.
#[track_caller]
fn assert_fault<T: Debug>(result: Result<T>, words: &str, marker: &str) -> &'static str {
    let Err(Error::Fault {
        kernel,
        cause,
        file,
        line,
        ..
    }) = &result
    else {
        panic!("expected a fault, not {result:?}");
    };
    assert!(cause.contains(words) && !kernel.is_empty(), "{result:?}");
    assert_eq!(file, file!(), "{result:?}");
    let text = include_str!("faults.rs").lines().nth(*line as usize - 1);
    assert!(
        text.unwrap().ends_with(&format!("// {marker}")),
        "{result:?}"
    );
    kernel
}

/// These algorithms share counters that a failed kernel must have left at zero.
#[track_caller]
fn assert_usable(device: &Device) {
    assert_eq!(device.default_stream().check(), Ok(()), "not cleared");
    let numbers = device.range(0u32..9000);
    let sums = numbers.inclusive_sum().collect().unwrap();
    assert_eq!(sums.slice(8999..).to_vec(), Ok(vec![40_495_500]));
    assert_eq!(numbers.sum().unwrap().get(), Ok(40_495_500));
    let odd = numbers.filter(op!(|v: u32| v % 2 == 1)).collect().unwrap();
    assert!(odd.to_vec().unwrap().into_iter().eq((1..9000).step_by(2)));
}

#[device]
fn share(of: u32, among: u32) -> u32 {
    of / among // division
}

#[device]
fn non_zero(value: u32) -> u32 {
    assert!(value != 0, "a zero got in"); // assertion
    value
}

#[device]
fn entry(table: &[u32], at: usize) -> u32 {
    table[at] // index
}

/// Puts `failing`, which fails on zero, into every place that takes an operator.
fn check_every_algorithm(
    setup: &Setup,
    failing: impl Unary<u32, Output = u32>,
    words: &str,
    marker: &str,
) -> Result<()> {
    let device = &setup.device;
    let mut one_bad = vec![1u32; setup.long() / 2];
    one_bad[setup.long() / 3] = 0;
    for items in [one_bad, vec![0; setup.long() / 2]] {
        let (x, mut out) = (device.upload(&items)?, device.zeros(items.len())?);
        let expect_fault = |result: Result<()>| {
            result.expect("a fault waits for the next wait");
            assert_fault(device.wait(), words, marker);
        };
        let keep = op!(|v: u32| (failing)(v) > 0);
        let least = op!(|a: u32, b: u32| (failing)(a.min(b)).min(1));
        expect_fault(x.iter().map(failing).collect().map(drop));
        expect_fault(x.iter().filter(keep).collect_into(&mut out).map(drop));
        expect_fault(x.iter().reduce(least).map(drop));
        expect_fault(x.iter().inclusive_scan(least).collect().map(drop));
        expect_fault(x.iter().for_each(op!(|v: u32| {
            (failing)(v);
        })));
    }
    assert_usable(device);
    Ok(())
}

#[test]
fn a_division_by_zero_in_any_operator_is_reported() -> Result<()> {
    for setup in setups() {
        check_every_algorithm(
            &setup,
            op!(|v: u32| share(8, v)),
            "divide by zero",
            "division",
        )?;
    }
    Ok(())
}

#[test]
fn an_assertion_in_any_operator_is_reported() -> Result<()> {
    for setup in setups() {
        check_every_algorithm(
            &setup,
            op!(|v: u32| non_zero(v)),
            "a zero got in",
            "assertion",
        )?;
    }
    Ok(())
}

#[test]
fn a_bad_index_in_any_operator_is_reported() -> Result<()> {
    for setup in setups() {
        let table = setup.device.upload(&[1u32])?;
        let failing = op!(|v: u32| entry(table, (v as usize).wrapping_sub(1)));
        check_every_algorithm(&setup, failing, "out of bounds", "index")?;
    }
    Ok(())
}

#[test]
fn gather_reports_negative_indices_and_those_past_the_end() -> Result<()> {
    for device in devices() {
        let table = device.upload(&[5u32, 6, 7, 8])?;
        for bad in [-1, 3, i64::MAX, i64::MIN] {
            let indices = device.upload(&[0, bad, 2])?;
            let failure = indices
                .iter()
                .gather(table.slice(..3))
                .collect()?
                .to_vec()
                .unwrap_err();
            assert!(
                matches!(&failure, Error::Fault { cause, .. } if cause.contains("`gather`")),
                "{failure}"
            );
        }
        assert_usable(&device);
    }
    Ok(())
}

#[test]
fn each_way_of_waiting_reports_a_fault_once() -> Result<()> {
    for device in devices() {
        let (x, stream) = (device.zeros::<u32>(10)?, device.default_stream());
        let (unrelated, other) = (device.scalar(1u8)?, device.stream()?);
        let shares = x.iter().map(op!(|v: u32| share(1, v)));
        let ways: [&dyn Fn(Buffer<u32>) -> Result<()>; 5] = [
            &|_| stream.wait(),
            &|_| unrelated.get().map(drop),
            &|out| out.to_vec().map(drop),
            &|_| x.iter().filter(op!(|v: u32| v > 0)).collect().map(drop),
            // A read on another stream finishes the work, and leaves its fault where it is.
            &|out| {
                out.on(&other).to_vec().unwrap();
                stream.check()
            },
        ];
        for wait in ways {
            assert_fault(wait(shares.collect()?), "divide by zero", "division");
            assert_eq!(stream.wait(), Ok(()));
        }
    }
    Ok(())
}

#[test]
fn the_first_of_two_faults_is_kept() -> Result<()> {
    for device in devices() {
        let x = device.zeros::<u32>(1)?;
        x.iter().map(op!(|v: u32| non_zero(v))).sum()?;
        x.iter().map(op!(|v: u32| share(1, v))).sum()?;
        assert_fault(device.wait(), "a zero got in", "assertion");
        assert_eq!(device.wait(), Ok(()));
    }
    Ok(())
}

#[test]
fn a_fault_stays_on_its_stream() -> Result<()> {
    for device in devices() {
        let (x, failing) = (device.zeros::<u32>(100)?, device.stream()?);
        let shares = |stream| x.on(stream).iter().map(op!(|v: u32| share(1, v))).collect();
        let out = shares(&failing)?;
        out.on(device.default_stream()).to_vec()?;
        assert_usable(&device);
        assert_fault(failing.wait(), "divide by zero", "division");
    }
    Ok(())
}

#[test]
fn a_new_stream_does_not_inherit_the_fault_of_a_dropped_one() -> Result<()> {
    for device in devices() {
        let x = device.zeros::<u32>(100)?;
        for _ in 0..20 {
            let stream = device.stream()?;
            stream.wait()?;
            stream
                .device()
                .range(0u32..1)
                .map(op!(|v: u32| non_zero(v)))
                .sum()?;
        }
        assert_eq!(x.iter().sum()?.get()?, 0);
    }
    Ok(())
}

#[test]
fn a_failed_call_of_an_operator_has_no_later_effect() -> Result<()> {
    for device in devices() {
        let mut reached = device.zeros::<u32>(1)?;
        let count = reached.as_atomic();
        device.repeat_n(0u32, 1000).for_each(op!(|v: u32| {
            non_zero(v);
            count[0].fetch_add(1, Relaxed);
        }))?;
        let name = assert_fault(device.wait(), "a zero got in", "assertion");
        assert!(name.starts_with("for_each"), "{name}");
        assert_eq!(reached.to_vec()?, [0]);
    }
    Ok(())
}

#[kernel]
fn number_threads(out: &mut [u32]) {
    let at = grid::thread_index();
    out[at] = at as u32; // store
}

#[test]
fn a_store_past_the_end_touches_nothing_and_ends_only_its_thread() -> Result<()> {
    for device in devices() {
        let mut out = device.upload(&[7u32; 600])?;
        number_threads(out.slice_mut(1..301)).blocks(2).launch()?;
        let name = assert_fault(device.wait(), "out of bounds", "store");
        assert_eq!(name, "number_threads");
        let expected = [7].into_iter().chain(0..300).chain([7; 299]);
        assert!(out.to_vec()?.into_iter().eq(expected));
    }
    Ok(())
}

#[kernel]
fn fail_then_meet(divisors: &[u32], meeting: u32, out: &mut [u32]) {
    let at = grid::thread_index();
    let mut value = share(64, divisors[at]);
    for _ in 0..3 {
        if meeting == 0 {
            block::sync();
        } else if meeting == 1 {
            value = warp::sum(value) ^ warp::shuffle(value, 0) ^ warp::ballot(true);
        } else if meeting == 2 {
            value = block::reduce(value, op!(mix));
        } else {
            value = block::inclusive_scan(value, ops::Add);
        }
    }
    out[at] = value;
}

#[test]
fn threads_that_fail_before_a_barrier_or_collective_hang_nobody() -> Result<()> {
    for device in devices() {
        // One lane, a warp's first lane, a whole warp, a whole block, and all threads.
        for failing in [5..6, 32..33, 32..64, 0..96, 0..288] {
            let mut divisors = [1; 288];
            divisors[failing].fill(0);
            let (divisors, mut out) = (device.upload(&divisors)?, device.zeros(288)?);
            for meeting in 0..4 {
                fail_then_meet(&divisors, meeting, &mut out)
                    .blocks(3)
                    .threads(96)
                    .launch()?;
                let name = assert_fault(device.wait(), "divide by zero", "division");
                assert_eq!(name, "fail_then_meet");
            }
        }
        assert_usable(&device);
    }
    Ok(())
}

#[test]
fn a_fault_prints_its_kernel_cause_and_place() -> Result<()> {
    for device in devices() {
        let total = device.range(0u32..1).map(op!(|v: u32| non_zero(v))).sum()?;
        let text = total.get().unwrap_err().to_string();
        let kernel = if device.kind() == DeviceKind::Cpu {
            "`sum`"
        } else {
            "reduce"
        };
        for part in [kernel, "a zero got in", concat!(file!(), ":")] {
            assert!(text.contains(part), "{text}");
        }
    }
    Ok(())
}

#[test]
fn a_replay_reports_its_own_faults_only() -> Result<()> {
    for device in devices() {
        let mut x = device.zeros::<u32>(3)?;
        let graph = device
            .default_stream()
            .capture(|| x.iter().map(op!(|v: u32| share(6, v))).sum())?;
        device.wait()?;
        for _ in 0..3 {
            x.write(&[1, 0, 3])?;
            graph.launch()?;
            assert_fault(graph.output().get(), "divide by zero", "division");
            x.write(&[1, 2, 3])?;
            graph.launch()?;
            assert_eq!(graph.output().get()?, 11);
        }
    }
    Ok(())
}
