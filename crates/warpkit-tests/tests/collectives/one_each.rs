//! The warp and block collectives of one item from each thread.

use crate::{common::*, targets};
use warpkit::{Result, prelude::*};

const BLOCK_SIZES: [usize; 8] = [1, 5, 32, 33, 96, 250, 256, 1024];
const BLOCKS: usize = 2;

/// Runs the reduction and both scans of a module, in their full form if `valid` is `None`.
macro_rules! combining_kernel {
    ($name:ident, $level:ident) => {
        #[kernel]
        fn $name<T: Item>(
            input: &[T],
            valid: Option<usize>,
            init: T,
            op: impl Combine<T>,
            out: &mut [(bool, [T; 3])],
        ) {
            let at = grid::thread_index();
            let mine = input[at];
            out[at] = match valid {
                None => (
                    true,
                    [
                        $level::reduce(mine, op),
                        $level::inclusive_scan(mine, op),
                        $level::exclusive_scan(mine, init, op),
                    ],
                ),
                Some(valid) => {
                    let total = $level::reduce_partial(mine, valid, op);
                    let inclusive = $level::inclusive_scan_partial(mine, valid, op);
                    let exclusive = $level::exclusive_scan_partial(mine, valid, init, op);
                    (
                        total.is_some(),
                        [total.unwrap_or(init), inclusive, exclusive],
                    )
                }
            };
        }
    };
}
combining_kernel!(combine_warps, warp);
combining_kernel!(combine_blocks, block);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Level {
    Warp,
    Block,
}

impl Level {
    /// The threads of the grid that work together.
    fn groups(self, threads: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        let width = if self == Self::Warp {
            warp::SIZE
        } else {
            threads
        };
        (0..BLOCKS).flat_map(move |block| {
            let end = (block + 1) * threads;
            (block * threads..end)
                .step_by(width)
                .map(move |start| start..end.min(start + width))
        })
    }
}

/// Counts of valid items: none, around a warp's edge, around the block's, and too many.
fn valid_counts(threads: usize) -> [usize; 9] {
    [
        0,
        1,
        19,
        32,
        33,
        threads / 2,
        threads - 1,
        threads,
        usize::MAX,
    ]
}

/// Threads without an item hold `padding`.
fn check_combining<T: Sample>(
    op: impl Combine<T>,
    native: fn(T, T) -> T,
    padding: T,
) -> Result<()> {
    let init = samples::<T>(1)[0];
    for (setup, level) in
        targets().flat_map(|it| [(it.device.clone(), Level::Warp), (it.device, Level::Block)])
    {
        for threads in BLOCK_SIZES {
            for valid in valid_counts(threads).map(Some).into_iter().chain([None]) {
                let (mut items, limit) = (samples::<T>(BLOCKS * threads), valid.unwrap_or(threads));
                for at in level.groups(threads).flat_map(|group| group.skip(limit)) {
                    items[at] = padding;
                }
                let (x, mut out) = (setup.upload(&items)?, setup.zeros(items.len())?);
                match level {
                    Level::Warp => combine_warps(&x, valid, init, op, &mut out)
                        .blocks(BLOCKS)
                        .threads(threads)
                        .launch()?,
                    Level::Block => combine_blocks(&x, valid, init, op, &mut out)
                        .blocks(BLOCKS)
                        .threads(threads)
                        .launch()?,
                }
                let context = (setup.kind(), level, threads, valid);
                let out = out
                    .to_vec()
                    .unwrap_or_else(|it| panic!("{it}, {context:?}"));
                for group in level.groups(threads) {
                    let (held, out) =
                        (&items[group.clone()][..limit.min(group.len())], &out[group]);
                    let column = |at: usize| out.iter().map(|it| it.1[at]).collect::<Vec<_>>();
                    let total = reference::reduce(held, native);
                    assert!(out.iter().all(|it| it.0 == total.is_some()), "{context:?}");
                    assert_same(&column(0), &vec![total.unwrap_or(init); out.len()], context);
                    assert_same(
                        &column(1)[..held.len()],
                        &reference::inclusive_scan(held, native),
                        context,
                    );
                    assert_same(
                        &column(2)[..held.len()],
                        &reference::exclusive_scan(held, init, native),
                        context,
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn grouping_depends_on_positions_alone() -> Result<()> {
    check_combining(op!(mix), mix, 0xdead)
}

#[test]
fn operators_keep_their_order_and_never_see_padding() -> Result<()> {
    let padding = Affine {
        flag: 0,
        scale: 0,
        shift: 0,
    };
    check_combining(op!(|a: Affine, b: Affine| a.then(b)), Affine::then, padding)
}

#[test]
fn built_in_operators_ignore_padding() -> Result<()> {
    check_combining(ops::Add, u32::wrapping_add, 0xdead)?;
    check_combining(ops::Min, i16::min, i16::MIN)
}

#[kernel]
fn sums<T: Number>(input: &[T], valid: usize, out: &mut [[T; 4]]) {
    let at = grid::thread_index();
    let mine = input[at];
    out[at] = [
        warp::sum(mine),
        warp::sum_partial(mine, valid),
        block::sum(mine),
        block::sum_partial(mine, valid),
    ];
}

fn check_sums<T: Number + Sample + PartialEq>(add: fn(T, T) -> T) -> Result<()> {
    for setup in targets() {
        for threads in BLOCK_SIZES {
            let items = samples::<T>(BLOCKS * threads);
            let (x, mut out) = (
                setup.device.upload(&items)?,
                setup.device.zeros(items.len())?,
            );
            for valid in valid_counts(threads) {
                sums(&x, valid, &mut out)
                    .blocks(BLOCKS)
                    .threads(threads)
                    .launch()?;
                let out = out.to_vec()?;
                let forms =
                    [Level::Warp, Level::Block].map(|level| [(level, threads), (level, valid)]);
                for (column, (level, limit)) in forms.into_iter().flatten().enumerate() {
                    for group in level.groups(threads) {
                        let held = &items[group.clone()][..limit.min(group.len())];
                        let total = reference::reduce(held, add).unwrap_or(T::ZERO);
                        let agree = out[group].iter().all(|it| it[column] == total);
                        assert!(agree, "{level:?} of {threads}, {limit} valid, {setup:?}");
                    }
                }
            }
        }
    }
    Ok(())
}

#[test]
fn sums_wrap_and_keep_the_grouping_of_floats() -> Result<()> {
    check_sums(i32::wrapping_add)?;
    check_sums(u8::wrapping_add)?;
    check_sums(|a: f32, b| a + b)
}

#[kernel]
fn repeat_collectives(rounds: u32, values: &mut [u32]) {
    let at = grid::thread_index();
    let mut mine = values[at];
    for _ in 0..rounds {
        let total = block::reduce(mine, op!(mix));
        mine = block::exclusive_scan(mine, total, op!(mix));
        mine = warp::inclusive_scan(mine, op!(mix));
    }
    values[at] = mine;
}

#[test]
fn a_loop_can_reuse_the_shared_memory_of_a_collective() -> Result<()> {
    const ROUNDS: u32 = 5;
    for setup in targets() {
        for threads in BLOCK_SIZES {
            let mut expected = samples::<u32>(threads);
            let mut values = setup.device.upload(&expected)?;
            repeat_collectives(ROUNDS, &mut values)
                .threads(threads)
                .launch()?;
            for _ in 0..ROUNDS {
                let total = reference::reduce(&expected, mix).unwrap();
                let scanned = reference::exclusive_scan(&expected, total, mix);
                let warps = scanned.chunks(warp::SIZE);
                expected = warps
                    .flat_map(|it| reference::inclusive_scan(it, mix))
                    .collect();
            }
            assert_same(&values.to_vec()?, &expected, (threads, &setup));
        }
    }
    Ok(())
}

#[kernel]
fn carry_through(input: &[u32], out: &mut [[u32; 8]]) {
    let (mine, mut carries) = (input[block::thread_index()], [7; 4]);
    out[block::thread_index()] = [
        warp::inclusive_scan_with(mine, &mut carries[0], op!(mix)),
        warp::exclusive_scan_with(mine, &mut carries[1], op!(mix)),
        carries[0],
        carries[1],
        block::inclusive_scan_with(mine, &mut carries[2], op!(mix)),
        block::exclusive_scan_with(mine, &mut carries[3], op!(mix)),
        carries[2],
        carries[3],
    ];
}

#[test]
fn a_carry_starts_a_scan_and_takes_its_total() -> Result<()> {
    for setup in targets() {
        for threads in BLOCK_SIZES {
            let items = samples::<u32>(threads);
            let (x, mut out) = (setup.device.upload(&items)?, setup.device.zeros(threads)?);
            carry_through(&x, &mut out).threads(threads).launch()?;
            let out = out.to_vec()?;
            for (width, first) in [(warp::SIZE, 0), (threads, 4)] {
                for (items, out) in items.chunks(width).zip(out.chunks(width)) {
                    let prefixes = reference::prefixes(items, Some(7), mix);
                    let end = mix(7, reference::reduce(items, mix).unwrap());
                    for (at, got) in out.iter().enumerate() {
                        let expected = [prefixes[at + 1].unwrap(), prefixes[at].unwrap(), end, end];
                        assert_eq!(
                            got[first..first + 4],
                            expected,
                            "{at} of {width}, {setup:?}"
                        );
                    }
                }
            }
        }
    }
    Ok(())
}

#[kernel]
fn vote(limit: usize, out: &mut [(usize, bool, bool)]) {
    let below = block::thread_index() < limit;
    out[block::thread_index()] = (block::count(below), block::any(below), block::all(below));
}

#[test]
fn a_block_votes() -> Result<()> {
    for setup in targets() {
        for threads in BLOCK_SIZES {
            let mut out = setup.device.zeros(threads)?;
            for limit in valid_counts(threads) {
                vote(limit, &mut out).threads(threads).launch()?;
                let expected = (limit.min(threads), limit > 0, limit >= threads);
                assert_eq!(out.to_vec()?, vec![expected; threads]);
            }
        }
    }
    Ok(())
}

#[kernel]
fn shuffles(input: &[Affine], by: usize, out: &mut [[Affine; 4]]) {
    let at = grid::thread_index();
    let mine = input[at];
    out[at] = [
        warp::shuffle(mine, by),
        warp::shuffle_up(mine, by),
        warp::shuffle_down(mine, by),
        warp::shuffle_xor(mine, by),
    ];
}

#[test]
fn shuffles_move_whole_values_and_wrap_their_distance() -> Result<()> {
    for setup in targets() {
        let items = samples::<Affine>(96);
        let (x, mut out) = (setup.device.upload(&items)?, setup.device.zeros(96)?);
        for distance in [0, 1, 7, 31, 32, 37, usize::MAX] {
            shuffles(&x, distance, &mut out).threads(96).launch()?;
            for (at, got) in out.to_vec()?.into_iter().enumerate() {
                let (lane, by) = (at % 32, distance % 32);
                let down = if lane + by < 32 { lane + by } else { lane };
                let sources = [by, lane.checked_sub(by).unwrap_or(lane), down, lane ^ by];
                assert_eq!(
                    got,
                    sources.map(|from| items[at - lane + from]),
                    "{at} by {distance}"
                );
            }
        }
    }
    Ok(())
}

#[kernel]
fn look_around(out: &mut [[usize; 8]]) {
    let (me, slots) = (
        block::thread_index(),
        block::shared::<usize>(block::thread_count()),
    );
    slots[me] = grid::thread_index();
    warp::sync();
    let warp_first = slots[me - warp::lane()];
    block::sync();
    let (block_last, votes) = (
        slots[slots.len() - 1],
        warp::ballot(me.is_multiple_of(3)) as usize,
    );
    out[grid::thread_index()] = [
        me,
        warp::lane(),
        warp::index(),
        block::warp_count(),
        block::thread_count(),
        warp_first,
        block_last,
        votes,
    ];
}

#[test]
fn indices_barriers_and_votes_hold_in_short_warps_too() -> Result<()> {
    for setup in targets() {
        for threads in BLOCK_SIZES {
            let mut out = setup.device.zeros(BLOCKS * threads)?;
            look_around(&mut out)
                .blocks(BLOCKS)
                .threads(threads)
                .launch()?;
            for (at, got) in out.to_vec()?.into_iter().enumerate() {
                let (me, lane) = (at % threads, at % threads % 32);
                let voters = (me - lane..threads).take(32).filter(|it| it % 3 == 0);
                let votes = voters.map(|it| 1 << (it % 32)).sum();
                let expected = [
                    me,
                    lane,
                    me / 32,
                    threads.div_ceil(32),
                    threads,
                    at - lane,
                    at - me + threads - 1,
                    votes,
                ];
                assert_eq!(got, expected, "{threads} threads, {setup:?}");
            }
        }
    }
    Ok(())
}
