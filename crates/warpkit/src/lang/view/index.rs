//! `view[index]`, natively and in twins.

use super::{View, ViewMut};
use crate::lang::{
    Element,
    trace::{Indexed, Name, Val, repeat},
};
use std::ops::{Index, IndexMut};

/// Implements indexing by `$index`, which `$at` and its twin turn into an array.
macro_rules! indexing {
    ([$($generics:tt)*] $axes:tt, $index:ty, $at:expr, $twin:expr) => {
        impl<T: Element, $($generics)*> Index<$index> for View<'_, T, $axes> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: $index) -> &T {
                self.item($at(index))
            }
        }

        impl<T: Element, $($generics)*> Index<$index> for ViewMut<'_, T, $axes> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: $index) -> &T {
                self.as_view().item($at(index))
            }
        }

        impl<T: Element, $($generics)*> IndexMut<$index> for ViewMut<'_, T, $axes> {
            #[track_caller]
            fn index_mut(&mut self, index: $index) -> &mut T {
                self.item_mut($at(index))
            }
        }

        indexing!(twin [$($generics)*] View<'_, T, $axes>, $index, $twin, item);
        indexing!(twin [$($generics)*] &View<'_, T, $axes>, $index, $twin, item);
        indexing!(twin [$($generics)*] ViewMut<'_, T, $axes>, $index, $twin, item_mut);
        indexing!(twin [$($generics)*] &ViewMut<'_, T, $axes>, $index, $twin, item_mut);
    };
    (twin [$($generics:tt)*] $view:ty, $index:ty, $twin:expr, $item:ident) => {
        impl<T: Element, $($generics)*> Indexed<$index> for $view {
            type Output = T;

            fn __index(this: Val<()>, index: Val<$index>) -> Val<T> {
                $item(this, $twin(index))
            }
        }
    };
}
indexing!([const D: usize] D, [usize; D], std::convert::identity, std::convert::identity);
indexing!([] 1, usize, |index| [index], repeat::<_, 1>);

#[track_caller]
fn item<T: Element, const D: usize>(view: Val<()>, at: Val<[usize; D]>) -> Val<T> {
    View::<T, D>::__device_fn_item(view.peel().read().retype(), at).referent()
}

#[track_caller]
fn item_mut<T: Element, const D: usize>(view: Val<()>, at: Val<[usize; D]>) -> Val<T> {
    item(view.field(Name::Field("view"), Some(|it| it)), at)
}
