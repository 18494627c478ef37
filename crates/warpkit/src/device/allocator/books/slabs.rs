//! Blocks of one size, cut from slabs.

use super::{ALIGN, Extent, IDLE, Lane, Source, Strategy, entry};
use crate::{Error, Result};
use rustc_hash::FxHashMap;

/// A slab aims at this many blocks, within these sizes. The driver rounds a large piece up to 2 MiB.
const SLAB_BLOCKS: usize = 64;
const SMALLEST_SLAB: usize = 2 << 20;
const LARGEST_SLAB: usize = 256 << 20;

pub struct Slabs {
    source: Box<dyn Source>,
    block: usize,
    /// Each lane's free blocks. A block's tag is the address of its slab.
    lanes: Vec<Vec<Extent>>,
    /// The number of blocks in each slab, by its address.
    slabs: FxHashMap<usize, usize>,
    reserved: usize,
}

impl Slabs {
    pub fn new(source: Box<dyn Source>, block_bytes: usize) -> Self {
        Self {
            source,
            block: block_bytes.next_multiple_of(ALIGN),
            lanes: vec![Vec::new()],
            slabs: FxHashMap::default(),
            reserved: 0,
        }
    }
}

impl Strategy for Slabs {
    #[inline]
    fn size_for(&self, bytes: usize) -> Result<usize> {
        Error::within("bytes in a fixed-size block", bytes, self.block).map(|()| self.block)
    }

    #[inline]
    fn take(&mut self, _: usize, lane: Lane) -> Option<Extent> {
        let mut pop = |lane: Lane| self.lanes.get_mut(lane)?.pop();
        pop(lane).or_else(|| pop(IDLE))
    }

    #[inline]
    fn put(&mut self, extent: Extent, lane: Lane) {
        entry(&mut self.lanes, lane).push(extent);
    }

    fn settle(&mut self, lane: Lane) {
        let blocks = std::mem::take(entry(&mut self.lanes, lane));
        self.lanes[IDLE].extend(blocks);
    }

    /// Near the end of the device's memory, slabs get smaller.
    fn grow(&mut self, size: usize, lane: Lane, room: usize) -> Result<Option<Extent>> {
        let aim = (SLAB_BLOCKS * size).clamp(SMALLEST_SLAB, LARGEST_SLAB);
        let mut blocks = aim.max(size).min(room) / size;
        while blocks > 0 {
            if let Some(slab) = self.source.allocate(blocks * size)? {
                self.slabs.insert(slab, blocks);
                self.reserved += blocks * size;
                self.lanes[IDLE].extend((0..blocks).rev().map(|at| Extent {
                    address: slab + at * size,
                    bytes: size,
                    tag: slab,
                }));
                break;
            }
            blocks /= 2;
        }
        Ok(self.take(size, lane))
    }

    fn shrink(&mut self, wanted: usize) {
        let (goal, mut idle) = (self.reserved.saturating_sub(wanted), FxHashMap::default());
        for block in &self.lanes[IDLE] {
            *idle.entry(block.tag).or_insert(0) += 1;
        }
        for (slab, blocks) in idle {
            if self.reserved > goal && self.slabs[&slab] == blocks {
                self.slabs.remove(&slab);
                // SAFETY: the slab came whole from the source, and all its blocks are idle.
                unsafe { self.source.free(slab, blocks * self.block) };
                self.reserved -= blocks * self.block;
            }
        }
        self.lanes[IDLE].retain(|block| self.slabs.contains_key(&block.tag));
    }

    fn free_bytes(&self, lane: Lane) -> usize {
        self.lanes.get(lane).map_or(0, |it| it.len() * self.block)
    }

    fn largest_free(&self) -> usize {
        let any = self.lanes.iter().any(|it| !it.is_empty());
        if any { self.block } else { 0 }
    }

    fn reserved(&self) -> usize {
        self.reserved
    }
}
