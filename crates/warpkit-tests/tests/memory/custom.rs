//! Resources that users write.

use crate::{common::*, slow::stall};
use std::sync::{
    Arc, Mutex,
    atomic::{AtomicIsize, Ordering::Relaxed},
};
use warpkit::{Error, Result, allocator::*, prelude::*};

/// Keeps every block that comes back, and gives them out again with no thought for streams.
/// It fails once, when its countdown reaches zero.
struct Hoard {
    inner: Direct,
    kept: Mutex<Vec<Block>>,
    countdown: AtomicIsize,
}

fn hoarding(device: &Device) -> Result<(Arc<Hoard>, Device)> {
    let hoard = Arc::new(Hoard {
        inner: Direct::new(device, Budget::ALL)?,
        kept: Mutex::default(),
        countdown: AtomicIsize::new(-1),
    });
    Ok((hoard.clone(), device.with_memory(hoard)?))
}

impl MemoryResource for Hoard {
    fn allocate(&self, bytes: usize, stream: &Stream) -> Result<Block> {
        if self.countdown.fetch_sub(1, Relaxed) == 0 {
            return Err(Error::out_of_memory(bytes, self.statistics()));
        }
        let mut kept = self.kept.lock().unwrap();
        match kept.iter().rposition(|block| block.bytes() >= bytes) {
            Some(at) => Ok(kept.remove(at)),
            None => self.inner.allocate(bytes, stream),
        }
    }

    fn deallocate(&self, block: Block) {
        self.kept.lock().unwrap().push(block);
    }

    fn statistics(&self) -> Statistics {
        self.inner.statistics()
    }

    fn trim(&self) -> Result<()> {
        self.kept.lock().unwrap().clear();
        Ok(())
    }
}

#[test]
fn a_block_that_is_given_out_again_brings_its_order_with_it() -> Result<()> {
    for plain in devices() {
        let ((_, device), mut copy) = (hoarding(&plain)?, plain.zeros::<u32>(100)?);
        for value in 1..4 {
            let busy = device.upload(&[value; 100])?;
            stall(plain.default_stream())?;
            copy.copy_from(&busy)?;
            let address = busy.as_ptr();
            drop(busy);
            assert_eq!(device.zeros::<u32>(100)?.as_ptr(), address);
            assert_eq!(copy.to_vec()?, [value; 100]);
        }
    }
    Ok(())
}

#[test]
fn a_call_can_run_out_at_each_allocation_and_leaks_nothing() -> Result<()> {
    let items = samples::<u32>(300);
    let expected = reference::inclusive_scan(&items, u32::wrapping_add);
    let expected = reference::reduce(&expected, u32::wrapping_add);
    for plain in devices() {
        let call = |device: &Device| {
            let x = device.upload(&items)?;
            x.iter().inclusive_sum().sum()?.get().map(Some)
        };
        for failing in 0.. {
            let (hoard, device) = hoarding(&plain)?;
            hoard.countdown.store(failing, Relaxed);
            let Err(failure) = call(&device) else {
                assert!(failing >= 3 && hoard.countdown.load(Relaxed) == 0);
                break;
            };
            assert!(matches!(failure, Error::OutOfMemory { .. }), "{failure}");
            assert_eq!(call(&device)?, expected);
            drop(device);
            hoard.trim()?;
            assert_eq!(hoard.statistics().live, 0);
        }
    }
    Ok(())
}

#[test]
fn old_contents_never_show_as_invalid_items() -> Result<()> {
    for plain in devices() {
        let ((_, device), x) = (hoarding(&plain)?, plain.upload(&[true; 64])?);
        drop(device.upload(&[0xaau8; 64])?);
        // The graph never runs, so nothing writes its output.
        let graph = device.default_stream().capture(|| x.iter().collect())?;
        let bytes = graph.output().to_vec()?.into_iter().map(u8::from);
        assert!(bytes.max() <= Some(1));
    }
    Ok(())
}

/// Gives the first 256 bytes of a buffer, whatever it is asked.
struct Careless(Buffer<u8>);

impl MemoryResource for Careless {
    fn allocate(&self, _: usize, _: &Stream) -> Result<Block> {
        // SAFETY: the test takes one block at a time, and waits for its work.
        unsafe { Block::from_raw(&self.0.stream().device(), self.0.as_ptr().cast_mut(), 256) }
    }

    fn statistics(&self) -> Statistics {
        Statistics::default()
    }

    fn trim(&self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn foreign_blocks_work_unless_they_are_short_misaligned_or_elsewhere() -> Result<()> {
    for plain in devices() {
        let memory = plain.upload(&[0u8; 256])?;
        // SAFETY: the block is refused.
        let misaligned = unsafe { Block::from_raw(&plain, memory.as_ptr().add(8).cast_mut(), 8) };
        assert!(matches!(misaligned, Err(Error::Invalid { .. })));
        let careless = Arc::new(Careless(memory));
        let device = plain.with_memory(careless.clone())?;
        drop(device.upload(&[5u8; 256])?);
        assert_eq!(careless.0.to_vec()?, [5; 256]);
        assert!(matches!(device.zeros::<u8>(257), Err(Error::Limit { .. })));
    }
    let elsewhere = Careless(Device::simulator().zeros(256)?);
    let mixed = Device::cpu().with_memory(elsewhere)?.zeros::<u8>(1);
    assert!(matches!(mixed, Err(Error::MixedDevices { .. })));
    Ok(())
}
