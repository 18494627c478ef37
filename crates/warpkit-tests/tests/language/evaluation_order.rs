//! Places where a twin could quietly do things in another order than Rust.

use crate::support::*;
use warpkit::prelude::*;

#[device]
fn bump(counter: &mut usize) -> usize {
    *counter += 1;
    *counter
}

#[test]
fn operands_are_read_from_left_to_right() {
    same(
        0..4,
        op!(|mut x: usize| (
            x + bump(&mut x) + x,
            x.wrapping_mul(bump(&mut x)),
            [x, bump(&mut x), x],
            x < bump(&mut x),
            x > 6 && bump(&mut x) > 7 || bump(&mut x) == 5,
            x,
            bump(&mut 4),
        )),
    );
}

#[test]
fn a_value_is_computed_before_its_place() {
    same(
        0..3,
        op!(|mut i: usize| {
            let mut items = [0; 8];
            items[i] = bump(&mut i);
            items[bump(&mut i)] += bump(&mut i) * 10;
            i += bump(&mut i);
            (items, i)
        }),
    );
}

#[test]
fn a_destructuring_assignment_writes_in_turn() {
    same(
        0..3,
        op!(|x: usize| {
            let (mut i, mut j, mut items) = (0, 9, [0; 4]);
            (i, items[i]) = (x + i, 5);
            [i, j] = [j, i];
            (_, (items[3], ..), .., j) = (1, (j, 2, 3), 4, 5, i + 1);
            (i, j, items)
        }),
    );
}

#[test]
fn copies_do_not_follow_their_source() {
    same(
        0..3,
        op!(|mut x: usize| {
            let (old, mut pair) = (x, (x, [x; 2]));
            let mut copy = pair;
            x += 1;
            copy.1[0] += 5;
            pair.0 = 7;
            let (mut first, _) = pair;
            first += 1;
            let x = {
                let x = x * 2;
                x + 1
            } + x;
            bump(&mut { first });
            (old, x, pair, copy, first)
        }),
    );
}

#[test]
fn a_guard_may_change_what_a_later_arm_binds() {
    same(
        0..4,
        op!(|mut x: usize| match x {
            _ if bump(&mut x) == 2 => 100,
            later => later,
        }),
    );
}

#[test]
fn a_range_is_evaluated_once() {
    same(
        0..4,
        op!(|mut end: usize| {
            let mut passes = 0;
            for mut i in 0..bump(&mut end) {
                end += 1;
                i += 5;
                passes += i;
            }
            (passes, end)
        }),
    );
}

#[test]
fn a_loop_over_an_array_has_its_own_copy() {
    same(
        0..3,
        op!(|x: usize| {
            let (mut items, mut total) = ([x, 2, 3], 0);
            for item in items {
                items[2] += 10;
                total += item;
            }
            (items, total)
        }),
    );
}

#[test]
fn a_reborrowed_slice_stays_put() {
    same(
        [[1, 2, 3]],
        op!(|items: [u32; 3]| {
            let whole = items.as_slice();
            let again = &*whole;
            again[0] + whole[1..][0]
        }),
    );
}

#[derive(Clone, Copy, Value)]
struct Both(u32);

#[device]
impl Both {
    #[allow(dead_code)]
    fn which(&self) -> u32 {
        1
    }
}

#[device]
trait ByValue: Value {
    fn which(self) -> u32 {
        2
    }
}

#[device]
impl ByValue for Both {}

#[test]
fn methods_are_looked_up_as_in_rust() {
    same([0], op!(|x: u32| (Both(x).which(), (&Both(x)).which())));
}
