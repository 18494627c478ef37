//! Relaxed writes to plain items that other threads may be writing too.

use crate::{
    device,
    lang::{hardware::kernel_only, trace::*, *},
};
use warpkit_ir::{Access, Ordering, Scope};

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
}

kernel_only! {
    fn store_relaxed[T: Value](to: Ptr<T>, value: T) -> () = |tracer| {
        let ((to, shape), value) = (tracer.open(&tracer.tree(to)), tracer.tree(value));
        let access = Access::Atomic(Ordering::Relaxed, Scope::Device);
        tracer.store_as(access, to.into(), &shape, &[value], shape.align);
        Tree::group([])
    };
}
