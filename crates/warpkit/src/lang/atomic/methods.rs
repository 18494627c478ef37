//! The methods that [`Atomic`] and [`Scoped`] share.

use super::{Atomic, AtomicInteger, AtomicNumber, Outcome, Scope, Scoped, access::*};
use crate::{Combine, Unary, device, op, ops};
use std::sync::atomic::Ordering::{self, Relaxed};
use warpkit_ir::Update;

/// Gives each method to `Scoped`, and with device scope to `Atomic`.
macro_rules! methods {
    ($bound:ident: $($(#[$doc:meta])* fn $name:ident($at:ident $(, $input:ident: $of:ty)*) $(-> $output:ty)? $body:block)*) => {
        #[device]
        impl<T: $bound> Scoped<'_, T> {$(
            $(#[$doc])*
            ///
            /// See [`Atomic`](Atomic#every-method) for an example.
            #[track_caller]
            #[inline]
            pub fn $name(self $(, $input: $of)*) $(-> $output)? {
                let $at = self;
                $body
            }
        )*}

        #[device]
        impl<T: $bound> Atomic<T> {$(
            $(#[$doc])*
            ///
            /// See [the example](Atomic#every-method).
            #[track_caller]
            #[inline]
            pub fn $name(&self $(, $input: $of)*) $(-> $output)? {
                self.scoped(Scope::Device).$name($($input),*)
            }
        )*}
    };
}

methods! {
    AtomicNumber:

    /// Reads the value.
    fn load(at, ordering: Ordering) -> T {
        load(at, ordering)
    }

    /// Writes `value`.
    fn store(at, value: T, ordering: Ordering) {
        store(at, value, ordering)
    }

    /// Writes `value`, and returns the old value.
    fn swap(at, value: T, ordering: Ordering) -> T {
        update(at, Update::Swap, value, ordering)
    }

    /// Adds `value`, and returns the old value. Integers wrap.
    fn fetch_add(at, value: T, ordering: Ordering) -> T {
        if may_flush(at, value) {
            return combine_into(at, value, ops::Add, ordering);
        }
        update(at, Update::Add, value, ordering)
    }

    /// Subtracts `value`, and returns the old value. Integers wrap.
    fn fetch_sub(at, value: T, ordering: Ordering) -> T {
        at.fetch_add(negated(value), ordering)
    }

    /// Keeps the lesser of the two in the order of keys, and returns the old value.
    fn fetch_min(at, value: T, ordering: Ordering) -> T {
        if const { T::__FACTS.has_float } {
            return combine_into(at, value, ops::Min, ordering);
        }
        update(at, Update::Min, value, ordering)
    }

    /// Keeps the greater of the two in the order of keys, and returns the old value.
    fn fetch_max(at, value: T, ordering: Ordering) -> T {
        if const { T::__FACTS.has_float } {
            return combine_into(at, value, ops::Max, ordering);
        }
        update(at, Update::Max, value, ordering)
    }

    /// Writes `new` if the value has the bits of `current`, and returns the value that it found.
    fn compare_and_swap(at, current: T, new: T, ordering: Ordering) -> T {
        swap_if(at, current, new, ordering)
    }

    /// Writes `new` if the value has the bits of `current`, and says whether it did.
    fn compare_exchange(at, current: T, new: T, success: Ordering, failure: Ordering) -> Outcome<T> {
        let previous = swap_if(at, current, new, both(success, failure));
        Outcome { is_ok: same_bits(previous, current), previous }
    }

    /// As [`compare_exchange`](Self::compare_exchange), for loops that can stand a failure with no cause.
    fn compare_exchange_weak(at, current: T, new: T, success: Ordering, failure: Ordering) -> Outcome<T> {
        at.compare_exchange(current, new, success, failure)
    }

    /// Replaces the value by `f` of it, and returns the old value. `f` runs again whenever another
    /// thread got in between.
    fn update(at, set_order: Ordering, fetch_order: Ordering, f: impl Unary<T, Output = T>) -> T {
        at.try_update(set_order, fetch_order, op!(|old: T| Some((f)(old)))).previous
    }

    /// As [`update`](Self::update), but leaves the value as it is if `f` gives `None`.
    fn try_update(at, set_order: Ordering, fetch_order: Ordering, f: impl Unary<T, Output = Option<T>>) -> Outcome<T> {
        let mut previous = at.load(fetch_order);
        while let Some(new) = f(previous) {
            let outcome = at.compare_exchange(previous, new, set_order, fetch_order);
            if outcome.is_ok {
                return outcome;
            }
            previous = outcome.previous;
        }
        Outcome { is_ok: false, previous }
    }

    /// The older name of [`try_update`](Self::try_update).
    fn fetch_update(at, set_order: Ordering, fetch_order: Ordering, f: impl Unary<T, Output = Option<T>>) -> Outcome<T> {
        at.try_update(set_order, fetch_order, f)
    }
}

methods! {
    AtomicInteger:

    /// Keeps the bits that are also set in `value`, and returns the old value.
    fn fetch_and(at, value: T, ordering: Ordering) -> T {
        update(at, Update::And, value, ordering)
    }

    /// Leaves the complement of the bits that are also set in `value`, and returns the old value.
    fn fetch_nand(at, value: T, ordering: Ordering) -> T {
        at.update(ordering, Relaxed, op!(|old: T| !(old & value)))
    }

    /// Sets the bits of `value`, and returns the old value.
    fn fetch_or(at, value: T, ordering: Ordering) -> T {
        update(at, Update::Or, value, ordering)
    }

    /// Flips the bits of `value`, and returns the old value.
    fn fetch_xor(at, value: T, ordering: Ordering) -> T {
        update(at, Update::Xor, value, ordering)
    }
}

#[device]
impl Atomic<u32> {
    /// Gives 0, 1 and so on to `count` callers, and is then 0 again, ready for the next kernel.
    #[track_caller]
    pub(crate) fn take_turn(&self, count: u32, ordering: Ordering) -> u32 {
        update(
            self.scoped(Scope::Device),
            Update::Cycle,
            count - 1,
            ordering,
        )
    }
}

/// An update for which there is no instruction. A relaxed one that would change no bit only reads,
/// so that most threads of a contended minimum, or those that add a zero, never write.
#[device]
#[track_caller]
#[inline]
fn combine_into<T: AtomicNumber>(
    at: Scoped<T>,
    value: T,
    op: impl Combine<T>,
    ordering: Ordering,
) -> T {
    let may_skip = is_relaxed(ordering);
    let change = op!(|old: T| {
        let new = (op)(old, value);
        (!(may_skip & same_bits(new, old))).then_some(new)
    });
    at.try_update(ordering, Relaxed, change).previous
}
