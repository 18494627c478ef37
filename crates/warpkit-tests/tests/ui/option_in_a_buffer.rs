use warpkit::prelude::*;

fn upload<T: Value>(device: &Device, item: Option<T>) {
    _ = device.upload(&[item]);
}

fn main() {}
