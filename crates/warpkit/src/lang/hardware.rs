//! A thread's place in the grid, and the instructions that join it to other threads.

pub use super::pointer::{is_vector_aligned, start_of};
use super::{trace::*, *};
use std::sync::atomic::Ordering;
use warpkit_ir::{Instruction, Operand, Shuffle, Special, Target, Ty, WARP};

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

    /// As [`sync_block`], and gives the number of threads in which `vote` holds.
    fn count_votes[](vote: bool) -> u32 = |tracer| {
        let vote = tracer.operand(vote);
        tracer.forget_scratch_use();
        tracer.produce(Ty::U32, |out| Instruction::BlockCount { out, vote }).into()
    };

    /// A barrier for the aligned group of `lanes`, which here and below is a constant.
    fn sync_lanes[](lanes: usize) -> () = |tracer| {
        let lanes = tracer.lanes(lanes);
        tracer.effect(Instruction::WarpBarrier { lanes })
    };

    /// A one for each lane of the group in which `vote` holds.
    fn ballot[](vote: bool, lanes: usize) -> u32 = |tracer| {
        let (vote, lanes) = (tracer.operand(vote), tracer.lanes(lanes));
        tracer.produce(Ty::U32, |out| Instruction::Ballot { out, vote, lanes }).into()
    };

    /// A one for each lane of the group that has the same `value`.
    fn match_word[](value: u32, lanes: usize) -> u32 = |tracer| {
        let (value, lanes) = (tracer.operand(value), tracer.lanes(lanes));
        tracer.produce(Ty::U32, |out| Instruction::Match { out, value, lanes }).into()
    };

    /// `value` of another lane of the group.
    fn shuffle[T: Value](mode: Shuffle, value: T, by: u32, lanes: usize) -> T =
        |tracer| tracer.shuffle(mode, value.erase(), by, lanes);

    /// Whether the GPU has one instruction that reduces such values over a warp. A constant.
    fn has_warp_reduce[T: Value, O: Combine<T>](_value: T, _op: O) -> bool = |tracer| {
        // A key with fields may descend.
        let is_word = matches!(dummy_tree::<T>(), Tree::Fixed(it) if matches!(it.ty(), Ty::U32 | Ty::I32));
        let is_known = ops::instruction_of::<T, O>().is_some();
        Operand::from(is_word && is_known && tracer.builder.program().target >= Target::Ampere).into()
    };

    /// The reduction over the whole warp. Only if [`has_warp_reduce`].
    fn warp_reduce[T: Value, O: Combine<T>](value: T, _op: O) -> T = |tracer| {
        let (value, op) = (tracer.operand(value), ops::instruction_of::<T, O>().unwrap_or(Op::Add));
        tracer.produce(value.ty(), |out| Instruction::WarpReduce { out, op, value }).into()
    };

    /// Whether this kernel may use the instructions of sm_90. A constant.
    fn has_hopper[]() -> bool =
        |tracer| Operand::from(tracer.builder.program().target == Target::Hopper).into();

    /// Shared memory for `len` items, aligned for vectors and bulk copies.
    fn shared_ptr[T: Element](len: usize) -> Ptr<T> = |tracer| tracer.shared(len, T::shape(), 16);

    /// As [`shared_ptr`], but only until the calling function returns: later calls use it again.
    /// All threads of the block must reach the same call, which may hold a barrier.
    fn scratch[T: Element](len: usize) -> Ptr<T> = |tracer| tracer.scratch(len, T::shape(), 0);

    /// As [`scratch`], until the caller of the calling function returns.
    fn scratch_for_caller[T: Element](len: usize) -> Ptr<T> = |tracer| tracer.scratch(len, T::shape(), 1);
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

    fn scratch(&mut self, len: Val<usize>, shape: std::rc::Rc<Shape>, calls_up: usize) -> Tree {
        let len = self.operand(len);
        let len = self.require_constant(len, "the length of shared memory");
        Tree::pointer(
            self.borrow_scratch(len.saturating_mul(shape.size), calls_up),
            shape,
        )
    }

    fn lanes(&mut self, lanes: Val<usize>) -> u32 {
        let lanes = self.operand(lanes);
        let lanes = self.require_constant(lanes, "the size of a group of lanes");
        if !lanes.is_power_of_two() || lanes > WARP {
            self.refuse("a group of lanes must have 1, 2, 4, 8, 16 or 32");
            return WARP as u32;
        }
        lanes as u32
    }

    /// A constant is the same in every lane that reaches the call, so it need not move.
    fn shuffle(
        &mut self,
        mode: Val<Shuffle>,
        value: Val<()>,
        by: Val<u32>,
        lanes: Val<usize>,
    ) -> Tree {
        let (value, by, lanes) = (self.tree(value), self.operand(by), self.lanes(lanes));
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
                lanes,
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
