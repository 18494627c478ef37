//! std's aggregates and references as device values.

use super::{trace::*, *};
use crate::device::Arguments;
use std::{
    cmp::{Ordering, Reverse},
    marker::PhantomData,
    ops::{Range, RangeInclusive},
    slice,
};

macro_rules! tuples {
    ($(($($T:ident $at:tt)*))*) => {$(
        // SAFETY: the tree and the slots both go field by field.
        #[allow(clippy::unused_unit)]
        unsafe impl<$($T: Traced),*> Traced for ($($T,)*) {
            fn __dummy() -> Self {
                ($($T::__dummy(),)*)
            }
            fn __tree(&self) -> Tree {
                Tree::group([$(Part::of(self, Name::Position($at), &self.$at)),*])
            }
            #[inline]
            fn __pass(&self, _out: &mut Arguments) {
                $(self.$at.__pass(_out);)*
            }
        }
        // SAFETY: it holds only its fields.
        unsafe impl<$($T: Argument),*> Argument for ($($T,)*) {}
        // SAFETY: as above.
        #[allow(clippy::unused_unit)]
        unsafe impl<$($T: Value),*> Value for ($($T,)*) {
            const __FACTS: Facts = Facts::EMPTY $(.and($T::__FACTS))*;
            fn __from_slots(_slots: &mut slice::Iter<'_, u64>) -> Self {
                ($($T::__from_slots(_slots),)*)
            }
            #[inline]
            fn __order(&self, _other: &Self) -> Ordering {
                Ordering::Equal $(.then_with(|| self.$at.__order(&_other.$at)))*
            }
        }
        // SAFETY: the tree gives each field's offset in this build.
        unsafe impl<$($T: Item),*> Item for ($($T,)*) {}
    )*};
}
tuples! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11)
}

macro_rules! traced {
    ($([$($generics:tt)*] $ty:ty { dummy: $dummy:expr, tree: |$it:pat_param| $tree:expr, pass: |$out:ident| $pass:expr, })*) => {$(
        // SAFETY: each tree below lists its numbers in the order in which they are passed.
        unsafe impl<$($generics)*> Traced for $ty {
            fn __dummy() -> Self {
                $dummy
            }
            fn __tree(&self) -> Tree {
                let $it = self;
                $tree
            }
            #[inline]
            #[allow(unused_variables)]
            fn __pass(&self, $out: &mut Arguments) {
                let $it = self;
                $pass
            }
        }
    )*};
}
traced! {
    [T: Traced, const N: usize] [T; N] {
        dummy: std::array::from_fn(|_| T::__dummy()),
        tree: |it| Tree::group((0..).zip(it).map(|(at, item)| Part::of(it, Name::Position(at), item))),
        pass: |out| it.iter().for_each(|item| item.__pass(out)),
    }
    [T: Traced] Option<T> {
        dummy: None,
        tree: |it| Tree::group([
            Part::loose(Name::Field("is_some"), it.is_some().__tree()),
            Part::loose(Name::Position(0), it.as_ref().map_or_else(dummy_tree::<T>, T::__tree)),
        ]),
        pass: |out| {
            it.is_some().__pass(out);
            it.as_ref().unwrap_or(&T::__dummy()).__pass(out);
        },
    }
    [T: Traced] Reverse<T> {
        dummy: Reverse(T::__dummy()),
        tree: |it| Tree::group([Part::of(it, Name::Position(0), &it.0).reversed()]),
        pass: |out| it.0.__pass(out),
    }
    [T: ?Sized] PhantomData<T> {
        dummy: PhantomData,
        tree: |_| Tree::group([]),
        pass: |out| (),
    }
    [T: Traced] Range<T> {
        dummy: T::__dummy()..T::__dummy(),
        tree: |it| ends(&it.start, &it.end),
        pass: |out| [&it.start, &it.end].iter().for_each(|&end| end.__pass(out)),
    }
    [T: Traced] RangeInclusive<T> {
        dummy: T::__dummy()..=T::__dummy(),
        tree: |it| ends(it.start(), it.end()),
        pass: |out| [it.start(), it.end()].iter().for_each(|&end| end.__pass(out)),
    }
    // A reference that is a constant stands for the constants behind it, never for an address.
    [T: Traced] &[T] {
        dummy: &[],
        tree: |it| Tree::sequence(it.iter().map(T::__tree)).reference(),
        pass: |out| out.refuse_host_reference(),
    }
    // The leak is of one small value for each method call, once for each kernel.
    [T: Traced] &T {
        dummy: Box::leak(Box::new(T::__dummy())),
        tree: |it| T::__tree(it).reference(),
        pass: |out| out.refuse_host_reference(),
    }
}

fn ends<T: Traced>(start: &T, end: &T) -> Tree {
    let part = |name, end: &T| Part::loose(Name::Field(name), end.__tree());
    Tree::group([part("start", start), part("end", end)])
}

// SAFETY: it holds only its items.
unsafe impl<T: Argument, const N: usize> Argument for [T; N] {}
// SAFETY: the slots are read in the order in which they are passed.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    const __FACTS: Facts = Facts {
        slots: N * T::__FACTS.slots,
        key_bytes: N * T::__FACTS.key_bytes,
        ..T::__FACTS
    };

    fn __from_slots(slots: &mut slice::Iter<'_, u64>) -> Self {
        std::array::from_fn(|_| T::__from_slots(slots))
    }

    #[inline]
    fn __order(&self, other: &Self) -> Ordering {
        let mut orders = self.iter().zip(other).map(|(a, b)| a.__order(b));
        orders
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}
// SAFETY: the tree gives each item's offset.
unsafe impl<T: Item, const N: usize> Item for [T; N] {}

// SAFETY: it holds only its payload.
unsafe impl<T: Argument> Argument for Option<T> {}
// SAFETY: the slots are read in the order in which they are passed.
unsafe impl<T: Value> Value for Option<T> {
    const __FACTS: Facts = Facts {
        has_layout: false,
        ..<(bool, T)>::__FACTS
    };

    fn __from_slots(slots: &mut slice::Iter<'_, u64>) -> Self {
        let (is_some, payload) = <(bool, T)>::__from_slots(slots);
        is_some.then_some(payload)
    }

    #[inline]
    fn __order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Some(a), Some(b)) => a.__order(b),
            _ => self.is_some().cmp(&other.is_some()),
        }
    }
}

// SAFETY: it holds only its field.
unsafe impl<T: Argument> Argument for Reverse<T> {}
// SAFETY: it is passed as its field is.
unsafe impl<T: Value> Value for Reverse<T> {
    const __FACTS: Facts = T::__FACTS;

    fn __from_slots(slots: &mut slice::Iter<'_, u64>) -> Self {
        Reverse(T::__from_slots(slots))
    }

    #[inline]
    fn __order(&self, other: &Self) -> Ordering {
        other.0.__order(&self.0)
    }
}
// SAFETY: it is transparent.
unsafe impl<T: Item> Item for Reverse<T> {}

// SAFETY: it holds nothing.
unsafe impl<T: ?Sized + Send + Sync> Argument for PhantomData<T> {}
// SAFETY: it passes no slots.
unsafe impl<T: ?Sized + Send + Sync + 'static> Value for PhantomData<T> {
    const __FACTS: Facts = Facts::EMPTY;

    fn __from_slots(_: &mut slice::Iter<'_, u64>) -> Self {
        PhantomData
    }

    fn __order(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}
// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Send + Sync + 'static> Item for PhantomData<T> {}
