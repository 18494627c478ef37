//! Functions in arbitrary precision: the reference for `f64`.

use crate::support::ulp;
use astro_float_num::{BigFloat, Consts, Radix, RoundingMode};
use std::cell::RefCell;

/// Enough for a reference to lose half of them by cancellation.
const BITS: usize = 192;
const ROUND: RoundingMode = RoundingMode::None;
/// Below this, `exp_m1(x)` and `ln_1p(x)` are `x` to a ten-thousandth of an ulp.
const TINY: f64 = 1e-20;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().unwrap());
}

fn big(x: f64) -> BigFloat {
    if x.is_subnormal() {
        let scale = 2f64.powi(64);
        return big(x * scale).div(&big(scale), BITS, ROUND);
    }
    BigFloat::from_f64(x, BITS)
}

fn nearest(x: &BigFloat) -> f64 {
    let digits = CONSTANTS.with_borrow_mut(|it| x.format(Radix::Dec, ROUND, it));
    digits.unwrap().parse().unwrap()
}

/// The `f64` nearest to the function of this `name`, and by how many ulp the true value is above it.
/// The result must be finite, and the arguments too.
pub fn value(name: &str, x: f64, y: f64) -> (f64, f64) {
    let exact = CONSTANTS.with_borrow_mut(|constants| function(name, x, y, constants));
    let truth = nearest(&exact);
    let rest = exact.sub(&big(truth), BITS, ROUND);
    let rest = rest.div(&big(ulp::<f64>(truth)), BITS, ROUND);
    (truth, nearest(&rest))
}

fn function(name: &str, x: f64, y: f64, constants: &mut Consts) -> BigFloat {
    let (a, b, one) = (big(x), big(y), big(1.0));
    let of_one_argument = match name {
        "exp" => BigFloat::exp,
        "ln" => BigFloat::ln,
        "log2" => BigFloat::log2,
        "log10" => BigFloat::log10,
        "sin" => BigFloat::sin,
        "cos" => BigFloat::cos,
        "tan" => BigFloat::tan,
        "asin" => BigFloat::asin,
        "acos" => BigFloat::acos,
        "atan" => BigFloat::atan,
        "sinh" => BigFloat::sinh,
        "cosh" => BigFloat::cosh,
        "tanh" if x.abs() > 100.0 => return big(x.signum()),
        "tanh" => BigFloat::tanh,
        "asinh" => BigFloat::asinh,
        "acosh" => BigFloat::acosh,
        "atanh" => BigFloat::atanh,
        "cbrt" => return a.cbrt(BITS, ROUND),
        "exp_m1" | "ln_1p" if x.abs() < TINY => return a,
        "exp_m1" => return function("exp", x.max(-100.0), y, constants).sub(&one, BITS, ROUND),
        "ln_1p" => return a.add(&one, BITS, ROUND).ln(BITS, ROUND, constants),
        "exp2" => return function("powf", 2.0, x, constants),
        "powi" => return function("powf", x, (y as i32).into(), constants),
        "powf" if x < 0.0 && y % 2.0 != 0.0 => return -function(name, -x, y, constants),
        "powf" => {
            let exponent = a.abs().ln(BITS, ROUND, constants).mul(&b, BITS, ROUND);
            return exponent.exp(BITS, ROUND, constants);
        }
        "hypot" => {
            let [a, b] = [a, b].map(|it| it.mul(&it, BITS, ROUND));
            return a.add(&b, BITS, ROUND).sqrt(BITS, ROUND);
        }
        "atan2" => {
            let half_turns = big(if y < 0.0 { x.signum() } else { 0.0 });
            let turned = constants.pi(BITS, ROUND).mul(&half_turns, BITS, ROUND);
            let angle = a.div(&b, BITS, ROUND).atan(BITS, ROUND, constants);
            return angle.add(&turned, BITS, ROUND);
        }
        "erf" if x.abs() > 7.0 => return big(x.signum()),
        "erf" => return erf(&a, constants),
        _ => panic!("there is no reference for {name}"),
    };
    of_one_argument(&a, BITS, ROUND, constants)
}

/// By its Taylor series.
fn erf(x: &BigFloat, constants: &mut Consts) -> BigFloat {
    let (mut sum, mut term, factor) = (x.clone(), x.clone(), -x.mul(x, BITS, ROUND));
    for n in (1..200).map(f64::from) {
        term = term.mul(&factor, BITS, ROUND).div(&big(n), BITS, ROUND);
        sum = sum.add(&term.div(&big(2.0 * n + 1.0), BITS, ROUND), BITS, ROUND);
    }
    let root_of_pi = constants.pi(BITS, ROUND).sqrt(BITS, ROUND);
    sum.add(&sum, BITS, ROUND).div(&root_of_pi, BITS, ROUND)
}
