//! The warp and block collectives against plain sequential references.

#[path = "../common/mod.rs"]
mod common;

mod groups;
mod one_each;
mod shapes;
mod shared_memory;
mod tile_combining;
mod tile_moves;
mod tile_order;

use common::{Setup, setups};

/// One setup for each instruction set: tunings do not reach a user's kernel. The CPU device would
/// only run the simulator again.
fn targets() -> impl Iterator<Item = Setup> {
    let all = setups();
    let alone = all.len() == 1;
    let is_cpu = |setup: &Setup| setup.device.kind() == warpkit::DeviceKind::Cpu;
    all.into_iter()
        .filter(move |setup| !setup.tiny && (alone || !is_cpu(setup)))
}
