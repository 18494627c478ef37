//! std's aggregates and references as device values.

use super::{trace::*, *};
use crate::device::Arguments;
use rustc_hash::FxHashMap;
use std::{
    any::TypeId,
    cell::RefCell,
    cmp::{Ordering, Reverse},
    fmt,
    marker::PhantomData,
    mem::{self, MaybeUninit},
    ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive},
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
                Tree::group([$(Part::of(self as *const Self as _, Name::Position($at), &self.$at)),*])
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
            fn __debug(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Debug::fmt(&($(Plainly(&self.$at),)*), f)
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
        dummy: if const { N <= 64 || mem::needs_drop::<T>() } { std::array::from_fn(|_| T::__dummy()) } else { long_dummy() },
        tree: |it| array_tree(it),
        pass: |out| pass_all(it, out),
    }
    [T: Traced] Option<T> {
        dummy: None,
        tree: |it| Tree::group([
            Part::loose(Name::Field("is_some"), it.is_some().__tree()),
            Part::loose(Name::Position(0), match it {
                Some(payload) => payload.__tree(),
                None => dummy_tree::<T>(),
            }),
        ]),
        pass: |out| {
            it.is_some().__pass(out);
            it.as_ref().unwrap_or(&T::__dummy()).__pass(out);
        },
    }
    [T: Traced] Reverse<T> {
        dummy: Reverse(T::__dummy()),
        tree: |it| Tree::group([Part::of(it as *const Self as _, Name::Position(0), &it.0).reversed()]),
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
    [T: Traced] RangeFrom<T> {
        dummy: T::__dummy()..,
        tree: |it| Tree::group([end_of_range("start", &it.start)]),
        pass: |out| it.start.__pass(out),
    }
    [T: Traced] RangeTo<T> {
        dummy: ..T::__dummy(),
        tree: |it| Tree::group([end_of_range("end", &it.end)]),
        pass: |out| it.end.__pass(out),
    }
    [T: Traced] RangeToInclusive<T> {
        dummy: ..=T::__dummy(),
        tree: |it| Tree::group([end_of_range("end", &it.end)]),
        pass: |out| it.end.__pass(out),
    }
    [] RangeFull {
        dummy: ..,
        tree: |_| Tree::group([]),
        pass: |out| (),
    }
    // A reference that is a constant stands for the constants behind it, never for an address.
    [T: Traced] &[T] {
        dummy: &[],
        tree: |it| Tree::sequence(it.iter().map(T::__tree)).reference(),
        pass: |out| out.refuse_host_reference(),
    }
    [T: Traced] &T {
        dummy: leaked_dummy(),
        tree: |it| T::__tree(it).reference(),
        pass: |out| out.refuse_host_reference(),
    }
}

// These loop over slices, since iterators' adaptors would be compiled for every type and length.

fn array_tree<T: Traced>(items: &[T]) -> Tree {
    let (mut parts, mut at) = (Vec::new(), 0);
    while at < items.len() {
        let name = Name::Position(at as u32);
        parts.push(Part::of(items as *const [T] as _, name, &items[at]));
        at += 1;
    }
    Tree::group(parts)
}

#[inline]
fn pass_all<T: Traced>(items: &[T], out: &mut Arguments) {
    for item in items {
        item.__pass(out);
    }
}

fn ends<T: Traced>(start: &T, end: &T) -> Tree {
    Tree::group([end_of_range("start", start), end_of_range("end", end)])
}

fn end_of_range<T: Traced>(name: &'static str, end: &T) -> Part {
    Part::loose(Name::Field(name), end.__tree())
}

/// Each call of a table's method needs a dummy, which a debug build would take long to make item by item.
fn long_dummy<T: Traced, const N: usize>() -> [T; N] {
    let mut items = [const { MaybeUninit::<T>::uninit() }; N];
    items[0].write(T::__dummy());
    let (start, mut done) = (items.as_mut_ptr(), 1);
    // SAFETY: each copy stays inside the array, and together they fill it. A dummy owns nothing.
    unsafe {
        while done < N {
            start
                .add(done)
                .copy_from_nonoverlapping(start, done.min(N - done));
            done *= 2;
        }
        start.cast::<[T; N]>().read()
    }
}

fn leaked_dummy<'a, T: Traced>() -> &'a T {
    let leak = || Box::into_raw(Box::new(T::__dummy())).cast();
    // SAFETY: it is a dummy of this type, which is never written or freed, and outlives any lifetime.
    unsafe { &*leak_once(typeid::of::<T>(), leak).cast() }
}

/// One value of each type is leaked for each kernel, however often a table's methods are called.
fn leak_once(ty: TypeId, leak: fn() -> *mut ()) -> *mut () {
    thread_local!(static LEAKED: RefCell<FxHashMap<TypeId, *mut ()>> = RefCell::default());
    LEAKED
        .with_borrow(|all| all.get(&ty).copied())
        .unwrap_or_else(|| {
            let leaked = leak();
            LEAKED.with_borrow_mut(|all| all.insert(ty, leaked));
            leaked
        })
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

    fn __debug(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter().map(Plainly)).finish()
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

    fn __debug(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.as_ref().map(Plainly), f)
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

    fn __debug(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&Reverse(Plainly(&self.0)), f)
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

    fn __debug(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Send + Sync + 'static> Item for PhantomData<T> {}
