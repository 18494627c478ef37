//! Verifying drafts.

use crate::{reference::*, support::*};
use fastrand::Rng;
use warpkit::Result;
use warpkit_llm::{Order, Status, Verified};

/// A request's rows of the target, its drafts, and the distribution of each draft.
#[derive(Clone)]
struct Chain {
    rows: Vec<Request>,
    drafts: Vec<i32>,
    probabilities: Vec<f32>,
}

fn verify(setup: &Setup, chains: &[Chain]) -> Result<Vec<(Vec<i32>, Status)>> {
    let (device, count, len) = (&setup.device, chains.len(), chains[0].drafts.len());
    let rows: Vec<_> = chains.iter().flat_map(|it| it.rows.clone()).collect();
    let input = Uploaded::<f32>::new(
        device,
        &rows,
        len + 1,
        Padding {
            before: 1,
            between: 0,
        },
    )?;
    let drafts = device.upload(&Vec::from_iter(
        chains.iter().flat_map(|it| it.drafts.clone()),
    ))?;
    let probabilities = device.upload(&Vec::from_iter(
        chains.iter().flat_map(|it| it.probabilities.clone()),
    ))?;
    let probabilities = (!probabilities.is_empty())
        .then(|| probabilities.view([count * len, rows[0].logits.len()]));
    let (mut tokens, mut counts, mut statuses) = (
        device.zeros(rows.len())?,
        device.zeros(count)?,
        device.zeros(count)?,
    );
    let out = Verified::new(&mut tokens, &mut counts, &mut statuses);
    setup.sampler().verify(
        &input.batch()?,
        drafts.view([count, len])?,
        probabilities.transpose()?,
        out,
    )?;

    let without_padding = |(tokens, count): (&[i32], u32)| {
        let (tokens, padding) = tokens.split_at(count as usize);
        assert!(tokens.iter().all(|&it| it >= 0) && padding.iter().all(|&it| it == -1));
        tokens.to_vec()
    };
    Ok(tokens
        .to_vec()?
        .chunks(len + 1)
        .zip(counts.to_vec()?)
        .map(without_padding)
        .zip(statuses.to_vec()?)
        .collect())
}

fn draw(rng: &mut Rng, probabilities: &[f64]) -> i32 {
    let mut rest = rng.f64();
    probabilities
        .iter()
        .position(|it| (rest -= it, rest < 0.0).1)
        .unwrap_or(0) as i32
}

/// A chain whose drafts are drawn from `models`.
fn drafted(rng: &mut Rng, rows: Vec<Request>, models: &[Vec<f64>]) -> Chain {
    let probabilities = models.iter().flatten().map(|&it| it as f32).collect();
    Chain {
        rows,
        drafts: models.iter().map(|it| draw(rng, it)).collect(),
        probabilities,
    }
}

fn softmax(logits: Vec<f32>) -> Vec<f64> {
    Distribution::raw(&request(&*logits)).probabilities(logits.len())
}

#[test]
fn each_device_gives_the_same_chains() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let mut chain = |at: usize| {
        let first = request(normal(rng, 403, 2.0)).varied(rng);
        let rows: Vec<_> = (0..4)
            .map(|_| Request {
                logits: normal(rng, 403, 2.0),
                ..first.clone()
            })
            .collect();
        let near = |row: &Request| {
            let (target, other) = (
                Distribution::of(row, Order::TopKFirst).probabilities(403),
                softmax(first.logits.clone()),
            );
            Vec::from_iter(target.iter().zip(other).map(|(a, b)| 0.7 * a + 0.3 * b))
        };
        let models: Vec<_> = rows[..3].iter().map(near).collect();
        let mut chain = drafted(rng, rows, &models);
        chain.drafts[2] = [chain.drafts[2], chain.drafts[2], -1, 403][at % 4];
        chain
    };
    let chains: Vec<_> = (0..24).map(&mut chain).collect();
    let expected = verify(&cpu(), &chains)?;
    assert!((1..=4).all(|len| expected.iter().any(|it| it.0.len() == len)));
    for setup in [tiny(false), tiny(true)] {
        assert_eq!(verify(&setup, &chains)?, expected, "{setup:?}");
    }
    Ok(())
}

#[test]
fn certain_drafts_give_what_sampling_would() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    let (mut chains, mut expected) = (Vec::new(), Vec::new());
    for right in 0..8 {
        // A negative penalty makes repeats, and so makes the drafts matter to the history.
        let first = request(normal(rng, 61, 1.0)).varied(rng).edited(rng);
        let (mut row, mut rows, mut tokens) = (
            Request {
                penalties: [1.1, -2.0, 0.5],
                ..first
            },
            Vec::new(),
            Vec::new(),
        );
        for _ in 0..4 {
            tokens.extend(cpu().tokens(std::slice::from_ref(&row)));
            rows.push(row.clone());
            (row.logits, row.allowed) = (normal(rng, 61, 1.0), row.clone().edited(rng).allowed);
            row.position += 1;
            row.history.extend(tokens.last());
        }
        let drafts = (0..3)
            .map(|at| (tokens[at] + i32::from(at == right % 4)) % 61)
            .collect();
        chains.push(Chain {
            rows,
            drafts,
            probabilities: Vec::new(),
        });
        expected.push((tokens[..=right % 4].to_vec(), Status::Sampled));
    }
    for setup in [cpu(), tiny(true)] {
        assert_eq!(verify(&setup, &chains)?, expected, "{setup:?}");
    }
    Ok(())
}

#[test]
fn a_zero_draw_rejects_what_the_target_rules_out() -> Result<()> {
    let chain = |first: [f32; 3], second: [f32; 3], draft| Chain {
        rows: [first, second].map(|it| request(it.map(f32::ln))).into(),
        drafts: vec![draft],
        probabilities: vec![0.5, 0.5, 0.0],
    };
    let (target, dead) = ([0.0, 0.25, 0.75], [0.0; 3]);
    let chains = [
        chain(target, dead, 0),
        chain(target, target, 1),
        chain(target, dead, 1),
        chain(dead, target, 1),
    ];
    let expected = [
        (vec![2], Status::Sampled),
        (vec![1, 1], Status::Sampled),
        (vec![], Status::Dead),
        (vec![], Status::Dead),
    ];
    for setup in [cpu(), tiny(false), tiny(true)] {
        assert_eq!(verify(&setup.drawing(0), &chains)?, expected, "{setup:?}");
    }
    Ok(())
}

#[test]
fn chains_pass_a_chi_squared_test_that_a_planted_bias_fails() -> Result<()> {
    let rng = &mut Rng::with_seed(3);
    let rows: Vec<_> = (0..3)
        .map(|_| Request {
            top_k: 6,
            ..request(normal(rng, 8, 0.8))
        })
        .collect();
    let models: Vec<_> = (0..2).map(|_| softmax(normal(rng, 8, 0.8))).collect();
    let mut chain = |seed| {
        drafted(
            rng,
            rows.iter()
                .map(|it| Request { seed, ..it.clone() })
                .collect(),
            &models,
        )
    };
    let mut chains: Vec<_> = (0..5000).map(&mut chain).collect();
    let passes_at = |chains: &[Chain]| -> Result<_> {
        let results = verify(&quick(), chains)?;
        Ok([0, 1, 2].map(|at| {
            let tokens = results
                .iter()
                .filter_map(|it| Some(*it.0.get(at)? as usize));
            passes_chi_squared(
                tokens,
                &Distribution::of(&rows[at], Order::TopKFirst).probabilities(8),
            )
        }))
    };
    assert_eq!(passes_at(&chains)?, [true; 3]);
    // A draft model that understates its probabilities gets too many drafts through.
    chains
        .iter_mut()
        .flat_map(|it| &mut it.probabilities)
        .for_each(|it| *it *= 0.7);
    assert_eq!(passes_at(&chains)?[..2], [false; 2]);
    Ok(())
}
