//! Sources, adaptors, filters, and what only moves items.

use super::{Case, case};
use crate::selftest::{
    call::{Built, call},
    draw::Draw,
    samples::{Affine, Pair, Sample, Wide},
};
use warpkit::{prelude::*, random::Rng};

pub const CASES: &[Case] = &[
    case("scatter_reduce_f32", scatter_reduce::<f32>),
    case("scatter_reduce_u32", scatter_reduce::<u32>),
    case("scatter_u64", |draw| {
        let len = draw.len;
        let places = draw.input(len, &|rng| {
            let mut places = Vec::from_iter(0..len as u32);
            rng.shuffle(&mut places);
            places
        })?;
        let arrays = (places, draw.items::<u64>()?, draw.output(len)?);
        call(arrays, |(at, x, out)| at.iter().zip(x.iter()).scatter(out))
    }),
    case("range_repeat_random", |draw| {
        let (device, len, seed) = (draw.device.clone(), draw.len, draw.item::<u64>());
        call(draw.output(len)?, move |out| {
            let counted = device.range(0..len).zip(device.repeat_n(seed, len));
            let mix = op!(|((at, seed), mut rng): ((usize, u64), Rng)| {
                rng.next_u64() ^ seed ^ at as u64
            });
            let mixed = counted.zip(device.random(seed, len)).map(mix);
            mixed.collect_into(out)
        })
    }),
    case("permutation_gather_tuple", |draw| {
        let (device, len, seed) = (draw.device.clone(), draw.len, draw.item::<u64>());
        call(
            (draw.items::<Pair>()?, draw.output(len)?),
            move |(x, out)| device.permutation(seed, len).gather(&x).collect_into(out),
        )
    }),
    case("chain_rev_skip_step_by_i16", |draw| {
        let (skipped, step) = (draw.up_to(draw.len) - 1, draw.up_to(9));
        let out = draw.output(2 * draw.len)?;
        let arrays = (draw.items::<i16>()?, draw.items()?, out);
        call(arrays, move |(x, y, out)| {
            let both = x.iter().skip(skipped).chain(y.iter().rev());
            both.step_by(step).collect_into(out)
        })
    }),
    case("take_scalar_adjacent_enumerate_u32", |draw| {
        let outputs = (draw.output::<u32>(draw.len)?, draw.output(draw.len)?);
        call((draw.items::<u32>()?, outputs), |(x, (kept, out))| {
            let count = x.iter().dedup().collect_into(kept)?;
            let step = op!(|(at, (before, v)): (usize, (Option<u32>, u32))| {
                v.wrapping_sub(before.unwrap_or(7)) ^ at as u32
            });
            let steps = x.iter().take(&count).adjacent().enumerate().map(step);
            steps.collect_into(out)
        })
    }),
    case("filter_u8", filter::<u8>),
    case("filter_u32", filter::<u32>),
    case("filter_wide", |draw| {
        let arrays = (draw.items::<Wide>()?, draw.output(draw.len)?);
        call(arrays, |(x, out)| {
            x.iter()
                .filter(op!(|v: Wide| v[0] % 3 != 1))
                .collect_into(out)
        })
    }),
    case("filter_map_unzip_struct", |draw| {
        let cut = draw.item::<u32>();
        call(draw.items::<Affine>()?, move |x| {
            let fields = op!(|v: Affine| (v.scale < cut).then_some((v.scale, v.shift)));
            x.iter().filter_map(fields).unzip()
        })
    })
    .waiting(),
    case("filter_in_place_f64", |draw| {
        let cut = draw.item::<f64>();
        call(draw.items::<f64>()?, move |mut x| {
            x.in_place().filter(op!(|v: f64| v < cut)).store()
        })
    }),
    case("dedup_u32", |draw| {
        call((draw.runs()?, draw.output(draw.len)?), |(x, out)| {
            x.iter().dedup().collect_into(out)
        })
    }),
    case("dedup_by_key_in_place_tuple", |draw| {
        call(draw.items::<Pair>()?, |mut x| {
            x.in_place().dedup_by_key(op!(|v: Pair| v.0)).store()
        })
    }),
    case("map_in_place_f32", |draw| {
        let arrays = (draw.numbers::<f32>()?, draw.numbers::<f32>()?);
        call(arrays, |(mut x, y)| {
            let blend = op!(|(a, b): (f32, f32)| a * b + a);
            x.in_place().zip(y.iter()).map(blend).store()
        })
    }),
    case("partition_u64", |draw| {
        let cut = draw.item::<u64>();
        call(draw.items::<u64>()?, move |mut x| {
            x.partition(op!(|v: u64| v < cut))
        })
    }),
    case("expand_gather_u32", |draw| {
        let (ranges, _) = draw.ranges()?;
        let arrays = (draw.items::<u32>()?, ranges, draw.output(draw.len)?);
        call(arrays, |(x, ranges, out)| {
            places(&ranges).gather(&x).collect_into(out)
        })
    }),
    case("expand_sum_u32", |draw| {
        call(draw.ranges()?.0, |ranges| places(&ranges).sum())
    }),
    case("fill_struct", |draw| {
        let item = draw.item::<Affine>();
        call(draw.output(draw.len)?, move |mut out| out.fill(item))
    }),
    case("reverse_f16", |draw| {
        call(draw.items::<f16>()?, |mut x| x.reverse())
    }),
    case("swap_with_slice_u8", |draw| {
        call((draw.items::<u8>()?, draw.items()?), |(mut x, y)| {
            x.swap_with_slice(y)
        })
    }),
    case("transpose_f32", transpose::<f32>),
    case("transpose_u8", transpose::<u8>),
];

fn scatter_reduce<T: Sample + Number>(draw: &mut Draw) -> Built {
    let count = draw.up_to(draw.len);
    let slots = draw.each(count, &|rng| T::from_key(rng.u64(..)).tame())?;
    let arrays = (draw.indices(count)?, draw.numbers::<T>()?, slots);
    call(arrays, |(at, x, slots)| {
        at.iter().zip(x.iter()).scatter_reduce(slots, ops::Add)
    })
}

fn filter<T: Sample + Number>(draw: &mut Draw) -> Built {
    let (cut, out) = (draw.item::<T>(), draw.output(draw.len)?);
    call((draw.items::<T>()?, out), move |(x, out)| {
        x.iter().filter(op!(|v: T| v < cut)).collect_into(out)
    })
}

/// Each place in each range.
fn places<'a>(ranges: &'a SliceMut<(u32, u32)>) -> impl DeviceIterator<Item = u32> + use<'a> {
    let pairs = ranges.iter().expand(op!(|(a, b): (u32, u32)| a..b));
    pairs.map(op!(|(_, at): ((u32, u32), u32)| at))
}

fn transpose<T: Sample>(draw: &mut Draw) -> Built {
    let (rows, _, columns) = draw.rows();
    draw.len = rows * columns;
    let arrays = (draw.items::<T>()?, draw.output(draw.len)?);
    call(arrays, move |(x, out)| x.transpose_into(rows, columns, out))
}
