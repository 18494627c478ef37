//! Moving tiles through shared memory, and asking for memory ahead of its use.

use super::{Layout, Tile, table::Table};
use crate::{
    Value, device,
    lang::hardware::scratch,
    sync::copy::{self, room_for, shift_for},
    warp::example::example,
};

/// Starts to bring `items` into the L2 cache, and goes on. It changes no result. The block's threads
/// share the work, so all should make the same call; none waits for another.
#[doc = example!(2 threads, "[1, 2, 3, 4]" => "u32" "[4, 6]": "let me = block::thread_index();", "block::prefetch(&input[2..]);", "out[me] = input[me];", "out[me] += input[me + 2];")]
#[device]
#[track_caller]
pub fn prefetch<T: Value>(items: &[T]) {
    copy::prefetch(items);
}

#[device]
impl Layout {
    /// As [`load`](Self::load), through shared memory, so that global memory is read in whole lines
    /// whatever the layout and the alignment. Hopper uses a bulk copy, and Ampere asynchronous ones.
    ///
    /// It holds a barrier. `from` should not be memory that this launch has written: the tile may
    /// then get older values.
    #[doc = example!(2 threads, "[1, 2, 3, 4, 5, 6, 7]" => "u32" "[2, 3, 4, 5, 6, 7]": "let tile = block::Layout::blocked(3).load_staged(&input[1..]);", "tile.store(out);")]
    #[track_caller]
    pub fn load_staged<T: Value>(self, from: &[T]) -> Tile<T> {
        self.check();
        if !self.team.is_block {
            return self.coalesced().load(from).rearrange(self);
        }
        let room = scratch(room_for::<T>(self.capacity()));
        // SAFETY: the room has just been borrowed, and holds a full tile.
        self.load(unsafe { copy::load(room, &from[..from.len().min(self.capacity())]) })
    }

    /// Groups of lanes cannot share a copy, so each reads and writes in this layout.
    fn coalesced(self) -> Self {
        Self::warp_striped(self.per_thread()).for_team(self.team)
    }
}

#[device]
impl<T: Value> Tile<T> {
    /// As [`store`](Self::store), through shared memory, so that global memory is written in whole
    /// lines whatever the layout and the alignment. Hopper uses a bulk copy.
    ///
    /// It holds a barrier. Any thread may write any item, so other uses of `to` need a barrier between
    /// them and this.
    #[doc = example!(2 threads, "[1, 2, 3, 4, 5]" => "u32" "[0, 1, 2, 3, 4, 5, 0]": "let tile = block::Layout::blocked(3).load(input);", "tile.store_staged(&mut out[1..]);")]
    #[track_caller]
    pub fn store_staged(self, to: &mut [T]) {
        let layout = self.layout();
        if !layout.team.is_block {
            return self.rearrange(layout.coalesced()).store(to);
        }
        assert!(self.len() <= to.len(), "the output is too short");
        let (to, room) = (
            &mut to[..self.len()],
            scratch::<u8>(room_for::<T>(layout.capacity())),
        );
        // SAFETY: the room has just been borrowed, and holds a full tile after any shift.
        unsafe {
            let table = Table::over(room.add(shift_for(&to[..]) as usize).cast());
            table.write(layout, self.len() as u32, self.items());
            copy::store(to, room);
        }
    }
}
