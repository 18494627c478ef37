//! Graphs, memory and refusals.

use crate::support::*;
use fastrand::Rng;
use warpkit::{Result, prelude::*};
use warpkit_llm::{Batch, Logprobs, Sampler, Verified};

#[test]
fn a_replay_draws_afresh_and_a_warm_call_allocates_nothing() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let rows: Vec<_> = (0..6)
        .map(|_| request(normal(rng, 301, 1.0)).edited(rng))
        .collect();
    let reseeded: Vec<_> = rows
        .iter()
        .map(|it| Request {
            seed: 9,
            ..it.clone()
        })
        .collect();
    let tokens_of = |rows| {
        cpu()
            .answers::<bf16>(rows, Padding::default(), false)
            .map(|it| Vec::from_iter(it.iter().map(|it| it.token)))
    };
    assert_ne!(tokens_of(&rows)?, tokens_of(&reseeded)?);
    for setup in [cpu(), tiny(false)] {
        let (device, stream, mut sampler) = (
            &setup.device,
            setup.device.default_stream(),
            setup.sampler(),
        );
        let mut input = Uploaded::<bf16>::new(device, &rows, 1, Padding::default())?;
        let (mut tokens, mut statuses, mut logprobs, mut ranks) = (
            device.zeros(6)?,
            device.zeros(6)?,
            device.zeros(6)?,
            device.zeros(6)?,
        );
        let (batch, logits) = (input.batch()?, input.logits.to_vec()?);
        let mut step = || {
            sampler.sample_with_logprobs(
                &batch,
                &mut tokens,
                &mut statuses,
                Logprobs::processed(&mut logprobs, &mut ranks),
            )
        };
        step()?;
        let before = stream.allocation_counts().0;
        step()?;
        assert_eq!(stream.allocation_counts().0, before, "{setup:?}");

        let graph = stream.capture(step)?;
        drop(sampler);
        input.seeds.write(&[9; 6])?;
        graph.launch()?;
        assert_eq!(tokens.to_vec()?, tokens_of(&reseeded)?, "{setup:?}");
        assert_eq!(input.logits.to_vec()?, logits);
    }
    Ok(())
}

#[test]
fn an_empty_batch_does_nothing() -> Result<()> {
    for Setup { device, .. } in [cpu(), tiny(false)] {
        let (logits, none) = (device.zeros::<f32>(0)?, device.zeros(0)?);
        let batch = Batch::new(logits.view([0, 5])?, &none, &none)?;
        tiny(false)
            .sampler()
            .sample(&batch, &mut device.zeros(0)?, &mut device.zeros(0)?)?;
        device.wait()?;
    }
    Ok(())
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, message: &str) {
    assert_eq!(
        result.err().map(|it| it.to_string()).as_deref(),
        Some(message)
    );
}

#[test]
fn bad_shapes_are_refused_by_name() -> Result<()> {
    let (device, mut sampler) = (Device::cpu(), Sampler::default());
    let (logits, seeds, words) = (device.zeros::<f32>(80)?, device.zeros(2)?, device.zeros(2)?);
    let new =
        |shape, strides| Batch::new(logits.view_with_strides(shape, strides)?, &seeds, &seeds);
    assert_refused(
        new([2, 0], [0, 1]),
        "tokens in the vocabulary: 0 is not from 1 to 1048576",
    );
    assert_refused(
        new([2, 40], [1, 2]),
        "the stride within a row: found 2, but expected 1",
    );
    let long = device.zeros::<bf16>((1 << 20) + 1)?;
    assert_refused(
        Batch::new(long.view([1, long.len()])?, &seeds, &seeds),
        "tokens in the vocabulary: 1048577 is not from 1 to 1048576",
    );

    let (batch, two) = (new([2, 40], [40, 1])?, logits.slice(..2));
    assert_refused(batch.top_p(&logits), "top_p: found 80, but expected 2");
    assert_refused(
        batch.mask(words.view([2, 1])?),
        "words in a row of the mask: found 1, but expected 2",
    );
    let (mut tokens, mut statuses, mut counts, mut floats) = (
        device.zeros(2)?,
        device.zeros(2)?,
        device.zeros(2)?,
        device.zeros(2)?,
    );
    assert_refused(
        sampler.sample(&batch, tokens.slice_mut(..1), &mut statuses),
        "tokens: found 1, but expected 2",
    );
    assert_refused(
        sampler.sample(&new([1, 40], [40, 1])?, &mut tokens, &mut statuses),
        "rows of logits: found 1, but expected 2",
    );
    assert_refused(
        sampler.sample(&batch.presence_penalty(two)?, &mut tokens, &mut statuses),
        "rows of the history that penalties need: found 0, but expected 2",
    );
    let (mut top, mut top_logprobs) = (device.zeros(66)?, device.zeros(66)?);
    let many = Logprobs::raw(&mut floats, &mut counts).top(33, &mut top, &mut top_logprobs);
    assert_refused(
        sampler.sample_with_logprobs(&batch, &mut tokens, &mut statuses, many),
        "top tokens in a row: 33 is not from 0 to 32",
    );
    let out = Verified::new(&mut tokens, &mut counts, &mut statuses);
    assert_refused(
        sampler.verify(&batch, top.view([2, 1])?, None, out),
        "rows of logits: found 2, but expected 4",
    );
    let foreign = sampler.sample(&batch, &mut Device::simulator().zeros(2)?, &mut statuses);
    assert_refused(foreign, "a call on cpu was given memory of simulator");
    Ok(())
}
