use warpkit::prelude::*;

fn helper(x: u32) -> u32 {
    x
}

fn main() {
    op!(|x: u32| helper(x));
}
