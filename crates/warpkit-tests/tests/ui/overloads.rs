use warpkit::prelude::*;

#[device]
fn equal(a: (u32, u32), b: (u32, u32)) -> bool {
    a == b
}

fn main() {}
