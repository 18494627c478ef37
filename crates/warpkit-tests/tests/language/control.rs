//! Branches, jumps, mutation and references.

use crate::support::*;
use warpkit::prelude::*;

const LIMIT: u32 = 7;

#[device]
fn winding(mut n: u32) -> u32 {
    if n == 0 {
        return 99;
    }
    let mut total = 0;
    'outer: for i in 0..n {
        let mut j = 0;
        while j < i {
            j += 1;
            if j % 2 == 0 {
                continue;
            }
            if i == 5 {
                continue 'outer;
            }
            if total > 60 {
                break 'outer;
            }
            if i * j == 21 && n == 16 {
                return total;
            }
            total += j;
        }
        n += 1;
    }
    let root = loop {
        if n * n <= total {
            break n;
        }
        n -= 1;
    };
    match root {
        0 | 1 => total,
        2..=4 if total % 2 == 0 => return 1000,
        LIMIT => 7000,
        other => other + total,
    }
}

#[test]
fn nested_loops_and_jumps() {
    same(0..40, op!(winding));
}

#[device]
fn half(x: u32) -> Option<u32> {
    (x % 2 == 0).then_some(x / 2)
}

#[device]
fn quarter(x: u32) -> Option<u32> {
    half(half(x)?)
}

#[device]
fn eighth(x: u32) -> u32 {
    let Some(first) = half(x) else { return 100 };
    let Some(rest): Option<u32> = quarter(first) else {
        return 200;
    };
    rest
}

#[test]
fn conditions_that_bind() {
    same(
        1..40,
        op!(|x: u32| {
            let mut odd = x;
            while let Some(next) = half(odd) {
                odd = next;
            }
            let chained = if let Some(a) = half(x)
                && a > 2
                && let Some(b) = half(a)
            {
                a + b
            } else {
                0
            };
            (flat(quarter(x)), eighth(x), odd, chained)
        }),
    );
}

#[test]
fn labelled_blocks_and_late_initialisation() {
    same(
        0..12,
        op!(|x: u32| {
            let class = 'class: {
                if x < 2 {
                    break 'class 1;
                }
                for divisor in 2..x {
                    if x % divisor == 0 {
                        break 'class divisor;
                    }
                }
                0
            };
            let (late, (a, b)): (u32, (u8, f32));
            let flag;
            if x > 4 {
                (late, a, b) = (x, 1, 0.5);
                flag = true;
            } else if x == 3 {
                return (0, 0, 0, 0.0, false);
            } else {
                (late, a, b) = (class, 2, 1.5);
                flag = false;
            }
            (class, late, a, b, flag)
        }),
    );
}

#[test]
fn variables_carried_round_a_loop() {
    same(
        0..12,
        op!(|x: u32| {
            let (mut a, mut b, mut previous, mut found) = (0u32, 1, 0, None);
            for i in 0..x {
                let old = a;
                (a, b) = (b, a + b);
                if a % 3 == 0 {
                    found = Some(i);
                    continue;
                }
                previous = old;
            }
            (a, b, previous, flat(found))
        }),
    );
}

#[test]
fn an_unrolled_loop_stays_constant_around_a_run_time_one() {
    same(
        0..6,
        op!(|x: usize| {
            let mut totals = [0; 3];
            #[unroll]
            'rows: for row in 0..3 {
                for i in 0..x {
                    if i > 2 * row {
                        continue 'rows;
                    }
                    totals[row] += 12 / (x - i);
                }
                totals[row] += totals[..row].len();
            }
            totals
        }),
    );
}

#[test]
fn assertions_that_hold() {
    same(
        1..5,
        op!(|x: u32| {
            assert!(x > 0);
            assert_eq!(x * 2, x + x, "doubling");
            assert_ne!(x, 0);
            debug_assert!(x < 5);
            match x {
                0 => unreachable!(),
                5.. => panic!("too large"),
                _ => x != 2 && 10 / (x ^ 2) > 3,
            }
        }),
    );
}

#[device]
fn order(a: &mut u32, b: &mut u32) {
    if *a > *b {
        std::mem::swap(a, b);
    }
}

#[device]
fn second(pair: &mut (u32, u32)) -> &mut u32 {
    &mut pair.1
}

#[test]
fn references() {
    same(
        0..6,
        op!(|x: u32| {
            let mut pair = (x, 3);
            order(&mut pair.0, &mut pair.1);
            let alias = &mut pair;
            if alias.0 > 1 {
                *second(alias) += 10;
            }
            let old = std::mem::replace(second(&mut pair), 4);
            let (once, twice) = (&old, &&x);
            (
                pair,
                once + 1,
                2 * once,
                once << *twice,
                !once,
                once == *twice,
                **twice,
            )
        }),
    );
}

#[test]
fn option_methods() {
    same(
        pairs(&[1, 2, 4], &[3, 6]),
        op!(|(x, y): (u32, u32)| {
            let (a, mut b) = (half(x), half(y));
            let (left, right) = a.zip(b).unwrap_or((50, 60));
            (
                (
                    a.is_some(),
                    a.is_none(),
                    a.unwrap_or(9),
                    a.or(Some(8)).unwrap(),
                    left,
                    right,
                ),
                [
                    flat(a.or(b)),
                    flat(a.and(b)),
                    flat(a.xor(b)),
                    flat(b.take()),
                    flat(b),
                ],
            )
        }),
    );
}

macro_rules! generated {
    ($name:ident, $ty:ty, $x:ident => $body:expr, $range:expr, $pattern:pat) => {
        #[device]
        fn $name($x: $ty) -> $ty {
            let mut total = 0;
            for step in $range {
                total += 2 * $body + step;
                assert!(0 * $body == 0);
                if let $pattern = (total, step) {
                    break;
                }
            }
            total
        }
    };
}
generated!(repeated, u32, total => 1 + if total > 1 { total.min(3) } else { return 9 }, 0..4, (10.., 1 | 2));

#[test]
fn inside_macro_rules() {
    same(0..5, op!(repeated));
}
