//! The untyped form of every value and place.

use std::rc::Rc;
use warpkit_ir::{Address, Op, Operand, Ordering, Shuffle, Ty, Update};

#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    /// A number that never changes.
    Fixed(Operand),
    /// A number that can be assigned, by its index among the tracer's variables.
    Variable(usize),
    /// A struct, tuple or array.
    Group(Rc<[Part]>),
    /// A pointer's address, and what it points to.
    Pointer(Rc<Tree>, Rc<Shape>),
    /// A reference exists only while tracing: it is the place itself.
    Reference(Rc<Tree>),
    /// A place in memory.
    Memory(Address, Rc<Shape>),
    /// One of some places in registers, chosen at run time by comparisons, never through local memory.
    Choice(Operand, Rc<[Tree]>),
    /// Part of an instruction, passed through device code.
    Token(Token),
    /// Among a launch's arguments only: a value that is compiled in.
    Constant(Rc<Tree>),
    /// Among a launch's arguments only: a value that is passed by address, and read on entry.
    Indirect(Rc<Shape>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Op(Op),
    Ordering(Ordering),
    Shuffle(Shuffle),
    Update(Update),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    Field(&'static str),
    Position(u32),
    /// The two parts of a slice in memory.
    Start,
    Len,
    /// The one part of an enum.
    Variant(&'static super::Variants),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub(crate) name: Name,
    /// The bytes of the whole that it takes, where the whole can lie in memory.
    pub(super) offset: usize,
    pub(super) size: usize,
    /// Whether it counts backwards in a key.
    pub(crate) descending: bool,
    pub(crate) tree: Tree,
}

/// How a type lies in memory. The tree's leaves give only their types.
#[derive(Debug, PartialEq)]
pub struct Shape {
    pub(crate) tree: Tree,
    pub(crate) size: usize,
    pub(crate) align: usize,
}

impl Part {
    /// The field `part` of what lies at `whole`, whose type would multiply the copies of this.
    pub fn of<P: crate::lang::Traced>(whole: *const (), name: Name, part: &P) -> Self {
        let start = part as *const P as *const ();
        Self::within(whole, start, const { size_of::<P>() }, name, part.__tree())
    }

    fn within(whole: *const (), start: *const (), size: usize, name: Name, tree: Tree) -> Self {
        Self::at(start.addr() - whole.addr(), size, name, tree)
    }

    pub(crate) fn at(offset: usize, size: usize, name: Name, tree: Tree) -> Self {
        Self {
            name,
            offset,
            size,
            descending: false,
            tree,
        }
    }

    /// A part of something that has no layout.
    pub(crate) fn loose(name: Name, tree: Tree) -> Self {
        Self::at(0, 0, name, tree)
    }

    pub(crate) fn reversed(self) -> Self {
        Self {
            descending: true,
            ..self
        }
    }

    fn with(&self, tree: Tree) -> Self {
        Self { tree, ..*self }
    }
}

/// The largest power of two that divides all of `sizes`.
pub(super) fn common_alignment(sizes: [usize; 3]) -> usize {
    1 << (sizes[0] | sizes[1] | sizes[2]).trailing_zeros()
}

impl Shape {
    /// For a type with no layout of its own: each number gets 8 bytes, in order.
    pub(crate) fn of_slots(tree: &Tree) -> Self {
        let Tree::Group(parts) = tree else {
            return Self {
                tree: tree.clone(),
                size: 8,
                align: 8,
            };
        };
        let mut end = 0;
        let tree = Tree::group(parts.iter().map(|part| {
            let Self { tree, size, .. } = Self::of_slots(&part.tree);
            end += size;
            Part {
                offset: end - size,
                size,
                tree,
                ..*part
            }
        }));
        Self {
            tree,
            size: end,
            align: 8,
        }
    }

    /// The tightest layout in which each number of `tree` is aligned.
    pub(super) fn packed(tree: &Tree) -> Self {
        let mut parts: Vec<_> = tree
            .parts()
            .iter()
            .map(|it| (it.clone(), Self::packed(&it.tree)))
            .collect();
        let mut by_alignment: Vec<_> = parts.iter_mut().collect();
        by_alignment.sort_by_key(|(_, shape)| std::cmp::Reverse(shape.align));
        let (mut end, mut align) = (0, 1);
        for (part, shape) in by_alignment {
            (part.offset, part.size) = (end, shape.size);
            (end, align) = (end + shape.size, align.max(shape.align));
        }
        let (tree, size, align) = match tree {
            Tree::Fixed(number) => (tree.zeroed(), number.ty().bytes(), number.ty().bytes()),
            _ => {
                let parts = parts.into_iter().map(|(part, shape)| part.with(shape.tree));
                (Tree::group(parts), end.next_multiple_of(align), align)
            }
        };
        Self { tree, size, align }
    }

    pub(super) fn part(&self, part: &Part) -> Rc<Self> {
        let align = common_alignment([self.align, part.offset, part.size]);
        Rc::new(Self {
            tree: part.tree.clone(),
            size: part.size,
            align,
        })
    }

    /// The offset and type of each number, in the tree's order.
    pub(crate) fn numbers(&self) -> Vec<(usize, Ty)> {
        fn visit(tree: &Tree, offset: usize, found: &mut Vec<(usize, Ty)>) {
            match tree {
                Tree::Fixed(number) => found.push((offset, number.ty())),
                _ => {
                    (tree.parts().iter()).for_each(|it| visit(&it.tree, offset + it.offset, found))
                }
            }
        }
        let mut found = Vec::new();
        visit(&self.tree, 0, &mut found);
        found
    }
}

impl From<Operand> for Tree {
    fn from(number: Operand) -> Self {
        Tree::Fixed(number)
    }
}

impl Tree {
    pub fn group(parts: impl IntoIterator<Item = Part>) -> Tree {
        Tree::Group(parts.into_iter().collect())
    }

    /// An array that has no layout.
    pub(crate) fn sequence(items: impl IntoIterator<Item = Tree>) -> Tree {
        Tree::group(
            (0..)
                .zip(items)
                .map(|(at, item)| Part::loose(Name::Position(at), item)),
        )
    }

    pub(crate) fn pointer(address: Operand, to: Rc<Shape>) -> Tree {
        Tree::Pointer(Rc::new(address.into()), to)
    }

    pub(crate) fn slice(start: Tree, len: Operand) -> Tree {
        Tree::group([
            Part::loose(Name::Start, start),
            Part::loose(Name::Len, len.into()),
        ])
    }

    pub(crate) fn reference(self) -> Tree {
        Tree::Reference(self.into())
    }

    /// The same aggregates around other leaves. What a reference points to is not visited.
    pub(crate) fn map(&self, leaf: &mut dyn FnMut(&Tree) -> Tree) -> Tree {
        match self {
            Tree::Group(parts) => Tree::group(parts.iter().map(|it| it.with(it.tree.map(leaf)))),
            Tree::Pointer(address, to) => Tree::Pointer(leaf(address).into(), to.clone()),
            _ => leaf(self),
        }
    }

    /// The same value with each number replaced.
    pub(crate) fn map_numbers(&self, mut number: impl FnMut(Operand) -> Operand) -> Tree {
        self.map(&mut |leaf| match leaf {
            Tree::Fixed(old) => number(*old).into(),
            _ => leaf.clone(),
        })
    }

    /// The same aggregates around `numbers`.
    pub(crate) fn with_numbers(&self, numbers: impl IntoIterator<Item = Operand>) -> Tree {
        let mut numbers = numbers.into_iter();
        self.map_numbers(|old| numbers.next().unwrap_or(old))
    }

    /// The numbers of a value, in order.
    pub(crate) fn numbers(&self) -> Vec<Operand> {
        let mut found = Vec::new();
        self.map_numbers(|number| {
            found.push(number);
            number
        });
        found
    }

    /// The same value with every number zero.
    pub(crate) fn zeroed(&self) -> Tree {
        self.map_numbers(|number| Operand::of(number.ty(), 0))
    }

    /// Whether two values of one type differ in their numbers alone.
    pub(super) fn is_like(&self, other: &Tree) -> bool {
        match (self, other) {
            (Tree::Fixed(a), Tree::Fixed(b)) => a.ty() == b.ty(),
            (Tree::Pointer(a, _), Tree::Pointer(b, _)) => a.is_like(b),
            (Tree::Group(a), Tree::Group(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.tree.is_like(&b.tree))
            }
            _ => self == other,
        }
    }

    /// Whether it is a slice in memory.
    pub(super) fn is_slice(&self) -> bool {
        self.parts()
            .first()
            .is_some_and(|it| it.name == Name::Start)
    }

    /// The same value with each empty constant slice, such as that in a `None`, made like the
    /// slice that `model` has in its place.
    pub(super) fn with_empty_slices_like(&self, model: &Tree) -> Tree {
        match (self, model) {
            (Tree::Reference(items), _) if items.parts().is_empty() && model.is_slice() => {
                model.zeroed()
            }
            (Tree::Group(parts), Tree::Group(models)) if parts.len() == models.len() => {
                let pairs = parts.iter().zip(models.iter());
                Tree::group(
                    pairs.map(|(it, model)| it.with(it.tree.with_empty_slices_like(&model.tree))),
                )
            }
            _ => self.clone(),
        }
    }

    /// The place behind any references.
    pub(crate) fn peel(&self) -> &Tree {
        match self {
            Tree::Reference(place) => place.peel(),
            _ => self,
        }
    }

    pub(crate) fn parts(&self) -> &[Part] {
        match self {
            Tree::Group(parts) => parts,
            Tree::Memory(_, shape) => shape.tree.parts(),
            Tree::Choice(_, places) => places[0].parts(),
            _ => &[],
        }
    }

    /// The part `name` of this place or value. Code that cannot be reached may ask for one that
    /// is not there, and gets the whole.
    pub(crate) fn field(&self, name: Name) -> Tree {
        let whole = self.peel();
        let by_position = match name {
            Name::Position(at) => whole.parts().get(at as usize).filter(|it| it.name == name),
            _ => None,
        };
        let Some(part) = by_position.or_else(|| whole.parts().iter().find(|it| it.name == name))
        else {
            return whole.clone();
        };
        match whole {
            Tree::Memory(address, shape) => {
                Tree::Memory(address.plus(part.offset), shape.part(part))
            }
            Tree::Choice(index, places) => {
                Tree::Choice(*index, places.iter().map(|it| it.field(name)).collect())
            }
            _ => part.tree.clone(),
        }
    }

    /// The same group with some parts replaced.
    pub(super) fn with_fields(&self, fields: &[(Name, Tree)]) -> Tree {
        Tree::group(self.parts().iter().enumerate().map(|(at, part)| {
            let in_order = fields.get(at).filter(|it| it.0 == part.name);
            match in_order.or_else(|| fields.iter().find(|it| it.0 == part.name)) {
                Some((_, tree)) => part.with(tree.clone()),
                None => part.clone(),
            }
        }))
    }
}
