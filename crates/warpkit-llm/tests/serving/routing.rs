//! Expert routing.

use crate::support::*;
use fastrand::Rng;
use warpkit::{Result, prelude::*};
use warpkit_llm::{Gate, Router, dispatch};

fn devices() -> [Device; 3] {
    [cpu().device, tiny(false).device, tiny(true).device]
}

fn route<T: Rounded>(
    device: &Device,
    router: Router,
    top_k: usize,
    rows: &[Vec<f32>],
    bias: &[f32],
) -> Result<Vec<(u32, f32)>> {
    let (count, width) = (rows.len(), rows[0].len());
    let padded = rows.iter().flat_map(|it| it.iter().chain(&[f32::NAN]));
    let (logits, bias) = (
        device.upload(&Vec::from_iter(padded.map(|&it| T::round(it))))?,
        device.upload(bias)?,
    );
    let (mut experts, mut weights) = (device.zeros(count * top_k)?, device.zeros(count * top_k)?);
    let logits = logits.view_with_strides([count, width], [width + 1, 1])?;
    router.route(
        logits,
        (!bias.is_empty()).then(|| bias.as_slice()),
        &mut experts,
        &mut weights,
    )?;
    Ok(experts
        .to_vec()?
        .into_iter()
        .zip(weights.to_vec()?)
        .collect())
}

#[derive(Clone, Copy, Debug)]
struct Model {
    gate: Gate,
    experts: usize,
    top_k: usize,
    groups: (usize, usize),
    has_bias: bool,
    scale: Option<f32>,
}

/// The indices of `scores`, best first.
fn ranking(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].partial_cmp(&scores[a]).unwrap());
    order
}

fn reference(model: Model, logits: &[f32], bias: &[f32]) -> Vec<(u32, f64)> {
    let powers = logits.iter().map(|&it| f64::from(it).exp());
    let total: f64 = powers.clone().sum();
    let gates: Vec<_> = powers
        .map(|it| {
            it / if model.gate == Gate::Softmax {
                total
            } else {
                1.0 + it
            }
        })
        .collect();
    let merits: Vec<_> = (0..gates.len())
        .map(|at| gates[at] + bias.get(at).map_or(0.0, |&it| it.into()))
        .collect();
    let (size, counted) = (
        model.experts / model.groups.0,
        1 + usize::from(model.has_bias),
    );
    let of_groups = merits.chunks(size).map(|group| {
        ranking(group)
            .iter()
            .take(counted)
            .map(|&at| group[at])
            .sum()
    });
    let kept = &ranking(&Vec::from_iter(of_groups))[..model.groups.1];
    let chosen: Vec<_> = ranking(&merits)
        .into_iter()
        .filter(|at| kept.contains(&(at / size)))
        .take(model.top_k)
        .collect();
    let factor = model.scale.map_or(1.0, |it| {
        f64::from(it) / chosen.iter().map(|&at| gates[at]).sum::<f64>()
    });
    chosen
        .into_iter()
        .map(|at| (at as u32, gates[at] * factor))
        .collect()
}

fn check<T: Rounded>(model: Model) -> Result<()> {
    let rng = &mut Rng::with_seed(model.experts as u64);
    let rows: Vec<Vec<_>> = (0..13)
        .map(|_| {
            normal(rng, model.experts, 1.5)
                .into_iter()
                .map(|it| T::round(it).widen())
                .collect()
        })
        .collect();
    let bias = normal(rng, model.experts * usize::from(model.has_bias), 0.1);
    let router = Router::new(model.gate, model.top_k).grouped(model.groups.0, model.groups.1);
    let router = model
        .scale
        .map_or(router, |it| router.renormalized().scaled(it));
    let [on_cpu, others @ ..] =
        devices().map(|it| route::<T>(&it, router, model.top_k, &rows, &bias).unwrap());
    for (found, expected) in on_cpu
        .iter()
        .zip(rows.iter().flat_map(|it| reference(model, it, &bias)))
    {
        assert!(
            found.0 == expected.0 && (f64::from(found.1) / expected.1 - 1.0).abs() < 2e-6,
            "{found:?}, {expected:?}, {model:?}"
        );
    }
    assert!(others.iter().all(|it| *it == on_cpu), "{model:?}");
    Ok(())
}

#[test]
fn routes_as_the_reference_does() -> Result<()> {
    let small = Model {
        gate: Gate::Softmax,
        experts: 8,
        top_k: 2,
        groups: (1, 1),
        has_bias: false,
        scale: Some(1.0),
    };
    let large = Model {
        gate: Gate::Sigmoid,
        experts: 256,
        top_k: 8,
        groups: (8, 4),
        has_bias: true,
        scale: Some(2.5),
    };
    check::<f32>(small)?;
    check::<f32>(Model {
        experts: 1,
        top_k: 1,
        ..small
    })?;
    check::<f32>(Model {
        experts: 32,
        top_k: 32,
        has_bias: true,
        scale: None,
        ..small
    })?;
    check::<f32>(Model {
        experts: 32,
        groups: (32, 9),
        ..large
    })?;
    check::<f16>(Model {
        experts: 60,
        top_k: 6,
        groups: (5, 3),
        scale: None,
        ..small
    })?;
    check::<bf16>(large)?;
    check::<bf16>(Model {
        groups: (1, 1),
        has_bias: false,
        ..large
    })
}

#[test]
fn experts_are_distinct_whatever_the_logits() -> Result<()> {
    let mut mixed = vec![0.0; 256];
    (mixed[200], mixed[100], mixed[0]) = (-f32::NAN, f32::INFINITY, f32::NEG_INFINITY);
    let rows = [
        vec![f32::NAN; 256],
        vec![f32::NEG_INFINITY; 256],
        vec![f32::INFINITY; 256],
        mixed,
    ];
    for device in devices() {
        for gate in [Gate::Softmax, Gate::Sigmoid] {
            let experts = |router, bias: &[f32]| {
                route::<bf16>(&device, router, 8, &rows, bias)
                    .map(|it| Vec::from_iter(it.iter().map(|it| it.0)))
            };
            let plain = experts(Router::new(gate, 8), &[])?;
            assert!(plain[..24].iter().copied().eq((0..8).cycle().take(24)));
            assert_eq!(plain[24..], [200, 100, 1, 2, 3, 4, 5, 6]);
            for row in experts(Router::new(gate, 8).grouped(32, 1), &[0.5; 256])?.chunks(8) {
                let set = std::collections::BTreeSet::from_iter(row.iter().filter(|&&it| it < 256));
                assert_eq!(set.len(), 8, "{row:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn dispatch_is_stable() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for (len, count) in [(0, 3), (1, 1), (700, 1024), (3000, 7)] {
        let experts: Vec<_> = (0..len)
            .map(|at| {
                if at % 50 == 9 {
                    u32::MAX
                } else {
                    rng.u32(..count)
                }
            })
            .collect();
        let mut expected: Vec<_> = (0..len as u32).collect();
        expected.sort_by_key(|&at| experts[at as usize]);
        let starts: Vec<_> = (0..=count)
            .map(|it| experts.iter().filter(|&&expert| expert < it).count() as u32)
            .collect();
        for device in &devices()[..2] {
            let (input, mut order, mut offsets) = (
                device.upload(&experts)?,
                device.zeros(len)?,
                device.zeros(starts.len())?,
            );
            device
                .default_stream()
                .capture(|| dispatch(&input, &mut order, &mut offsets))?
                .launch()?;
            assert_eq!(
                (order.to_vec()?, offsets.to_vec()?),
                (expected.clone(), starts.clone())
            );
        }
    }
    Ok(())
}

#[test]
fn impossible_routers_are_refused() {
    let refusal = |router, width| {
        route::<f32>(&Device::cpu(), router, 4, &[vec![0.0; width]], &[])
            .unwrap_err()
            .to_string()
    };
    let router = Router::new(Gate::Softmax, 4);
    assert_eq!(
        refusal(router, 3),
        "experts for each token: 4 is not from 1 to 3"
    );
    assert_eq!(refusal(router, 1025), "experts: 1025 is not from 1 to 1024");
    assert_eq!(
        refusal(router.grouped(4, 1), 8),
        "experts for each token: 4 is not from 1 to 2"
    );
    assert_eq!(
        refusal(router.grouped(3, 2), 8),
        "experts left over from equal groups: found 2, but expected 0"
    );
    assert_eq!(
        refusal(Router::new(Gate::Softmax, 2), 8),
        "chosen experts: found 4, but expected 2"
    );
}
