use warpkit::occupancy::{Architecture, Occupancy, Shape};

fn on(capability: (u32, u32), multiprocessors: usize, shape: Shape) -> Occupancy {
    Occupancy::new(
        &Architecture::new(capability).unwrap(),
        multiprocessors,
        &shape,
    )
    .unwrap()
}

#[test]
fn the_known_answer_on_a_v100() {
    let occupancy = on((7, 0), 80, Shape::new(512, 128).with_registers(21));
    let limits = occupancy.block_limits;
    assert_eq!(
        [
            limits.multiprocessor,
            limits.registers,
            limits.shared_memory,
            limits.warps
        ],
        [32, 21, 32, 16]
    );
    assert_eq!((occupancy.blocks, occupancy.warps), (16, 64));
    assert_eq!((occupancy.theoretical, occupancy.waves), (1.0, 0.4));
    assert_eq!(occupancy.achieved_estimate, 0.4);
    assert!(
        occupancy
            .advice
            .unwrap()
            .starts_with("The grid is too small")
    );
}

/// The expected blocks are those that `cuda_occupancy.h` of CUDA 13.0 gives.
#[test]
fn each_architecture_agrees_with_cudas_calculator() {
    let shapes = [
        (32, 16, 0),
        (96, 16, 0),
        (64, 41, 0),
        (160, 200, 0),
        (288, 200, 0),
        (32, 16, 5_000),
        (64, 32, 33_000),
        (64, 32, 100_000),
    ];
    let expected = [
        ((5, 0), [32, 21, 20, 1, 0, 12, 1, 0]),
        ((5, 2), [32, 21, 20, 1, 0, 19, 2, 0]),
        ((5, 3), [32, 21, 20, 0, 0, 12, 1, 0]),
        ((6, 0), [32, 21, 21, 2, 0, 12, 1, 0]),
        ((6, 1), [32, 21, 20, 1, 0, 19, 2, 0]),
        ((6, 2), [32, 21, 20, 0, 0, 12, 1, 0]),
        ((7, 0), [32, 21, 20, 1, 0, 19, 2, 0]),
        ((7, 2), [32, 21, 20, 1, 0, 19, 2, 0]),
        ((7, 5), [16, 10, 16, 1, 0, 12, 1, 0]),
        ((8, 0), [32, 21, 20, 1, 0, 27, 4, 1]),
        ((8, 6), [16, 16, 16, 1, 0, 16, 3, 1]),
        ((8, 7), [16, 16, 16, 1, 0, 16, 4, 1]),
        ((8, 8), [16, 16, 16, 1, 0, 16, 3, 1]),
        ((8, 9), [24, 16, 20, 1, 0, 16, 3, 1]),
        ((9, 0), [32, 21, 20, 1, 0, 32, 6, 2]),
        ((10, 0), [32, 21, 20, 1, 0, 32, 6, 2]),
        ((10, 1), [24, 16, 20, 1, 0, 24, 6, 2]),
        ((10, 3), [32, 21, 20, 1, 0, 32, 6, 2]),
        ((11, 0), [24, 16, 20, 1, 0, 24, 6, 2]),
        ((12, 0), [24, 16, 20, 1, 0, 16, 3, 1]),
        ((12, 1), [24, 16, 20, 1, 0, 16, 3, 1]),
    ];
    for (capability, expected) in expected {
        let blocks = shapes.map(|(threads, registers, bytes)| {
            let shape = Shape::new(1, threads).with_registers(registers);
            on(capability, 1, shape.with_shared_bytes(bytes)).blocks
        });
        assert_eq!(blocks, expected, "{capability:?}");
    }
}

#[test]
fn a_partial_last_wave_lowers_the_estimate() {
    let estimate = |blocks| on((9, 0), 100, Shape::new(blocks, 256)).achieved_estimate;
    assert_eq!([0, 1, 100, 400].map(estimate), [0.0, 0.125, 0.125, 0.5]);
    assert_eq!([800, 1600].map(estimate), [1.0, 1.0]);
    assert!((estimate(1000) - (0.8 + 0.2 * 0.25)).abs() < 1e-9);
}

#[test]
fn clusters_that_do_not_fit_lower_the_estimate() {
    let mut shape = Shape::new(992_000, 128);
    (shape.cluster_blocks, shape.resident_clusters) = (8, Some(124));
    let occupancy = on((9, 0), 132, shape);
    assert_eq!(
        (occupancy.theoretical, occupancy.waves),
        (1.0, 992_000.0 / 2112.0)
    );
    assert!((occupancy.achieved_estimate - 992.0 / 2112.0).abs() < 1e-9);
    assert!(
        occupancy
            .advice
            .unwrap()
            .contains("only 992 blocks run at once")
    );
}

/// The expected figures are those that Nsight Compute gave on an H100.
#[test]
fn shared_memory_is_set_up_as_the_driver_does() {
    for (threads, registers, bytes, configured_kib, limit) in [
        (256, 16, 0, 32, 32),
        (512, 16, 0, 16, 16),
        (640, 56, 0, 8, 8),
        (1024, 16, 0, 8, 8),
        (896, 16, 30_000, 132, 4),
        (32, 16, 3000, 132, 33),
        (256, 42, 4144, 64, 12),
        (128, 56, 7168, 132, 16),
        (256, 16, 20_000, 196, 9),
        (512, 56, 67_664, 164, 2),
        (1024, 16, 3000, 8, 2),
        (256, 40, 32_976, 228, 6),
    ] {
        let shape = Shape::new(5000, threads).with_registers(registers);
        let it = on((9, 0), 132, shape.with_shared_bytes(bytes));
        assert_eq!(
            (
                it.configured_shared_bytes >> 10,
                it.block_limits.shared_memory
            ),
            (configured_kib, limit)
        );
    }
}

#[test]
fn advice_names_what_limits_a_launch() {
    let large = |threads| Shape::new(1 << 20, threads);
    for (shape, words) in [
        (Shape::new(10, 256), "only 10 of the 132 multiprocessors"),
        (Shape::new(1100, 256), "last wave has only 44 of 1056"),
        (large(100), "28 lanes"),
        (large(256).with_registers(128), "25% by 128 registers"),
        (large(256).with_shared_bytes(100_000), "25% by 100000 bytes"),
        (
            large(768).with_registers(64).with_shared_bytes(7000),
            "by 64 registers",
        ),
        (large(1024).with_registers(65), "No block fits"),
        (large(32).with_shared_bytes(usize::MAX), "No block fits"),
    ] {
        let advice = on((9, 0), 132, shape).advice.unwrap();
        assert!(advice.contains(words), "{advice}");
    }
    let advice = on((8, 6), 82, large(32)).advice.unwrap();
    assert!(advice.contains("use larger blocks"), "{advice}");
    assert_eq!(on((9, 0), 132, large(256)).advice, None);
}

#[test]
fn what_no_gpu_could_be_asked_is_an_error() {
    let message = Architecture::new((3, 5)).unwrap_err().to_string();
    assert!(message.contains("capability 3.5"), "{message}");
    let hopper = Architecture::new((9, 0)).unwrap();
    for (multiprocessors, shape, words) in [
        (1, Shape::new(1, 0), "at least one thread"),
        (1, Shape::new(1, 1025), "1025 is over"),
        (1, Shape::new(1, 1).with_registers(256), "256 is over"),
        (0, Shape::new(1, 1), "at least one multiprocessor"),
    ] {
        let error = Occupancy::new(&hopper, multiprocessors, &shape).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
