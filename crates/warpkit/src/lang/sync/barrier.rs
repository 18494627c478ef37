//! A block's split barrier.
//!
//! Even and odd phases have a gate each. A thread has always waited for the previous phase of the
//! gate at which it arrives next, so one that ends can arrive there at once, and leave a note for the
//! others. It never waits, which would hang if they stood at a block barrier.

use super::{
    bulk::CopyBarrier,
    ending::{Lasting, at_thread_end},
};
use crate::{
    Value, device,
    lang::{Atomic, Ptr, hardware::*, only_in_a_kernel},
};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A barrier whose arrival and wait are separate, so that a thread can do other work in between. It
/// joins all threads of a block or only some, and serves any number of phases.
///
/// A phase ends when each member has arrived once. What a member wrote before it arrived, the others
/// see after they have waited. If a member returns or fails a check instead of arriving, those that
/// wait for it fail. On Hopper, this is a barrier of the hardware; other GPUs count in shared memory.
///
/// ```
/// use warpkit::{prelude::*, sync::Barrier};
///
/// #[kernel]
/// fn rotate(items: &mut [u32]) {
///     let (me, slots) = (block::thread_index(), block::shared::<u32>(block::thread_count()));
///     let barrier = Barrier::new();
///     for _ in 0..2 {
///         slots[me] = items[me];
///         let arrival = barrier.arrive();
///         let neighbour = (me + 1) % slots.len(); // needs nothing from the others
///         barrier.wait(arrival);
///         items[me] = slots[neighbour];
///         barrier.arrive_and_wait();
///     }
/// }
///
/// let mut items = Device::auto()?.upload(&[1, 2, 3, 4, 5])?;
/// rotate(&mut items).threads(5).launch()?;
/// assert_eq!(items.to_vec()?, [3, 4, 5, 1, 2]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Value)]
pub struct Barrier {
    /// Without Hopper, each is a counter that an arrival raises by two.
    gates: Ptr<CopyBarrier>,
    /// For each gate, the phase in which a member ended, or else a number of the other parity.
    broken: Ptr<Atomic<u32>>,
    /// How many members there are, or zero in a thread that is not one.
    members: Lasting,
    /// The phases in which this thread has arrived, and those for which it has waited.
    arrived: Lasting,
    waited: Lasting,
}

/// A thread's arrival in one phase of a [`Barrier`], which lets it wait for that phase.
#[derive(Value)]
#[must_use = "pass it to `Barrier::wait`, or ignore it with `_ =` to go on without waiting"]
pub struct Arrival {
    barrier: u32,
    phase: u32,
}

#[device]
impl Barrier {
    /// A barrier for all threads of the block, which must all reach this call. Each call in the
    /// source has shared memory of its own. See [`Barrier`] for an example.
    #[track_caller]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self::among(true)
    }

    /// A barrier for the threads in which `is_member` holds, however many they are. All threads of
    /// the block must reach this call, but only members may use the result.
    ///
    /// ```
    /// use warpkit::{prelude::*, sync::Barrier};
    ///
    /// #[kernel]
    /// fn hand_over(out: &mut [u32]) {
    ///     let (me, letter) = (block::thread_index(), block::shared::<u32>(1));
    ///     let barrier = Barrier::among(me == 0 || me == 40);
    ///     if me == 0 {
    ///         letter[0] = 7;
    ///         _ = barrier.arrive();
    ///     } else if me == 40 {
    ///         barrier.arrive_and_wait();
    ///         out[0] = letter[0];
    ///     }
    /// }
    ///
    /// let mut out = Device::auto()?.zeros(1)?;
    /// hand_over(&mut out).threads(64).launch()?;
    /// assert_eq!(out.to_vec()?, [7]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[track_caller]
    pub fn among(is_member: bool) -> Self {
        let barrier = Self {
            gates: shared_ptr(2),
            broken: shared_ptr(2),
            members: Lasting::new(),
            arrived: Lasting::new(),
            waited: Lasting::new(),
        };
        leave_at_end(barrier);
        // In a loop, this call has made a barrier before, in the same memory.
        barrier.leave();
        let (members, is_made) = (count_votes(is_member), Lasting::new());
        if thread_index() == 0 {
            barrier.reset(members.max(1), is_made.is_set());
            is_made.set(1);
        }
        assert!(
            count_votes(thread_index() == 0) == 1,
            "a thread ended before the barrier was made"
        );
        barrier.members.set(if is_member { members } else { 0 });
        barrier.arrived.set(0);
        barrier.waited.set(0);
        barrier
    }

    /// Counts this thread in the current phase, and goes on. If it has not waited for its previous
    /// phase, it does that first. See [`Barrier`] for an example.
    #[track_caller]
    pub fn arrive(&self) -> Arrival {
        assert!(
            self.members.is_set(),
            "this thread is not a member of the barrier"
        );
        self.catch_up();
        let phase = self.arrived.get();
        self.signal(phase);
        self.arrived.set(phase.wrapping_add(1));
        Arrival {
            barrier: self.identity(),
            phase,
        }
    }

    /// Waits until all members have arrived in the phase of `arrival`. See [`Barrier`] for an example.
    #[track_caller]
    pub fn wait(&self, arrival: Arrival) {
        assert!(
            arrival.barrier == self.identity(),
            "this arrival belongs to another barrier"
        );
        if arrival.phase == self.waited.get() {
            self.catch_up();
        }
    }

    /// Arrives, and waits for that phase. See [`Barrier`] for an example.
    #[track_caller]
    pub fn arrive_and_wait(&self) {
        self.wait(self.arrive());
    }

    fn identity(self) -> u32 {
        super::copy::low_address(self.gates)
    }

    fn gate<'a>(self, phase: u32) -> &'a CopyBarrier {
        // SAFETY: there are two.
        unsafe { self.gates.get((phase % 2) as usize) }
    }

    fn counter<'a>(self, phase: u32) -> &'a Atomic<u32> {
        // SAFETY: both lie within the gates, which are not barriers where counters are used.
        unsafe { self.gates.cast().get((phase % 2) as usize) }
    }

    fn note<'a>(self, phase: u32) -> &'a Atomic<u32> {
        // SAFETY: there are two.
        unsafe { self.broken.get((phase % 2) as usize) }
    }

    /// One thread calls this, between two block barriers.
    #[track_caller]
    fn reset(self, members: u32, was_made: bool) {
        #[unroll]
        for phase in 0..2 {
            self.note(phase).store(phase + 1, Relaxed);
            if !has_hopper() {
                self.counter(phase).store(0, Relaxed);
                continue;
            }
            // SAFETY: the block barriers order this after all uses, and before the next.
            unsafe {
                if was_made {
                    self.gate(phase).invalidate();
                }
                self.gate(phase).init(members);
            }
        }
    }

    #[track_caller]
    fn signal(self, phase: u32) {
        if has_hopper() {
            // SAFETY: a member arrives once in a phase, and has waited for this gate's previous one.
            unsafe { self.gate(phase).arrive() };
        } else {
            self.counter(phase).fetch_add(2, Release);
        }
    }

    /// Waits for the phase of this thread's last arrival, unless it has done so.
    #[track_caller]
    fn catch_up(self) {
        let phase = self.waited.get();
        if phase == self.arrived.get() {
            return;
        }
        if has_hopper() {
            // SAFETY: the gate's next phase needs this thread's arrival.
            unsafe { self.gate(phase).wait(phase / 2) };
        } else {
            // Counting by twos keeps the goal right when the phase wraps.
            let goal = (phase | 1).wrapping_add(1).wrapping_mul(self.members.get());
            while (self.counter(phase).load(Acquire).wrapping_sub(goal) as i32) < 0 {}
        }
        self.waited.set(self.arrived.get());
        assert!(
            self.note(phase).load(Relaxed) != phase,
            "a member of the barrier ended without arriving"
        );
    }

    /// Lets the others pass the next phase, and tells them that it is the last.
    fn leave(self) {
        if self.members.is_set() {
            let phase = self.arrived.get();
            self.note(phase).store(phase, Relaxed);
            self.signal(phase);
            self.members.set(0);
        }
    }
}

fn leave_at_end(_: Barrier) {
    only_in_a_kernel()
}

twins! {
    fn leave_at_end[](barrier: Barrier) -> () {
        at_thread_end(Barrier::__device_fn_leave, barrier)
    }
}
