//! How collectives share memory, and what they do when threads are missing.

use crate::{common::*, targets};
use warpkit::{Error, Result, block::Layout, prelude::*};

/// Each exchange takes 32 KiB, so that two or three fill a block's shared memory unless they take turns.
#[kernel]
fn exchange_often(items: &mut [u64], rounds: u32) {
    let own = block::shared::<u64>(block::thread_count());
    own[block::thread_index()] = block::thread_index() as u64;
    let mut tile = Layout::blocked(16).load(items);
    let last = tile.layout().capacity() - 1;
    let mirrored = tile.layout().positions().map(op!(|at: usize| last - at));
    for round in 0..rounds {
        #[unroll]
        for _ in 0..5 {
            tile = tile.scatter(mirrored);
            let total = tile.sum();
            tile = tile.gather(mirrored).map(op!(|v: u64| v ^ total));
            if round == 1 {
                tile = tile.exclusive_sum();
            }
        }
    }
    assert!(own[block::thread_index()] == block::thread_index() as u64);
    tile.store(items);
}

#[test]
fn consecutive_collectives_take_turns_with_one_piece_of_memory() -> Result<()> {
    for setup in targets() {
        let mut expected = samples::<u64>(256 * 16);
        let mut items = setup.device.upload(&expected)?;
        exchange_often(&mut items, 3).launch()?;
        for step in 0..3 * 5 {
            let total = reference::reduce(&expected, u64::wrapping_add).unwrap();
            expected.iter_mut().for_each(|item| *item ^= total);
            if step / 5 == 1 {
                expected = reference::exclusive_scan(&expected, 0, u64::wrapping_add);
            }
        }
        assert_same(&items.to_vec()?, &expected, &setup);
    }
    Ok(())
}

#[test]
fn a_tile_too_large_for_shared_memory_names_the_limit() -> Result<()> {
    #[kernel]
    fn transpose(items: &mut [u128]) {
        Layout::blocked(32)
            .load(items)
            .rearrange(Layout::striped(32))
            .store(items);
    }
    for setup in targets() {
        let error = transpose(&mut setup.device.zeros(1)?)
            .threads(512)
            .launch()
            .unwrap_err();
        assert!(
            matches!(error, Error::Limit { what, .. } if what.contains("shared memory")),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn sorts_stay_in_bounds_after_some_threads_have_failed() -> Result<()> {
    #[kernel]
    fn sort_all(items: &mut [f32], failing: usize) {
        let mut tile = Layout::blocked(4).load(items);
        tile = tile.scatter(tile.layout().positions());
        assert!(block::thread_index() % failing != 1, "planted");
        tile.sort();
        tile.sort_by(op!(|a: f32, b: f32| a > b));
        let (_, best) = tile.top_k(9).unzip();
        best.store(items);
    }
    for setup in targets() {
        for failing in [2, 7, 200] {
            let mut items = setup.device.upload(&samples::<f32>(1024))?;
            sort_all(&mut items, failing).launch()?;
            let error = items.to_vec().unwrap_err();
            assert!(
                matches!(&error, Error::Fault { cause, .. } if cause == "planted"),
                "{error}"
            );
            assert_eq!(setup.device.range(0u32..5).sum()?.get()?, 10);
        }
    }
    Ok(())
}
