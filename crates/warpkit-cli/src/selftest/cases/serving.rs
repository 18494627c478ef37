//! Sampling, speculative decoding and expert routing.

use super::{Case, case};
use crate::selftest::{
    call::{Array, Built, call},
    draw::Draw,
    samples::Sample,
};
use fastrand::Rng;
use warpkit::{Result, prelude::*};
use warpkit_llm::{Batch, Gate, Logit, Logprobs, Order, Router, Sampler, Verified, dispatch};

pub const CASES: &[Case] = &[
    case("sample_f32", |draw| sample(draw, |logit| logit)),
    case("sample_bf16", |draw| sample(draw, bf16::from_f32)),
    case("sample_edited_logprobs_f32", sample_edited),
    case("verify_bf16", verify),
    case("route_f32", route),
    case("dispatch", |draw| {
        let count = draw.up_to(1024);
        let out = (draw.output(draw.len)?, draw.output(count + 1)?);
        call((draw.indices(count + 1)?, out), |(experts, out)| {
            dispatch(&experts, out.0, out.1)
        })
    }),
];

/// Each size of vocabulary and of batch compiles for seconds, so there are few.
fn batch_shape(draw: &mut Draw) -> [usize; 2] {
    let width = match draw.len {
        ..4_000 => draw.len.clamp(1, 1_000),
        4_000..128_256 => draw.len.min(32_000),
        _ => [50_257, 128_256][draw.rng.usize(..2)],
    };
    [(draw.len / width).max(1), width]
}

/// Rows that are flat or peaked, at times full of ties. If `may_be_bad`, some are dead or poisoned.
fn logits<T: Sample>(
    draw: &mut Draw,
    [rows, width]: [usize; 2],
    may_be_bad: bool,
    round: fn(f32) -> T,
) -> Result<Array<T>> {
    draw.input(rows * width, &|rng| {
        let mut all = Vec::with_capacity(rows * width);
        for _ in 0..rows {
            let (sigma, is_tied) = (pick(rng, &[0.0, 0.1, 1.0, 3.0, 3.0, 9.0]), rng.u8(..4) == 0);
            let mut logit = || 2.0 * sigma * (rng.f32() + rng.f32() + rng.f32() - 1.5);
            let row = (0..width).map(|_| if is_tied { logit().round() } else { logit() });
            all.extend(row.map(round));
            let row = all.len() - width..;
            match rng.u8(..24) {
                0 if may_be_bad => all[row].fill(round(f32::NEG_INFINITY)),
                1 if may_be_bad => all[row][rng.usize(..width)] = round(f32::NAN),
                _ => {}
            }
        }
        all
    })
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn sampler(draw: &mut Draw) -> Sampler {
    let orders = [Order::TopKFirst, Order::Joint, Order::TemperatureLast];
    Sampler::new(pick(&mut draw.rng, &orders))
}

/// Seeds with positions, temperatures, top-k, and top-p with min-p.
type Settings<A, B, C> = ((A, A), B, C, (B, B));

fn settings(
    draw: &mut Draw,
    requests: usize,
) -> Result<Settings<Array<u64>, Array<f32>, Array<u32>>> {
    let seeds = draw.each(requests, &|rng| rng.u64(..))?;
    let positions = draw.each(requests, &|rng| rng.u64(..1 << 40))?;
    let mut shares = |choices: &[f32]| draw.each(requests, &|rng| pick(rng, choices));
    let temperatures = shares(&[0.0, 0.3, 0.8, 1.0, 1.7])?;
    let cuts = (shares(&[1.0, 0.99, 0.9, 0.2])?, shares(&[0.0, 0.0, 0.05])?);
    let top_k = draw.each(requests, &|rng| pick(rng, &[0, 0, 1, 50, 3_000]))?;
    Ok(((seeds, positions), temperatures, top_k, cuts))
}

fn batch<'a, T: Logit>(
    logits: &'a SliceMut<T>,
    shape: [usize; 2],
    settings: &'a Settings<SliceMut<u64>, SliceMut<f32>, SliceMut<u32>>,
) -> Result<Batch<'a>> {
    let ((seeds, positions), temperatures, top_k, (top_p, min_p)) = settings;
    let batch = Batch::new(logits.view(shape)?, seeds, positions)?;
    let batch = batch.temperature(temperatures)?.top_k(top_k)?;
    batch.top_p(top_p)?.min_p(min_p)
}

fn sample<T: Sample + Logit>(draw: &mut Draw, round: fn(f32) -> T) -> Built {
    let (shape @ [rows, _], mut sampler) = (batch_shape(draw), sampler(draw));
    let (logits, settings) = (logits(draw, shape, true, round)?, settings(draw, rows)?);
    let arrays = (logits, settings, draw.output(rows)?, draw.output(rows)?);
    call(arrays, move |(logits, settings, tokens, statuses)| {
        sampler.sample(&batch(&logits, shape, &settings)?, tokens, statuses)
    })
}

/// With a mask, a bias, penalties and log-probabilities.
fn sample_edited(draw: &mut Draw) -> Built {
    const HISTORY: usize = 40;
    let (shape @ [rows, width], mut sampler) = (batch_shape(draw), sampler(draw));
    let (words, top, is_raw) = (width.div_ceil(32), draw.up_to(32), draw.rng.bool());
    let (logits, settings) = (logits(draw, shape, true, |it| it)?, settings(draw, rows)?);
    let mask = draw.each(rows * words, &|rng| rng.u32(..) | rng.u32(..))?;
    let mut tokens = |len| draw.each(len, &|rng| rng.i32(0..width as i32));
    let (biased, history) = (tokens(rows)?, tokens(rows * HISTORY)?);
    let amounts = draw.each(rows, &|rng| 0.5 + rng.f32())?;
    let half = HISTORY as u32 / 2;
    let lens = (
        draw.each(rows, &|rng| rng.u32(..half))?,
        draw.each(rows, &|rng| rng.u32(half..=2 * half))?,
    );
    let out = (
        (draw.output(rows)?, draw.output(rows)?),
        (draw.output(rows)?, draw.output(rows)?),
        (draw.output(rows * top)?, draw.output(rows * top)?),
    );
    let edits = (mask, (biased, amounts), history, lens);
    let arrays = (logits, settings, edits, out);
    call(arrays, move |(logits, settings, edits, out)| {
        let (mask, (biased, amounts), history, (prompt_lens, lens)) = &edits;
        let batch = batch(&logits, shape, &settings)?
            .mask(mask.view([rows, words])?)?
            .bias(biased.view([rows, 1])?, amounts.view([rows, 1])?)?
            .history(history.view([rows, HISTORY])?, prompt_lens, lens)?
            .repetition_penalty(amounts)?
            .frequency_penalty(amounts)?
            .presence_penalty(amounts)?;
        let ((tokens, statuses), (logprobs, ranks), (best, best_logprobs)) = out;
        let logprobs = match is_raw {
            true => Logprobs::raw(logprobs, ranks),
            false => Logprobs::processed(logprobs, ranks),
        };
        let logprobs = logprobs.top(top, best, best_logprobs);
        sampler.sample_with_logprobs(&batch, tokens, statuses, logprobs)
    })
}

fn verify(draw: &mut Draw) -> Built {
    let ([rows, width], mut sampler) = (batch_shape(draw), sampler(draw));
    let (chain, has_probabilities) = (draw.up_to(3), draw.rng.u8(..4) > 0);
    let requests = rows.div_ceil(chain + 1);
    let (shape, drafted) = ([requests * (chain + 1), width], requests * chain);
    let logits = logits(draw, shape, true, bf16::from_f32)?;
    let drafts = (
        draw.each(drafted, &|rng| rng.i32(-1..width as i32))?,
        draw.each(drafted * width, &|rng| rng.f32() / width as f32)?,
    );
    let tokens = draw.output(shape[0])?;
    let out = (tokens, draw.output(requests)?, draw.output(requests)?);
    let arrays = (logits, settings(draw, requests)?, drafts, out);
    call(arrays, move |(logits, settings, drafts, out)| {
        let probabilities = drafts.1.view([drafted, width])?;
        sampler.verify(
            &batch(&logits, shape, &settings)?,
            drafts.0.view([requests, chain])?,
            has_probabilities.then_some(probabilities),
            Verified::new(out.0, out.1, out.2),
        )
    })
}

fn route(draw: &mut Draw) -> Built {
    let (experts, k, groups) = pick(&mut draw.rng, &[(8, 2, 1), (60, 4, 1), (256, 8, 8)]);
    let router = match groups {
        1 => Router::new(Gate::Softmax, k),
        _ => Router::new(Gate::Sigmoid, k).grouped(groups, groups / 2),
    };
    let router = pick(&mut draw.rng, &[router, router.renormalized().scaled(2.5)]);
    let (shape @ [tokens, _], has_bias) = ([draw.len.div_ceil(experts), experts], draw.rng.bool());
    let logits = logits(draw, shape, false, |it| it)?;
    let out = (draw.output(tokens * k)?, draw.output(tokens * k)?);
    let arrays = (logits, draw.each(experts, &|rng| rng.f32() / 8.0)?, out);
    call(arrays, move |(logits, bias, out)| {
        let bias = has_bias.then(|| bias.as_slice());
        router.route(logits.view(shape)?, bias, out.0, out.1)
    })
}
