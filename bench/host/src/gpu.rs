//! Host time of calls on a GPU.

use crate::{Result, median, scrambled, seconds};
use cudarc::driver::{result as driver, sys::CUfunction};
use std::ffi::{CStr, c_void};
use warpkit::prelude::*;

/// Few enough that the driver's queue never fills, which would time the GPU instead.
const CALLS_IN_A_BATCH: usize = 100;
const BATCHES: usize = 301;

const EMPTY_KERNEL: &CStr =
    c".version 6.4\n.target sm_75\n.address_size 64\n.visible .entry empty(.param .u64 unused) { ret; }";

#[kernel]
fn touch(out: &mut [u32]) {
    out[grid::thread_index()] = 1;
}

#[device]
fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// Tracing, printing and the driver's compilation. Set `CUDA_CACHE_DISABLE=1`, or the driver may
/// find the kernels on disk.
pub fn first_calls(device: &Device) -> Result<()> {
    const LEN: usize = 1 << 24;
    let report = |name: &str, (time, ()): (f64, ())| {
        println!("first call  {name:<16} {:6.0} ms", time * 1e3)
    };
    let keys: Vec<u32> = (0..LEN).map(scrambled).collect();
    let (mut x, mut out) = (device.upload(&keys)?, device.zeros::<u32>(LEN)?);
    let (floats, mut float_out) = (device.zeros::<f32>(LEN)?, device.zeros::<f32>(LEN)?);
    let (halved, odd, larger) = (
        op!(|v: u32| v / 2),
        op!(|v: u32| v % 2 == 1),
        op!(|a: u32, b: u32| a.max(b)),
    );

    report(
        "map",
        seconds(|| x.iter().map(halved).collect_into(&mut out).map(drop))?,
    );
    report("sum f32", seconds(|| floats.iter().sum().map(drop))?);
    report("argmax f32", seconds(|| floats.iter().argmax().map(drop))?);
    report(
        "scan f32",
        seconds(|| {
            floats
                .iter()
                .inclusive_sum()
                .collect_into(&mut float_out)
                .map(drop)
        })?,
    );
    report(
        "scan closure",
        seconds(|| {
            x.iter()
                .inclusive_scan(larger)
                .collect_into(&mut out)
                .map(drop)
        })?,
    );
    report(
        "filter",
        seconds(|| x.iter().filter(odd).collect_into(&mut out).map(drop))?,
    );
    let (bytes, triples) = (device.zeros::<u8>(LEN)?, device.zeros::<[u64; 3]>(LEN)?);
    report("argmax u8", seconds(|| bytes.iter().argmax().map(drop))?);
    report(
        "reduce by gcd",
        seconds(|| out.iter().reduce(op!(gcd)).map(drop))?,
    );
    report(
        "scan [u64; 3]",
        seconds(|| triples.iter().inclusive_scan(ops::Max).collect().map(drop))?,
    );
    report("sort_pairs", seconds(|| x.sort_pairs(&mut out))?);
    Ok(device.wait()?)
}

/// Each kind of call beside a bare `cuLaunchKernel` on the same stream, in alternating batches.
pub fn warm_calls(device: &Device) -> Result<()> {
    let stream = device.default_stream().as_raw().ok_or("not a GPU")?;
    let (x, mut out) = (device.upload(&[1u32; 1024])?, device.zeros::<u32>(1024)?);
    // SAFETY: warpkit has made its context current on this thread, and the text ends in NUL.
    let empty: CUfunction = unsafe {
        driver::module::get_function(
            driver::module::load_data(EMPTY_KERNEL.as_ptr().cast())?,
            c"empty".into(),
        )?
    };
    let mut bare = || {
        let mut unused = 0u64;
        let parameters = &mut [(&raw mut unused).cast::<c_void>()];
        // SAFETY: the kernel takes one 8-byte parameter, and `device` keeps the stream alive.
        let launched = unsafe {
            driver::launch_kernel(empty, (1, 1, 1), (256, 1, 1), 0, stream.cast(), parameters)
        };
        launched.expect("an empty kernel launches");
        Ok(())
    };

    let batch = |call: &mut dyn FnMut() -> warpkit::Result<()>| {
        let (time, ()) = seconds(|| (0..CALLS_IN_A_BATCH).try_for_each(|_| call()))?;
        device.wait().map(|()| time * 1e6 / CALLS_IN_A_BATCH as f64)
    };
    let mut report = |name: &str, call: &mut dyn FnMut() -> warpkit::Result<()>| -> Result<()> {
        let pairs = (0..BATCHES).map(|_| Ok((batch(call)?, batch(&mut bare)?)));
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.collect::<warpkit::Result<_>>()?;
        let (ours, theirs) = (median(ours), median(theirs));
        println!(
            "warm call   {name:<16} {ours:6.2} us   bare launch {theirs:.2} us   added {:.2} us",
            ours - theirs
        );
        Ok(())
    };
    report("kernel", &mut || touch(&mut out).launch())?;
    report("map", &mut || {
        x.iter()
            .map(op!(|v: u32| v + 1))
            .collect_into(&mut out)
            .map(drop)
    })?;
    report("sum", &mut || x.iter().sum().map(drop))?;
    report("scan", &mut || {
        x.iter().inclusive_sum().collect_into(&mut out).map(drop)
    })?;
    report("filter", &mut || {
        x.iter()
            .filter(op!(|v: u32| v > 0))
            .collect_into(&mut out)
            .map(drop)
    })
}
