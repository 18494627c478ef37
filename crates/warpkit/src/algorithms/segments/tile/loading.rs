//! Bringing a tile's items into shared memory through registers.

use super::Tile;
use crate::{
    Value,
    algorithms::segments::places::{Packed, Place},
    block, device,
    iter::{Feed, feed::is_heavy_with},
    lang::{Element, raw::*},
    op, registers, warp,
};

/// The bytes of items that a thread loads at once.
const BATCH_BYTES: usize = 64;

#[device]
impl<T: Value> Tile<T> {
    /// Loads the items from `first` on, or without that, from each segment's place.
    ///
    /// # Safety
    /// The tile was cut from these segments, which lie in the feed. Without `first`, it has its owners.
    pub(super) unsafe fn load_items<F: Feed<Element = T>>(
        self,
        input: F,
        segments: impl Packed,
        first: Option<usize>,
    ) {
        let bytes = const { T::LAYOUT.size() }
            .max(const { F::READS.total })
            .max(1);
        let most = select(
            is_heavy_with(input, op!(|_: T| ())),
            1,
            select(first.is_some(), 16, 8),
        );
        let (batch, lanes) = ((BATCH_BYTES / bytes).clamp(1, most), warp::SIZE as u32);
        // Each warp takes consecutive rows, which most often lie in one segment.
        let mut next = (warp::index() * warp::SIZE * batch + warp::lane()) as u32;
        while next < self.len {
            let last = self.len - 1;
            // Reading the last item again takes no branch, so all loads are in flight at once.
            let in_row = op!(|row: usize| (next + row as u32 * lanes).min(last));
            let (positions, items) = (registers(0, batch), registers(zeroed(), batch));
            // SAFETY: the caller's promise, and the tile has room for its items.
            unsafe {
                let rest = match first {
                    Some(first) => Place::run(first + next as usize, (self.len - next) as usize),
                    None => self.rest_of_segment(next, segments),
                };
                let is_whole = first.is_some() || ((in_row(batch - 1) - next) as usize) < rest.len;
                if is_whole {
                    #[unroll]
                    for row in 0..batch {
                        positions[row] = rest.position((in_row(row) - next) as usize);
                    }
                } else {
                    #[unroll]
                    for row in 0..batch {
                        // Only after a fault can the segment be empty.
                        let start = self.rest_of_segment(in_row(row), segments).start;
                        positions[row] = start.min(input.positions() - 1);
                    }
                }
                #[unroll]
                for row in 0..batch {
                    items[row] = payload(input.element(positions[row]));
                }
                #[unroll]
                for row in 0..batch {
                    let at = next + row as u32 * lanes;
                    if at < self.len {
                        self.items.write(at as usize, items[row]);
                    }
                }
            }
            next += (block::thread_count() * batch) as u32;
        }
    }

    /// The place in the input of an item and of those after it in its segment.
    ///
    /// # Safety
    /// The tile was cut from these segments, and has its owners and this item.
    unsafe fn rest_of_segment(self, at: u32, segments: impl Packed) -> Place {
        // SAFETY: the caller's promise, so there is a segment.
        unsafe {
            let segment = self.segment_at(at);
            let earlier = select(segment == 0, self.earlier, 0);
            let before = earlier + at.saturating_sub(self.part(segment).0) as usize;
            let place =
                segments.place((self.first_segment + segment as usize).min(segments.count() - 1));
            Place {
                start: place.position(before),
                len: place.len.saturating_sub(before),
                ..place
            }
        }
    }
}
