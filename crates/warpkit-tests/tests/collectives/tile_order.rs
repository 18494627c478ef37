//! Sorts, ranks and top-k of tiles.

use crate::{common::*, shapes::*};
use warpkit::{Result, prelude::*};

/// The positions of `items` in a stable order.
fn order_by<T: Copy>(items: &[T], compare: impl Fn(T, T) -> std::cmp::Ordering) -> Vec<usize> {
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by(|&a, &b| compare(items[a], items[b]));
    order
}

#[track_caller]
fn assert_in_order<T: Sample>(
    out: &[T],
    items: &[T],
    order: &[usize],
    context: &dyn std::fmt::Debug,
) {
    let expected: Vec<_> = order.iter().map(|&at| items[at]).collect();
    assert_same(&out[..order.len()], &expected, context);
}

#[kernel]
fn sort<T: Item>(input: &[T], len: usize, out: &mut [T], #[constant] tiling: Tiling) {
    let mut tile = tiling.load(input, len);
    tile.sort();
    tiling.store(tile, out);
}

fn check_sort<T: Sample>(shapes: Vec<Shape>, items: impl Fn(usize) -> Vec<T>) -> Result<()> {
    for_tiles(shapes, items, run!(sort), |items, out, context| {
        assert_in_order(out, items, &order_by(items, T::compare), context);
    })
}

#[test]
fn integers_sort_in_every_shape() -> Result<()> {
    check_sort(shapes(), samples::<i32>)?;
    check_sort(some_shapes(), samples::<(u8, std::cmp::Reverse<i16>)>)?;
    check_sort(some_shapes(), samples::<u128>)
}

#[test]
fn zeros_keep_their_order_and_padding_displaces_no_nan() -> Result<()> {
    check_sort(shapes(), awkward_floats)
}

#[test]
fn values_of_any_size_move_with_their_keys() -> Result<()> {
    #[kernel]
    fn sort_pairs<V: Item>(
        input: &[(u8, V)],
        len: usize,
        out: &mut [(u8, V)],
        #[constant] tiling: Tiling,
    ) {
        let (mut keys, mut values) = tiling.load(input, len).unzip();
        keys.sort_pairs(&mut values);
        tiling.store(keys.zip(values), out);
    }
    fn check<V: Sample>(shapes: Vec<Shape>) -> Result<()> {
        for_tiles(
            shapes,
            samples::<(u8, V)>,
            run!(sort_pairs),
            |items, out, context| {
                assert_in_order(out, items, &order_by(items, |a, b| a.0.cmp(&b.0)), context);
            },
        )
    }
    check::<u32>(shapes())?;
    check::<Affine>(some_shapes())
}

#[test]
fn a_radix_sort_looks_only_at_its_bits() -> Result<()> {
    #[kernel]
    fn radix(
        #[constant] bits: u32,
        input: &[u32],
        len: usize,
        out: &mut [u32],
        #[constant] tiling: Tiling,
    ) {
        let mut tile = tiling.load(input, len);
        tile.radix_sort_by_key(bits, op!(|v: u32| v >> 3));
        tiling.store(tile, out);
    }
    for (bits, shapes) in [
        (11, shapes()),
        (0, some_shapes()),
        (1, some_shapes()),
        (32, some_shapes()),
    ] {
        for_tiles(shapes, samples, run!(radix, bits), |items, out, context| {
            let key = |item: u32| u64::from(item >> 3) % (1 << bits);
            assert_in_order(
                out,
                items,
                &order_by(items, |a, b| key(a).cmp(&key(b))),
                context,
            );
        })?;
    }
    Ok(())
}

#[test]
fn ranks_are_those_of_a_stable_sort() -> Result<()> {
    #[kernel]
    fn rank(input: &[u32], len: usize, out: &mut [usize], #[constant] tiling: Tiling) {
        tiling.store(tiling.load(input, len).radix_ranks(5, op!(|v: u32| v)), out);
    }
    for_tiles(shapes(), samples, run!(rank), |items, out, context| {
        for (rank, at) in order_by(items, |a, b| (a % 32).cmp(&(b % 32)))
            .into_iter()
            .enumerate()
        {
            assert_eq!(out[at], rank, "{context:?}");
        }
    })
}

#[kernel]
fn merge_sort<T: Item>(
    compare: impl warpkit::Compare<T>,
    input: &[T],
    len: usize,
    out: &mut [T],
    #[constant] tiling: Tiling,
) {
    let mut tile = tiling.load(input, len);
    tile.sort_by(compare);
    tiling.store(tile, out);
}

#[test]
fn a_merge_sort_is_stable_and_compares_no_padding() -> Result<()> {
    let compare = op!(|a: Affine, b: Affine| {
        assert!(
            a.flag == 1 && b.flag == 1,
            "the comparator was given padding"
        );
        a.shift % 50 > b.shift % 50
    });
    for_tiles(
        shapes(),
        samples,
        run!(merge_sort, compare),
        |items, out, context| {
            assert_in_order(
                out,
                items,
                &order_by(items, |a, b| (b.shift % 50).cmp(&(a.shift % 50))),
                context,
            );
        },
    )
}

#[test]
fn a_comparator_that_lies_still_gives_a_permutation() -> Result<()> {
    for one_in in [1, 2, 50] {
        let compare = op!(|a: u32, b: u32| (a < b) != (mix(a, b) >> 8).is_multiple_of(one_in));
        for_tiles(
            shapes(),
            samples,
            run!(merge_sort, compare),
            |items, out, context| {
                let (mut got, mut expected) = (out[..items.len()].to_vec(), items.to_vec());
                got.sort();
                expected.sort();
                assert_same(&got, &expected, context);
            },
        )?;
    }
    Ok(())
}

#[kernel]
fn top<T: Item>(
    k: usize,
    #[constant] (fixed, sorted): (Option<usize>, bool),
    input: &[T],
    len: usize,
    out: &mut [(usize, T)],
    #[constant] tiling: Tiling,
) {
    let (tile, k) = (tiling.load(input, len), fixed.unwrap_or(k));
    let best = if sorted {
        tile.top_k(k)
    } else {
        tile.select_top(k)
    };
    assert!(best.len() == k.min(len));
    tiling.store(best, out);
}

fn check_top<T: Sample>(
    shapes: Vec<Shape>,
    items: fn(usize) -> Vec<T>,
    k: usize,
    (fixed, sorted): (bool, bool),
) -> Result<()> {
    for_tiles(
        shapes,
        items,
        run!(top, k, (fixed.then_some(k), sorted)),
        |items, out, context| {
            let mut order = order_by(items, |a, b| b.compare(a));
            order.truncate(k);
            if !sorted {
                order.sort();
            }
            let entries: Vec<_> = items.iter().copied().enumerate().collect();
            assert_in_order(out, &entries, &order, &(k, context));
        },
    )
}

#[test]
fn top_k_is_exact_and_ties_go_to_the_lowest_position() -> Result<()> {
    check_top(shapes(), awkward_floats, 3, (true, true))?;
    check_top(some_shapes(), samples::<u32>, 50, (true, true))?;
    for k in [0, 1, 100, usize::MAX] {
        check_top(some_shapes(), samples::<u32>, k, (false, true))?;
        check_top(shapes(), awkward_floats, k, (false, false))?;
    }
    Ok(())
}
