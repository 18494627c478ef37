//! A thread's place in the grid, and the instructions that join it to other threads.

use super::{trace::*, *};
use std::sync::atomic::Ordering;
use warpkit_ir::{Instruction, Operand, Shuffle, Special, Target, Ty};

/// Declares functions that only a kernel can call.
macro_rules! kernel_only {
    ($($(#[$doc:meta])* fn $name:ident[$($generics:tt)*]($($input:ident: $of:ty),*) -> $output:ty = |$tracer:ident| $tree:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        #[allow(unused_variables, clippy::unused_unit)]
        pub fn $name<$($generics)*>($($input: $of),*) -> $output {
            only_in_a_kernel()
        }

        twins! {
            pub fn $name[$($generics)*]($($input: $of),*) -> $output {
                Val::record(|$tracer| {
                    $tracer.require_kernel(stringify!($name));
                    $tree
                })
            }
        }
    )*};
}
pub(crate) use kernel_only;

kernel_only! {
    /// This thread's index in its block. See [`block`](crate::block) for an example.
    fn thread_index[]() -> usize = |tracer| tracer.special(Special::Thread);

    /// The number of threads in a block, which is a constant. See [`block`](crate::block) for an example.
    fn thread_count[]() -> usize = |tracer| Operand::from(tracer.builder.program().threads).into();

    /// This block's index in the grid. See [`grid`](crate::grid) for an example.
    fn block_index[]() -> usize = |tracer| tracer.special(Special::Block);

    /// The number of blocks in the grid. See [`grid`](crate::grid) for an example.
    fn block_count[]() -> usize = |tracer| tracer.special(Special::Blocks);

    /// Waits for all threads of the block, and lets each see what the others have written.
    /// All must reach the same call. See [`block`](crate::block) for an example.
    fn sync_block[]() -> () = |tracer| {
        tracer.block_barrier();
        Tree::group([])
    };

    /// Waits for all lanes of the warp, and lets each see what the others have written.
    /// All must reach the same call. See [`warp`](crate::warp) for an example.
    fn sync_warp[]() -> () = |tracer| tracer.effect(Instruction::WarpBarrier { lanes: 32 });

    /// Bit `i` is set if `vote` holds in lane `i`. All lanes must reach the same call.
    /// See [`warp`](crate::warp) for an example.
    fn ballot[](vote: bool) -> u32 = |tracer| {
        let vote = tracer.operand(vote);
        tracer.produce(Ty::U32, |out| Instruction::Ballot { out, vote, lanes: 32 }).into()
    };

    /// `value` of another lane.
    fn shuffle[T: Value](mode: Shuffle, value: T, by: u32) -> T =
        |tracer| tracer.shuffle(mode, value.erase(), by);

    /// The wrapping sum over the warp, in one instruction. Only if [`has_hopper`].
    fn warp_sum[](value: u32) -> u32 = |tracer| {
        let value = tracer.operand(value);
        tracer.produce(Ty::U32, |out| Instruction::WarpReduce { out, op: Op::Add, value }).into()
    };

    /// Whether this kernel may use the instructions of sm_90. A constant.
    fn has_hopper[]() -> bool =
        |tracer| Operand::from(tracer.builder.program().target == Target::Hopper).into();

    /// Shared memory for `len` items, aligned for vectors and bulk copies.
    fn shared_ptr[T: Element](len: usize) -> Ptr<T> = |tracer| tracer.shared(len, T::shape(), 16);

    /// As [`shared_ptr`], but only until the calling function returns: later calls use it again.
    /// All threads of the block must reach the same call, which may hold a barrier.
    fn scratch[T: Element](len: usize) -> Ptr<T> = |tracer| {
        let (len, shape) = (tracer.operand(len), T::shape());
        let bytes = tracer.require_constant(len, "the length of shared memory").saturating_mul(shape.size);
        Tree::pointer(tracer.borrow_scratch(bytes), shape)
    };
}

/// `len` items of the block's shared memory, not yet written. `len` must be a constant. Each call
/// in the source has memory of its own. See [`block`](crate::block) for an example.
#[track_caller]
pub fn shared<'a, T: Element>(len: usize) -> &'a mut [T] {
    _ = len;
    only_in_a_kernel()
}

twins! {
    pub fn shared['a, T: Element](len: usize) -> &'a [T] {
        Val::record(|tracer| {
            tracer.require_kernel("shared");
            Tree::slice(tracer.shared(len, T::shape(), 1), tracer.operand(len))
        })
    }
}

impl Tracer {
    pub(super) fn effect(&mut self, instruction: Instruction) -> Tree {
        self.push(instruction);
        Tree::group([])
    }

    pub(super) fn ordering(&mut self, ordering: Val<Ordering>) -> warpkit_ir::Ordering {
        match self.token(ordering) {
            Some(Token::Ordering(ordering)) => ordering,
            _ => warpkit_ir::Ordering::SeqCst,
        }
    }

    fn special(&mut self, which: Special) -> Tree {
        let narrow = self.produce(Ty::U32, |out| Instruction::Special { out, which });
        self.compute(Op::Cast, Ty::U64, &[narrow]).into()
    }

    fn shared(&mut self, len: Val<usize>, shape: std::rc::Rc<Shape>, align: usize) -> Tree {
        let len = self.operand(len);
        let len = self.require_constant(len, "the length of shared memory");
        let (bytes, align) = (
            len.saturating_mul(shape.size),
            shape.align.clamp(align, 128),
        );
        Tree::pointer(self.builder.shared(bytes, align, self.line), shape)
    }

    /// A constant is the same in every lane that reaches the call, so it need not move.
    fn shuffle(&mut self, mode: Val<Shuffle>, value: Val<()>, by: Val<u32>) -> Tree {
        let (value, by) = (self.tree(value), self.operand(by));
        let Some(Token::Shuffle(mode)) = self.token(mode) else {
            return value;
        };
        let mut moving = value.numbers();
        moving.retain(|number| number.known().is_none());
        let mut words = self.words(&moving);
        for word in &mut words {
            *word = self.produce(Ty::U32, |out| Instruction::Shuffle {
                out,
                mode,
                value: *word,
                by,
                lanes: 32,
            });
        }
        let mut moved = self.numbers_in(&words, &moving).into_iter();
        value.map_numbers(|old| {
            if old.known().is_some() {
                old
            } else {
                moved.next().unwrap_or(old)
            }
        })
    }
}
