//! Faults at run time, and what cannot be turned into a kernel. Both name the user's line.

use crate::support::*;
use warpkit::{Error, prelude::*};

/// Checks that the operator fails with this kind of error, on the line of the invocation.
macro_rules! fails {
    ($kind:ident, $words:literal, $input:expr, $($op:tt)*) => {
        fails!(@ line!(), $kind, $words, $input, op!($($op)*))
    };
    (@ $line:expr, $kind:ident, $words:literal, $input:expr, $op:expr) => {
        for device in devices() {
            match run(&device, &[$input], $op) {
                Err(Error::$kind { cause, file, line, .. }) => {
                    assert!(cause.contains($words), "{cause}");
                    assert_eq!((&*file, line), (file!(), $line), "{cause}");
                }
                other => panic!("{other:?}"),
            }
        }
    };
}

#[test]
#[rustfmt::skip]
fn arithmetic() {
    fails!(Fault, "divide by zero", 0, |x: u8| 1 / x);
    fails!(Fault, "divide by zero", 0, |x: u128| 1 / x);
    fails!(Fault, "divisor of zero", 0, |x: i64| 1 % x);
    fails!(Fault, "divide with overflow", -1, |x: i8| i8::MIN / x);
    fails!(Fault, "remainder with overflow", -1, |x: i128| i128::MIN % x);
    fails!(Fault, "divide by zero", 0, |x: u32| 5u32.div_ceil(x));
    fails!(Fault, "divisor of zero", 0, |x: i32| 5i32.rem_euclid(x));
    fails!(Fault, "logarithm", 0, |x: u32| x.ilog2());
    fails!(Fault, "clamp", f32::NAN, |x: f32| 1f32.clamp(x, 2.0));
}

#[test]
#[rustfmt::skip]
fn indices_and_options() {
    fails!(Fault, "index out of bounds", 2, |i: usize| [1, 2][i]);
    fails!(Fault, "index out of bounds", 2, |i: usize| { let mut a = [1, 2]; a.swap(0, i); a });
    fails!(Fault, "`None`", 0, |x: u32| x.checked_sub(1).unwrap());
    fails!(Fault, "step_by", 0, |n: usize| { for _ in (0..3).step_by(n) {} n });
}

#[test]
#[rustfmt::skip]
fn assertions() {
    fails!(Fault, "assertion failed", 0, |x: u32| { assert!(x > 0); x });
    fails!(Fault, "not one", 0, |x: u32| { assert_eq!(x, 1, "not one"); x });
    fails!(Fault, "no zeros", 0, |x: u32| if x == 0 { panic!("no zeros") } else { x });
    fails!(Fault, "unreachable", 0, |x: u32| match x { 0 => unreachable!(), _ => x });
}

#[test]
fn memory_is_checked_and_the_device_stays_usable() {
    for device in devices() {
        let table = device.upload(&[1u32, 2]).unwrap();
        let (op, here) = (op!(|(a, b): (usize, usize)| table[a..b][0]), line!());
        for bounds in [(2, 1), (0, 3), (2, 2), (usize::MAX, usize::MAX)] {
            let failure = run(&device, &[bounds], op);
            assert!(matches!(failure, Err(Error::Fault { line, .. }) if line == here));
        }
        assert_eq!(run(&device, &[(1, 2)], op), Ok(vec![2]));
    }
}

const IN_SHARE: u32 = line!() + 3;
#[device]
fn share(x: u32) -> u32 {
    100 / x
}

#[device]
#[track_caller]
fn tracked_share(x: u32) -> u32 {
    100 / x
}

#[test]
fn a_function_names_its_own_line_unless_it_tracks_its_caller() {
    fails!(@ IN_SHARE, Fault, "divide by zero", 0, op!(share));
    fails!(Fault, "divide by zero", 0, |x: u32| tracked_share(x));
}

const IN_FACTORIAL: u32 = line!() + 2;
#[device]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[test]
#[rustfmt::skip]
fn what_cannot_be_traced() {
    fails!(Unsupported, "chosen at run time", 0, |x: u32| { let (a, b) = (1, 2); *if x > 0 { &a } else { &b } });
    fails!(Unsupported, "`#[unroll]` needs constant bounds", 0, |n: u32| { #[unroll] for _ in 0..n {} n });
    fails!(Unsupported, "must be a constant", 0, |n: usize| [n, 2][..n].len());
    fails!(Unsupported, "the condition of `#[unroll]`", 0, |n: u32| { #[unroll(if n > 0)] for _ in 0..2 {} n });
    fails!(Unsupported, "only in a kernel", 0, |x: usize| x + grid::thread_index());
    fails!(Unsupported, "only in a kernel", 0, |x: u32| block::sum(x));
    fails!(Unsupported, "only in a kernel", 0, |x: u32| warp::sum(x));
    fails!(@ IN_FACTORIAL, Unsupported, "recursion", 0, op!(factorial));
}

#[derive(Clone, Copy, Value)]
struct Inner {
    count: u32,
}

#[derive(Clone, Copy, Value)]
struct Outer(Inner);

impl std::ops::Deref for Outer {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

#[test]
#[rustfmt::skip]
fn a_native_deref_is_not_followed() {
    fails!(Unsupported, "`Deref`", Outer(Inner { count: 1 }), |x: Outer| x.count);
}
