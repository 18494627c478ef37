//! Fields whose contents exist only in the tracer, for types that only a kernel can make.

use crate::{
    device::Arguments,
    lang::{hardware::kernel_only, trace::*, *},
};
use std::marker::PhantomData;

/// Items in registers, held by value. Their number is a constant, but not part of the type.
#[derive(Clone, Copy)]
pub struct Array<T>(PhantomData<T>);

/// A constant that stays one inside a variable that a loop assigns.
#[derive(Clone, Copy)]
pub struct Frozen<T>(PhantomData<T>);

macro_rules! holders {
    ($($name:ident: $empty:expr;)*) => {$(
        // SAFETY: it holds nothing natively, and refuses to cross a launch.
        unsafe impl<T: Value> Traced for $name<T> {
            fn __dummy() -> Self {
                Self(PhantomData)
            }
            fn __tree(&self) -> Tree {
                $empty
            }
            fn __pass(&self, out: &mut Arguments) {
                out.refuse_host_reference();
            }
        }
    )*};
}
holders! {
    Array: Tree::group([]);
    Frozen: Tree::Constant(dummy_tree::<T>().into());
}

kernel_only! {
    /// A copy of `items`, whose number is a constant.
    fn to_array[T: Value](items: &[T]) -> Array<T> = |tracer| tracer.copy_of(items.erase());

    /// `value` must be a constant.
    fn freeze[T: Value](value: T) -> Frozen<T> = |tracer| Tree::Constant(tracer.tree(value).into());

    /// What was frozen.
    fn thaw[T: Value](frozen: Frozen<T>) -> T = |tracer| match tracer.tree(frozen) {
        Tree::Constant(value) => (*value).clone(),
        _ => dummy_tree::<T>(),
    };
}

/// The items of an array.
pub fn array_items<'a, T: Value>(_array: &Array<T>) -> &'a [T] {
    only_in_a_kernel()
}

/// The items of an array.
pub fn array_items_mut<'a, T: Value>(_array: &mut Array<T>) -> &'a mut [T] {
    only_in_a_kernel()
}

twins! {
    pub fn array_items['a, T: Value](array: &Array<T>) -> &'a [T] {
        array.retype()
    }

    pub fn array_items_mut['a, T: Value](array: &Array<T>) -> &'a [T] {
        array.retype()
    }
}

impl Tracer {
    fn copy_of(&mut self, items: Val<()>) -> Tree {
        let items = self.tree(items);
        let len = self.len(&items);
        let len = self.require_constant(len, "the number of a thread's items");
        let copies = (0..len).filter_map(|at| {
            let place = self.item(&items, at.into())?;
            Some(self.read(&place))
        });
        Tree::sequence(copies)
    }
}
