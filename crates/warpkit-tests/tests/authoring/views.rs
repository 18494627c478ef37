//! Strided views, against plain index arithmetic.

use crate::common::*;
use std::sync::atomic::Ordering::Relaxed;
use warpkit::{
    Error,
    prelude::*,
    view::{View, ViewMut},
};

#[kernel]
fn copy<T: Item>(from: View<T, 3>, mut to: ViewMut<'_, T, 3>) {
    let at = grid::thread_position();
    if let Some(&item) = from.get([at.z, at.y, at.x]) {
        to[[at.z, at.y, at.x]] = item;
    }
}

#[test]
fn any_strides_agree_with_arithmetic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for device in devices() {
        let items = device.range(0usize..200).collect().unwrap();
        for _ in 0..60 {
            let (shape, strides) = (
                [(); 3].map(|()| rng.usize(..6)),
                [(); 3].map(|()| rng.usize(..40)),
            );
            let [depth, height, width] = shape;
            let at = |i| {
                i / width / height * strides[0]
                    + i / width % height * strides[1]
                    + i % width * strides[2]
            };
            let expected = Vec::from_iter((0..depth * height * width).map(at));
            let from = items.view_with_strides(shape, strides);
            assert_eq!(from.is_ok(), expected.iter().all(|&it| it < 200));
            let (Ok(from), mut out) = (from, device.zeros(expected.len()).unwrap()) else {
                continue;
            };
            let mut to = out.view_mut(shape).unwrap().transposed();
            copy(from.transposed(), &mut to)
                .blocks((2, 3, 2))
                .threads((4, 2, 3))
                .launch()
                .unwrap();
            assert_eq!(out.to_vec().unwrap(), expected, "{from:?}");
        }
    }
}

#[device]
fn weighted_sum(line: View<u32, 1>) -> u32 {
    let mut total = line[0];
    for (at, item) in line.iter().enumerate().rev().step_by(2) {
        total += at as u32 * item;
    }
    total
}

/// Only for 24 items.
#[device]
fn rework(items: &mut [u32], at: usize) {
    let mut cube = ViewMut::new(items, [2, 3, 4]);
    let sums = [
        weighted_sum(cube.as_view().plane(at).column(at + 1)),
        weighted_sum(
            cube.as_view()
                .with_axes_swapped(0, 1)
                .slice([1..3, 0..2, at..4])
                .plane(1)
                .row(at),
        ),
    ];
    let mut plane = cube.plane_mut(at);
    bump(&mut plane, sums[0]);
    plane.column_mut(3)[at] += sums[1];
    if let Some(item) = plane.get_mut([2 + at, 0]) {
        *item = 77;
    }
}

#[device]
fn bump(matrix: &mut ViewMut<u32, 2>, by: u32) {
    for y in 0..matrix.shape()[0] {
        matrix[[y, y]] += by;
    }
}

#[kernel]
fn rework_everywhere(items: &mut [u32], at: usize) {
    let (shared, mut local) = (block::shared(24), [0; 24]);
    shared.copy_from_slice(&items[..24]);
    local.copy_from_slice(shared);
    rework(&mut items[..24], at);
    rework(shared, at);
    rework(&mut local, at);
    items[24..48].copy_from_slice(shared);
    items[48..].copy_from_slice(&local);
}

#[test]
fn over_global_and_shared_memory_and_registers() {
    for (device, at) in devices().iter().flat_map(|it| [(it, 0), (it, 1)]) {
        let (mut items, mut host) = (
            device.range(0u32..72).collect().unwrap(),
            Vec::from_iter(0..24),
        );
        rework_everywhere(&mut items, at)
            .threads(1)
            .launch()
            .unwrap();
        rework(&mut host, at);
        assert_eq!(items.to_vec().unwrap(), host.repeat(3));
    }
}

#[test]
fn only_contiguous_lines_are_slices() {
    for device in devices() {
        let x = device.range(0u32..6).collect().unwrap();
        let matrix = x.view([2, 3]).unwrap();
        let firsts = device.range(0..4).map(op!(|case: usize| {
            let line = match case {
                0 => matrix.row(1),
                1 => matrix.column(1),
                2 => matrix.slice([1..2, 0..3]).column(2),
                _ => matrix.slice([2..2, 0..3]).column(2),
            };
            let Some(items) = line.as_slice() else {
                return (9, 9);
            };
            (items.len(), items.first().copied().unwrap_or(0))
        }));
        assert_eq!(
            firsts.collect().unwrap().to_vec().unwrap(),
            [(3, 3), (9, 9), (1, 5), (0, 0)]
        );
    }
}

#[test]
fn of_atomics() {
    for device in devices() {
        let mut counts = device.zeros::<u32>(6).unwrap();
        let bins = counts.as_atomic().view([2, 3]).unwrap();
        let count = op!(|at: usize| _ = bins[[at % 2, at / 4]].fetch_add(1, Relaxed));
        device.range(0..9).for_each(count).unwrap();
        assert_eq!(counts.to_vec().unwrap(), [2, 2, 1, 2, 2, 0]);
    }
}

#[test]
fn a_shape_that_does_not_fit_is_an_error() {
    let mut x = Device::cpu().zeros::<u8>(12).unwrap();
    let error = x.view_mut([13, 1]).unwrap_err();
    assert!(matches!(
        error,
        Error::Limit {
            requested: 13,
            limit: 12,
            ..
        }
    ));
    assert!(x.view([1 << 32, 1 << 32]).is_err());
    assert!(x.view_with_strides([3, 2], [1 << 63, 1]).is_err());
    assert!(x.view_mut_with_strides([2, 2], [usize::MAX, 1]).is_err());
    assert!(x.view([0, usize::MAX, usize::MAX]).is_ok());
}

#[rustfmt::skip]
#[kernel]
fn misuse(items: &mut [u32], case: u32, huge: usize) {
    let matrix = View::new(items, [3, 4]);
    items[0] = match case {
        0 => matrix[[0, 4]],
        1 => matrix.row(3)[0],
        2 => matrix.slice([0..1, 2..5]).shape()[0] as u32,
        3 => View::new(items, [13])[0],
        4 => View::new(items, [huge, 2])[[0, 0]],
        _ => View::with_strides(items, [3, 2], [huge, 1])[[2, 0]],
    };
}
const FIRST_CASE: u32 = line!() - 8;

#[test]
fn misuse_fails_at_the_callers_line() {
    for device in devices() {
        let mut items = device.zeros(12).unwrap();
        for (case, words) in (0..).zip(["index", "index", "range", "fit", "fit", "fit"]) {
            misuse(&mut items, case, 1 << 63)
                .threads(1)
                .launch()
                .unwrap();
            let error = device.wait().unwrap_err();
            let place = format!("{}:{}", file!(), FIRST_CASE + case);
            let text = error.to_string();
            assert!(text.contains(words) && text.ends_with(&place), "{error}");
        }
    }
}
