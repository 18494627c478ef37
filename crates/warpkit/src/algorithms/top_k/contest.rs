//! What a launch that selects is given, and how its clusters share the rows.

use super::{
    line::{Form, Lines},
    maxima::Grouping,
    outlet::{Outlet, Podium, Winner},
    row::Row,
};
use crate::{
    Value,
    algorithms::segments::places::Places,
    cluster, device,
    device::Job,
    grid,
    iter::{Feed, Sink},
    kernel,
    lang::Argument,
    memory::Span,
};

/// How a cluster, which may be one block, goes through a row. Always a `#[constant]`.
#[derive(Clone, Copy, Value)]
pub(super) struct Shape {
    /// Its tile is a block's, with at most 32 items in a thread. If the rows are known, the outlet is plain.
    pub form: Form,
    /// Whether every row fits one tile of each block, and so stays in registers.
    pub is_resident: bool,
    /// Whether it also has an item for each slot of those.
    pub is_full: bool,
    /// Whether only the shortlisted groups compete.
    pub is_shortlisted: bool,
    /// Whether only the queued rows are this kernel's. They have been closed.
    pub is_queued: bool,
    /// Whether a cluster may have more than one row.
    pub has_turns: bool,
    /// How many blocks [share](super::spread) a row without being a cluster. Above one, there are no turns.
    pub parts: usize,
    /// Whether `k` is so small that the threads' maxima bound the winners closely.
    pub is_bounded: bool,
    /// Whether the items within that bound enter in no order. Only if the row is resident, and ranked.
    pub enters_unordered: bool,
    /// The most items that one block ranks, or zero if the winners go out as they are found.
    pub finalists: usize,
    /// As for the outlet.
    pub is_ranked: bool,
}

#[derive(Clone, Copy, Value)]
pub(super) struct Contest<F, P, K> {
    pub lines: Lines<F, P>,
    pub outlet: Outlet<K>,
    pub k: usize,
    pub grouping: Grouping,
    /// For each row, its best `k` groups, in their order.
    pub shortlist: Span<u32>,
    /// A number of rows, and then those rows.
    pub queue: Span<usize>,
}

impl<F, P, K> Contest<F, P, K> {
    /// Among all the items of all the rows.
    pub fn new(job: &Job, lines: Lines<F, P>, k: usize, outlet: Outlet<K>) -> Self {
        Self {
            lines,
            outlet,
            k,
            grouping: Grouping {
                least_shift: 0,
                most_groups: 0,
            },
            shortlist: Span::empty(job.stream()),
            queue: Span::empty(job.stream()),
        }
    }
}

/// A way to find a row's winners.
#[device]
pub(super) trait Method<T: Value>: Argument {
    /// # Safety
    /// All threads of the cluster call it, after they have arrived at its barrier.
    unsafe fn settle<F: Feed<Element = T>, K: Sink<Option<Winner>>>(
        self,
        arrival: cluster::Arrival,
        row: (Row<F>, Podium<K>),
        shape: Shape,
    );
}

/// A cluster takes each row.
#[kernel]
pub(super) fn select_in_clusters<F: Feed, P: Places, K: Sink<Option<Winner>>>(
    contest: Contest<F, P, K>,
    method: impl Method<F::Element>,
    #[constant] shape: Shape,
) {
    let mut end = contest.lines.count(shape.form);
    if shape.is_queued {
        // SAFETY: a queue starts with its length.
        end = unsafe { contest.queue.start.read(0) };
    }
    let mut turn = grid::block_index() / (cluster::block_count() * shape.parts);
    // SAFETY: each turn is below the end, and the host made the shape.
    unsafe {
        if shape.has_turns {
            while turn < end {
                contest.take_turn(turn, method, shape);
                turn += grid::block_count() / cluster::block_count();
            }
        } else if shape.form.is_known | (turn < end) {
            contest.take_turn(turn, method, shape);
        }
    }
    // Closing the last row reports the total, if one is closed.
    let is_unreported = shape.form.is_known | (!shape.is_queued & (end == 0));
    if is_unreported & (grid::thread_index() + 1 == grid::thread_count()) {
        contest.outlet.room.report(end * contest.k);
    }
}

#[device]
impl<F: Feed, P: Places, K: Sink<Option<Winner>>> Contest<F, P, K> {
    /// # Safety
    /// All threads of the cluster call it, for a row or a place in the queue that there is.
    unsafe fn take_turn(self, turn: usize, method: impl Method<F::Element>, shape: Shape) {
        // After an earlier turn, the barrier also ends the reads of shared memory.
        let arrival = if shape.has_turns {
            cluster::arrive()
        } else {
            cluster::arrive_relaxed()
        };
        let (mut index, is_known) = (turn, shape.form.is_known);
        // SAFETY: the caller's promise, and a queue holds only rows that there are.
        unsafe {
            if shape.is_queued {
                index = self.queue.start.read(1 + turn);
            }
            let line = self.lines.get(index, shape.form);
            let shortlist = self.shortlist.start.add(index * self.k);
            let row = Row::new(line, self.k, (self.grouping, shortlist), shape);
            let podium = self.outlet.podium(index, is_known);
            if !shape.is_queued & !is_known & grid::block_index().is_multiple_of(shape.parts) {
                let threads = (cluster::thread_index(), cluster::thread_count());
                podium.close(
                    line.len().min(self.k),
                    self.lines.count(shape.form),
                    threads,
                );
            }
            if is_known | (row.winners > 0) {
                method.settle(arrival, (row, podium), shape);
            } else {
                cluster::wait(arrival);
            }
        }
    }
}
