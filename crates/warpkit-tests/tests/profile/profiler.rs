use crate::{SCALE_AND_ADD_LINE, add, common, only, profile, turn};
use std::thread;
use warpkit::{
    DeviceKind,
    prelude::*,
    profile::{Profiler, Timing},
};

#[test]
fn a_kernel_has_its_shape_its_source_and_the_bytes_that_it_touches() {
    let _turn = turn();
    for device in common::devices() {
        let (x, mut y) = (
            device.upload(&[2; 1000]).unwrap(),
            device.zeros(1000).unwrap(),
        );
        add(&x, y.as_mut_slice()).unwrap();
        let kernel = only(profile(|| {
            (0..3).try_for_each(|_| add(&x, y.as_mut_slice()))
        }));
        assert_eq!(y.to_vec().unwrap(), [8; 1000]);

        assert_eq!((&*kernel.name, &kernel.call), ("scale_and_add", &None));
        assert_eq!(
            (kernel.launches, &kernel.device),
            (3, &device.kind().to_string())
        );
        let (file, line) = kernel.source.as_ref().unwrap().rsplit_once(':').unwrap();
        assert!(file.ends_with("main.rs"), "{file}");
        assert!(line.parse::<u32>().unwrap().abs_diff(SCALE_AND_ADD_LINE) < 4);
        // It reads `x`, and reads and writes `y`.
        assert_eq!(kernel.speed_of_light.modelled_bytes, 3 * 4000);
        let is_gpu = matches!(device.kind(), DeviceKind::Cuda(_));
        assert_eq!(kernel.timing == Timing::Simulated, !is_gpu);
        assert_eq!(
            kernel.speed_of_light.modelled_share_of_peak.is_some(),
            is_gpu
        );
        let shape = kernel.launch_statistics.as_ref().unwrap().shape;
        assert_eq!(
            (shape.blocks, shape.threads, shape.registers > 0),
            (8, 128, is_gpu)
        );
        assert!(
            kernel.advice.starts_with("The grid is too small"),
            "{kernel}"
        );
        let text = kernel.to_string();
        for words in [
            "Bytes (modelled)",
            "Waves per SM",
            "Block limit warps",
            "(estimated)",
        ] {
            assert!(text.contains(words), "{text}");
        }
    }
}

#[kernel]
fn copy_either(left: &[u32], right: &[u32], takes_left: bool, out: &mut [u32]) {
    let from = if takes_left { left } else { right };
    out[grid::thread_index()] = from[grid::thread_index()];
}

#[test]
fn slices_that_a_kernel_chooses_between_share_their_bytes() {
    let _turn = turn();
    for device in common::devices() {
        let [left, right, mut out] = [(); 3].map(|()| device.zeros(256).unwrap());
        let kernel = only(profile(|| {
            copy_either(&left, &right, true, &mut out).launch()
        }));
        assert_eq!(kernel.speed_of_light.modelled_bytes, 2 * 1024);
    }
}

#[test]
fn an_algorithm_is_named_by_its_call() {
    let _turn = turn();
    for device in common::devices() {
        let x = device.upload(&[1u32; 5000]).unwrap();
        let kernel = only(profile(|| x.iter().sum().map(drop)));
        assert_eq!(kernel.call.as_deref(), Some("sum"));
        assert!((20_000..25_000).contains(&kernel.speed_of_light.modelled_bytes));
        let is_native = device.kind() == DeviceKind::Cpu;
        assert_eq!(kernel.timing == Timing::Native, is_native);
        assert_eq!(kernel.occupancy.is_none(), is_native);
    }
}

#[test]
fn replays_count_and_captures_do_not() {
    let _turn = turn();
    for device in common::devices() {
        let x = device.upload(&[1; 300]).unwrap();
        let [mut y, mut copy] = [(); 2].map(|()| device.zeros(300).unwrap());
        let mut capture = || {
            device.default_stream().capture(|| {
                add(&x, y.as_mut_slice())?;
                add(&x, y.as_mut_slice())?;
                copy.copy_from(y.as_slice())?;
                copy.iter().sum()
            })
        };
        let (earlier, profiler) = (capture().unwrap(), Profiler::start());
        let later = capture().unwrap();
        assert_eq!(profiler.report().kernels, []);
        for graph in [&earlier, &later, &earlier] {
            graph.launch().unwrap();
        }
        assert_eq!(earlier.output().get(), Ok(6 * 300));
        let kernels = profiler.finish().kernels;
        let mut counts = Vec::from_iter(kernels.iter().map(|it| (it.call.as_deref(), it.launches)));
        counts.sort();
        assert_eq!(counts, [(None, 6), (Some("sum"), 3)]);
        assert!(kernels.iter().all(|it| it.speed_of_light.mean_us.is_some()));
        later.launch().unwrap();
        assert_eq!(later.output().get(), Ok(8 * 300));
    }
}

#[test]
fn profilers_overlap_and_see_every_thread_and_stream() {
    let _turn = turn();
    for device in common::devices() {
        let work = || {
            let device = device.stream()?.device();
            let (x, mut y) = (device.zeros(10)?, device.zeros(10)?);
            (0..5).try_for_each(|_| add(&x, y.as_mut_slice()))
        };
        let outer = Profiler::start();
        assert_eq!(only(profile(work)).launches, 5);
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| work().unwrap())));
        assert_eq!(only(outer.finish()).launches, 25);
    }
}

#[test]
fn launches_of_many_sizes_make_few_rows() {
    let _turn = turn();
    for device in common::devices() {
        let (x, mut y) = (device.zeros(512).unwrap(), device.zeros(512).unwrap());
        let report = profile(|| (1..=512).try_for_each(|len| add(&x, y.slice_mut(..len))));
        assert_eq!(
            report.kernels.iter().map(|it| it.launches).sum::<u64>(),
            512
        );
        assert!(report.kernels.len() < 16, "{}", report.summary());
        let totals = report.kernels.iter().map(|it| it.speed_of_light.total_us);
        assert!(totals.rev().is_sorted());
    }
}

#[test]
fn a_fault_still_arrives_at_the_next_wait() {
    let _turn = turn();
    for device in common::devices() {
        let (x, mut out) = (device.zeros(1).unwrap(), device.zeros(256).unwrap());
        let kernel = only(profile(|| copy_either(&x, &x, true, &mut out).launch()));
        assert_eq!(kernel.launches, 1);
        assert!(matches!(device.wait(), Err(warpkit::Error::Fault { .. })));
    }
}
