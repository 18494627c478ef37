use warpkit::prelude::*;

#[device]
fn first(x: u32) -> u32 {
    let items = vec![x];
    items[0]
}

fn main() {}
