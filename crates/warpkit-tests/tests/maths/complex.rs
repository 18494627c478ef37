//! Complex numbers.

use crate::{common::*, support::*};
use warpkit::{
    num::{Complex, Float},
    prelude::*,
};

#[device]
fn results<T: Float>((a, b): (Complex<T>, Complex<T>)) -> [Complex<T>; 12] {
    let mut all = a;
    all += b;
    all *= a;
    all -= a * a;
    all /= a;
    let polar = Complex::from_polar(a.norm(), a.arg());
    let real = Complex::new(a.norm_sqr(), T::ZERO);
    [
        a + b,
        a - b,
        a * b,
        a / b,
        -a.conj().scale(b.re),
        all,
        polar,
        real,
        a.recip(),
        a.exp(),
        a.ln(),
        a.sqrt(),
    ]
}

/// The same from the textbook, in `f64`.
fn textbook([a, b, c, d]: [f64; 4]) -> [(f64, f64); 12] {
    let (square, divisor, angle) = (a * a + b * b, c * c + d * d, b.atan2(a));
    let polar = |norm: f64, arg: f64| (norm * arg.cos(), norm * arg.sin());
    [
        (a + c, b + d),
        (a - c, b - d),
        (a * c - b * d, a * d + b * c),
        ((a * c + b * d) / divisor, (b * c - a * d) / divisor),
        (-a * c, b * c),
        (c, d),
        (a, b),
        (square, 0.0),
        (a / square, -b / square),
        polar(a.exp(), b),
        (square.ln() / 2.0, angle),
        polar(square.powf(0.25), angle / 2.0),
    ]
}

#[test]
fn operators_and_methods_follow_the_textbook_with_the_same_bits_everywhere() {
    fn check<T: Float + Sample>() {
        let parts = samples::<T>(2_000);
        let numbers = |it: &[T]| (Complex::new(it[0], it[1]), Complex::new(it[2], it[3]));
        let inputs: Vec<_> = parts.chunks(4).map(numbers).collect();
        assert_agree(&inputs, op!(results::<T>), results);
        for (a, b) in inputs {
            let expected = textbook([a.re, a.im, b.re, b.im].map(T::to_f64));
            for (found, (re, im)) in results((a, b)).into_iter().zip(expected) {
                let error = (found.re.to_f64() - re).hypot(found.im.to_f64() - im);
                let allowed = 16.0 * T::EPSILON.to_f64() * re.hypot(im).max(1.0);
                assert!(
                    error <= allowed,
                    "{found:?} is not ({re}, {im}), for {a:?} and {b:?}"
                );
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn huge_and_tiny_numbers_neither_overflow_nor_vanish() {
    for root in [2f32.powi(62), 1.0, 2f32.powi(-74)] {
        let z = Complex::new(-3.0, 4.0).scale(root * root);
        assert_eq!(z.norm(), 5.0 * root * root);
        assert_eq!(z.sqrt(), Complex::new(root, 2.0 * root));
        assert_eq!(z / Complex::I.scale(root * root), Complex::new(4.0, 3.0));
    }
    assert_eq!(Complex::<f32>::ZERO.sqrt(), Complex::ZERO);
    assert_eq!(Complex::new(-4.0, -0.0).sqrt(), Complex::new(0.0, -2.0));
    assert_eq!(
        Complex::new(1e3, 0.0).exp(),
        Complex::new(f64::INFINITY, 0.0)
    );
}

#[test]
fn it_lies_in_memory_as_in_c_and_can_be_reduced() -> warpkit::Result<()> {
    assert_eq!(std::mem::offset_of!(Complex<f64>, im), 8);
    assert_eq!(
        (size_of::<Complex<f32>>(), align_of::<Complex<f32>>()),
        (8, 4)
    );
    for device in devices() {
        let turns = device.upload(&[Complex::<f32>::I; 1_003])?;
        let product = turns
            .iter()
            .reduce(op!(|a: Complex<f32>, b: Complex<f32>| a * b))?;
        assert_eq!(product.get()?, Some(-Complex::I));
    }
    Ok(())
}
