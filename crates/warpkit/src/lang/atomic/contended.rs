//! Relaxed writes to plain items that other threads may be writing too.

use crate::device;
use crate::lang::{
    hardware::kernel_only,
    order::{fields, greatest_like},
    trace::*,
    *,
};
use warpkit_ir::{Access, Instruction, Operand, Ordering, Scope, Update};

/// Whether [`Ptr::combine`] takes this operator: one whose order cannot be seen, on one word.
pub const fn has_instruction<T: Value, O: Combine<T>>() -> bool {
    let is_word = T::__FACTS.slots == 1 && T::__FACTS.key_bytes == T::LAYOUT.size();
    // No variant of an enum need be neutral.
    O::__ANY_ORDER && is_word && matches!(T::LAYOUT.size(), 4 | 8) && !T::__FACTS.has_invalid_bits
}

#[device]
impl<T: Value> Ptr<T> {
    /// Of several such writes to one item, each word of any may stay.
    ///
    /// # Safety
    /// The item is valid global memory, which this call may write.
    #[track_caller]
    pub(crate) unsafe fn write_contended(self, index: usize, value: T) {
        store_relaxed(self.add(index), value);
    }

    /// Combines `value` into an item, in one step.
    ///
    /// # Safety
    /// The item is valid memory, which this call may write, and `op` [`has_instruction`].
    #[track_caller]
    pub(crate) unsafe fn combine(self, index: usize, value: T, op: impl Combine<T>) {
        update_relaxed(self.add(index), value, op);
    }
}

kernel_only! {
    fn store_relaxed[T: Value](to: Ptr<T>, value: T) -> () = |tracer| {
        let ((to, shape), value) = (tracer.open(&tracer.tree(to)), tracer.tree(value));
        let access = Access::Atomic(Ordering::Relaxed, Scope::Device);
        tracer.store_as(access, to.into(), &shape, &[value], shape.align);
        Tree::group([])
    };

    fn update_relaxed[T: Value, O: Combine<T>](to: Ptr<T>, value: T, _op: O) -> () = |tracer| {
        let (at, value) = (tracer.open(&tracer.tree(to)).0.into(), tracer.tree(value).numbers()[0]);
        let (update, ordering, scope) = (update_for::<T, O>(), Ordering::Relaxed, Scope::Device);
        tracer.produce(value.ty(), |out| Instruction::Atomic { out, at, update, value, ordering, scope });
        Tree::group([])
    };

    /// The value that changes nothing, for an operator that [`has_instruction`].
    fn neutral[T: Value, O: Combine<T>](_like: T, _op: O) -> T = |tracer| {
        let like = dummy_tree::<T>();
        match ops::instruction_of::<T, O>() {
            Some(Op::Min) => greatest_like(&like),
            Some(Op::Max) => greatest_like(&like).map_numbers(|it| tracer.compute(Op::Not, it.ty(), &[it])),
            _ => like.map_numbers(|it| Operand::of(it.ty(), 0)),
        }
    };
}

fn update_for<T: Value, O>() -> Update {
    let descends = fields(&dummy_tree::<T>())[0].1;
    match (ops::instruction_of::<T, O>(), descends) {
        (Some(Op::Min), false) | (Some(Op::Max), true) => Update::Min,
        (Some(Op::Min | Op::Max), _) => Update::Max,
        (Some(Op::Or), _) => Update::Or,
        _ => Update::Add,
    }
}
