//! Logical warps, and what they add to reductions and scans: matches, segments, sorts and top-k.

use crate::{common::*, shapes::awkward_floats, targets};
use std::fmt::Debug;
use warpkit::{Error, Result, prelude::*, warp::Group};

/// Block and group sizes. The last group of a block of 77 is short.
const SHAPES: [(usize, usize); 7] = [
    (64, 32),
    (77, 32),
    (64, 16),
    (77, 8),
    (64, 4),
    (77, 2),
    (3, 1),
];

/// Makes a function that runs `$body` in each group, and calls `check` with each group's input, count
/// of valid lanes and output. Groups take turns, so that those of one warp diverge.
macro_rules! in_groups {
    ($name:ident[$($T:ident)?]($input:ty, |$group:ident, $mine:ident, $valid:ident| -> $output:ty $body:block)) => {
        fn $name<$($T: Sample)?>(
            items: impl Fn(usize) -> Vec<$input>,
            check: impl Fn(&[$input], usize, &[$output], &dyn Debug),
        ) -> Result<()> {
            #[kernel]
            fn run<$($T: Item)?>(input: &[$input], $valid: usize, out: &mut [$output], #[constant] size: usize) {
                let ($group, me) = (Group::new(size), block::thread_index());
                for turn in 0..2 {
                    if $group.index() % 2 == turn {
                        let $mine = input[me];
                        out[me] = $body;
                    }
                }
            }

            for setup in targets() {
                for (threads, size) in SHAPES {
                    let items = items(threads);
                    let (x, mut out) = (setup.device.upload(&items)?, setup.device.zeros(threads)?);
                    for valid in [0, 1, size / 2 + 1, size - 1, size, usize::MAX] {
                        run(&x, valid, &mut out, size).threads(threads).launch()?;
                        for (items, out) in items.chunks(size).zip(out.to_vec()?.chunks(size)) {
                            check(items, valid.min(items.len()), out, &(threads, size, valid, &setup));
                        }
                    }
                }
            }
            Ok(())
        }
    };
}

fn column<R: Copy, T>(out: &[R], pick: impl Fn(R) -> T) -> Vec<T> {
    out.iter().copied().map(pick).collect()
}

fn mask(lanes: impl Iterator<Item = bool>) -> u32 {
    lanes
        .enumerate()
        .map(|(lane, set)| u32::from(set) << lane)
        .sum()
}

#[test]
fn groups_shuffle_and_vote_among_their_own_lanes() -> Result<()> {
    in_groups!(run[](u32, |group, mine, valid| -> ([u32; 5], [bool; 2]) {
        let vote = group.lane() < valid;
        let moved = [group.shuffle(mine, group.size()), group.shuffle_up(mine, 1), group.shuffle_down(mine, 1), group.shuffle_xor(mine, 1), group.ballot(vote)];
        (moved, [group.any(vote), group.all(vote)])
    }));
    run(samples, |items, valid, out, context| {
        for (lane, &(got, votes)) in out.iter().enumerate() {
            assert_eq!(
                got[..2],
                [items[0], items[lane.saturating_sub(1)]],
                "{context:?}"
            );
            for (got, from) in [(got[2], lane + 1), (got[3], lane ^ 1)] {
                assert!(
                    items.get(from).is_none_or(|&item| item == got),
                    "{context:?}"
                );
            }
            assert_eq!(got[4], mask((0..valid).map(|_| true)), "{context:?}");
            assert_eq!(votes, [valid > 0, valid == items.len()], "{context:?}");
        }
    })
}

#[test]
fn groups_reduce_and_scan_by_position() -> Result<()> {
    in_groups!(run[](u32, |group, mine, valid| -> [u32; 5] {[
        group.reduce_partial(mine, valid, op!(mix)).unwrap_or(0),
        group.sum_partial(mine, valid),
        group.reduce(mine, ops::Max),
        group.inclusive_scan_partial(mine, valid, op!(mix)),
        group.exclusive_scan_partial(mine, valid, 9, op!(mix)),
    ]}));
    run(samples, |items, valid, out, context| {
        let held = &items[..valid];
        let totals = [
            reference::reduce(held, mix),
            reference::reduce(held, u32::wrapping_add),
            items.iter().copied().max(),
        ];
        assert!(
            out.iter()
                .all(|got| got[..3] == totals.map(|it| it.unwrap_or(0))),
            "{context:?}"
        );
        assert_same(
            &column(&out[..valid], |it| it[3]),
            &reference::inclusive_scan(held, mix),
            context,
        );
        assert_same(
            &column(&out[..valid], |it| it[4]),
            &reference::exclusive_scan(held, 9, mix),
            context,
        );
    })
}

#[test]
fn a_segment_is_grouped_from_its_own_start() -> Result<()> {
    in_groups!(run[]((bool, u32), |group, mine, valid| -> [u32; 6] {
        let (is_head, value) = mine;
        [
            group.segmented_reduce_partial(value, is_head, valid, op!(mix)),
            group.segmented_inclusive_scan_partial(value, is_head, valid, op!(mix)),
            group.segmented_exclusive_scan_partial(value, is_head, valid, 9, op!(mix)),
            group.segmented_reduce_partial(value, is_head, valid, ops::Add),
            group.segmented_inclusive_scan_partial(value, is_head, valid, ops::Add),
            group.segmented_exclusive_scan_partial(value, is_head, valid, 9, ops::Add),
        ]
    }));
    for one_in in [1, 3, 11, u32::MAX] {
        let items = |len| {
            samples::<u32>(len)
                .into_iter()
                .map(|it| (it % one_in == 0, it))
                .collect()
        };
        run(items, |items, valid, out, context| {
            let mut start = 0;
            for segment in items[..valid].chunk_by(|_, next| !next.0) {
                let (values, out) = (
                    column(segment, |it| it.1),
                    &out[start..start + segment.len()],
                );
                for (first, op) in [(0, mix as fn(u32, u32) -> u32), (3, u32::wrapping_add)] {
                    let totals = vec![reference::reduce(&values, op).unwrap(); values.len()];
                    let expected = [
                        totals,
                        reference::inclusive_scan(&values, op),
                        reference::exclusive_scan(&values, 9, op),
                    ];
                    for (at, expected) in expected.iter().enumerate() {
                        assert_same(
                            &column(out, |it| it[first + at]),
                            expected,
                            (first + at, context),
                        );
                    }
                }
                start += segment.len();
            }
        })?;
    }
    Ok(())
}

#[test]
fn segments_of_one_item_call_no_operator() -> Result<()> {
    in_groups!(run[](u32, |group, mine, _valid| -> [u32; 3] {
        let never = op!(|a: u32, _: u32| {
            assert!(a != a, "the operator was called");
            a
        });
        [
            group.segmented_reduce(mine, true, never),
            group.segmented_inclusive_scan(mine, true, never),
            group.segmented_exclusive_scan(mine, true, 9, never),
        ]
    }));
    run(samples, |items, _, out, _| {
        assert_eq!(out, column(items, |it| [it, it, 9]))
    })
}

#[test]
fn lanes_match_by_the_equality_of_keys() -> Result<()> {
    in_groups!(run[K](K, |group, mine, valid| -> (u32, u32, bool) {
        (
            group.match_any(mine),
            group.match_any_partial(mine, valid),
            group.match_all(mine),
        )
    }));
    fn check<K: Sample>(items: &[K], valid: usize, out: &[(u32, u32, bool)], context: &dyn Debug) {
        for (lane, &got) in out.iter().enumerate() {
            let peers = |among: &[K]| mask(among.iter().map(|it| it.compare(items[lane]).is_eq()));
            let all_same = peers(items).count_ones() as usize == items.len();
            let expected = (
                peers(items),
                if lane < valid {
                    peers(&items[..valid])
                } else {
                    0
                },
                all_same,
            );
            assert_eq!(got, expected, "{context:?}");
        }
    }
    run(awkward_floats, check)?;
    run(
        |len| {
            samples::<u64>(len)
                .iter()
                .map(|it| it & 0x1_0000_0001)
                .collect()
        },
        check,
    )
}

#[test]
fn sorts_are_stable_and_ties_go_to_the_lowest_lane() -> Result<()> {
    in_groups!(run[K](
        K,
        |group, mine, valid| -> (K, (K, usize), (bool, usize)) {
            let top = group.top_k_partial(mine, valid, 3);
            let pair = group.sort_pairs_partial(mine, group.lane(), valid);
            (
                group.sort_partial(mine, valid),
                pair,
                (top.is_some(), top.unwrap_or((0, mine)).0),
            )
        }
    ));
    type Row<K> = (K, (K, usize), (bool, usize));
    fn check<K: Sample>(items: &[K], valid: usize, out: &[Row<K>], context: &dyn Debug) {
        let mut order: Vec<_> = (0..items.len()).collect();
        order[..valid].sort_by(|&a, &b| items[a].compare(items[b]));
        let sorted = column(&order, |at| items[at]);
        assert_same(&column(out, |it| it.0), &sorted, context);
        assert_same(&column(out, |it| it.1.0), &sorted, context);
        assert_eq!(column(out, |it| it.1.1), order, "{context:?}");
        order[..valid].sort_by(|&a, &b| items[b].compare(items[a]));
        let top: Vec<_> = out.iter().filter(|it| it.2.0).map(|it| it.2.1).collect();
        assert_eq!(top, order[..valid.min(3)], "{context:?}");
    }
    run(awkward_floats, check)?;
    run(
        |len| {
            samples::<i8>(len)
                .iter()
                .map(|it| (it | 0x7c, std::cmp::Reverse(i16::MIN)))
                .collect()
        },
        check,
    )
}

#[test]
fn a_group_must_be_a_constant_power_of_two() -> Result<()> {
    #[kernel]
    fn sized(size: usize, out: &mut [u32], #[constant] fixed: Option<usize>) {
        out[0] = Group::new(fixed.unwrap_or(size)).sum(1);
    }
    for setup in targets() {
        let mut out = setup.device.zeros(1)?;
        for fixed in [None, Some(0), Some(3), Some(64)] {
            let error = sized(4, &mut out, fixed).launch().unwrap_err();
            assert!(
                matches!(&error, Error::Unsupported { file, .. } if file == file!()),
                "{error}"
            );
            assert!(
                error.to_string().contains("1, 2, 4, 8, 16 or 32"),
                "{error}"
            );
        }
    }
    Ok(())
}
