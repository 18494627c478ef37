//! Routing on the CPU device.

use super::{Gate, MOST_EXPERTS, Norm, Router, group_merit};
use crate::{matrix::Logits, vectorized};
use rayon::prelude::*;
use std::cmp::Reverse;
use warpkit::{Result, prelude::*};

pub fn route(
    router: Router,
    logits: Logits,
    bias: Slice<f32>,
    experts: SliceMut<u32>,
    weights: SliceMut<f32>,
) -> Result<()> {
    let (rows, format, count) = (logits.halves.rows, logits.format, logits.width());
    let slices = (logits.halves.items, bias, experts, weights);
    logits
        .stream()
        .run_on_cpu("route", slices, move |(halves, bias, experts, weights)| {
            let outputs = (
                experts.par_chunks_mut(router.top_k),
                weights.par_chunks_mut(router.top_k),
            );
            outputs
                .into_par_iter()
                .enumerate()
                .with_min_len(16)
                .for_each(|(token, (experts, weights))| {
                    let (halves, logits) =
                        (rows.of(halves, token), &mut [0.0; MOST_EXPERTS][..count]);
                    (0..)
                        .zip(&mut *logits)
                        .for_each(|(at, logit)| *logit = format.read(halves, at));
                    vectorized(
                        #[inline(always)]
                        || route_token(router, logits, bias, experts, weights),
                    );
                })
        })
}

#[inline(always)]
fn route_token(
    router: Router,
    logits: &[f32],
    bias: &[f32],
    experts: &mut [u32],
    weights: &mut [f32],
) {
    let mut norm = Norm {
        best: logits.iter().copied().fold(f32::NEG_INFINITY, f32::max),
        sum: 0,
    };
    if router.gate == Gate::Softmax {
        for &logit in logits {
            norm.sum += norm.term(logit);
        }
    }
    let merits = &mut [0; MOST_EXPERTS][..logits.len()];
    for (at, merit) in merits.iter_mut().enumerate() {
        *merit = router.merit(logits[at], bias.get(at).copied(), norm);
    }
    if router.kept_groups < router.groups {
        drop_groups(router, merits, !bias.is_empty());
    }
    let mut sum = 0.0;
    for (expert, gate) in experts.iter_mut().zip(&mut *weights) {
        let at = best_of(merits);
        (*expert, *gate, merits[at]) = (at as u32, router.gate_of(logits[at], norm), 0);
        sum += *gate;
    }
    weights
        .iter_mut()
        .for_each(|it| *it = router.weight(*it, sum));
}

#[inline(always)]
fn best_of(merits: &[u32]) -> usize {
    let best = merits.iter().copied().fold(0, u32::max);
    merits.iter().position(|&it| it == best).unwrap_or(0)
}

fn drop_groups(router: Router, merits: &mut [u32], has_bias: bool) {
    let (size, ranking) = (
        merits.len() / router.groups,
        &mut [(Reverse(0), 0); warp::SIZE][..router.groups],
    );
    for (at, group) in merits.chunks(size).enumerate() {
        let (first, second) = (group.iter()).fold((0, 0), |(first, second), &it| {
            (it.max(first), it.min(first).max(second))
        });
        ranking[at] = (Reverse(group_merit(first, second, has_bias)), at);
    }
    ranking.sort_unstable();
    for (_, at) in &ranking[router.kept_groups..] {
        merits[at * size..][..size].fill(0);
    }
}
