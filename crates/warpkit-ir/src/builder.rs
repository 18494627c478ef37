//! Records a program, folding constants as it goes.

use crate::{ceilings::Ceilings, *};
use std::{collections::HashMap, ops::Range};

/// A program being recorded.
#[derive(Debug)]
pub struct Builder {
    program: Program,
    /// Blocks in the order in which they were first entered.
    order: Vec<usize>,
    entered: Vec<bool>,
    /// `None` in code that cannot be reached.
    current: Option<usize>,
    scratch: Option<Scratch>,
    /// Where each table lies in constant memory.
    tables: Vec<Range<usize>>,
    /// The terms of each register that holds a sum of integers.
    sums: HashMap<u32, [Operand; 2]>,
    /// The `I32` that each of these `I64` registers was cast from.
    widened: HashMap<u32, Operand>,
    ceilings: Ceilings,
}

/// How deep in a sum a constant is looked for.
const MOST_NESTED_SUMS: usize = 3;

/// The shared memory that collectives take turns with. It follows all that is set aside for good, so
/// its place is known only at the end.
#[derive(Debug)]
struct Scratch {
    start: Register,
    bytes: usize,
    line: Line,
}

/// Enough for a vector or a bulk copy.
pub const SCRATCH_ALIGN: usize = 16;

/// The size of the bank of constant memory that holds a program's tables.
pub const TABLE_BYTES: usize = 64 << 10;

impl Builder {
    /// Starts an empty kernel, inside its entry block.
    pub fn new(name: &'static str, target: Target, threads: usize) -> Self {
        let program = Program {
            name,
            target,
            threads,
            resident_blocks: None,
            starts_early: false,
            cluster_blocks: 1,
            parameters: 0,
            registers: 0,
            shared_bytes: 0,
            tables: Vec::new(),
            blocks: vec![Block::default()],
            faults: Vec::new(),
        };
        Self {
            program,
            order: vec![0],
            entered: vec![true],
            current: Some(0),
            scratch: None,
            sums: HashMap::new(),
            widened: HashMap::new(),
            ceilings: Ceilings::default(),
            tables: Vec::new(),
        }
    }

    /// What has been recorded so far.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Sets [`Program::cluster_blocks`].
    pub fn set_cluster_blocks(&mut self, blocks: usize) {
        self.program.cluster_blocks = blocks;
    }

    /// The block that instructions go to, unless this code cannot be reached.
    pub fn current(&self) -> Option<usize> {
        self.current
    }

    /// Makes a block, which takes its place in the program when it is first entered.
    pub fn block(&mut self) -> usize {
        self.program.blocks.push(Block::default());
        self.entered.push(false);
        self.entered.len() - 1
    }

    /// Appends to `block` from now on.
    pub fn enter(&mut self, block: usize) {
        if !std::mem::replace(&mut self.entered[block], true) {
            self.order.push(block);
        }
        self.current = Some(block);
    }

    /// Goes on from an open block, in a new one if others have been entered since.
    pub fn resume(&mut self, block: usize) {
        self.enter(block);
        if self.order.last() != Some(&block) {
            let next = self.block();
            self.leave(Exit::Jump(next));
            self.enter(next);
        }
    }

    /// Leaves the current block open, to be entered again later.
    pub fn suspend(&mut self) -> Option<usize> {
        self.current.take()
    }

    /// Ends the current block.
    pub fn leave(&mut self, exit: Exit) {
        if let Some(block) = self.suspend() {
            self.program.blocks[block].exit = exit;
        }
    }

    /// Makes a register.
    pub fn register(&mut self, ty: Ty) -> Register {
        let index = self.program.registers as u32;
        self.program.registers += 1;
        Register { index, ty }
    }

    /// Appends an instruction.
    pub fn push(&mut self, instruction: Instruction, line: Line) {
        if let Some(block) = self.current {
            self.program.blocks[block].code.push((instruction, line));
        }
    }

    /// Appends an instruction that writes one new register.
    pub fn produce(
        &mut self,
        ty: Ty,
        line: Line,
        instruction: impl FnOnce(Register) -> Instruction,
    ) -> Operand {
        let out = self.register(ty);
        let instruction = instruction(out);
        self.ceilings.note(&instruction, &self.program);
        self.push(instruction, line);
        out.into()
    }

    /// Copies `value` to `out`.
    pub fn assign(&mut self, out: Register, value: Operand, line: Line) {
        let (op, inputs) = (Op::Move, [value][..].into());
        self.push(Instruction::Compute { out, op, inputs }, line);
    }

    /// Gives the result of `op`, of type `ty`. That may be a constant or one of the inputs, so no
    /// input may be assigned again while the result is in use.
    pub fn compute(&mut self, op: Op, ty: Ty, inputs: &[Operand], line: Line) -> Operand {
        if let Some(result) = fold(op, ty, inputs) {
            return result;
        }
        if let Some(holds) = self.ceilings.decide(op, inputs) {
            return holds.into();
        }
        if let (Op::Add, &[a, b], false) = (op, inputs, ty.is_float()) {
            // `produce` gives the next register.
            self.sums.insert(self.program.registers as u32, [a, b]);
        }
        if let (Op::Cast, Ty::I32, Ty::I64) = (op, inputs[0].ty(), ty) {
            self.widened
                .insert(self.program.registers as u32, inputs[0]);
        }
        let (op, inputs) = match (op, inputs) {
            // The driver finds only the unsigned form by itself, and would take three products for this.
            (Op::Mul, &[a, b]) if let (Some(a), Some(b)) = (self.narrow(a), self.narrow(b)) => {
                (Op::MulWide, [a, b][..].into())
            }
            // The driver would call its 64-bit division routine for these.
            (Op::Div | Op::Rem, &[value, Operand::Constant(Ty::U32 | Ty::U64, by)])
                if by.is_power_of_two() =>
            {
                match op {
                    Op::Div => (Op::Shr, [value, by.ilog2().into()][..].into()),
                    _ => (Op::And, [value, Operand::of(ty, by - 1)][..].into()),
                }
            }
            // The driver builds an address from a shift in two instructions, and from a product in three.
            (Op::Mul, &[value, Operand::Constant(Ty::U64, by)]) if by.is_power_of_two() => {
                (Op::Shl, [value, by.ilog2().into()][..].into())
            }
            _ => (op, inputs.into()),
        };
        self.produce(ty, line, |out| Instruction::Compute { out, op, inputs })
    }

    /// An `I64` as an `I32`, if it is known to be one.
    fn narrow(&self, value: Operand) -> Option<Operand> {
        match value {
            Operand::Register(register) => self.widened.get(&register.index).copied(),
            Operand::Constant(Ty::I64, bits) if i32::try_from(bits as i64).is_ok() => {
                Some(Operand::of(Ty::I32, bits))
            }
            Operand::Constant(..) => None,
        }
    }

    /// An address `items` of `size` bytes after `start`, with any constant terms added last.
    ///
    /// The driver does not regroup sums. Given this form, it keeps one address for all of an unrolled
    /// loop's accesses, and puts the rest in their instructions.
    pub fn address(&mut self, start: Operand, items: Operand, size: usize, line: Line) -> Operand {
        let ty = start.ty();
        let (start, bytes_on) = self.without_constant(start, MOST_NESTED_SUMS, line);
        let (items, items_on) = self.without_constant(items, MOST_NESTED_SUMS, line);
        let items = self.compute(Op::Cast, ty, &[items], line);
        let bytes = self.compute(Op::Mul, ty, &[items, Operand::of(ty, size as u64)], line);
        let varying = self.compute(Op::Add, ty, &[start, bytes], line);
        let constant = bytes_on.wrapping_add(items_on.wrapping_mul(size as u64));
        self.compute(Op::Add, ty, &[varying, Operand::of(ty, constant)], line)
    }

    /// Splits a sum into the terms that vary and a constant.
    fn without_constant(&mut self, sum: Operand, depth: usize, line: Line) -> (Operand, u64) {
        let terms = match sum {
            Operand::Constant(ty, bits) => return (Operand::of(ty, 0), bits),
            Operand::Register(register) => self.sums.get(&register.index).filter(|_| depth > 0),
        };
        let Some(&terms) = terms else { return (sum, 0) };
        match terms.map(|term| self.without_constant(term, depth - 1, line)) {
            [(_, 0), (_, 0)] => (sum, 0),
            [(a, first), (b, second)] => (
                self.compute(Op::Add, sum.ty(), &[a, b], line),
                first.wrapping_add(second),
            ),
        }
    }

    /// Reads the next slot of the launch.
    pub fn parameter(&mut self, ty: Ty, line: Line) -> Operand {
        let slot = self.program.parameters as u32;
        self.program.parameters += 1;
        self.produce(ty, line, |out| Instruction::Parameter { out, slot })
    }

    /// Sets shared memory aside and gives its address. `align` is at most 128.
    pub fn shared(&mut self, bytes: usize, align: usize, line: Line) -> Operand {
        let start = self.reserve(bytes, align);
        self.shared_at(start.into(), line)
    }

    /// The address of some `bytes` of the shared memory that is used in turns.
    pub fn scratch(&mut self, bytes: Range<usize>, line: Line) -> Operand {
        let scratch = self.scratch.take().unwrap_or_else(|| Scratch {
            start: self.register(Ty::U32),
            bytes: 0,
            line,
        });
        let start = self.shared_at(scratch.start.into(), line);
        self.scratch = Some(Scratch {
            bytes: scratch.bytes.max(bytes.end),
            ..scratch
        });
        let offset = Operand::from(bytes.start as u32);
        self.compute(Op::Add, Ty::U32, &[start, offset], line)
    }

    fn shared_at(&mut self, offset: Operand, line: Line) -> Operand {
        let which = Special::SharedBase;
        let base = self.produce(Ty::U32, line, |out| Instruction::Special { out, which });
        self.compute(Op::Add, Ty::U32, &[base, offset], line)
    }

    /// Sets shared memory aside with no instruction, and gives its offset.
    fn reserve(&mut self, bytes: usize, align: usize) -> u32 {
        let start = self.program.shared_bytes.checked_next_multiple_of(align);
        let start = start.unwrap_or(usize::MAX);
        self.program.shared_bytes = start.saturating_add(bytes);
        start as u32
    }

    /// Puts `bytes` in constant memory, unless they are there, and gives their constant `U16` address.
    /// `None` if the program's tables would pass [`TABLE_BYTES`].
    pub fn table(&mut self, bytes: &[u8], align: usize) -> Option<Operand> {
        let memory = &mut self.program.tables;
        let is_same = |it: &&Range<usize>| {
            it.start.is_multiple_of(align) && memory[it.start..it.end] == *bytes
        };
        let start = match self.tables.iter().find(is_same) {
            Some(known) => known.start,
            None if bytes.is_empty() => 0,
            None => {
                let start = memory.len().next_multiple_of(align);
                if start + bytes.len() > TABLE_BYTES {
                    return None;
                }
                memory.resize(start, 0);
                memory.extend_from_slice(bytes);
                self.tables.push(start..memory.len());
                start
            }
        };
        Some(Operand::of(Ty::U16, start as u64))
    }

    /// Reports `fault` here.
    pub fn fault(&mut self, fault: Fault) {
        if self.current.is_none() {
            return;
        }
        let faults = &mut self.program.faults;
        let index = faults.iter().position(|known| *known == fault);
        let index = index.unwrap_or_else(|| {
            faults.push(fault);
            faults.len() - 1
        }) as u32;
        self.push(Instruction::Fault { index }, fault.line);
    }

    /// The instructions, moves aside, in `first` and the blocks made after it. `None` if they loop.
    pub fn cost_from(&self, first: usize) -> Option<usize> {
        let cost = |(index, block): (usize, &Block)| {
            let is_move =
                |it: &Instruction| matches!(it, Instruction::Compute { op: Op::Move, .. });
            let loops = matches!(block.exit, Exit::Jump(to) if to <= index);
            (!loops).then(|| block.code.iter().filter(|(it, _)| !is_move(it)).count())
        };
        self.program
            .blocks
            .iter()
            .enumerate()
            .skip(first)
            .map(cost)
            .sum()
    }

    /// The finished program, with its blocks in source order, and without unused results or short branches.
    pub fn finish(mut self) -> Program {
        if let Some(Scratch { start, bytes, line }) = self.scratch.take() {
            let offset = self.reserve(bytes, SCRATCH_ALIGN);
            self.enter(0);
            self.assign(start, offset.into(), line);
            self.program.blocks[0].code.rotate_right(1);
        }
        let Self {
            mut program, order, ..
        } = self;
        prune::unused_results(&mut program);
        prune::empty_blocks(&mut program, &order);
        flatten::short_branches(&mut program);
        prune::unused_results(&mut program);
        let order: Vec<_> = (0..program.blocks.len()).collect();
        prune::empty_blocks(&mut program, &order);
        program
    }
}

/// The result of `op`, where constants among its inputs decide it.
fn fold(op: Op, ty: Ty, inputs: &[Operand]) -> Option<Operand> {
    use Operand::Constant;
    if inputs.iter().all(|input| input.known().is_some()) {
        let bits = |at: usize| inputs.get(at).and_then(|it| it.known()).unwrap_or(0);
        let result = evaluate(op, inputs[0].ty(), ty, [bits(0), bits(1), bits(2)]);
        return Some(Constant(ty, result));
    }
    match (op, inputs) {
        (Op::Cast | Op::Bitcast, &[value]) if value.ty() == ty => Some(value),
        (Op::Select, &[yes, no, Constant(_, test)]) => Some(if test != 0 { yes } else { no }),
        (Op::Select, &[yes, no, _]) if yes == no => Some(yes),
        (Op::Select, &[Constant(Ty::Bool, 1), Constant(_, 0), test]) => Some(test),
        _ if inputs[0].ty().is_float() => None,
        (Op::Sub | Op::Shl | Op::Shr, &[value, Constant(_, 0)])
        | (Op::Div, &[value, Constant(_, 1)]) => Some(value),
        (_, &[value, constant @ Constant(_, bits)] | &[constant @ Constant(_, bits), value]) => {
            match (op, bits) {
                (Op::Add | Op::Or | Op::Xor, 0) | (Op::Mul, 1) => Some(value),
                (Op::And | Op::Mul, 0) => Some(constant),
                (Op::And, _) if bits == ty.mask() => Some(value),
                (Op::Or, _) if bits == ty.mask() => Some(constant),
                _ => None,
            }
        }
        _ => None,
    }
}
