use warpkit::prelude::*;

fn main() {
    op!(|x: f32| x.to_degrees());
}
