//! Finds the stretch of the flat program in which each register holds a value that matters.

use smallvec::SmallVec;
use warpkit_ir::{Access, Exit, Instruction, Operand, Program};

/// The steps from `first` to `last`, both included, at which a register may be live.
#[derive(Clone, Copy, Debug)]
pub struct Lifetime {
    pub register: usize,
    pub first: usize,
    pub last: usize,
    /// Whether other lanes may run while it is live.
    pub spans_pause: bool,
}

/// What one pass over the program learns about a register.
#[derive(Clone)]
struct Mentions {
    lifetime: Lifetime,
    /// Blocks that write it, in ascending order.
    writers: SmallVec<[usize; 2]>,
    /// Blocks that read the value with which they were entered.
    readers: SmallVec<[usize; 2]>,
}

/// The lifetime of each register in use. `starts` has each block's first step, and then the end.
pub fn lifetimes(program: &Program, starts: &[usize]) -> Vec<Lifetime> {
    let predecessors = predecessors(program);
    let mut live_on_entry = vec![usize::MAX; program.blocks.len()];
    let extend_over_blocks = |mentions: Mentions| {
        let (mut lifetime, mut pending) = (mentions.lifetime, mentions.readers);
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut live_on_entry[block], lifetime.register) == lifetime.register
            {
                continue;
            }
            lifetime.spans_pause = true;
            lifetime.first = lifetime.first.min(starts[block]);
            for &before in &predecessors[block] {
                lifetime.last = lifetime.last.max(starts[before + 1] - 1);
                if mentions.writers.binary_search(&before).is_err() {
                    pending.push(before);
                }
            }
        }
        lifetime
    };
    let in_use = mentions(program, starts).into_iter().flatten();
    in_use.map(extend_over_blocks).collect()
}

fn mentions(program: &Program, starts: &[usize]) -> Vec<Option<Mentions>> {
    let mut all = vec![None; program.registers];
    for (index, block) in program.blocks.iter().enumerate() {
        let mut note = |operand: Operand, writes: bool, step: usize, last_pause: usize| {
            let Operand::Register(register) = operand else {
                return;
            };
            let register = register.index as usize;
            let known = all[register].get_or_insert_with(|| Mentions {
                lifetime: Lifetime {
                    register,
                    first: step,
                    last: step,
                    spans_pause: false,
                },
                writers: SmallVec::new(),
                readers: SmallVec::new(),
            });
            known.lifetime.last = step;
            known.lifetime.spans_pause |= known.lifetime.first < last_pause;
            match (writes, known.writers.last() == Some(&index)) {
                (true, false) => known.writers.push(index),
                (false, false) => known.readers.push(index),
                (_, true) => {}
            }
        };
        let mut last_pause = starts[index];
        for (step, (instruction, _)) in (starts[index]..).zip(&block.code) {
            if pauses_before(instruction) {
                last_pause = step;
            }
            instruction.each_input(|input| note(input, false, step, last_pause));
            for &out in instruction.outputs() {
                note(out.into(), true, step, last_pause);
            }
            if pauses_after(instruction) {
                last_pause = step + 1;
            }
        }
        if let Exit::Branch(test, ..) = block.exit {
            note(test, false, starts[index + 1] - 1, last_pause);
        }
    }
    all
}

fn predecessors(program: &Program) -> Vec<SmallVec<[usize; 2]>> {
    let mut all = vec![SmallVec::new(); program.blocks.len()];
    for (index, block) in program.blocks.iter().enumerate() {
        match block.exit {
            Exit::Return => {}
            Exit::Jump(to) => all[to].push(index),
            Exit::Branch(_, yes, no) => {
                all[yes].push(index);
                all[no].push(index);
            }
        }
    }
    all
}

/// Whether lanes may have to wait here.
fn pauses_before(instruction: &Instruction) -> bool {
    use Instruction::*;
    matches!(
        instruction,
        BlockBarrier
            | BlockCount { .. }
            | ClusterWait
            | Match { .. }
            | WarpBarrier { .. }
            | Shuffle { .. }
            | Ballot { .. }
            | WarpReduce { .. }
            | BarrierWait { .. }
    )
}

/// Whether a time slice may end after this.
fn pauses_after(instruction: &Instruction) -> bool {
    match instruction {
        Instruction::Load { access, .. } | Instruction::Store { access, .. } => {
            matches!(access, Access::Atomic(..))
        }
        Instruction::Atomic { .. }
        | Instruction::BlockCount { .. }
        | Instruction::BarrierArrive { .. } => true,
        _ => false,
    }
}
