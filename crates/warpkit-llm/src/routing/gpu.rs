//! Routing on a GPU or in the simulator: a warp holds each token's experts in its registers.

use super::{Gate, Norm, Router, group_merit};
use crate::matrix::{Format, Logits, Rows};
use warpkit::{Result, prelude::*};

const WARPS: usize = 4;

pub fn route(
    router: Router,
    logits: Logits,
    bias: Slice<f32>,
    experts: SliceMut<u32>,
    weights: SliceMut<f32>,
) -> Result<()> {
    let (halves, per_lane) = (logits.halves, logits.width().div_ceil(warp::SIZE));
    let kernel = route_tokens(
        halves.items,
        halves.rows,
        bias,
        router,
        experts,
        weights,
        logits.format,
        per_lane,
    );
    kernel
        .blocks(logits.rows().div_ceil(WARPS))
        .threads(WARPS * warp::SIZE)
        .launch()
}

#[kernel]
#[allow(clippy::too_many_arguments)]
fn route_tokens(
    halves: &[u16],
    rows: Rows,
    bias: &[f32],
    router: Router,
    experts: &mut [u32],
    weights: &mut [f32],
    #[constant] format: Format,
    #[constant] per_lane: usize,
) {
    let (token, lane) = (grid::thread_index() / warp::SIZE, warp::lane());
    if token >= rows.count {
        return;
    }
    let (halves, count) = (rows.of(halves, token), rows.width / format.halves());
    let (logits, merits) = (
        registers(f32::NEG_INFINITY, per_lane),
        registers(0, per_lane),
    );
    let mut norm = Norm {
        best: f32::NEG_INFINITY,
        sum: 0,
    };
    #[unroll]
    for at in 0..per_lane {
        if (at + 1 < per_lane) | (expert_at(at) < count) {
            // SAFETY: only a lane's last expert can lie past the row.
            logits[at] = unsafe { format.read_unchecked(halves, expert_at(at)) };
        }
    }
    if router.gate == Gate::Softmax {
        #[unroll]
        for at in 0..per_lane {
            norm.best = norm.best.max(logits[at]);
        }
        norm.best = warp::reduce(norm.best, ops::Max);
        #[unroll]
        for at in 0..per_lane {
            norm.sum += norm.term(logits[at]);
        }
        norm.sum = warp::sum(norm.sum);
    }
    #[unroll]
    for at in 0..per_lane {
        let merit = router.merit(logits[at], bias.get(expert_at(at)).copied(), norm);
        merits[at] = if expert_at(at) < count { merit } else { 0 };
    }
    if router.kept_groups < router.groups {
        drop_groups(router, merits, count as u32, !bias.is_empty());
    }

    let mut mine = 0;
    for rank in 0..router.top_k as u32 {
        let expert = take_best(merits);
        mine = if rank == lane as u32 { expert } else { mine };
    }
    let (gate, mut sum) = (
        router.gate_of(format.read(halves, mine as usize), norm),
        0.0,
    );
    for rank in 0..router.top_k {
        sum += warp::shuffle(gate, rank);
    }
    if lane < router.top_k {
        let at = token * router.top_k + lane;
        (experts[at], weights[at]) = (mine, router.weight(gate, sum));
    }
}

#[device]
fn expert_at(at: usize) -> usize {
    at * warp::SIZE + warp::lane()
}

/// Gives the warp's best expert, and takes it out.
#[device]
fn take_best(merits: &mut [u32]) -> u32 {
    let (mut best, mut first) = (0, u32::MAX);
    #[unroll]
    for at in 0..merits.len() {
        if merits[at] > best {
            (best, first) = (merits[at], expert_at(at) as u32);
        }
    }
    let is_best = best == warp::reduce(best, ops::Max);
    let expert = warp::reduce(if is_best { first } else { u32::MAX }, ops::Min);
    #[unroll]
    for at in 0..merits.len() {
        merits[at] = if expert_at(at) as u32 == expert {
            0
        } else {
            merits[at]
        };
    }
    expert
}

/// Takes out the experts of all but the best groups.
#[device]
fn drop_groups(router: Router, merits: &mut [u32], count: u32, has_bias: bool) {
    let (size, mut of_group) = (count / router.groups as u32, [0]);
    for group in 0..router.groups as u32 {
        let (mut first, mut second) = (0, 0);
        #[unroll]
        for at in 0..merits.len() {
            let merit = if (expert_at(at) as u32).wrapping_sub(group * size) < size {
                merits[at]
            } else {
                0
            };
            (first, second) = (merit.max(first), merit.min(first).max(second));
        }
        let best = warp::reduce(first, ops::Max);
        let has_best = warp::ballot(first == best).trailing_zeros() == warp::lane() as u32;
        let next = warp::reduce(if has_best { second } else { first }, ops::Max);
        if group == warp::lane() as u32 {
            of_group[0] = group_merit(best, next, has_bias);
        }
    }
    let mut kept = 0u32;
    for _ in 0..router.kept_groups {
        kept |= 1 << take_best(&mut of_group);
    }
    #[unroll]
    for at in 0..merits.len() {
        merits[at] *= kept.wrapping_shr(expert_at(at) as u32 / size.max(1)) & 1;
    }
}
