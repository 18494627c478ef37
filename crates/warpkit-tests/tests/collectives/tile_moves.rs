//! Loads, stores and exchanges of tiles.

use crate::{common::*, for_each_type, shapes::*, targets};
use warpkit::{Error, Result, block::Layout, prelude::*};

#[kernel]
fn copy<T: Item>(input: &[T], out: &mut [T], #[constant] layout: Layout) {
    layout.load(input).store(out);
}

fn check_copies<T: Sample>() {
    let device = targets().next().unwrap().device;
    for layout in [
        Layout::blocked(4),
        Layout::vectorized::<T>(16),
        Layout::striped(3),
    ] {
        let capacity = 40 * layout.per_thread();
        let (items, old) = (samples::<T>(capacity + 9), samples::<T>(capacity + 10));
        let input = device.upload(&items).unwrap();
        for (from, to, len) in [
            (0, 0, capacity),
            (0, 0, capacity + 5),
            (1, 0, capacity),
            (0, 3, capacity),
            (0, 0, 71),
            (2, 1, 5),
            (0, 0, 0),
        ] {
            let mut out = device.upload(&old).unwrap();
            copy(
                input.slice(from..from + len),
                out.slice_mut(to..to + len),
                layout,
            )
            .threads(40)
            .launch()
            .unwrap();
            let (mut expected, len) = (old.clone(), len.min(capacity));
            expected[to..to + len].copy_from_slice(&items[from..from + len]);
            assert_same(&out.to_vec().unwrap(), &expected, (layout, from, to, len));
        }
    }
}

#[test]
fn any_aligned_slice_loads_and_stores_and_nothing_beside_it() {
    for_each_type!(check_copies: u8, f16, u32, [u8; 3], [u32; 3], Affine);
}

#[test]
fn each_position_is_held_once() -> Result<()> {
    #[kernel]
    fn by_hand(input: &[u32], len: usize, out: &mut [u32], #[constant] tiling: Tiling) {
        let tile = tiling.load(input, len);
        #[unroll]
        for at in 0..tile.layout().per_thread() {
            if tile.has(at) {
                out[tiling.start() + tile.layout().position(at)] += tile.items()[at];
            }
        }
    }
    for_tiles(shapes(), samples, run!(by_hand), |items, out, context| {
        assert_same(&out[..items.len()], items, context);
        assert!(out[items.len()..].iter().all(|&it| it == 0), "{context:?}");
    })
}

#[kernel]
fn move_around<T: Item>(input: &[T], len: usize, out: &mut [(T, T)], #[constant] tiling: Tiling) {
    let tile = tiling.load(input, len);
    let rotated = tile
        .layout()
        .positions()
        .take(len)
        .map(op!(|at: usize| (at + 5) % len));
    tiling.store(tile.scatter(rotated).zip(tile.gather(rotated)), out);
}

fn check_moves<T: Sample>(shapes: Vec<Shape>) -> Result<()> {
    for_tiles(
        shapes,
        samples::<T>,
        run!(move_around),
        |items, out, context| {
            let len = items.len();
            let expected =
                (0..len).map(|at| (items[(at + 5 * len - 5) % len], items[(at + 5) % len]));
            assert_same(&out[..len], &expected.collect::<Vec<_>>(), context);
        },
    )
}

#[test]
fn scatter_and_gather_follow_their_positions() -> Result<()> {
    check_moves::<u32>(shapes())?;
    check_moves::<[u8; 3]>(some_shapes())
}

#[kernel]
fn through_layouts<T: Item>(input: &[T], out: &mut [T]) {
    let tile = Layout::blocked(16)
        .load(input)
        .rearrange(Layout::striped(16));
    let tile = tile
        .rearrange(Layout::vectorized::<T>(32))
        .rearrange(Layout::blocked(24));
    tile.rearrange(Layout::warp_striped(15)).store(out);
}

fn check_rearranging<T: Sample>() {
    let device = targets().next().unwrap().device;
    for (threads, len) in [(64, 64 * 16), (33, 400)] {
        let items = samples::<T>(len);
        let (input, mut out) = (
            device.upload(&items).unwrap(),
            device.zeros(len.min(threads * 15)).unwrap(),
        );
        through_layouts(&input, &mut out)
            .threads(threads)
            .launch()
            .unwrap();
        assert_same(&out.to_vec().unwrap(), &items[..out.len()], threads);
    }
}

#[test]
fn rearranging_keeps_the_positions_that_fit() {
    for_each_type!(check_rearranging: u8, u32, u128);
}

#[test]
fn a_short_output_is_a_fault_and_is_left_alone() -> Result<()> {
    for setup in targets() {
        let (input, mut out) = (setup.device.upload(&[1u32; 9])?, setup.device.zeros(8)?);
        copy(&input, &mut out, Layout::blocked(4)).launch()?;
        let error = out.to_vec().unwrap_err();
        assert!(
            matches!(&error, Error::Fault { cause, file, .. } if cause.contains("too short") && file == file!()),
            "{error}"
        );
        assert_eq!(out.to_vec()?, [0; 8]);
    }
    Ok(())
}

#[test]
fn a_layout_that_cannot_work_is_refused() -> Result<()> {
    #[kernel]
    fn chosen_late(input: &[u32], out: &mut [u32], per_thread: usize) {
        Layout::blocked(per_thread).load(input).store(out);
    }
    for setup in targets() {
        let (input, mut out) = (setup.device.upload(&[1u32])?, setup.device.zeros(1)?);
        let in_groups = Layout::blocked(1).within(warp::Group::new(8));
        let errors = [
            (
                chosen_late(&input, &mut out, 2).launch(),
                "must be a constant",
            ),
            (
                copy(&input, &mut out, Layout::striped(0)).launch(),
                "at least one item",
            ),
            (
                copy(&input, &mut out, in_groups).threads(12).launch(),
                "a multiple of the group's",
            ),
        ];
        for (result, cause) in errors {
            let error = result.unwrap_err();
            assert!(
                matches!(&error, Error::Unsupported { file, .. } if file == file!()),
                "{error}"
            );
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
    Ok(())
}
