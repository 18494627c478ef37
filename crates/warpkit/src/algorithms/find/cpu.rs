//! Searching on the CPU, in waves that double, so that it never does much more than it must.

use crate::{Unary, device::cpu, iter::Feed, memory::SpanMut};

const LARGEST_WAVE: usize = 256 * cpu::CHUNK;

pub(super) fn find<F: Feed, E: Unary<Option<usize>>>(
    (input, finish, result): (F, E, SpanMut<E::Output>),
) {
    let (len, mut start, mut found) = (input.positions(), 0, None);
    while start < len && found.is_none() {
        let wave = start.clamp(cpu::CHUNK, LARGEST_WAVE).min(len - start);
        let firsts = cpu::map_chunks(wave, |chunk| {
            // SAFETY: the wave lies below the feed's length.
            (start + chunk.start..start + chunk.end)
                .find(|&at| unsafe { input.element(at) }.is_some())
        });
        (start, found) = (start + wave, firsts.into_iter().flatten().next());
    }
    // SAFETY: the span has one item.
    unsafe { result.start.write(0, finish(found)) };
}
