use warpkit::prelude::*;

#[kernel]
fn copy(from: &[u32], to: &mut [u32]) {
    to[0] = from[0];
}

fn main() {
    let mut x = Device::cpu().upload(&[1u32]).unwrap();
    copy(&x, &mut x).launch().unwrap();
    let op = op!(|i: usize| x[i]);
    drop(x);
    op(0);
}
