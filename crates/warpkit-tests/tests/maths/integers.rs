//! Divisors, wide products, bit operations, and the methods of integers that go with them.

use crate::{common::*, support::*};
use warpkit::{Error, num::*, prelude::*};

/// Both sides of each power of 2 and of 10 and of some squares, and seeded numbers of every length.
fn numbers(bits: u32) -> impl Iterator<Item = u128> {
    let mut rng = fastrand::Rng::with_seed(bits.into());
    let tens = (0..bits * 3 / 10 + 1).map(|it| 10u128.pow(it));
    let twos = (0..bits).map(|it| 1 << it).chain([0]);
    let squares = (1..bits / 2).map(move |it| (rng.u128(..) >> (127 - it)).pow(2));
    let centres = tens.chain(twos).chain(squares);
    centres.flat_map(|it| [it.wrapping_sub(1), it, it + 1])
}

/// Each number with a few others.
fn triples<T: Copy>(numbers: &[T]) -> Vec<(T, T, T)> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut other = || *rng.choice(numbers).unwrap();
    let thrice = numbers.iter().cycle().take(3 * numbers.len());
    let mixed = thrice.map(|&it| (it, other(), other()));
    mixed
        .chain(numbers.iter().map(|&it| (it, it, it)))
        .collect()
}

macro_rules! for_types {
    ($($T:ident)*: $body:block) => {$({
        type T = $T;
        $body
    })*};
}

macro_rules! numbers {
    () => {
        Vec::from_iter(numbers(T::BITS).map(|it| it as T))
    };
}

#[test]
fn divisors_are_exact_wherever_they_are_made() {
    for_types!(u32 u64 usize: {
        let mut inputs = Vec::new();
        for by in numbers!().into_iter().chain(1..200).filter(|&by| by != 0) {
            // A multiplier that is off shows first next to the last multiple.
            let last = T::MAX / by * by;
            let dividends = [0, by - 1, by, last - 1, last, T::MAX, T::MAX / 3];
            inputs.extend(dividends.map(|it| (it, by, Divisor::new(by).unwrap())));
        }
        assert_agree(
            &inputs,
            op!(|(n, by, made): (T, T, Divisor<T>)| (
                Divisor::new(by).unwrap().div_rem(n),
                [made.div(n), made.rem(n), made.get()],
                Divisor::new(n).is_none(),
            )),
            |(n, by, _)| ((n / by, n % by), [n / by, n % by, by], n == 0),
        );
    });
}

#[test]
fn wide_products_are_those_of_128_bits() {
    for_types!(u32 u64 usize i32 i64: {
        assert_agree(
            &triples(&numbers!()),
            op!(|(a, b, c): (T, T, T)| (mul_high(a, b), widening_mul(a, b), carrying_mul(a, b, c))),
            |(a, b, c)| {
                let product = (a as i128).wrapping_mul(b as i128);
                let halves = |wide: i128| (wide as _, (wide >> T::BITS) as T);
                (halves(product).1, halves(product), halves(product + c as i128))
            },
        );
    });
}

#[test]
fn carrying_methods_agree_with_std() {
    for_types!(u8 u16 u32 u64 u128: {
        let op = op!(|(a, b, c): (T, T, T)| (
            [a.carrying_mul(b, c), a.carrying_mul_add(b, c, b)],
            [a.carrying_add(b, c & 1 == 1), a.borrowing_sub(b, c & 1 == 1), a.carrying_add(!a, true)],
        ));
        assert_agree(&triples(&numbers!()), op, *op);
    });
}

#[test]
fn roots_and_logarithms_agree_with_std() {
    for_types!(u8 i8 u16 u32 i32 u64 i64 u128 i128: {
        let op = op!(|n: T| (n.max(T::default()).isqrt(), n.max(1).ilog10(), n.checked_ilog10().unwrap_or(99)));
        assert_agree(&numbers!(), op, *op);
    });
    let op = op!(|n: i32| n.checked_isqrt().unwrap_or(-7));
    assert_agree(&[-1, 0, i32::MIN, i32::MAX], op, *op);
}

#[test]
fn a_root_or_logarithm_out_of_its_domain_is_a_fault() {
    let device = devices().pop().unwrap();
    let op = op!(|n: i32| n.isqrt().ilog10());
    for (n, cause) in [(-1, "cannot be negative"), (0, "must be positive")] {
        let error = device.range(n..n + 1).map(op).sum().and_then(|it| it.get());
        let is_cause = |error: &Error| error.to_string().contains(cause);
        assert!(error.as_ref().is_err_and(is_cause), "{error:?}");
    }
}

#[test]
fn bit_operations_agree_with_a_loop_over_the_bits() {
    for_types!(u32 u64: {
        let counts = [0, 1, 5, 16, 31, 32, 33, 63, 64, 200, u32::MAX];
        let words = [(0, T::MAX), (T::MAX, 0)].into_iter().chain(samples(6));
        assert_agree(
            &pairs(&Vec::from_iter(words), &pairs(&counts, &counts)),
            op!(|((a, b), (start, width)): ((T, T), (u32, u32))| (
                [bitmask(start, width), bitfield_extract(a, start, width), bitfield_insert(a, b, start, width)],
                [funnel_shl(a, b, start), funnel_shr(a, b, start)],
                nth_set_bit(a, width).unwrap_or(99),
            )),
            |((a, b), (start, width))| {
                let bit = |of: T, at: u32| at < T::BITS && of >> at & 1 == 1;
                let from = |bit: &dyn Fn(u32) -> bool| (0..T::BITS).map(|at| T::from(bit(at)) << at).sum::<T>();
                let inside = |at| at >= start && at - start < width;
                let (both, by) = (u128::from(a) << T::BITS | u128::from(b), start % T::BITS);
                (
                    [
                        from(&inside),
                        from(&|at| at < width && bit(a, at.saturating_add(start))),
                        from(&|at| if inside(at) { bit(b, at - start) } else { bit(a, at) }),
                    ],
                    [(both << by >> T::BITS) as T, (both >> by) as T],
                    (0..T::BITS).filter(|&at| bit(a, at)).nth(width as usize).unwrap_or(99),
                )
            },
        );
    });
}

#[test]
fn bytes_are_picked_by_three_bits_of_each_digit() {
    assert_agree(
        &samples(500),
        op!(|((low, high), selector): ((u32, u32), u16)| byte_permute(low, high, selector)),
        |((low, high), selector)| {
            let bytes = [low.to_le_bytes(), high.to_le_bytes()].concat();
            u32::from_le_bytes([0, 4, 8, 12].map(|at| bytes[usize::from(selector >> at) % 8]))
        },
    );
}
