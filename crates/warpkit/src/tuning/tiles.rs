//! How a block's threads share a tile.

/// The widest access of one thread, in bytes.
pub(crate) const VECTOR: usize = 16;
/// Shared memory that a kernel may need beside its tile.
const SHARED_SLACK: usize = 4 << 10;

/// A small input needs many blocks and short code more than it needs loads in flight.
#[derive(Clone, Copy, Debug)]
pub struct BySize {
    pub small: TilePolicy,
    pub large: TilePolicy,
    /// In place of `large`, for items of 4 and of 8 bytes that come by bulk copy and need few registers.
    pub copied: [TilePolicy; 2],
    /// The most bytes that count as small.
    pub small_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct TilePolicy {
    /// A power of two, from 32 to 1,024.
    pub threads: usize,
    /// About how many bytes each thread handles.
    pub thread_bytes: usize,
    /// Caps registers so that this many blocks fit a multiprocessor, unless it is 0.
    pub resident_blocks: usize,
    /// How far ahead of its own tile a block asks for input in the L2 cache, if it does.
    pub prefetch_bytes: Option<usize>,
    /// Whether it asks only after it has started its own copy, which would otherwise queue behind.
    pub prefetches_last: bool,
}

impl TilePolicy {
    pub(crate) const fn new(threads: usize, thread_bytes: usize) -> Self {
        Self {
            threads,
            thread_bytes,
            resident_blocks: 0,
            prefetch_bytes: None,
            prefetches_last: false,
        }
    }

    pub(super) const fn resident(self, resident_blocks: usize) -> Self {
        Self {
            resident_blocks,
            ..self
        }
    }

    pub(super) const fn prefetching(self, bytes: usize) -> Self {
        Self {
            prefetch_bytes: Some(bytes),
            ..self
        }
    }

    pub(super) const fn prefetching_last(self, bytes: usize) -> Self {
        Self {
            prefetches_last: true,
            ..self.prefetching(bytes)
        }
    }
}

impl BySize {
    pub(crate) const fn always(policy: TilePolicy) -> Self {
        Self {
            small: policy,
            large: policy,
            copied: [policy; 2],
            small_bytes: 0,
        }
    }
}

/// The bytes of memory that go with one position of an input or output.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub(crate) widest: usize,
    pub(crate) total: usize,
}

impl Footprint {
    pub(crate) const NONE: Self = Self::of(0);
    pub(crate) const MOST_RUN_WIDTH: usize = VECTOR;

    pub(crate) const fn of(bytes: usize) -> Self {
        Self {
            widest: bytes,
            total: bytes,
        }
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        let widest = if self.widest > other.widest {
            self.widest
        } else {
            other.widest
        };
        Self {
            widest,
            total: self.total + other.total,
        }
    }

    /// Of a position that has one of the two.
    pub(crate) const fn or(self, other: Self) -> Self {
        let total = if self.total > other.total {
            self.total
        } else {
            other.total
        };
        Self {
            total,
            ..self.and(other)
        }
    }

    /// The fewest of the widest items that fill whole vectors, unless that is over three vectors.
    pub(crate) fn run_width(self) -> usize {
        let bytes = if self.widest == 0 { 4 } else { self.widest };
        let width = VECTOR >> (bytes | VECTOR).trailing_zeros();
        if width * bytes <= 3 * VECTOR {
            width
        } else {
            1
        }
    }
}

/// How a block's threads share a tile: `threads`, `width` and `rows` are powers of two.
///
/// Each warp has `rows` consecutive rows, and in each row each lane has `width` consecutive items.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub threads: usize,
    pub width: usize,
    pub rows: usize,
}

impl BySize {
    /// The policy for `len` items of `item_bytes`. `copied` says whether that one would apply.
    #[inline]
    pub(crate) fn pick(&self, len: usize, item_bytes: usize, copied: bool) -> TilePolicy {
        match len.saturating_mul(item_bytes.max(1)) {
            bytes if bytes <= self.small_bytes => self.small,
            _ if copied && matches!(item_bytes, 4 | 8) => self.copied[item_bytes / 8],
            _ => self.large,
        }
    }

    /// For a tile that stays in registers, where each row also keeps `row_bytes`.
    #[inline]
    pub(crate) fn in_registers(&self, len: usize, memory: Footprint, row_bytes: usize) -> Fit {
        const MOST_ROW_BYTES: usize = 256;
        let (policy, width) = (self.pick(len, memory.total, false), memory.run_width());
        let run_bytes = if memory.total == 0 {
            VECTOR
        } else {
            width * memory.total
        };
        // Each item is unrolled, and the code for a wide one is long.
        let most_items = if row_bytes <= 8 { 64 } else { 32 };
        let most = (most_items / width).min(MOST_ROW_BYTES / row_bytes.max(1));
        Fit {
            threads: policy.threads,
            width,
            rows: row_count((policy.thread_bytes / run_bytes).min(most)),
        }
    }
}

impl TilePolicy {
    /// For a tile that is read through registers, of which each position may leave `item_bytes` in
    /// shared memory. A run has at least `least` items, if that is no more than four vectors.
    #[inline]
    pub(crate) fn packing(
        &self,
        memory: Footprint,
        least: usize,
        item_bytes: usize,
        limit: usize,
    ) -> Fit {
        let widened = least.min(4 * VECTOR / memory.widest.max(item_bytes / 2));
        let width = memory.run_width().max(power_below(widened.max(1)));
        let (run_bytes, room) = (width * item_bytes, limit - SHARED_SLACK);
        let threads = power_below((room / 2 / run_bytes).clamp(32, self.threads));
        // Positions in a tile fit 16 bits.
        let rows =
            (self.thread_bytes / memory.total.max(item_bytes)).min((1 << 16) / threads) / width;
        Fit {
            threads,
            width,
            rows: row_count(rows.min(room / threads / run_bytes)),
        }
    }

    /// For a tile of `item_bytes` a position that waits in shared memory, of which there is `limit`.
    #[inline]
    pub(crate) fn in_shared(&self, memory: Footprint, item_bytes: usize, limit: usize) -> Fit {
        let width = memory.and(Footprint::of(item_bytes)).run_width();
        let (run_bytes, room) = (width * item_bytes.max(1), limit - SHARED_SLACK);
        let threads = power_below((room / 2 / run_bytes).clamp(32, self.threads));
        Fit {
            threads,
            width,
            rows: row_count(self.thread_bytes.min(room / threads) / run_bytes),
        }
    }
}

/// A warp's lanes hold one row total each.
fn row_count(wanted: usize) -> usize {
    power_below(wanted.clamp(1, 32))
}

fn power_below(number: usize) -> usize {
    1 << number.ilog2()
}
