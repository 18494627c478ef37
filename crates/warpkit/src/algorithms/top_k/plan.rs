//! Fitting a kernel that selects to its rows.

use super::{
    bound::group_count,
    contest::{Contest, Shape},
    line::{Form, Lines},
    rule::Order,
};
use crate::{
    Kernel, Launch, Result, Value,
    algorithms::segments::places::Places,
    device::Job,
    iter::{Feed, TileShape, is_aligned},
    tuning::Team,
    warp,
};
use warpkit_ir::Target;

/// What a launch that selects has to do.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub rows: usize,
    /// The slots in a row: the most if the rows are even, and otherwise about as many as one has.
    pub slots: usize,
    pub is_even: bool,
    /// Whether the lines have a matrix.
    pub is_known: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub shape: Shape,
    pub team: Team,
    teams: usize,
}

impl Plan {
    pub fn launch(self, launch: Launch<impl Kernel>, job: &Job) -> Result<()> {
        let (
            Team {
                blocks, threads, ..
            },
            teams,
        ) = (self.team, self.teams);
        let launch = launch
            .blocks(teams * blocks)
            .cluster(blocks)
            .threads(threads);
        // The waiting blocks of a large grid would be in the way of the kernel before it.
        if teams * blocks <= job.tuning().top_k.most_early_blocks * job.stream().multiprocessors() {
            return launch.starting_early().launch_in(job);
        }
        launch.launch_in(job)
    }
}

/// With a tile of one run in one warp.
pub(super) fn form<F: Feed, P: Places>(lines: Lines<F, P>, is_known: bool) -> Form {
    let (width, aligned) = (F::READS.run_width(), is_aligned(lines.keys) && !P::STRIDED);
    let may_split = |items: usize| width > 1 && !(is_known && items.is_multiple_of(width));
    let has_heads = aligned && !lines.matrix.pitch.is_multiple_of(width);
    Form {
        tile: TileShape {
            threads: warp::SIZE,
            width,
            rows: 1,
            aligned,
        },
        is_known,
        has_heads,
        has_tails: has_heads || may_split(lines.matrix.len),
        is_strided: P::STRIDED,
    }
}

/// The shape and the grid of the kernel that selects.
pub(super) fn plan<F: Feed, P: Places, O: Order<F::Element>, K>(
    job: &Job,
    contest: Contest<F, P, K>,
    load: Load,
) -> Plan {
    let (policy, has_digits) = (job.tuning().top_k, has_digits::<F, O>());
    let (is_queued, is_shortlisted) = (contest.queue.len > 0, contest.shortlist.len > 0);
    let most_blocks = match is_queued {
        true if load.slots <= policy.queue_limits[1] => 1,
        true => most_blocks(job, 1),
        false => most_blocks(job, load.rows),
    };
    let mut team = team::<F, O>(job, load, most_blocks);
    let (groups, is_ranked) = (
        group_count(team.blocks, team.threads),
        contest.outlet.ranked,
    );
    let is_bounded = has_digits && contest.k <= policy.most_ranked.min(groups) / 2;
    let has_finalists = is_bounded || is_ranked;
    let parts = match has_digits && !has_finalists && !is_queued {
        true => policy.parts(load.rows, load.slots, team),
        false => 1,
    };
    let at_once = policy.resident_threads * job.stream().multiprocessors();
    let mut teams = load
        .rows
        .min((at_once / (team.blocks * team.threads)).max(1));
    if parts > 1 {
        (teams, team.blocks) = (load.rows * parts, 1);
    }

    let mut form = form(contest.lines, load.is_known);
    (form.tile.threads, form.tile.rows) = (team.threads, team.items / form.tile.width);
    let is_resident = has_digits && load.is_even && load.slots <= team.slots();
    let group = 1 << contest.grouping.least_shift;
    let is_whole =
        load.is_known && !form.has_tails && contest.lines.matrix.len.is_multiple_of(group);
    let shape = Shape {
        form,
        is_resident,
        is_full: is_resident && is_whole && load.slots == team.slots(),
        is_shortlisted,
        is_queued,
        has_turns: is_queued || teams < load.rows,
        parts,
        is_bounded,
        enters_unordered: team.blocks > 1 && is_resident && is_ranked,
        finalists: if has_finalists { policy.most_ranked } else { 0 },
        is_ranked,
    };
    Plan { shape, team, teams }
}

pub(super) const fn has_digits<F: Feed, O: Order<F::Element>>() -> bool {
    O::NATURAL && F::Element::__FACTS.key_bytes <= size_of::<u64>()
}

pub(super) fn team<F: Feed, O: Order<F::Element>>(
    job: &Job,
    load: Load,
    most_blocks: usize,
) -> Team {
    let (policy, width) = (job.tuning().top_k, F::READS.run_width());
    let most_items = match has_digits::<F, O>() {
        true => policy.thread_items(F::READS.total.max(F::Element::__FACTS.key_bytes)),
        false => 1,
    };
    let is_crowded = load.rows >= policy.crowd * job.stream().multiprocessors();
    policy.team(
        load.slots,
        (width, most_items.max(width)),
        most_blocks,
        is_crowded,
    )
}

/// The most blocks that each of `rows` can have, with all of them running at once.
pub(super) fn most_blocks(job: &Job, rows: usize) -> usize {
    let most = job.tuning().top_k.cluster_blocks;
    let share = job.stream().multiprocessors().max(most) / rows.max(1);
    match job.target() {
        Target::Hopper => 1 << share.clamp(1, most).ilog2(),
        _ => 1,
    }
}
