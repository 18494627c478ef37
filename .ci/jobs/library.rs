//! A user's first program: operators, a sort and a kernel, on the CPU device and in the simulator.

use warpkit::prelude::*;

#[kernel]
fn square(items: &mut [u32]) {
    items[grid::thread_index()] *= items[grid::thread_index()];
}

fn main() -> warpkit::Result<()> {
    for device in [Device::cpu(), Device::simulator()] {
        let shuffled = device.range(0u32..100).map(op!(|v: u32| v * 37 % 100));
        let mut items = shuffled.collect()?;
        items.sort()?;
        square(&mut items).threads(100).launch()?;
        assert!(items.to_vec()?.into_iter().eq((0..100).map(|v| v * v)));
        println!("sorted and squared on {}", device.name());
    }
    Ok(())
}
