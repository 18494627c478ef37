//! What `for` can loop over, at run time and unrolled.

use crate::support::*;
use warpkit::prelude::*;

/// A function that gives a digest of each loop's items, and one that does so with `#[unroll]`.
macro_rules! digests {
    ($name:ident, $unrolled:ident, $inputs:tt { $($step:pat in $source:expr => $item:expr;)* }) => {
        #[device]
        fn $name $inputs -> [u64; [$(stringify!($step)),*].len()] {
            [$({
                let mut digest = 0;
                for $step in $source {
                    mix(&mut digest, $item as u64);
                }
                digest
            }),*]
        }

        #[device]
        fn $unrolled $inputs -> [u64; [$(stringify!($step)),*].len()] {
            [$({
                let mut digest = 0;
                #[unroll]
                for $step in $source {
                    mix(&mut digest, $item as u64);
                }
                digest
            }),*]
        }
    };
}

digests!(ranges, unrolled_ranges, (a: i8, b: i8, n: usize) {
    i in { let range = a..b; range } => i;
    i in a..=b => i;
    i in (a..b).rev() => i;
    i in (a..=b).rev() => i;
    i in (a..b).step_by(n) => i;
    i in (a..=b).step_by(n) => i;
    i in (a..b).rev().step_by(n) => i;
    i in (a..b).step_by(n).rev() => i;
    i in (a..=b).step_by(n).rev().step_by(2) => i;
    i in (a as u64..=a as u64 | 7).step_by(n) => i;
    i in (a as u128..=a as u128 | 7).rev() => i;
    (at, i) in (a..b).enumerate().step_by(n) => (at << 8) ^ i as usize;
    (at, i) in (a..=b).step_by(n).enumerate().rev() => (at << 8) ^ i as usize;
});

#[test]
fn over_ranges() {
    let ends = [i8::MIN, -1, 0, 5, i8::MAX];
    same(
        pairs(&pairs(&ends, &ends), &[1, 2, 3, 127, 255, 256, usize::MAX]),
        op!(|((a, b), n): ((i8, i8), usize)| ranges(a, b, n)),
    );
    same(
        [()],
        op!(|_: ()| [
            unrolled_ranges(120, i8::MAX, 3),
            unrolled_ranges(-1, -1, 1),
            unrolled_ranges(1, 0, 2)
        ]),
    );
}

digests!(items, unrolled_items, (array: [u32; 5], slice: &[u32]) {
    item in array => item;
    &item in &array => item;
    item in slice => item + 1;
    item in &slice[1..] => *item;
    item in array.iter().rev() => *item;
    item in slice.iter().copied().step_by(2) => item;
    (at, &item) in slice.iter().enumerate() => at as u32 * item;
    (at, item) in array.iter().copied().enumerate().rev() => at as u32 * item;
    (at, item) in slice.iter().rev().enumerate() => at as u32 * item;
    (a, b) in &[(array[0], 1), (2, array[1])] => a * b;
    item in &array[..0] => *item;
});

#[test]
fn over_registers() {
    same(
        [[3, 1, 4, 1, 5], [9, 2, 6, 5, 3]],
        op!(|array: [u32; 5]| (
            items(array, &array[1..]),
            unrolled_items(array, &array[..=2])
        )),
    );
}

#[test]
fn over_memory() {
    let host = [2, 7, 1, 8, 2, 8];
    for device in devices() {
        let table = device.upload(&host).unwrap();
        let found = run(
            &device,
            &[1, 2, 6],
            op!(|len: usize| items([1; 5], &table[..len])),
        );
        assert_eq!(
            found.unwrap(),
            [1, 2, 6].map(|len| items([1; 5], &host[..len]))
        );
    }
}

#[test]
fn that_write() {
    same(
        [[1, 2, 3], [5, 0, 7]],
        op!(|mut array: [u32; 3]| {
            for item in &mut array {
                *item *= 2;
            }
            for (at, item) in array.iter_mut().enumerate() {
                if *item == 0 {
                    break;
                }
                *item += at as u32;
            }
            #[unroll]
            for item in &mut array[1..] {
                if *item > 7 {
                    continue;
                }
                *item += 100;
            }
            array
        }),
    );
}

#[test]
fn ranges_as_values() {
    same(
        0..8,
        op!(|x: u32| {
            let range = 2..x;
            (
                (range.start, range.end, range.is_empty(), (3..=x).is_empty()),
                [
                    range.contains(&4),
                    (2..=5).contains(&x),
                    (0.5..2.0).contains(&(x as f32)),
                ],
            )
        }),
    );
}

#[device]
fn sum_below(end: usize, unrolled: bool) -> usize {
    let mut total = 0;
    #[unroll(if unrolled)]
    'passes: for at in 0..end {
        if at == 2 {
            continue 'passes;
        }
        total += at;
    }
    total
}

#[test]
fn unrolled_on_a_condition() {
    // The range into registers needs a constant, and the other loop cannot be unrolled.
    same(
        0..6,
        op!(|n: usize| ([n; 5][..sum_below(4, true)].len(), sum_below(n, false))),
    );
}
