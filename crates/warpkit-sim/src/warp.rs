//! Where a warp's lanes stand, and which of them run next.
//!
//! Lanes at the same step form a group. The group at the lowest step runs first, which makes
//! diverged lanes meet again. Alone, that rule would let a loop starve the lanes it waits for. So
//! once the warp has looped for long enough, each group rests after one more lap until all have run.

use crate::lanes::Lanes;

/// Laps that a warp runs before its other lanes get a turn.
const PATIENCE: u32 = 4096;

/// A lap that polled memory counts as this many, since it is likely a wait.
const POLLING_LAP: u32 = 64;

/// What a group is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Nothing,
    /// The other lanes of its groups of this many.
    Warp(u8),
    Block,
    /// The end of a split barrier's phase.
    Phase,
    Cluster,
}

impl Wait {
    /// What the instruction at which they wait is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "instruction",
            Self::Warp(_) => "warp instruction",
            Self::Block => "block barrier",
            Self::Phase => "split barrier",
            Self::Cluster => "cluster barrier",
        }
    }
}

/// Lanes that stand at the same step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Group {
    pub step: usize,
    pub lanes: Lanes,
    pub wait: Wait,
}

/// The control state of one warp.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warp {
    /// In order of step. The group that is running is not among them.
    groups: Vec<Group>,
    /// The lanes that exist and have not ended.
    living: Lanes,
    resting: Lanes,
    laps: u32,
    polled_this_lap: bool,
    /// The step that last polled memory.
    pub last_poll: Option<usize>,
    /// The lanes whose vote holds at the block barrier that they wait at.
    pub votes: Lanes,
    /// The lanes that have arrived in the current phase of the cluster's barrier.
    pub arrived: Lanes,
    /// The lanes that arrived in its last phase, and have yet to wait.
    pub cleared: Lanes,
}

impl Warp {
    /// Puts `lanes` at the start of the program.
    pub fn start(&mut self, lanes: Lanes) {
        let mut groups = std::mem::take(&mut self.groups);
        groups.clear();
        *self = Self {
            groups,
            living: lanes,
            ..Self::default()
        };
        self.park(0, lanes, Wait::Nothing);
    }

    pub fn living(&self) -> Lanes {
        self.living
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub fn can_run(&self) -> bool {
        self.groups
            .iter()
            .any(|group| !self.ready(group).is_empty())
    }

    /// Those of `lanes` whose group of `width` has no other living lane.
    pub fn complete(&self, lanes: Lanes, width: u8) -> Lanes {
        lanes.without_groups_of(self.living - lanes, width.into())
    }

    fn ready(&self, group: &Group) -> Lanes {
        match group.wait {
            Wait::Nothing => group.lanes,
            Wait::Warp(width) => self.complete(group.lanes, width),
            Wait::Block | Wait::Phase | Wait::Cluster => Lanes::NONE,
        }
    }

    fn first_due(&self) -> Option<usize> {
        let is_due = |group: &Group| !(self.ready(group) - self.resting).is_empty();
        self.groups.iter().position(is_due)
    }

    /// Takes out the group that runs next. With `None`, every lane has had its turn or must wait.
    pub fn take_next(&mut self) -> Option<Group> {
        let due = self.first_due();
        if due.is_none() {
            (self.resting, self.laps) = (Lanes::NONE, 0);
        }
        Some(self.groups.remove(due?))
    }

    /// The step of the group that would run next. The running one should not pass it.
    pub fn rival_step(&self) -> usize {
        let due = self.first_due();
        due.map_or(usize::MAX, |due| self.groups[due].step)
    }

    /// Leaves `lanes` at `step`, where they join any others.
    pub fn park(&mut self, step: usize, lanes: Lanes, wait: Wait) {
        let at = self.groups.partition_point(|group| group.step < step);
        match self.groups.get_mut(at) {
            Some(group) if group.step == step => {
                group.lanes |= lanes;
                // Lanes that have yet to try the step make all of them try it again.
                if group.wait != wait {
                    group.wait = Wait::Nothing;
                }
            }
            _ => self.groups.insert(at, Group { step, lanes, wait }),
        }
    }

    pub fn end(&mut self, lanes: Lanes) {
        self.living = self.living - lanes;
    }

    /// Lets the groups that wait for `wait` go on, `skip` steps further.
    pub fn wake(&mut self, wait: Wait, skip: usize) {
        for group in self.groups.iter_mut().filter(|group| group.wait == wait) {
            group.wait = Wait::Nothing;
            group.step += skip;
        }
    }

    /// Notes an atomic access that changed nothing.
    pub fn note_poll(&mut self, step: usize) {
        self.polled_this_lap = true;
        self.last_poll = Some(step);
    }

    /// Notes that `lanes` jump backwards, and says who should run now.
    pub fn finish_lap(&mut self, lanes: Lanes) -> Lap {
        let polled = std::mem::take(&mut self.polled_this_lap);
        self.laps = PATIENCE.min(self.laps + if polled { POLLING_LAP } else { 1 });
        if self.laps == PATIENCE {
            self.resting |= lanes;
            Lap::YieldToLanes
        } else if polled {
            Lap::YieldToBlocks
        } else {
            Lap::GoOn
        }
    }

    /// Makes the next time slice give every ready lane one lap, whatever came before.
    pub fn demand_fair_turn(&mut self) {
        (self.resting, self.laps) = (Lanes::NONE, PATIENCE);
    }
}

/// What follows a jump backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lap {
    GoOn,
    YieldToLanes,
    YieldToBlocks,
}
