//! Claiming a tile, and room in shared memory where it waits for its prefix.

use super::TileTree;
use crate::{
    Kernel, Launch, Result, Value, block, device,
    device::Job,
    grid,
    iter::{Feed, Runs, TileShape, is_aligned},
    lang::{Argument, Element, Ptr, hardware::shared_ptr, raw::*},
    op, registers,
    sync::{
        bulk::{self, CopyBarrier},
        copy::slice_at,
    },
    tuning::{BySize, Footprint},
    warp,
};
use warpkit_ir::Target;

/// Up to this many bytes, nearly all tiles start at once, and to prefetch its own only delays a block.
const OWN_PREFETCH_FROM: usize = 32 << 20;

/// How a kernel's tiles come into shared memory. Always a `#[constant]`.
#[derive(Clone, Copy, Value)]
pub(crate) struct Staging {
    pub shape: TileShape,
    pub radix_bits: u32,
    /// Whether full tiles come by bulk copy.
    copies: bool,
    prefetch_tiles: Option<usize>,
    prefetches_last: bool,
    resident_blocks: usize,
}

impl Staging {
    /// For `len` positions of `input`, in a kernel that also writes `output` in runs. `lean` says
    /// that its own work on a tile needs few registers.
    #[inline]
    pub fn new<F: Feed>(
        job: &Job,
        policies: &BySize,
        (input, len): (F, usize),
        (output, writes): (impl Argument, Footprint),
        lean: bool,
    ) -> Self {
        let (item_bytes, aligned) = (F::Element::LAYOUT.size(), is_aligned((input, output)));
        let copies = F::VERBATIM && aligned && item_bytes > 0 && job.target() == Target::Hopper;
        let policy = policies.pick(len, item_bytes, copies && lean);
        let shape = TileShape::new(
            policy.in_shared(F::READS.and(writes), item_bytes, job.shared_limit()),
            aligned,
        );
        let is_long = len.saturating_mul(item_bytes) > OWN_PREFETCH_FROM;
        let ahead = (policy.prefetch_bytes).filter(|&bytes| copies && (bytes > 0 || is_long));
        Self {
            shape,
            radix_bits: job.tuning().radix_bits,
            copies,
            prefetch_tiles: ahead.map(|bytes| bytes / (shape.items() * item_bytes)),
            prefetches_last: policy.prefetches_last,
            resident_blocks: policy.resident_blocks,
        }
    }

    /// Enqueues a kernel that was given this staging, with a block for each of its `tiles`.
    #[inline]
    pub fn launch(self, kernel: Launch<impl Kernel>, tiles: usize, job: &Job) -> Result<()> {
        kernel
            .blocks(tiles)
            .threads(self.shape.threads)
            .resident_blocks(self.resident_blocks)
            .launch_in(job)
    }
}

#[derive(Clone, Copy, Value)]
pub(crate) struct StagedTile<T> {
    pub index: u32,
    /// The position of its first item.
    pub start: usize,
    /// How many items it has. With a length that only the device knows, that may be none.
    pub valid: u32,
    /// Whether a bulk copy has put the feed's verbatim memory into `items`. Only in a full tile.
    pub copied: bool,
    /// The item before this warp's first, if the tile was copied and its feed looks back.
    pub earlier: T,
    pub items: Ptr<T>,
    pub shape: TileShape,
}

/// Takes the next tile of a feed of `len` positions. All threads of the block call this.
///
/// On Hopper, a full tile that lies verbatim in memory then comes by one bulk copy, which keeps
/// more bytes in flight than registers could.
///
/// # Safety
/// The feed has `len` positions, and the staging was made for it.
#[device]
pub(crate) unsafe fn claim_tile<F: Feed, P: Value>(
    input: F,
    len: usize,
    tree: TileTree<P>,
    staging: Staging,
) -> StagedTile<F::Element> {
    let shape = staging.shape;
    let (items, claimed) = (shared_ptr(shape.items()), shared_ptr::<u32>(1));
    let landed = &block::shared::<CopyBarrier>(1)[0];
    let is_copied = op!(|tile: usize| staging.copies & ((tile + 1) * shape.items() <= len));
    // SAFETY: a full tile lies within the feed, and starts and ends on multiples of 16 bytes.
    unsafe {
        if block::thread_index() == 0 {
            // Tiles are taken in nearly the order of blocks. With its input in the cache, a tile
            // has its total soon after it starts, and those after it wait less.
            if !staging.prefetches_last {
                prefetch_ahead(input, len, grid::block_index(), staging);
            }
            let index = tree.next_tile();
            if is_copied(index as usize) {
                let from = input.memory().add(index as usize * shape.items());
                landed.init(1);
                bulk::load(
                    slice_at(items, shape.items()),
                    slice_at(from, shape.items()),
                    landed,
                );
            }
            claimed.write(0, index);
            if staging.prefetches_last {
                prefetch_ahead(input, len, index as usize, staging);
            }
        }
        block::sync();
        let index = claimed.read(0);
        tree.warm(index, staging.radix_bits);
        let (start, copied) = (index as usize * shape.items(), is_copied(index as usize));
        let mut earlier = zeroed();
        if copied {
            if F::LOOKS_BACK {
                let first = start + warp::index() * shape.warp_items();
                earlier = input.memory().read(first.saturating_sub(1));
            }
            landed.wait(0);
        }
        let valid = len.saturating_sub(start).min(shape.items()) as u32;
        StagedTile {
            index,
            start,
            valid,
            copied,
            earlier,
            items,
            shape,
        }
    }
}

/// Asks for the tile that the staging wants in the cache by the time of `tile`, if it is a full one.
///
/// # Safety
/// As for [`claim_tile`].
#[device]
unsafe fn prefetch_ahead<F: Feed>(input: F, len: usize, tile: usize, staging: Staging) {
    let items = staging.shape.items();
    if let Some(ahead) = staging.prefetch_tiles
        && (tile + ahead + 1) * items <= len
    {
        // SAFETY: only a feed that is copied is prefetched, and a full tile lies within it.
        unsafe { bulk::prefetch(slice_at(input.memory().add((tile + ahead) * items), items)) };
    }
}

#[device]
impl<T: Value> StagedTile<T> {
    pub fn is_full(self) -> bool {
        self.valid == self.shape.items() as u32
    }

    /// Whether it is full and yet was not copied. Under this test, no code is made for a feed whose
    /// full tiles are all copied.
    pub fn is_full_but_not_copied(self) -> bool {
        surely(!self.copied) & self.is_full()
    }

    /// This thread's runs from `row` on, in a tile that is full or not as the constant `full` says.
    pub fn runs(self, row: u32, full: bool) -> Runs {
        self.shape.runs(self.start, row, present(!full, self.valid))
    }

    /// This thread's run of `row`, from shared memory.
    ///
    /// # Safety
    /// The tile has this row, and it has been written.
    pub unsafe fn read<'a>(self, row: u32) -> &'a mut [T] {
        let run = registers(zeroed(), self.shape.width);
        // SAFETY: the caller's promise; and a run starts on a multiple of its width.
        unsafe {
            self.items
                .read_run(self.runs(row, true).offset(0), run, true)
        };
        run
    }

    /// # Safety
    /// The tile has this row.
    pub unsafe fn write(self, row: u32, run: &[T]) {
        // SAFETY: as for `read`.
        unsafe {
            self.items
                .write_run(self.runs(row, true).offset(0), run, true)
        };
    }
}
