//! Sorts, top-k, and what works on sorted input.

use super::{Case, case};
use crate::selftest::{
    call::{Built, call},
    draw::Draw,
    samples::{Affine, Pair, Sample, Wide},
};
use std::cmp::Reverse;
use warpkit::prelude::*;

macro_rules! of_two {
    ($name:literal, $item:ty, |$x:ident, $y:ident| $items:expr) => {
        case($name, |draw| {
            let (x, y, other_len) = draw.sorted_pair::<$item>()?;
            let out = draw.output(draw.len + other_len)?;
            call((x, y, out), |(x, y, out)| {
                let ($x, $y) = (x.iter(), y.iter());
                $items.collect_into(out)
            })
        })
    };
}

pub const CASES: &[Case] = &[
    case("sort_u32", sort::<u32>),
    case("sort_f32", sort::<f32>),
    case("sort_u64", sort::<u64>),
    case("sort_struct", sort::<Affine>),
    case("sort_pairs_u32", sort_pairs::<u32>),
    case("sort_pairs_f32", sort_pairs::<f32>),
    case("sort_pairs_wide_values", |draw| {
        let values = draw.each(draw.len, &|rng| Wide::from_key(rng.u64(..)))?;
        call((draw.items::<u32>()?, values), |(mut x, y)| x.sort_pairs(y))
    }),
    case("sort_by_key_reversed_f16", |draw| {
        call(draw.items::<f16>()?, |mut x| {
            x.sort_by_key(op!(|v: f16| Reverse(v)))
        })
    }),
    case("argsort_u32", |draw| {
        let arrays = (draw.items::<u32>()?, draw.output(draw.len)?);
        call(arrays, |(x, out)| {
            x.iter().argsort::<u32>().collect_into(out)
        })
    }),
    case("sort_by_tuple", |draw| {
        call(draw.items::<Pair>()?, |mut x| {
            x.sort_by(op!(|a: Pair, b: Pair| a.0 > b.0))
        })
    }),
    case("sort_pairs_by_u8", |draw| {
        call((draw.items::<u8>()?, draw.items::<u32>()?), |(mut x, y)| {
            x.sort_pairs_by(y, op!(|a: u8, b: u8| a.cmp(&b)))
        })
    }),
    case("top_k_f32", |draw| {
        let k = draw.up_to(draw.len);
        let arrays = (draw.items::<f32>()?, (draw.output(k)?, draw.output(k)?));
        call(arrays, move |(x, out)| {
            x.iter().top_k::<u32>(k).collect_into(out)
        })
    }),
    case("select_top_f32", |draw| {
        let k = draw.up_to(draw.len);
        let arrays = (draw.items::<f32>()?, (draw.output(k)?, draw.output(k)?));
        call(arrays, move |(x, out)| {
            x.iter().select_top::<u32>(k).collect_into(out)
        })
    }),
    of_two!("merge_u32", u32, |x, y| x.merge(y)),
    of_two!("merge_by_key_tuple", Pair, |x, y| {
        x.merge_by_key(y, op!(|v: Pair| v.0))
    }),
    of_two!("union_f32", f32, |x, y| x.union(y)),
    of_two!("intersection_u32", u32, |x, y| x.intersection(y)),
    of_two!("difference_u32", u32, |x, y| x.difference(y)),
    of_two!("symmetric_difference_u32", u32, |x, y| {
        x.symmetric_difference(y)
    }),
    case("lower_bound_u32", |draw| {
        let (sorted, needles, count) = draw.sorted_pair::<u32>()?;
        call(
            (sorted, needles, draw.output(count)?),
            |(x, needles, out)| {
                let places = needles.iter().lower_bound(&x);
                places.map(op!(|at: usize| at as u32)).collect_into(out)
            },
        )
    }),
    case("upper_bound_f64", |draw| {
        let sorted = draw.sorted_pair::<f64>()?.0;
        let arrays = (sorted, draw.items()?, draw.output(draw.len)?);
        call(arrays, |(x, needles, out)| {
            let places = needles.iter().upper_bound(&x);
            places.map(op!(|at: usize| at as u32)).collect_into(out)
        })
    }),
    case("is_sorted_f32", |draw| {
        let arrays = (draw.sorted_pair::<f32>()?.0, draw.items::<f32>()?);
        call(arrays, |(x, y)| {
            Ok((x.iter().is_sorted()?, y.iter().is_sorted()?))
        })
    }),
];

fn sort<T: Sample>(draw: &mut Draw) -> Built {
    call(draw.items::<T>()?, |mut x| x.sort())
}

fn sort_pairs<T: Sample>(draw: &mut Draw) -> Built {
    let values = draw.each(draw.len, &|rng| rng.u32(..))?;
    call((draw.items::<T>()?, values), |(mut x, y)| x.sort_pairs(y))
}
