//! Unchecked access to global and shared memory, for the library's own kernels.

use super::{hardware::kernel_only, trace::*, *};
use crate::{device, device::Arguments};
use std::{ptr, slice};
use warpkit_ir::Ty;

/// A pointer into device memory. Natively it works on memory of the CPU device.
#[doc(hidden)]
pub struct Ptr<T> {
    /// A pointer and not a number, so that the compiler can vectorise native loops.
    address: *mut T,
}

// SAFETY: every use of it is unsafe.
unsafe impl<T> Send for Ptr<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Ptr<T> {}

impl<T> Copy for Ptr<T> {}
impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: it is one number, and one slot.
unsafe impl<T: Element> Traced for Ptr<T> {
    fn __dummy() -> Self {
        Self::at(0)
    }

    fn __tree(&self) -> Tree {
        Tree::pointer(self.address.addr().into(), T::shape())
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        self.address.addr().__pass(out);
    }
}

// SAFETY: it is a bare number, and every use of it is unsafe.
unsafe impl<T: Element> Argument for Ptr<T> {}

impl<T> Ptr<T> {
    #[inline(always)]
    pub(crate) fn at(address: usize) -> Self {
        Self {
            address: ptr::with_exposed_provenance_mut(address),
        }
    }

    #[inline(always)]
    pub(crate) fn native(self) -> *mut T {
        self.address
    }
}

#[device]
impl<T: Element> Ptr<T> {
    #[inline(always)]
    pub(crate) fn add(self, items: usize) -> Self {
        offset(self, items)
    }

    #[inline(always)]
    pub(crate) fn cast<U: Element>(self) -> Ptr<U> {
        cast(self)
    }

    /// # Safety
    /// The item is valid memory. Natively, `T` has a layout.
    #[track_caller]
    #[inline(always)]
    pub(crate) unsafe fn get<'a>(self, index: usize) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { pointee(self.add(index)) }
    }
}

#[device]
impl<T: Value> Ptr<T> {
    /// # Safety
    /// The item is valid memory.
    #[track_caller]
    #[inline(always)]
    pub(crate) unsafe fn read(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { read(self.add(index)) }
    }

    /// # Safety
    /// The item is valid memory, which this call may write.
    #[track_caller]
    #[inline(always)]
    pub(crate) unsafe fn write(self, index: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { write(self.add(index), value) }
    }

    /// Reads consecutive items into registers, by vectors if `aligned`, which is a constant.
    ///
    /// # Safety
    /// The items are valid memory. If `aligned`, `self` is a multiple of 16 bytes, and `index` a
    /// multiple of their number.
    #[track_caller]
    pub(crate) unsafe fn read_run(self, index: usize, items: &mut [T], aligned: bool) {
        load_run(self.add(index), &items[..], aligned);
    }

    /// Writes consecutive items from registers, by vectors if `aligned`, which is a constant.
    ///
    /// # Safety
    /// As for [`read_run`](Self::read_run), and this call may write them.
    #[track_caller]
    pub(crate) unsafe fn write_run(self, index: usize, items: &[T], aligned: bool) {
        store_run(self.add(index), items, aligned);
    }
}

#[inline(always)]
fn offset<T: Element>(pointer: Ptr<T>, items: usize) -> Ptr<T> {
    Ptr {
        address: pointer.address.wrapping_byte_add(items * T::LAYOUT.size()),
    }
}

#[inline(always)]
fn cast<T, U>(pointer: Ptr<T>) -> Ptr<U> {
    Ptr {
        address: pointer.address.cast(),
    }
}

#[inline(always)]
unsafe fn pointee<'a, T>(pointer: Ptr<T>) -> &'a T {
    // SAFETY: the caller of `Ptr::get` promises it.
    unsafe { &*pointer.native() }
}

#[inline(always)]
unsafe fn read<T: Value>(from: Ptr<T>) -> T {
    // SAFETY: the memory is valid, and holds a `T` in the layout that `Element` gives it.
    unsafe {
        if T::__FACTS.has_layout {
            return from.native().read();
        }
        T::__from_slots(&mut slice::from_raw_parts(from.native().cast(), T::__FACTS.slots).iter())
    }
}

#[inline(always)]
unsafe fn write<T: Value>(to: Ptr<T>, value: T) {
    // SAFETY: the memory is valid, and has the size that `Element` gives a `T`.
    unsafe {
        if T::__FACTS.has_layout {
            return to.native().write(value);
        }
        let mut arguments = Arguments::default();
        value.__pass(&mut arguments);
        ptr::copy_nonoverlapping(
            arguments.slots().as_ptr(),
            to.native().cast(),
            T::__FACTS.slots,
        );
    }
}

twins! {
    fn offset[T: Element](pointer: Ptr<T>, items: usize) -> Ptr<T> {
        record_offset(pointer.erase(), items).retype()
    }

    fn cast[T: Element, U: Element](pointer: Ptr<T>) -> Ptr<U> {
        Val::record(|tracer| Tree::pointer(tracer.open(&tracer.tree(pointer)).0, U::shape()))
    }

    fn pointee['a, T](pointer: Ptr<T>) -> &'a T {
        record_pointee(pointer.erase()).reference().retype()
    }

    fn read[T](from: Ptr<T>) -> T {
        record_pointee(from.erase()).read().retype()
    }

    fn write[T](to: Ptr<T>, value: T) -> () {
        record_pointee(to.erase()).write(value.erase())
    }
}

/// The first item of a slice that lies in memory, not in registers.
pub fn start_of<T: Element>(_slice: &[T]) -> Ptr<T> {
    only_in_a_kernel()
}

// An operator's twin needs it for `align_to`, where native code has std's.
twins! {
    pub fn start_of[T: Element](slice: &[T]) -> Ptr<T> {
        Val::record(|tracer| {
            let slice = tracer.tree(slice);
            match slice.peel() {
                Tree::Memory(address, _) => {
                    let offset = warpkit_ir::Operand::of(address.base.ty(), address.offset.into());
                    Tree::pointer(tracer.compute(Op::Add, offset.ty(), &[address.base, offset]), T::shape())
                }
                _ => Tree::pointer(tracer.open(&slice.field(Name::Start)).0, T::shape()),
            }
        })
    }
}

kernel_only! {
    /// Whether `pointer` is a multiple of 16 bytes.
    fn is_vector_aligned[T: Element](pointer: Ptr<T>) -> bool = |tracer| {
        let address = tracer.open(&tracer.tree(pointer)).0;
        let low = tracer.compute(Op::Cast, Ty::U32, &[address]);
        let rest = tracer.compute(Op::And, Ty::U32, &[low, 15u32.into()]);
        tracer.compute(Op::Eq, Ty::Bool, &[rest, 0u32.into()]).into()
    };

    fn load_run[T: Value](from: Ptr<T>, places: &[T], aligned: bool) -> () =
        |tracer| tracer.move_run(from.erase(), places.erase(), aligned, true);

    fn store_run[T: Value](to: Ptr<T>, places: &[T], aligned: bool) -> () =
        |tracer| tracer.move_run(to.erase(), places.erase(), aligned, false);
}

fn record_offset(pointer: Val<()>, items: Val<usize>) -> Val<()> {
    Val::record(|tracer| {
        let items = tracer.operand(items);
        tracer.offset(&tracer.tree(pointer), items)
    })
}

fn record_pointee(pointer: Val<()>) -> Val<()> {
    Val::record(|tracer| tracer.pointee(&tracer.tree(pointer), 0usize.into()))
}

impl Tracer {
    fn move_run(
        &mut self,
        pointer: Val<()>,
        places: Val<()>,
        aligned: Val<bool>,
        loads: bool,
    ) -> Tree {
        let (address, shape) = self.open(&self.tree(pointer));
        let places: Vec<_> = items(&self.tree(places)).collect();
        let aligned = self.operand(aligned);
        let align = if self.require_constant(aligned, "alignment") == 0 {
            1
        } else {
            16
        };
        if loads {
            let values = self.load_run(address.into(), &shape, places.len(), align);
            places
                .iter()
                .zip(&values)
                .for_each(|(place, value)| self.write(place, value));
        } else {
            let values: Vec<_> = places.iter().map(|place| self.read(place)).collect();
            self.store_run(address.into(), &shape, &values, align);
        }
        Tree::group([])
    }
}
