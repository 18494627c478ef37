use warpkit::prelude::*;

#[derive(Clone, Copy, Value)]
enum Status {
    Found = 200,
    Missing = 404,
}

fn main() {
    let _ = Device::cpu().zeros::<Status>(1);
}
