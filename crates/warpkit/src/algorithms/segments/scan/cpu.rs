//! Scans of segments on the CPU.

use crate::{
    Combine, Value,
    algorithms::{
        scan::{
            Mode,
            cpu::{Prefixes, scan_into},
        },
        segments::{
            native::{Within, share},
            places::Packed,
        },
    },
    device::cpu::CHUNK,
    iter::{Feed, Room, Sink},
    lang::raw::payload,
};

pub(super) fn scan<T: Value, F: Feed<Element = T>, P: Packed, O: Combine<T>, K: Sink<T>>(
    (input, segments, (op, first, mode), sink, room): (F, P, (O, T, Mode), K, Room),
) {
    let (total, shift) = (segments.total(), usize::from(!mode.inclusive));
    // SAFETY: each segment is below the count and lies in the input, and is cut to the sink's length.
    unsafe {
        share(segments, 0..segments.count(), &|range| {
            let mut prefixes = Prefixes::new(None, op);
            for segment in range {
                let (place, start) = (segments.place(segment), segments.packed(segment));
                let len = place
                    .len
                    .min(total.min(room.capacity).saturating_sub(start));
                let (items, put) = (Within { input, place }, |at, it| sink.put(start + at, it));
                if len > CHUNK {
                    scan_into(items, len, put, op, first, mode);
                } else if len > 0 {
                    if !mode.inclusive {
                        put(0, first);
                    }
                    prefixes.restart(mode.seeded.then_some(first));
                    for at in 0..len - shift {
                        put(at + shift, prefixes.push(payload(items.element(at))));
                    }
                }
            }
        })
    };
    room.report(total);
}
