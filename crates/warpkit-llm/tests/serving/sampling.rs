//! The sampler against the reference, and each device against the CPU.

use crate::{reference::*, support::*};
use fastrand::Rng;
use warpkit::{Result, prelude::*};
use warpkit_llm::Order;

/// Checks the CPU's answers against the reference, and the others' against those, bit for bit.
fn check<T: Rounded>(
    setups: &[Setup],
    rows: &[Request],
    order: Order,
    padding: Padding,
    is_raw: bool,
) -> Result<()> {
    let expected = cpu().in_order(order).answers::<T>(rows, padding, is_raw)?;
    let settings = |at: usize| Request {
        logits: Vec::new(),
        allowed: None,
        ..rows[at].clone()
    };
    for (at, (row, answer)) in rows.iter().zip(&expected).enumerate() {
        let rounded = Request {
            logits: row.logits.iter().map(|&it| T::round(it).widen()).collect(),
            ..row.clone()
        };
        assert!(
            allows(&rounded, order, is_raw, answer),
            "row {at}, {order:?}, {:?}: {answer:?}",
            settings(at)
        );
    }
    for setup in setups.iter().map(|it| it.in_order(order)) {
        for (at, answer) in setup
            .answers::<T>(rows, padding, is_raw)?
            .iter()
            .enumerate()
        {
            assert_eq!(
                answer,
                &expected[at],
                "row {at} on {setup:?}, {:?}",
                settings(at)
            );
        }
    }
    Ok(())
}

/// Peaked, flat, tied, sorted, tightly clustered and mostly masked rows, in turn.
fn shaped(rng: &mut Rng, at: usize, len: usize) -> Vec<f32> {
    let mut logits = normal(rng, len, 3.0);
    match at % 9 {
        0 | 1 => {}
        2 => logits.iter_mut().for_each(|it| *it *= 0.1),
        3 => logits.iter_mut().for_each(|it| *it = (*it * 0.3).round()),
        4 => logits.fill(-2.5),
        5 => logits.sort_by(|a, b| b.total_cmp(a)),
        6 => logits.iter_mut().for_each(|it| *it = 9.0 + *it * 1e-6),
        7 => logits[1..]
            .iter_mut()
            .filter(|it| **it < 5.0)
            .for_each(|it| *it = pick(rng, [f32::NEG_INFINITY, -6e4])),
        _ => logits[rng.usize(..len)] = 14.0,
    }
    logits
}

fn varied(rng: &mut Rng, count: usize, len: usize) -> Vec<Request> {
    (0..count)
        .map(|at| request(shaped(rng, at, len)).varied(rng))
        .collect()
}

const ASKEW: Padding = Padding {
    before: 3,
    between: 2,
};

#[test]
fn any_settings_in_each_order() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for order in ORDERS {
        let rows = varied(rng, 45, 1501);
        check::<f32>(
            &[tiny(false), tiny(true)],
            &rows,
            order,
            ASKEW,
            order == Order::Joint,
        )?;
    }
    Ok(())
}

#[test]
fn masks_bias_and_penalties() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    for (order, is_raw) in ORDERS.into_iter().zip([false, true, false]) {
        let rows: Vec<_> = varied(rng, 18, 1003)
            .into_iter()
            .map(|it| it.edited(rng))
            .collect();
        check::<bf16>(&[tiny(false)], &rows, order, ASKEW, is_raw)?;
    }
    let rows: Vec<_> = varied(rng, 9, 1000)
        .into_iter()
        .map(|it| it.edited(rng))
        .collect();
    check::<f16>(
        &[tiny(true)],
        &rows,
        Order::TopKFirst,
        Padding::default(),
        false,
    )
}

#[test]
fn vocabularies_of_a_few_vectors() -> Result<()> {
    let rng = &mut Rng::with_seed(3);
    for len in [1, 2, 7, 8, 9, 31, 33, 257] {
        check::<bf16>(
            &[tiny(false)],
            &varied(rng, 9, len),
            Order::TopKFirst,
            ASKEW,
            len % 2 == 0,
        )?;
    }
    Ok(())
}

#[test]
fn real_logits() -> Result<()> {
    let bytes = include_bytes!("../data/distilgpt2.f32").as_chunks().0;
    let logits: Vec<_> = bytes.iter().map(|&it| f32::from_le_bytes(it)).collect();
    let settings = [(1.3, 0, 0.95), (0.8, 0, 0.9), (0.8, 50, 0.9), (1.0, 0, 1.0)];
    let row = |(logits, (temperature, top_k, top_p)): (&[f32], _)| Request {
        temperature,
        top_k,
        top_p,
        seed: 5,
        ..request(logits)
    };
    let rows: Vec<_> = logits.chunks(50_257).zip(settings).map(row).collect();
    check::<f32>(
        &[usual()],
        &rows,
        Order::TopKFirst,
        Padding::default(),
        false,
    )
}

#[test]
#[ignore = "needs a GPU"]
fn full_vocabularies_and_batches() -> Result<()> {
    let rng = &mut Rng::with_seed(4);
    for (count, len) in [(9, 128_256), (2, 1 << 20), (300, 5_001), (100, 32_000)] {
        let (rows, padding) = (varied(rng, count, len), Padding::default());
        let expected = cpu().answers::<bf16>(&rows, padding, false)?;
        assert!(
            usual().answers::<bf16>(&rows, padding, false)? == expected,
            "{count} rows of {len}"
        );
    }
    Ok(())
}

/// With logits that fall, the greatest draw gives the last token that is kept.
#[test]
fn a_nucleus_of_any_size_is_exact() {
    let logits: Vec<_> = (0..3000).map(|at| at as f32 * -1e-3).collect();
    let rows = [0.001, 0.01, 0.1, 0.5, 0.9, 0.999].map(|top_p| Request {
        top_p,
        ..request(&*logits)
    });
    for setup in [cpu(), tiny(false), tiny(true)] {
        for (row, last) in rows.iter().zip(setup.drawing(u64::MAX).tokens(&rows)) {
            let sizes = Distribution::all_of(row, setup.order)
                .into_iter()
                .map(|it| it.0.len());
            assert!(
                Vec::from_iter(sizes).contains(&(last as usize + 1)),
                "{} on {setup:?}",
                row.top_p
            );
        }
    }
}

#[test]
fn draws_pass_a_chi_squared_test_that_a_planted_bias_fails() {
    let logits = normal(&mut Rng::with_seed(5), 16, 1.0);
    for (order, top_k, top_p) in [
        (Order::TopKFirst, 0, 1.0),
        (Order::Joint, 12, 0.9),
        (Order::TemperatureLast, 12, 0.9),
    ] {
        let row = Request {
            temperature: 1.2,
            top_k,
            top_p,
            ..request(&*logits)
        };
        let expected = Distribution::of(&row, order);
        let passes = |row: &Request| {
            let rows: Vec<_> = (0..6000)
                .map(|at| Request {
                    seed: at % 60,
                    position: at / 60,
                    ..row.clone()
                })
                .collect();
            let tokens = quick().in_order(order).tokens(&rows).into_iter();
            passes_chi_squared(
                tokens.map(|it| it as usize),
                &expected.probabilities(logits.len()),
            )
        };
        assert!(passes(&row), "{order:?}");
        let mut biased = row.clone();
        biased.logits[expected.0[0].0] += 0.3;
        assert!(!passes(&biased), "{order:?}");
    }
}
