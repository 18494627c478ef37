//! A least-significant-digit radix sort: one kernel counts the digits, and one for each byte of the
//! key then moves the items between the input and one copy of it.

pub(super) mod bytes;
mod count;
mod pass;

pub(super) use count::DIGITS_AT_ONCE;

use super::{
    columns::{Buffers, Columns, Pairs},
    digits::BINS,
    fit::{choices, item_bytes},
    split,
};
use crate::{
    Item, Result, Value, device,
    device::{Job, Region},
    memory::{Span, SpanMut},
    tuning::PassPolicy,
};
use pass::{Portion, radix_pass};

/// Status words may take this fraction of the input's size, or else `SMALL_STATUS` bytes.
const STATUS_SHARE: usize = 30;
const SMALL_STATUS: usize = 32 << 10;
/// With less shared memory than this, tiles that had to share it would hold only a few items a thread.
const AMPLE_SHARED: usize = 128 << 10;

/// Sorts by a pass for every digit.
pub(super) fn enqueue<K: Item, C: Columns>(job: &mut Job, home: Pairs<K, C>) -> Result<()> {
    let len = home.0.len;
    let passes = Passes::new::<K, C>(
        job,
        len,
        (len * item_bytes::<K, C>() / STATUS_SHARE).max(SMALL_STATUS),
    );
    // All memory is taken before the first kernel, so that running out leaves the input as it was.
    let buffers = Buffers {
        home,
        spare: Columns::with_len(job, home.0.len)?,
    };
    let (zeros, status) = (
        job.scratch(zeroed_bytes::<K>())?,
        job.scratch(passes.status_bytes())?,
    );
    job.zero(zeros)?;
    passes.enqueue(
        job,
        buffers,
        Loan {
            zeros,
            status,
            digits: Span::empty(job.stream()),
        },
    )?;
    if K::__FACTS.key_bytes % 2 == 1 {
        home.copy_from(buffers.spare, job)?;
    }
    Ok(())
}

/// The memory that the passes work in.
pub(super) struct Loan {
    /// [`zeroed_bytes`] of zeros.
    pub zeros: Region,
    pub status: Region,
    /// See [`Digits`].
    pub digits: Span<u32>,
}

/// For a table of each digit's bins, one more row, and a counter of turns.
pub(super) fn zeroed_bytes<K: Item>() -> usize {
    ((K::__FACTS.key_bytes.min(DIGITS_AT_ONCE) + 1) * BINS + 1) * size_of::<usize>()
}

/// The digits to sort by: all, or those whose bits are set in a word that an earlier kernel wrote.
#[derive(Clone, Copy, Value)]
struct Digits(Span<u32>);

#[device]
impl Digits {
    fn bits(self) -> u64 {
        if self.0.len > 0 {
            // SAFETY: it has the word.
            unsafe { self.0.start.read(0) as u64 }
        } else {
            u64::MAX
        }
    }
}

/// The tiles of the passes, for one type and length.
pub(super) struct Passes {
    policy: PassPolicy,
    per_thread: usize,
    /// Of one launch: as many as there are status words for.
    portion_tiles: usize,
}

impl Passes {
    pub fn new<K: Item, C: Columns>(job: &Job, len: usize, status_bytes: usize) -> Self {
        let policy = job.tuning().sort.passes_for(len);
        let policy = policy.tuned(choices::<K, C>(job, len));
        let (key_bytes, value_bytes) = (size_of::<K>(), split::staged_bytes::<C::Row>());
        let sharers = if job.shared_limit() < AMPLE_SHARED {
            1
        } else {
            policy.resident_blocks
        };
        let room =
            (job.shared_limit() / sharers).saturating_sub(split::table_bytes(policy.threads, 0));
        let per_thread =
            policy.items_for(key_bytes.max(value_bytes), key_bytes + value_bytes, room);

        let (tile, tiles) = (
            policy.threads * per_thread,
            len.div_ceil(policy.threads * per_thread),
        );
        let most_tiles = (status_bytes / (BINS * 4))
            .min(pass::MOST_COUNT / tile)
            .min(policy.portion_tiles);
        Self {
            policy,
            per_thread,
            portion_tiles: tiles.div_ceil(tiles.div_ceil(most_tiles)),
        }
    }

    fn status_bytes(&self) -> usize {
        self.portion_tiles * BINS * size_of::<u32>()
    }

    /// After an odd number of passes, the items are in the spare buffer.
    pub fn enqueue<K: Item, C: Columns>(
        &self,
        job: &Job,
        buffers: Buffers<Pairs<K, C>>,
        loan: Loan,
    ) -> Result<()> {
        let (len, rows) = (buffers.home.0.len, K::__FACTS.key_bytes.min(DIGITS_AT_ONCE));
        let (zeros, digits) = (SpanMut::<usize>::over(loan.zeros), Digits(loan.digits));
        let row = |row: usize| zeros.part(row * BINS..(row + 1) * BINS);
        let turns = Span::over(zeros.part((rows + 1) * BINS..).region());
        let status = loan.status.part(0, self.status_bytes());
        let (threads, resident_blocks) = (self.policy.threads, self.policy.resident_blocks);
        let portion_len = self.portion_tiles * threads * self.per_thread;
        let blocks = self
            .portion_tiles
            .min(resident_blocks * job.stream().multiprocessors());

        for digit in 0..K::__FACTS.key_bytes {
            if digit.is_multiple_of(rows) {
                // A group is an even number of digits, so each starts at home.
                let table = zeros.part(..rows * BINS);
                if digit > 0 {
                    job.zero(table.region())?;
                }
                count::enqueue::<K>(
                    job,
                    buffers.home.0.recast(),
                    (digits, digit),
                    table,
                    (Span::over(status), turns),
                )?;
            }
            // Each portion leaves where each digit's items go on, for the next.
            let (mut bases, mut next_bases) = (row(digit % rows), row(rows));
            for (index, start) in (0..).zip((0..len).step_by(portion_len)) {
                let portion = Portion {
                    start,
                    len: portion_len.min(len - start) as u32,
                    index,
                    count: len.div_ceil(portion_len) as u32,
                    digit: digit as u32,
                    bases: bases.recast(),
                    next_bases,
                };
                let shape = (
                    self.per_thread,
                    self.policy.look_back_rows,
                    self.policy.prefetches,
                );
                let launch = radix_pass(buffers, digits, portion, Span::over(status), turns, shape);
                launch
                    .blocks(blocks)
                    .threads(threads)
                    .resident_blocks(resident_blocks)
                    .starting_early()
                    .launch_in(job)?;
                (bases, next_bases) = (next_bases, bases);
            }
        }
        Ok(())
    }
}
