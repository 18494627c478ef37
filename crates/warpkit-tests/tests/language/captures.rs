//! What `op!` can capture.

use crate::support::*;
use std::sync::atomic::Ordering::Relaxed;
use warpkit::prelude::*;

#[test]
fn values_are_arguments() {
    for scale in [2.0f32, -0.5] {
        let (flag, small, table) = (scale > 0.0, -3i8, [f16::ONE, f16::PI]);
        same(
            [1.0, 2.5],
            op!(|v: f32| (v * scale, flag, small as i64, table[flag as usize])),
        );
    }
}

#[test]
fn other_operators() {
    let scale = 2.0;
    let inner = op!(|v: f32| v * scale);
    same([1.0, 2.5], op!(|v: f32| (inner)(v) + scale));
}

#[test]
fn closures_that_look_alike_are_different_kernels() {
    let (a, b) = (op!(|x: u32| x + 1), op!(|x: u32| x + 2));
    same(0..2, a);
    same(0..2, b);
}

fn through(table: &Buffer<u32>, offset: u32) -> impl Unary<usize, Output = u32> {
    op!(move |i: usize| table[i % table.len()] + offset)
}

#[test]
fn device_memory() {
    for device in devices() {
        let table = device.upload(&[10, 20, 30]).unwrap();
        assert_eq!(run(&device, &[0, 4], through(&table, 1)).unwrap(), [11, 21]);

        let (tail, offset) = (table.slice(1..), device.scalar(5u32).unwrap());
        let nested = op!(|i: usize| {
            let inner = op!(|j: usize| tail[j] + offset);
            inner(i) + inner(0)
        });
        assert_eq!(run(&device, &[0, 1], nested).unwrap(), [50, 60]);
    }
}

#[test]
fn atomics() {
    for device in devices() {
        let mut counts = device.zeros::<u32>(3).unwrap();
        let bins = counts.as_atomic();
        let count = op!(|i: usize| {
            bins[i % 3].fetch_add(1, Relaxed);
            i
        });
        run(&device, &Vec::from_iter(0..200), count).unwrap();
        assert_eq!(counts.to_vec().unwrap(), [67, 67, 66]);
    }
}
