//! Scopes and fences.

use crate::{
    device::Arguments,
    lang::{trace::*, *},
};
use std::sync::atomic::{self, Ordering};
use warpkit_ir::{Instruction, Operand};

/// The threads towards which an access is atomic, or a [`fence`] orders. A narrow scope is cheaper.
///
/// Two threads synchronise only if the scope of each includes the other. Otherwise their atomics
/// race as plain accesses would. A scope must be a constant. On the CPU, each is as good as
/// `System`. An operator cannot know which calls share a block, so it needs `Device` or `System` for
/// a cell that several calls use. See [`Atomic::scoped`] and [`fence`] for examples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The threads of this block.
    Block,
    /// The threads of this block's cluster.
    Cluster,
    /// All threads of this device.
    Device,
    /// Also the host and other devices, for memory that they can reach.
    System,
}

// SAFETY: it holds no numbers, and refuses to cross a launch.
unsafe impl Traced for Scope {
    fn __dummy() -> Self {
        Self::Device
    }

    fn __tree(&self) -> Tree {
        Tree::Constant(Tree::from(Operand::from(*self as u32)).into())
    }

    fn __pass(&self, out: &mut Arguments) {
        out.refuse_host_reference();
    }
}

impl Tracer {
    pub(super) fn scope(&mut self, scope: &Tree) -> warpkit_ir::Scope {
        use warpkit_ir::Scope::*;
        let Tree::Constant(position) = scope else {
            return System;
        };
        let position = self.number(position);
        [Block, Cluster, Device, System][self.require_constant(position, "a scope")]
    }
}

/// Orders this thread's accesses for the threads of `scope`, as [`std::sync::atomic::fence`] does.
/// Both arguments must be constants. A `Relaxed` fence does nothing.
///
/// ```
/// use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
/// use warpkit::{prelude::*, sync::{self, Scope}};
///
/// /// Each block leaves a number, and the last to finish adds them up.
/// #[kernel]
/// fn last_one_sums(parts: &mut [u32], done: &[Atomic<u32>], total: &mut [u32]) {
///     parts[grid::block_index()] = grid::block_index() as u32;
///     sync::fence(Release, Scope::Device);
///     if done[0].fetch_add(1, Relaxed) as usize == parts.len() - 1 {
///         sync::fence(Acquire, Scope::Device);
///         for part in parts.iter() {
///             total[0] += *part;
///         }
///     }
/// }
///
/// let device = Device::auto()?;
/// let (mut parts, mut done, mut total) = (device.zeros(10)?, device.zeros(1)?, device.zeros(1)?);
/// last_one_sums(&mut parts, done.as_atomic(), &mut total).blocks(10).threads(1).launch()?;
/// assert_eq!(total.to_vec()?, [45]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[inline]
pub fn fence(ordering: Ordering, scope: Scope) {
    _ = scope;
    if ordering != Ordering::Relaxed {
        atomic::fence(ordering);
    }
}

twins! {
    pub fn fence[](ordering: Ordering, scope: Scope) -> () {
        Val::record(|tracer| {
            let (ordering, scope) = (tracer.ordering(ordering), tracer.scope(&tracer.tree(scope)));
            tracer.effect(Instruction::Fence(ordering, scope))
        })
    }
}
