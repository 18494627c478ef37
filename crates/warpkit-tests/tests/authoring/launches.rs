//! The shapes of launches, their limits, and their PTX.

use crate::common::*;
use warpkit::{__testing::Settings, DeviceKind, Error, Result, grid::Dim3, prelude::*};

/// Each device under test, held to sm_75 or to sm_80.
fn older(portable: bool) -> Vec<Device> {
    let settings = Settings {
        portable,
        ampere: true,
        ..Settings::default()
    };
    let open = |kind| Device::with_settings(kind, settings).unwrap();
    kinds().into_iter().map(open).collect()
}

#[track_caller]
fn assert_limit(result: Result<()>, words: &str, most: usize) {
    let named = matches!(&result, Err(Error::Limit { what, limit, .. }) if what.contains(words) && *limit == most);
    assert!(named, "{result:?}");
}

#[kernel]
fn places(out: &mut [[Dim3; 4]]) {
    // The extents are first read on a path that few threads take.
    if grid::thread_index() == 1 {
        assert!(grid::shape().x > 0);
    }
    out[grid::thread_index()] = [
        grid::block_position(),
        grid::thread_position(),
        grid::shape(),
        grid::thread_shape(),
    ];
}

fn positions((x, y, z): (usize, usize, usize)) -> impl Iterator<Item = Dim3> {
    (0..z).flat_map(move |z| (0..y).flat_map(move |y| (0..x).map(move |x| Dim3 { x, y, z })))
}

#[test]
fn positions_run_with_x_fastest() {
    for device in devices() {
        for threads in [(5, 1, 1), (8, 5, 1), (3, 2, 7), (1, 1, 3)] {
            for blocks in [
                (1, 1, 1),
                (7, 1, 1),
                (3, 5, 1),
                (2, 3, 4),
                (1, 6, 2),
                (4, 0, 2),
            ] {
                let scaled = |it: Dim3, plus: Dim3| Dim3 {
                    x: it.x * threads.0 + plus.x,
                    y: it.y * threads.1 + plus.y,
                    z: it.z * threads.2 + plus.z,
                };
                let (shape, origin) = (Dim3::from(blocks), Dim3::from((0, 0, 0)));
                let in_block = |block| {
                    positions(threads)
                        .map(move |it| [block, scaled(block, it), shape, scaled(shape, origin)])
                };
                let expected: Vec<_> = positions(blocks).flat_map(in_block).collect();
                let mut out = device.zeros(expected.len()).unwrap();
                places(&mut out)
                    .blocks(blocks)
                    .threads(threads)
                    .launch()
                    .unwrap();
                assert_eq!(out.to_vec().unwrap(), expected, "{blocks:?} of {threads:?}");
            }
        }
    }
}

#[kernel]
fn check_positions(last: &mut [Dim3]) {
    let (at, shape) = (grid::block_position(), grid::shape());
    assert!(at.x < shape.x && at.y < shape.y && at.z < shape.z);
    assert_eq!(
        (at.z * shape.y + at.y) * shape.x + at.x,
        grid::block_index()
    );
    if grid::block_index() + 1 == grid::block_count() {
        last[0] = at;
    }
}

fn check_grid(device: &Device, (x, y, z): (usize, usize, usize)) {
    let mut last = device.zeros(1).unwrap();
    check_positions(&mut last)
        .blocks((x, y, z))
        .threads(1)
        .launch()
        .unwrap();
    assert_eq!(last.to_vec().unwrap(), [(x - 1, y - 1, z - 1).into()]);
}

#[test]
fn an_axis_can_pass_65_535() {
    check_grid(&devices()[0], (1, 66_000, 1));
}

#[test]
#[ignore = "needs a GPU"]
fn positions_hold_in_the_largest_grids() {
    for blocks in [
        (7, 306_783_378, 1),
        (65_537, 3, 10_922),
        (1, 1, i32::MAX as usize),
    ] {
        check_grid(&gpu(), blocks);
    }
}

#[kernel]
fn count_threads(out: &mut [usize]) {
    let total = block::sum(1);
    if block::thread_index() == 0 {
        out[grid::block_index()] = total;
    }
}

#[test]
fn collectives_span_every_axis() {
    for device in devices() {
        let mut out = device.zeros(6).unwrap();
        count_threads(&mut out)
            .blocks((2, 3))
            .threads((5, 4, 3))
            .launch()
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), [60; 6]);
    }
}

#[test]
fn shapes_past_a_limit_name_it() {
    for device in devices() {
        let mut out = device.zeros(1).unwrap();
        assert_limit(
            count_threads(&mut out).threads((32, 33)).launch(),
            "threads",
            1024,
        );
        assert_limit(
            count_threads(&mut out).threads((usize::MAX, 2)).launch(),
            "threads",
            1024,
        );
        assert_limit(
            count_threads(&mut out).blocks(17).cluster(17).launch(),
            "cluster",
            16,
        );
        let mut last = device.zeros(1).unwrap();
        for blocks in [(1 << 16, 1 << 15, 1), (usize::MAX, 3, usize::MAX)] {
            assert_limit(
                check_positions(&mut last).blocks(blocks).launch(),
                "blocks",
                i32::MAX as usize,
            );
        }
        let empty = count_threads(&mut out).threads((4, 0)).launch();
        assert!(empty.unwrap_err().to_string().contains("one thread"));
        let empty = count_threads(&mut out).cluster(0).launch();
        assert!(empty.unwrap_err().to_string().contains("one block"));
    }
}

#[test]
fn clusters_divide_the_grid() {
    for device in devices().into_iter().filter(Device::has_clusters) {
        for cluster in [2, 3, 8, 16] {
            let mut out = device.zeros(48).unwrap();
            count_threads(&mut out)
                .blocks(48)
                .threads(40)
                .cluster(cluster)
                .launch()
                .unwrap();
            assert_eq!(out.to_vec().unwrap(), [40; 48]);
            let uneven = count_threads(&mut out)
                .blocks(47)
                .threads(40)
                .cluster(cluster)
                .launch();
            assert!(uneven.unwrap_err().to_string().contains("multiple"));
        }
    }
}

#[test]
fn clusters_need_sm_90() {
    for device in older(true).into_iter().chain(older(false)) {
        assert!(!device.has_clusters());
        let mut out = device.zeros(2).unwrap();
        let error = count_threads(&mut out)
            .blocks(2)
            .cluster(2)
            .launch()
            .unwrap_err();
        assert!(matches!(error, Error::MissingFeature { .. }));
        let words = "kernel `count_threads` needs sm_90 for clusters";
        assert!(error.to_string().starts_with(words), "{error}");
    }
}

#[test]
fn ptx_is_that_of_the_launch() {
    for (portable, ampere, target) in [
        (true, false, "sm_75"),
        (false, true, "sm_80"),
        (false, false, "sm_90"),
    ] {
        let settings = Settings {
            portable,
            ampere,
            ..Settings::default()
        };
        let device = Device::with_settings(DeviceKind::Cpu, settings).unwrap();
        let mut out = device.zeros(1).unwrap();
        let ptx = count_threads(&mut out)
            .threads(64)
            .resident_blocks(3)
            .ptx()
            .unwrap();
        // A slice and the fault word: a kernel that asks for no position is passed no extents.
        for part in [target, "slots[24]", ".minnctapersm 3", ".loc", file!()] {
            assert!(ptx.contains(part), "no {part} in {ptx}");
        }
        assert_eq!(out.to_vec().unwrap(), [0]);
    }
}

#[derive(Clone, Copy, Value)]
#[repr(align(16))]
struct Vector([u32; 4]);

/// The lengths of the head, the vectors and the tail, and the sum of all three.
#[kernel]
fn sum_by_vectors(items: &[u16], out: &mut [[usize; 4]]) {
    // SAFETY: any bits make a vector.
    let (head, vectors, tail) = unsafe { items.align_to::<Vector>() };
    let mut sum = 0;
    for &vector in vectors {
        #[unroll]
        for word in vector.0 {
            sum += (word >> 16) as usize + word as u16 as usize;
        }
    }
    #[unroll]
    for end in [head, tail] {
        for &item in end {
            sum += item as usize;
        }
    }
    out[0] = [head.len(), vectors.len(), tail.len(), sum];
}

#[test]
fn an_aligned_middle_is_read_as_vectors() -> Result<()> {
    for device in devices() {
        let (items, mut out) = (device.range(0u16..40).collect()?, device.zeros(1)?);
        for (range, lens) in [
            (0..40, [0, 5, 0]),
            (3..39, [5, 3, 7]),
            (1..5, [4, 0, 0]),
            (7..15, [1, 0, 7]),
            (9..9, [0; 3]),
        ] {
            sum_by_vectors(items.slice(range.clone()), &mut out)
                .threads(1)
                .launch()?;
            assert_eq!(out.to_vec()?, [[lens[0], lens[1], lens[2], range.sum()]]);
        }
        assert!(
            sum_by_vectors(&items, &mut out)
                .ptx()?
                .contains("ld.global.v4")
        );
    }
    Ok(())
}

#[kernel]
fn by_warp(out: &mut [u32], #[constant] room: usize) {
    let warps = block::shared::<u32>(room);
    if warp::lane() == 0 {
        warps[warp::index()] = 7;
        if let Some(item) = out.get_mut(warp::index()) {
            *item = warps[warp::index()];
        }
    }
}

#[test]
fn only_a_check_that_cannot_fail_is_dropped() -> Result<()> {
    for device in devices() {
        let mut out = device.zeros(3)?;
        assert!(
            !by_warp(&mut out, 3)
                .threads(96)
                .ptx()?
                .contains("st.relaxed.sys")
        );
        by_warp(&mut out, 3).threads(96).launch()?;
        assert_eq!(out.to_vec()?, [7; 3]);
        by_warp(&mut out, 3).threads(97).launch()?;
        assert!(matches!(device.wait(), Err(Error::Fault { .. })));
    }
    Ok(())
}

#[test]
fn native_work_is_a_step_of_the_cpu_alone() -> Result<()> {
    let device = Device::cpu();
    let (stream, by, mut x) = (
        device.default_stream(),
        device.upload(&[2, 3])?,
        device.upload(&[1u32, 1])?,
    );
    let graph = stream.capture(|| {
        stream.run_on_cpu("scale", (x.as_mut_slice(), by.as_slice()), |(x, by)| {
            x.iter_mut().zip(by).for_each(|(x, by)| *x *= by);
        })
    })?;
    graph.launch()?;
    graph.launch()?;
    assert_eq!(x.to_vec()?, [4, 9]);

    stream.run_on_cpu("check", x.as_slice(), |x| assert!(x[0] == 0))?;
    assert!(matches!(
        device.wait(),
        Err(Error::Fault {
            kernel: "check",
            ..
        })
    ));
    let other = Device::simulator().zeros::<u32>(1)?;
    assert!(matches!(
        stream.run_on_cpu("read", other.as_slice(), |_| ()),
        Err(Error::MixedDevices { .. })
    ));
    assert!(matches!(
        other.stream().run_on_cpu("read", other.as_slice(), |_| ()),
        Err(Error::Invalid { .. })
    ));
    Ok(())
}
