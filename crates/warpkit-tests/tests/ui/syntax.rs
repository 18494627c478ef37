use warpkit::prelude::*;

fn main() {
    op!(|x: u32| (|y: u32| y + 1)(x));
    op!(|x: u32| assert!(x > 0, "{x} is zero"));
    op!(|x: u32| dbg!(x));
    op!(|x: u32| {
        let _name = "text";
        x
    });
    op!(|x: u32| {
        #[cfg(any())]
        return 0;
        x
    });
}
