//! `print!` in device code. Each test runs again as a process of its own, whose output it reads.

use crate::common::*;
use std::{env, fmt, process::Command};
use warpkit::{DeviceKind, Error, prelude::*};

const CHILD: &str = "WARPKIT_TEST_PRINTS";
const MARK: &str = "<device>";

/// Passes `check` what `body` writes to stdout and to stderr, on each device.
fn printed(body: fn(&Device), check: impl Fn(&str, &str)) {
    if env::var_os(CHILD).is_some() {
        for device in devices().iter().map(Some).chain([None]) {
            print!("{MARK}");
            eprint!("{MARK}");
            device.inspect(|device| body(device));
        }
        return;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child
        .args([&test, "--exact", "--nocapture"])
        .env(CHILD, "1")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    let [out, err] = [&out, &err].map(|it| Vec::from_iter(it.split(MARK)));
    assert_eq!(out.len(), kinds().len() + 2);
    (1..out.len() - 1).for_each(|at| check(out[at], err[at]));
}

#[derive(Clone, Copy, Debug, Value)]
enum Unit {
    Meters = 1,
    Feet,
}

#[derive(Clone, Copy, Debug, Value)]
struct Length {
    size: f32,
    unit: Unit,
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {:?}", self.size, self.unit)
    }
}

#[device]
impl Length {
    fn show(&self) {
        println!("{self} or {self:?}");
    }
}

const GREETING: &str = "hello";

#[device]
fn formats(x: u32) {
    let (real, width, r#type) = (x as f32 / 7.0, x as usize % 9, -(x as i8));
    println!("{} {x} {x:08x} {0:#b} {real:.3} {real:e} {{{type}}}", x + 1);
    println!(
        "{x:>width$}|{real:}<9.digits$}|{:.*}|{x:0width$}",
        1,
        real,
        digits = width / 2
    );
    print!(
        "{:?} {} ",
        (x > 3, [x as i128 * -(1 << 90)], (x > 99).then_some(x)),
        f16::from_f32(real)
    );
    println!();
    for item in &[x, 2] {
        print!("{GREETING} {:>5} {item}, {};", "text", u8::MAX);
    }
    Length {
        size: real,
        unit: if x > 0 { Unit::Feet } else { Unit::Meters },
    }
    .show();
    eprint!("to ");
    eprintln!(concat!("std", "err {}"), x);
}

#[kernel]
fn run_formats(x: &[u32]) {
    formats(x[0]);
}

#[test]
fn text_is_that_of_native_code() {
    let body = |device: &Device| {
        formats(23);
        let x = device.upload(&[23]).unwrap();
        run_formats(&x).threads(1).launch().unwrap();
        device.wait().unwrap();
        x.iter().for_each(op!(formats)).unwrap();
        x.to_vec().unwrap();
    };
    printed(body, |out, err| {
        assert!(out.starts_with("24 23 00000017 0b11000 3.286 "), "{out}");
        assert_eq!(out, out[..out.len() / 3].repeat(3));
        assert_eq!(err, "to stderr 23\n".repeat(3));
    });
}

#[kernel]
fn count(rounds: &[u32]) {
    let me = grid::thread_index();
    for round in 0..rounds[0] {
        println!("{me} {round}");
    }
}

#[test]
fn each_thread_keeps_its_order() {
    let body = |device: &Device| {
        count(&device.upload(&[3]).unwrap())
            .blocks(5)
            .threads(40)
            .launch()
            .unwrap();
        device.wait().unwrap();
    };
    printed(body, |out, _| {
        let mut lines = Vec::from_iter(out.lines());
        lines.sort_by_key(|line| line.split(' ').next().unwrap().parse::<u32>().unwrap());
        assert_eq!(
            lines,
            Vec::from_iter((0..600).map(|at| format!("{} {}", at / 3, at % 3)))
        );
    });
}

#[kernel]
fn wide(row: &[[u8; 99]]) {
    println!("{:?}", Row(row[0]));
}

/// A large record with a short text.
#[derive(Clone, Copy, Value)]
struct Row([u8; 99]);

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0[98])
    }
}

#[test]
fn a_full_log_counts_what_it_drops() {
    let body = |device: &Device| {
        for (item, blocks) in [(1, 20), (2, 1)] {
            wide(&device.upload(&[[item; 99]]).unwrap())
                .blocks(blocks)
                .threads(100)
                .launch()
                .unwrap();
            device.wait().unwrap();
        }
    };
    printed(body, |out, err| {
        assert_eq!(out, "1\n".repeat(1310) + &"2\n".repeat(100));
        assert!(
            err.starts_with("warpkit: 690 prints") && err.lines().count() == 1,
            "{err}"
        );
    });
}

#[kernel]
fn first(items: &[u32]) {
    print!("{} items, ", items.len());
    println!("first {}", items[0]);
}

#[test]
fn replays_print_again() {
    let body = |device: &Device| {
        let (mut x, stream) = (device.upload(&[1]).unwrap(), device.default_stream());
        let capture = || first(&x).threads(1).launch().and_then(|()| stream.check());
        let graph = stream.capture(capture).unwrap();
        for item in [2, 3] {
            x.write(&[item]).unwrap();
            graph.launch().unwrap();
        }
        device.wait().unwrap();
    };
    printed(body, |out, _| {
        assert_eq!(out, "1 items, first 2\n1 items, first 3\n")
    });
}

#[test]
fn a_check_prints_what_came_before_a_failure() {
    let body = |device: &Device| {
        first(&device.zeros(0).unwrap())
            .threads(1)
            .launch()
            .unwrap();
        // `Debug` waits, and leaves the log and the failure alone.
        let shown = format!("{:?}", device.zeros::<u8>(1).unwrap());
        print!("{} ", shown.ends_with("failed)"));
        assert!(matches!(
            device.default_stream().check(),
            Err(Error::Fault { .. })
        ));
        print!("then");
    };
    printed(body, |out, _| assert_eq!(out, "true 0 items, then"));
}

#[test]
fn a_dropped_stream_prints_what_has_finished() {
    let body = |device: &Device| {
        let x = device.upload(&[4]).unwrap();
        for _ in 0..2 {
            let stream = device.stream().unwrap();
            first(&x).threads(1).on(&stream).launch().unwrap();
            if matches!(device.kind(), DeviceKind::Cuda(_)) {
                stream.wait().unwrap();
            }
        }
    };
    printed(body, |out, _| {
        assert_eq!(out, "1 items, first 4\n".repeat(2))
    });
}
