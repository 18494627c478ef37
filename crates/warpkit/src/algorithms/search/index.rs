//! A binary search whose early probes lie close together.
//!
//! The search settles the bits of its result from the highest down, so the probe for bit `b` is the
//! last of some multiple of `2^b` items. In the sorted items, those are far apart: each probe takes
//! a line of the cache to itself. The index holds copies of them, in three tiers:
//!
//! | Bits | Probes lie | And so |
//! |---|---|---|
//! | top | in a binary heap | they stay in each multiprocessor's cache |
//! | middle | in small nodes | one read of the shared cache settles several bits |
//! | leaf | in the sorted items | they share a line of memory |

use crate::{
    Error, Relation, Result, Value, device,
    device::Job,
    grid,
    iter::Feed,
    kernel,
    lang::{Element, raw::*},
    memory::{Span, SpanMut},
    op,
    thread::partition_point,
    tuning::{Family, SearchPolicy},
};

const THREADS: usize = 256;

/// Which bits of a result each tier settles.
#[derive(Clone, Copy, Value)]
struct Tiers {
    /// The bits of the number of sorted items.
    all: u32,
    /// The lowest bit of the top.
    top: u32,
    /// The lowest bit of the middle. With no index, it is `all`.
    middle: u32,
    /// The bits that a node settles.
    node: u32,
}

#[device]
impl Tiers {
    /// Where the node lies that a search reads after `passed` items, in the level whose lowest bit is
    /// `level`. Each level starts after the most that the one above it can hold.
    #[inline(always)]
    fn node_start(self, passed: usize, level: u32) -> usize {
        (2 << (self.all - level - self.node)) + (rounded_down(passed, level + self.node) >> level)
    }
}

#[device]
#[inline(always)]
fn rounded_down(count: usize, bits: u32) -> usize {
    count >> bits << bits
}

/// Sorted items, and the means to count those that a needle comes after.
#[derive(Clone, Copy, Value)]
pub struct Finder<S, T, P> {
    sorted: S,
    index: Span<T>,
    tiers: Tiers,
    /// Whether a search for its second operand passes its first.
    passes: P,
}

impl<S: Feed, P: Relation<S::Element>> Finder<S, S::Element, P> {
    /// Builds an index if about `needles` searches will pay for it. The host knows the feed's length.
    pub fn new(job: &mut Job, sorted: S, passes: P, needles: usize) -> Result<Self> {
        let choices = job.choices(Family::Search, S::READS.total, sorted.positions());
        let policy = job.tuning().ordered.search.tuned(choices);
        Self::by_policy(job, policy, sorted, passes, needles)
    }

    pub fn by_policy(
        job: &mut Job,
        policy: SearchPolicy,
        sorted: S,
        passes: P,
        needles: usize,
    ) -> Result<Self> {
        // Only items of no bytes can be so many.
        Error::within("sorted items", sorted.positions(), isize::MAX as usize)?;
        let len = sorted.positions();
        let (item_bytes, entry_bytes) = (S::READS.total.max(1), S::Element::LAYOUT.size().max(1));
        let bits_for = |room: usize, bytes: usize| (room / bytes).max(2).ilog2();
        let all = usize::BITS - len.leading_zeros();
        let middle = (policy.leaf_bytes / item_bytes)
            .max(policy.least_leaf_items)
            .ilog2();
        let node = bits_for(policy.node_bytes, entry_bytes);
        let entries = len >> middle;
        let pays = !job.is_native()
            && len.saturating_mul(item_bytes) >= policy.least_bytes
            && needles >= policy.least_needles
            && (1..=needles.saturating_mul(policy.entries_per_needle)).contains(&entries);
        if !pays {
            let tiers = Tiers {
                all,
                top: all,
                middle: all,
                node,
            };
            return Ok(Self {
                sorted,
                index: Span::empty(job.stream()),
                tiers,
                passes,
            });
        }

        let below_top = (all - middle).saturating_sub(bits_for(policy.top_bytes, entry_bytes));
        let levels = below_top.div_ceil(node).min((all - middle) / node);
        let tiers = Tiers {
            all,
            top: middle + levels * node,
            middle,
            node,
        };
        let index = job.span(match levels {
            0 => 1 << (all - middle),
            _ => tiers.node_start(len, middle) + (1 << node),
        })?;
        build_index(sorted, index, tiers)
            .blocks((1usize << (all - middle)).div_ceil(THREADS))
            .threads(THREADS)
            .launch_in(job)?;
        Ok(Self {
            sorted,
            index: index.recast(),
            tiers,
            passes,
        })
    }
}

/// A thread copies the last item of one leaf. The last of all also fills up the top, and the last
/// node of each level, so that a search there needs no test.
#[kernel]
fn build_index<S: Feed>(sorted: S, index: SpanMut<S::Element>, tiers: Tiers) {
    let (count, len) = (
        (grid::thread_index() + 1) << tiers.middle,
        sorted.positions(),
    );
    let bit = count.trailing_zeros();
    let (slot, is_reached) = if bit >= tiers.top {
        (
            (1 << tiers.all | count) >> (bit + 1),
            count >> tiers.all == 0,
        )
    } else {
        let level = bit - (bit - tiers.middle) % tiers.node;
        let before = rounded_down(count, level + tiers.node);
        (
            tiers.node_start(count, level) + ((count - before) >> level),
            before <= len,
        )
    };
    if is_reached {
        // SAFETY: the feed is not empty, and the index has the nodes that a search can reach.
        unsafe {
            index
                .start
                .write(slot, payload(sorted.element(count.min(len) - 1)))
        };
    }
}

#[device]
impl<S: Feed<Element = T>, T: Value, P: Relation<T>> Finder<S, T, P> {
    #[inline(always)]
    pub fn find_if_present(self, needle: Option<T>) -> Option<usize> {
        present(
            needle.is_some(),
            if needle.is_some() {
                self.find(payload(needle))
            } else {
                0
            },
        )
    }

    /// The number of leading items that a search for `needle` passes.
    #[inline]
    pub fn find(self, needle: T) -> usize {
        let (
            Self {
                sorted,
                index,
                tiers,
                passes,
            },
            len,
        ) = (self, self.sorted.positions());
        // SAFETY: `passed` stays within the length, so the search reaches only nodes that were built.
        unsafe {
            let mut slot = 1u32;
            for _ in tiers.top..tiers.all {
                slot = 2 * slot + passes(index.start.read(slot as usize), needle) as u32;
            }
            let (in_top, mut bit) = (slot as usize - (1 << (tiers.all - tiers.top)), tiers.top);
            let mut passed = in_top.min(len >> bit) << bit;
            while bit > tiers.middle {
                bit -= tiers.node;
                let node = index.start.add(tiers.node_start(passed, bit));
                let (mut in_node, mut step) = (0u32, 1 << (tiers.node - 1));
                while step > 0 {
                    if passes(node.read((in_node + step) as usize), needle) {
                        in_node += step;
                    }
                    step /= 2;
                }
                passed = rounded_down(len.min(passed + ((in_node as usize) << bit)), bit);
            }
            let end = len.min(passed + ((1 << bit) - 1));
            partition_point(
                passed,
                end,
                op!(|at: usize| (passes)(payload(sorted.element(at)), needle)),
            )
        }
    }
}
