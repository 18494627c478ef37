//! How much memory algorithms take beside their input and output.
//!
//! A capture asks for the same scratch as a call and runs nothing, so even the simulator can be
//! given inputs of this size.

use crate::{common::*, for_each_type};
use warpkit::{DeviceKind, Result, prelude::*};

/// The least length that the bounds hold for, and one on each side of a change of tiles.
const LENGTHS: [usize; 3] = [1 << 20, (1 << 20) + 1, (1 << 22) + 1];

/// The devices that take their scratch from a stream. The CPU's is on the heap.
fn kernel_devices() -> Vec<Device> {
    let mut devices = devices();
    devices.retain(|device| device.kind() != DeviceKind::Cpu);
    devices
}

/// The bytes that `work` asks for on a new stream, which has no scratch yet.
fn bytes_taken<T>(device: &Device, work: impl FnOnce() -> Result<T>) -> usize {
    let stream = device.stream().unwrap();
    stream.capture(work).unwrap();
    stream.allocation_counts().0
}

#[test]
fn scans_and_filters_take_under_a_hundredth_of_their_input() {
    fn check<T: Number>() {
        for (device, len) in kernel_devices()
            .iter()
            .flat_map(|it| LENGTHS.map(|len| (it, len)))
        {
            let (x, mut out) = (device.zeros::<T>(len).unwrap(), device.zeros(len).unwrap());
            let scan = bytes_taken(device, || x.iter().exclusive_sum().collect_into(&mut out));
            let filter = bytes_taken(device, || {
                x.iter()
                    .filter(op!(|v: T| v != T::ZERO))
                    .collect_into(&mut out)
            });
            let input = len * size_of::<T>();
            assert!(scan * 100 < input, "a scan takes {scan} bytes for {x:?}");
            assert!(
                filter * 100 < input,
                "a filter takes {filter} bytes for {x:?}"
            );
        }
    }
    for_each_type!(check: u8, u16, f32, u64);
}

#[test]
fn sorts_take_one_copy_and_a_twentieth() {
    fn check<K: Item>() {
        for (device, len) in kernel_devices()
            .iter()
            .flat_map(|it| LENGTHS.map(|len| (it, len)))
        {
            let (mut keys, mut values) = (
                device.zeros::<K>(len).unwrap(),
                device.zeros::<u32>(len).unwrap(),
            );
            let alone = bytes_taken(device, || keys.sort());
            let paired = bytes_taken(device, || keys.sort_pairs(&mut values));
            let mut wide = device.zeros::<[u32; 5]>(len).unwrap();
            let indirect = bytes_taken(device, || keys.sort_pairs(&mut wide));
            for (taken, input) in [
                (alone, len * size_of::<K>()),
                (paired, len * (size_of::<K>() + 4)),
                (indirect, len * (size_of::<K>() + 20)),
            ] {
                assert!(
                    taken * 100 <= input * 105,
                    "{taken} bytes for {input} of {keys:?}"
                );
            }
        }
    }
    for_each_type!(check: u8, u16, u32, u64);
}
