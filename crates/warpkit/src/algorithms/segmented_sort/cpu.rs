//! Sorting segments on the CPU: tasks share the segments out, and a long one forks within its task.

use crate::{
    Compare,
    algorithms::{merge_sort::Sorter, segments::places::Places, sort::Columns},
    device::cpu,
};

/// `items` and `spare` both have `len` positions, in which the segments lie.
pub(super) fn sort<P: Columns, S: Places, C: Compare<P::Row>>(
    (items, spare, len, segments, compare): (P, P, usize, S, C),
) {
    let sorter = Sorter::new([items.read(len), spare.read(len)], [items, spare], compare);
    let count = segments.count();
    let share = count.div_ceil(len.max(count).div_ceil(cpu::CHUNK).max(1));
    cpu::for_each_share(count, share.max(1), &|part| {
        for segment in part {
            // SAFETY: the segment is below the count, and the job holds both memories exclusively.
            unsafe {
                let place = segments.place(segment);
                sorter.sort_in_place(place.start..place.start + place.len);
            }
        }
    });
}
