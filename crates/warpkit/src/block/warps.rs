//! From the totals of a block's warps to the block's total and each warp's prefix.

use super::{sync, thread_count};
use crate::{
    Combine, Value, device,
    lang::{
        Element,
        hardware::{has_warp_reduce, scratch},
        raw::*,
    },
    thread::fill_hole,
    warp::{self, WARP, butterfly::Butterfly, example::each_thread},
};

/// Up to this many bytes of totals, reading them all is quicker than trading them among lanes.
const FEW_BYTES: usize = 32;

/// The number of warps in a block, which is a constant.
#[doc = each_thread!("[0; 4]" => "usize" "[1; 4]": = "mine as usize + block::warp_count()")]
#[device]
pub fn warp_count() -> usize {
    thread_count().div_ceil(warp::SIZE)
}

/// The totals of all warps. Work can be done between learning their total and handing out prefixes,
/// such as finding the block's own prefix.
#[derive(Clone, Copy, Value)]
pub(crate) struct Warps<T> {
    tree: Butterfly<T>,
    /// Whether a lane's leaf is the warp of its own index, and not the warp that it is in.
    in_lanes: bool,
}

#[device]
impl<T: Value> Warps<T> {
    /// Takes the `total` of each warp's first lane. All threads call this, and it holds a barrier.
    pub fn gather(total: Option<T>, op: impl Combine<T>) -> Self {
        // A short last warp has too few lanes.
        Self::new(total, WARP.is_whole() & (warp_count() > 1), op)
    }

    /// As `gather(total, op).total()`.
    pub fn reduce(total: Option<T>, op: impl Combine<T>) -> Option<T> {
        if surely(total.is_some())
            & WARP.is_whole()
            & (warp_count() > 1)
            & has_warp_reduce(payload(total), op)
        {
            return Self::reduce_at_once(payload(total), op);
        }
        let many = warp_count() * const { T::LAYOUT.size() } > FEW_BYTES;
        Self::new(total, WARP.is_whole() & (warp_count() > 1) & many, op).total()
    }

    /// For the operators that have an instruction: each has an identity, or does not mind repeats.
    fn reduce_at_once<O: Combine<T>>(total: T, op: O) -> Option<T> {
        let (totals, lane) = (scratch::<T>(warp_count()), warp::lane());
        // SAFETY: there is a slot for each warp.
        let theirs = unsafe {
            if lane == 0 {
                totals.write(warp::index(), total);
            }
            sync();
            totals.read(lane.min(warp_count() - 1))
        };
        let is_repeat = O::__IDENTITY.is_some() & (lane >= warp_count());
        WARP.reduce_present(Some(select(is_repeat, payload(O::__IDENTITY), theirs)), op)
    }

    fn new(total: Option<T>, in_lanes: bool, op: impl Combine<T>) -> Self {
        let (warps, all_present) = (warp_count(), surely(total.is_some()));
        if warps == 1 {
            return Self {
                tree: Butterfly::of_leaves(registers(total, 1), 0, op),
                in_lanes,
            };
        }
        let (totals, flags) = (
            scratch::<T>(warps),
            scratch::<bool>(select(all_present, 0, warps)),
        );
        // SAFETY: there is a slot for each warp.
        let tree = unsafe {
            if warp::lane() == 0 {
                totals.write(warp::index(), payload(total));
                if !all_present {
                    flags.write(warp::index(), total.is_some());
                }
            }
            sync();
            if in_lanes {
                let leaves = warps.next_power_of_two();
                let (leaf, exists) = (
                    warp::lane() % leaves,
                    (leaves == warps) | (warp::lane() % leaves < warps),
                );
                let slot = select(exists, leaf, 0);
                let total = present(
                    exists & (all_present || flags.read(slot)),
                    totals.read(slot),
                );
                Butterfly::new(fill_hole(total, op), leaves.trailing_zeros(), op)
            } else {
                let (values, leaves) = (registers(zeroed(), warps), registers(None, warps));
                totals.read_run(0, values, true);
                #[unroll]
                for at in 0..warps {
                    leaves[at] = present(all_present || flags.read(at), values[at]);
                }
                Butterfly::of_leaves(leaves, warp::index() as u32, op)
            }
        };
        Self { tree, in_lanes }
    }

    pub fn total(self) -> Option<T> {
        self.tree.total
    }

    /// The prefix before this warp, given the one at the `start` of the block.
    pub fn before(self, start: Option<T>, op: impl Combine<T>) -> Option<T> {
        self.for_this_warp(self.tree.before(start, op))
    }

    /// The prefixes before and after this warp, given those at the `start` and `end` of the block.
    pub fn around(
        self,
        start: Option<T>,
        end: Option<T>,
        op: impl Combine<T>,
    ) -> (Option<T>, Option<T>) {
        self.for_this_warp(self.tree.around(start, end, op))
    }

    fn for_this_warp<U: Value>(self, of_leaf: U) -> U {
        if self.in_lanes {
            warp::shuffle(of_leaf, warp::index())
        } else {
            of_leaf
        }
    }
}
