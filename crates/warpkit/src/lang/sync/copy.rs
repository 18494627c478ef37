//! A block's copies between global and shared memory, by the best means that the GPU has.
//!
//! Items lie in shared memory as far past a multiple of 16 bytes as they do in global memory. So at
//! any alignment, all but the ends go by a bulk copy on Hopper, by asynchronous copies on Ampere,
//! and else by vectors. All threads of the block call each function, with the same arguments.

use super::bulk::{self, CopyBarrier};
use crate::{
    Value, device,
    lang::{hardware::*, raw::*, trace::*, *},
    tuning::VECTOR,
};
use warpkit_ir::{Address, Instruction, Operand, Space, Target, Ty};

/// The vectors that a thread loads before it stores the first.
const VECTORS_IN_FLIGHT: usize = 4;
/// The bytes of one bulk prefetch.
const PREFETCH_PIECE: usize = 16 << 10;

/// The shared bytes that hold `len` items at any alignment. A multiple of 16.
#[device]
pub fn room_for<T: Value>(len: usize) -> usize {
    let slack = const { VECTOR.saturating_sub(T::LAYOUT.align()) };
    let bytes = len.saturating_mul(const { T::LAYOUT.size() });
    bytes.saturating_add(slack + VECTOR - 1) & !(VECTOR - 1)
}

/// How many bytes into their room the copy of `items` lies.
#[device]
pub fn shift_for<T: Value>(items: &[T]) -> u32 {
    if is_global(items) {
        low_address(start_of(items)) % VECTOR as u32
    } else {
        0
    }
}

/// Some global bytes: those before the first multiple of 16, whole vectors, and the rest.
#[derive(Clone, Copy, Value)]
struct Parts {
    start: Ptr<u8>,
    head: usize,
    body: usize,
    tail: usize,
}

#[device]
impl Parts {
    fn of<T: Value>(items: &[T]) -> Self {
        let bytes = items.len() * const { T::LAYOUT.size() };
        let head = bytes.min((VECTOR - shift_for(items) as usize) % VECTOR);
        let tail = (bytes - head) % VECTOR;
        Self {
            start: start_of(items).cast(),
            head,
            body: bytes - head - tail,
            tail,
        }
    }

    /// The body of these bytes, or of their copy, which begins at `start`.
    ///
    /// # Safety
    /// `start` has as many bytes.
    unsafe fn body_at<'a>(self, start: Ptr<u8>) -> &'a mut [u8] {
        // SAFETY: the caller's promise.
        unsafe { slice_at(start.add(self.head), self.body) }
    }

    /// Copies the head and the tail of some `T`s. A load of whole words may be asynchronous.
    ///
    /// # Safety
    /// Both have as many bytes, and are aligned for `T`.
    #[track_caller]
    unsafe fn copy_ends<T: Value>(self, to: Ptr<u8>, from: Ptr<u8>, may_be_async: bool) {
        let unit = const { T::LAYOUT.align() }.min(4);
        let mut done = thread_index() * unit;
        while done < self.head + self.tail {
            let at = done + select(done < self.head, 0, self.body);
            let (to, from) = (to.add(at), from.add(at));
            // SAFETY: the caller's promise, and both ends are multiples of the unit.
            unsafe {
                match unit {
                    1 => to.write(0, from.read(0)),
                    2 => to.cast::<u16>().write(0, from.cast().read(0)),
                    _ if may_be_async => async_load(to, from, 4),
                    _ => to.cast::<u32>().write(0, from.cast().read(0)),
                }
            }
            if thread_count() * unit >= 2 * VECTOR {
                break;
            }
            done += thread_count() * unit;
        }
    }

    /// Copies the body through registers.
    ///
    /// # Safety
    /// Both have as many bytes, and are aligned as these are.
    #[track_caller]
    unsafe fn copy_body(self, to: Ptr<u8>, from: Ptr<u8>) {
        let (to, from) = (to.add(self.head), from.add(self.head));
        let (mut first, row) = (thread_index() * VECTOR, thread_count() * VECTOR);
        while first < self.body {
            let mut vectors = [[0u32; VECTOR / 4]; VECTORS_IN_FLIGHT];
            #[unroll]
            for step in 0..2 * VECTORS_IN_FLIGHT {
                let vector = &mut vectors[step % VECTORS_IN_FLIGHT][..];
                let at = first + step % VECTORS_IN_FLIGHT * row;
                // SAFETY: the caller's promise, and the vector lies within the body.
                unsafe {
                    if at < self.body && step < VECTORS_IN_FLIGHT {
                        from.add(at).cast().read_run(0, vector, true);
                    } else if at < self.body {
                        to.add(at).cast().write_run(0, &vector[..], true);
                    }
                }
            }
            first += VECTORS_IN_FLIGHT * row;
        }
    }
}

/// Starts to copy `from` to `room`, shifted by [`shift_for`], and makes one batch of this thread's
/// asynchronous copies. Says whether this thread has used a phase of `barrier`, which only thread 0 can.
///
/// The items are there once each thread has waited for its own part, and a block barrier has followed.
/// So nobody waits for a copy that a failed thread never started.
///
/// # Safety
/// `room` is shared memory on a multiple of 16, with [`room_for`] the items, and a block barrier
/// has followed its last use. On Hopper, thread 0 has started `barrier` for one arrival, and has
/// waited for all its phases.
#[device]
#[track_caller]
pub unsafe fn start_load<T: Value>(room: Ptr<u8>, from: &[T], barrier: &CopyBarrier) -> bool {
    let (to, mut is_bulk) = (room.add(shift_for(from) as usize), false);
    // SAFETY: the caller's promise; and the shift aligns both bodies.
    unsafe {
        if is_global(from) {
            let parts = Parts::of(from);
            if bulk::is_available() {
                is_bulk = (thread_index() == 0) & (parts.body > 0);
                if is_bulk {
                    bulk::fence();
                    bulk::load(parts.body_at(to), parts.body_at(parts.start), barrier);
                }
            } else if has_async_copies() {
                let mut at = parts.head + thread_index() * VECTOR;
                while at < parts.head + parts.body {
                    async_load(to.add(at), parts.start.add(at), VECTOR as u32);
                    at += thread_count() * VECTOR;
                }
            } else {
                parts.copy_body(to, parts.start);
            }
            parts.copy_ends::<T>(to, parts.start, has_async_copies());
        } else {
            for at in (thread_index()..from.len()).step_by(thread_count()) {
                to.cast().write(at, from[at]);
            }
        }
    }
    if has_async_copies() {
        async_commit();
    }
    is_bulk
}

/// Waits for all of this thread's batches but the newest `pending`, a constant.
#[device]
#[track_caller]
pub fn wait_for_batches(pending: u32) {
    if has_async_copies() {
        async_wait(pending);
    }
}

/// Copies `from` into `room`, and gives the copy. It ends with a block barrier.
///
/// # Safety
/// `room` is as for [`start_load`].
#[device]
#[track_caller]
pub unsafe fn load<'a, T: Value>(room: Ptr<u8>, from: &[T]) -> &'a [T] {
    let owns_barrier = bulk::is_available() & (thread_index() == 0);
    // SAFETY: the caller's promise; and one thread has the barrier from start to end.
    unsafe {
        let barrier = scratch::<CopyBarrier>(bulk::is_available() as usize).get(0);
        if owns_barrier {
            barrier.init(1);
        }
        if start_load(room, from, barrier) {
            barrier.wait(0);
        }
        if owns_barrier {
            barrier.invalidate();
        }
        wait_for_batches(0);
        sync_block();
        slice_at(room.add(shift_for(from) as usize).cast(), from.len())
    }
}

/// Copies items from `room`, where they lie shifted by [`shift_for`], to all of `to`. It begins with
/// a block barrier, and each thread returns once its own part is done.
///
/// # Safety
/// `room` is shared memory on a multiple of 16, and holds the items.
#[device]
#[track_caller]
pub unsafe fn store<T: Value>(to: &mut [T], room: Ptr<u8>) {
    let from = room.add(shift_for(&to[..]) as usize);
    if bulk::is_available() {
        bulk::fence();
    }
    sync_block();
    // SAFETY: the caller's promise; and the shift aligns both bodies.
    unsafe {
        if !is_global(&to[..]) {
            for at in (thread_index()..to.len()).step_by(thread_count()) {
                to[at] = from.cast().read(at);
            }
            return;
        }
        let parts = Parts::of(&to[..]);
        parts.copy_ends::<T>(parts.start, from, false);
        if !bulk::is_available() {
            parts.copy_body(parts.start, from);
        } else if (thread_index() == 0) & (parts.body > 0) {
            bulk::store(parts.body_at(parts.start), parts.body_at(from));
            bulk::wait_for_stores();
        }
    }
}

/// Starts to bring `items` into the L2 cache, if they lie in global memory.
#[device]
#[track_caller]
pub fn prefetch<T: Value>(items: &[T]) {
    if !is_global(items) {
        return;
    }
    let parts = Parts::of(items);
    let (bytes, body) = (
        parts.head + parts.body + parts.tail,
        parts.start.add(parts.head),
    );
    let piece = select(bulk::is_available(), PREFETCH_PIECE, bulk::LINE);
    let mut at = thread_index() * piece;
    while at < parts.body {
        if bulk::is_available() {
            // SAFETY: it is whole vectors of the body.
            unsafe { bulk::prefetch(slice_at(body.add(at), piece.min(parts.body - at))) };
        } else {
            prefetch_line(body.add(at));
        }
        at += thread_count() * piece;
    }
    if (thread_index() == 0) & (bytes > 0) {
        prefetch_line(parts.start);
        prefetch_line(parts.start.add(bytes - 1));
    }
}

/// The slice of `len` items from `start`.
///
/// # Safety
/// They are valid memory.
pub unsafe fn slice_at<'a, T: Element>(_start: Ptr<T>, _len: usize) -> &'a mut [T] {
    only_in_a_kernel()
}

/// The low 32 bits of an address.
pub fn low_address<T: Element>(pointer: Ptr<T>) -> u32 {
    pointer.native().addr() as u32
}

twins! {
    pub fn low_address[T: Element](pointer: Ptr<T>) -> u32 {
        Val::record(|tracer| {
            let address = tracer.open(&tracer.tree(pointer)).0;
            tracer.compute(Op::Cast, Ty::U32, &[address]).into()
        })
    }

    pub fn slice_at['a, T: Element](start: Ptr<T>, len: usize) -> &'a [T] {
        Val::record(|tracer| Tree::slice(tracer.tree(start), tracer.operand(len)))
    }
}

kernel_only! {
    /// Whether a slice lies in global memory. A constant.
    fn is_global[T: Value](items: &[T]) -> bool = |tracer| {
        let start = tracer.tree(items).field(Name::Start);
        let address = matches!(start, Tree::Pointer(..)).then(|| tracer.open(&start).0);
        Operand::from(address.is_some_and(|it| Address::from(it).space() == Space::Global)).into()
    };

    fn has_async_copies[]() -> bool =
        |tracer| Operand::from(tracer.builder.program().target >= Target::Ampere).into();

    fn async_load[](to: Ptr<u8>, from: Ptr<u8>, bytes: u32) -> () = |tracer| {
        let (to, from) = (tracer.end_in(to.erase(), Space::Shared), tracer.end_in(from.erase(), Space::Global));
        let bytes = tracer.operand(bytes);
        let bytes = tracer.require_constant(bytes, "the size of a copy") as u32;
        tracer.effect(Instruction::AsyncLoad { to, from, bytes })
    };

    fn async_commit[]() -> () = |tracer| tracer.effect(Instruction::AsyncCommit);

    fn async_wait[](pending: u32) -> () = |tracer| {
        let pending = tracer.operand(pending);
        let pending = tracer.require_constant(pending, "the number of batches") as u32;
        tracer.effect(Instruction::AsyncWait { pending })
    };

    fn prefetch_line[](at: Ptr<u8>) -> () = |tracer| {
        let from = tracer.end_in(at.erase(), Space::Global);
        tracer.effect(Instruction::Prefetch { from })
    };
}
