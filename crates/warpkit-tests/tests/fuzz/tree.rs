//! Generated code, and the ways to make it smaller.

use crate::types::Ty;
use std::fmt;

#[derive(Clone)]
pub enum Piece {
    Text(String),
    /// Where a name or a label is bound.
    Name(String),
    Node(Node),
}

/// An expression, or with no type a statement.
#[derive(Clone, Default)]
pub struct Node {
    pub ty: Option<Ty>,
    pub pieces: Vec<Piece>,
    /// Whether the shrinker has found that the failure needs it.
    pub needed: bool,
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.pieces.iter().try_for_each(|piece| match piece {
            Piece::Text(text) | Piece::Name(text) => f.write_str(text),
            Piece::Node(node) => node.fmt(f),
        })
    }
}

/// The positions of the pieces that lead to a node.
type Path = Vec<usize>;

impl Node {
    fn children(&self) -> impl Iterator<Item = (usize, &Node)> {
        let pieces = self.pieces.iter().enumerate();
        pieces.filter_map(|(at, piece)| match piece {
            Piece::Node(node) => Some((at, node)),
            _ => None,
        })
    }

    fn descendants(&self) -> Vec<(Path, &Node)> {
        let mut all = Vec::new();
        for (at, child) in self.children() {
            all.push((vec![at], child));
            let deeper = child.descendants().into_iter();
            all.extend(deeper.map(|(path, node)| ([vec![at], path].concat(), node)));
        }
        all
    }

    fn at(&mut self, path: &[usize]) -> &mut Node {
        path.iter()
            .fold(self, |node, &at| match &mut node.pieces[at] {
                Piece::Node(child) => child,
                _ => unreachable!("a path leads through nodes"),
            })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Name(name) => Some(&name[..]),
            _ => None,
        })
    }

    /// What can stand in its place: a constant or no statement, and its children of its own type.
    fn substitutes(&self) -> Vec<Node> {
        let simplest = Node {
            pieces: Vec::from_iter(self.ty.iter().map(|ty| Piece::Text(ty.simplest()))),
            ty: self.ty.clone(),
            needed: true,
        };
        // A child may use the names that its parent binds, or break from its loop.
        let stands_alone = self.names().next().is_none();
        let children = self.children().map(|it| it.1.clone());
        let children = children.filter(|it| stands_alone && it.ty == self.ty);
        [simplest].into_iter().chain(children).collect()
    }

    /// Each smaller function that differs only at `path`, and still compiles.
    fn smaller_at(&self, path: &[usize], node: &Node) -> Vec<Node> {
        let replace = |substitute| {
            let mut whole = self.clone();
            *whole.at(path) = substitute;
            whole
        };
        let is_sound = |whole: &Node| {
            let text = whole.to_string();
            let mut words = text.split(|it: char| !it.is_alphanumeric());
            text.len() < self.to_string().len()
                && !words.any(|it| node.names().any(|name| name == it))
        };
        let all = node.substitutes().into_iter().map(replace);
        all.filter(is_sound).collect()
    }

    /// Shrinks a failing function for some `rounds`, the largest parts first. `failing` takes many
    /// candidates at once, since each call compiles a program, and gives the positions of those that fail.
    pub fn shrink(mut self, rounds: usize, mut failing: impl FnMut(&[Node]) -> Vec<usize>) -> Node {
        const PARTS_EACH_ROUND: usize = 8;
        for _ in 0..rounds {
            let mut parts = self.descendants();
            parts.retain(|(path, node)| !node.needed && !self.smaller_at(path, node).is_empty());
            parts.sort_by_cached_key(|(_, node)| std::cmp::Reverse(node.to_string().len()));
            parts.truncate(PARTS_EACH_ROUND);
            let (paths, candidates): (Vec<Path>, Vec<Node>) = (parts.iter())
                .flat_map(|(path, node)| {
                    self.smaller_at(path, node)
                        .into_iter()
                        .map(|it| (path.clone(), it))
                })
                .unzip();
            if candidates.is_empty() {
                break;
            }
            let failed = failing(&candidates);
            let best = failed
                .iter()
                .min_by_key(|&&at| candidates[at].to_string().len());
            if let Some(&best) = best {
                self = candidates[best].clone();
            }
            for path in &paths {
                let is_gone = best.is_some_and(|&best| path.starts_with(&paths[best]));
                if !is_gone && failed.iter().all(|&at| paths[at] != *path) {
                    self.at(path).needed = true;
                }
            }
        }
        self
    }
}
