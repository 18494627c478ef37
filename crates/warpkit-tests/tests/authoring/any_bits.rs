//! What takes `unsafe` to test: enums in memory that holds other bits, and unchecked indices.

use crate::common::*;
use warpkit::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
#[repr(i8)]
enum Step {
    Back = -1,
    Stay,
    Leap = 9,
}

#[kernel]
fn inspect(steps: &[Step], copies: &mut [Step], seen: &mut [(i8, bool)]) {
    let at = grid::thread_index();
    copies[at] = steps[at];
    seen[at] = (steps[at] as i8, steps[at] == Step::Stay);
}

#[test]
fn other_bits_stand_for_the_zero_variant() {
    for device in devices() {
        let bytes = device.upload(&[-1i8, 0, 9, 1, -2, 127]).unwrap();
        // SAFETY: the memory is alive, and only kernels and transfers read it, which take any bits.
        let steps = unsafe { Slice::from_raw_parts(bytes.stream(), bytes.as_ptr().cast(), 6) };
        let expected = [
            Step::Back,
            Step::Stay,
            Step::Leap,
            Step::Stay,
            Step::Stay,
            Step::Stay,
        ];
        assert_eq!(steps.to_vec().unwrap(), expected);

        let (mut copies, mut seen) = (device.zeros(6).unwrap(), device.zeros(6).unwrap());
        inspect(steps, &mut copies, &mut seen)
            .threads(6)
            .launch()
            .unwrap();
        assert_eq!(
            seen.to_vec().unwrap(),
            expected.map(|it| (it as i8, it == Step::Stay))
        );
        // SAFETY: the memory is alive, and a step is one byte.
        let stored =
            unsafe { Slice::<i8>::from_raw_parts(copies.stream(), copies.as_ptr().cast(), 6) };
        assert_eq!(stored.to_vec().unwrap(), expected.map(|it| it as i8));
    }
}

/// # Safety
/// `items` has an item after each thread's.
#[kernel]
unsafe fn add_next(items: &[u32], out: &mut [u32]) {
    let at = grid::thread_index();
    // SAFETY: the caller's promise, and `out` has an item for each thread.
    unsafe {
        *out.get_unchecked_mut(at) =
            items.get_unchecked(at) + items.get_unchecked(at + 1..).get_unchecked(0);
    }
}

#[test]
fn unchecked_indices_have_no_branch() {
    for device in devices() {
        let (items, mut out) = (device.upload(&[1, 2, 4]).unwrap(), device.zeros(2).unwrap());
        // SAFETY: two threads run.
        let launch = unsafe { add_next(&items, &mut out) }.threads(2);
        assert!(!launch.ptx().unwrap().contains("bra"));
        launch.launch().unwrap();
        assert_eq!(out.to_vec().unwrap(), [3, 6]);
    }
}
