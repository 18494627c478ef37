use warpkit::prelude::*;

fn main() {
    let host: &[u32] = &[1, 2];
    op!(|i: usize| host[i]);
}
