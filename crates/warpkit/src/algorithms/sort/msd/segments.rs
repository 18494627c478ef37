//! Sorting many segments at once. They enter the agenda at level 1, as if a split had made them.

use super::{
    super::columns::{Columns, Pairs},
    Plan,
    agenda::{Agenda, Piece, Segment, Sizes},
    top_shift,
};
use crate::{
    Item, Result, algorithms::segments::places::Places, device::Job, grid, kernel, tuning::Choices,
    warp,
};

const THREADS: usize = 256;
const MOST_BLOCKS: usize = 1024;

impl Plan {
    /// For segments among `len` items, or `None` if this sort cannot run within its limits.
    pub(crate) fn for_segments<K: Item, C: Columns>(job: &Job, len: usize) -> Option<Self> {
        let digits = K::__FACTS.key_bytes;
        (Self::suits::<K, C>() && digits > 0)
            .then(|| Self::of_levels::<K, C>(job, &Choices::NONE, len, digits + 1, false))?
    }

    /// Sorts at most `count` segments, of from one to the `longest` items. Together they have no more
    /// items than `home`.
    pub(crate) fn enqueue_segments<K: Item, C: Columns>(
        mut self,
        job: &mut Job,
        home: Pairs<K, C>,
        (segments, count): (impl Places, usize),
        longest: usize,
    ) -> Result<()> {
        self.bounds.pieces += count;
        let (buffers, agenda, _) = self.take_memory::<K, _>(job, (home, home.0.len))?;
        adopt_segments(segments, agenda, top_shift::<K>(), self.sizes)
            .blocks(count.div_ceil(THREADS / warp::SIZE).min(MOST_BLOCKS))
            .threads(THREADS)
            .starting_early()
            .launch_in(job)?;
        if longest > self.sizes.piece as usize {
            for level in 1..=K::__FACTS.key_bytes as u32 {
                self.enqueue_level(job, buffers, agenda, (level, u32::MAX))?;
            }
        }
        self.enqueue_finish(job, buffers, agenda)
    }
}

/// A warp queues each segment, as a piece if it fits one.
#[kernel]
fn adopt_segments(segments: impl Places, agenda: Agenda, shift: u32, #[constant] sizes: Sizes) {
    let (lane, warps) = (warp::lane() as u32, grid::thread_count() / warp::SIZE);
    for at in (grid::thread_index() / warp::SIZE..segments.count()).step_by(warps) {
        // SAFETY: the segment is below the count, and the agenda has room for all that is queued.
        unsafe {
            let place = segments.place(at);
            let mut segment = Segment::new(place.start as u32, place.len as u32, 0, shift, false);
            if segment.len > sizes.piece {
                let (tiles, mut index) = (segment.tiles(sizes), 0);
                if lane == 0 {
                    (index, segment.first_tile) = agenda.queue_segments(1, 1, tiles);
                    agenda.listing(1, index).write(0, segment);
                }
                let (index, first_tile) = warp::shuffle((index, segment.first_tile), 0);
                for tile in (first_tile + lane..first_tile + tiles).step_by(warp::SIZE) {
                    agenda.owners(1).write(tile as usize, index);
                }
            } else if lane == 0 {
                let piece = Piece {
                    start: segment.start,
                    len: segment.len as u16,
                    in_spare: false,
                    is_sorted: false,
                };
                agenda.piece(agenda.queue_pieces(1)).write(0, piece);
            }
        }
    }
}
