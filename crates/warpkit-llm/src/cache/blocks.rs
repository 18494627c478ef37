//! The state of each block: pinned by sequences, cached and evictable, or free.

use super::{
    Block,
    eviction::{Eviction, Evictor},
    tree::{Parent, Tree},
};

#[derive(Clone, Copy, Default)]
struct Users {
    /// Every reason to keep the block as it is.
    pins: usize,
    /// Those pins that are entries of block tables.
    tables: usize,
}

pub(super) struct Blocks {
    pub tree: Tree,
    pub evictor: Evictor,
    pub evictions: u64,
    capacity: usize,
    /// For each block that has ever been taken. The others cost no memory.
    users: Vec<Users>,
    freed: Vec<Block>,
}

impl Blocks {
    pub fn new(capacity: usize, block_tokens: usize, policy: Eviction) -> Self {
        Self {
            tree: Tree::new(block_tokens),
            evictor: Evictor::new(policy, capacity),
            evictions: 0,
            capacity,
            users: Vec::new(),
            freed: Vec::new(),
        }
    }

    pub fn free(&self) -> usize {
        self.freed.len() + self.capacity - self.users.len()
    }

    /// Free or evictable.
    pub fn available(&self) -> usize {
        self.free() + self.evictor.len()
    }

    /// A block for one table. One must be [available](Self::available).
    pub fn take(&mut self) -> Block {
        if self.free() == 0 {
            self.evict();
        }
        let block = self.freed.pop().unwrap_or_else(|| {
            self.users.push(Users::default());
            self.users.len() as Block - 1
        });
        self.users[block as usize] = Users { pins: 1, tables: 1 };
        block
    }

    /// Frees one cached block, if any is not pinned.
    pub fn evict(&mut self) -> bool {
        let block = self.evictor.evict(|block| self.tree.remove(block));
        self.freed.extend(block);
        self.evictions += u64::from(block.is_some());
        block.is_some()
    }

    /// Caches a pinned block, unless another has the same prefix. Gives the one that is cached.
    pub fn publish(&mut self, block: Block, parent: Parent, tokens: &[u32]) -> Block {
        self.tree.find(&parent, tokens).unwrap_or_else(|| {
            let parent_block = parent.block();
            let fingerprint = self.tree.insert(block, parent, tokens);
            self.evictor.admit(block, fingerprint, parent_block);
            block
        })
    }

    /// The block is cached or already pinned.
    pub fn pin(&mut self, block: Block) {
        if self.users[block as usize].pins == 0 {
            self.evictor.withdraw(block);
        }
        self.users[block as usize].pins += 1;
    }

    pub fn unpin(&mut self, block: Block) {
        self.users[block as usize].pins -= 1;
        match self.users[block as usize].pins {
            0 if self.tree.contains(block) => self.evictor.push(block),
            0 => self.freed.push(block),
            _ => {}
        }
    }

    /// Pins a block for one more table.
    pub fn enter(&mut self, block: Block) {
        self.pin(block);
        self.users[block as usize].tables += 1;
    }

    /// The reverse of [`enter`](Self::enter).
    pub fn leave(&mut self, block: Block) {
        self.users[block as usize].tables -= 1;
        self.unpin(block);
    }

    pub fn is_shared(&self, block: Block) -> bool {
        self.users[block as usize].tables > 1
    }
}
