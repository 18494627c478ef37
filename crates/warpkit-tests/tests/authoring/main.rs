//! What a kernel's author uses around the language: launches, views, printing and `Debug`.

#[path = "../common/mod.rs"]
mod common;

mod any_bits;
mod debug;
mod launches;
mod printing;
mod views;
