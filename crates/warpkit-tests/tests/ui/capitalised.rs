use warpkit::prelude::*;

#[allow(non_snake_case)]
fn Double(x: u32) -> u32 {
    2 * x
}

fn main() {
    #[allow(non_snake_case)]
    let N = 3;
    op!(|x: u32| x + N);
    op!(|x: u32| Double(x));
}
