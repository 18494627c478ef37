//! Philox, the generator and its distributions.

use crate::{common::*, statistics::*, support::*};
use std::f64::consts::SQRT_2;
use warpkit::{
    Result,
    num::{Float, erf},
    prelude::*,
    random::{Rng, philox4x32},
};

const SEED: u64 = 0x0123_4567_89ab_cdef;
const DRAWS: usize = 1 << 15;

/// Word `position` of a stream, as the generator's documentation lays it out.
fn word(seed: u64, stream: u64, position: u64) -> u32 {
    let [block, stream, key] =
        [position / 4, stream, seed].map(|it| [it as u32, (it >> 32) as u32]);
    philox4x32([block[0], block[1], stream[0], stream[1]], key)[position as usize % 4]
}

#[test]
fn philox_gives_the_published_answers() {
    let digits_of_pi = (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
    );
    assert_agree(
        &[([0; 4], [0; 2]), digits_of_pi],
        op!(|(counter, key): ([u32; 4], [u32; 2])| philox4x32(counter, key)),
        |input| match input == digits_of_pi {
            true => [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
            false => [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        },
    );
}

#[test]
fn a_generator_reads_its_stream_from_any_position() {
    let positions = Vec::from_iter((0..9).chain((1 << 34) - 5..(1 << 34) + 2));
    assert_agree(
        &pairs(&[0, 1, 1 << 32, u64::MAX], &positions),
        op!(|(stream, position): (u64, u64)| {
            let mut rng = Rng::new(SEED, stream);
            rng.set_position(position);
            let words = (
                rng.next_u32(),
                rng.next_u64(),
                rng.position(),
                rng.next_block(),
            );
            rng.next_u32();
            rng.start_block();
            (words, rng.next_u32())
        }),
        |(stream, at)| {
            let word = |at| word(SEED, stream, at);
            let wide = u64::from(word(at + 1)) | u64::from(word(at + 2)) << 32;
            let start = (at + 3).next_multiple_of(4);
            let block = [0, 1, 2, 3].map(|it| word(start + it));
            ((word(at), wide, at + 3, block), word(start + 8))
        },
    );
}

#[device]
fn floats<T: Float>(rng: &mut Rng) -> [T; 5] {
    let (first, second) = rng.normal_pair::<T>();
    [
        first,
        second,
        rng.normal(),
        rng.uniform(),
        rng.exponential(),
    ]
}

#[test]
fn every_device_draws_the_same_bits() -> Result<()> {
    let draw = op!(|mut rng: Rng| (
        (floats::<f32>(&mut rng), floats::<f64>(&mut rng)),
        (
            rng.range(-3i8..100),
            rng.range(0..3u32 << 30),
            rng.range(i64::MIN..1 << 62)
        ),
    ));
    let expected = Vec::from_iter((0..1_003).map(|at| draw(Rng::new(SEED, at))));
    for setup in setups() {
        let drawn = setup.device.random(SEED, expected.len()).map(draw);
        assert_eq!(drawn.collect()?.to_vec()?, expected, "{setup:?}");
    }
    Ok(())
}

#[test]
fn generators_go_on_from_a_buffer() -> Result<()> {
    for device in devices() {
        let started = device.random(SEED, 100).map(op!(|mut rng: Rng| {
            rng.next_u32();
            rng
        }));
        let waiting = started.collect()?;
        let words = waiting.iter().map(op!(|mut rng: Rng| rng.next_u32()));
        let expected = Vec::from_iter((0..100).map(|at| word(SEED, at, 1)));
        assert_eq!(words.collect()?.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_graph_rereads_a_scalar_seed() -> Result<()> {
    let first_word = op!(|mut rng: Rng| rng.next_u32());
    for device in devices() {
        let (mut seed, stream) = (device.scalar(0u64)?, device.stream()?);
        let graph = stream.capture(|| {
            let words = device.random(&seed, 50).on(&stream).map(first_word);
            Ok((
                words.collect()?,
                device.permutation(&seed, 50).on(&stream).collect()?,
            ))
        })?;
        for value in [3, u64::MAX] {
            seed.set(value)?;
            graph.launch()?;
            let (words, order) = graph.output();
            assert_eq!(
                words.to_vec()?,
                Vec::from_iter((0..50).map(|at| word(value, at, 0)))
            );
            assert_eq!(
                order.to_vec()?,
                device.permutation(value, 50).collect()?.to_vec()?
            );
        }
    }
    Ok(())
}

/// Two draws from each generator, so that neighbours come from one stream.
fn drawn<T: Item>(draw: impl Unary<Rng, Output = [T; 2]>) -> Vec<T> {
    let device = devices().swap_remove(0);
    let draws = device.random(SEED, DRAWS / 2).map(draw).collect().unwrap();
    draws.to_vec().unwrap().into_flattened()
}

/// Checks that `draws` follow the cumulative `distribution`, and that the check sees a planted bias.
#[track_caller]
fn assert_follow<T: Float>(draws: Vec<T>, distribution: fn(f64) -> f64) {
    let fractions =
        |scale: f64| Vec::from_iter(draws.iter().map(|it| distribution(scale * it.to_f64())));
    let mut fair = fractions(1.0);
    assert!(looks_independent(&fair));
    assert!(looks_independent(&fair[1..]), "streams are related");
    assert!(!looks_independent(&fractions(1.08)));
    (0..DRAWS)
        .step_by(32)
        .for_each(|at| fair[at + 1] = fair[at]);
    assert!(!looks_independent(&fair));
}

#[test]
fn floats_follow_their_distributions() {
    fn check<T: Float>() {
        let normal = |x| (1.0 + erf(x / SQRT_2)) / 2.0;
        assert_follow::<T>(
            drawn(op!(|mut rng: Rng| [rng.uniform(), rng.uniform()])),
            |x| x,
        );
        assert_follow::<T>(
            drawn(op!(|mut rng: Rng| [rng.exponential(), rng.exponential()])),
            |x| 1.0 - (-x).exp(),
        );
        assert_follow::<T>(
            drawn(op!(|mut rng: Rng| [rng.normal(), rng.normal()])),
            normal,
        );
        let pair = op!(|mut rng: Rng| {
            let (first, second) = rng.normal_pair::<T>();
            [first, second]
        });
        assert_follow(drawn(pair), normal);
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn ranges_have_no_bias_even_when_they_are_huge() {
    let narrow = drawn(op!(|mut rng: Rng| [
        rng.range(-128i8..127),
        rng.range(-128i8..127)
    ]));
    assert!(looks_uniform(
        narrow.iter().map(|it| it.abs_diff(-128).into()),
        255
    ));

    // Three quarters of all numbers. With no second draws, multiples of three come twice as often.
    const LEN: u64 = 3 << 62;
    let is_fair = |draws: Vec<u64>| {
        let thirds = draws.iter().map(|it| (it % 3) as usize);
        looks_uniform(thirds, 3)
    };
    assert!(is_fair(drawn(op!(|mut rng: Rng| [
        rng.range(0..LEN),
        rng.range(0..LEN)
    ]))));
    let words = op!(|mut rng: Rng| [
        rng.range(0..3u32 << 30) as u64,
        rng.range(0..3u32 << 30) as u64
    ]);
    assert!(is_fair(drawn(words)));
    let planted = op!(|mut rng: Rng| [rng.next_u64().carrying_mul(LEN, 0).1, rng.range(0..LEN)]);
    assert!(!is_fair(drawn(planted)));
}

#[test]
fn an_empty_range_is_a_fault() {
    let device = devices().pop().unwrap();
    let end = 5u32;
    let draws = device
        .random(SEED, 1)
        .map(op!(|mut rng: Rng| rng.range(5..end)));
    let error = draws.sum().and_then(|it| it.get()).unwrap_err();
    assert!(error.to_string().contains("empty range"), "{error}");
}

/// A generator whose next block is `words`, found by running Philox backwards.
fn about_to_give(words: [u32; 4]) -> Rng {
    // Each multiplier's inverse, by Euler's theorem.
    let [first, second] =
        [0xd2511f53u32, 0xcd9e8d57].map(|it| (it, it.wrapping_pow(u32::MAX >> 1)));
    let undo = |[a, b, c, d]: [u32; 4], (seed, round): (u32, u32)| {
        let (old_a, old_c) = (d.wrapping_mul(first.1), b.wrapping_mul(second.1));
        let key = [
            round.wrapping_mul(0x9e3779b9).wrapping_add(seed),
            round.wrapping_mul(0xbb67ae85),
        ];
        let old_b = a ^ key[0] ^ old_c.carrying_mul(second.0, 0).1;
        [
            old_a,
            old_b,
            old_c,
            c ^ key[1] ^ old_a.carrying_mul(first.0, 0).1,
        ]
    };
    let counter_for = |seed| (0..10).rev().map(|round| (seed, round)).fold(words, undo);
    // A position reaches only a quarter of all blocks.
    let seed = (0..).find(|&seed| counter_for(seed)[1] < 1 << 30).unwrap();
    let [a, b, c, d] = counter_for(seed).map(u64::from);
    let mut rng = Rng::new(seed.into(), c | d << 32);
    rng.set_position(4 * (a | b << 32));
    assert_eq!({ rng }.next_block(), words);
    rng
}

#[test]
fn extreme_words_give_numbers_within_the_documented_limits() {
    fn check<T: Float>(most_exponential: f64, most_normal: f64) {
        let generators = [[0; 4], [!0; 4], [0, 0, !0, !0]].map(about_to_give);
        let draw = op!(|rng: Rng| {
            let [mut a, mut b, mut c] = [rng; 3];
            (a.uniform::<T>(), b.exponential::<T>(), c.normal_pair::<T>())
        });
        assert_agree(&generators, draw, *draw);
        let [least, most, _] = generators.map(*draw);
        assert_eq!(
            (least.0, most.0),
            (T::ZERO, T::ONE - T::EPSILON / (T::ONE + T::ONE))
        );
        assert!(most.1 > T::ZERO && (-0.1..0.0).contains(&(least.1.to_f64() - most_exponential)));
        for (_, _, (x, y)) in generators.map(*draw) {
            assert!(x.hypot(y).to_f64() < most_normal);
        }
    }
    check::<f32>(22.9, 6.8);
    check::<f64>(45.1, 9.5);
}
