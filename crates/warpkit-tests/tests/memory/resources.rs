//! What every built-in resource promises.

use crate::{MIB, common::*, slow::stall};
use std::{sync::Arc, thread};
use warpkit::{DeviceKind, Error, Result, allocator::*, prelude::*};

/// A multiple of the 32 MiB by which the driver's pool grows.
const BUDGET: usize = 64 * MIB;
const BLOCK: usize = 8 * MIB;

/// Runs `test` on each device with each resource, none of which has been used.
fn with_each(test: fn(&Device) -> Result<()>) -> Result<()> {
    for device in devices() {
        let budget = Budget::bytes(BUDGET);
        let resources: [(_, Arc<dyn MemoryResource>); _] = [
            ("Pool", Arc::new(Pool::new(&device, budget)?)),
            ("Caching", Arc::new(Caching::new(&device, budget)?)),
            ("Buddy", Arc::new(Buddy::new(&device, budget)?)),
            (
                "FixedSize",
                Arc::new(FixedSize::new(&device, BLOCK, budget)?),
            ),
            ("DriverPool", Arc::new(DriverPool::new(&device, budget)?)),
            ("Direct", Arc::new(Direct::new(&device, budget)?)),
        ];
        for (name, resource) in resources {
            println!("{name} on {}", device.kind());
            test(&device.with_memory(resource)?)?;
        }
    }
    Ok(())
}

/// Takes blocks until the budget is spent.
fn fill(device: &Device) -> Vec<Block> {
    let next = || device.memory().allocate(BLOCK, device.default_stream());
    std::iter::from_fn(|| next().ok()).collect()
}

#[test]
fn buffers_and_scratch_come_from_the_resource_and_go_back() -> Result<()> {
    with_each(|device| {
        let stream = device.stream()?;
        let x = stream.device().upload(&[1u32, 2, 3])?;
        let held = device.memory().statistics().live;
        let sums = x.iter().inclusive_sum();
        assert_eq!(sums.sum()?.get()?, 10);
        drop((x, stream));
        device.trim()?;
        let end = device.memory().statistics();
        assert!(held > 0 && end.peak >= 3 * held, "{end}");
        assert_eq!((end.live, end.reserved, end.largest_free_block), (0, 0, 0));
        Ok(())
    })
}

#[test]
fn running_out_names_the_figures_and_leaves_everything_usable() -> Result<()> {
    with_each(|device| {
        let mut held = fill(device);
        assert_eq!(held.len(), BUDGET / BLOCK);
        let failure = device.zeros::<u8>(1000).unwrap_err();
        let Error::OutOfMemory {
            requested: 1000,
            free: 0,
            statistics: Some(then),
            ..
        } = failure
        else {
            panic!("{failure}");
        };
        assert_eq!(then, device.memory().statistics());
        let figures =
            format!("live {BUDGET}, reserved {BUDGET}, peak {BUDGET}, largest free block 0");
        assert!(failure.to_string().contains(&figures), "{failure}");
        held.pop();
        assert_eq!(device.upload(&[7u32])?.to_vec()?, [7]);
        Ok(())
    })
}

#[test]
fn the_last_block_passes_between_streams_only_after_its_work() -> Result<()> {
    const LEN: usize = 1000;
    with_each(|device| {
        let (slow, mut held) = (device.stream()?, fill(device));
        held.pop();
        // Another resource serves all else, so that each round gets the same memory.
        let other = Device::new(device.kind())?;
        let (mut copy, mut gate) = (other.zeros::<u32>(LEN)?, other.zeros::<u32>(1)?);
        for value in 1..4 {
            let mut busy = slow.device().zeros(BLOCK / 4)?;
            busy.slice_mut(..LEN).write(&[value; LEN])?;
            stall(other.default_stream())?;
            gate.fill(1)?;
            copy.on_mut(&slow).slice_mut(..1).copy_from(&gate)?;
            copy.on_mut(&slow).copy_from(busy.slice(..LEN))?;
            drop(busy);
            let heir = device.zeros::<u32>(BLOCK / 4)?;
            assert_eq!(heir.slice(..LEN).to_vec()?, [0; LEN]);
            assert_eq!(copy.to_vec()?, [value; LEN]);
        }
        Ok(())
    })
}

#[test]
fn a_graph_holds_its_memory_until_it_is_gone() -> Result<()> {
    with_each(|device| {
        let (x, stream) = (device.upload(&[1u32, 2, 3])?, device.stream()?);
        let graph = stream.capture(|| x.iter().inclusive_sum().sum())?;
        let live = device.memory().statistics().live;
        drop(x);
        device.trim()?;
        assert_eq!(device.memory().statistics().live, live);
        let squatters = std::iter::from_fn(|| device.upload(&[9u32; 3]).ok());
        let squatters: Vec<_> = squatters.take(8).collect();
        graph.launch()?;
        assert_eq!(graph.output().get()?, 10);
        for squatter in squatters {
            assert_eq!(squatter.to_vec()?, [9; 3]);
        }
        drop((graph, stream));
        assert_eq!(device.memory().statistics().live, 0);
        Ok(())
    })
}

#[test]
fn threads_share_a_resource() -> Result<()> {
    with_each(|device| {
        let work = |me: u32| -> Result<()> {
            let (mine, mut rng) = (
                device.stream()?.device(),
                fastrand::Rng::with_seed(me.into()),
            );
            let mut last = None;
            for round in 0..50 {
                let items = vec![me << 8 | round; rng.usize(..2000)];
                if let Some((buffer, items)) = last.replace((mine.upload(&items)?, items)) {
                    assert_eq!(buffer.on(device.default_stream()).to_vec()?, items);
                }
                if round % 16 == me {
                    mine.trim()?;
                }
            }
            Ok(())
        };
        thread::scope(|scope| (0..3).for_each(|me| drop(scope.spawn(move || work(me).unwrap()))));
        assert_eq!(device.memory().statistics().live, 0);
        Ok(())
    })
}

#[test]
fn requests_that_make_no_sense_are_refused() -> Result<()> {
    with_each(|device| {
        let is_cpu = device.kind() == DeviceKind::Cpu;
        let other = if is_cpu {
            Device::simulator()
        } else {
            Device::cpu()
        };
        let mixed = device.memory().allocate(1, other.default_stream());
        assert!(matches!(mixed, Err(Error::MixedDevices { .. })));
        let huge = device.zeros::<u8>(usize::MAX);
        assert!(matches!(huge, Err(Error::OutOfMemory { .. })));
        assert_eq!(device.zeros::<u8>(0)?.len(), 0);
        Ok(())
    })?;
    for device in devices() {
        for fraction in [0.0, -1.0, 1.01, f64::NAN] {
            let pool = Pool::new(&device, Budget::fraction(fraction));
            assert!(matches!(pool, Err(Error::Invalid { .. })));
        }
        for bytes in [0, MIB, usize::MAX] {
            let pool = Pool::new(&device, Budget::bytes(bytes));
            assert!(matches!(pool, Err(Error::Limit { .. })));
        }
        let fixed = |bytes| FixedSize::new(&device, bytes, Budget::bytes(MIB));
        assert!(matches!(fixed(0), Err(Error::Invalid { .. })));
        assert!(matches!(fixed(usize::MAX), Err(Error::Limit { .. })));
        let too_large = fixed(256)?.allocate(257, device.default_stream());
        assert!(matches!(too_large, Err(Error::Limit { limit: 256, .. })));
    }
    Ok(())
}

#[test]
fn the_pool_gathers_scattered_pages_and_leaves_live_ones_intact() -> Result<()> {
    const PIECE: usize = 2 * MIB;
    for device in devices() {
        let device = device.with_memory(Pool::new(&device, Budget::bytes(16 * PIECE))?)?;
        drop(device.zeros::<u8>(16 * PIECE)?);
        let pieces = (0..16).map(|value| device.upload(&vec![value; PIECE]));
        let pieces = pieces.collect::<Result<Vec<Buffer<u8>>>>()?;
        let kept: Vec<_> = (0..).zip(pieces).filter(|(at, _)| at % 2 == 0).collect();
        assert_eq!(device.memory().statistics().largest_free_block, PIECE);
        let gathered = device.upload(&vec![99u8; 8 * PIECE])?;
        assert!(gathered.to_vec()? == vec![99; 8 * PIECE]);
        for (value, piece) in kept {
            assert!(piece.to_vec()? == vec![value; PIECE]);
        }
    }
    Ok(())
}
