//! What the library promises about faults, errors, streams and graphs, on every device under test.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/slow.rs"]
mod slow;

mod atomics;
mod environment;
mod errors;
mod faults;
mod findings;
mod foreign;
mod graphs;
mod properties;
mod samples;
mod scratch;
mod streams;
