//! Copying blocks of keys and values on the device.

use super::{CacheError, PrefixCache, error::Result};
use warpkit::{DeviceKind, block::Layout, prelude::*};

const THREADS: usize = 256;
/// Four vectors in each thread keep enough loads in flight to fill the memory bus.
const THREAD_BYTES: usize = 64;
/// Blocks of threads loop over any more tiles than this.
const MOST_BLOCKS: usize = 1 << 20;

/// One block's keys and values are to become another's. The default copies nothing, so it can pad a
/// batch in a graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Value)]
pub struct BlockCopy {
    /// The block to read.
    pub from: i32,
    /// The block to write.
    pub to: i32,
}

impl PrefixCache {
    /// Enqueues a batch of copies as one launch, which a graph can capture.
    ///
    /// `memory` is `planes` equal parts, such as the keys and the values of each layer, and each part is
    /// this cache's blocks in order. No block may be written by one copy and used by another, which
    /// holds for those that [`allocate`](Self::allocate) gives. A block that does not exist is a fault.
    ///
    /// ```
    /// # use warpkit_llm::cache::*;
    /// let (device, cache) = (warpkit::Device::auto()?, PrefixCache::new(3, 2, Eviction::Lru)?);
    /// let mut memory = device.upload(&[0u16, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11])?;
    /// cache.copy_blocks(&mut memory, 2, &device.upload(&[BlockCopy { from: 0, to: 2 }])?)?;
    /// assert_eq!(memory.to_vec()?, [0, 1, 2, 3, 0, 1, 6, 7, 8, 9, 6, 7]);
    /// # Ok::<(), CacheError>(())
    /// ```
    pub fn copy_blocks<'a, T: Item>(
        &self,
        memory: impl Into<SliceMut<'a, T>>,
        planes: usize,
        copies: impl Into<Slice<'a, BlockCopy>>,
    ) -> Result<()> {
        let (memory, copies, blocks) = (memory.into(), copies.into(), self.capacity);
        let (items, parts) = (memory.len(), planes.saturating_mul(blocks));
        if items == 0 || !items.is_multiple_of(parts) {
            return Err(CacheError::UnevenMemory {
                items,
                planes,
                blocks,
            });
        }
        let shape = Shape {
            planes,
            blocks,
            block_len: items / parts,
        };
        let stream = memory.stream().clone();
        if stream.device().kind() == DeviceKind::Cpu {
            return Ok(stream.run_on_cpu(
                "copy_blocks",
                (memory, copies),
                move |(memory, copies): (&mut [T], &[BlockCopy])| {
                    for plane in 0..planes {
                        for copy in copies {
                            let from = shape.start(plane, copy.from);
                            memory.copy_within(
                                from..from + shape.block_len,
                                shape.start(plane, copy.to),
                            );
                        }
                    }
                },
            )?);
        }
        let per_thread = 1 << (THREAD_BYTES / size_of::<T>().max(1)).clamp(1, 32).ilog2();
        let tiles = shape
            .block_len
            .div_ceil(THREADS * per_thread)
            .saturating_mul(planes * copies.len());
        if tiles > 0 {
            let launch = copy_tiles(memory, copies, shape, Layout::vectorized::<T>(per_thread));
            launch
                .blocks(tiles.min(MOST_BLOCKS))
                .threads(THREADS)
                .launch()?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Value)]
struct Shape {
    planes: usize,
    blocks: usize,
    block_len: usize,
}

#[device]
impl Shape {
    fn start(self, plane: usize, block: i32) -> usize {
        assert!(
            (block as usize) < self.blocks,
            "a copy names a block that does not exist"
        );
        (plane * self.blocks + block as usize) * self.block_len
    }
}

#[kernel]
fn copy_tiles<T: Item>(
    memory: &mut [T],
    copies: &[BlockCopy],
    shape: Shape,
    #[constant] layout: Layout,
) {
    let in_block = shape.block_len.div_ceil(layout.capacity());
    for tile in
        (grid::block_index()..copies.len() * shape.planes * in_block).step_by(grid::block_count())
    {
        let (part, offset) = (tile / in_block, tile % in_block * layout.capacity());
        let (copy, plane) = (copies[part / shape.planes], part % shape.planes);
        let (from, to) = (shape.start(plane, copy.from), shape.start(plane, copy.to));
        if from != to {
            layout
                .load(&memory[from + offset..from + shape.block_len])
                .store(&mut memory[to + offset..]);
        }
    }
}
