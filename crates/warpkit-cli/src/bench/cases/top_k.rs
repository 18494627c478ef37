//! The greatest scores of an array, and of each row of a matrix.

use super::{Bench, Case, Measure, Measurement};
use crate::bench::check::{self, Exact};
use anyhow::Result;
use rayon::prelude::*;
use warpkit::prelude::*;

/// That of Llama 3.
pub const VOCABULARY: usize = 128_256;
/// Up to this `k`, the winners come best first.
const MOST_SORTED: usize = 50;

pub const CASES: &[Case] = &[
    flat("top_k50_f32_2^28", 50),
    flat("top_k2048_f32_2^28", 2048),
    rows("top_k8_f32_16384x256", 8, (16_384, 256), Scores::Normal),
    rows(
        "top_k8_f32_constant_16384x256",
        8,
        (16_384, 256),
        Scores::Constant,
    ),
    rows(
        "top_k8_f32_sorted_16384x256",
        8,
        (16_384, 256),
        Scores::Sorted,
    ),
    rows(
        "top_k8_f32_clustered_16384x256",
        8,
        (16_384, 256),
        Scores::Clustered,
    ),
    logits("top_k50_f32_1x128256", 50, 1, Scores::Normal),
    logits("top_k50_f32_constant_1x128256", 50, 1, Scores::Constant),
    logits("top_k50_f32_sorted_1x128256", 50, 1, Scores::Sorted),
    logits("top_k50_f32_clustered_1x128256", 50, 1, Scores::Clustered),
    logits("top_k50_bf16_1x128256", 50, 1, Scores::NormalBf16),
    logits("top_k2048_f32_1x128256", 2048, 1, Scores::Normal),
    logits("top_k2048_f32_constant_1x128256", 2048, 1, Scores::Constant),
    logits("top_k2048_f32_sorted_1x128256", 2048, 1, Scores::Sorted),
    logits(
        "top_k2048_f32_clustered_1x128256",
        2048,
        1,
        Scores::Clustered,
    ),
    logits("top_k2048_bf16_1x128256", 2048, 1, Scores::NormalBf16),
    logits("top_k50_f32_64x128256", 50, 64, Scores::Normal),
    logits("top_k50_f32_constant_64x128256", 50, 64, Scores::Constant),
    logits("top_k50_f32_sorted_64x128256", 50, 64, Scores::Sorted),
    logits("top_k50_f32_clustered_64x128256", 50, 64, Scores::Clustered),
    logits("top_k50_bf16_64x128256", 50, 64, Scores::NormalBf16),
    logits("top_k2048_f32_64x128256", 2048, 64, Scores::Normal),
    logits("top_k2048_bf16_64x128256", 2048, 64, Scores::NormalBf16),
    logits("top_k50_f32_256x128256", 50, 256, Scores::Normal),
    logits("top_k50_bf16_256x128256", 50, 256, Scores::NormalBf16),
    logits("top_k2048_f32_256x128256", 2048, 256, Scores::Normal),
    logits("top_k2048_bf16_256x128256", 2048, 256, Scores::NormalBf16),
];

#[derive(Clone, Copy)]
pub struct Problem {
    k: usize,
    /// That of a row, if there are rows.
    width: Option<usize>,
    scores: Scores,
}

#[derive(Clone, Copy)]
enum Scores {
    /// With a standard deviation of 3.
    Normal,
    NormalBf16,
    Constant,
    /// Rising along each row.
    Sorted,
    /// Among the 4,096 floats from 1 on.
    Clustered,
}

const fn flat(name: &'static str, k: usize) -> Case {
    let (width, scores) = (None, Scores::Normal);
    let measure = Measure::TopK(Problem { k, width, scores });
    Case {
        name,
        len: 1 << 28,
        measure,
    }
}

const fn rows(name: &'static str, k: usize, (count, len): (usize, usize), scores: Scores) -> Case {
    let width = Some(len);
    let measure = Measure::TopK(Problem { k, width, scores });
    Case {
        name,
        len: count * len,
        measure,
    }
}

const fn logits(name: &'static str, k: usize, count: usize, scores: Scores) -> Case {
    rows(name, k, (count, VOCABULARY), scores)
}

impl Problem {
    pub fn measure(self, bench: &mut Bench, len: usize) -> Result<Measurement> {
        let (input, k) = (bench.inputs.random::<f32>(len)?, self.k);
        let Some(width) = self.width.map(|width| width.min(len)) else {
            return measure_flat(bench, (&input.device, &input.host), k);
        };
        let score = |(at, &normal): (usize, &f32)| match self.scores {
            Scores::Normal | Scores::NormalBf16 => 3.0 * normal,
            Scores::Constant => 1.0,
            Scores::Sorted => (at % width) as f32,
            Scores::Clustered => f32::from_bits(1f32.to_bits() + normal.to_bits() % 4096),
        };
        let scores = input.host[..len / width * width]
            .par_iter()
            .enumerate()
            .map(score);
        match self.scores {
            Scores::NormalBf16 => {
                measure_rows(bench, scores.map(bf16::from_f32).collect(), width, k)
            }
            _ => measure_rows(bench, scores.collect(), width, k),
        }
    }
}

trait Score: Item + Exact + PartialOrd + Send + Sync {}
impl Score for f32 {}
impl Score for bf16 {}

fn measure_flat(bench: &Bench, (x, host): (&Buffer<f32>, &[f32]), k: usize) -> Result<Measurement> {
    let (mut indices, mut values) = (bench.device.zeros(k)?, bench.device.zeros(k)?);
    let (time, _) = bench.timer.median(|| match k <= MOST_SORTED {
        true => x
            .iter()
            .top_k::<u32>(k)
            .collect_into((&mut indices, &mut values)),
        false => x
            .iter()
            .select_top::<u32>(k)
            .collect_into((&mut indices, &mut values)),
    })?;
    let bytes = check_winners((&indices, &values), host, host.len(), k)?;
    Ok(Measurement { time, bytes })
}

fn measure_rows<T: Score>(
    bench: &Bench,
    scores: Vec<T>,
    width: usize,
    k: usize,
) -> Result<Measurement> {
    let (x, count) = (bench.device.upload(&scores)?, scores.len() / width);
    let (mut indices, mut values) = (
        bench.device.zeros(count * k)?,
        bench.device.zeros(count * k)?,
    );
    let rows = x.iter().by(&Segments::rows(count, width, width));
    let time = bench.timer.median_in_graph(|| {
        let out = (&mut indices, &mut values);
        match k <= MOST_SORTED {
            true => rows.top_k::<u32>(k).collect_into(out).map(drop),
            false => rows.select_top::<u32>(k).collect_into(out).map(drop),
        }
    })?;
    let bytes = check_winners((&indices, &values), &scores, width, k)?;
    Ok(Measurement { time, bytes })
}

/// Gives the bytes of the input and the output.
fn check_winners<T: Score>(
    (indices, values): (&Buffer<u32>, &Buffer<T>),
    scores: &[T],
    width: usize,
    k: usize,
) -> Result<usize> {
    let winners_of = |row: &[T]| {
        let mut winners: Vec<_> = (0..).zip(row.iter().copied()).collect();
        let best_first = |a: &(u32, T), b: &(u32, T)| {
            let by_score = b.1.partial_cmp(&a.1).expect("no score is a NaN");
            by_score.then(a.0.cmp(&b.0))
        };
        winners.select_nth_unstable_by(k - 1, best_first);
        winners.truncate(k);
        match k <= MOST_SORTED {
            true => winners.sort_by(best_first),
            false => winners.sort_by_key(|it| it.0),
        }
        winners.to_vec()
    };
    let expected: Vec<_> = scores.par_chunks(width).flat_map_iter(winners_of).collect();
    check::items(indices, expected.iter().map(|it| it.0))?;
    check::items(values, expected.iter().map(|it| it.1))?;
    Ok(size_of_val(scores) + expected.len() * (size_of::<u32>() + size_of::<T>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_that_goes_to_a_later_index_is_caught() -> Result<()> {
        let device = Device::cpu();
        let (scores, values) = ([2.0, 2.0, 5.0], device.upload(&[5.0f32, 2.0])?);
        check_winners((&device.upload(&[2, 0])?, &values), &scores, 3, 2)?;
        assert!(check_winners((&device.upload(&[2, 1])?, &values), &scores, 3, 2).is_err());
        Ok(())
    }
}
