//! Reductions and scans of tiles, neighbours, histograms and run-length decoding.

use crate::{common::*, shapes::*};
use warpkit::{Result, prelude::*};

#[kernel]
fn combine<T: Item>(
    op: impl Combine<T>,
    init: T,
    input: &[T],
    len: usize,
    out: &mut [[T; 7]],
    #[constant] tiling: Tiling,
) {
    let (tile, mut carries) = (tiling.load(input, len), [init; 2]);
    let plain = tile.inclusive_scan(op).zip(tile.exclusive_scan(init, op));
    let carried = tile
        .inclusive_scan_with(&mut carries[0], op)
        .zip(tile.exclusive_scan_with(&mut carries[1], op));
    let (total, ends) = (tile.reduce(op), carries);
    assert!(total.is_some() == (len > 0));
    let rows = plain.zip(carried).map(op!(|(a, b): ((T, T), (T, T))| [
        a.0,
        a.1,
        b.0,
        b.1,
        total.unwrap(),
        ends[0],
        ends[1]
    ]));
    tiling.store(rows, out);
}

fn check_combining<T: Sample>(
    shapes: Vec<Shape>,
    op: impl Combine<T>,
    native: fn(T, T) -> T,
) -> Result<()> {
    let init = samples::<T>(1)[0];
    for_tiles(
        shapes,
        samples,
        run!(combine, op, init),
        |items, out, context| {
            let (plain, seeded) = (
                reference::prefixes(items, None, native),
                reference::prefixes(items, Some(init), native),
            );
            let total = reference::reduce(items, native);
            let end = total.map(|total| native(init, total));
            for (at, got) in out[..items.len()].iter().enumerate() {
                let expected = [
                    plain[at + 1],
                    seeded[at],
                    seeded[at + 1],
                    seeded[at],
                    total,
                    end,
                    end,
                ];
                assert_same(got, &expected.map(Option::unwrap), (at, context));
            }
        },
    )
}

#[test]
fn grouping_does_not_depend_on_the_layout() -> Result<()> {
    check_combining(shapes(), op!(mix), mix)
}

#[test]
fn operators_keep_their_order_and_never_see_padding() -> Result<()> {
    check_combining(
        some_shapes(),
        op!(|a: Affine, b: Affine| a.then(b)),
        Affine::then,
    )
}

#[test]
fn built_in_operators_agree() -> Result<()> {
    check_combining(shapes(), ops::Add, u32::wrapping_add)?;
    check_combining(some_shapes(), ops::Min, i32::min)?;
    check_combining(some_shapes(), ops::Add, |a: f32, b| a + b)
}

#[test]
fn sums_of_negative_zeros_keep_their_sign_after_the_first() -> Result<()> {
    #[kernel]
    fn sums(input: &[f32], len: usize, out: &mut [(f32, f32)], #[constant] tiling: Tiling) {
        let tile = tiling.load(input, len);
        let total = tile.sum();
        tiling.store(
            tile.exclusive_sum().map(op!(|before: f32| (before, total))),
            out,
        );
    }
    for_tiles(
        some_shapes(),
        |len| vec![-0.0; len],
        run!(sums),
        |items, out, context| {
            let expected = (0..items.len()).map(|at| (if at == 0 { 0.0 } else { -0.0 }, -0.0));
            assert_same(&out[..items.len()], &expected.collect::<Vec<_>>(), context);
        },
    )
}

#[test]
fn items_meet_their_neighbours() -> Result<()> {
    #[kernel]
    fn compare(
        outside: Option<u32>,
        input: &[u32],
        len: usize,
        out: &mut [(u32, (bool, bool))],
        #[constant] tiling: Tiling,
    ) {
        let tile = tiling.load(input, len);
        let flags = tile.head_flags(outside).zip(tile.tail_flags(outside));
        tiling.store(tile.adjacent_difference(outside, op!(mix)).zip(flags), out);
    }
    for outside in [None, Some(1)] {
        let items = |len| samples::<u32>(len).iter().map(|it| it % 2).collect();
        for_tiles(
            shapes(),
            items,
            run!(compare, outside),
            |items, out, context| {
                for (at, &item) in items.iter().enumerate() {
                    let before = at.checked_sub(1).map(|at| items[at]).or(outside);
                    let after = items.get(at + 1).copied().or(outside);
                    let difference = before.map_or(item, |before| mix(item, before));
                    assert_eq!(
                        out[at],
                        (difference, (before != Some(item), after != Some(item))),
                        "{at}, {context:?}"
                    );
                }
            },
        )?;
    }
    Ok(())
}

#[test]
fn flags_use_the_equality_of_keys() -> Result<()> {
    #[kernel]
    fn heads(input: &[f32], len: usize, out: &mut [bool], #[constant] tiling: Tiling) {
        tiling.store(tiling.load(input, len).head_flags(None), out);
    }
    for_tiles(
        some_shapes(),
        awkward_floats,
        run!(heads),
        |items, out, context| {
            let expected =
                (0..items.len()).map(|at| at == 0 || items[at - 1].compare(items[at]).is_ne());
            assert_same(&out[..items.len()], &expected.collect::<Vec<_>>(), context);
        },
    )
}

#[test]
fn a_histogram_counts_what_falls_in_its_bins() -> Result<()> {
    #[kernel]
    fn count(input: &[u8], len: usize, out: &mut [u32], #[constant] tiling: Tiling) {
        let bins = tiling.layout.capacity() - 1;
        tiling.store(
            tiling
                .load(input, len)
                .histogram(bins, op!(|v: u8| v as usize % 29)),
            out,
        );
    }
    for_tiles(shapes(), samples, run!(count), |items, out, context| {
        let count = |bin| items.iter().filter(|&&it| it as usize % 29 == bin).count() as u32;
        let expected: Vec<_> = (0..out.len() - 1).map(count).chain([0]).collect();
        assert_same(out, &expected, context);
    })
}

#[test]
fn runs_decode_from_any_start() -> Result<()> {
    #[kernel]
    fn decode(
        start: usize,
        input: &[(u8, u32)],
        len: usize,
        out: &mut [((u8, usize), usize)],
        #[constant] tiling: Tiling,
    ) {
        let (items, lengths) = tiling.load(input, len).unzip();
        let runs = items.repeat(lengths);
        let total = runs.len();
        tiling.store(
            runs.window(start, tiling.layout)
                .map(op!(|it: (u8, usize)| (it, total))),
            out,
        );
    }
    let short = |len| {
        samples::<u8>(len)
            .iter()
            .map(|&it| (it, u32::from(it % 7).saturating_sub(3)))
            .collect()
    };
    let huge = |len| {
        samples::<u8>(len)
            .iter()
            .map(|&it| (it, u32::MAX * u32::from(it % 2)))
            .collect()
    };
    type MakeRuns<'a> = &'a dyn Fn(usize) -> Vec<(u8, u32)>;
    let cases: [(MakeRuns, usize); 3] = [(&short, 0), (&short, 7), (&huge, (1 << 33) - 4)];
    for (items, start) in cases {
        for_tiles(
            shapes(),
            items,
            run!(decode, start),
            |items, out, context| {
                let total: usize = items.iter().map(|it| it.1 as usize).sum();
                let mut skipped = start;
                let decoded = items.iter().flat_map(|&(item, len)| {
                    let first = skipped.min(len as usize);
                    skipped -= first;
                    (first..len as usize).map(move |at| ((item, at), total))
                });
                let expected: Vec<_> = decoded
                    .chain(std::iter::repeat(((0, 0), 0)))
                    .take(out.len())
                    .collect();
                assert_same(out, &expected, (start, context));
            },
        )?;
    }
    Ok(())
}
