//! Policies as plain data. None of them changes a result.
#![allow(missing_docs)]

/// The widest access of one thread, in bytes.
const VECTOR: usize = 16;
/// Shared memory that a kernel may need beside its tile.
const SHARED_SLACK: usize = 4 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub store: BySize,
    pub reduce: BySize,
    /// A reduction gives each block more tiles until it has no more blocks than this.
    pub reduce_blocks: usize,
    pub scan: BySize,
    pub filter: BySize,
    /// Tile totals form a tree in which a node has `2^radix_bits` children: from 1 to 5.
    pub radix_bits: u32,
    pub sort: SortPolicy,
    /// A `collect` of unknown length first tries with room for at most this many bytes.
    pub guess_bytes: usize,
}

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
}

#[derive(Clone, Copy, Debug)]
pub struct SortPolicy {
    /// A multiple of 32, from 256 to 1,024.
    pub threads: usize,
    /// Keys of 4 bytes in each thread. Wider keys or values get fewer.
    pub items: usize,
    pub resident_blocks: usize,
    /// One launch takes at most this many tiles.
    pub portion_tiles: usize,
    /// The most blocks that count digits.
    pub count_blocks: usize,
}

impl TilePolicy {
    pub(crate) const fn new(threads: usize, thread_bytes: usize) -> Self {
        Self {
            threads,
            thread_bytes,
            resident_blocks: 0,
            prefetch_bytes: None,
        }
    }

    const fn resident(self, resident_blocks: usize) -> Self {
        Self {
            resident_blocks,
            ..self
        }
    }

    const fn prefetching(self, bytes: usize) -> Self {
        Self {
            prefetch_bytes: Some(bytes),
            ..self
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

impl Default for Tuning {
    /// Measured on an H100.
    fn default() -> Self {
        let (small, large) = (TilePolicy::new(256, 16), TilePolicy::new(256, 128));
        let staged = BySize {
            small,
            small_bytes: 256 << 10,
            ..BySize::always(large.prefetching(512 << 10))
        };
        let wide = TilePolicy::new(512, 128).resident(3);
        Self {
            store: BySize::always(TilePolicy::new(256, 16)),
            reduce: BySize {
                small,
                small_bytes: 16 << 10,
                ..BySize::always(large)
            },
            reduce_blocks: 4096,
            scan: BySize {
                copied: [staged.large.resident(6), wide.prefetching(0)],
                ..staged
            },
            filter: BySize {
                copied: [wide.prefetching(2 << 20); 2],
                ..staged
            },
            radix_bits: 5,
            sort: SortPolicy {
                threads: 512,
                items: 16,
                resident_blocks: 2,
                portion_tiles: usize::MAX,
                count_blocks: 528,
            },
            guess_bytes: 256 << 20,
        }
    }
}

impl Tuning {
    /// Tiles so small that a few thousand items reach deep trees and many launches.
    pub fn tiny() -> Self {
        let tile = BySize::always(TilePolicy::new(64, 32).prefetching(4 << 10));
        Self {
            store: tile,
            reduce: BySize::always(TilePolicy::new(32, 32)),
            reduce_blocks: 48,
            scan: tile,
            filter: tile,
            radix_bits: 1,
            sort: SortPolicy {
                threads: 256,
                items: 2,
                resident_blocks: 0,
                portion_tiles: 3,
                count_blocks: 3,
            },
            guess_bytes: 256,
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

    /// The fewest of the widest items that fill whole vectors, unless that is over three vectors.
    fn run_width(self) -> usize {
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

impl SortPolicy {
    /// Items in each thread, when a tile has `staged_bytes` a position in the `room` of shared
    /// memory, and keeps `held_bytes` a position in registers.
    pub(crate) fn items_for(&self, held_bytes: usize, staged_bytes: usize, room: usize) -> usize {
        // An item also keeps its rank in a register.
        let by_registers = self.items * 2 / (held_bytes.div_ceil(4).max(1) + 1);
        by_registers
            .min(room / (self.threads * staged_bytes.max(1)))
            .max(1)
    }
}
