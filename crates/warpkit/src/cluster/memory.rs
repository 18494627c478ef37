//! The shared memory of a cluster's other blocks.

use crate::{
    device,
    lang::{Element, hardware::start_of},
    sync::{cluster::*, copy::slice_at},
};

/// What the cluster's block of index `block` has in the place of `items`, which lie in this block's
/// shared memory. They may be values or atomics. It is a fault if there is no such block.
///
/// ```
/// use std::sync::atomic::Ordering::Relaxed;
/// use warpkit::{cluster, prelude::*};
///
/// /// A histogram with one bin in each block.
/// #[kernel]
/// fn histogram(keys: &[u32], counts: &mut [u32]) {
///     let bin = block::shared::<Atomic<u32>>(1);
///     let owner = keys[cluster::thread_index()] as usize % cluster::block_count();
///     bin[0].store(0, Relaxed);
///     cluster::sync();
///     // SAFETY: it lies between two barriers, and the launch has a key for every thread.
///     unsafe { cluster::map_shared(bin, owner)[0].fetch_add(1, Relaxed) };
///     cluster::sync();
///     if block::thread_index() == 0 {
///         counts[cluster::block_index()] = bin[0].load(Relaxed);
///     }
/// }
///
/// let device = Device::auto()?;
/// let expected: &[u32] = if device.has_clusters() { &[1, 3] } else { &[4] };
/// let blocks = expected.len();
/// let (keys, mut counts) = (device.upload(&[1, 2, 3, 5])?, device.zeros(blocks)?);
/// histogram(&keys, &mut counts).blocks(blocks).cluster(blocks).threads(4 / blocks).launch()?;
/// assert_eq!(counts.to_vec()?, expected);
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// That block is running during each access, or the GPU traps. So a cluster barrier comes before the
/// first access and another after the last, and some thread of that block reaches the second, even
/// if checks fail.
#[device]
#[track_caller]
pub unsafe fn map_shared<'a, T: Element>(items: &[T], block: usize) -> &'a mut [T] {
    assert!(block < block_count(), "the cluster has no such block");
    // SAFETY: all blocks lay their shared memory out alike.
    unsafe { slice_at(in_block(start_of(items), block as u32), items.len()) }
}
