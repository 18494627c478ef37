//! What most keeps a launch from filling a GPU, in a sentence.

use super::{BlockLimits, Occupancy, Shape, WARP};

/// With fewer warps than this share, a multiprocessor rarely hides the latency of memory.
const LOW_OCCUPANCY: f64 = 0.5;
/// A grid that fills this much of a wave counts as filling it.
const NEARLY_FULL: f64 = 0.9;
/// The share of the GPU that a last, partial wave, or the placing of clusters, may leave unused.
const TOLERATED_LOSS: f64 = 0.2;

/// The GPU runs `wave` blocks at once, and `limits` are those with all its shared memory.
pub(super) fn on(
    occupancy: &Occupancy,
    limits: &BlockLimits,
    shape: &Shape,
    wave: usize,
    multiprocessors: usize,
) -> Option<String> {
    let (blocks, threads, waves) = (
        shape.blocks,
        shape.threads,
        shape.blocks as f64 / wave as f64,
    );
    let (limit, remedy) = limit_and_remedy(occupancy.blocks, limits, shape);
    Some(if occupancy.blocks == 0 {
        format!("No block fits a multiprocessor, with {limit}: {remedy}.")
    } else if wave == 0 {
        "No cluster fits this GPU: use fewer blocks in each.".into()
    } else if blocks < multiprocessors.min(wave) {
        format!(
            "The grid is too small: it has work for only {blocks} of the {multiprocessors} \
             multiprocessors, so split the work among more blocks."
        )
    } else if waves < NEARLY_FULL {
        format!(
            "The grid is too small: its {blocks} blocks make {waves:.2} of a wave, and it takes \
             {wave} to fill the GPU."
        )
    } else if !threads.is_multiple_of(WARP) {
        format!(
            "A block of {threads} threads leaves {} lanes of its last warp idle: use a multiple \
             of {WARP}.",
            WARP - threads % WARP
        )
    } else if 1.0 - waves / waves.ceil() > TOLERATED_LOSS {
        format!(
            "The last wave has only {} of {wave} blocks, yet may take 1/{} of the time: use a \
             multiple of {wave} blocks, or many more.",
            blocks % wave,
            waves.ceil()
        )
    } else if waves > occupancy.waves / (1.0 - TOLERATED_LOSS) {
        format!(
            "In clusters of {}, only {wave} blocks run at once, where {} would fit alone: use \
             smaller clusters, or larger blocks.",
            shape.cluster_blocks,
            occupancy.blocks.saturating_mul(multiprocessors)
        )
    } else if occupancy.theoretical < LOW_OCCUPANCY {
        format!(
            "Occupancy is held to {:.0}% by {limit}: if it waits on memory, {remedy}.",
            100.0 * occupancy.theoretical
        )
    } else {
        return None;
    })
}

fn limit_and_remedy(blocks: usize, limits: &BlockLimits, shape: &Shape) -> (String, &'static str) {
    if blocks == limits.multiprocessor {
        let limit = format!("blocks of only {} threads", shape.threads);
        (limit, "use larger blocks")
    } else if blocks == limits.shared_memory {
        let limit = format!("{} bytes of shared memory a block", shape.shared_bytes);
        (limit, "use less shared memory")
    } else if blocks == limits.registers {
        let limit = format!("{} registers a thread", shape.registers);
        (limit, "cap the registers with `resident_blocks`")
    } else {
        let limit = format!("blocks of {} threads", shape.threads);
        (limit, "use smaller blocks")
    }
}
