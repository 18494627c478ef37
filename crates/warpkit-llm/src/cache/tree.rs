//! The cached blocks, as a tree in which a path from a salt spells a prefix.
//!
//! A block is found by its parent and its tokens, compared in full. Most have one child, which they
//! name themselves. So only branches need the map, which stays small enough for the CPU's caches.

use super::Block;
use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState},
    sync::Arc,
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Parent {
    Salt(Arc<[u8]>),
    Block(Block),
}

impl Parent {
    pub fn block(&self) -> Option<Block> {
        match *self {
            Self::Block(block) => Some(block),
            Self::Salt(_) => None,
        }
    }
}

#[derive(Clone)]
struct Node {
    parent: Parent,
    /// Of the salt and the whole prefix, so it is the same when the block is computed again.
    fingerprint: u64,
    /// The child that is not among the branches, and the number of those that are.
    heir: Option<Block>,
    branches: u32,
}

/// The default hasher has a secret key, so no prompt can be made to crowd the map.
pub(super) struct Tree<S = RandomState> {
    block_tokens: usize,
    /// These two are by block, and grow as blocks are first used.
    nodes: Vec<Option<Node>>,
    tokens: Vec<u32>,
    branches: HashMap<(Parent, Box<[u32]>), Block, S>,
}

impl<S: BuildHasher + Default> Tree<S> {
    pub fn new(block_tokens: usize) -> Self {
        Self {
            block_tokens,
            nodes: Vec::new(),
            tokens: Vec::new(),
            branches: HashMap::default(),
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
                let block = self.find(&parent, tokens)?;
                parent = Parent::Block(block);
                Some(block)
            })
    }

    pub fn find(&self, parent: &Parent, tokens: &[u32]) -> Option<Block> {
        if let Some(node) = parent.block().map(|block| self.node(block)) {
            let heir = node
                .heir
                .filter(|&heir| self.tokens[self.room(heir)] == *tokens);
            if heir.is_some() || node.branches == 0 {
                return heir;
            }
        }
        self.branches.get(&(parent.clone(), tokens.into())).copied()
    }

    /// Gives the block's fingerprint. The parent has no such child yet.
    pub fn insert(&mut self, block: Block, parent: Parent, tokens: &[u32]) -> u64 {
        let room = self.room(block);
        if self.nodes.len() <= block as usize {
            self.nodes.resize(block as usize + 1, None);
            self.tokens.resize(room.end, 0);
        }
        self.tokens[room].copy_from_slice(tokens);
        // With fixed keys, a trace evicts the same blocks in every run.
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let fingerprint = match &parent {
            Parent::Salt(salt) => hasher.hash_one((salt, tokens)),
            Parent::Block(parent) => hasher.hash_one((self.node(*parent).fingerprint, tokens)),
        };
        match self.node_of(&parent) {
            Some(Node {
                heir: heir @ None, ..
            }) => *heir = Some(block),
            node => {
                node.into_iter().for_each(|node| node.branches += 1);
                self.branches.insert((parent.clone(), tokens.into()), block);
            }
        }
        self.nodes[block as usize] = Some(Node {
            parent,
            fingerprint,
            heir: None,
            branches: 0,
        });
        fingerprint
    }

    /// Gives the fingerprint of the block, which is a leaf.
    pub fn remove(&mut self, block: Block) -> u64 {
        let leaf = self.nodes[block as usize]
            .take()
            .expect("the block is cached");
        // A child would pass for one of the next tokens that this block holds.
        assert!(
            leaf.heir.is_none() && leaf.branches == 0,
            "only leaves are evicted"
        );
        match self.node_of(&leaf.parent) {
            Some(node) if node.heir == Some(block) => node.heir = None,
            node => {
                node.into_iter().for_each(|node| node.branches -= 1);
                let tokens = self.tokens[self.room(block)].into();
                self.branches.remove(&(leaf.parent, tokens));
            }
        }
        leaf.fingerprint
    }

    fn node(&self, block: Block) -> &Node {
        self.nodes[block as usize]
            .as_ref()
            .expect("the block is cached")
    }

    fn node_of(&mut self, parent: &Parent) -> Option<&mut Node> {
        self.nodes[parent.block()? as usize].as_mut()
    }

    fn room(&self, block: Block) -> std::ops::Range<usize> {
        block as usize * self.block_tokens..(block as usize + 1) * self.block_tokens
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::hash::Hasher;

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
        tree.insert(0, Parent::Salt(ours.clone()), &[1, 2]);
        tree.insert(1, Parent::Block(0), &[3, 4]);
        tree.insert(2, Parent::Salt(theirs.clone()), &[1, 2]);
        tree.insert(3, Parent::Block(0), &[3, 5]);
        tree.insert(4, Parent::Block(0), &[3, 6]);
        tree.remove(3);

        let path = |salt, tokens| tree.path(salt, tokens).collect::<Vec<_>>();
        assert_eq!(path(&ours, &[1, 2, 3, 4]), [0, 1]);
        assert_eq!(path(&ours, &[1, 2, 3, 5]), [0]);
        assert_eq!(path(&ours, &[1, 2, 3, 6]), [0, 4]);
        assert_eq!(path(&theirs, &[1, 2, 3, 4]), [2]);
        assert!(path(&ours, &[3, 4]).is_empty());
    }
}
