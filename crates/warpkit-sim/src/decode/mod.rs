//! Turns a program into a flat array of steps, once, so that running it decides little.

mod allocation;
mod arithmetic;
mod liveness;
mod step;

pub use arithmetic::RowFunction;
pub use step::*;

use crate::{
    Finding,
    lanes::Row,
    memory::{BARRIER_BYTES, ConstantMemory},
    order::MAX_STEPS,
    registers::RowId,
};
use allocation::Allocation;
use std::panic::Location;
use warpkit_ir::{
    Access, Address, Block, Exit, Instruction, Line, Operand, Ordering, Program, Scope, Space,
    Target, Update, WARP,
};

/// A decoded program.
#[derive(Debug)]
pub struct Code {
    pub steps: Vec<Step>,
    /// The line of each step. An exit borrows that of the instruction before it.
    pub lines: Vec<Line>,
    /// What the steps were made from: one for each instruction, and then one for the exit.
    pub blocks: Vec<Block>,
    /// The row of each register in use.
    pub register_rows: Vec<Option<RowId>>,
    /// The common bank at the start of a launch.
    pub common: Vec<Row>,
    pub private_rows: usize,
    pub threads: usize,
    pub cluster_blocks: usize,
    pub tables: ConstantMemory,
    pub shared_bytes: usize,
    /// The size of the smallest access to shared memory, and so the finest that checks need to be.
    pub shared_grain: usize,
    /// The scopes that its atomics and fences have.
    pub scopes: Vec<Scope>,
    /// Whether threads can order their accesses by more than barriers that make them all wait.
    pub has_releases: bool,
    pub has_acquiring_fence: bool,
    pub has_cluster_barrier: bool,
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
        let mut scopes: Vec<_> = steps
            .iter()
            .filter_map(|it| Some(it.atomicity()?.scope))
            .collect();
        scopes.sort();
        scopes.dedup();
        let instructions = || program.instructions().map(|(it, _)| it);
        Self {
            shared_grain: instructions().filter_map(shared_grain).fold(16, usize::min),
            scopes,
            has_releases: instructions().any(releases),
            has_acquiring_fence: instructions()
                .any(|it| matches!(it, Instruction::Fence(ordering, _) if ordering.acquires())),
            has_cluster_barrier: instructions().any(|it| {
                matches!(
                    it,
                    Instruction::ClusterArrive | Instruction::ClusterArriveRelaxed
                )
            }),
            rejection: rejection(program, lines[0]),
            cluster_blocks: program.cluster_blocks,
            tables: ConstantMemory::new(&program.tables),
            steps,
            lines,
            blocks: program.blocks.clone(),
            register_rows: decoder.rows.registers,
            common: decoder.rows.common,
            private_rows: decoder.rows.private_rows,
            threads: program.threads,
            shared_bytes: program.shared_bytes,
        }
    }

    pub fn finding(&self, step: usize, cause: String) -> Finding {
        let line = self.lines[step];
        Finding { cause, line }
    }

    /// Names the line of a step within a cause.
    pub fn place(&self, step: usize) -> String {
        format!("{}:{}", self.lines[step].file(), self.lines[step].line())
    }
}

fn shared_grain(instruction: &Instruction) -> Option<usize> {
    let (at, bytes) = match *instruction {
        Instruction::Load { ref outs, from, .. } => (from, outs.len() * outs[0].ty.bytes()),
        Instruction::Store { ref values, to, .. } => (to, values.len() * values[0].ty().bytes()),
        Instruction::Atomic { out, at, .. } => (at, out.ty.bytes()),
        Instruction::AsyncLoad { to, bytes, .. } => (to, bytes as usize),
        Instruction::BarrierInit { barrier, .. }
        | Instruction::BarrierArrive { barrier }
        | Instruction::BarrierWait { barrier, .. }
        | Instruction::BarrierInvalidate { barrier }
        | Instruction::BulkLoad { barrier, .. } => (barrier, BARRIER_BYTES),
        _ => return None,
    };
    matches!(at.space(), Space::Shared | Space::Cluster).then_some(bytes)
}

fn releases(instruction: &Instruction) -> bool {
    match *instruction {
        Instruction::Store {
            access: Access::Atomic(ordering, _),
            ..
        } => ordering != Ordering::Relaxed,
        Instruction::Atomic { ordering, .. } | Instruction::Fence(ordering, _) => {
            ordering.releases()
        }
        Instruction::BarrierArrive { .. } | Instruction::ClusterArrive => true,
        _ => false,
    }
}

/// An older GPU refuses the whole kernel, so it does not matter whether an instruction is reached.
fn rejection(program: &Program, first_line: Line) -> Option<Finding> {
    let clusters =
        (program.cluster_blocks > 1).then_some(((Target::Hopper, "a cluster"), first_line));
    let needs = program
        .instructions()
        .filter_map(|(it, line)| Some((it.requirement()?, *line)));
    let ((needed, name), line) = needs
        .chain(clusters)
        .find(|((needed, _), _)| *needed > program.target)?;
    let cause = format!(
        "{name} needs {needed:?}, but the kernel's target is {:?}",
        program.target
    );
    Some(Finding { cause, line })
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
            } => Step::Load(self.transfer(outs, from, access, Ordering::Acquire)),
            Instruction::Store {
                ref values,
                to,
                access,
            } => Step::Store(self.transfer(values, to, access, Ordering::Release)),
            Instruction::Atomic {
                out,
                at,
                update,
                value,
                ordering,
                scope,
            } => Step::Atomic(Box::new(Atomic {
                atomicity: self.atomicity(ordering, scope, at.space()),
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
            Instruction::Fence(ordering, scope) => {
                Step::Fence(self.atomicity(ordering, scope, Space::Global))
            }
            Instruction::BlockBarrier => Step::BlockBarrier,
            Instruction::BlockCount { out, vote } => Step::BlockCount {
                out: self.row(out),
                vote: self.row(vote),
            },
            Instruction::WarpBarrier { lanes } => collective(Collective::Barrier, lanes),
            Instruction::Shuffle {
                out,
                mode,
                value,
                by,
                lanes,
            } => {
                let (out, value, by) = (self.row(out), self.row(value), self.row(by));
                collective(
                    Collective::Shuffle {
                        out,
                        mode,
                        value,
                        by,
                    },
                    lanes,
                )
            }
            Instruction::Ballot { out, vote, lanes } => {
                let (out, vote) = (self.row(out), self.row(vote));
                collective(Collective::Ballot { out, vote }, lanes)
            }
            Instruction::Match { out, value, lanes } => {
                let (out, value) = (self.row(out), self.row(value));
                collective(Collective::Match { out, value }, lanes)
            }
            Instruction::WarpReduce { out, op, value } => {
                let (ty, out, value) = (out.ty, self.row(out), self.row(value));
                collective(Collective::Reduce { out, op, ty, value }, WARP as u32)
            }
            Instruction::MapShared { out, address, rank } => Step::MapShared {
                out: self.row(out),
                address: self.row(address),
                rank: self.row(rank),
            },
            Instruction::ClusterArrive => Step::ClusterArrive { releases: true },
            Instruction::ClusterArriveRelaxed => Step::ClusterArrive { releases: false },
            Instruction::ClusterWait => Step::ClusterWait,
            Instruction::Fault { index } => Step::Fault(self.program.faults[index as usize]),
            Instruction::Prefetch { from } => Transport::Prefetch(self.pointer(from)).into(),
            Instruction::BulkPrefetch { from, bytes } => {
                let (from, bytes) = (self.pointer(from), self.row(bytes));
                Transport::BulkPrefetch { from, bytes }.into()
            }
            Instruction::AsyncLoad { to, from, bytes } => {
                assert!(
                    matches!(bytes, 4 | 8 | 16),
                    "an asynchronous copy has {bytes} bytes"
                );
                Transport::AsyncLoad(self.route(to, from, bytes.into())).into()
            }
            Instruction::AsyncCommit => Transport::AsyncCommit.into(),
            Instruction::AsyncWait { pending } => Transport::AsyncWait { pending }.into(),
            Instruction::BulkLoad {
                to,
                from,
                bytes,
                barrier,
            } => Transport::BulkLoad(self.route(to, from, bytes), self.pointer(barrier)).into(),
            Instruction::BulkStore { to, from, bytes } => {
                Transport::BulkStore(self.route(to, from, bytes)).into()
            }
            Instruction::BulkStoreWait => Transport::BulkStoreWait.into(),
            Instruction::ProxyFence => Transport::ProxyFence.into(),
            Instruction::BarrierInit { barrier, count } => {
                let (barrier, count) = (self.pointer(barrier), self.row(count));
                Transport::BarrierInit { barrier, count }.into()
            }
            Instruction::BarrierArrive { barrier } => {
                Transport::BarrierArrive(self.pointer(barrier)).into()
            }
            Instruction::BarrierWait { barrier, parity } => {
                let (barrier, parity) = (self.pointer(barrier), self.row(parity));
                Transport::BarrierWait { barrier, parity }.into()
            }
            Instruction::BarrierInvalidate { barrier } => {
                Transport::BarrierInvalidate(self.pointer(barrier)).into()
            }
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

    /// `strong` is what any ordering but `Relaxed` comes to.
    fn transfer<T>(
        &mut self,
        numbers: &[T],
        at: Address,
        access: Access,
        strong: Ordering,
    ) -> Box<Transfer>
    where
        T: Copy + Into<Operand>,
    {
        let width = numbers[0].into().ty().bytes();
        let atomicity = match access {
            Access::Plain => None,
            Access::Atomic(Ordering::Relaxed, scope) => {
                Some(self.atomicity(Ordering::Relaxed, scope, at.space()))
            }
            Access::Atomic(_, scope) => Some(self.atomicity(strong, scope, at.space())),
        };
        assert!(
            numbers.len().is_power_of_two(),
            "a vector has an odd length"
        );
        Box::new(Transfer {
            at: self.pointer(at),
            rows: numbers.iter().map(|&number| self.row(number)).collect(),
            width,
            atomicity,
        })
    }

    fn atomicity(&self, ordering: Ordering, scope: Scope, space: Space) -> Atomicity {
        let reach = self.program.narrowed(Scope::Device, space);
        let scope = self.program.narrowed(scope, space).min(reach);
        Atomicity {
            ordering,
            scope,
            is_narrow: scope < reach,
        }
    }

    fn route(&mut self, to: Address, from: Address, bytes: Operand) -> Route {
        Route {
            to: self.pointer(to),
            from: self.pointer(from),
            bytes: self.row(bytes),
        }
    }

    fn pointer(&mut self, address: Address) -> Pointer {
        Pointer {
            base: self.row(address.base),
            offset: address.offset,
            space: address.space(),
        }
    }

    fn row(&mut self, operand: impl Into<Operand>) -> RowId {
        self.rows.row(operand)
    }
}

fn collective(collective: Collective, lanes: u32) -> Step {
    assert!(
        lanes.is_power_of_two() && lanes as usize <= WARP,
        "a group has {lanes} lanes"
    );
    Step::Collective(collective, lanes as u8)
}

impl From<Transport> for Step {
    fn from(transport: Transport) -> Self {
        Self::Transport(Box::new(transport))
    }
}
