//! Uses of a buffer take effect in call order, whatever their streams and threads.

use crate::{common::*, slow::stall};
use std::thread;
use warpkit::{Result, prelude::*};

const LEN: usize = 3000;

fn total(items: Slice<u32>) -> Result<Scalar<u32>> {
    items.iter().sum()
}

/// Runs `round` a few times on each device, with a buffer of zeros and two more streams.
fn rounds(round: impl Fn(&mut Buffer<u32>, &Stream, &Stream, u32) -> Result<()>) -> Result<()> {
    for device in devices() {
        let (mut x, slow, fast) = (device.zeros(LEN)?, device.stream()?, device.stream()?);
        for value in 1..4 {
            round(&mut x, &slow, &fast, value)?;
        }
    }
    Ok(())
}

#[test]
fn a_read_follows_a_write_on_another_stream() -> Result<()> {
    rounds(|x, slow, fast, value| {
        stall(slow)?;
        x.on_mut(slow).fill(value)?;
        assert_eq!(total(x.on(fast))?.get()?, value * LEN as u32);
        assert_eq!(x.to_vec()?, [value; LEN]);
        Ok(())
    })
}

#[test]
fn a_write_follows_the_reads_of_all_other_streams() -> Result<()> {
    rounds(|x, slow, fast, value| {
        stall(slow)?;
        let totals = [total(x.on(slow))?, total(x.on(fast))?];
        x.fill(value)?;
        for total in totals {
            assert_eq!(total.get()?, (value - 1) * LEN as u32);
        }
        Ok(())
    })
}

#[test]
fn a_write_from_the_host_follows_a_write_on_another_stream() -> Result<()> {
    rounds(|x, slow, fast, value| {
        stall(slow)?;
        x.on_mut(slow).fill(99)?;
        x.on_mut(fast).write(&[value; LEN])?;
        slow.wait()?;
        assert_eq!(x.to_vec()?, [value; LEN]);
        Ok(())
    })
}

#[test]
fn captured_slices_and_scalars_are_ordered_too() -> Result<()> {
    rounds(|x, slow, fast, value| {
        stall(slow)?;
        x.on_mut(slow).fill(value)?;
        let (sum, table, device) = (total(x.on(slow))?, x.as_slice(), fast.device());
        let by_scalar = device.range(0u32..1).map(op!(|v: u32| v + sum));
        assert_eq!(by_scalar.sum()?.get()?, value * LEN as u32);
        let by_slice = device.range(0usize..2).map(op!(|at: usize| table[at]));
        assert_eq!(by_slice.sum()?.get()?, 2 * value);
        Ok(())
    })
}

#[test]
fn call_order_holds_across_threads() -> Result<()> {
    rounds(|x, slow, fast, value| {
        let mut write = || stall(slow).and_then(|()| x.on_mut(slow).fill(value));
        thread::scope(|scope| scope.spawn(&mut write).join().unwrap())?;
        let read = || total(x.on(fast))?.get();
        let sum = thread::scope(|scope| scope.spawn(read).join().unwrap())?;
        assert_eq!(sum, value * LEN as u32);
        Ok(())
    })
}

#[test]
fn the_memory_of_a_dropped_buffer_is_reused_only_after_its_work() -> Result<()> {
    rounds(|_, slow, fast, value| {
        let busy = fast.device().repeat_n(value, LEN).collect()?;
        stall(slow)?;
        let sum = total(busy.on(slow))?;
        drop(busy);
        let heirs = [fast.device().zeros::<u32>(LEN)?, slow.device().zeros(LEN)?];
        assert_eq!(sum.get()?, value * LEN as u32);
        for heir in heirs {
            assert_eq!(heir.to_vec()?, [0; LEN]);
        }
        Ok(())
    })
}

#[test]
fn the_work_of_a_dropped_stream_still_comes_first() -> Result<()> {
    rounds(|x, _, fast, value| {
        let brief = fast.device().stream()?;
        stall(&brief)?;
        x.on_mut(&brief).fill(value)?;
        drop(brief);
        assert_eq!(x.to_vec()?, [value; LEN]);
        Ok(())
    })
}

#[test]
fn a_buffer_outlives_its_device_handle_and_may_move() -> Result<()> {
    let buffers = devices()
        .into_iter()
        .map(|device| device.range(0u32..4).collect());
    for buffer in buffers.collect::<Result<Vec<_>>>()? {
        let moved = thread::spawn(move || buffer.iter().sum()).join().unwrap()?;
        assert_eq!(moved.get()?, 6);
    }
    Ok(())
}

#[test]
fn a_chain_of_short_lived_streams_keeps_its_order() -> Result<()> {
    // More streams than a page has fault words.
    const STREAMS: u32 = 600;
    for device in devices() {
        let (mut from, mut to) = (device.zeros::<u32>(8)?, device.zeros(8)?);
        for _ in 0..STREAMS {
            let stream = device.stream()?;
            from.on(&stream)
                .iter()
                .map(op!(|v: u32| v + 1))
                .collect_into(&mut to)?;
            std::mem::swap(&mut from, &mut to);
        }
        assert_eq!(from.to_vec()?, [STREAMS; 8]);
    }
    Ok(())
}

#[test]
fn threads_can_share_a_stream_and_its_scratch() -> Result<()> {
    for setup in setups() {
        let items = samples::<u32>(setup.long() / 4);
        let x = setup.device.upload(&items)?;
        let work = |len: usize| -> Result<()> {
            let (head, mut expected) = (x.slice(..len).iter(), items[..len].to_vec());
            for _ in 0..3 {
                let scanned = head.inclusive_scan(op!(mix)).collect()?.to_vec()?;
                assert_same(&scanned, &reference::inclusive_scan(&expected, mix), &setup);
                assert_eq!(
                    head.reduce(op!(mix))?.get()?,
                    reference::reduce(&expected, mix)
                );
            }
            let mut sorted = head.collect()?;
            sorted.sort()?;
            expected.sort();
            assert_same(&sorted.to_vec()?, &expected, &setup);
            Ok(())
        };
        thread::scope(|scope| {
            for part in 1..5 {
                let len = items.len() / part;
                scope.spawn(move || work(len).unwrap());
            }
        });
    }
    Ok(())
}

#[test]
fn rayon_tasks_can_work_on_the_parts_of_one_buffer() -> Result<()> {
    fn fill_by_halves(mut items: SliceMut<u32>) {
        if items.len() <= 1 << 16 {
            return items.fill(1).unwrap();
        }
        let half = items.len() / 2;
        let (head, tail) = items.split_at(half);
        rayon::join(|| fill_by_halves(head), || fill_by_halves(tail));
    }
    let mut x = Device::cpu().zeros(1 << 21)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build();
    pool.unwrap().install(|| fill_by_halves(x.as_mut_slice()));
    assert_eq!(x.iter().sum()?.get()?, 1 << 21);
    Ok(())
}
