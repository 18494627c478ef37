//! Which thread holds which position of a tile.

use super::{
    team::{BLOCK, Team, vector_width},
    thread_count,
};
use crate::{
    Value, device,
    lang::raw::*,
    warp::{self, Group, example::example},
};

/// How many items each thread holds in a [`Tile`](super::Tile), and which positions those are.
///
/// It must be a constant: make it from constants, or pass it as a `#[constant]` parameter. Results
/// depend on positions alone, so a layout changes only the speed.
///
/// | Layout | Suits |
/// |---|---|
/// | [`blocked`](Self::blocked) | sorts, scans and neighbours; loads and stores of up to 32 bytes a thread |
/// | [`vectorized`](Self::vectorized) | loads, stores, reductions and scans of any size |
/// | [`striped`](Self::striped), [`warp_striped`](Self::warp_striped) | memory that does not start on a multiple of 16 bytes |
///
/// An operation that needs another layout goes through shared memory to it and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub struct Layout {
    pub(super) team: Team,
    per_thread: usize,
    /// The consecutive items in each of a thread's runs.
    pub(super) width: usize,
    /// Whether a row of runs goes across one warp, and not the whole team.
    pub(super) rows_in_warps: bool,
}

#[device]
impl Layout {
    /// Each thread has consecutive items.
    #[doc = example!(2 threads, "[10, 11, 12, 13, 14, 15, 16, 17]" => "[u32; 4]" "[[10, 11, 12, 13], [14, 15, 16, 17]]": "let tile = block::Layout::blocked(4).load(input);", "let mine = tile.items();", "out[block::thread_index()] = [mine[0], mine[1], mine[2], mine[3]];")]
    pub fn blocked(per_thread: usize) -> Self {
        Self::rows(per_thread, per_thread)
    }

    /// Consecutive threads have consecutive items.
    #[doc = example!(2 threads, "[10, 11, 12, 13, 14, 15, 16, 17]" => "[u32; 4]" "[[10, 12, 14, 16], [11, 13, 15, 17]]": "let tile = block::Layout::striped(4).load(input);", "let mine = tile.items();", "out[block::thread_index()] = [mine[0], mine[1], mine[2], mine[3]];")]
    pub fn striped(per_thread: usize) -> Self {
        Self {
            rows_in_warps: per_thread == 1,
            ..Self::rows(per_thread, 1)
        }
    }

    /// Each warp has consecutive items, which are striped over its lanes.
    #[doc = example!(64 threads, "Vec::from_iter(0..128)" => "(u32, u32)" "[(64, 96)]": "let tile = block::Layout::warp_striped(2).load(input);", "if block::thread_index() == 32 {", "    out[0] = (tile.items()[0], tile.items()[1]);", "}")]
    pub fn warp_striped(per_thread: usize) -> Self {
        Self::rows(per_thread, 1)
    }

    /// As [`warp_striped`](Self::warp_striped), in vectors of up to 16 bytes of `T`.
    #[doc = example!(2 threads, "[10, 11, 12, 13, 14, 15, 16, 17]" => "[u32; 4]" "[[10, 11, 14, 15], [12, 13, 16, 17]]": "let tile = block::Layout::vectorized::<u64>(4).load(input);", "let mine = tile.items();", "out[block::thread_index()] = [mine[0], mine[1], mine[2], mine[3]];")]
    pub fn vectorized<T: Value>(per_thread: usize) -> Self {
        Self::rows(per_thread, vector_width::<T>(per_thread.max(1)))
    }

    /// Gives each group of lanes a tile of its own, in place of one for the block. The block's size
    /// must be a multiple of the group's.
    #[doc = example!(4 threads, "[4, 3, 2, 1, 8, 7, 6, 5]" => "u32" "[1, 2, 3, 4, 5, 6, 7, 8]": "let group = warp::Group::new(2);", "let start = 4 * group.index();", "let mut tile = block::Layout::blocked(2).within(group).load(&input[start..]);", "tile.sort();", "tile.store(&mut out[start..]);")]
    pub fn within(self, group: Group) -> Self {
        self.for_team(Team {
            lanes: group,
            is_block: false,
        })
    }

    /// The items that each thread has room for.
    #[doc = example!(1 threads, "[]" => "usize" "[8]": "out[0] = input.len() + block::Layout::striped(8).per_thread();")]
    pub fn per_thread(self) -> usize {
        self.per_thread
    }

    /// The items that a tile has room for. Only a kernel can ask.
    #[doc = example!(3 threads, "[0; 30]" => "usize" "[2]": "if block::thread_index() == 0 {", "    out[0] = input.len().div_ceil(block::Layout::blocked(8).capacity());", "}")]
    pub fn capacity(self) -> usize {
        self.team.size() * self.per_thread
    }

    /// The position in the tile of this thread's item `at`. Only a kernel can ask.
    #[doc = example!(2 threads, "[5, 6, 7, 8]" => "u32" "[7, 8]": "out[block::thread_index()] = input[block::Layout::striped(2).position(1)];")]
    pub fn position(self, at: usize) -> usize {
        self.first() as usize + self.step(at)
    }

    /// Rows of runs of `width` items, consecutive in each warp.
    pub(crate) fn rows(per_thread: usize, width: usize) -> Self {
        Self {
            team: BLOCK,
            per_thread,
            width,
            rows_in_warps: true,
        }
    }

    pub(super) fn for_team(self, team: Team) -> Self {
        Self { team, ..self }
    }

    pub(super) fn to_blocked(self) -> Self {
        Self::blocked(self.per_thread).for_team(self.team)
    }

    pub(super) fn is_blocked(self) -> bool {
        (self.width == self.per_thread) | (self.team.size() == 1)
    }

    /// Whether each thread has the same positions in both.
    pub(super) fn is_same(self, other: Self) -> bool {
        let same_rows = (self.rows_in_warps == other.rows_in_warps) | (self.team.warp_count() == 1);
        (self.per_thread == other.per_thread) & (self.width == other.width) & same_rows
    }

    /// Whether each warp has the same positions in both.
    pub(super) fn has_same_warps(self, other: Self) -> bool {
        self.rows_in_warps & other.rows_in_warps & (self.per_thread == other.per_thread)
    }

    /// The position of this thread's first item.
    pub(crate) fn first(self) -> u32 {
        let (team, width) = (self.team, self.width as u32);
        if self.is_blocked() | !self.rows_in_warps {
            return team.rank() as u32 * width;
        }
        let warp_items = (team.lanes.size() * self.per_thread) as u32;
        team.warp_index() as u32 * warp_items + team.lanes.lane() as u32 * width
    }

    /// How far item `at` lies after the first. A constant, unless the block ends in a short warp.
    pub(crate) fn step(self, at: usize) -> usize {
        let threads = select(
            self.rows_in_warps,
            self.team.lanes.lane_count(),
            self.team.size(),
        );
        at / self.width * self.width * threads + at % self.width
    }

    /// Whether this thread's item `at` is among the first `len`.
    pub(crate) fn has(self, at: usize, len: u32) -> bool {
        // One subtraction serves all of a thread's items.
        let ahead = len.wrapping_sub(self.first()) as i32;
        surely(len as usize >= self.capacity()) | ((self.step(at) as i32) < ahead)
    }

    #[track_caller]
    pub(super) fn check_same_threads(self, other: Self) {
        other.check();
        require(
            (self.team.is_block == other.team.is_block) & (self.team.size() == other.team.size()),
            b"both layouts must be for the block, or within groups of one size",
        );
    }

    #[track_caller]
    pub(super) fn check(self) {
        require(
            (self.width > 0) & (self.per_thread > 0) & self.per_thread.is_multiple_of(self.width),
            b"a layout must be a constant, with at least one item for each thread",
        );
        let lanes = Group::new(self.team.lanes.size());
        require(
            select(
                self.team.is_block,
                lanes.size() == warp::SIZE,
                thread_count().is_multiple_of(lanes.size()),
            ),
            b"for a tile within a group, the block's size must be a multiple of the group's",
        );
    }
}
