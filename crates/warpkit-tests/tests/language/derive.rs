//! `#[derive(Value)]`, and how values lie in memory and cross a launch.

use crate::support::*;
use std::{cmp::Reverse, marker::PhantomData};
use warpkit::prelude::*;

#[derive(Clone, Copy, Debug, Value)]
struct Unit;

#[derive(Clone, Copy, Debug, Value)]
struct Meters(f32, bool);

#[derive(Clone, Copy, Debug, Value)]
#[repr(C)]
struct Padded {
    tag: u8,
    wide: i128,
    r#type: u16,
    real: f64,
}

#[derive(Clone, Copy, Debug, Value)]
#[repr(align(32))]
struct Aligned(u8);

#[derive(Clone, Copy, Debug, Value)]
struct Tagged<T, const N: usize>
where
    T: Copy,
{
    items: [T; N],
    unit: Unit,
    marker: PhantomData<T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Best {
    at: Option<(u8, u128)>,
    seen: u32,
}

const PADDED: Padded = Padded {
    tag: 1,
    wide: -2 << 70,
    r#type: 3,
    real: 4.5,
};

#[test]
fn layouts() {
    let tagged = Tagged {
        items: [Meters(1.5, true), Meters(-0.0, false), Meters(2.0, true)],
        unit: Unit,
        marker: PhantomData,
    };
    same(
        [(PADDED, tagged, Aligned(7)); 3],
        op!(
            |(mut padded, mut tagged, aligned): (Padded, Tagged<Meters, 3>, Aligned)| {
                padded.wide += padded.r#type as i128;
                tagged.items[padded.tag as usize] = Meters(padded.real as f32, !tagged.items[0].1);
                (
                    Reverse(padded.tag),
                    tagged,
                    Unit,
                    Aligned(aligned.0 + 1),
                    padded,
                    [0u8; 0],
                )
            }
        ),
    );
}

#[test]
fn as_arguments() {
    let (padded, unit) = (PADDED, Unit);
    for at in [None, Some((1, u128::MAX - 1))] {
        let best = Best { at, seen: 2 };
        same(
            [1],
            op!(|x: u32| (padded, unit, best.at.unwrap_or((9, 9)), best.seen + x)),
        );
    }
}

#[test]
fn holding_an_option_in_a_scalar() {
    for device in devices() {
        let host = Best {
            at: Some((1, 1 << 100 | 5)),
            seen: 2,
        };
        let best = device.scalar(host).unwrap();
        assert_eq!(best.get(), Ok(host));
        let found = run(
            &device,
            &[1],
            op!(|x: u32| (best.at.unwrap(), best.seen + x)),
        );
        assert_eq!(found.unwrap(), [((1, 1 << 100 | 5), 3)]);
    }
}
