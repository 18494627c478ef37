use warpkit::prelude::*;

#[derive(Clone, Copy, Value)]
enum Side {
    Left,
    Right(u32),
}

#[device]
struct Plain;

#[kernel]
fn returns(out: &mut [u32]) -> u32 {
    out[0]
}

#[kernel]
fn borrows(out: &mut u32) {
    *out = 1;
}

fn main() {}
