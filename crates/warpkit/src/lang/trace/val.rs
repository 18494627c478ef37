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
pub struct Val<T: ?Sized>(pub Handle, pub PhantomData<fn() -> *const T>);

/// Which of the tracer's trees a [`Val`] stands for.
#[derive(Clone, Copy)]
pub struct Handle(usize);

/// As [`Val::retype`], for code that is compiled for every type: a call would be one more function
/// for each pair of types.
macro_rules! retype {
    ($val:expr) => {
        $crate::lang::trace::Val($val.0, std::marker::PhantomData)
    };
}
pub(crate) use retype;

impl<T: ?Sized> Copy for Val<T> {}
impl<T: ?Sized> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl Tracer {
    pub fn tree<T: ?Sized>(&self, val: Val<T>) -> Tree {
        self.trees[val.0.0].clone()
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
        Val(Handle(tracer.trees.len() - 1), PhantomData)
    })
}

impl<T: ?Sized> Val<T> {
    /// The value that `make` records.
    #[track_caller]
    pub(crate) fn record(mut make: impl FnMut(&mut Tracer) -> Tree) -> Self {
        retype!(record(&mut make))
    }

    #[inline(always)]
    pub fn retype<U: ?Sized>(self) -> Val<U> {
        retype!(self)
    }

    #[inline(always)]
    pub fn erase(self) -> Val<()> {
        retype!(self)
    }

    pub fn peel(self) -> Self {
        retype!(step(self.0, Step::Peel))
    }

    #[track_caller]
    pub fn read(self) -> Self {
        retype!(step(self.0, Step::Read))
    }

    pub fn variable(self) -> Self {
        retype!(step(self.0, Step::Variable))
    }

    #[track_caller]
    pub fn write(self, value: Self) -> Val<()> {
        step(self.0, Step::Write(retype!(value)))
    }

    pub fn reference<'a>(self) -> Val<&'a T> {
        retype!(step(self.0, Step::Reference))
    }

    #[track_caller]
    pub fn field<U>(self, name: Name, _: Option<fn(&T) -> &U>) -> Val<U> {
        retype!(step(self.0, Step::Field(name)))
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
        retype!(step(this.0, Step::Index(index, dummy_tree::<S::Element>)))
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
            true => retype!(step(self.0, Step::SubSlice(None, None, false))),
            false => retype!(self),
        }
    }
}

impl<S: ?Sized> Val<S> {
    #[track_caller]
    pub fn index<I>(self, index: Val<I>) -> Val<S::Output>
    where
        S: Indexed<I>,
    {
        S::__index(retype!(self), index)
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
        retype!(step(self.0, Step::SubSlice(from, to, closed)))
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

#[track_caller]
#[inline(never)]
fn step(place: Handle, step: Step) -> Val<()> {
    record(&mut |tracer| {
        let tree = tracer.trees[place.0].clone();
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

impl<T: Traced> Val<T> {
    /// A native value on which rustc can look a method up.
    pub fn dummy(self) -> T {
        T::__dummy()
    }
}

impl<T: ?Sized> Val<&T> {
    pub fn referent(self) -> Val<T> {
        retype!(step(self.0, Step::Referent))
    }
}

impl<T> Val<T> {
    /// Whether this `Option`, which may be behind references, holds something.
    pub fn is_present(self) -> Val<bool> {
        retype!(step(self.0, Step::Field(Name::Field("is_some"))))
    }
}

impl<T> Val<Option<T>> {
    pub fn is_some(self) -> Val<bool> {
        self.is_present()
    }

    pub fn payload(self) -> Val<T> {
        retype!(step(self.0, Step::Field(Name::Position(0))))
    }
}

macro_rules! splits {
    ($(($($T:ident $at:tt)*))*) => {$(
        impl<$($T),*> Val<($($T,)*)> {
            pub fn split(self) -> ($(Val<$T>,)*) {
                ($(retype!(step(self.0, Step::Field(Name::Position($at)))),)*)
            }
        }
    )*};
}
splits! {
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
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
    Val(Handle(0), PhantomData)
}

pub fn constant<T: Traced>(value: T) -> Val<T> {
    retype!(keep(value.__tree()))
}

/// The place of `let x;`.
pub fn unset<T: Traced>() -> Val<T> {
    keep(dummy_tree::<T>()).variable().retype()
}

/// An aggregate with the parts `given`.
pub fn build<T: Traced>(native: T, given: &[(Name, Val<()>)]) -> Val<T> {
    retype!(assemble(native.__tree(), given))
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
