use warpkit::prelude::*;

#[device]
fn step(x: u32) -> u32 {
    x + 1
}

#[device]
fn hidden_by_an_item(x: u32) -> u32 {
    fn step(x: u32) -> u32 {
        x + 2
    }
    step(x)
}

fn main() {
    let step = op!(|x: u32| x + 3);
    op!(|x: u32| step(x));
}
