//! Where each tile of a pass starts in each of its runs, found by steps of falling size.
//!
//! Of the items one step ahead in each run, the least has at most `ways * (step - 1)` others before
//! it. While more than that remain to be passed, its run can take the step.

use super::pass::{Pass, Sequences};
use crate::{
    Compare, Result, Unary, Value,
    block::{
        self, Layout,
        table::{Table, spaced_bytes},
    },
    device,
    device::Job,
    grid,
    iter::Feed,
    kernel,
    lang::{hardware::shared_ptr, order::Verdict, raw::*},
    op,
    tile::MergeShape,
    warp,
};

/// A search waits for memory at each step, so small blocks spread them over more multiprocessors.
const THREADS: usize = 64;
/// The steps that a block looks ahead in each run: whole warps.
const REACH: usize = 64;

pub(super) fn enqueue<F: Feed>(
    job: &Job,
    input: F,
    compare: impl Compare<F::Element>,
    pass: Pass<impl Sequences>,
    (shape, tiles): (MergeShape, usize),
) -> Result<()> {
    let threads = shape.ways * REACH;
    let fits = threads * spaced_bytes::<F::Element>() <= job.shared_limit() / 2;
    let (by_blocks, blocks, threads) = match fits && tiles <= job.tuning().ordered.few_tiles {
        true => (true, tiles, threads),
        false => (false, tiles.div_ceil(THREADS), THREADS),
    };
    cut_runs(input, compare, pass, shape, by_blocks)
        .blocks(blocks)
        .threads(threads)
        .starting_early()
        .launch_in(job)
}

/// A thread finds the start of one tile, or `by_blocks` a block does, which reads far more items
/// but waits for memory far less often.
#[kernel]
fn cut_runs<F: Feed>(
    input: F,
    compare: impl Compare<F::Element>,
    pass: Pass<impl Sequences>,
    #[constant] shape: MergeShape,
    #[constant] by_blocks: bool,
) {
    let index = select(by_blocks, grid::block_index(), grid::thread_index());
    let Some(sequence) = pass.owner(index, shape) else {
        return;
    };
    let (tile, len, ways) = (index - sequence.first_tile, sequence.len, shape.ways);
    let leads = !by_blocks | (block::thread_index() == 0);
    if (pass.number == 1) & (tile == 0) & leads {
        sequence.set_failed(0);
    }
    if tile * shape.items >= len || (pass.number > 1 && sequence.failed_before(pass.number)) {
        return;
    }
    let group = pass.group_of(tile, shape);
    let (cuts, ends) = (registers(0, ways), registers(0, ways));
    #[unroll]
    for way in 0..ways {
        cuts[way] = pass.run_start(group, way, len, shape);
        ends[way] = pass.run_start(group, way + 1, len, shape);
    }

    let (start, remaining) = (sequence.start, (tile - group) * shape.items);
    // SAFETY: the position is below the length.
    let last_before = op!(|cut: usize| payload(unsafe { input.element(start + cut.min(len) - 1) }));
    if by_blocks {
        pass_together(last_before, compare, (cuts, ends), remaining);
    } else {
        pass_alone(last_before, compare, (cuts, ends), remaining);
    }
    if leads {
        // SAFETY: there are cuts for each tile.
        unsafe { pass.cuts.start.write_run(index * ways, cuts, true) };
    }
}

/// Moves the `cuts` past the least `remaining` items, which are fewer than lie before the `ends`.
#[device]
fn pass_alone<T: Value>(
    last_before: impl Unary<usize, Output = T>,
    compare: impl Compare<T>,
    (cuts, ends): (&mut [usize], &[usize]),
    mut remaining: usize,
) {
    let (ways, ahead) = (cuts.len(), registers(zeroed(), cuts.len()));
    let mut step = 1usize << (remaining / ways).max(1).ilog2();
    while remaining > 0 {
        #[unroll]
        for way in 0..ways {
            ahead[way] = last_before(cuts[way] + step);
        }
        while remaining > ways * (step - 1) {
            // More items than remain are left in the runs, so one of them has room for a step.
            let (mut best, mut least, mut cut) = (ways as u32, ahead[0], 0);
            #[unroll]
            for way in 0..ways {
                if cuts[way] + step <= ends[way]
                    && (best == ways as u32 || compare(ahead[way], least).is_before())
                {
                    (best, least, cut) = (way as u32, ahead[way], cuts[way] + step);
                }
            }
            remaining -= step;
            if remaining > ways * (step - 1) {
                least = last_before(cut + step);
            }
            #[unroll]
            for way in 0..ways {
                (cuts[way], ahead[way]) =
                    select(best == way as u32, (cut, least), (cuts[way], ahead[way]));
            }
        }
        step /= 2;
    }
}

/// As [`pass_alone`], by a block with a thread for each step that it looks ahead. Those items are
/// ranked among each other, and all steps of one size are then taken at once.
#[device]
fn pass_together<T: Value>(
    last_before: impl Unary<usize, Output = T>,
    compare: impl Compare<T>,
    (cuts, ends): (&mut [usize], &[usize]),
    mut remaining: usize,
) {
    let (ways, me) = (cuts.len(), block::thread_index());
    let (own_way, own_step) = (me / REACH, (me % REACH) as u32);
    let one_each = Layout::striped(1);
    let ahead = shared_ptr(Table::<T>::room(one_each, one_each));
    let ahead = Table::in_shared(ahead, one_each, one_each);
    let votes = shared_ptr::<u32>(block::warp_count());
    let (room, wanted) = (registers(0u32, ways), registers(0u32, ways));
    while remaining > 0 {
        // The least step of which fewer than the reach can be taken.
        let shift = usize::BITS - ((remaining + ways - 1) / (REACH - 1 + ways)).leading_zeros();
        let mut steps = (((remaining + ways - 1) >> shift) + 1 - ways) as u32;
        remaining -= (steps as usize) << shift;
        let mine = last_before(cuts[own_way] + ((own_step as usize + 1) << shift));
        #[unroll]
        for way in 0..ways {
            room[way] = ((ends[way] - cuts[way]) >> shift).min(REACH) as u32;
        }
        // SAFETY: each thread has an item and each warp a vote, and barriers part writes from reads.
        unsafe {
            ahead.put(me as u32, mine);
            block::sync();
            let is_present = own_step < room[own_way];
            let before = count_before(ahead, room, (mine, own_way), compare);
            let takers = warp::ballot(is_present & (own_step + before < steps)).count_ones();
            if warp::lane() == 0 {
                votes.write(warp::index(), takers);
            }
            block::sync();
            let mut all = 0;
            #[unroll]
            for way in 0..ways {
                wanted[way] = 0;
                #[unroll]
                for part in 0..REACH / warp::SIZE {
                    wanted[way] += votes.read(way * (REACH / warp::SIZE) + part);
                }
                all += wanted[way];
            }
            // Under a comparator that lies, any steps will do, so long as they add up.
            let adds_up = all == steps;
            #[unroll]
            for way in 0..ways {
                let taken = select(adds_up, wanted[way], room[way].min(steps));
                cuts[way] += (taken as usize) << shift;
                steps -= taken;
            }
        }
    }
}

/// How many items of the other runs come before `mine`, of run `own_way`, up to one less than
/// the reach in each. The searches of those runs go in step, so that their waits overlap.
///
/// # Safety
/// `ahead` holds the [`REACH`] items that lie ahead in each run. The first `room` of each count.
#[device]
unsafe fn count_before<T: Value>(
    ahead: Table<T>,
    room: &[u32],
    (mine, own_way): (T, usize),
    compare: impl Compare<T>,
) -> u32 {
    let (others, own_way) = (room.len() - 1, own_way as u32);
    let (low, high) = (registers(0u32, others), registers(0u32, others));
    #[unroll]
    for other in 0..others {
        high[other] = room[(own_way ^ (other as u32 + 1)) as usize];
    }
    let mut step = REACH as u32 / 2;
    while step > 0 {
        #[unroll]
        for other in 0..others {
            let (way, probe) = (own_way ^ (other as u32 + 1), low[other] + step);
            // SAFETY: the caller's promise, and all steps together are less than the reach.
            let theirs = unsafe { ahead.get(way * REACH as u32 + probe - 1) };
            // The earlier run wins a tie.
            let (later, earlier) = select(way < own_way, (mine, theirs), (theirs, mine));
            let goes_first = compare(later, earlier).is_before() != (way < own_way);
            low[other] = select(goes_first & (probe <= high[other]), probe, low[other]);
        }
        step /= 2;
    }
    let mut all = 0;
    #[unroll]
    for other in 0..others {
        all += low[other];
    }
    all
}
