//! Finds races in a stretch of memory, where each cell remembers who accessed it when.
//!
//! Barriers hold nested sets of threads. So where only they order accesses, two of each class are
//! enough: the last, and of those not ordered before it, the one farthest from it. Whoever is
//! ordered after both is ordered after all. Other programs also keep a crowd of further reads.

use super::{Footprint, Request};
use crate::{
    decode::Code,
    lanes::Lanes,
    order::{Order, Record, Time, Times},
};
use std::collections::VecDeque;
use warpkit_ir::WARP;

/// The most reads of one cell, each by a warp, that a crowd holds.
const CROWD: usize = 64;

/// An access by `lane` that nothing orders after `earlier`.
pub struct Race {
    pub lane: usize,
    pub earlier: Record,
    pub conflict: Conflict,
}

/// What the earlier access of a race is.
#[derive(Clone, Copy)]
pub enum Conflict {
    Access(Class),
    /// A copy that is still under way.
    Copy,
}

/// Accesses that conflict with the same others.
#[derive(Clone, Copy, PartialEq)]
pub struct Class {
    pub writes: bool,
    pub is_atomic: bool,
    /// Whether it is an atomic whose scope leaves out some threads that can reach the memory.
    is_narrow: bool,
}

impl Class {
    const COUNT: usize = 6;
    const READ: Self = Self::from_index(0);

    fn of(request: &Request, code: &Code) -> Self {
        let (writes, is_atomic) = (request.kind.writes(), request.kind.is_atomic());
        let is_narrow = is_atomic
            && code.steps[request.step]
                .atomicity()
                .is_some_and(|it| it.is_narrow);
        Self {
            writes,
            is_atomic,
            is_narrow,
        }
    }

    const fn from_index(index: usize) -> Self {
        Self {
            writes: index % 2 == 1,
            is_atomic: index >= 2,
            is_narrow: index >= 4,
        }
    }

    fn index(self) -> usize {
        usize::from(self.writes) + 2 * (usize::from(self.is_atomic) + usize::from(self.is_narrow))
    }
}

/// What a warp knows as it makes a request.
pub struct Viewpoint<'a> {
    pub code: &'a Code,
    pub order: &'a Order,
    pub times: &'a Times,
    /// It knows every access to this memory before this time.
    pub settled: Time,
}

impl Viewpoint<'_> {
    #[inline(always)]
    fn is_unordered(&self, thread: usize, record: Record) -> bool {
        record.is_since(self.settled) && !self.order.knows(thread, record, self.times)
    }

    /// Whether the scope of either of two atomics leaves out the other's thread.
    fn is_out_of_scope(&self, step: usize, record: Record) -> bool {
        let needed = self.order.scope_towards(self.times.block_of(record));
        let scopes = [step, record.step()].map(|step| self.code.steps[step].atomicity());
        scopes.iter().flatten().any(|it| it.scope < needed)
    }
}

/// A value for each cell, allocated on first use.
#[derive(Default)]
struct Table<T> {
    cells: Vec<T>,
    /// Nothing in it is later. Most tables hold nothing recent, and so are skipped.
    newest: Time,
}

impl<T: Clone + Default> Table<T> {
    #[inline(always)]
    fn open(&mut self, cells: usize, now: Time) -> &mut [T] {
        if self.cells.is_empty() {
            self.cells = vec![T::default(); cells];
        }
        self.newest = self.newest.max(now);
        &mut self.cells
    }

    fn split(&mut self, parts: usize) {
        let copies = |cell| std::iter::repeat_n(cell, parts);
        self.cells = self.cells.drain(..).flat_map(copies).collect();
    }
}

/// The copies under way that touch a cell: several that read it, or one that writes it.
#[derive(Clone, Copy, Default)]
struct Hold {
    copies: u32,
    writes: bool,
    last: Record,
}

/// The recent accesses to a stretch of memory.
#[derive(Default)]
pub struct Shadow {
    cells: usize,
    cell_log2: u32,
    /// A bit for each class that has any records.
    classes: u32,
    /// For each class, the last access to a cell, and the witness that is not ordered before it.
    tables: [[Table<Record>; 2]; Class::COUNT],
    /// Plain reads that neither table has room for, each by some lanes of a warp.
    crowds: Table<VecDeque<(Record, Lanes)>>,
    holds: Table<Hold>,
    /// The sum of their copies.
    held: usize,
}

impl Shadow {
    /// For `bytes` bytes, whose accesses are aligned to `grain` until it is [refined](Self::refine).
    pub fn new(bytes: usize, grain: usize) -> Self {
        Self {
            cells: bytes.div_ceil(grain),
            cell_log2: grain.ilog2(),
            ..Self::default()
        }
    }

    pub fn cell_log2(&self) -> u32 {
        self.cell_log2
    }

    /// Prepares for accesses of `grain` bytes.
    #[inline(always)]
    pub fn refine(&mut self, grain: usize) {
        if grain >> self.cell_log2 == 0 {
            self.split_cells((1 << self.cell_log2) / grain);
        }
    }

    #[cold]
    fn split_cells(&mut self, parts: usize) {
        self.cells *= parts;
        self.held *= parts;
        self.cell_log2 -= parts.ilog2();
        self.tables
            .iter_mut()
            .flatten()
            .for_each(|table| table.split(parts));
        self.crowds.split(parts);
        self.holds.split(parts);
    }

    /// Checks and records an access.
    #[inline(always)]
    pub fn access(
        &mut self,
        request: &Request,
        footprint: &Footprint,
        view: &Viewpoint,
    ) -> Result<(), Race> {
        let class = Class::of(request, view.code);
        // Within a class only plain writes, which recording checks, and narrow atomics conflict.
        let others = self.classes & !(u32::from(!class.is_narrow) << class.index());
        if others != 0 || self.held > 0 {
            self.check_classes(Lanes(others), request, footprint, view)?;
        }
        self.record(class, request, footprint, view)
    }

    /// Checks an access, and does not record it.
    pub fn check(
        &self,
        request: &Request,
        footprint: &Footprint,
        view: &Viewpoint,
    ) -> Result<(), Race> {
        self.check_classes(Lanes(self.classes), request, footprint, view)
    }

    fn check_classes(
        &self,
        classes: Lanes,
        request: &Request,
        footprint: &Footprint,
        view: &Viewpoint,
    ) -> Result<(), Race> {
        let class = Class::of(request, view.code);
        let is_held = |_, cell: usize| {
            let hold = self.holds.cells[cell];
            hold.copies > 0 && (hold.writes || class.writes)
        };
        if self.held > 0
            && let Some((lane, cell)) = footprint.search(is_held)
        {
            return Err(Race {
                lane,
                earlier: self.holds.cells[cell].last,
                conflict: Conflict::Copy,
            });
        }
        for other in classes
            .map(Class::from_index)
            .filter(|other| class.writes || other.writes)
        {
            let is_unordered =
                |lane, record| view.is_unordered(request.threads.index(lane), record);
            if !(class.is_atomic && other.is_atomic) {
                self.search_class(other, footprint, view.settled, is_unordered)?;
            } else if class.is_narrow || other.is_narrow {
                self.search_class(other, footprint, view.settled, |lane, record| {
                    is_unordered(lane, record) && view.is_out_of_scope(request.step, record)
                })?;
            }
        }
        Ok(())
    }

    /// Fails with an access since `since`, of a class that is `wanted`, that passes `test`.
    pub fn search(
        &self,
        footprint: &Footprint,
        since: Time,
        wanted: impl Fn(Class) -> bool,
        test: impl Fn(Record) -> bool,
    ) -> Result<(), Race> {
        let mut classes = Lanes(self.classes)
            .map(Class::from_index)
            .filter(|&it| wanted(it));
        classes.try_for_each(|class| {
            self.search_class(class, footprint, since, |_, record| {
                record.is_since(since) && test(record)
            })
        })
    }

    #[inline(always)]
    fn search_class(
        &self,
        class: Class,
        footprint: &Footprint,
        since: Time,
        test: impl Fn(usize, Record) -> bool,
    ) -> Result<(), Race> {
        let race = |lane, earlier| {
            Err(Race {
                lane,
                earlier,
                conflict: Conflict::Access(class),
            })
        };
        for table in self.tables[class.index()]
            .iter()
            .filter(|it| it.newest >= since)
        {
            if let Some((lane, cell)) = footprint.search(
                #[inline(always)]
                |lane, cell| test(lane, table.cells[cell]),
            ) {
                return race(lane, table.cells[cell]);
            }
        }
        if class == Class::READ && self.crowds.newest >= since {
            let find = |lane, cell: usize| {
                let crowd = self.crowds.cells[cell]
                    .iter()
                    .filter(|it| it.0.is_since(since));
                crowd
                    .flat_map(|&(read, lanes)| lanes.map(move |it| read.in_lane(it)))
                    .find(|&read| test(lane, read))
            };
            if let Some((lane, cell)) = footprint.search(|lane, cell| find(lane, cell).is_some())
                && let Some(read) = find(lane, cell)
            {
                return race(lane, read);
            }
        }
        Ok(())
    }

    /// Also finds races between plain writes, among them those of the request's own lanes.
    #[inline(always)]
    fn record(
        &mut self,
        class: Class,
        request: &Request,
        footprint: &Footprint,
        view: &Viewpoint,
    ) -> Result<(), Race> {
        let now = view.order.now();
        self.classes |= 1 << class.index();
        let [last, witnesses] = &mut self.tables[class.index()];
        let last = last.open(self.cells, now);
        let keeps_crowd = class == Class::READ && view.code.has_releases;
        for part in 0..footprint.parts {
            for lane in footprint.lanes {
                let (thread, cell) = (request.threads.index(lane), footprint.cell(lane, part));
                let earlier =
                    std::mem::replace(&mut last[cell], Record::new(now, thread, request.step));
                if !view.is_unordered(thread, earlier) {
                    continue;
                }
                if class.writes && !class.is_atomic {
                    return Err(Race {
                        lane,
                        earlier,
                        conflict: Conflict::Access(class),
                    });
                }
                let witness = &mut witnesses.open(self.cells, now.max(earlier.time()))[cell];
                if !view.is_unordered(thread, *witness) {
                    *witness = earlier;
                    continue;
                }
                let distance = |record| view.order.distance(thread, record, view.times);
                let spare = match distance(earlier) > distance(*witness) {
                    true => std::mem::replace(witness, earlier),
                    false => earlier,
                };
                if keeps_crowd {
                    join_crowd(
                        &mut self.crowds.open(self.cells, spare.time())[cell],
                        spare,
                        view.settled,
                    );
                }
            }
        }
        Ok(())
    }

    /// Notes that a copy has started, so that the cells are out of bounds for conflicting accesses.
    pub fn hold(&mut self, request: &Request, footprint: &Footprint, now: Time) {
        let (holds, writes) = (self.holds.open(self.cells, now), request.kind.writes());
        footprint.each(|lane, cell| {
            let last = Record::new(now, request.threads.index(lane), request.step);
            holds[cell] = Hold {
                copies: holds[cell].copies + 1,
                writes,
                last,
            };
            self.held += 1;
        });
    }

    /// Undoes [`Self::hold`].
    pub fn let_go(&mut self, footprint: &Footprint) {
        footprint.each(|_, cell| {
            self.holds.cells[cell].copies -= 1;
            self.held -= 1;
        });
    }
}

fn join_crowd(crowd: &mut VecDeque<(Record, Lanes)>, read: Record, settled: Time) {
    let (warp, lane) = (read.in_lane(0), Lanes::only(read.thread() % WARP));
    if let Some((_, lanes)) = crowd.iter_mut().rfind(|it| it.0 == warp) {
        return *lanes |= lane;
    }
    crowd.retain(|it| it.0.is_since(settled));
    if crowd.len() == CROWD {
        crowd.pop_front();
    }
    crowd.push_back((warp, lane));
}
