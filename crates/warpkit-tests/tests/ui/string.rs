use warpkit::prelude::*;

fn main() {
    op!(|x: usize| {
        let _name = String::new();
        x
    });
}
