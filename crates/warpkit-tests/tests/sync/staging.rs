//! Tiles that go through shared memory, and prefetches.

use crate::{common::*, support::*};
use warpkit::{Result, block::Layout, prelude::*};

/// Copies `input` tile by tile, once for each direction of staging.
#[kernel]
fn copy_twice<T: Item>(
    input: &[T],
    loaded: &mut [T],
    stored: &mut [T],
    #[constant] layout: Layout,
) {
    let tiles = block::thread_count() * layout.per_thread() / layout.capacity();
    let mine = block::thread_index() / (block::thread_count() / tiles);
    block::prefetch(input);
    for first in (0..input.len() + 1).step_by(tiles * layout.capacity()) {
        let start = input.len().min(first + mine * layout.capacity());
        layout
            .load_staged(&input[start..])
            .store(&mut loaded[start..]);
        layout
            .load(&input[start..])
            .store_staged(&mut stored[start..]);
    }
}

fn check<T: Sample>(threads: usize, layout: Layout) {
    let capacity = threads * layout.per_thread();
    let all = samples::<T>(2 * capacity + 50);
    let mut background = all.clone();
    background.reverse();
    for device in targets() {
        let input = device.upload(&all).unwrap();
        for (from, to, len) in [
            (0, 0, 0),
            (0, 0, capacity),
            (1, 2, 3),
            (3, 1, 2 * capacity + 37),
        ] {
            let [mut loaded, mut stored] = [(); 2].map(|_| device.upload(&background).unwrap());
            let (part, place) = (from..from + len, to..to + len);
            let outs = (
                loaded.slice_mut(place.clone()),
                stored.slice_mut(place.clone()),
            );
            let launch = copy_twice(input.slice(part.clone()), outs.0, outs.1, layout);
            launch.threads(threads).launch().unwrap();
            let mut expected = background.clone();
            expected[place].copy_from_slice(&all[part]);
            for out in [loaded, stored] {
                assert_same(
                    &out.to_vec().unwrap(),
                    &expected,
                    (threads, layout, from, to, len),
                );
            }
        }
    }
}

#[test]
fn staged_tiles_match_plain_ones() {
    for threads in BLOCK_SIZES {
        check::<u32>(threads, Layout::blocked(4));
    }
    check::<u8>(33, Layout::blocked(7));
    check::<u16>(1, Layout::vectorized::<u16>(48));
    check::<Affine>(250, Layout::striped(2));
    check::<[u8; 3]>(64, Layout::warp_striped(3));
    check::<u64>(48, Layout::blocked(3).within(warp::Group::new(8)));
}

#[test]
fn a_failed_thread_or_a_short_output_holds_nobody_up() -> Result<()> {
    #[kernel]
    fn copy(input: &[u32], output: &mut [u32], quitter: usize) {
        assert!(block::thread_index() != quitter, "gave up");
        Layout::blocked(4).load_staged(input).store_staged(output);
    }
    for device in targets() {
        let (input, mut output) = (device.zeros(130)?, device.zeros(130)?);
        for quitter in [0, 32] {
            assert_fault(
                &device,
                copy(&input, &mut output, quitter).threads(33).launch(),
                "gave up",
            );
        }
        let short = copy(&input, output.slice_mut(1..), 33).threads(33);
        assert_fault(&device, short.launch(), "too short");
    }
    Ok(())
}

#[test]
fn shared_memory_can_be_staged_too() -> Result<()> {
    #[kernel]
    fn relay(input: &[u32], output: &mut [u32]) {
        let (layout, middle) = (Layout::blocked(4), block::shared::<u32>(101));
        layout.load_staged(input).store_staged(&mut middle[1..]);
        block::sync();
        block::prefetch(&middle[..]);
        layout.load_staged(&middle[1..]).store_staged(output);
    }
    for device in targets() {
        let (input, mut output) = (device.range(0..100).collect()?, device.zeros(100)?);
        relay(&input, &mut output).threads(33).launch()?;
        assert_eq!(output.to_vec()?, Vec::from_iter(0..100));
    }
    Ok(())
}
