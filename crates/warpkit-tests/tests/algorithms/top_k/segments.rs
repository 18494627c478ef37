//! The greatest items of each segment.

use super::*;
use warpkit::{DeviceKind, Result, algorithms::segments::Segmentation, prelude::*};

type Range = (u32, u32);

const FILL: (u32, f32) = (u32::MAX, -7.0);

/// `each` holds the items of each segment.
fn expected(each: &[Vec<f32>], k: usize, padded: bool) -> [Vec<(u32, f32)>; 2] {
    let mut all = [Vec::new(), Vec::new()];
    for segment in each {
        for (all, mut best) in all.iter_mut().zip(reference(segment, k)) {
            best.resize(if padded { k } else { best.len() }, FILL);
            all.extend(best);
        }
    }
    all
}

fn check<S: Segmentation>(
    setup: &Setup,
    (x, segments): (&Buffer<f32>, &Segments<S>),
    each: &[Vec<f32>],
    (k, padded): (usize, bool),
) -> Result<()> {
    let x = x.iter().by(segments);
    let (mut best, mut in_order) = (x.top_k::<u32>(k), x.select_top::<u32>(k));
    if padded {
        (best, in_order) = (best.padded(FILL), in_order.padded(FILL));
    }
    let context = (setup, each.len(), each.first().map(Vec::len), k, padded);
    let expected = expected(each, k, padded);
    assert_same(&best.collect()?.to_vec()?, &expected[0], context);
    assert_same(&in_order.collect()?.to_vec()?, &expected[1], context);
    Ok(())
}

/// The gaps between the rows hold NaNs, which would win.
fn check_rows(setup: &Setup, each: &[Vec<f32>], stride: usize, k: usize) -> Result<()> {
    let width = each.first().map_or(0, Vec::len);
    let gap = vec![f32::NAN; stride - width];
    let x = setup.device.upload(&each.join(&gap[..]))?;
    let rows = Segments::rows(each.len(), width, stride);
    check(setup, (&x, &rows), each, (k, k > width))
}

fn hard_rows(count: usize, width: usize) -> Vec<Vec<f32>> {
    (0..count).map(|kind| scores(kind, width)).collect()
}

#[test]
fn rows_of_every_class() -> Result<()> {
    for setup in setups() {
        let long = if setup.tiny { 2_001 } else { setup.long() / 2 };
        for (count, width, stride, k) in [
            (0, 0, 0, 3),
            (3, 0, 2, 3),
            (50, 7, 7, 2),
            (9, 31, 32, 40),
            (21, 256, 256, 8),
            (KINDS, 509, 511, 100),
            (KINDS, long, long + 2, 10),
            (2, long, long, 270),
        ] {
            check_rows(&setup, &hard_rows(count, width), stride, k)?;
        }
    }
    Ok(())
}

#[test]
fn ties_and_nans_at_any_batch_size() -> Result<()> {
    for device in devices() {
        let indices = |row: &[f32], count, k| -> Result<Vec<u32>> {
            let x = device.upload(&row.repeat(count))?;
            let rows = Segments::rows(count, row.len(), row.len());
            let best = x.iter().by(&rows).top_k::<u32>(k).collect()?;
            Ok(best.to_vec()?.iter().map(|it| it.0).collect())
        };
        for count in [1, 2, 33] {
            assert_eq!(
                indices(&[1.0, 2.0, 2.0, 2.0, 3.0], count, 3)?,
                [4, 1, 2].repeat(count)
            );
            assert_eq!(
                indices(&[f32::NAN; 256], count, 8)?,
                [0, 1, 2, 3, 4, 5, 6, 7].repeat(count)
            );
        }
    }
    Ok(())
}

/// Elsewhere than on a GPU, only a few of the rows.
fn at_full_size(rows: usize, check: impl Fn(&Setup, usize) -> Result<()>) -> Result<()> {
    let mut setups = setups().into_iter().filter(|it| !it.tiny).take(2);
    setups.try_for_each(|it| check(&it, if it.long() > 100_000 { rows } else { 2 }))
}

#[test]
fn clustered_scores() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut score = || f32::from_bits(1f32.to_bits() + rng.u32(..1 << 12));
    let row: Vec<_> = (0..256 << 10).map(|_| score()).collect();
    at_full_size(2, |setup, rows| {
        check_rows(setup, &vec![row.clone(); rows / 2], row.len(), 2048)
    })
}

#[test]
fn padded_rows() -> Result<()> {
    at_full_size(192, |setup, count| {
        let (x, rows) = (scores(0, 100_288), Segments::rows(count, 100_278, 100_288));
        let [best, _] = reference(&x[..100_278], 50);
        let x = [&x[..100_278], &[f32::NAN; 10]].concat().repeat(count);
        let got = setup
            .device
            .upload(&x)?
            .iter()
            .by(&rows)
            .top_k::<u32>(50)
            .collect()?;
        assert_same(&got.to_vec()?, &best.repeat(count), setup);
        Ok(())
    })
}

#[test]
fn columns() -> Result<()> {
    for setup in setups().into_iter().step_by(2) {
        for (count, height, k) in [(40, 6, 2), (5, 300, 11), (2, setup.long().min(17_000), 5)] {
            let each = hard_rows(count, height);
            let at = |at: usize| {
                each.get(at % (count + 1))
                    .map_or(f32::NAN, |it| it[at / (count + 1)])
            };
            let x = setup
                .device
                .upload(&(0..height * (count + 1)).map(at).collect::<Vec<_>>())?;
            let got = x
                .iter()
                .by(&Segments::columns(count, height, count + 1))
                .select_top::<u32>(k);
            assert_same(
                &got.collect()?.to_vec()?,
                &expected(&each, k, false)[1],
                &setup,
            );
        }
    }
    Ok(())
}

/// The segments of these lengths, and their ranges in an input that holds them last to first.
fn uneven(lens: &[usize]) -> (Vec<Vec<f32>>, Vec<f32>, Vec<Range>) {
    let each: Vec<_> = (0..)
        .zip(lens)
        .map(|(kind, &len)| scores(kind, len))
        .collect();
    let (mut items, mut ranges) = (Vec::new(), vec![(0, 0); lens.len()]);
    for (segment, range) in each.iter().zip(&mut ranges).rev() {
        *range = (items.len() as u32, (items.len() + segment.len()) as u32);
        items.extend(segment.iter().chain([&f32::NAN]));
    }
    (each, items, ranges)
}

#[test]
fn lengths_on_the_device() -> Result<()> {
    for setup in setups() {
        let long = setup.long();
        let mixed = [
            &[0, 3, 40, 1, 8, 9, 700, 129, 0, 2_500][..],
            &[2; 20],
            &[long / 2],
        ]
        .concat();
        for (lens, k, padded) in [
            (&mixed[..], 5, false),
            (&mixed[..10], 300, true),
            (&[long, 0, 7, long / 2 + 1][..], 10, true),
            (&[][..], 3, false),
        ] {
            let (each, items, ranges) = uneven(lens);
            let (x, ranges) = (setup.device.upload(&items)?, setup.device.upload(&ranges)?);
            check(
                &setup,
                (&x, &Segments::from_ranges(ranges.iter())),
                &each,
                (k, padded),
            )?;
        }
    }
    Ok(())
}

#[test]
fn overlapping_windows() -> Result<()> {
    for setup in setups().into_iter().step_by(2) {
        let items = scores(0, 700);
        let ranges: Vec<Range> = (0..700).step_by(61).map(|end| (end / 3, end)).collect();
        let window = |&(start, end): &Range| items[start as usize..end as usize].to_vec();
        let each: Vec<_> = ranges.iter().map(window).collect();
        let (x, ranges) = (setup.device.upload(&items)?, setup.device.upload(&ranges)?);
        check(
            &setup,
            (&x, &Segments::from_ranges(ranges.iter())),
            &each,
            (100, true),
        )?;
    }
    Ok(())
}

#[test]
fn random_shapes() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(6);
    let setups: Vec<_> = setups()
        .into_iter()
        .filter(|it| it.tiny || it.device.kind() == DeviceKind::Cpu)
        .collect();
    for turn in 0..45 {
        let (setup, count) = (&setups[turn % setups.len()], rng.usize(1..4));
        let mut size = |bits: u32| rng.usize(..1usize << bits) >> rng.u32(..bits / 2 + 1);
        let (width, gap, k) = (size(13), size(3), size(12) >> size(3));
        let each: Vec<_> = (turn..turn + count)
            .map(|kind| scores(kind, width))
            .collect();
        check_rows(setup, &each, width + gap, k)?;

        let (each, items, ranges) = uneven(&[size(13), size(5), width, size(12)][..count]);
        let (x, ranges) = (setup.device.upload(&items)?, setup.device.upload(&ranges)?);
        check(
            setup,
            (&x, &Segments::from_ranges(ranges.iter())),
            &each,
            (k, gap == 1),
        )?;
    }
    Ok(())
}

#[test]
fn runs_by_a_comparator() -> Result<()> {
    for setup in setups().into_iter().step_by(2) {
        let (each, ..) = uneven(&[3, 1, 500, 20, 2_200, 2, 2, 2]);
        let labels = (0..)
            .zip(&each)
            .flat_map(|(label, it)| vec![label as u8; it.len()]);
        let labels = setup.device.upload(&labels.collect::<Vec<_>>())?;
        let x = setup.device.upload(&each.concat())?;
        let less = op!(|a: f32, b: f32| a < b || (b.is_nan() && !a.is_nan()));
        let got = x
            .iter()
            .by(&Segments::runs(labels.iter()))
            .top_k_by::<u32>(4, less);
        assert_same(
            &got.collect()?.to_vec()?,
            &expected(&each, 4, false)[0],
            &setup,
        );
    }
    Ok(())
}

#[test]
fn a_replay_reads_scores_and_lengths_again() -> Result<()> {
    for setup in setups().into_iter().step_by(2) {
        let (device, long) = (&setup.device, setup.long());
        for k in [6, 300] {
            let (mut x, mut ranges) = (device.zeros(long + 3)?, device.zeros::<(u32, u32)>(2)?);
            let mut out = device.zeros(2 * k)?;
            let graph = device.default_stream().capture(|| {
                let segments = Segments::from_ranges(ranges.iter());
                x.iter()
                    .by(&segments)
                    .top_k::<u32>(k)
                    .collect_into(&mut out)
            })?;
            for first in [long / 3, 2] {
                let (each, items, places) = uneven(&[first, long + 1 - first]);
                x.write(&items)?;
                ranges.write(&places)?;
                graph.launch()?;
                let got = out.slice(..graph.output().get()?).to_vec()?;
                assert_same(&got, &expected(&each, k, false)[0], (&setup, k, first));
            }
        }
    }
    Ok(())
}

#[test]
fn a_bad_range_is_an_error() -> Result<()> {
    for device in devices() {
        let (x, ranges) = (
            device.zeros::<f32>(9)?,
            device.upload(&[(0u32, 4u32), (5, 10)])?,
        );
        let best = x
            .iter()
            .by(&Segments::from_ranges(ranges.iter()))
            .top_k::<u32>(2);
        let error = best.collect().unwrap_err().to_string();
        assert!(error.contains("outside its input"), "{error}");
    }
    Ok(())
}
