//! Reductions of segments on the CPU.

use super::Totals;
use crate::{
    Combine,
    algorithms::{
        reduce::cpu::total_in_parallel,
        segments::{
            native::{Within, share},
            places::Packed,
        },
    },
    iter::{Feed, Room},
};

pub(super) fn reduce<F: Feed, P: Packed, O: Combine<F::Element>, K: Totals<F::Element>>(
    (input, segments, op, sink, room): (F, P, O, K, Room),
) {
    let count = segments.count();
    // SAFETY: each segment is below the count and the sink's length, and lies in the input.
    unsafe {
        share(segments, 0..count.min(room.capacity), &|range| {
            for segment in range {
                let place = segments.unpacked(segment);
                let total = match place.len {
                    0 => None,
                    len if P::STRIDED => total_in_parallel(Within { input, place }, 0..len, op),
                    len => total_in_parallel(input, place.start..place.start + len, op),
                };
                sink.put(segment, (place.start, total));
            }
        })
    };
    room.report(count);
}
