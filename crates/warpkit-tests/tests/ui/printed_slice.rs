use warpkit::prelude::*;

#[kernel]
fn show(items: &[u32]) {
    println!("{:?}", items);
}

fn main() {}
