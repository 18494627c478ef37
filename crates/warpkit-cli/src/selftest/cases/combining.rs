//! Reductions, searches for an item, scans and histograms.

use super::{Case, case};
use crate::selftest::{
    call::{Built, call},
    draw::Draw,
    samples::{Affine, Pair, Sample, compose},
};
use std::sync::atomic::Ordering::Relaxed;
use warpkit::prelude::*;

pub const CASES: &[Case] = &[
    case("sum_u32", sum::<u32>),
    case("sum_f32", sum::<f32>),
    case("fold_struct", |draw| {
        let init = draw.item::<Affine>();
        call(draw.items()?, move |x| x.iter().fold(init, op!(compose)))
    }),
    case("reduce_filtered_f64", |draw| {
        let cut = draw.item::<f64>().tame();
        call(draw.numbers::<f64>()?, move |x| {
            x.iter().filter(op!(|v: f64| v > cut)).reduce(ops::Add)
        })
    }),
    case("count_filtered_u8", |draw| {
        let cut = draw.item::<u8>();
        call(draw.items::<u8>()?, move |x| {
            x.iter().filter(op!(|v: u8| v < cut)).count()
        })
    }),
    case("max_f16", |draw| {
        call(draw.items::<f16>()?, |x| x.iter().max())
    }),
    case("min_by_key_tuple", |draw| {
        call(draw.items::<Pair>()?, |x| {
            x.iter().min_by_key(op!(|v: Pair| v.1))
        })
    }),
    case("argmax_f32", |draw| {
        call(draw.items::<f32>()?, |x| x.iter().argmax())
    }),
    case("argmin_by_i16", |draw| {
        call(draw.items::<i16>()?, |x| {
            x.iter().argmin_by(op!(|a: i16, b: i16| a / 4 > b / 4))
        })
    }),
    case("first_filtered_u64", |draw| {
        let rarity = draw.up_to(draw.len) as u64;
        call(draw.items::<u64>()?, move |x| {
            x.iter()
                .filter(op!(|v: u64| v.is_multiple_of(rarity)))
                .first()
        })
    }),
    case("position_any_all_u32", |draw| {
        let rarity = draw.up_to(draw.len) as u32;
        call(draw.items::<u32>()?, move |x| {
            let (x, test) = (x.iter(), op!(|v: u32| v.is_multiple_of(rarity)));
            Ok((x.position(test)?, (x.any(test)?, x.all(test)?)))
        })
    }),
    case("inclusive_sum_u32", inclusive_sum::<u32>),
    case("inclusive_sum_f32", inclusive_sum::<f32>),
    case("inclusive_sum_u64", inclusive_sum::<u64>),
    case("exclusive_sum_bf16", |draw| {
        let arrays = (draw.numbers::<bf16>()?, draw.output(draw.len)?);
        call(arrays, |(x, out)| {
            x.iter().exclusive_sum().collect_into(out)
        })
    }),
    case("exclusive_scan_struct", |draw| {
        let (init, out) = (draw.item::<Affine>(), draw.output(draw.len)?);
        call((draw.items()?, out), move |(x, out)| {
            let scan = x.iter().exclusive_scan(init, op!(compose));
            scan.collect_into(out)
        })
    }),
    case("inclusive_scan_in_place_u8", |draw| {
        call(draw.items::<u8>()?, |mut x| {
            x.in_place().inclusive_scan(ops::Add).store()
        })
    }),
    case("histogram_even_u8", |draw| {
        let (bins, low) = (draw.up_to(256), draw.item::<u8>() / 4);
        call(
            (draw.items::<u8>()?, draw.output(bins)?),
            move |(x, out)| {
                let counts = x.iter().histogram(Bins::even(low..=255, bins));
                counts.collect_into(out)
            },
        )
    }),
    case("histogram_even_f32", |draw| {
        let bins = draw.up_to(draw.len);
        let arrays = (draw.numbers::<f32>()?, draw.output(bins)?);
        call(arrays, move |(x, out)| {
            let counts = x.iter().histogram(Bins::even(-9.0..7.0, bins));
            counts.collect_into(out)
        })
    }),
    case("histogram_edges_u32", |draw| {
        draw.len = draw.len.max(1);
        let (edges, bins) = draw.offsets()?;
        let arrays = (draw.indices(draw.len + 9)?, edges, draw.output(bins)?);
        call(arrays, |(x, edges, out)| {
            x.iter().histogram(Bins::edges(&edges)).collect_into(out)
        })
    }),
    case("for_each_atomic_u32", |draw| {
        let count = draw.up_to(draw.len);
        let arrays = (draw.indices(count)?, draw.output::<u32>(count)?);
        call(arrays, |(x, mut tallies)| {
            let tallies = tallies.as_atomic();
            x.iter().for_each(op!(|at: u32| {
                tallies[at as usize].fetch_add(at, Relaxed);
            }))
        })
    }),
];

fn sum<T: Sample + Number>(draw: &mut Draw) -> Built {
    call(draw.numbers::<T>()?, |x| x.iter().sum())
}

fn inclusive_sum<T: Sample + Number>(draw: &mut Draw) -> Built {
    let arrays = (draw.numbers::<T>()?, draw.output(draw.len)?);
    call(arrays, |(x, out)| {
        x.iter().inclusive_sum().collect_into(out)
    })
}
