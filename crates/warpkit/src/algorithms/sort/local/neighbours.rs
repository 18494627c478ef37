//! Putting in order keys that are in their bins, by exchanges between neighbours.
//!
//! As many rounds as a bin has keys sort it. Each warp does that in registers, for a window of the
//! keys. A bin at a window's edge may be cut, so the windows overlap and their margins are dropped.

use crate::{
    Item, Value, block, device,
    lang::{
        Ptr,
        order::{greatest_key, precedes},
        raw::*,
    },
    warp::{self, network::order},
};

/// The fewest keys in a margin.
const MARGIN: usize = 14;

/// Always a constant.
#[derive(Clone, Copy, Value)]
pub(super) struct Windows {
    /// The consecutive keys in each lane, which is even.
    run: usize,
    /// The lanes in each margin.
    margin: usize,
}

#[device]
impl Windows {
    /// For a block with `per_thread` keys in each thread.
    pub fn new(per_thread: usize) -> Self {
        let mut windows = Self {
            run: 0,
            margin: warp::SIZE,
        };
        // With an odd number of vectors in each, the runs start in different banks.
        #[unroll]
        while windows.margin >= warp::SIZE / 2
            || windows.stride() < warp::SIZE * per_thread
            || windows.run.is_multiple_of(8)
        {
            let run = windows.run + select(windows.run < 16, 2, 4);
            windows = Self {
                run,
                margin: MARGIN.div_ceil(run),
            };
        }
        windows
    }

    /// A bin of this size that reaches past a margin lies wholly in the window.
    pub fn most_in_bin(self) -> u32 {
        (self.margin * self.run + 1) as u32
    }

    /// From the start of one window to that of the next.
    fn stride(self) -> usize {
        (warp::SIZE - 2 * self.margin) * self.run
    }

    /// Sorts `len` keys, and then their `origins`, in which no bin has more than `rounds`. It ends in
    /// a barrier.
    ///
    /// # Safety
    /// Both are shared memory with `len` items, aligned for vectors.
    pub unsafe fn settle<K: Item, O: Item>(
        self,
        keys: Ptr<K>,
        origins: Ptr<O>,
        len: u32,
        rounds: u32,
    ) {
        let (start, lane) = ((warp::index() * self.stride()) as u32, warp::lane());
        let first = start + (lane * self.run) as u32;
        let (keys, origins) = (keys.add(first as usize), origins.add(first as usize));
        let (own_keys, own_origins) = (
            registers(greatest_key(), self.run),
            registers(greatest_key(), self.run),
        );
        let (is_whole, count) = (first + self.run as u32 <= len, len.saturating_sub(first));

        // SAFETY: the caller's promise, and a run starts on a multiple of its length.
        unsafe {
            if is_whole {
                keys.read_run(0, own_keys, true);
                origins.read_run(0, own_origins, true);
            } else if count > 0 {
                #[unroll]
                for at in 0..self.run {
                    if (at as u32) < count {
                        (own_keys[at], own_origins[at]) = (keys.read(at), origins.read(at));
                    }
                }
            }
            block::sync();
            if start < len {
                let entries = registers(zeroed(), self.run);
                #[unroll]
                for at in 0..self.run {
                    entries[at] = (own_keys[at], own_origins[at]);
                }
                for _ in 0..rounds.div_ceil(2) {
                    exchange_twice(entries);
                }
                #[unroll]
                for at in 0..self.run {
                    (own_keys[at], own_origins[at]) = entries[at];
                }

                let is_kept =
                    ((lane >= self.margin) | (start == 0)) & (lane < warp::SIZE - self.margin);
                if is_kept & is_whole {
                    keys.write_run(0, own_keys, true);
                    origins.write_run(0, own_origins, true);
                } else if is_kept & (count > 0) {
                    #[unroll]
                    for at in 0..self.run {
                        if (at as u32) < count {
                            keys.write(at, own_keys[at]);
                            origins.write(at, own_origins[at]);
                        }
                    }
                }
            }
        }
        block::sync();
    }
}

/// Each entry meets its neighbour on one side, and then on the other.
#[device]
fn exchange_twice<T: Value>(entries: &mut [T]) {
    let last = entries.len() - 1;
    #[unroll]
    for low in (0..last).step_by(2) {
        order(entries, low, low + 1);
    }
    let (before, after) = (
        warp::shuffle_up(entries[last], 1),
        warp::shuffle_down(entries[0], 1),
    );
    #[unroll]
    for low in (1..last).step_by(2) {
        order(entries, low, low + 1);
    }
    entries[0] = select(
        (warp::lane() > 0) & precedes(entries[0], before),
        before,
        entries[0],
    );
    entries[last] = select(
        (warp::lane() < warp::SIZE - 1) & precedes(after, entries[last]),
        after,
        entries[last],
    );
}
