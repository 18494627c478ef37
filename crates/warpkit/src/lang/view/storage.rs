//! The slice under a view, shared or exclusive. Twins do not tell the two apart.

use crate::{
    device::Arguments,
    lang::{
        Element, Traced,
        trace::{Tree, dummy_tree},
    },
};
use std::{marker::PhantomData, ptr::NonNull};

pub struct Storage<'a, T>(NonNull<[T]>, PhantomData<&'a ()>);

// SAFETY: it stands for a reference to elements, which are `Send` and `Sync`.
unsafe impl<T: Element> Send for Storage<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Element> Sync for Storage<'_, T> {}

impl<T> Copy for Storage<'_, T> {}
impl<T> Clone for Storage<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: only a dummy is ever a constant, and it refuses to cross a launch.
unsafe impl<T: Element> Traced for Storage<'_, T> {
    fn __dummy() -> Self {
        lend(&[])
    }

    fn __tree(&self) -> Tree {
        dummy_tree::<&[T]>()
    }

    fn __pass(&self, out: &mut Arguments) {
        out.refuse_host_reference();
    }
}

pub fn lend<T>(items: &[T]) -> Storage<'_, T> {
    Storage(items.into(), PhantomData)
}

pub fn lend_mut<T>(items: &mut [T]) -> Storage<'_, T> {
    Storage(items.into(), PhantomData)
}

pub fn items<T>(storage: Storage<'_, T>) -> &[T] {
    // SAFETY: it was borrowed for this lifetime, and `items_mut` is not in use meanwhile.
    unsafe { storage.0.as_ref() }
}

/// # Safety
/// It came from [`lend_mut`], and no copy of it is used while the result is.
pub unsafe fn items_mut<'a, T>(mut storage: Storage<'a, T>) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    unsafe { storage.0.as_mut() }
}

twins! {
    pub fn lend['a, T](items: &'a [T]) -> Storage<'a, T> {
        items.retype()
    }

    pub fn lend_mut['a, T](items: &'a [T]) -> Storage<'a, T> {
        items.retype()
    }

    pub fn items['a, T](storage: Storage<'a, T>) -> &'a [T] {
        storage.retype()
    }

    pub fn items_mut['a, T](storage: Storage<'a, T>) -> &'a [T] {
        storage.retype()
    }
}
