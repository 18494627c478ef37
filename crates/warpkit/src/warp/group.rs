//! Which lanes work together, and how they vote and trade values.

use super::{SIZE, example::each_thread};
use crate::{
    Value, device,
    lang::{
        hardware::{self, thread_count, thread_index},
        order::{canonical, same_key},
        raw::*,
    },
};
use warpkit_ir::Shuffle;

/// A logical warp: this thread and its neighbours, in an aligned group of 1 to 32 lanes.
///
/// It has all the collectives of a [`warp`](super), with lanes counted from its own first. Only its
/// own lanes need to reach a call, so the groups of one warp can take different paths.
///
/// ```
/// use warpkit::prelude::*;
///
/// /// Sums each row of a jagged matrix, with four lanes to a row.
/// #[kernel]
/// fn row_sums(items: &[u32], offsets: &[usize], sums: &mut [u32]) {
///     let group = warp::Group::new(4);
///     let row = grid::thread_index() / group.size();
///     if row < sums.len() {
///         let mut mine = 0;
///         for at in (offsets[row] + group.lane()..offsets[row + 1]).step_by(group.size()) {
///             mine += items[at];
///         }
///         let total = group.sum(mine);
///         if group.lane() == 0 {
///             sums[row] = total;
///         }
///     }
/// }
///
/// let device = Device::auto()?;
/// let (items, offsets) = (device.upload(&[1; 12])?, device.upload(&[0, 9, 9, 12])?);
/// let mut sums = device.zeros(3)?;
/// row_sums(&items, &offsets, &mut sums).launch()?;
/// assert_eq!(sums.to_vec()?, [9, 0, 3]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub struct Group {
    size: usize,
}

pub(crate) const WARP: Group = Group { size: SIZE };

/// This thread's index in its warp.
#[doc = each_thread!("[0; 4]" => "usize" "[0, 1, 2, 3]": = "mine as usize + warp::lane()")]
#[device]
#[track_caller]
pub fn lane() -> usize {
    WARP.lane()
}

/// This warp's index in its block.
#[doc = each_thread!("[7; 4]" => "usize" "[7, 7, 7, 7]": = "mine as usize + warp::index()")]
#[device]
#[track_caller]
pub fn index() -> usize {
    WARP.index()
}

/// Waits for all lanes of the warp, and lets each see what the others have written.
#[doc = each_thread!("[1, 2, 3, 4]" => "u32" "[4, 3, 2, 1]": "let board = block::shared::<u32>(4);"; "board[me] = mine;"; "warp::sync();"; = "board[3 - me]")]
#[device]
#[track_caller]
pub fn sync() {
    WARP.sync()
}

/// Bit `i` is set if `vote` holds in lane `i`.
#[doc = each_thread!("[5, 0, 7, 9]" => "u32" "[0b1101; 4]": = "warp::ballot(mine > 0)")]
#[device]
#[track_caller]
pub fn ballot(vote: bool) -> u32 {
    WARP.ballot(vote)
}

/// Whether `vote` holds in some lane.
#[doc = each_thread!("[5, 0, 7, 9]" => "bool" "[true; 4]": = "warp::any(mine == 0)")]
#[device]
#[track_caller]
pub fn any(vote: bool) -> bool {
    WARP.any(vote)
}

/// Whether `vote` holds in every lane.
#[doc = each_thread!("[5, 0, 7, 9]" => "bool" "[false; 4]": = "warp::all(mine > 0)")]
#[device]
#[track_caller]
pub fn all(vote: bool) -> bool {
    WARP.all(vote)
}

/// Bit `i` is set if lane `i` has the same key as this lane.
#[doc = each_thread!("[5, 0, 5, 9]" => "u32" "[0b0101, 0b0010, 0b0101, 0b1000]": = "warp::match_any(mine)")]
#[device]
#[track_caller]
pub fn match_any<T: Value>(key: T) -> u32 {
    WARP.match_any(key)
}

/// As [`match_any`], among the first `valid` lanes. The others get zero.
#[doc = each_thread!("[5, 0, 5, 5]" => "u32" "[0b101, 0b010, 0b101, 0]": = "warp::match_any_partial(mine, 3)")]
#[device]
#[track_caller]
pub fn match_any_partial<T: Value>(key: T, valid: usize) -> u32 {
    WARP.match_any_partial(key, valid)
}

/// Whether all lanes have the same key.
#[doc = each_thread!("[5, 7, 1, 9]" => "bool" "[true; 4]": = "warp::match_all(mine % 2)")]
#[device]
#[track_caller]
pub fn match_all<T: Value>(key: T) -> bool {
    WARP.match_all(key)
}

/// The `value` of lane `from % 32`.
#[doc = each_thread!("[5, 6, 7, 8]" => "(u32, f64)" "[(7, 3.5); 4]": = "warp::shuffle((mine, mine as f64 / 2.0), 2)")]
#[device]
#[track_caller]
pub fn shuffle<T: Value>(value: T, from: usize) -> T {
    WARP.shuffle(value, from)
}

/// The `value` of the lane `by % 32` below, or this lane's own if there is none.
#[doc = each_thread!("[5, 6, 7, 8]" => "u32" "[5, 5, 6, 7]": = "warp::shuffle_up(mine, 1)")]
#[device]
#[track_caller]
pub fn shuffle_up<T: Value>(value: T, by: usize) -> T {
    WARP.shuffle_up(value, by)
}

/// The `value` of the lane `by % 32` above, or this lane's own if that would be past lane 31.
#[doc = each_thread!("[5, 6, 7, 8]" => "u32" "[6, 7, 8, 0]": "let next = warp::shuffle_down(mine, 1);"; = "if me < 3 { next } else { 0 }")]
#[device]
#[track_caller]
pub fn shuffle_down<T: Value>(value: T, by: usize) -> T {
    WARP.shuffle_down(value, by)
}

/// The `value` of lane `lane() ^ (mask % 32)`.
#[doc = each_thread!("[5, 6, 7, 8]" => "u32" "[6, 5, 8, 7]": = "warp::shuffle_xor(mine, 1)")]
#[device]
#[track_caller]
pub fn shuffle_xor<T: Value>(value: T, mask: usize) -> T {
    WARP.shuffle_xor(value, mask)
}

#[device]
impl Group {
    /// The group of `size` lanes, which must be a constant and a power of two, up to 32.
    #[track_caller]
    pub fn new(size: usize) -> Self {
        require(
            size.is_power_of_two() & (size <= SIZE),
            b"a group's size must be a constant: 1, 2, 4, 8, 16 or 32",
        );
        Self { size }
    }

    /// The lanes in a group. At the end of a block, some of them may not exist.
    pub fn size(self) -> usize {
        self.size
    }

    /// As [`warp::lane`](lane()), within the group.
    #[track_caller]
    pub fn lane(self) -> usize {
        thread_index() % self.size
    }

    /// As [`warp::index`](index()), within the group.
    #[track_caller]
    pub fn index(self) -> usize {
        thread_index() / self.size
    }

    /// As [`warp::sync`](sync()), within the group.
    #[track_caller]
    pub fn sync(self) {
        hardware::sync_lanes(self.size);
    }

    /// As [`warp::ballot`](ballot()), within the group.
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        hardware::ballot(vote, self.size)
    }

    /// As [`warp::any`](any()), within the group.
    #[track_caller]
    pub fn any(self, vote: bool) -> bool {
        self.ballot(vote) != 0
    }

    /// As [`warp::all`](all()), within the group.
    #[track_caller]
    pub fn all(self, vote: bool) -> bool {
        !self.any(!vote)
    }

    /// As [`warp::match_any`](match_any()), within the group.
    #[track_caller]
    pub fn match_any<T: Value>(self, key: T) -> u32 {
        let words = to_words(canonical(key));
        let mut peers = if words.is_empty() {
            self.ballot(true)
        } else {
            u32::MAX
        };
        #[unroll]
        for at in 0..words.len() {
            peers &= hardware::match_word(words[at], self.size);
        }
        peers
    }

    /// As [`warp::match_any_partial`](match_any_partial()), within the group.
    #[track_caller]
    pub fn match_any_partial<T: Value>(self, key: T, valid: usize) -> u32 {
        let has_key = self.lane() < valid;
        select(has_key, self.match_any(key) & self.ballot(has_key), 0)
    }

    /// As [`warp::match_all`](match_all()), within the group.
    #[track_caller]
    pub fn match_all<T: Value>(self, key: T) -> bool {
        self.all(same_key(key, self.shuffle(key, 0)))
    }

    /// As [`warp::shuffle`](shuffle()), within the group.
    #[track_caller]
    pub fn shuffle<T: Value>(self, value: T, from: usize) -> T {
        hardware::shuffle(Shuffle::Index, value, from as u32, self.size)
    }

    /// As [`warp::shuffle_up`](shuffle_up()), within the group.
    #[track_caller]
    pub fn shuffle_up<T: Value>(self, value: T, by: usize) -> T {
        hardware::shuffle(Shuffle::Up, value, by as u32, self.size)
    }

    /// As [`warp::shuffle_down`](shuffle_down()), within the group.
    #[track_caller]
    pub fn shuffle_down<T: Value>(self, value: T, by: usize) -> T {
        hardware::shuffle(Shuffle::Down, value, by as u32, self.size)
    }

    /// As [`warp::shuffle_xor`](shuffle_xor()), within the group.
    #[track_caller]
    pub fn shuffle_xor<T: Value>(self, value: T, mask: usize) -> T {
        hardware::shuffle(Shuffle::Xor, value, mask as u32, self.size)
    }

    /// Doublings from one lane to the group.
    pub(crate) fn levels(self) -> u32 {
        self.size.trailing_zeros()
    }

    /// Whether every group of the block has all its lanes. A constant.
    pub(crate) fn is_whole(self) -> bool {
        thread_count().is_multiple_of(self.size)
    }

    /// The lanes that this group has.
    pub(crate) fn lane_count(self) -> usize {
        if self.is_whole() {
            self.size
        } else {
            self.size.min(thread_count() - self.index() * self.size)
        }
    }
}
