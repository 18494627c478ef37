//! The typed handle. Functions passed to it are never called: they make rustc name a type.
//!
//! Generic methods are compiled for every type in device code, so each only forwards to `Val<()>`.

use super::*;
use crate::lang::Traced;
use std::{
    marker::PhantomData,
    ops::{Range, RangeInclusive},
};

/// The twin of a value or place of native type `T`.
pub struct Val<T: ?Sized>(usize, PhantomData<fn() -> *const T>);

impl<T: ?Sized> Copy for Val<T> {}
impl<T: ?Sized> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl Tracer {
    pub fn tree<T: ?Sized>(&self, val: Val<T>) -> Tree {
        self.trees[val.0].clone()
    }

    pub fn operand<T>(&mut self, val: Val<T>) -> Operand {
        self.number(&self.tree(val))
    }

    /// The instruction part that `val` stands for.
    pub fn token<T>(&mut self, val: Val<T>) -> Option<Token> {
        match self.tree(val) {
            Tree::Token(token) => Some(token),
            _ => None,
        }
    }
}

#[track_caller]
fn record(make: &mut dyn FnMut(&mut Tracer) -> Tree) -> Val<()> {
    with(|tracer| {
        let tree = make(tracer);
        tracer.trees.push(tree);
        Val(tracer.trees.len() - 1, PhantomData)
    })
}

impl<T: ?Sized> Val<T> {
    /// The value that `make` records.
    #[track_caller]
    pub(crate) fn record(mut make: impl FnMut(&mut Tracer) -> Tree) -> Self {
        record(&mut make).retype()
    }

    #[inline(always)]
    pub fn retype<U: ?Sized>(self) -> Val<U> {
        Val(self.0, PhantomData)
    }

    #[inline(always)]
    pub fn erase(self) -> Val<()> {
        self.retype()
    }

    pub fn peel(self) -> Self {
        self.erase().step(Step::Peel).retype()
    }

    #[track_caller]
    pub fn read(self) -> Self {
        self.erase().step(Step::Read).retype()
    }

    pub fn variable(self) -> Self {
        self.erase().step(Step::Variable).retype()
    }

    #[track_caller]
    pub fn write(self, value: Self) -> Val<()> {
        self.erase().step(Step::Write(value.erase()))
    }

    pub fn reference<'a>(self) -> Val<&'a T> {
        self.erase().step(Step::Reference).retype()
    }

    #[track_caller]
    pub fn field<U>(self, name: Name, _: Option<fn(&T) -> &U>) -> Val<U> {
        self.erase().step(Step::Field(name)).retype()
    }

    /// `self` with the parts `given` replaced.
    pub fn with(self, _native: T, given: &[(Name, Val<()>)]) -> Self
    where
        T: Sized,
    {
        assemble(with(|tracer| tracer.tree(self)), given).retype()
    }
}

/// An array or a slice, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "device code can index only arrays and slices, not `{Self}`"
)]
pub trait Sequence {
    type Element: Traced;
}
impl<T: Traced> Sequence for [T] {
    type Element = T;
}
impl<T: Traced, const N: usize> Sequence for [T; N] {
    type Element = T;
}
impl<S: Sequence + ?Sized> Sequence for &S {
    type Element = S::Element;
}

/// What `[]` can take an `I` on.
#[diagnostic::on_unimplemented(
    message = "device code cannot index `{Self}` by `{I}`",
    note = "arrays and slices take a `usize`, and views an array of them"
)]
pub trait Indexed<I> {
    type Output;

    /// The place of an item.
    #[track_caller]
    fn __index(this: Val<()>, index: Val<I>) -> Val<Self::Output>;
}

#[diagnostic::do_not_recommend]
impl<S: Sequence + ?Sized> Indexed<usize> for S {
    type Output = S::Element;

    fn __index(this: Val<()>, index: Val<usize>) -> Val<S::Element> {
        this.step(Step::Index(index, dummy_tree::<S::Element>))
            .retype()
    }
}

/// What a reference can become where another type is expected.
#[diagnostic::on_unimplemented(
    message = "device code cannot turn `{Self}` into `{T}`",
    note = "only a reference to an array coerces, to a slice"
)]
pub trait Coerces<T> {
    const UNSIZES: bool = false;
}
impl<T> Coerces<T> for T {}
impl<T, const N: usize> Coerces<&[T]> for &[T; N] {
    const UNSIZES: bool = true;
}

impl<T> Val<T> {
    pub fn coerce<U>(self, _: Option<fn(T) -> U>) -> Val<U>
    where
        T: Coerces<U>,
    {
        match T::UNSIZES {
            true => self
                .erase()
                .step(Step::SubSlice(None, None, false))
                .retype(),
            false => self.retype(),
        }
    }
}

impl<S: ?Sized> Val<S> {
    #[track_caller]
    pub fn index<I>(self, index: Val<I>) -> Val<S::Output>
    where
        S: Indexed<I>,
    {
        S::__index(self.erase(), index)
    }

    #[track_caller]
    pub fn sub_slice<'a>(
        self,
        from: Option<Val<usize>>,
        to: Option<Val<usize>>,
        closed: bool,
    ) -> Val<&'a [S::Element]>
    where
        S: Sequence,
    {
        self.erase().step(Step::SubSlice(from, to, closed)).retype()
    }
}

enum Step {
    Peel,
    Read,
    Variable,
    Write(Val<()>),
    Reference,
    Referent,
    Field(Name),
    Index(Val<usize>, fn() -> Tree),
    SubSlice(Option<Val<usize>>, Option<Val<usize>>, bool),
}

impl Val<()> {
    #[track_caller]
    #[inline(never)]
    fn step(self, step: Step) -> Self {
        record(&mut |tracer| {
            let tree = tracer.tree(self);
            match step {
                Step::Peel => tree.peel().clone(),
                Step::Read => tracer.read(&tree),
                Step::Variable => tracer.variable(&tree),
                Step::Write(value) => {
                    tracer.write(&tree, &tracer.tree(value));
                    tracer.tree(unit())
                }
                Step::Reference => tree.reference(),
                Step::Referent => match tree {
                    Tree::Reference(place) => (*place).clone(),
                    // What it points to stays the same if the slice is assigned later.
                    slice => tracer.read(&slice),
                },
                Step::Field(name) => tracer.field(&tree, name),
                Step::Index(index, unreached) => {
                    let index = tracer.operand(index);
                    tracer.index(&tree, index).unwrap_or_else(unreached)
                }
                Step::SubSlice(from, to, closed) => {
                    let from = from.map_or(0usize.into(), |it| tracer.operand(it));
                    let mut to = match to {
                        Some(to) => tracer.operand(to),
                        None => tracer.len(&tree),
                    };
                    if closed {
                        tracer.index(&tree, to);
                        to = tracer.compute(Op::Add, Ty::U64, &[to, 1usize.into()]);
                    }
                    tracer.sub_slice(&tree, from, to)
                }
            }
        })
    }
}

impl<T: Traced> Val<T> {
    /// A native value on which rustc can look a method up.
    pub fn dummy(self) -> T {
        T::__dummy()
    }
}

impl<T: ?Sized> Val<&T> {
    pub fn referent(self) -> Val<T> {
        self.erase().step(Step::Referent).retype()
    }
}

impl<T> Val<T> {
    /// Whether this `Option`, which may be behind references, holds something.
    pub fn is_present(self) -> Val<bool> {
        self.erase()
            .step(Step::Field(Name::Field("is_some")))
            .retype()
    }
}

impl<T> Val<Option<T>> {
    pub fn is_some(self) -> Val<bool> {
        self.is_present()
    }

    pub fn payload(self) -> Val<T> {
        self.erase().step(Step::Field(Name::Position(0))).retype()
    }
}

impl<A, B> Val<(A, B)> {
    pub fn split(self) -> (Val<A>, Val<B>) {
        let whole = self.erase();
        (
            whole.step(Step::Field(Name::Position(0))).retype(),
            whole.step(Step::Field(Name::Position(1))).retype(),
        )
    }
}

pub(crate) fn dummy_tree<T: Traced>() -> Tree {
    T::__dummy().__tree()
}

#[inline(never)]
fn keep(tree: Tree) -> Val<()> {
    record(&mut |_| tree.clone())
}

#[inline(never)]
fn assemble(whole: Tree, given: &[(Name, Val<()>)]) -> Val<()> {
    record(&mut |tracer| {
        let fields: Vec<_> = given
            .iter()
            .map(|&(name, val)| (name, tracer.tree(val)))
            .collect();
        whole.with_fields(&fields)
    })
}

pub fn unit() -> Val<()> {
    // The first tree of every tracer.
    Val(0, PhantomData)
}

pub fn constant<T: Traced>(value: T) -> Val<T> {
    keep(value.__tree()).retype()
}

/// The place of `let x;`.
pub fn unset<T: Traced>() -> Val<T> {
    keep(dummy_tree::<T>()).variable().retype()
}

/// An aggregate with the parts `given`.
pub fn build<T: Traced>(native: T, given: &[(Name, Val<()>)]) -> Val<T> {
    assemble(native.__tree(), given).retype()
}

pub fn repeat<T: Traced, const N: usize>(item: Val<T>) -> Val<[T; N]> {
    let items: Vec<_> = (0..N as u32)
        .map(|at| (Name::Position(at), item.erase()))
        .collect();
    build(Traced::__dummy(), &items)
}

pub fn range<T: Primitive>(start: Val<T>, end: Val<T>) -> Val<Range<T>> {
    build(
        Traced::__dummy(),
        &[
            (Name::Field("start"), start.erase()),
            (Name::Field("end"), end.erase()),
        ],
    )
}

pub fn closed_range<T: Primitive>(start: Val<T>, end: Val<T>) -> Val<RangeInclusive<T>> {
    range(start, end).retype()
}
