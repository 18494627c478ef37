//! What holds a kernel back, in a sentence.

use super::{KernelReport, Timing};

/// A plain copy reaches little more than this share of the theoretical bandwidth.
const NEAR_PEAK: f64 = 0.8;
/// A kernel this short costs about as much to launch as to run.
const BRIEF_US: f64 = 4.0;
/// A multiprocessor cannot start blocks much more often than this.
const BLOCK_START_US: f64 = 0.12;

pub(super) fn on(kernel: &KernelReport, cache_bytes: usize) -> String {
    let (Some(launch), Some(occupancy)) = (&kernel.launch_statistics, &kernel.occupancy) else {
        return "It ran natively on the CPU device: profile on a GPU, or in the simulator, to see \
                its kernels."
            .into();
    };
    let speed = &kernel.speed_of_light;
    let share = speed.modelled_share_of_peak;
    if kernel.timing == Timing::Partial {
        return "It ended too soon to have touched all the memory that it was given, as a kernel \
                with no work does, so it has no rate."
            .into();
    }
    if let Some(share) = share.filter(|&share| share >= NEAR_PEAK) {
        let percent = 100.0 * share;
        return match speed.modelled_bytes <= cache_bytes as u64 {
            true => format!(
                "Its data fits the L2 cache, which helps it to {percent:.0}% of the memory's \
                 bandwidth: expect less on larger inputs."
            ),
            false => format!(
                "It is bound by memory, at {percent:.0}% of the theoretical bandwidth: only moving \
                 fewer bytes will make it much faster."
            ),
        };
    }
    if launch.local_bytes > 0 {
        return format!(
            "Each thread spills {} bytes to local memory: keep fewer items in registers, or ask for \
             fewer `resident_blocks`.",
            launch.local_bytes
        );
    }
    let blocks_on_each = launch.shape.blocks as f64 / launch.multiprocessors as f64;
    if share.is_some() && speed.mean_us < Some(blocks_on_each * BLOCK_START_US) {
        return "Its blocks end as fast as the GPU can start them: give each thread more items, and \
                launch fewer blocks."
            .into();
    }
    if let Some(advice) = &occupancy.advice {
        return advice.clone();
    }
    match (share, speed.mean_us) {
        (Some(_), Some(us)) if us < BRIEF_US => {
            "It is so short that its launch costs as much: fuse it with its neighbours, or replay \
             them from a graph."
                .into()
        }
        (Some(share), _) => format!(
            "Its launch is sound but it reaches {:.0}% of the theoretical bandwidth, so look at its \
             arithmetic, its barriers, and accesses that are scattered or repeated.",
            100.0 * share
        ),
        (None, _) => "Nothing in its launch keeps the GPU from being full.".into(),
    }
}
