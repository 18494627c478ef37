//! The model against the driver, and what only a GPU's profile has.

use crate::{
    add, common,
    driver::{PER_THREAD, RawMemory, RawStream, built_in_stream, ok},
    only, profile, turn,
};
use cudarc::driver::sys::{self, CUfunction, CUfunction_attribute::*};
use std::{ffi::CString, fmt::Write, ptr};
use warpkit::{
    occupancy::{Architecture, Occupancy, Shape},
    profile::{Profiler, Timing},
};

/// Keeps `live` values in registers at once, and gives the registers that this took.
fn hungry_function(live: usize) -> (CUfunction, usize) {
    let mut ptx = format!(
        ".version 7.0\n.target sm_75\n.address_size 64\n.entry hungry(.param .u64 at) {{\n\
         .reg .b64 %at; .reg .b32 %r<{live}>; ld.param.u64 %at, [at];\n"
    );
    (0..live).for_each(|it| writeln!(ptx, "ld.volatile.global.b32 %r{it}, [%at];").unwrap());
    (0..live).for_each(|it| writeln!(ptx, "st.volatile.global.b32 [%at], %r{it};").unwrap());
    let ptx = CString::new(ptx + "}").unwrap();
    let (mut module, mut function, mut registers) = (ptr::null_mut(), ptr::null_mut(), 0);
    // SAFETY: the strings end in NUL, and the pointers are to locals.
    unsafe {
        ok(sys::cuModuleLoadData(&mut module, ptx.as_ptr().cast()));
        ok(sys::cuModuleGetFunction(
            &mut function,
            module,
            c"hungry".as_ptr(),
        ));
        ok(sys::cuFuncGetAttribute(
            &mut registers,
            CU_FUNC_ATTRIBUTE_NUM_REGS,
            function,
        ));
    }
    (function, registers as usize)
}

#[test]
#[ignore = "needs a GPU"]
fn the_model_agrees_with_the_driver() {
    let _turn = turn();
    let gpu = common::gpu().properties().unwrap().unwrap();
    assert_eq!(
        Architecture::new(gpu.compute_capability),
        Ok(gpu.architecture)
    );
    let (most_bytes, mut most_registers) = (gpu.architecture.block_shared_bytes, 0);
    for live in [1, 20, 30, 38, 50, 62, 70, 90, 125, 165, 245] {
        let (function, registers) = hungry_function(live);
        let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the handle is valid.
        ok(unsafe { sys::cuFuncSetAttribute(function, attribute, most_bytes as i32) });
        most_registers = registers.max(most_registers);
        for threads in (32..=1024).step_by(32).chain([1, 33, 100, 1000]) {
            for bytes in (0..most_bytes).step_by(997).chain([most_bytes]) {
                let mut blocks = 0;
                let ask = sys::cuOccupancyMaxActiveBlocksPerMultiprocessor;
                // SAFETY: the handle is valid, and the pointer is to a local.
                ok(unsafe { ask(&mut blocks, function, threads as i32, bytes) });
                let shape = Shape::new(1, threads).with_registers(registers);
                let shape = shape.with_shared_bytes(bytes);
                let model = Occupancy::new(&gpu.architecture, gpu.multiprocessors, &shape);
                assert_eq!(model.unwrap().blocks, blocks as usize, "{shape:?}");
            }
        }
    }
    assert!(most_registers > 200);
}

#[test]
#[ignore = "needs a GPU"]
fn only_a_kernel_that_touched_its_memory_has_a_rate() {
    let _turn = turn();
    let device = common::gpu();
    let (x, mut y) = (
        device.zeros(1 << 27).unwrap(),
        device.zeros(1 << 27).unwrap(),
    );
    let whole = only(profile(|| add(&x, y.as_mut_slice())));
    assert_eq!(whole.timing, Timing::Whole);
    assert!(whole.speed_of_light.modelled_share_of_peak.unwrap() <= 1.05);
    let partial = only(profile(|| {
        crate::scale_and_add(1, &x, &mut y, &x)
            .threads(128)
            .launch()
    }));
    assert_eq!(partial.timing, Timing::Partial);
    assert_eq!(partial.speed_of_light.modelled_gb_per_s, None);
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_says_how_many_clusters_fit() {
    let _turn = turn();
    let device = common::gpu();
    let (x, mut y) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
    let size = if device.has_clusters() { 8 } else { 1 };
    let launch = crate::scale_and_add(1, &x, &mut y, &x).blocks(8000);
    let kernel = only(profile(|| launch.cluster(size).launch()));
    let (shape, occupancy) = (
        kernel.launch_statistics.unwrap().shape,
        kernel.occupancy.unwrap(),
    );
    assert_eq!(shape.resident_clusters.is_some(), device.has_clusters());
    let by_blocks = occupancy.blocks * device.multiprocessors();
    let wave = shape.resident_clusters.map_or(by_blocks, |it| it * size);
    assert!((1..=by_blocks).contains(&wave));
    assert_eq!(occupancy.waves, 8000.0 / by_blocks as f64);
}

#[test]
#[ignore = "needs a GPU"]
fn the_callers_capture_is_counted_and_left_whole() {
    let _turn = turn();
    let (device, raw) = (common::gpu(), RawStream::new());
    let (x, mut y) = (
        device.upload(&[1; 300]).unwrap(),
        device.zeros(300).unwrap(),
    );
    let (other_x, mut other_y) = (device.zeros(9000).unwrap(), device.zeros(9000).unwrap());
    let (stream, apart, profiler) = (
        raw.wrap(&device),
        device.stream().unwrap(),
        Profiler::start(),
    );
    device.wait().unwrap();
    let (graph, ()) = raw.capture(|| {
        add(&other_x, other_y.on_mut(&apart))?;
        let launch = crate::scale_and_add(1, &x, &mut y, &x).blocks(3);
        launch.threads(128).on(&stream).launch()
    });
    (0..2).for_each(|_| graph.run());
    assert_eq!(y.to_vec().unwrap(), [2; 300]);
    let [timed, captured] = profiler.finish().kernels.try_into().unwrap();
    assert_eq!(
        (timed.timing, captured.timing),
        (Timing::Whole, Timing::Untimed)
    );
    assert_eq!(
        (captured.launches, captured.speed_of_light.mean_us),
        (1, None)
    );
    assert!(captured.occupancy.is_some());
}

#[test]
#[ignore = "needs a GPU"]
fn the_callers_work_in_a_graph_is_still_replayed() {
    let _turn = turn();
    let device = common::gpu();
    let (raw, mut memory) = (RawStream::of(device.default_stream()), RawMemory::new(4));
    let (x, mut y) = (device.upload(&[1; 4]).unwrap(), device.zeros(4).unwrap());
    let graph = device.default_stream().capture(|| {
        memory.fill(7, raw);
        add(&x, y.as_mut_slice())
    });
    assert_eq!(only(profile(|| graph?.launch())).timing, Timing::Untimed);
    assert_eq!(
        (memory.read(raw), y.to_vec().unwrap()),
        (vec![7; 4], vec![1; 4])
    );
}

#[test]
#[ignore = "needs a GPU"]
fn the_built_in_streams_are_timed() {
    let _turn = turn();
    for handle in [0, PER_THREAD] {
        let device = built_in_stream(&common::gpu(), handle).device();
        let (x, mut y) = (device.upload(&[1; 4]).unwrap(), device.zeros(4).unwrap());
        assert_eq!(
            only(profile(|| add(&x, y.as_mut_slice()))).timing,
            Timing::Whole
        );
        assert_eq!(y.to_vec().unwrap(), [1; 4]);
    }
}
