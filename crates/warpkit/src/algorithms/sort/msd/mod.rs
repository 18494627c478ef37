//! A most-significant-digit radix sort, which adapts to the keys with no wait.
//!
//! Level by level, segments are surveyed and split by their top digit, until their parts are small
//! enough for a block to finish. The host enqueues as many levels as the widest keys could need; those
//! with no work cost an empty launch. Random keys need two up to about 2^29 items, at any width.
//!
//! Skewed keys can need them all, and a level costs more than a pass of [`lsd`] does. Where that
//! matters those passes are enqueued too, and the first survey decides which of the two has work.

mod agenda;
mod moves;
mod plan;
mod survey;

use super::{
    columns::{Buffers, Columns, Pairs},
    digits::{BINS, DIGIT_BITS},
    fit::{BlockFit, item_bytes},
    local, lsd, split,
};
use crate::{Item, Result, device::Job};
use agenda::{Agenda, Bounds, MOST_ITEMS, Sizes};

/// Keys count as skewed if one bin has this fraction of them.
const SKEWED_SHARE: usize = 32;
/// From this many items on, the lists may take this fraction of the input's size.
const LEAN_FROM: usize = 1 << 20;
const LIST_SHARE: usize = 20;

/// The blocks of each kernel, for one type and length.
pub(super) struct Plan {
    survey: BlockFit,
    split: BlockFit,
    finish: BlockFit,
    copies: usize,
    sizes: Sizes,
    bounds: Bounds,
    passes: Option<lsd::Passes>,
}

impl Plan {
    /// `None` if this sort cannot run within its limits.
    pub fn new<K: Item, C: Columns>(job: &Job, len: usize) -> Option<Self> {
        let policy = job.tuning().sort.levels_for(len);
        let (has_values, bytes) = (C::BYTES > 0, item_bytes::<K, C>());
        let (split_policy, copies) = if has_values {
            (policy.stable_split, 0)
        } else {
            (policy.split, policy.counter_copies)
        };
        let staged = size_of::<K>() + size_of::<C::Row>();
        let split = BlockFit::new::<K, C>(job, split_policy, |threads, per_thread| {
            threads * per_thread * staged + split::table_bytes(threads, copies)
        })?;
        let finish = BlockFit::new::<K, C>(job, policy.finish, local::shared_bytes::<K, C::Row>)?;
        let survey = BlockFit::new::<K, ()>(job, policy.survey, |_, _| 0)?;

        if !(finish.items() + 1..=MOST_ITEMS).contains(&len) {
            return None;
        }
        let sizes = Sizes {
            tile: split.items() as u32,
            piece: finish.items() as u32,
        };
        let has_passes = K::__FACTS.key_bytes <= lsd::DIGITS_AT_ONCE
            && len * bytes <= job.tuning().sort.passes_bytes[usize::from(has_values)];
        let bounds = Bounds::new(
            len,
            K::__FACTS.key_bytes,
            sizes,
            if has_passes {
                lsd::zeroed_bytes::<K>()
            } else {
                0
            },
        );
        let passes = has_passes.then(|| lsd::Passes::new::<K, C>(job, len, bounds.row_bytes()));
        let is_lean = len < LEAN_FROM || bounds.bytes() <= len * bytes / LIST_SHARE;
        is_lean.then_some(Self {
            survey,
            split,
            finish,
            copies,
            sizes,
            bounds,
            passes,
        })
    }

    pub fn enqueue<K: Item, C: Columns>(self, job: &mut Job, home: Pairs<K, C>) -> Result<()> {
        let (len, digits, Self { sizes, bounds, .. }) =
            (home.0.len, K::__FACTS.key_bytes as u32, &self);
        // All memory is taken before the first kernel, so that running out leaves the input as it was.
        let buffers = Buffers {
            home,
            spare: home.spare(job)?,
        };
        let (agenda, loan) = Agenda::new(job, len, (digits - 1) * DIGIT_BITS, bounds)?;

        let keys = Buffers {
            home: home.0,
            spare: buffers.spare.0,
        };
        let may_be_stable = C::BYTES > 0 || K::__FACTS.has_float;
        let (levels, mut most_in_bin) = self.levels(len, digits, C::BYTES > 0);
        let at_once = job.tuning().sort.passes_for(len).look_back_rows;
        for level in 0..levels {
            let survey = survey::survey_segments(
                keys,
                agenda,
                (level, most_in_bin),
                (*sizes, self.survey.per_thread, may_be_stable),
            );
            self.survey.launch(survey, bounds.tiles, job)?;
            let split =
                moves::split_segments(buffers, agenda, level, (*sizes, self.copies, at_once));
            self.split.launch(split, bounds.tiles, job)?;
            most_in_bin = u32::MAX;
        }
        if let Some(passes) = &self.passes {
            passes.enqueue(job, buffers, loan)?;
        }
        self.finish.launch(
            moves::finish_pieces(buffers, agenda, *sizes),
            bounds.pieces,
            job,
        )
    }

    /// The levels to enqueue, and the most items in one of the first bins that is no reason to take
    /// the passes.
    fn levels(&self, len: usize, digits: u32, has_values: bool) -> (u32, u32) {
        let piece = self.sizes.piece as usize;
        // Bins of random keys vary a little in size.
        let needed = len
            .div_ceil(piece - piece / 16)
            .next_power_of_two()
            .ilog2()
            .div_ceil(BINS.ilog2());
        match needed {
            _ if self.passes.is_none() => (digits, u32::MAX),
            ..=1 => (1, piece as u32),
            // A stable split is no faster than a pass, and finishing costs as much again.
            _ if has_values && needed + 1 >= digits => (1, 0),
            _ => (digits, piece.max(len / SKEWED_SHARE) as u32),
        }
    }
}
