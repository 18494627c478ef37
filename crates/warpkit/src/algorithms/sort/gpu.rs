//! A least-significant-digit radix sort: one kernel counts the digits, and one for each byte of the
//! key then moves the items between the input and one copy of it.

use super::{
    count::{self, DIGITS_AT_ONCE},
    pass::{self, Buffers, Portion, radix_pass},
};
use crate::{
    Item, Result,
    device::Job,
    memory::{Span, SpanMut},
    warp,
};

/// The values of a digit.
pub(super) const BINS: usize = 256;
/// Status words may take this fraction of the input's size, or else `SMALL_STATUS` bytes.
const STATUS_SHARE: usize = 30;
const SMALL_STATUS: usize = 32 << 10;
/// With less shared memory than this, tiles that had to share it would hold only a few items a thread.
const AMPLE_SHARED: usize = 128 << 10;

pub(super) fn enqueue<K: Item, V: Item>(
    job: &mut Job,
    keys: SpanMut<K>,
    values: SpanMut<V>,
) -> Result<()> {
    let (len, digits, policy) = (keys.len, K::__FACTS.key_bytes, job.tuning().sort);
    if len < 2 || digits == 0 {
        return Ok(());
    }

    let (key_bytes, value_bytes) = (size_of::<K>(), pass::staged_bytes::<V>());
    let beside_tile = (policy.threads / warp::SIZE * 4 + 8) * BINS + 1024;
    let sharers = if job.shared_limit() < AMPLE_SHARED {
        1
    } else {
        policy.resident_blocks.max(1)
    };
    let room = job.shared_limit() / sharers;
    let items = policy.items_for(
        key_bytes.max(value_bytes),
        key_bytes + value_bytes,
        room.saturating_sub(beside_tile),
    );
    let tile = policy.threads * items;

    // A launch takes as many tiles as there are status words for.
    let status_bytes = (len * (key_bytes + size_of::<V>()) / STATUS_SHARE).max(SMALL_STATUS);
    let most_tiles = (status_bytes / (BINS * 4))
        .min(pass::MOST_COUNT / tile)
        .min(policy.portion_tiles);
    let portion_tiles = len
        .div_ceil(tile)
        .div_ceil(len.div_ceil(tile).div_ceil(most_tiles));

    // All memory is taken before the first kernel, so that running out leaves the input as it was.
    let (mut from, mut to) = (
        Buffers { keys, values },
        Buffers {
            keys: job.span(len)?,
            values: job.span(values.len)?,
        },
    );
    let rows = digits.min(DIGITS_AT_ONCE);
    let (table_bytes, status_bytes) = ((rows + 1) * BINS * 8, portion_tiles * BINS * 4);
    let control = job.scratch(table_bytes + status_bytes + 4)?;
    let table = SpanMut::<usize>::over(control.part(0, table_bytes));
    let status = Span::over(control.part(table_bytes, status_bytes));
    let turns = Span::over(control.part(table_bytes + status_bytes, 4));
    let row = |row: usize| table.part(row * BINS..(row + 1) * BINS);
    let pass = |from, to, portion| {
        let launch = radix_pass::<K, V>(from, to, portion, status, turns, items);
        launch
            .threads(policy.threads)
            .resident_blocks(policy.resident_blocks)
    };

    let mut launches = 0;
    for digit in 0..digits {
        if digit.is_multiple_of(rows) {
            job.zero(if digit == 0 { control } else { table.region() })?;
            count::enqueue::<K>(
                job,
                from.keys.recast(),
                digit,
                table.part(..rows * BINS),
                turns,
            )?;
        }
        // Each portion leaves where each digit's items go on, for the next.
        let (mut bases, mut next_bases) = (row(digit % rows), row(rows));
        for start in (0..len).step_by(portion_tiles * tile) {
            let portion_len = (len - start).min(portion_tiles * tile);
            let (digit, len) = (digit as u32, portion_len as u32);
            let portion = Portion {
                start,
                len,
                digit,
                launch: launches,
                bases: bases.recast(),
                next_bases,
            };
            pass(from, to, portion)
                .blocks(portion_len.div_ceil(tile))
                .launch_in(job)?;
            (bases, next_bases, launches) = (next_bases, bases, launches.wrapping_add(1));
        }
        (from, to) = (to, from);
    }
    if digits % 2 == 1 {
        job.copy(keys.region(), from.keys.region())?;
        job.copy(values.region(), from.values.region())?;
    }
    Ok(())
}
