//! Times the calls of a decoding step on real logits, which `scripts/make_logits.py` writes.
//!
//! Usage: `step_times FILE [ROWS]...`. Each time is in microseconds, within a replayed graph.

use warpkit::{DeviceKind, Result, prelude::*, random::Rng};
use warpkit_llm::{Batch, Gate, Logprobs, Router, Sampler, Verified, dispatch};

const VOCABULARY: usize = 50_257;
const HISTORY: usize = 1000;
const DRAFTS: usize = 3;

fn time(device: &Device, name: &str, mut call: impl FnMut() -> Result<()>) -> Result<()> {
    let (stream, calls) = (
        device.default_stream(),
        if matches!(device.kind(), DeviceKind::Cuda(_)) {
            20
        } else {
            1
        },
    );
    call()?;
    let graph = stream.capture(|| (0..calls).try_for_each(|_| call()))?;
    let replay = |_| graph.launch().and_then(|()| stream.time(|| graph.launch()));
    let mut times = (0..5).map(replay).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!("{name:<36}{:>10.1}", (times[2] / calls).as_secs_f64() * 1e6);
    Ok(())
}

/// The first `count` of `rows`, over again if there are too few.
fn repeated(device: &Device, rows: &[f32], count: usize) -> Result<Buffer<f32>> {
    let (rows, len) = (device.upload(rows)?, rows.len());
    device
        .range(0..count * VOCABULARY)
        .map(op!(|at: usize| rows[at % len]))
        .collect()
}

fn time_sampling(device: &Device, real: &[f32], rows: usize) -> Result<()> {
    let floats = |value: f32| device.upload(&vec![value; rows]);
    let counts = |value: usize| device.upload(&vec![value as u32; rows]);
    let (logits, seeds) = (
        repeated(device, real, rows * (DRAFTS + 1))?,
        device.upload(&Vec::from_iter(0..rows as u64))?,
    );
    let (zero, cool, usual, wide, fifty) = (
        floats(0.0)?,
        floats(0.8)?,
        floats(0.9)?,
        floats(0.95)?,
        counts(50)?,
    );
    let plain = Batch::new(logits.view([rows, VOCABULARY])?, &seeds, &seeds)?;
    let nucleus = plain.temperature(&cool)?.top_p(&usual)?;
    let both = nucleus.top_k(&fifty)?;

    let words = device
        .random(1, rows * HISTORY.max(VOCABULARY.div_ceil(32)))
        .map(op!(|mut rng: Rng| rng.next_u32()))
        .collect()?;
    let ids = words
        .iter()
        .map(op!(|word: u32| (word % VOCABULARY as u32) as i32))
        .collect()?;
    let (prompt_lens, lens) = (counts(HISTORY / 2)?, counts(HISTORY)?);
    let masked = both.mask(words.view([rows, VOCABULARY.div_ceil(32)])?)?;
    let penalized = both
        .history(ids.view([rows, HISTORY])?, &prompt_lens, &lens)?
        .presence_penalty(&cool)?;

    let (mut sampler, mut tokens, mut statuses) =
        (Sampler::default(), device.zeros(rows)?, device.zeros(rows)?);
    for (name, batch) in [
        ("greedy", plain.temperature(&zero)?),
        ("no filter", plain),
        ("top-p 0.9 at 0.8", nucleus),
        ("top-p 0.95 at 1", plain.top_p(&wide)?),
        ("top-k 50, top-p 0.9 at 0.8", both),
        ("  with a mask", masked),
        ("  with penalties", penalized),
    ] {
        time(device, name, || {
            sampler.sample(&batch, &mut tokens, &mut statuses)
        })?;
    }

    let (mut logprobs, mut ranks) = (floats(0.0)?, counts(0)?);
    let (mut top, mut top_logprobs) = (device.zeros(20 * rows)?, device.zeros(20 * rows)?);
    time(device, "  with 20 raw log-probabilities", || {
        let out = Logprobs::raw(&mut logprobs, &mut ranks).top(20, &mut top, &mut top_logprobs);
        sampler.sample_with_logprobs(&both, &mut tokens, &mut statuses, out)
    })?;

    let chains = Batch::new(
        logits.view([rows * (DRAFTS + 1), VOCABULARY])?,
        &seeds,
        &seeds,
    )?;
    let chains = chains.temperature(&cool)?.top_k(&fifty)?.top_p(&usual)?;
    let uniform = device.upload(&vec![1.0 / VOCABULARY as f32; VOCABULARY])?;
    let (drafts, probabilities) = (
        ids.view([rows, DRAFTS])?,
        uniform.view_with_strides([rows * DRAFTS, VOCABULARY], [0, 1])?,
    );
    time(device, "  verifying 3 drafts", || {
        let out = Verified::new(
            top.slice_mut(..rows * (DRAFTS + 1)),
            &mut ranks,
            &mut statuses,
        );
        sampler.verify(&chains, drafts, Some(probabilities), out)
    })
}

fn time_routing(device: &Device, real: &[f32], rows: usize) -> Result<()> {
    let (logits, bias) = (
        repeated(device, real, (rows * 256).div_ceil(VOCABULARY))?,
        device.zeros(256)?,
    );
    let (mut experts, mut weights) = (device.zeros(8 * rows)?, device.zeros(8 * rows)?);
    let (mut order, mut offsets) = (device.zeros(8 * rows)?, device.zeros(257)?);
    let (router, logits) = (
        Router::new(Gate::Softmax, 8).renormalized(),
        logits.view([rows, 256])?,
    );
    time(device, "routing to 8 of 256 experts", || {
        router.route(logits, Some(bias.as_slice()), &mut experts, &mut weights)
    })?;
    time(device, "  and its dispatch", || {
        dispatch(&experts, &mut order, &mut offsets)
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: step_times FILE [ROWS]...")?;
    let bytes = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
    if bytes.is_empty() || !bytes.len().is_multiple_of(4 * VOCABULARY) {
        return Err(format!("{path} is not rows of {VOCABULARY} f32").into());
    }
    let real: Vec<_> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&it| f32::from_le_bytes(it))
        .collect();
    let batches = arguments
        .map(|it| it.parse())
        .collect::<Result<Vec<usize>, _>>()?;
    let device = Device::auto()?;
    for rows in if batches.is_empty() {
        vec![1, 64, 256]
    } else {
        batches
    } {
        println!("\n{rows} rows on {}", device.name());
        time_sampling(&device, &real, rows)?;
        time_routing(&device, &real, rows)?;
    }
    Ok(())
}
