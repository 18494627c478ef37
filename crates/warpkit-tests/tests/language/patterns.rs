//! Patterns, and binding through references.

use crate::support::*;
use warpkit::prelude::*;

const SEVEN: i32 = 7;

#[derive(Clone, Copy, Debug, Value)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone, Copy, Debug, Value)]
struct Triple(i32, u8, i32);

#[test]
fn literals_ranges_and_alternatives() {
    same(
        -12..12,
        op!(|x: i32| (
            match x {
                i32::MIN..-10 => 0,
                -3 | SEVEN => 1,
                small @ (-2..=2 | 9) => small,
                10.. => 3,
                _ => 4,
            },
            match ((x > 0).then_some(x), x % 2 == 0) {
                (Some(1 | 3) | None, false) => 5,
                (Some(n @ ..6), true) if n != 2 => n,
                (None, _) => 6,
                (Some(_), _) => 7,
            },
            matches!(x, 1..4 | 8 if x != 2),
            matches!(Point { x, y: 1 }, Point { x: 0, .. } | Point { x: 5, y: 1 }),
            matches!(x as f32 * -0.5, 0.0 | 1.0..2.5),
            matches!(x as i128, -1 | 4..),
        )),
    );
}

#[test]
fn aggregates() {
    same(
        0..4,
        op!(|n: i32| {
            let Point { y: down, x } = Point { y: 2, x: n };
            let Triple(first, .., last) = Triple(n, 1, 9);
            let (.., (inner, _), end) = (0u8, 1.0f32, (n + 1, ()), 5u64);
            let [a, .., mut z] = [n, 2, 3, 4];
            let whole @ [_, b] = [n, 6];
            z += 1;
            let kind = match [n, 1] {
                [0, _] | [3, 1] => 0,
                [other, ..] => other,
            };
            ([down, x, first, last, inner, a, z, b, kind], end, whole)
        }),
    );
}

#[test]
fn default_binding_modes() {
    same(
        0..4,
        op!(|n: i32| {
            let mut state = (Point { x: n, y: 1 }, (n > 1).then_some([n, 2]));
            let (point, rest) = &mut state;
            let Point { x, .. } = point;
            *x += 10;
            #[allow(unused_mut)]
            let mut alias = point;
            alias.y = 5;
            if let Some([_, second]) = rest {
                *second *= 7;
            }
            let total = match &state {
                (Point { x: 10, y }, None) => *y,
                (_, Some([a, b])) => a + b,
                _ => -1,
            };
            (state.0, total)
        }),
    );
}

#[test]
fn explicit_references() {
    same(
        0..3,
        op!(|n: i32| {
            let mut pair = (n, Some(1));
            let (ref mut first, _) = pair;
            *first += 1;
            if let (1 | 2, Some(ref mut inner)) = pair {
                *inner = 8;
            }
            let &(mut copy, ref kept) = &pair;
            copy += 100;
            (pair.0, flat(*kept), copy)
        }),
    );
}
