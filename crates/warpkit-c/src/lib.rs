//! warpkit for C. `include/warpkit.h` is made from these files by `scripts/c_header.sh`.

#![allow(non_camel_case_types, reason = "these are the header's names")]
#![allow(
    clippy::missing_safety_doc,
    reason = "the header's opening has the terms of every call"
)]

// The header lists things in this order.
mod version;

mod status;

mod stream;
mod structs;
mod tags;

mod arrays;

mod algorithms;
mod sampling;
