//! Inputs that broke other samplers.

use crate::support::*;
use fastrand::Rng;
use warpkit_llm::{Order, Status};

const INF: f32 = f32::INFINITY;

fn setups() -> [Setup; 3] {
    [cpu(), tiny(false), tiny(true)]
}

fn noise(count: usize, len: usize) -> Vec<Request> {
    let rng = &mut Rng::with_seed(len as u64);
    (0..count)
        .map(|_| request(normal(rng, len, 3.0)).varied(rng))
        .collect()
}

#[test]
fn a_tied_maximum_goes_to_the_lower_id() {
    let rows = [(1.0, 1), (0.0, 0)].map(|(temperature, top_k)| Request {
        temperature,
        top_k,
        ..request([-1.0, -0.0, -3.0, 0.0])
    });
    for setup in setups() {
        assert_eq!(setup.drawing(u64::MAX).tokens(&rows), [1, 1], "{setup:?}");
    }
}

#[test]
fn a_bad_row_is_flagged_alone() {
    let good = noise(2, 301);
    let with = |at: usize, logit: f32| {
        let mut row = good[0].clone();
        row.logits[at] = logit;
        row
    };
    let plain = || request(&*good[0].logits);
    let bad = [
        (request([-INF; 301]), Status::Dead),
        (request([f32::NAN; 301]), Status::Poisoned),
        (with(300, f32::NAN), Status::Poisoned),
        (with(150, -f32::NAN), Status::Poisoned),
        (with(0, INF), Status::Poisoned),
        (
            Request {
                temperature: -1.0,
                ..plain()
            },
            Status::InvalidSetting,
        ),
        (
            Request {
                temperature: INF,
                ..plain()
            },
            Status::InvalidSetting,
        ),
        (
            Request {
                top_p: f32::NAN,
                ..plain()
            },
            Status::InvalidSetting,
        ),
        (
            Request {
                top_p: 1.5,
                ..plain()
            },
            Status::InvalidSetting,
        ),
        (
            Request {
                min_p: -0.1,
                ..plain()
            },
            Status::InvalidSetting,
        ),
    ];
    let mut rows = vec![good[0].clone()];
    rows.extend(bad.iter().map(|it| it.0.clone()).chain([good[1].clone()]));
    let alone = cpu().outcomes(&good, Padding::default());
    let mut expected = vec![alone[0]];
    expected.extend(bad.iter().map(|it| (-1, it.1)).chain([alone[1]]));
    for setup in setups() {
        assert_eq!(
            setup.outcomes(&rows, Padding::default()),
            expected,
            "{setup:?}"
        );
        let flagged = &setup
            .answers::<f32>(&rows, Padding::default(), true)
            .unwrap()[6];
        assert!(
            f32::from_bits(flagged.logprob).is_nan() && flagged.rank == 0 && flagged.top[0].0 == -1
        );
    }
}

#[test]
fn bad_edits_are_flagged_alone() {
    use Status::*;
    let plain = || Request {
        temperature: 0.0,
        history: vec![2],
        ..request([1.0, 2.0, 3.0])
    };
    let (rows, expected): (Vec<_>, Vec<_>) = [
        (
            Request {
                allowed: Some(vec![false; 3]),
                ..plain()
            },
            (-1, Dead),
        ),
        (
            Request {
                allowed: Some(vec![true, false, false]),
                ..request([0.0, f32::NAN, INF])
            },
            (0, Sampled),
        ),
        (
            Request {
                bias: vec![(2, -INF)],
                ..plain()
            },
            (1, Sampled),
        ),
        (
            Request {
                bias: vec![(0, f32::NAN)],
                ..plain()
            },
            (-1, Poisoned),
        ),
        (
            Request {
                bias: vec![(3, 1.0)],
                ..plain()
            },
            (-1, InvalidSetting),
        ),
        (
            Request {
                bias: vec![(1, 1.0), (1, 1.0)],
                ..plain()
            },
            (-1, InvalidSetting),
        ),
        (
            Request {
                history: vec![3],
                penalties: [2.0, 0.0, 0.0],
                ..plain()
            },
            (-1, InvalidSetting),
        ),
        (
            Request {
                prompt_len: 2,
                penalties: [2.0, 0.0, 0.0],
                ..plain()
            },
            (-1, InvalidSetting),
        ),
        (
            Request {
                penalties: [0.0, 0.0, 0.0],
                ..plain()
            },
            (-1, InvalidSetting),
        ),
        (
            Request {
                penalties: [1.0, f32::NAN, 0.0],
                ..plain()
            },
            (-1, InvalidSetting),
        ),
        (
            Request {
                penalties: [2.0, 0.0, 0.0],
                ..plain()
            },
            (1, Sampled),
        ),
    ]
    .into_iter()
    .unzip();
    for setup in [cpu(), tiny(false)] {
        let answers = setup
            .answers::<warpkit::bf16>(&rows, Padding::default(), true)
            .unwrap();
        assert_eq!(
            Vec::from_iter(answers.iter().map(|it| (it.token, it.status))),
            expected,
            "{setup:?}"
        );
        assert!(
            f32::from_bits(answers[1].logprob).is_nan(),
            "raw logits with a NaN have no softmax"
        );
    }
}

#[test]
fn an_extreme_draw_never_takes_a_masked_token() {
    let logits: Vec<_> = (0..901)
        .map(|id| if (200..700).contains(&id) { 0.0 } else { -INF })
        .collect();
    let rows = [(0, 1.0), (600, 1.0), (30, 1.0), (0, 0.5)].map(|(top_k, top_p)| Request {
        top_k,
        top_p,
        ..request(&*logits)
    });
    for setup in setups() {
        assert_eq!(setup.drawing(0).tokens(&rows), [200; 4], "{setup:?}");
        assert_eq!(
            setup.drawing(u64::MAX).tokens(&rows),
            [699, 699, 229, 449],
            "{setup:?}"
        );
    }
}

#[test]
fn extreme_logits_and_temperatures() {
    let row = |temperature: f32, logits: [f32; 3]| Request {
        temperature,
        top_p: 0.99,
        ..request(logits)
    };
    let rows = [
        row(1.0, [f32::MIN, f32::MAX, f32::MIN]),
        row(1.0, [f32::MIN, f32::MIN, -INF]),
        row(1e-45, [1.0, 1.000_001, 0.0]),
        row(f32::MAX, [9.0, -9.0, -INF]),
        row(-0.0, [0.0, 1e-45, -1e-45]),
    ];
    for setup in setups() {
        assert_eq!(setup.drawing(u64::MAX).tokens(&rows), [1; 5], "{setup:?}");
    }
}

#[test]
fn batch_mates_change_no_token() {
    let mut rows = noise(7, 801);
    let expected = cpu().tokens(&rows);
    rows[0].top_k += 5;
    rows.reverse();
    for setup in setups() {
        assert!(
            setup.tokens(&rows)[..6].iter().rev().eq(&expected[1..]),
            "{setup:?}"
        );
        assert_eq!(setup.tokens(&rows[..1]), expected[6..], "{setup:?}");
    }
}

#[test]
fn sentinels_turn_filters_off() {
    let mut logits = vec![-INF; 32_000];
    logits[31_337] = 0.0;
    let rows = [Request {
        top_k: 1 << 30,
        top_p: 1.0,
        ..request(logits)
    }];
    for setup in [cpu(), tiny(false)] {
        assert_eq!(setup.tokens(&rows), [31_337], "{setup:?}");
    }
}

#[test]
fn the_order_of_filters_is_a_choice() {
    let row = Request {
        top_k: 2,
        top_p: 0.5,
        ..request([0.4, 0.3, 0.2, 0.1].map(f32::ln))
    };
    let rows = [
        row.clone(),
        Request {
            temperature: 9.0,
            top_k: 0,
            top_p: 0.65,
            ..row
        },
    ];
    for setup in setups() {
        let last_kept = |order| setup.in_order(order).drawing(u64::MAX).tokens(&rows);
        assert_eq!(last_kept(Order::TopKFirst), [0, 2], "{setup:?}");
        assert_eq!(last_kept(Order::Joint), [1, 2], "{setup:?}");
        assert_eq!(last_kept(Order::TemperatureLast), [0, 1], "{setup:?}");
    }
}

fn check_padded_rows(setup: &Setup, count: usize) {
    let (rng, logits) = (
        &mut Rng::with_seed(6),
        noise(1, 100_278 + count).remove(0).logits,
    );
    let rows: Vec<_> = (0..count)
        .map(|at| request(&logits[at..][..100_278]).varied(rng))
        .collect();
    let padded = setup.outcomes(
        &rows,
        Padding {
            before: 0,
            between: 10,
        },
    );
    assert_eq!(padded, setup.outcomes(&rows, Padding::default()));
    assert!(padded.iter().all(|it| it.1 == Status::Sampled));
}

#[test]
fn padded_rows_are_as_if_contiguous() {
    check_padded_rows(&tiny(false), 2);
}

#[test]
#[ignore = "needs a GPU"]
fn a_batch_of_padded_rows_is_as_if_contiguous() {
    check_padded_rows(&usual(), 192);
}
