//! Split barriers.

use crate::support::*;
use warpkit::{Result, prelude::*, sync::Barrier};

/// Every `step`th thread is a member. In each round, the members pass their items on by one place.
/// `quitter` fails before the `quit_at`th use of the barrier.
#[kernel]
fn rotate(items: &mut [usize], step: usize, rounds: usize, quitter: usize, quit_at: usize) {
    let (me, slots) = (
        block::thread_index(),
        block::shared::<usize>(block::thread_count()),
    );
    let stays = me != quitter;
    assert!(stays || quit_at != 0, "gave up");
    let barrier = Barrier::among(me.is_multiple_of(step));
    if !me.is_multiple_of(step) {
        return;
    }
    let mut mine = me;
    for round in 0..rounds {
        slots[me] = mine;
        assert!(stays || quit_at != 3 * round + 1, "gave up");
        let arrival = barrier.arrive();
        assert!(stays || quit_at != 3 * round + 2, "gave up");
        barrier.wait(arrival);
        mine = slots[if me + step < slots.len() {
            me + step
        } else {
            0
        }];
        assert!(stays || quit_at != 3 * round + 3, "gave up");
        barrier.arrive_and_wait();
    }
    items[grid::block_index() * slots.len().div_ceil(step) + me / step] = mine;
}

#[test]
fn members_trade_over_many_phases() -> Result<()> {
    for device in targets() {
        for threads in BLOCK_SIZES {
            for step in [1, 7, 40] {
                let mut expected = Vec::from_iter((0..threads).step_by(step));
                let (members, rounds) = (expected.len(), 11);
                expected.rotate_left(rounds % members);
                let mut items = device.zeros(2 * members)?;
                rotate(&mut items, step, rounds, usize::MAX, 0)
                    .blocks(2)
                    .threads(threads)
                    .launch()?;
                assert_eq!(items.to_vec()?, expected.repeat(2), "{threads} by {step}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_failed_member_holds_nobody_up() -> Result<()> {
    for device in targets() {
        for threads in BLOCK_SIZES {
            let mut items = device.zeros(threads)?;
            for (quitter, step) in [(0, 1), (threads - 1, 1), (threads / 14 * 7, 7)] {
                for quit_at in 0..8 {
                    let launch = rotate(&mut items, step, 4, quitter, quit_at).threads(threads);
                    assert_fault(&device, launch.launch(), "gave up");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_member_may_fail_while_the_others_stand_at_a_block_barrier() -> Result<()> {
    #[kernel]
    fn mixed(out: &mut [u32]) {
        let (me, barrier) = (block::thread_index(), Barrier::new());
        if me == 3 {
            _ = barrier.arrive();
            out[1] = 1;
        }
        block::sync();
        barrier.arrive_and_wait();
        barrier.arrive_and_wait();
        out[0] = 1;
    }
    for device in targets() {
        let mut out = device.zeros(1)?;
        assert_fault(
            &device,
            mixed(&mut out).threads(70).launch(),
            "out of bounds",
        );
        assert_eq!(out.to_vec()?, [0], "nobody passes the phase that it missed");
    }
    Ok(())
}

#[test]
fn a_producer_need_not_wait_and_a_loop_may_make_barriers() -> Result<()> {
    /// Each pass has other members, of which the last takes a letter from thread 0 in each phase.
    #[kernel]
    fn post(out: &mut [usize], passes: usize) {
        let (me, letters) = (block::thread_index(), block::shared::<usize>(3));
        for pass in 0..passes {
            let reader = 1 + 10 * pass;
            let barrier = Barrier::among(me <= reader);
            for phase in 0..3 {
                if me == 0 {
                    letters[phase] = 3 * pass + phase;
                }
                if me == reader {
                    barrier.arrive_and_wait();
                    out[3 * pass + phase] = letters[phase];
                } else if me < reader {
                    _ = barrier.arrive();
                }
            }
        }
    }
    for device in targets() {
        let mut out = device.zeros(15)?;
        post(&mut out, 5).threads(50).launch()?;
        assert_eq!(out.to_vec()?, Vec::from_iter(0..15));
    }
    Ok(())
}

#[test]
fn misuse_is_a_fault() -> Result<()> {
    #[kernel]
    fn misuse(out: &mut [u32], how: u32) {
        let (first, second) = (Barrier::among(block::thread_index() < 5), Barrier::new());
        match how {
            0 => first.arrive_and_wait(),
            _ => first.wait(second.arrive()),
        }
        out[block::thread_index()] = 1;
    }
    for device in targets() {
        let mut out = device.zeros(40)?;
        for (how, words) in [(0, "not a member"), (1, "another barrier")] {
            assert_fault(&device, misuse(&mut out, how).threads(40).launch(), words);
        }
    }
    Ok(())
}
