//! The calls that stand for each algorithm.

use super::trial::{Operands, Returned};
use crate::bench::samples::{Sample, by_key, doubled, is_odd, plus};
use std::fmt::Debug;
use warpkit::{Result, prelude::*};

/// A prime, so that its multiples visit every place.
const MIXER: usize = 0x9e37_79b1;
const BINS: usize = 2048;

fn returning<T: Value + Debug + 'static>(result: Result<Scalar<T>>) -> Returned {
    let scalar = result?;
    Ok(Box::new(move || Ok(format!("{:?}", scalar.get()?))))
}

fn done(result: Result<()>) -> Returned {
    result?;
    Ok(Box::new(|| Ok(String::new())))
}

pub fn map<T: Sample>(on: &Operands) -> Returned {
    let items = on.input::<T>(0);
    returning(items.iter().map(doubled()).collect_into(on.output(0)))
}

pub fn sum<T: Number + Debug + 'static>(on: &Operands) -> Returned {
    returning(on.input::<T>(0).iter().sum())
}

pub fn reduce<T: Sample + Debug + 'static>(on: &Operands) -> Returned {
    returning(on.input::<T>(0).iter().reduce(plus()))
}

pub fn running_sum<T: Number>(on: &Operands) -> Returned {
    let items = on.input::<T>(0);
    returning(items.iter().inclusive_sum().collect_into(on.output(0)))
}

pub fn scan<T: Sample>(on: &Operands) -> Returned {
    let items = on.input::<T>(0);
    returning(
        items
            .iter()
            .inclusive_scan(plus())
            .collect_into(on.output(0)),
    )
}

pub fn filter<T: Sample>(on: &Operands) -> Returned {
    let items = on.input::<T>(0);
    returning(items.iter().filter(is_odd()).collect_into(on.output(0)))
}

pub fn dedup<T: Sample>(on: &Operands) -> Returned {
    returning(on.input::<T>(0).iter().dedup().collect_into(on.output(0)))
}

pub fn partition<T: Sample>(on: &Operands) -> Returned {
    returning(on.output::<T>(0).partition(is_odd()))
}

fn find<T: Sample>(on: &Operands, mask: u32, wanted: u32) -> Returned {
    let is_wanted = op!(|item: T| item.key() & mask == wanted);
    returning(on.input::<T>(0).iter().position(is_wanted))
}

pub fn find_nothing<T: Sample>(on: &Operands) -> Returned {
    find::<T>(on, 1, 2)
}

pub fn find_early<T: Sample>(on: &Operands) -> Returned {
    find::<T>(on, 0xff, 0)
}

/// Copies each segment.
pub fn expand<T: Sample>(on: &Operands) -> Returned {
    let (items, offsets) = (on.input::<T>(0), on.offsets());
    let ranges = offsets.slice(..offsets.len() - 1).iter();
    let ranges = ranges.zip(offsets.slice(1..).iter());
    let places = ranges.expand(op!(|(start, end): (u32, u32)| start..end));
    let places = places.map(op!(|(_, at): ((u32, u32), u32)| at));
    returning(places.gather(items.as_slice()).collect_into(on.output(0)))
}

fn scatter<T: Sample>(on: &Operands, step: usize) -> Returned {
    let (items, slots) = (on.input::<T>(0), warpkit::num::Divisor::new(on.len));
    let slots = slots.expect("a trial has items");
    let place = op!(|(at, item): (usize, T)| (slots.div_rem(at * step).1, item));
    done(items.iter().enumerate().map(place).scatter(on.output(0)))
}

pub fn scatter_in_order<T: Sample>(on: &Operands) -> Returned {
    scatter::<T>(on, 1)
}

pub fn scatter_widely<T: Sample>(on: &Operands) -> Returned {
    scatter::<T>(on, MIXER)
}

/// A nearly square matrix, whose rows are whole vectors.
pub fn transpose<T: Sample>(on: &Operands) -> Returned {
    let columns = 1 << (on.len.ilog2() / 2);
    let rows = on.len / columns / 16 * 16;
    let (items, out) = (on.input::<T>(0), on.short_output(0, rows * columns));
    done((items.slice(..rows * columns)).transpose_into(rows, columns, out))
}

macro_rules! histograms {
    ($($name:ident: $ty:ty, $range:expr, $bins:expr;)*) => {$(
        pub fn $name(on: &Operands) -> Returned {
            let items = on.input::<$ty>(0);
            let counts = items.iter().histogram(Bins::even($range, $bins));
            returning(counts.collect_into(on.short_output(0, $bins)))
        }
    )*};
}
histograms! {
    count_u8: u8, 0..=u8::MAX, 256;
    count_u16: u16, 0..=u16::MAX, BINS;
    count_f32: f32, -6.0..6.0, BINS;
    count_u64: u64, 0..=u64::MAX, BINS;
}

pub fn sort<T: Item>(on: &Operands) -> Returned {
    done(on.output::<T>(0).sort())
}

pub fn sort_pairs<K: Item, V: Item>(on: &Operands) -> Returned {
    done(on.output::<K>(0).sort_pairs(on.output::<V>(1)))
}

pub fn merge_sort<T: Sample>(on: &Operands) -> Returned {
    done((on.output::<T>(0)).sort_by(by_key()))
}

fn halves<'a, T: Item>(on: &Operands<'a>) -> (SliceMut<'a, T>, SliceMut<'a, T>) {
    on.input(0).split_at(on.len / 32 * 16)
}

pub fn sort_halves<T: Item>(on: &Operands) -> Result<()> {
    let (mut left, mut right) = halves::<T>(on);
    left.sort()?;
    right.sort()
}

pub fn merge<T: Item>(on: &Operands) -> Returned {
    let (left, right) = halves::<T>(on);
    returning(left.iter().merge(right.iter()).collect_into(on.output(0)))
}

pub fn intersect<T: Item>(on: &Operands) -> Returned {
    let (left, right) = halves::<T>(on);
    let both = left.iter().intersection(right.iter());
    returning(both.collect_into(on.output(0)))
}

pub fn sort_first_column<T: Item>(on: &Operands) -> Result<()> {
    on.input::<T>(0).sort()
}

pub fn search<T: Item>(on: &Operands) -> Returned {
    let (sorted, needles) = (on.input::<T>(0), on.input::<T>(1));
    let places = needles.iter().lower_bound(sorted.as_slice());
    let places = places.map(op!(|at: usize| at as u32));
    returning(places.collect_into(on.output(0)))
}

pub fn top_k<T: Item, const K: usize>(on: &Operands) -> Returned {
    let (items, k) = (on.input::<T>(0), K.min(on.len));
    let out = (on.short_output::<u32>(0, k), on.short_output::<T>(1, k));
    returning(items.iter().select_top::<u32>(k).collect_into(out))
}

pub fn segmented_sum<T: Number>(on: &Operands) -> Returned {
    let (items, segments) = (
        on.input::<T>(0),
        Segments::from_offsets(on.offsets().iter()),
    );
    returning(items.iter().by(&segments).sum().collect_into(on.output(0)))
}

pub fn segmented_scan<T: Number>(on: &Operands) -> Returned {
    let (items, segments) = (
        on.input::<T>(0),
        Segments::from_offsets(on.offsets().iter()),
    );
    let sums = items.iter().by(&segments).inclusive_sum();
    returning(sums.collect_into(on.output(0)))
}

pub fn sum_by_key<T: Number>(on: &Operands) -> Returned {
    let (keys, values) = (on.input::<T>(0), on.input::<T>(1));
    let runs = Segments::runs(keys.iter());
    let sums = runs.keys().zip(values.iter().by(&runs).sum());
    returning(sums.collect_into((on.output(0), on.output(1))))
}

pub fn segmented_sort<T: Item>(on: &Operands) -> Returned {
    let segments = Segments::from_offsets(on.offsets().iter());
    done(on.output::<T>(0).by(&segments).sort())
}
