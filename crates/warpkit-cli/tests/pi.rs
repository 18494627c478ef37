//! `warpkit pi`, run as a user runs it.

mod common;

use common::{assert_refused, stdout_of, warpkit};
use serde_json::Value;
use std::f64::consts::PI;
use warpkit::random::Rng;

fn pi(arguments: &str) -> String {
    stdout_of(&mut warpkit(&format!("pi {arguments}")))
}

fn json(arguments: &str) -> Value {
    pi(&format!("{arguments} --json")).parse().unwrap()
}

/// The digits are from David H. Bailey's table.
macro_rules! published {
    ($($(#[$ignore:meta])? $name:ident: $at:literal => $digits:literal,)*) => {$(
        #[test]
        $(#[$ignore])?
        fn $name() {
            let printed = pi(concat!("digits --count 14 --at ", $at));
            assert_eq!(printed, concat!($digits, "\n"));
        }
    )*};
}

published! {
    digits_at_one: "1" => "243F6A8885A308",
    digits_at_a_million: "1_000_000" => "26C65E52CB4593",
    #[ignore = "needs a GPU"]
    digits_at_1e8: "1e8" => "ECB840E21926EC",
    #[ignore = "needs a GPU"]
    digits_at_1e9: "10^9" => "85895585A0428B",
    #[ignore = "needs a GPU"]
    digits_at_1e10: "1e10" => "921C73C6838FB2",
}

#[test]
fn a_sweep_times_each_block_size() {
    let sweep = "digits --at 3 --count 5 --device simulator --threads-per-block";
    let output = warpkit(&format!("pi {sweep}")).output().unwrap();
    assert_eq!(output.stdout, b"3F6A8\n");
    let times = String::from_utf8(output.stderr).unwrap();
    let sizes = times
        .lines()
        .map(|it| it.split_whitespace().next().unwrap());
    assert!(
        sizes.eq(["32", "64", "128", "256", "512", "1024"]),
        "{times}"
    );

    let report = json(&format!("{sweep} 1,100"));
    assert_eq!(report["digits"], "3F6A8");
    assert_eq!(report["position"], 3);
    assert_eq!(report["runs"][0]["threads_per_block"], 1);
    assert_eq!(report["runs"][1]["threads_per_block"], 100);
}

#[test]
fn a_seed_gives_the_same_hits_on_every_device() {
    // The larger takes two launches without a GPU.
    for (darts, device) in [(1, ""), (300_007, ""), (5003, " --device simulator")] {
        let points = (0..).flat_map(|stream| {
            let mut rng = Rng::new(7, stream);
            [(); 16].map(|()| (rng.uniform::<f32>(), rng.uniform::<f32>()))
        });
        let inside = |&(x, y): &(f32, f32)| x.mul_add(x, y * y) < 1.0;
        let report = json(&format!("darts {darts} --seed 7{device}"));
        assert_eq!(report["hits"], points.take(darts).filter(inside).count());
    }
}

#[test]
fn the_estimate_comes_with_its_standard_error() {
    let out = pi("darts 1e4");
    let (estimate, error) = out.lines().next().unwrap().split_once(" ± ").unwrap();
    let [estimate, error] = [estimate, error].map(|it| it.parse::<f64>().unwrap());
    assert!(
        (error - (PI * (4.0 - PI) / 1e4).sqrt()).abs() < 5e-4,
        "{out}"
    );
    assert!((estimate - PI).abs() < 4.0 * error, "{out}");
}

#[test]
fn nonsense_is_refused_with_its_cause() {
    for (arguments, cause) in [
        ("digits --at 0", "from 1 to 10000000000000"),
        ("digits --at 10000000000001", "from 1 to 10000000000000"),
        ("digits --at 1 --count 1000001", "from 1 to 1000000"),
        ("digits --at pie", "whole number"),
        ("digits --count 3", "--at"),
        ("digits --at 1 --threads-per-block 64,1025", "1 to 1024"),
        (
            "digits --at 1 --threads-per-block --device cpu",
            "no blocks",
        ),
        ("digits --at 1 --threads-per-block 1,024", "commas separate"),
        ("darts 0", "from 1 to"),
        ("darts 2e13", "from 1 to 10000000000000"),
    ] {
        assert_refused(&mut warpkit(&format!("pi {arguments}")), cause);
    }
}
