//! The transcendental functions: their errors, their special values, and their bits on each device.
//!
//! The tests that measure errors print them, under `--nocapture`.

use crate::{common::*, exact, support::*};
use rayon::prelude::*;
use std::f64::consts::FRAC_PI_2;
use warpkit::{
    num::{self, Float},
    prelude::*,
};

const COUNT: usize = 25;

macro_rules! functions {
    ($($name:ident)*) => {
        const NAMES: [&str; COUNT] = [$(stringify!($name),)* "erf", "atan2", "hypot", "powf", "powi"];

        /// Natively, these are std's.
        #[device]
        fn methods<T: Float>((x, y): (T, T)) -> [T; COUNT] {
            let n = y.to_f64() as i32;
            [$(x.$name(),)* num::erf(x), x.atan2(y), x.hypot(y), x.powf(y), x.powi(n)]
        }

        #[device]
        fn ours<T: Float>((x, y): (T, T)) -> [T; COUNT] {
            let (power, n) = (num::powf(x, y), y.to_f64() as i32);
            [$(num::$name(x),)* num::erf(x), num::atan2(x, y), num::hypot(x, y), power, num::powi(x, n)]
        }

        /// The `f64` functions are the reference, as their error is 2^29 times smaller.
        #[test]
        #[ignore = "needs a GPU"]
        fn every_f32_is_within_the_bound() {
            let device = gpu();
            let worst = [
                $(worst_f32(&device, op!(|x: f32| (x.$name(), (x as f64).$name()))),)*
                worst_f32(&device, op!(|x: f32| (num::erf(x), num::erf(x as f64)))),
            ];
            report("every f32", &worst);
        }
    };
}
functions!(exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh cbrt);

/// An error in ulp, and the arguments that have it.
type Worst = (f64, (f64, f64));

fn worst_f32(device: &Device, both: impl Unary<f32, Output = (f32, f64)>) -> Worst {
    let errors = device.range(0..1u64 << 32).map(op!(|bits: u64| {
        let (found, truth) = (both)(f32::from_bits(bits as u32));
        (error_in_ulp(found, truth, 0.0) as f32, bits as u32)
    }));
    let (error, bits) = errors.max().unwrap().get().unwrap().unwrap();
    (error.into(), (f32::from_bits(bits).into(), 0.0))
}

fn report(title: &str, worst: &[Worst]) {
    for (name, (error, arguments)) in NAMES.iter().zip(worst) {
        println!("{title}: {name:6} {error:.2} ulp at {arguments:?}");
    }
    for (&name, (error, arguments)) in NAMES.iter().zip(worst) {
        let bound = if matches!(name, "exp" | "ln") {
            2.0
        } else {
            4.0
        };
        assert!(
            *error <= bound,
            "{name} is off by {error} ulp at {arguments:?}"
        );
    }
}

/// Values at which a function is special, or changes its method.
fn edges<T: Float>() -> Vec<T> {
    let (least, two) = (T::MIN_POSITIVE * T::EPSILON, T::ONE + T::ONE);
    let limits = [least, T::MIN_POSITIVE, T::MAX, T::INFINITY, T::NAN];
    let near_one = [T::ONE - T::EPSILON / two, T::ONE + T::EPSILON];
    let plain = [0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 20.0, 65536.0, 2147483648.0].map(T::from_f64);
    let odd = two / T::EPSILON - T::ONE;
    let all = limits.into_iter().chain(near_one).chain(plain).chain([odd]);
    all.flat_map(|x| [x, -x]).collect()
}

/// Arguments around each overflow and underflow, and those nearest to a multiple of `pi / 2`.
fn hard_arguments<T: Float>() -> Vec<T> {
    let [max, normal, epsilon] = [T::MAX, T::MIN_POSITIVE, T::EPSILON].map(T::to_f64);
    let octaves = [
        max.log2(),
        max.log2() + 1.0,
        normal.log2(),
        normal.log2() + epsilon.log2() - 1.0,
    ];
    let nearest_to_axis = [
        16367173.0 * 2f64.powi(72),
        6381956970095103.0 * 2f64.powi(797),
    ];
    let centres = octaves.into_iter().flat_map(|it| [it, it * 2f64.ln()]);
    let around = |x| [-1.0, 0.0, 1.0].map(|step| T::from_f64(x * (1.0 + step * epsilon)));
    centres.chain(nearest_to_axis).flat_map(around).collect()
}

fn argument<T: Float>(rng: &mut fastrand::Rng) -> T {
    let least = (T::MIN_POSITIVE * T::EPSILON).to_f64().log2();
    let (most, digits) = (T::MAX.to_f64().log2(), -T::EPSILON.to_f64().log2());
    let kind = rng.u8(..8);
    let mut between = |low: f64, high: f64| low + (high - low) * rng.f64();
    let magnitude = match kind {
        0 => between(least, most).exp2() * between(1.0, 1.001),
        1 => between(-digits, digits).exp2() * between(1.0, 1.001),
        2 => 1.0 + between(-digits, 0.0).exp2() * between(-1.0, 1.0),
        3 => between(0.0, 33.0).exp2().round() * FRAC_PI_2,
        4 => between(0.0, -least),
        5 => between(0.5, 6.0),
        _ => between(0.0, 1.5),
    };
    T::from_f64(if rng.u8(..3) == 0 {
        -magnitude
    } else {
        magnitude
    })
}

/// Special pairs, hard arguments, and then `samples` seeded pairs.
fn arguments<T: Float>(samples: usize) -> Vec<(T, T)> {
    let rng = &mut fastrand::Rng::with_seed(samples as u64);
    let mut all = pairs(&edges(), &edges());
    all.extend(pairs(&hard_arguments(), &[T::ONE]));
    all.extend((0..samples).map(|_| {
        let x = argument::<T>(rng);
        // This exponent spreads the power over the whole range.
        let exponent = T::from_f64(2.3 * rng.f64() - 1.2) * T::MAX.log2() / x.abs().log2();
        let y = match rng.u8(..5) {
            0 => argument(rng),
            1 => x * T::from_f64(4.0 * rng.f64() - 2.0),
            2 => T::from_f64(rng.i8(-6..7).into()),
            3 => exponent.round(),
            _ => exponent,
        };
        (x, y)
    }));
    all
}

/// The true value of each function, as for [`exact::value`]. std's `f64` is enough for `f32`, and
/// knows the special values.
fn truths<T: Float>((x, y): (f64, f64)) -> [(f64, f64); COUNT] {
    let mut values = methods((x, y));
    // std's own forms of these lose accuracy, or overflow too soon.
    for (name, value) in NAMES.iter().zip(&mut values) {
        match *name {
            "powi" => *value = x.powf((y as i32).into()),
            "asinh" if x.abs() > 1e100 => *value = (x.abs().ln() + 2f64.ln()).copysign(x),
            "acosh" if x > 1e100 => *value = x.ln() + 2f64.ln(),
            "atanh" => *value = x.abs().atanh().copysign(x),
            _ => {}
        }
    }
    let is_ordinary = |it: f64| it.is_finite() && it != 0.0;
    std::array::from_fn(|at| {
        let (name, value) = (NAMES[at], values[at]);
        let takes_y = at >= COUNT - 4;
        let is_special = !is_ordinary(value) || !is_ordinary(x) || takes_y && !is_ordinary(y);
        match size_of::<T>() == 4 || is_special {
            true => (value, 0.0),
            false => exact::value(name, x, y),
        }
    })
}

fn measure<T: Float>(samples: usize) {
    let inputs = arguments::<T>(samples);
    let found = in_kernel(&inputs, op!(methods::<T>));
    let errors = inputs.par_iter().zip(found).map(|(&(x, y), found)| {
        let arguments = (x.to_f64(), y.to_f64());
        let truths = truths::<T>(arguments);
        std::array::from_fn(|at| {
            (
                error_in_ulp(found[at], truths[at].0, truths[at].1),
                arguments,
            )
        })
    });
    let worse = |a: [Worst; COUNT], b: [Worst; COUNT]| {
        std::array::from_fn(|at| if a[at].0 < b[at].0 { b[at] } else { a[at] })
    };
    report(
        std::any::type_name::<T>(),
        &errors.reduce_with(worse).unwrap(),
    );
}

#[test]
fn samples_of_f32_are_within_the_bound() {
    measure::<f32>(30_000);
}

#[test]
fn samples_of_f64_are_within_the_bound() {
    measure::<f64>(500);
}

#[test]
#[ignore = "takes a minute of CPU time"]
fn many_samples_are_within_the_bound() {
    measure::<f32>(1_000_000);
    measure::<f64>(20_000);
}

#[test]
fn every_device_gives_the_same_bits() {
    fn check<T: Float + Sample>() {
        let inputs = arguments::<T>(3_000);
        let expected: Vec<_> = inputs.iter().flat_map(|&it| ours(it)).collect();
        let found = in_kernel(&inputs, op!(methods::<T>));
        assert_same(found.as_flattened(), &expected, "methods in a kernel");
    }
    check::<f32>();
    check::<f64>();
}

#[kernel]
fn folded<T: Float>(#[constant] arguments: (T, T), out: &mut [[T; COUNT]]) {
    out[0] = methods(arguments);
}

#[test]
fn constants_fold_to_the_same_bits() -> warpkit::Result<()> {
    let mut out = devices().pop().unwrap().zeros(1)?;
    for arguments in [(0.3f32, 3.0), (-1e30, -2.0), (1.7, 11.5)] {
        folded(arguments, &mut out).threads(1).launch()?;
        assert_same(&out.to_vec()?[0], &ours(arguments), arguments);
    }
    Ok(())
}

#[test]
fn erf_has_its_special_values() {
    let found = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(num::erf);
    assert_same(&found, &[0.0, -0.0, 1.0, -1.0, f64::NAN], "erf");
}

#[test]
fn exact_results_are_exact() {
    fn check<T: Float>() {
        let number = |it: i32| T::from_f64(it.into());
        let (mut power, mut n) = (T::MIN_POSITIVE * T::EPSILON, T::ZERO);
        while power.is_finite() {
            n = power.log2().round();
            assert_eq!((num::exp2(n), num::log2(power)), (power, n));
            power += power;
        }
        assert_eq!(num::exp2(n + T::ONE), T::INFINITY);
        for (base, n) in pairs(&Vec::from_iter(2..50), &Vec::from_iter(0..23)) {
            let exact = i128::from(base).pow(n as u32);
            let power = T::from_f64(exact as f64);
            if power.to_f64() as i128 == exact {
                assert_eq!(num::powf(number(base), number(n)), power);
                assert_eq!(num::powi(number(base), n), power);
                assert!(base != 10 || num::log10(power) == number(n), "{power:?}");
                assert!(n != 3 || num::cbrt(power) == number(base), "{power:?}");
            }
        }
    }
    check::<f32>();
    check::<f64>();
}
