//! Atomic integers in global and shared memory.

use super::{trace::*, *};
use crate::{device, device::Arguments};
use std::{
    alloc::Layout,
    cell::UnsafeCell,
    rc::Rc,
    sync::atomic::{self, Ordering},
};
use warpkit_ir::{Access, Address, Instruction, Scope, Update};

/// An integer that many threads can update at once, with the methods and orderings of std's atomics.
///
/// Device code gets slices of them from [`Buffer::as_atomic`](crate::Buffer::as_atomic) or
/// [`block::shared`](crate::block::shared). Orderings must be constants.
///
/// ```
/// use std::sync::atomic::Ordering::Relaxed;
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let mut counts = device.zeros::<u32>(2)?;
/// let bins = counts.as_atomic();
/// device.range(0usize..5).for_each(op!(|i: usize| {
///     bins[i % 2].fetch_add(1, Relaxed);
/// }))?;
/// assert_eq!(counts.to_vec()?, [3, 2]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

/// An integer of 4 or 8 bytes, which [`Atomic`] can hold. Only warpkit implements it.
pub trait AtomicInteger: Number {
    #[doc(hidden)]
    fn __load(cell: &Atomic<Self>, ordering: Ordering) -> Self;
    #[doc(hidden)]
    fn __store(cell: &Atomic<Self>, value: Self, ordering: Ordering);
    #[doc(hidden)]
    fn __update(cell: &Atomic<Self>, how: Update, value: Self, ordering: Ordering) -> Self;
    #[doc(hidden)]
    fn __swap_if(cell: &Atomic<Self>, expected: Self, value: Self, ordering: Ordering) -> Self;
    #[doc(hidden)]
    fn __negated(self) -> Self;
}

macro_rules! atomic_integers {
    ($($ty:ty: $native:ident),*) => {$(
        impl Atomic<$ty> {
            #[inline]
            fn native(&self) -> &atomic::$native {
                // SAFETY: the cell is aligned to its size, and is only ever used atomically.
                unsafe { atomic::$native::from_ptr(self.0.get()) }
            }
        }

        impl AtomicInteger for $ty {
            #[inline]
            fn __load(cell: &Atomic<Self>, ordering: Ordering) -> Self {
                cell.native().load(for_load(ordering))
            }

            #[inline]
            fn __store(cell: &Atomic<Self>, value: Self, ordering: Ordering) {
                cell.native().store(value, for_store(ordering));
            }

            #[inline]
            fn __update(cell: &Atomic<Self>, how: Update, value: Self, ordering: Ordering) -> Self {
                let cell = cell.native();
                match how {
                    Update::Add => cell.fetch_add(value, ordering),
                    Update::Min => cell.fetch_min(value, ordering),
                    Update::Max => cell.fetch_max(value, ordering),
                    Update::And => cell.fetch_and(value, ordering),
                    Update::Or => cell.fetch_or(value, ordering),
                    Update::Xor => cell.fetch_xor(value, ordering),
                    Update::Swap => cell.swap(value, ordering),
                    Update::SwapIf(_) | Update::Cycle => only_in_a_kernel(),
                }
            }

            #[inline]
            fn __swap_if(cell: &Atomic<Self>, expected: Self, value: Self, ordering: Ordering) -> Self {
                let result = cell.native().compare_exchange(expected, value, ordering, for_load(ordering));
                result.unwrap_or_else(|found| found)
            }

            #[inline]
            fn __negated(self) -> Self {
                self.wrapping_neg()
            }
        }
    )*};
}
atomic_integers!(u32: AtomicU32, i32: AtomicI32, u64: AtomicU64, i64: AtomicI64, usize: AtomicUsize, isize: AtomicIsize);

/// std panics on an ordering that does not suit the access. Here it counts as the one that does.
fn for_load(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Release | Ordering::AcqRel => Ordering::Acquire,
        _ => ordering,
    }
}

fn for_store(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Acquire | Ordering::AcqRel => Ordering::Release,
        _ => ordering,
    }
}

// SAFETY: every access is atomic.
unsafe impl<T: AtomicInteger> Sync for Atomic<T> {}

// SAFETY: it is one number, and refuses to cross a launch by value.
unsafe impl<T: AtomicInteger> Traced for Atomic<T> {
    fn __dummy() -> Self {
        Self(UnsafeCell::new(T::ZERO))
    }

    fn __tree(&self) -> Tree {
        T::ZERO.__tree()
    }

    fn __pass(&self, out: &mut Arguments) {
        out.refuse_host_reference();
    }
}

// SAFETY: it lies in memory as its integer does.
unsafe impl<T: AtomicInteger> Element for Atomic<T> {
    const LAYOUT: Layout = T::LAYOUT;
    const ATOMIC: bool = true;

    fn shape() -> Rc<Shape> {
        T::shape()
    }
}

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident $how:ident)*) => {
        #[device]
        impl<T: AtomicInteger> Atomic<T> {
            /// Reads the value.
            #[track_caller]
            #[inline]
            pub fn load(&self, ordering: Ordering) -> T {
                load(self, ordering)
            }

            /// Writes `value`.
            #[track_caller]
            #[inline]
            pub fn store(&self, value: T, ordering: Ordering) {
                store(self, value, ordering)
            }

            /// Writes `new` if the value is `current`, and returns the value that it found.
            #[track_caller]
            #[inline]
            pub fn compare_and_swap(&self, current: T, new: T, ordering: Ordering) -> T {
                swap_if(self, current, new, ordering)
            }

            $(
                $(#[$doc])*
                #[track_caller]
                #[inline]
                pub fn $name(&self, value: T, ordering: Ordering) -> T {
                    update(self, Update::$how, value, ordering)
                }
            )*

            /// Subtracts `value`, wrapping, and returns the old value.
            #[track_caller]
            #[inline]
            pub fn fetch_sub(&self, value: T, ordering: Ordering) -> T {
                update(self, Update::Add, negated(value), ordering)
            }
        }
    };
}
updates! {
    /// Adds `value`, wrapping, and returns the old value.
    fetch_add Add
    /// Keeps the lesser of the two, and returns the old value.
    fetch_min Min
    /// Keeps the greater of the two, and returns the old value.
    fetch_max Max
    /// Keeps the bits that are also set in `value`, and returns the old value.
    fetch_and And
    /// Sets the bits of `value`, and returns the old value.
    fetch_or Or
    /// Flips the bits of `value`, and returns the old value.
    fetch_xor Xor
    /// Writes `value`, and returns the old value.
    swap Swap
}

#[device]
impl Atomic<u32> {
    /// Gives 0, 1 and so on to `count` callers, and is then 0 again, ready for the next kernel.
    #[track_caller]
    pub(crate) fn take_turn(&self, count: u32, ordering: Ordering) -> u32 {
        update(self, Update::Cycle, count - 1, ordering)
    }
}

#[inline]
fn load<T: AtomicInteger>(cell: &Atomic<T>, ordering: Ordering) -> T {
    T::__load(cell, ordering)
}

#[inline]
fn store<T: AtomicInteger>(cell: &Atomic<T>, value: T, ordering: Ordering) {
    T::__store(cell, value, ordering);
}

#[inline]
fn update<T: AtomicInteger>(cell: &Atomic<T>, how: Update, value: T, ordering: Ordering) -> T {
    T::__update(cell, how, value, ordering)
}

#[inline]
fn swap_if<T: AtomicInteger>(cell: &Atomic<T>, expected: T, value: T, ordering: Ordering) -> T {
    T::__swap_if(cell, expected, value, ordering)
}

#[inline]
fn negated<T: AtomicInteger>(value: T) -> T {
    value.__negated()
}

twins! {
    fn load[T: AtomicInteger](cell: &Atomic<T>, ordering: Ordering) -> T {
        Val::record(|tracer| {
            let (from, access) = (tracer.cell(cell.erase()), Access::Atomic(tracer.ordering(ordering), Scope::Device));
            tracer.produce(T::__TY, |out| Instruction::Load { outs: [out][..].into(), from, access }).into()
        })
    }

    fn store[T: AtomicInteger](cell: &Atomic<T>, value: T, ordering: Ordering) -> () {
        Val::record(|tracer| {
            let (to, access) = (tracer.cell(cell.erase()), Access::Atomic(tracer.ordering(ordering), Scope::Device));
            let values = [tracer.operand(value)][..].into();
            tracer.effect(Instruction::Store { values, to, access })
        })
    }

    fn update[T: AtomicInteger](cell: &Atomic<T>, how: Update, value: T, ordering: Ordering) -> T {
        Val::record(|tracer| match tracer.token(how) {
            Some(Token::Update(how)) => tracer.update(cell.erase(), how, value.erase(), ordering),
            _ => tracer.tree(value),
        })
    }

    fn swap_if[T: AtomicInteger](cell: &Atomic<T>, expected: T, value: T, ordering: Ordering) -> T {
        Val::record(|tracer| {
            let how = Update::SwapIf(tracer.operand(expected));
            tracer.update(cell.erase(), how, value.erase(), ordering)
        })
    }

    fn negated[T: AtomicInteger](value: T) -> T {
        value.unary(Op::Neg)
    }
}

impl Tracer {
    fn cell(&mut self, cell: Val<()>) -> Address {
        if let Tree::Memory(address, _) = self.tree(cell).peel() {
            return *address;
        }
        self.refuse("an atomic must lie in a buffer or in shared memory");
        warpkit_ir::Operand::from(0usize).into()
    }

    fn update(
        &mut self,
        cell: Val<()>,
        update: Update,
        value: Val<()>,
        ordering: Val<Ordering>,
    ) -> Tree {
        let (at, value, ordering) = (
            self.cell(cell),
            self.operand(value),
            self.ordering(ordering),
        );
        self.produce(value.ty(), |out| Instruction::Atomic {
            out,
            at,
            update,
            value,
            ordering,
            scope: Scope::Device,
        })
        .into()
    }
}
