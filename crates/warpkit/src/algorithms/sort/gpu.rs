//! Choosing a sort by the length and the types. What depends on the keys is chosen on the device.

use super::{
    clustered,
    columns::{Columns, Pairs},
    fit::BlockFit,
    indirect, local, lsd, msd,
};
use crate::{Item, Result, device::Job};
use warpkit_ir::Target;

/// Up to this many bytes of key, a pass for each is as few as any sort could make.
const FEW_DIGITS: usize = 2;

/// Whether the keys need only be counted.
const fn is_counted<K, C: Columns>() -> bool {
    size_of::<K>() == 1 && C::BYTES == 0
}

pub(super) fn enqueue<K: Item, C: Columns>(job: &mut Job, items: Pairs<K, C>) -> Result<()> {
    let len = items.0.len;
    if len < 2 || K::__FACTS.key_bytes == 0 {
        return Ok(());
    }
    if const { msd::Plan::suits::<K, C>() } {
        let alone = job.tuning().sort.alone;
        let mut fits = alone.iter().filter_map(|&policy| {
            BlockFit::new::<K, C>(job, policy, local::shared_bytes::<K, C::Row>)
        });
        if let Some(fit) = fits.find(|fit| (len..=local::MOST_ITEMS).contains(&fit.items())) {
            return fit.launch_exactly(local::sort_in_block(items, fit.per_thread), 1, job);
        }
        let shared_bytes = |threads, per_thread| {
            local::shared_bytes::<K, C::Row>(threads, per_thread) + clustered::SHARED_BYTES
        };
        if job.target() >= Target::Hopper
            && !is_counted::<K, C>()
            && let Some(fit) = BlockFit::new::<K, C>(job, job.tuning().sort.cluster, shared_bytes)
            && (clustered::BLOCKS.pow(2)..=clustered::most_items(fit.items())).contains(&len)
        {
            let kernel = clustered::sort_in_cluster(items, fit.per_thread);
            return fit.launch_exactly(kernel.cluster(clustered::BLOCKS), clustered::BLOCKS, job);
        }
        if const { K::__FACTS.key_bytes > FEW_DIGITS }
            && let Some(plan) = msd::Plan::new::<K, C>(job, len)
        {
            return plan.enqueue(job, items);
        }
    }
    if const { indirect::suits::<K, C>() } && len <= indirect::MOST_ITEMS {
        return indirect::enqueue(job, items);
    }
    if const { is_counted::<K, C>() } {
        lsd::bytes::enqueue(job, items.0)
    } else {
        lsd::enqueue(job, items)
    }
}
