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
mod segments;
mod survey;

use super::{
    columns::{Buffers, Columns, Pairs},
    digits::{BINS, DIGIT_BITS, MOST_BYTES},
    fit::{BlockFit, choices, item_bytes},
    local, lsd, split,
};
use crate::{Item, Result, device::Job, tuning::Choices};
use agenda::{Agenda, Bounds, MOST_ITEMS, Sizes};

/// Keys count as skewed if one bin has this fraction of them.
const SKEWED_SHARE: usize = 32;
/// From this many items on, the lists may take this fraction of the input's size.
const LEAN_FROM: usize = 1 << 20;
const LIST_SHARE: usize = 20;

/// The blocks of each kernel, for one type and length.
pub struct Plan {
    survey: BlockFit,
    split: BlockFit,
    finish: BlockFit,
    copies: usize,
    sizes: Sizes,
    bounds: Bounds,
    passes: Option<lsd::Passes>,
}

impl Plan {
    /// Whether a block can hold such keys and values.
    pub(crate) const fn suits<K: Item, C: Columns>() -> bool {
        size_of::<K>() <= MOST_BYTES && split::is_staged::<C::Row>()
    }

    /// `None` if this sort cannot run within its limits.
    pub(super) fn new<K: Item, C: Columns>(job: &Job, len: usize) -> Option<Self> {
        let input_bytes = len * item_bytes::<K, C>();
        let choices = choices::<K, C>(job, len);
        let is_small = input_bytes <= job.tuning().sort.passes_bytes[usize::from(C::BYTES > 0)];
        let has_passes =
            K::__FACTS.key_bytes <= lsd::DIGITS_AT_ONCE && choices.has_passes_or(is_small);
        Self::of_levels::<K, C>(job, choices, len, K::__FACTS.key_bytes, has_passes)
            .filter(|plan| len < LEAN_FROM || plan.bounds.bytes() <= input_bytes / LIST_SHARE)
    }

    fn of_levels<K: Item, C: Columns>(
        job: &Job,
        choices: &Choices,
        len: usize,
        levels: usize,
        has_passes: bool,
    ) -> Option<Self> {
        let policy = job.tuning().sort.levels_for(len).tuned(choices);
        let (split_policy, copies) = if C::BYTES > 0 {
            (policy.stable_split, 0)
        } else {
            (policy.split, policy.counter_copies)
        };
        let staged = size_of::<K>() + size_of::<C::Row>();
        let split = BlockFit::new::<K, C>(job, split_policy, |threads, per_thread| {
            threads * per_thread * staged + split::table_bytes(threads, copies)
        })?;
        let finish_by =
            |policy| BlockFit::new::<K, C>(job, policy, local::shared_bytes::<K, C::Row>);
        let is_enough = |finish: &BlockFit| levels_needed(len, finish.items()) <= 1;
        let mut finish = finish_by(policy.finish)?;
        // Larger pieces are slower to finish, but not by as much as a second level costs.
        if !is_enough(&finish) {
            let larger = (job.tuning().sort).larger_finishes(len, item_bytes::<K, C>());
            finish = larger
                .filter_map(finish_by)
                .find(is_enough)
                .unwrap_or(finish);
        }
        let survey = BlockFit::new::<K, ()>(job, policy.survey, |_, _| 0)?;

        if !(finish.items() + 1..=MOST_ITEMS).contains(&len) {
            return None;
        }
        let sizes = Sizes {
            tile: split.items() as u32,
            piece: finish.items() as u32,
        };
        let bounds = Bounds::new(
            len,
            levels,
            sizes,
            if has_passes {
                lsd::zeroed_bytes::<K>()
            } else {
                0
            },
        );
        let passes = has_passes.then(|| lsd::Passes::new::<K, C>(job, len, bounds.row_bytes()));
        Some(Self {
            survey,
            split,
            finish,
            copies,
            sizes,
            bounds,
            passes,
        })
    }

    pub(super) fn enqueue<K: Item, C: Columns>(
        self,
        job: &mut Job,
        home: Pairs<K, C>,
    ) -> Result<()> {
        let (len, digits) = (home.0.len, K::__FACTS.key_bytes as u32);
        let (buffers, agenda, loan) = self.take_memory::<K, _>(job, (home, len))?;
        let (levels, mut most_in_bin) = self.levels(len, digits, C::BYTES > 0);
        for level in 0..levels {
            self.enqueue_level(job, buffers, agenda, (level, most_in_bin))?;
            most_in_bin = u32::MAX;
        }
        if let Some(passes) = &self.passes {
            passes.enqueue(job, buffers, loan)?;
        }
        self.enqueue_finish(job, buffers, agenda)
    }

    /// All of it before the first kernel, so that running out leaves the input as it was.
    fn take_memory<K: Item, P: Columns>(
        &self,
        job: &mut Job,
        (home, len): (P, usize),
    ) -> Result<(Buffers<P>, Agenda, lsd::Loan)> {
        let spare = P::with_len(job, len)?;
        let (agenda, loan) = Agenda::new(job, len, top_shift::<K>(), &self.bounds)?;
        Ok((Buffers { home, spare }, agenda, loan))
    }

    fn enqueue_level<K: Item, C: Columns>(
        &self,
        job: &Job,
        buffers: Buffers<Pairs<K, C>>,
        agenda: Agenda,
        (level, most_in_bin): (u32, u32),
    ) -> Result<()> {
        let keys = Buffers {
            home: buffers.home.0,
            spare: buffers.spare.0,
        };
        let may_be_stable = C::BYTES > 0 || K::__FACTS.has_float;
        let survey = survey::survey_segments(
            keys,
            agenda,
            (level, most_in_bin),
            (self.sizes, self.survey.per_thread, may_be_stable),
        );
        self.survey.launch(survey, self.bounds.tiles, job)?;
        let policy = job.tuning().sort.passes_for(keys.home.len);
        let shape = (
            self.sizes,
            self.copies,
            policy.look_back_rows,
            policy.prefetches,
        );
        let split = moves::split_segments(buffers, agenda, level, shape);
        self.split.launch(split, self.bounds.tiles, job)
    }

    fn enqueue_finish<K: Item, C: Columns>(
        &self,
        job: &Job,
        buffers: Buffers<Pairs<K, C>>,
        agenda: Agenda,
    ) -> Result<()> {
        let policy = job.tuning().sort.passes_for(buffers.home.0.len);
        let finish = moves::finish_pieces(buffers, agenda, (self.sizes, policy.prefetches));
        self.finish.launch(finish, self.bounds.pieces, job)
    }

    /// The levels to enqueue, and the most items in one of the first bins that is no reason to take
    /// the passes.
    fn levels(&self, len: usize, digits: u32, has_values: bool) -> (u32, u32) {
        let piece = self.sizes.piece as usize;
        let needed = levels_needed(len, piece);
        match needed {
            _ if self.passes.is_none() => (digits, u32::MAX),
            ..=1 => (1, piece as u32),
            // A stable split is no faster than a pass, and finishing costs as much again.
            _ if has_values && needed + 1 >= digits => (1, 0),
            _ => (digits, piece.max(len / SKEWED_SHARE) as u32),
        }
    }
}

/// The levels after which random keys lie in pieces of at most `piece` items.
fn levels_needed(len: usize, piece: usize) -> u32 {
    // Bins of random keys vary a little in size.
    len.div_ceil(piece - piece / 16)
        .next_power_of_two()
        .ilog2()
        .div_ceil(BINS.ilog2())
}

/// Where a key's first digit starts.
fn top_shift<K: Item>() -> u32 {
    (K::__FACTS.key_bytes as u32 - 1) * DIGIT_BITS
}
