//! Turns a program into a flat array of steps, once, so that running it decides little.

mod allocation;
mod arithmetic;
mod liveness;
mod step;

pub use arithmetic::RowFunction;
pub use step::*;

use crate::{Finding, lanes::Row, memory::MAX_STEPS, registers::RowId};
use allocation::Allocation;
use std::panic::Location;
use warpkit_ir::{Access, Address, Exit, Instruction, Line, Op, Operand, Program, Space, Update};

/// A decoded program.
#[derive(Debug)]
pub struct Code {
    pub steps: Vec<Step>,
    /// The line of each step. An exit borrows that of the instruction before it.
    pub lines: Vec<Line>,
    /// The common bank at the start of a launch.
    pub common: Vec<Row>,
    pub private_rows: usize,
    pub threads: usize,
    pub shared_bytes: usize,
    /// The size of the smallest access to shared memory, and so the finest that checks need to be.
    pub shared_grain: usize,
    /// Why it may not run at all.
    pub rejection: Option<Finding>,
}

impl Code {
    pub fn new(program: &Program) -> Self {
        let mut starts = vec![0];
        for block in &program.blocks {
            starts.push(starts[starts.len() - 1] + block.code.len() + 1);
        }
        let lifetimes = liveness::lifetimes(program, &starts);
        let rows = Allocation::new(program.registers, lifetimes);
        let mut decoder = Decoder { program, rows };
        let (mut steps, mut lines) = (Vec::new(), Vec::new());
        for block in &program.blocks {
            for (instruction, line) in &block.code {
                steps.push(decoder.instruction(instruction));
                lines.push(*line);
            }
            steps.push(decoder.exit(block.exit, &starts));
            lines.push(lines.last().copied().unwrap_or(Location::caller()));
        }
        assert!(steps.len() <= MAX_STEPS, "{} is too long", program.name);
        Self {
            shared_grain: steps.iter().map(shared_grain).fold(16, usize::min),
            steps,
            lines,
            common: decoder.rows.common,
            private_rows: decoder.rows.private_rows,
            threads: program.threads,
            shared_bytes: program.shared_bytes,
            rejection: missing_instruction(program),
        }
    }

    pub fn finding(&self, step: usize, cause: String) -> Finding {
        let line = self.lines[step];
        Finding { cause, line }
    }
}

fn shared_grain(step: &Step) -> usize {
    match step {
        Step::Load(it) | Step::Store(it) if it.at.is_shared => it.width * it.rows.len(),
        Step::Atomic(it) if it.at.is_shared => it.ty.bytes(),
        Step::CopyBarrierInit(_) | Step::CopyBarrierWait { .. } | Step::BulkLoad(_) => 8,
        _ => usize::MAX,
    }
}

/// An older GPU refuses the whole kernel, so it does not matter whether the instruction is reached.
fn missing_instruction(program: &Program) -> Option<Finding> {
    program.instructions().find_map(|&(ref instruction, line)| {
        let (needed, name) = instruction
            .requirement()
            .filter(|it| it.0 > program.target)?;
        let cause = format!(
            "{name} needs {needed:?}, but the kernel's target is {:?}",
            program.target
        );
        Some(Finding { cause, line })
    })
}

struct Decoder<'a> {
    program: &'a Program,
    rows: Allocation,
}

impl Decoder<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> Step {
        match *instruction {
            Instruction::Compute {
                out,
                op,
                ref inputs,
            } => Step::Compute {
                out: self.row(out),
                inputs: [0, 1, 2].map(|at| self.row(*inputs.get(at).unwrap_or(&inputs[0]))),
                function: RowFunction::new(op, inputs[0].ty(), out.ty),
            },
            Instruction::Parameter { out, slot } => Step::Parameter {
                out: self.row(out),
                ty: out.ty,
                slot: slot as usize,
            },
            Instruction::Special { out, which } => Step::Special {
                out: self.row(out),
                which,
            },
            Instruction::Load {
                ref outs,
                from,
                access,
            } => Step::Load(self.transfer(outs, from, access)),
            Instruction::Store {
                ref values,
                to,
                access,
            } => Step::Store(self.transfer(values, to, access)),
            Instruction::Atomic {
                out,
                at,
                update,
                value,
                ..
            } => Step::Atomic(Box::new(Atomic {
                at: self.pointer(at),
                out: self.row(out),
                ty: out.ty,
                update,
                value: self.row(value),
                expected: self.row(match update {
                    Update::SwapIf(expected) => expected,
                    _ => value,
                }),
            })),
            Instruction::Fence(..) => Step::Fence,
            Instruction::BlockBarrier => Step::BlockBarrier,
            Instruction::WarpBarrier { lanes: 32 } => Step::Collective(Collective::Barrier),
            Instruction::Shuffle {
                out,
                mode,
                value,
                by,
                lanes: 32,
            } => Step::Collective(Collective::Shuffle {
                out: self.row(out),
                mode,
                value: self.row(value),
                by: self.row(by),
            }),
            Instruction::Ballot {
                out,
                vote,
                lanes: 32,
            } => Step::Collective(Collective::Ballot {
                out: self.row(out),
                vote: self.row(vote),
            }),
            Instruction::WarpReduce {
                out,
                op: Op::Add,
                value,
            } => Step::Collective(Collective::Sum {
                out: self.row(out),
                value: self.row(value),
            }),
            Instruction::BarrierInit {
                barrier,
                count: Operand::Constant(_, 1),
            } => Step::CopyBarrierInit(self.pointer(barrier)),
            Instruction::BulkLoad {
                to,
                from,
                bytes,
                barrier,
            } => Step::BulkLoad(Box::new(BulkLoad {
                to: self.pointer(to),
                from: self.pointer(from),
                bytes: self.row(bytes),
                barrier: self.pointer(barrier),
            })),
            Instruction::BulkPrefetch { from, bytes } => Step::BulkPrefetch {
                from: self.pointer(from),
                bytes: self.row(bytes),
            },
            Instruction::BarrierWait { barrier, parity } => Step::CopyBarrierWait {
                barrier: self.pointer(barrier),
                parity: self.row(parity),
            },
            Instruction::Fault { index } => Step::Fault(self.program.faults[index as usize]),
            ref other => panic!("the simulator cannot run {other:?}"),
        }
    }

    fn exit(&mut self, exit: Exit, starts: &[usize]) -> Step {
        match exit {
            Exit::Return => Step::Return,
            Exit::Jump(to) => Step::Jump(starts[to]),
            Exit::Branch(test, yes, no) => Step::Branch {
                test: self.row(test),
                yes: starts[yes],
                no: starts[no],
            },
        }
    }

    fn transfer<T>(&mut self, numbers: &[T], at: Address, access: Access) -> Box<Transfer>
    where
        T: Copy + Into<Operand>,
    {
        let width = numbers[0].into().ty().bytes();
        let is_atomic = matches!(access, Access::Atomic(..));
        assert!(
            numbers.len().is_power_of_two(),
            "a vector has an odd length"
        );
        Box::new(Transfer {
            at: self.pointer(at),
            rows: numbers.iter().map(|&number| self.row(number)).collect(),
            width,
            is_atomic,
        })
    }

    fn pointer(&mut self, address: Address) -> Pointer {
        Pointer {
            base: self.row(address.base),
            offset: address.offset,
            is_shared: address.space() == Space::Shared,
        }
    }

    fn row(&mut self, operand: impl Into<Operand>) -> RowId {
        self.rows.row(operand)
    }
}
