//! The commonest algorithms at every length and item size, which would show a dip.

mod items;

use super::{Bench, Case, Measurement, case};
use crate::bench::samples::{Sample, Wide, by_key, doubled, is_odd, plus};
use anyhow::Result;
use items::{Items, check_doubled, check_filtered, check_pairs, derive_values};
use std::sync::LazyLock;
use warpkit::prelude::*;

pub const SIZES_PREFIX: &str = "sizes";
const MOST_BYTES: usize = 1 << 32;

type Measure = fn(&mut Bench, usize) -> Result<Measurement>;

macro_rules! families {
    ($($name:literal $measure:ident: $($ty:ty),*;)*) => {
        &[$($(($name, size_of::<$ty>(), $measure::<$ty>),)*)*]
    };
}

const FAMILIES: &[(&str, usize, Measure)] = families! {
    "map" map: u8, u16, u32, u64, Wide<2>, Wide<4>, Wide<8>;
    "reduce" sum: u8, u16, u32, u64;
    "reduce" reduce: Wide<2>, Wide<4>, Wide<8>;
    "scan" running_sum: u8, u16, u32, u64;
    "scan" scan: Wide<2>, Wide<4>, Wide<8>;
    "filter" filter: u8, u16, u32, u64, Wide<2>, Wide<4>, Wide<8>;
    "sort" sort: u8, u16, u32, u64, Wide<2>;
    "sort_pairs" sort_pairs: u8, Wide<2>, Wide<8>;
    "sort_by" sort_by: u32, Wide<2>, Wide<8>;
};

pub static SIZES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut cases = Vec::new();
    for &(family, bytes, measure) in FAMILIES {
        for bits in (8..=30)
            .step_by(2)
            .filter(|bits| bytes << bits <= MOST_BYTES)
        {
            let name = format!("{SIZES_PREFIX}_{family}_{bytes}B_2^{bits}");
            cases.push(case(name.leak(), 1 << bits, measure));
        }
    }
    cases
});

fn map<T: Sample>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let mut items = Items::new::<T>(&bench.device, len)?;
    let (input, mut output) = items.typed::<T>();
    let doubles = input.iter().map(doubled());
    let (time, _) = bench.timer.median(|| doubles.collect_into(&mut output))?;
    check_doubled(&items)?;
    items.measurement(time, 4)
}

fn sum<T: Number>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let mut items = Items::new::<T>(&bench.device, len)?;
    let (input, mut output) = items.typed::<T>();
    let (time, total) = bench.timer.median(|| input.iter().sum())?;
    output.slice_mut(..1).write(&[total.get()?])?;
    items.check_reduced()?;
    items.measurement(time, 2)
}

fn reduce<T: Sample>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let mut items = Items::new::<T>(&bench.device, len)?;
    let (input, mut output) = items.typed::<T>();
    let (time, total) = bench.timer.median(|| input.iter().reduce(plus()))?;
    output.slice_mut(..1).write(total.get()?.as_slice())?;
    items.check_reduced()?;
    items.measurement(time, 2)
}

fn running_sum<T: Number>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let mut items = Items::new::<T>(&bench.device, len)?;
    let (input, mut output) = items.typed::<T>();
    let sums = input.iter().inclusive_sum();
    let (time, _) = bench.timer.median(|| sums.collect_into(&mut output))?;
    items.check_scanned()?;
    items.measurement(time, 4)
}

fn scan<T: Sample>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let mut items = Items::new::<T>(&bench.device, len)?;
    let (input, mut output) = items.typed::<T>();
    let sums = input.iter().inclusive_scan(plus());
    let (time, _) = bench.timer.median(|| sums.collect_into(&mut output))?;
    items.check_scanned()?;
    items.measurement(time, 4)
}

fn filter<T: Sample>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let mut items = Items::new::<T>(&bench.device, len)?;
    let (input, mut output) = items.typed::<T>();
    let odd = input.iter().filter(is_odd());
    let (time, kept) = bench.timer.median(|| odd.collect_into(&mut output))?;
    check_filtered(&bench.device, &items, kept.get()?)?;
    items.measurement(time, 3)
}

fn measure_sort<T: Item>(
    bench: &mut Bench,
    (len, mask): (usize, u64),
    sort: impl Fn(&mut SliceMut<T>) -> warpkit::Result<()>,
) -> Result<Measurement> {
    let mut items = Items::new::<T>(&bench.device, len)?;
    let (input, mut output) = items.typed::<T>();
    let (time, ()) = (bench.timer).median_in_place(&mut output, |it| it.copy_from(input), sort)?;
    items.check_sorted(mask)?;
    items.measurement(time, 4)
}

fn sort<T: Item>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    measure_sort::<T>(bench, (len, u64::MAX), |items| items.sort())
}

fn sort_by<T: Sample>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    measure_sort::<T>(bench, (len, u32::MAX.into()), |items| {
        items.sort_by(by_key())
    })
}

/// The keys have 32 bits, and the values are the items.
fn sort_pairs<T: Item>(bench: &mut Bench, len: usize) -> Result<Measurement> {
    let mut values = Items::new::<T>(&bench.device, len)?;
    let mut keys = Items::new::<u32>(&bench.device, len)?;
    derive_values(&keys, &mut values)?;
    let ((old_keys, new_keys), (old_values, new_values)) =
        (keys.typed::<u32>(), values.typed::<T>());
    let (time, ()) = bench.timer.median_in_place(
        &mut (new_keys, new_values),
        |(keys, values)| keys.copy_from(old_keys).and(values.copy_from(old_values)),
        |(keys, values)| keys.sort_pairs(values),
    )?;
    check_pairs(&keys, &values)?;
    let bytes = 2 * len * (size_of::<u32>() + size_of::<T>());
    Ok(Measurement { time, bytes })
}
