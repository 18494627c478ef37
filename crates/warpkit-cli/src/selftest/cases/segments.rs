//! The algorithms that work on each segment, over every kind of segments.

use super::{Case, case};
use crate::selftest::{
    call::{Built, call},
    draw::Draw,
    samples::{Affine, Sample, compose},
};
use warpkit::prelude::*;

pub const CASES: &[Case] = &[
    case("offsets_sort_u32", |draw| {
        let arrays = (draw.items::<u32>()?, draw.offsets()?.0);
        call(arrays, |(mut x, offsets)| {
            x.by(&Segments::from_offsets(offsets.iter())).sort()
        })
    }),
    case("offsets_argsort_f32", |draw| {
        let out = draw.output(draw.len)?;
        let arrays = (draw.items::<f32>()?, draw.offsets()?.0, out);
        call(arrays, |(x, offsets, out)| {
            let x = x.iter().by(&Segments::from_offsets(offsets.iter()));
            x.argsort::<u32>().collect_into(out)
        })
    }),
    case("ranges_sort_pairs_by_i16", |draw| {
        let arrays = (draw.items::<i16>()?, draw.items::<u32>()?, draw.ranges()?.0);
        call(arrays, |(mut x, y, ranges)| {
            let x = x.by(&Segments::from_ranges(ranges.iter()));
            x.sort_pairs_by(y, op!(|a: i16, b: i16| a > b))
        })
    }),
    case("columns_sort_u32", |draw| {
        let (count, height, stride) = draw.columns();
        call(draw.items::<u32>()?, move |mut x| {
            x.by(&Segments::columns(count, height, stride)).sort()
        })
    }),
    case("rows_top_k_f32", rows_top::<f32, true>),
    case("rows_select_top_bf16", rows_top::<bf16, false>),
    case("offsets_select_top_by_u64", |draw| {
        let (offsets, count) = draw.offsets()?;
        let k = draw.up_to(2 * draw.len / count.max(1));
        let out = (draw.output(count * k)?, draw.output(count * k)?);
        call((draw.items()?, offsets, out), move |(x, offsets, out)| {
            let x = x.iter().by(&Segments::from_offsets(offsets.iter()));
            let least = x.select_top_by::<i32>(k, op!(|a: u64, b: u64| a > b));
            least.padded((-1, 0)).collect_into(out)
        })
    }),
    case("offsets_sum_u32", offsets_sum::<u32>),
    case("offsets_sum_f32", offsets_sum::<f32>),
    case("ranges_fold_struct", |draw| {
        let (init, (ranges, count)) = (draw.item::<Affine>(), draw.ranges()?);
        let arrays = (draw.items()?, ranges, draw.output(count)?);
        call(arrays, move |(x, ranges, out)| {
            let x = x.iter().by(&Segments::from_ranges(ranges.iter()));
            x.fold(init, op!(compose)).collect_into(out)
        })
    }),
    case("columns_sum_f64", |draw| {
        let (count, height, stride) = draw.columns();
        let arrays = (draw.numbers::<f64>()?, draw.output(count)?);
        call(arrays, move |(x, out)| {
            let columns = Segments::columns(count, height, stride);
            x.iter().by(&columns).sum().collect_into(out)
        })
    }),
    case("rows_argmax_f16", |draw| {
        let (count, width, stride) = draw.rows();
        let arrays = (draw.items::<f16>()?, draw.output(count)?);
        call(arrays, move |(x, out)| {
            let best = x.iter().by(&Segments::rows(count, width, stride)).argmax();
            let index = op!(|best: Option<(usize, f16)>| best.unwrap().0 as u32);
            best.map(index).collect_into(out)
        })
    }),
    case("offsets_count_first_u8", |draw| {
        let (offsets, count) = draw.offsets()?;
        let arrays = (draw.items::<u8>()?, offsets, draw.output(count)?);
        call(arrays, |(x, offsets, out)| {
            let x = x.iter().by(&Segments::from_offsets(offsets.iter()));
            let pack = op!(|(count, first): (usize, Option<u8>)| {
                (count as u64) << 8 | u64::from(first.unwrap_or(0))
            });
            x.count().zip(x.first()).map(pack).collect_into(out)
        })
    }),
    case("runs_keys_sum_u32", runs_sum::<u32>),
    case("runs_keys_sum_f32", runs_sum::<f32>),
    case("runs_starts_lens", |draw| {
        call((draw.runs()?, draw.output(draw.len)?), |(keys, out)| {
            let runs = Segments::runs(keys.iter());
            let narrow = op!(|(start, len): (usize, usize)| (start as u32, len as u32));
            runs.starts().zip(runs.lens()).map(narrow).collect_into(out)
        })
    }),
    case("offsets_ids", |draw| {
        let arrays = (draw.offsets()?.0, draw.output(draw.len)?);
        call(arrays, |(offsets, out)| {
            let segments = Segments::from_offsets(offsets.iter());
            let ids = segments.ids().map(op!(|id: usize| id as u32));
            ids.collect_into(out)
        })
    }),
    case("offsets_inclusive_sum_f32", |draw| {
        let out = draw.output(draw.len)?;
        let arrays = (draw.numbers::<f32>()?, draw.offsets()?.0, out);
        call(arrays, |(x, offsets, out)| {
            let x = x.iter().by(&Segments::from_offsets(offsets.iter()));
            x.inclusive_sum().collect_into(out)
        })
    }),
    case("ranges_exclusive_scan_into_places_struct", |draw| {
        let (init, out) = (draw.item::<Affine>(), draw.output(draw.len)?);
        let arrays = (draw.items()?, draw.ranges()?.0, out);
        call(arrays, move |(x, ranges, mut out)| {
            let ranges = Segments::from_ranges(ranges.iter());
            let scans = x.iter().by(&ranges).exclusive_scan(init, op!(compose));
            scans.collect_into(out.by(&ranges))
        })
    }),
    case("runs_exclusive_sum_u32", |draw| {
        let arrays = (draw.items::<u32>()?, draw.runs()?, draw.output(draw.len)?);
        call(arrays, |(x, keys, out)| {
            let x = x.iter().by(&Segments::runs(keys.iter()));
            x.exclusive_sum().collect_into(out)
        })
    }),
    case("rows_adjacent_u8", |draw| {
        let (count, width, stride) = draw.rows();
        let arrays = (draw.items::<u8>()?, draw.output(draw.len)?);
        call(arrays, move |(x, out)| {
            let x = x.iter().by(&Segments::rows(count, width, stride));
            let step = op!(|(before, v): (Option<u8>, u8)| v.wrapping_sub(before.unwrap_or(7)));
            x.adjacent().map(step).collect_into(out)
        })
    }),
    case("offsets_histogram_indices_u32", |draw| {
        let (offsets, count) = draw.offsets()?;
        let bins = draw.up_to(2 * draw.len / count.max(1));
        let arrays = (draw.indices(bins + 1)?, offsets, draw.output(count * bins)?);
        call(arrays, move |(x, offsets, out)| {
            let x = x.iter().by(&Segments::from_offsets(offsets.iter()));
            x.histogram(Bins::indices(bins)).collect_into(out)
        })
    }),
];

fn rows_top<T: Sample, const BEST_FIRST: bool>(draw: &mut Draw) -> Built {
    let (count, width, stride) = draw.rows();
    let k = draw.up_to(width);
    let out = (draw.output(count * k)?, draw.output(count * k)?);
    call((draw.items::<T>()?, out), move |(x, out)| {
        let rows = x.iter().by(&Segments::rows(count, width, stride));
        match BEST_FIRST {
            true => rows.top_k::<u32>(k).collect_into(out),
            false => rows.select_top::<u32>(k).collect_into(out),
        }
    })
}

fn offsets_sum<T: Sample + Number>(draw: &mut Draw) -> Built {
    let (offsets, count) = draw.offsets()?;
    let arrays = (draw.numbers::<T>()?, offsets, draw.output(count)?);
    call(arrays, |(x, offsets, out)| {
        let x = x.iter().by(&Segments::from_offsets(offsets.iter()));
        x.sum().collect_into(out)
    })
}

fn runs_sum<T: Sample + Number>(draw: &mut Draw) -> Built {
    let out = (draw.output(draw.len)?, draw.output(draw.len)?);
    let arrays = (draw.numbers::<T>()?, draw.runs()?, out);
    call(arrays, |(x, keys, out)| {
        let runs = Segments::runs(keys.iter());
        runs.keys().zip(x.iter().by(&runs).sum()).collect_into(out)
    })
}
