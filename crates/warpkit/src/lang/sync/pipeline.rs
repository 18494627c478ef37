//! A queue of copies into shared memory.

use super::{
    bulk::{self, CopyBarrier, LINE, shared_lines},
    copy::{room_for, shift_for, slice_at, start_load, wait_for_batches},
    ending::{Lasting, at_thread_end},
};
use crate::{
    Item, Value, device,
    lang::{Ptr, hardware::*, only_in_a_kernel, raw::*},
};
use std::marker::PhantomData;

/// Slices on their way into a block's shared memory, so that the block works on one while the next
/// ones land.
///
/// [`push`](Self::push) starts a copy into a free *stage*, [`wait`](Self::wait) gives the oldest
/// stage, and [`release`](Self::release) frees it. All threads of the block must make the same calls
/// with the same arguments. Slices may have any alignment. Hopper brings them by bulk copies and Ampere
/// by asynchronous ones; older GPUs copy during `push`. A thread that returns or fails a check
/// first waits for the copies that it has started.
///
/// ```
/// use warpkit::{prelude::*, sync::Pipeline};
///
/// #[kernel]
/// fn total(input: &[u32], out: &mut [u32]) {
///     let mut pipeline = Pipeline::new(3, 256);
///     let (mut pushed, mut sum) = (0, 0);
///     while pushed < input.len() || !pipeline.is_empty() {
///         while pushed < input.len() && !pipeline.is_full() {
///             let end = input.len().min(pushed + 256);
///             pipeline.push(&input[pushed..end]);
///             pushed = end;
///         }
///         assert!(pipeline.len() <= 3);
///         let stage = pipeline.wait();
///         for at in (block::thread_index()..stage.len()).step_by(block::thread_count()) {
///             sum += stage[at];
///         }
///         pipeline.release();
///     }
///     let sum = block::sum(sum);
///     if block::thread_index() == 0 {
///         out[0] = sum;
///     }
/// }
///
/// let device = Device::auto()?;
/// let (input, mut out) = (device.range(0..2000u32).collect()?, device.zeros(1)?);
/// total(&input, &mut out).threads(64).launch()?;
/// assert_eq!(out.to_vec()?, [1_999_000]);
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// `wait` holds a block barrier. `push` needs another only for a stage that was released since, so a
/// loop that goes `wait`, `push`, work, `release` pays for one.
///
/// A pushed slice should not be memory that this launch writes: the stage may then get older values.
#[derive(Value)]
pub struct Pipeline<T> {
    ring: Ring,
    rooms: Ptr<u8>,
    /// For each stage, how many bytes into its room its items start, and their number.
    extents: Ptr<[u32; 2]>,
    stage_len: Frozen<usize>,
    /// The stage that `wait` gives.
    oldest: Lasting,
    /// The stages that have been pushed and not released.
    held: Lasting,
    /// Those released since the last block barrier, which other threads may still be reading.
    stale: Lasting,
    /// Whether the oldest stage has been waited for.
    has_landed: Lasting,
    items: PhantomData<T>,
}

/// What a thread needs to wait for its own copies.
#[derive(Clone, Copy, Value)]
struct Ring {
    stages: Frozen<u32>,
    /// One for each stage, which only thread 0 uses.
    barriers: Ptr<CopyBarrier>,
    /// For each stage, a bit with the parity of the next phase of its barrier.
    phases: Lasting,
    is_made: Lasting,
}

#[device]
impl Ring {
    fn stages(self) -> u32 {
        thaw(self.stages)
    }

    fn barrier<'a>(self, stage: u32) -> &'a CopyBarrier {
        // SAFETY: callers count stages modulo their number.
        unsafe { self.barriers.get(stage as usize) }
    }

    /// The stage `steps` after `stage`, at most once round.
    fn after(self, stage: u32, steps: u32) -> u32 {
        let sum = stage + steps;
        sum - select(sum < self.stages(), 0, self.stages())
    }

    #[track_caller]
    fn wait_for_bulk_copy(self, stage: u32) {
        if bulk::is_available() & (thread_index() == 0) {
            // SAFETY: only this thread starts phases. Before the first, a wait for -1 passes at once.
            unsafe { self.barrier(stage).wait(!self.phases.get() >> stage) };
        }
    }

    /// A copy that outlived its block would land in the memory of another.
    fn drain(self) {
        if self.is_made.is_set() {
            wait_for_batches(0);
            for stage in 0..self.stages() {
                self.wait_for_bulk_copy(stage);
            }
        }
    }
}

#[device]
impl<T: Item> Pipeline<T> {
    /// An empty pipeline of 1 to 32 `stages`, each for up to `stage_len` items. Both must be
    /// constants. Each call in the source has shared memory of its own. See [`Pipeline`] for an example.
    #[track_caller]
    pub fn new(stages: usize, stage_len: usize) -> Self {
        require(
            stages.wrapping_sub(1) < u32::BITS as usize,
            b"a pipeline needs a constant number of stages, from 1 to 32",
        );
        let rooms = shared_lines(stages.saturating_mul(pitch::<T>(stage_len)));
        let ring = Ring {
            stages: freeze(stages as u32),
            barriers: shared_ptr(select(bulk::is_available(), stages, 0)),
            phases: Lasting::new(),
            is_made: Lasting::new(),
        };
        let pipeline = Self {
            ring,
            rooms,
            extents: shared_ptr(stages),
            stage_len: freeze(stage_len),
            oldest: Lasting::new(),
            held: Lasting::new(),
            stale: Lasting::new(),
            has_landed: Lasting::new(),
            items: PhantomData,
        };
        drain_at_end(ring);
        if ring.is_made.is_set() {
            // In a loop, this call has made a pipeline before, in the same memory.
            ring.drain();
            pipeline.held.set(0);
            pipeline.stale.set(ring.stages());
            pipeline.has_landed.set(0);
        } else if bulk::is_available() & (thread_index() == 0) {
            #[unroll]
            for stage in 0..ring.stages() {
                // SAFETY: it has not been started, and no other thread uses it.
                unsafe { ring.barrier(stage).init(1) };
            }
        }
        ring.is_made.set(1);
        pipeline
    }

    /// The number of stages that have been pushed and not released. See [`Pipeline`] for an example.
    pub fn len(&self) -> usize {
        self.held.get() as usize
    }

    /// Whether there is no stage to wait for. See [`Pipeline`] for an example.
    pub fn is_empty(&self) -> bool {
        self.held.get() == 0
    }

    /// Whether there is no stage to push to. See [`Pipeline`] for an example.
    pub fn is_full(&self) -> bool {
        self.held.get() == self.ring.stages()
    }

    /// Starts to copy `items` into a free stage. It is a fault if there is none, or if they do not
    /// fit. See [`Pipeline`] for an example.
    #[track_caller]
    pub fn push(&self, items: &[T]) {
        assert!(!self.is_full(), "the pipeline is full");
        assert!(
            items.len() <= thaw(self.stage_len),
            "the slice is longer than a stage of the pipeline"
        );
        let (ring, held) = (self.ring, self.held.get());
        if held + self.stale.get() == ring.stages() {
            self.sync();
        }
        let stage = ring.after(self.oldest.get(), held);
        // SAFETY: the items fit. This thread waited for the stage's last copy before it released it,
        // and a block barrier has followed.
        unsafe {
            if start_load(self.room(stage), items, ring.barrier(stage)) {
                ring.phases.set(ring.phases.get() ^ (1 << stage));
            }
            if thread_index() == 0 {
                let extent = [shift_for(items), items.len() as u32];
                self.extents.write(stage as usize, extent);
            }
        }
        self.held.set(held + 1);
    }

    /// Waits for the oldest stage, and gives its items. It is a fault if the pipeline is empty. See
    /// [`Pipeline`] for an example.
    #[track_caller]
    #[allow(clippy::needless_lifetimes, reason = "a twin needs the name")]
    pub fn wait<'a>(&'a self) -> &'a [T] {
        assert!(!self.is_empty(), "the pipeline is empty");
        let stage = self.oldest.get();
        #[unroll]
        for newer in 0..self.ring.stages() {
            if self.held.get() == newer + 1 {
                wait_for_batches(newer);
            }
        }
        self.ring.wait_for_bulk_copy(stage);
        self.sync();
        self.has_landed.set(1);
        // SAFETY: the stage has an extent. If thread 0 failed before it wrote that, the limits still
        // keep the slice aligned and within the room.
        unsafe {
            let [shift, len] = self.extents.read(stage as usize);
            let shift = shift as usize & const { 16usize.saturating_sub(align_of::<T>()) };
            let len = thaw(self.stage_len).min(len as usize);
            &slice_at(self.room(stage).add(shift).cast(), len)[..]
        }
    }

    /// Frees the stage that [`wait`](Self::wait) gave. It is a fault if there is none. See
    /// [`Pipeline`] for an example.
    #[track_caller]
    pub fn release(&mut self) {
        assert!(
            self.has_landed.is_set(),
            "a stage of the pipeline is released before a wait for it"
        );
        self.has_landed.set(0);
        self.oldest.set(self.ring.after(self.oldest.get(), 1));
        self.held.set(self.held.get() - 1);
        self.stale.set(self.stale.get() + 1);
    }

    #[track_caller]
    fn sync(&self) {
        sync_block();
        self.stale.set(0);
    }

    fn room(&self, stage: u32) -> Ptr<u8> {
        self.rooms
            .add(stage as usize * pitch::<T>(thaw(self.stage_len)))
    }
}

/// The bytes from one stage to the next.
#[device]
fn pitch<T: Item>(stage_len: usize) -> usize {
    room_for::<T>(stage_len).saturating_add(LINE - 1) & !(LINE - 1)
}

fn drain_at_end(_: Ring) {
    only_in_a_kernel()
}

twins! {
    fn drain_at_end[](ring: Ring) -> () {
        at_thread_end(Ring::__device_fn_drain, ring)
    }
}
