//! Functions, impls, traits and operators as arguments.

use crate::support::*;
use shapes::{Affine, larger as renamed};
use warpkit::prelude::*;

mod shapes {
    use warpkit::prelude::*;

    #[derive(Clone, Copy, Debug, Value)]
    pub struct Affine {
        pub scale: u64,
        pub shift: u32,
    }

    #[device]
    impl Affine {
        pub const IDENTITY: Self = Self { scale: 1, shift: 0 };

        pub fn new(scale: u32, shift: u32) -> Self {
            Self {
                scale: scale as u64,
                shift,
            }
        }
        pub fn apply(&self, x: u64) -> u64 {
            self.scale * x + self.shift as u64
        }
        pub fn nudge(&mut self, by: u32) {
            self.shift += by;
        }
        pub fn then(mut self, next: Self) -> Self {
            self.shift = next.apply(self.shift as u64) as u32;
            Self {
                scale: self.scale * next.scale,
                ..self
            }
        }
    }

    #[device]
    pub fn larger<T: Number>(a: T, b: T) -> T {
        if a < b { b } else { a }
    }
}

#[test]
fn methods() {
    same(
        0..3,
        op!(|i: usize| {
            let mut all = [Affine::new(2, i as u32); 3];
            let first = all[0];
            all[i].nudge(first.shift + 5);
            all[2 - i].scale *= 3;
            (
                all,
                first.then(all[1]),
                Affine::apply(&first, 5),
                Affine {
                    shift: 4,
                    ..Affine::IDENTITY
                },
            )
        }),
    );
}

#[device]
trait Size: Value {
    const UNIT: u32;

    fn size(&self) -> u32;
    fn doubled(self) -> u32 {
        2 * self.size() + Self::UNIT
    }
}

#[device]
impl Size for u32 {
    const UNIT: u32 = 1;

    fn size(&self) -> u32 {
        *self
    }
}

#[device]
impl<A: Size, B: Size> Size for (A, B) {
    const UNIT: u32 = A::UNIT + B::UNIT;

    fn size(&self) -> u32 {
        self.0.size() + B::size(&self.1)
    }
    fn doubled(self) -> u32 {
        self.0.doubled() * <B as Size>::doubled(self.1)
    }
}

#[test]
fn traits() {
    same(
        0..3,
        op!(|x: u32| (x.doubled(), (x, (2u32, x)).doubled(), (x, x).size())),
    );
}

#[device]
fn sorted<const N: usize>(
    mut items: [u32; N],
    before: impl Unary<(u32, u32), Output = bool>,
) -> [u32; N] {
    #[unroll]
    for pass in 0..N {
        #[unroll]
        for i in (pass % 2..N - 1).step_by(2) {
            if before((items[i + 1], items[i])) {
                items.swap(i, i + 1);
            }
        }
    }
    items
}

#[device]
fn thrice<T: Value, F>(x: T, op: F) -> T
where
    F: Combine<T>,
{
    op(op(x, x), x)
}

#[test]
fn operators_as_arguments() {
    same(
        0..8,
        op!(|x: u32| {
            let mut modulus = x + 1;
            let before = op!(move |(a, b): (u32, u32)| a % modulus < b % modulus);
            modulus += 1;
            (
                sorted([5, modulus, 1, 3], before),
                thrice(Affine::new(x, 1), op!(Affine::then)),
                [
                    thrice(x, op!(renamed)),
                    thrice(x, op!(u32::wrapping_mul)),
                    thrice(x, op!(|a, b| a + 2 * b)),
                    thrice(x, ops::Add),
                ],
                shapes::larger(1.5, x as f32),
            )
        }),
    );
}

#[device]
fn power(base: u64, exponent: u32) -> u64 {
    match exponent {
        0 => 1,
        _ if exponent % 2 == 0 => power(base * base, exponent / 2),
        _ => base * power(base, exponent - 1),
    }
}

/// For a small `N`, the first arm's index is out of bounds.
#[device]
fn middle<const N: usize>(x: u64) -> u64 {
    let items = [x; N];
    if N > 8 {
        items[N / 2 + 4]
    } else {
        items[N - 1] + 1
    }
}

#[test]
fn constants_end_recursion_and_choose_arms() {
    same(
        0..4,
        op!(|x: u64| (
            power(x, 11),
            power(x, 2u32.pow(3).ilog2()),
            middle::<3>(x),
            middle::<12>(x)
        )),
    );
}

#[test]
fn items_inside_a_function() {
    #[device]
    fn outer(x: u32) -> u32 {
        const STEP: u32 = 3;
        #[device]
        fn inner(x: u32) -> u32 {
            x + STEP
        }
        inner(inner(x))
    }
    same(0..2, op!(outer));
}
