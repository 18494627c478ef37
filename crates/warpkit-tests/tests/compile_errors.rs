//! Rust that cannot run on a device must fail to compile, at the user's line.
//!
//! `TRYBUILD=overwrite` rewrites the expected messages.

#[test]
fn unsupported_rust_is_refused() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
