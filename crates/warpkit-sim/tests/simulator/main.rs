//! Each check of the simulator meets a planted bug, and the same program without it.

mod arithmetic;
mod async_copies;
mod barriers;
mod bulk_copies;
mod clusters;
mod control_flow;
mod global_memory;
mod logical_warps;
mod ordering;
mod random_races;
mod shared_memory;
mod split_barriers;
mod support;
mod tables;
mod waiting;
