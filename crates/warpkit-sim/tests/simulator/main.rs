//! Each check of the simulator meets a planted bug, and the same program without it.

mod arithmetic;
mod barriers;
mod bulk_copies;
mod control_flow;
mod global_memory;
mod shared_memory;
mod support;
mod waiting;
