//! Cases that are wrong on purpose, to show that the checks and the sanitizers can fail.

use super::{Case, case};
use crate::selftest::{call::call, draw::Draw};
use std::{mem, process, thread};
use warpkit::{DeviceKind, prelude::*};

pub const PREFIX: &str = "planted_";

pub const CASES: &[Case] = &[
    case("planted_wrong_item", |draw| {
        let is_wrong = is_under_test(draw) && draw.len > 200;
        let (len, at) = (draw.len, draw.up_to(draw.len) - 1);
        call(
            (draw.items::<u32>()?, draw.output(len)?),
            move |(x, mut out)| {
                let count = x.iter().inclusive_sum().collect_into(&mut out)?;
                if is_wrong {
                    flip(&mut out, at).threads(1).launch()?;
                }
                Ok(count)
            },
        )
    }),
    case("planted_overrun", |draw| {
        let (is_wrong, len) = (is_under_test(draw), draw.len + 1);
        call(draw.output::<u32>(len)?, move |mut out| {
            if !is_wrong {
                return Ok(());
            }
            let start = out.as_mut_ptr();
            // SAFETY: the item past the end is a guard of the same buffer. With `--exact-memory`, it
            // is outside the allocation: that is the fault for the sanitizer to find.
            let longer = unsafe { SliceMut::from_raw_parts(out.stream(), start, len + 1) };
            flip(longer, len).threads(1).launch()
        })
    }),
    case("planted_race", |draw| {
        let is_wrong = is_under_test(draw);
        call(draw.output::<u32>(1)?, move |out| match is_wrong {
            true => race(out).threads(64).launch(),
            false => Ok(()),
        })
    }),
    case("planted_stale_graph", |draw| {
        draw.len += 100;
        let mut stale = draw.device.zeros::<u32>(draw.len)?;
        call(draw.items::<u32>()?, move |x| {
            let sum = stale.iter().sum()?;
            stale.copy_from(&x)?;
            Ok(sum)
        })
    }),
    case("planted_lost_input", |draw| {
        draw.len += 1;
        call(draw.items::<u32>()?, |mut x| {
            flip(&mut x, 0).threads(1).launch()?;
            x.iter().sum()
        })
    }),
    case("planted_leak", |draw| {
        call(draw.items::<u32>()?, |x| x.iter().sum().map(mem::forget))
    }),
    case("planted_hang", |_| {
        loop {
            thread::park();
        }
    }),
    case("planted_crash", |_| process::exit(3)),
];

fn is_under_test(draw: &Draw) -> bool {
    draw.device.kind() != DeviceKind::Cpu
}

#[kernel]
fn flip(items: &mut [u32], at: usize) {
    items[at] ^= 1;
}

#[kernel]
fn race(out: &mut [u32]) {
    let (shared, thread) = (block::shared::<u32>(64), block::thread_index());
    shared[thread] = thread as u32;
    if shared[63 - thread] == out[0] {
        out[0] = 0;
    }
}
