//! `Debug` for device memory.

use crate::common::*;
use std::{cmp::Reverse, fmt::Debug};
use warpkit::{Error, prelude::*};

/// What follows the type, the length and the device.
fn contents(memory: impl Debug) -> String {
    format!("{memory:?}").split_once(": ").unwrap().1.into()
}

#[test]
fn shows_both_ends() {
    for device in devices() {
        let (mut x, kind) = (device.range(0u32..1000).collect().unwrap(), device.kind());
        assert_eq!(
            format!("{x:?}"),
            format!("[u32; 1000] on {kind}: [0, 1, 2, 3, ..., 996, 997, 998, 999]")
        );
        assert_eq!(
            format!("{:02x?}", x.slice(9..12)),
            format!("[u32; 3] on {kind}: [09, 0a, 0b]")
        );
        assert_eq!(contents(x.slice(5..5)), "[]");
        assert_eq!(contents(x.slice_mut(1..9)), "[1, 2, 3, 4, 5, 6, 7, 8]");
        assert_eq!(contents(x.slice(..9)), "[0, 1, 2, 3, ..., 5, 6, 7, 8]");
        assert_eq!(contents(x.as_atomic().slice(7..9)), "[7, 8]");
        assert_eq!(
            contents(device.zeros::<()>(usize::MAX).unwrap()),
            "[(), (), (), (), ..., (), (), (), ()]"
        );
        assert_eq!(
            format!("{:?}", device.scalar(1.5f32).unwrap()),
            format!("f32 on {kind}: 1.5")
        );
    }
}

#[test]
fn shows_what_a_derived_debug_would() {
    #[derive(Clone, Copy, Debug, Value)]
    enum Side {
        Left = 1,
        Right,
    }
    #[derive(Clone, Copy, Debug, Value)]
    struct Unit;
    #[derive(Clone, Copy, Debug, Value)]
    struct Pair(f16, [i8; 2]);
    #[derive(Clone, Copy, Debug, Value)]
    struct All {
        r#type: (Side, Side),
        pair: Option<Pair>,
        wide: Reverse<(i128, u128)>,
        rest: ((bool,), Unit, f64),
    }
    #[derive(Clone, Copy, Value)]
    struct NoDebug {
        id: u8,
    }

    let all = All {
        r#type: (Side::Right, Side::Left),
        pair: Some(Pair(f16::from_f32(0.25), [-1, 2])),
        wide: Reverse((-1 << 100, u128::MAX)),
        rest: ((true,), Unit, f64::NAN),
    };
    for device in devices() {
        assert_eq!(contents(device.scalar(all).unwrap()), format!("{all:?}"));
        assert_eq!(
            contents(device.upload(&[NoDebug { id: 3 }]).unwrap()),
            "[NoDebug { id: 3 }]"
        );
    }
}

#[test]
fn leaves_a_failure_for_the_next_wait() {
    for device in devices() {
        let x = device.upload(&[0u32]).unwrap();
        x.iter().map(op!(|v: u32| 1 / v)).sum().unwrap();
        assert_eq!(contents(&x), "[0] (its stream has failed)");
        assert!(matches!(device.wait(), Err(Error::Fault { .. })));
        assert_eq!(contents(&x), "[0]");
    }
}

#[test]
fn does_not_spoil_a_capture() {
    for device in devices() {
        let x = device.upload(&[1u32, 2]).unwrap();
        let graph = device
            .default_stream()
            .capture(|| Ok((contents(&x), x.iter().sum()?)))
            .unwrap();
        graph.launch().unwrap();
        let (shown, total) = graph.output();
        assert_eq!(
            (&**shown, total.get()),
            ("<cannot be read inside a capture>", Ok(3))
        );
    }
}
