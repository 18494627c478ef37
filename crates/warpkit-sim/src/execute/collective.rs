//! Instructions that a warp runs together.

use super::Executor;
use crate::{
    decode::Collective,
    lanes::{Lanes, Row},
};
use warpkit_ir::{Shuffle, WARP};

/// What a shuffle reads from an absent lane. Zero would pass for the identity of a sum.
const GARBAGE: u64 = 0xDEAD_BEEF;

impl Executor<'_, '_> {
    /// `lanes` are all that live, so whole rows may be written.
    pub(super) fn collective(&mut self, collective: Collective, lanes: Lanes) {
        let registers = &mut self.registers;
        match collective {
            Collective::Barrier => self.shared.pass_warp_barrier(self.threads.warp),
            Collective::Shuffle {
                out,
                mode,
                value,
                by,
            } => registers[out] = shuffle(mode, registers[value], &registers[by], lanes),
            Collective::Ballot { out, vote } => {
                let votes = registers[vote].votes() & lanes;
                registers[out] = Row::splat(votes.0.into());
            }
            Collective::Sum { out, value } => {
                let values = lanes.map(|lane| registers[value].0[lane] as u32);
                registers[out] = Row::splat(values.fold(0, u32::wrapping_add).into());
            }
        }
    }
}

fn shuffle(mode: Shuffle, mut values: Row, by: &Row, lanes: Lanes) -> Row {
    for absent in Lanes::ALL - lanes {
        values.0[absent] = GARBAGE;
    }
    match mode {
        Shuffle::Index => permute(&values, by, |_, by| by),
        Shuffle::Up => permute(&values, by, usize::wrapping_sub),
        Shuffle::Down => permute(&values, by, |lane, by| lane + by),
        Shuffle::Xor => permute(&values, by, |lane, by| lane ^ by),
    }
}

#[inline(always)]
fn permute(values: &Row, by: &Row, source: impl Fn(usize, usize) -> usize) -> Row {
    Row::from_fn(|lane| {
        let source = source(lane, by.0[lane] as usize % WARP);
        values.0[if source < WARP { source } else { lane }]
    })
}
