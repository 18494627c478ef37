//! Instructions that a group of lanes runs together.

use super::Executor;
use crate::{
    decode::Collective,
    lanes::{Lanes, Row},
};
use warpkit_ir::{Op, Shuffle, WARP, evaluate};

/// What a shuffle reads from an absent lane. Zero would pass for the identity of a sum.
const GARBAGE: u64 = 0xDEAD_BEEF;

impl Executor<'_, '_> {
    /// `lanes` are all that live in their groups of `width`.
    pub(super) fn collective(&mut self, collective: Collective, lanes: Lanes, width: usize) {
        let registers = &self.registers;
        let in_group = |set: Lanes, lane: usize| {
            u64::from(set.0 >> (lane & !(width - 1)) & Lanes::first(width).0)
        };
        let (out, values) = match collective {
            Collective::Barrier => {
                return self.ledger.order.pass_warp_barrier(
                    self.threads.warp,
                    lanes,
                    width,
                    self.times,
                );
            }
            Collective::Shuffle {
                out,
                mode,
                value,
                by,
            } => (
                out,
                shuffle(mode, registers[value], &registers[by], lanes, width),
            ),
            Collective::Ballot { out, vote } => {
                let votes = registers[vote].votes() & lanes;
                match width {
                    WARP => (out, Row::splat(votes.0.into())),
                    _ => (out, Row::from_fn(|lane| in_group(votes, lane))),
                }
            }
            Collective::Match { out, value } => {
                let values = &registers[value].0;
                let peers = |lane: usize| lanes.such_that(|other| values[other] == values[lane]);
                (out, Row::from_fn(|lane| in_group(peers(lane), lane)))
            }
            Collective::Reduce { out, op, ty, value } => {
                let values = lanes.map(|lane| registers[value].0[lane]);
                let total = match op {
                    Op::Add => Some(values.sum::<u64>() & ty.mask()),
                    _ => values.reduce(|a, b| evaluate(op, ty, ty, [a, b, 0])),
                };
                (out, Row::splat(total.unwrap_or(0)))
            }
        };
        let only = (lanes != self.warp.living()).then_some(lanes);
        self.registers.assign(out, &values, only);
    }
}

fn shuffle(mode: Shuffle, mut values: Row, by: &Row, lanes: Lanes, width: usize) -> Row {
    for absent in Lanes::ALL - lanes {
        values.0[absent] = GARBAGE;
    }
    let last = width - 1;
    match mode {
        Shuffle::Index => permute(&values, by, width, |lane, by| lane & !last | by & last),
        Shuffle::Up => permute(&values, by, width, usize::wrapping_sub),
        Shuffle::Down => permute(&values, by, width, |lane, by| lane + by),
        Shuffle::Xor => permute(&values, by, width, |lane, by| lane ^ by & last),
    }
}

#[inline(always)]
fn permute(values: &Row, by: &Row, width: usize, source: impl Fn(usize, usize) -> usize) -> Row {
    Row::from_fn(|lane| {
        let source = source(lane, by.0[lane] as usize % WARP);
        values.0[if source ^ lane < width {
            source % WARP
        } else {
            lane
        }]
    })
}
