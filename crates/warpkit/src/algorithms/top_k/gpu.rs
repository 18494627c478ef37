//! Choosing the kernels by the shape of the rows.

use super::{
    bound::group_count,
    contest::{Contest, MOST_SLOTS, Shape},
    digits::select_by_digits,
    maxima::{Grouping, Maxima, group_maxima},
    outlet::{Outlet, Winner},
    pivots::select_by_pivots,
    rule::Order,
    scope::Outline,
    short::{QUEUES, Queues, select_in_lanes},
};
use crate::{
    Error, Kernel, Launch, Result, Value,
    algorithms::segments::places::Places,
    device::Job,
    iter::{Feed, Iter, Room, Sink, TileShape, feed::Through, is_aligned},
    lang::Element,
    memory::Span,
    op,
    tuning::{Footprint, TopKPolicy},
    warp,
};
use warpkit_ir::Target;

/// Those of the kernel for short rows.
const LANE_THREADS: usize = 256;
/// The most bytes of a key, of which a block's shared memory holds all its finalists'.
const MOST_KEY_BYTES: usize = 64;

/// What a launch that selects has to do.
#[derive(Clone, Copy)]
struct Load {
    rows: usize,
    /// The slots in a row: the most, or else about as many as one has.
    slots: usize,
    is_limit: bool,
}

/// `k` is at most the longest row.
pub(super) fn enqueue<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    job: &mut Job,
    (keys, places, order): (F, P, O),
    (k, outline): (usize, Outline),
    outlet: Outlet<K>,
) -> Result<()> {
    let (policy, rows, nothing) = (job.tuning().top_k, outline.rows.bound, job.stream().clone());
    let (width, aligned) = (F::READS.run_width(), is_aligned(keys) && !P::STRIDED);
    let head = if aligned && !outline.pitch.is_multiple_of(width) {
        width - 1
    } else {
        0
    };
    let len = match outline.is_even {
        true => outline.longest.bound,
        false => outline.total.div_ceil(rows.max(1)),
    };
    let mut load = Load {
        rows,
        slots: len + head,
        is_limit: outline.is_even,
    };
    let mut contest = Contest {
        keys,
        places,
        outlet,
        k,
        grouping: Grouping {
            least_shift: 0,
            most_groups: 0,
        },
        shortlist: Span::empty(&nothing),
        queue: Span::empty(&nothing),
    };

    let fits_cluster = load.slots <= capacity::<F::Element>(job, rows);
    if let Some(size) = policy.group_size(load.slots, k, width)
        && !(fits_cluster && load.is_limit)
        && len > policy.least_grouped
    {
        let groups = load.slots.div_ceil(size);
        // Uneven rows of up to twice the mean length get groups of this size.
        let most_groups = if load.is_limit { groups } else { 2 * groups };
        contest.grouping = Grouping {
            least_shift: size.ilog2(),
            most_groups: most_groups.next_multiple_of(Footprint::MOST_RUN_WIDTH),
        };
        let groups = Load {
            slots: groups,
            ..load
        };
        contest.shortlist = shortlist(job, contest, order, groups, aligned)?;
        load.slots = k * size;
    } else if !outline.is_even || len <= warp::SIZE || k == 0 {
        return by_length(job, contest, order, (len, outline), aligned);
    }
    if load.is_limit {
        Error::within("items in a top-k of so many", load.slots, MOST_SLOTS)?;
    }
    select(job, contest, order, load, aligned)
}

/// Enqueues the search for each row's best groups. The load is that of their maxima.
fn shortlist<F: Feed, P: Places, O: Order<F::Element>, K>(
    job: &mut Job,
    contest: Contest<F, P, K>,
    order: O,
    load: Load,
    aligned: bool,
) -> Result<Span<u32>> {
    let Contest {
        keys,
        places,
        k,
        grouping,
        ..
    } = contest;
    let policy = job.tuning().top_k;
    let (maxima, listed) = (
        job.span(load.rows * grouping.most_groups)?,
        job.span(load.rows * k)?,
    );
    let fit = (policy.maxima).in_registers(usize::MAX, F::READS, F::Element::LAYOUT.size());
    let (shape, size) = (TileShape::new(fit, aligned), 1 << grouping.least_shift);
    let per_block = shape.warp_items().max(size) / size * (shape.threads / warp::SIZE);
    let row_blocks = load.slots.div_ceil(per_block);
    let cut = (grouping, row_blocks as u32);
    let launch = group_maxima(keys, places, order, cut, maxima, shape);
    start(
        launch.blocks(load.rows * row_blocks).threads(shape.threads),
        job,
    )?;

    let room = Room {
        strict: false,
        ..Room::exactly(listed.len, job.stream())
    };
    let among_maxima = Contest {
        keys: Iter::new(maxima.recast()),
        places: Maxima {
            places,
            grouping,
            shape,
        },
        outlet: Outlet::new(job, indices_to(listed), room, k),
        k,
        grouping,
        shortlist: contest.shortlist,
        queue: contest.queue,
    };
    select(job, among_maxima, order, load, true)?;
    Ok(listed.recast())
}

fn indices_to(indices: impl Sink<u32>) -> impl Sink<Option<Winner>> {
    let op = op!(|winner: Option<Winner>| crate::lang::raw::payload(winner).index as u32);
    Through { op, sink: indices }
}

/// Settles the short rows, and leaves each longer one to a warp, a block or a cluster.
fn by_length<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    job: &mut Job,
    mut contest: Contest<F, P, K>,
    order: O,
    (len, outline): (usize, Outline),
    aligned: bool,
) -> Result<()> {
    let (rows, limits) = (outline.rows.bound, job.tuning().top_k.queue_limits);
    let lanes = if outline.is_even { len } else { 2 * len.max(2) };
    let lanes = lanes.min(warp::SIZE).next_power_of_two();
    let mut queues = Queues {
        rows: [Span::empty(job.stream()); QUEUES],
        limits,
    };
    for (queue, shortest) in queues.rows.iter_mut().zip([lanes, limits[0], limits[1]]) {
        if contest.k > 0 && shortest < outline.longest.bound {
            *queue = job.span(1 + rows)?;
            job.zero(queue.part(..1).region())?;
        }
    }
    let (input, output) = (
        (contest.keys, contest.places, order),
        (contest.outlet, contest.k),
    );
    let blocks = (rows * lanes).div_ceil(LANE_THREADS).max(1);
    let launch = select_in_lanes(input, output, queues, lanes);
    start(launch.blocks(blocks).threads(LANE_THREADS), job)?;

    let classes = [
        (lanes, limits[0] / 4),
        (limits[0], limits[1] / 4),
        (limits[1], 4 * limits[1]),
    ];
    for (queue, (shortest, slots)) in queues.rows.into_iter().zip(classes) {
        if queue.len > 0 {
            contest.queue = queue.recast();
            let load = Load {
                rows: rows.min(outline.total / shortest).max(1),
                slots,
                is_limit: false,
            };
            select(job, contest, order, load, aligned)?;
        }
    }
    Ok(())
}

/// Enqueues the kernel in which a cluster, which may be one block or one warp, takes each row.
fn select<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    job: &Job,
    contest: Contest<F, P, K>,
    order: O,
    load: Load,
    aligned: bool,
) -> Result<()> {
    let key_bytes = F::Element::__FACTS.key_bytes;
    Error::within(
        "bytes in a top-k key",
        F::Element::LAYOUT.size(),
        MOST_KEY_BYTES,
    )?;
    let (policy, ranked) = (job.tuning().top_k, contest.outlet.ranked);
    let by_digits = O::NATURAL && key_bytes <= size_of::<u64>();
    let width = F::READS.run_width();
    let most_items = match by_digits {
        true => policy
            .thread_items(F::READS.total.max(key_bytes))
            .max(width),
        false => width,
    };
    let is_queued = contest.queue.len > 0;
    let most_blocks = most_blocks(job, if is_queued { 1 } else { load.rows });
    let most_blocks = match is_queued && load.slots <= policy.queue_limits[1] {
        true => 1,
        false => most_blocks,
    };
    let is_crowded = load.rows >= policy.crowd * job.stream().multiprocessors();
    let (blocks, threads, items) =
        policy.team(load.slots, (width, most_items), most_blocks, is_crowded);
    let is_bounded =
        by_digits && contest.k <= policy.most_ranked.min(group_count(blocks, threads)) / 2;
    let shape = Shape {
        tile: TileShape {
            threads,
            width,
            rows: items / width,
            aligned,
        },
        is_resident: by_digits && load.is_limit && load.slots <= blocks * threads * items,
        is_shortlisted: contest.shortlist.len > 0,
        is_queued,
        is_bounded,
        finalists: if is_bounded || ranked {
            policy.most_ranked
        } else {
            0
        },
    };
    let at_once = policy.resident_threads * job.stream().multiprocessors() / (blocks * threads);
    let grid = (
        load.rows.clamp(1, at_once.max(1)) * blocks,
        blocks,
        threads,
        is_crowded,
    );
    if const { !O::NATURAL || F::Element::__FACTS.key_bytes > size_of::<u64>() } {
        start_clusters(select_by_pivots(contest, order, shape, ranked), grid, job)
    } else if const { F::Element::__FACTS.key_bytes > size_of::<u32>() } {
        start_clusters(select_by_digits(contest, 0u64, shape, ranked), grid, job)
    } else {
        start_clusters(select_by_digits(contest, 0u32, shape, ranked), grid, job)
    }
}

/// The most blocks that each of `rows` can have, with all of them running at once.
fn most_blocks(job: &Job, rows: usize) -> usize {
    let TopKPolicy { cluster_blocks, .. } = job.tuning().top_k;
    match job.target() {
        Target::Hopper => {
            let share = job.stream().multiprocessors().max(cluster_blocks) / rows.max(1);
            1 << share.clamp(1, cluster_blocks).ilog2()
        }
        _ => 1,
    }
}

/// The most slots of each of `rows` that stay in registers.
fn capacity<K: Value>(job: &Job, rows: usize) -> usize {
    let policy = job.tuning().top_k;
    most_blocks(job, rows) * policy.most_threads * policy.thread_items(K::__FACTS.key_bytes)
}

fn start_clusters(
    launch: Launch<impl Kernel>,
    (blocks, cluster_blocks, threads, _): (usize, usize, usize, bool),
    job: &Job,
) -> Result<()> {
    let resident = job.tuning().top_k.register_threads / threads;
    start(
        launch
            .blocks(blocks)
            .cluster(cluster_blocks)
            .threads(threads)
            .resident_blocks(resident),
        job,
    )
}

fn start(launch: Launch<impl Kernel>, job: &Job) -> Result<()> {
    if job.tuning().top_k.starts_early {
        return launch.starting_early().launch_in(job);
    }
    launch.launch_in(job)
}
