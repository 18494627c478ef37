//! Choosing the kernels by the shape of the rows.

use super::{
    contest::{Contest, select_in_clusters},
    digits::ByDigits,
    line::{Form, Lines, Matrix},
    maxima::{Grouping, Maxima, group_maxima},
    outlet::{Outlet, Winner},
    pivots::ByPivots,
    plan::{Load, Plan, form, has_digits, most_blocks, plan, team},
    row::MOST_SLOTS,
    rule::Order,
    scope::Outline,
    short::{QUEUES, Queues, select_in_lanes},
    spread::Spread,
};
use crate::{
    Error, Result, Value,
    algorithms::segments::places::Places,
    device::Job,
    iter::{Feed, Iter, Room, Sink, TileShape, feed::Through, tuned_bytes},
    lang::{Element, raw::payload},
    memory::Span,
    num::Divisor,
    op,
    tuning::{Family, Footprint},
    warp,
};

/// Those of the kernel for short rows.
const LANE_THREADS: usize = 256;

/// `k` is at most the longest row.
pub(super) fn enqueue<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    job: &mut Job,
    (keys, places, order): (F, P, O),
    (k, outline): (usize, Outline),
    outlet: Outlet<K>,
) -> Result<()> {
    let (rows, is_even) = (outline.rows.bound, outline.is_even);
    let len = match is_even {
        true => outline.longest.bound,
        false => outline.total.div_ceil(rows.max(1)),
    };
    let matrix = Matrix {
        count: rows,
        len,
        pitch: outline.pitch,
    };
    let is_known = outline.is_known && outlet.is_plain(rows, k);
    let mut contest = Contest::new(
        job,
        Lines {
            keys,
            places,
            matrix,
        },
        k,
        outlet,
    );
    let mut load = Load {
        rows,
        slots: len,
        is_even,
        is_known,
    };
    let is_trivial = rows == 0 || k == 0 || len <= warp::SIZE;
    if is_trivial || !(narrow(job, &mut contest, order, &mut load)? || is_even) {
        return by_length(job, contest, order, (len, outline));
    }
    select(job, contest, order, load)
}

/// Enqueues the search for each row's best groups if that pays, and says whether it does. Either
/// way, it changes a load of items to that of the slots.
fn narrow<F: Feed, P: Places, O: Order<F::Element>, K>(
    job: &mut Job,
    contest: &mut Contest<F, P, K>,
    order: O,
    load: &mut Load,
) -> Result<bool> {
    let (policy, form, k) = (
        job.tuning().top_k,
        form(contest.lines, load.is_known),
        contest.k,
    );
    let is_long = load.slots > policy.least_grouped;
    if form.has_heads {
        load.slots += form.tile.width - 1;
    }
    let held = team::<F, O>(job, *load, most_blocks(job, load.rows)).slots();
    let size = policy.group_size(load.slots, k, form.tile.width, held);
    let Some(size) = size.filter(|_| is_long && !(load.is_even && load.slots <= held)) else {
        return Ok(false);
    };
    // Uneven rows of up to twice the mean length get groups of this size.
    let groups = load.slots.div_ceil(size) * if load.is_even { 1 } else { 2 };
    contest.grouping = Grouping {
        least_shift: size.ilog2(),
        most_groups: groups.next_multiple_of(Footprint::MOST_RUN_WIDTH),
    };
    let (maxima, among) =
        enqueue_maxima(job, (contest.lines, form), order, contest.grouping, *load)?;
    contest.shortlist = shortlist(job, maxima, order, k, among)?;
    load.slots = k * size;
    Ok(true)
}

type MaximaLines<K> = Lines<Iter<'static, K>, Maxima>;

/// Gives the rows of maxima, and their load.
fn enqueue_maxima<F: Feed, P: Places>(
    job: &mut Job,
    (lines, mut form): (Lines<F, P>, Form),
    order: impl Order<F::Element>,
    grouping: Grouping,
    load: Load,
) -> Result<(MaximaLines<F::Element>, Load)> {
    // A head can give a row one group more than another.
    let (is_known, pitch) = (load.is_known && !form.has_heads, grouping.most_groups);
    let maxima = job.span(load.rows * pitch)?;
    let lens = if is_known {
        Span::empty(job.stream())
    } else {
        job.span(load.rows)?
    };

    let mut policy = job.tuning().top_k.maxima;
    if load.rows == 1 {
        policy = policy.tuned(job.choices(Family::TopK, tuned_bytes::<F>(), load.slots));
    }
    let fit = policy.in_registers(usize::MAX, F::READS, F::Element::LAYOUT.size());
    form.tile = TileShape::new(fit, form.tile.aligned);
    let size = 1 << grouping.least_shift;
    let blocks = load
        .slots
        .div_ceil(form.tile.warp_items().max(size) * fit.threads / warp::SIZE);
    let row_blocks = Divisor::new(blocks.min(u32::MAX as usize) as u32).expect("a row has an item");
    let launch = group_maxima(lines, order, (grouping, row_blocks), (maxima, lens), form);
    let launch = launch.blocks(load.rows * blocks).threads(fit.threads);
    launch.launch_in(job)?;

    let (count, len, lens) = (load.rows, load.slots.div_ceil(size), lens.recast());
    let lines = Lines {
        keys: Iter::new(maxima.recast()),
        places: Maxima { pitch, lens },
        matrix: Matrix { count, len, pitch },
    };
    Ok((
        lines,
        Load {
            slots: len,
            is_known,
            ..load
        },
    ))
}

/// Enqueues the selection of each row's best `k` maxima, and gives their indices.
fn shortlist<K: Value>(
    job: &mut Job,
    maxima: MaximaLines<K>,
    order: impl Order<K>,
    k: usize,
    mut load: Load,
) -> Result<Span<u32>> {
    let listed = job.span(load.rows * k)?;
    let room = Room::exactly(listed.len, job.stream());
    let mut contest = Contest::new(
        job,
        maxima,
        k,
        Outlet::new(job, indices_to(listed), room, k),
    );
    narrow(job, &mut contest, order, &mut load)?;
    select(job, contest, order, load)?;
    Ok(listed.recast())
}

fn indices_to(indices: impl Sink<u32>) -> impl Sink<Option<Winner>> {
    let op = op!(|winner: Option<Winner>| payload(winner).index as u32);
    Through { op, sink: indices }
}

/// Settles the short rows, and leaves each longer one to a warp, a block or a cluster.
fn by_length<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    job: &mut Job,
    mut contest: Contest<F, P, K>,
    order: O,
    (len, outline): (usize, Outline),
) -> Result<()> {
    let (rows, limits) = (outline.rows.bound, job.tuning().top_k.queue_limits);
    let lanes = if outline.is_even { len } else { 2 * len.max(2) };
    let lanes = lanes.min(warp::SIZE).next_power_of_two();
    let classes = [
        (lanes, limits[0] / 4),
        (limits[0], limits[1] / 4),
        (limits[1], 4 * limits[1]),
    ];
    let mut queues = Queues {
        rows: [Span::empty(job.stream()); QUEUES],
        limits,
    };
    for (queue, (shorter, _)) in queues.rows.iter_mut().zip(classes) {
        if contest.k > 0 && rows > 0 && shorter < outline.longest.bound {
            *queue = job.span(1 + rows)?;
            job.zero(queue.part(..1).region())?;
        }
    }
    let (Lines { keys, places, .. }, output) = (contest.lines, (contest.outlet, contest.k));
    let blocks = rows.saturating_mul(lanes).div_ceil(LANE_THREADS).max(1);
    let launch = select_in_lanes((keys, places, order), output, queues, lanes);
    launch.blocks(blocks).threads(LANE_THREADS).launch_in(job)?;

    for (queue, (_, slots)) in queues.rows.into_iter().zip(classes) {
        if queue.len > 0 {
            contest.queue = queue.recast();
            let load = Load {
                rows,
                slots,
                is_even: false,
                is_known: false,
            };
            select(job, contest, order, load)?;
        }
    }
    Ok(())
}

/// Enqueues the kernel in which a cluster, which may be one block or one warp, takes each row.
fn select<F: Feed, P: Places, O: Order<F::Element>, K: Sink<Option<Winner>>>(
    job: &mut Job,
    contest: Contest<F, P, K>,
    order: O,
    load: Load,
) -> Result<()> {
    if load.is_even {
        Error::within("items in a top-k of so many", load.slots, MOST_SLOTS)?;
    }
    let plan = plan::<F, P, O, K>(job, contest, load);
    let Plan { shape, team, .. } = plan;
    if const { !has_digits::<F, O>() } {
        return plan.launch(select_in_clusters(contest, ByPivots(order), shape), job);
    }
    // A lone 16-bit float has the word of an `f32`, less its unused bits.
    let bits = u8::BITS * F::Element::__FACTS.key_bytes as u32;
    let bits = if F::Element::__FACTS.has_float {
        bits.max(u32::BITS)
    } else {
        bits
    };
    for spread in Spread::new(job, (load.rows, shape.parts), team.threads, bits)?.steps() {
        if const { has_digits::<F, O>() && F::Element::__FACTS.key_bytes > size_of::<u32>() } {
            let method = ByDigits { word: 0u64, spread };
            plan.launch(select_in_clusters(contest, method, shape), job)?;
        } else if const { has_digits::<F, O>() } {
            let method = ByDigits { word: 0u32, spread };
            plan.launch(select_in_clusters(contest, method, shape), job)?;
        }
    }
    Ok(())
}
