//! The cached blocks, as a tree in which a path from a salt spells a prefix.
//!
//! A hash only says where to look. A block is found by its parent and its tokens, compared in full.

use super::Block;
use hashbrown::HashTable;
use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

#[derive(Clone, PartialEq)]
pub(super) enum Parent {
    Salt(Arc<[u8]>),
    Block(Block),
}

#[derive(Clone)]
struct Node {
    parent: Parent,
    /// Of the salt and the whole prefix, so it is the same when the block is computed again.
    hash: u64,
}

/// The default hasher has a secret key, so no prompt can be made to crowd the table.
pub(super) struct Tree<S = RandomState> {
    block_tokens: usize,
    /// These two are by block, and grow as blocks are first used.
    nodes: Vec<Option<Node>>,
    tokens: Vec<u32>,
    table: HashTable<(u64, Block)>,
    hasher: S,
}

impl<S: BuildHasher + Default> Tree<S> {
    pub fn new(block_tokens: usize) -> Self {
        Self {
            block_tokens,
            nodes: Vec::new(),
            tokens: Vec::new(),
            table: HashTable::new(),
            hasher: S::default(),
        }
    }

    pub fn contains(&self, block: Block) -> bool {
        self.nodes.get(block as usize).is_some_and(Option::is_some)
    }

    /// The cached blocks that spell the start of `tokens`.
    pub fn path(&self, salt: &Arc<[u8]>, tokens: &[u32]) -> impl Iterator<Item = Block> {
        let mut parent = Parent::Salt(salt.clone());
        tokens
            .chunks_exact(self.block_tokens)
            .map_while(move |tokens| {
                let block = self.find(self.hash(&parent, tokens), &parent, tokens)?;
                parent = Parent::Block(block);
                Some(block)
            })
    }

    /// The hash that a child of `parent` with these tokens has.
    pub fn hash(&self, parent: &Parent, tokens: &[u32]) -> u64 {
        match parent {
            Parent::Salt(salt) => self.hasher.hash_one((salt, tokens)),
            Parent::Block(block) => self.hasher.hash_one((self.node(*block).hash, tokens)),
        }
    }

    pub fn find(&self, hash: u64, parent: &Parent, tokens: &[u32]) -> Option<Block> {
        let is_it = |&(other, block): &(u64, Block)| {
            other == hash
                && self.node(block).parent == *parent
                && self.tokens[self.room(block)] == *tokens
        };
        self.table.find(hash, is_it).map(|entry| entry.1)
    }

    pub fn insert(&mut self, block: Block, hash: u64, parent: Parent, tokens: &[u32]) {
        let room = self.room(block);
        if self.nodes.len() <= block as usize {
            self.nodes.resize(block as usize + 1, None);
            self.tokens.resize(room.end, 0);
        }
        self.tokens[room].copy_from_slice(tokens);
        self.nodes[block as usize] = Some(Node { parent, hash });
        self.table
            .insert_unique(hash, (hash, block), |entry| entry.0);
    }

    /// Gives the block's hash. It must be a leaf: a child would pass for that of the block's next tokens.
    pub fn remove(&mut self, block: Block) -> u64 {
        let hash = self.node(block).hash;
        self.nodes[block as usize] = None;
        let entry = self.table.find_entry(hash, |entry| entry.1 == block);
        entry.expect("a node is in the table").remove();
        hash
    }

    fn node(&self, block: Block) -> &Node {
        self.nodes[block as usize]
            .as_ref()
            .expect("the block is cached")
    }

    fn room(&self, block: Block) -> std::ops::Range<usize> {
        block as usize * self.block_tokens..(block as usize + 1) * self.block_tokens
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::hash::{BuildHasherDefault, Hasher};

    #[derive(Default)]
    struct Colliding;

    impl Hasher for Colliding {
        fn write(&mut self, _: &[u8]) {}

        fn finish(&self) -> u64 {
            0
        }
    }

    #[test]
    fn prefixes_stay_apart_when_every_hash_collides() {
        let mut tree = Tree::<BuildHasherDefault<Colliding>>::new(2);
        let (ours, theirs): (Arc<[u8]>, Arc<[u8]>) = ([1].into(), [2].into());
        tree.insert(0, 0, Parent::Salt(ours.clone()), &[1, 2]);
        tree.insert(1, 0, Parent::Block(0), &[3, 4]);
        tree.insert(2, 0, Parent::Salt(theirs.clone()), &[1, 2]);
        tree.insert(3, 0, Parent::Block(0), &[3, 5]);
        tree.remove(3);

        let path = |salt, tokens| tree.path(salt, tokens).collect::<Vec<_>>();
        assert_eq!(path(&ours, &[1, 2, 3, 4]), [0, 1]);
        assert_eq!(path(&ours, &[1, 2, 3, 5]), [0]);
        assert_eq!(path(&theirs, &[1, 2, 3, 4]), [2]);
        assert!(path(&ours, &[3, 4]).is_empty());
    }
}
