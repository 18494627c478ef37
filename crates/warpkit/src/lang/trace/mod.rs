//! The tracer, which twins call. It records instructions and folds constants, and is not public API.
#![allow(missing_docs)]

mod arithmetic;
mod comparable;
mod flow;
mod known;
mod memory;
mod pattern;
mod place;
mod scratch;
mod tables;
mod tree;
mod val;
mod variants;

/// The twins of std that the macros call by their path.
pub mod std_twins {
    pub use crate::lang::methods::__named::*;
}

pub use arithmetic::{Arithmetic, Comparison, OperandOf, Primitive};
pub(crate) use arithmetic::{Kind, apply, division_faults, operate};
pub use comparable::{Comparable, SideOf};
pub use flow::*;
pub use pattern::Which;
pub(crate) use place::items;
pub use tables::named;
pub use tree::*;
pub use val::*;
pub use variants::{Variants, cast_variant, compare_variants};
pub use warpkit_ir::Op;

use crate::{Error, Result, device::Hidden, grid::Dim3};
use known::Known;
use std::{cell::RefCell, panic::Location};
use warpkit_ir::{Builder, Instruction, Line, Operand, Program, Register, Target, Ty};

/// Twins are deeply nested and have large frames, most of all in a debug build.
const STACK_BYTES: usize = 256 << 20;

/// The folder of warpkit's sources, as locations spell it.
const OWN_SOURCES: &str = file!()
    .split_at(file!().len() - "lang/trace/mod.rs".len())
    .0;

/// The same for this folder.
const TRACER_SOURCES: &str = file!().split_at(file!().len() - "mod.rs".len()).0;

pub(crate) struct Tracer {
    pub builder: Builder,
    /// The line of device code being recorded.
    pub line: Line,
    /// The latest such line that is not warpkit's own.
    user_line: Option<Line>,
    /// What each [`Val`] stands for.
    trees: Vec<Tree>,
    /// The register of each mutable leaf.
    variables: Vec<Register>,
    known: Known,
    flow: Flow,
    tables: tables::Tables,
    loans: Vec<scratch::Loan>,
    /// The first thing found that no kernel can do. Nothing is recorded after it.
    refusal: Option<Error>,
    /// The threads of a block along each axis.
    pub block_shape: Dim3,
    /// What the launch must pass after the arguments, each with its first slot.
    hidden: Vec<(Hidden, u32)>,
}

/// What a kernel is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Setup {
    pub target: Target,
    pub block_shape: Dim3,
    pub cluster_blocks: usize,
    pub resident_blocks: Option<usize>,
    pub starts_early: bool,
}

thread_local!(static TRACER: RefCell<Option<Tracer>> = const { RefCell::new(None) });

/// Records the kernel that `body` stands for, whose arguments are `arguments()`. Also gives what a
/// launch must pass after those.
pub(crate) fn record(
    name: &'static str,
    setup: Setup,
    arguments: &(dyn Fn() -> Tree + Sync),
    body: fn(Val<()>),
) -> Result<(Program, Vec<Hidden>)> {
    let trace = || {
        let mut builder = Builder::new(name, setup.target, setup.block_shape.volume());
        builder.set_cluster_blocks(setup.cluster_blocks);
        TRACER.set(Some(Tracer {
            builder,
            line: Location::caller(),
            user_line: None,
            trees: vec![Tree::group([])],
            variables: Vec::new(),
            known: Known::default(),
            flow: Flow::default(),
            tables: Default::default(),
            loans: Vec::new(),
            refusal: None,
            block_shape: setup.block_shape,
            hidden: Vec::new(),
        }));
        with(Tracer::start_scratch);
        body(Val::record(|tracer| tracer.parameters(&arguments())));
        with(Tracer::end_thread);
        let tracer = TRACER.take().expect("the tracer was set above");
        if let Some(refusal) = tracer.refusal {
            return Err(refusal);
        }
        let mut program = tracer.builder.finish();
        program.resident_blocks = setup.resident_blocks;
        program.starts_early = setup.starts_early;
        Ok((program, tracer.hidden.iter().map(|it| it.0).collect()))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, trace);
        let thread = thread.map_err(|_| Error::Invalid {
            cause: "no thread could be started to compile a kernel",
        })?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `action` on this thread's tracer, on behalf of the caller's line.
#[track_caller]
pub(crate) fn with<T>(action: impl FnOnce(&mut Tracer) -> T) -> T {
    let line = Location::caller();
    TRACER.with_borrow_mut(|tracer| {
        let tracer = tracer
            .as_mut()
            .expect("twins run only while a kernel is traced");
        match line.file().strip_prefix(OWN_SOURCES) {
            // The tracer is not device code, so a profiler should show the line that called it.
            Some(_) if line.file().starts_with(TRACER_SOURCES) => {}
            Some(_) => tracer.line = line,
            None => (tracer.line, tracer.user_line) = (line, Some(line)),
        }
        action(tracer)
    })
}

impl Tracer {
    /// Whether the code being traced can be reached. Twins also run through the rest of an arm
    /// that has failed for certain, and there anything may be asked and nothing is recorded.
    pub fn live(&self) -> bool {
        self.builder.current().is_some() && self.refusal.is_none()
    }

    /// Ends the trace with an error.
    pub fn refuse(&mut self, cause: impl Into<String>) {
        if self.live() {
            // An operator may reach the cause deep inside a library function that it calls.
            let in_operator = self.user_line.filter(|_| self.flow.in_operator());
            let at = in_operator.unwrap_or(self.line);
            self.refusal = Some(Error::Unsupported {
                kernel: self.builder.program().name,
                cause: cause.into(),
                file: at.file().into(),
                line: at.line(),
            });
        }
    }

    /// Ends the trace with an error unless the device has the instructions of `needed`. `what` is a
    /// noun, such as "clusters".
    pub fn require_target(&mut self, needed: Target, what: &str) {
        if self.live() {
            let program = self.builder.program();
            self.refusal = Error::supported(program.name, what, needed, program.target).err();
        }
    }

    /// Refuses to record `what` for an operator, which must also run natively.
    pub fn require_kernel(&mut self, what: &str) {
        if self.flow.in_operator() {
            self.refuse(format!(
                "`{what}` has a meaning only in a kernel, not in an operator"
            ));
        }
    }

    /// The bits of an operand that must not depend on run-time values.
    pub fn require_constant(&mut self, operand: Operand, what: &str) -> usize {
        operand.known().unwrap_or_else(|| {
            self.refuse(format!("{what} must be a constant"));
            0
        }) as usize
    }

    pub fn compute(&mut self, op: Op, ty: Ty, inputs: &[Operand]) -> Operand {
        if !self.live() {
            return Operand::of(ty, 0);
        }
        self.builder.compute(op, ty, inputs, self.line)
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.builder.push(instruction, self.line);
    }

    pub fn produce(
        &mut self,
        ty: Ty,
        instruction: impl FnOnce(Register) -> Instruction,
    ) -> Operand {
        self.builder.produce(ty, self.line, instruction)
    }

    /// A value like `like`, which a launch passes only to the kernels that ask for it.
    pub fn hidden_parameter(&mut self, which: Hidden, like: &Tree) -> Tree {
        let Some(&(_, mut next)) = self.hidden.iter().find(|(it, _)| *it == which) else {
            let first = self.builder.program().parameters as u32;
            self.hidden.push((which, first));
            return self.parameters(like);
        };
        // The first reading may lie on another path.
        like.map_numbers(|number| {
            let slot = next;
            next += 1;
            self.produce(number.ty(), |out| Instruction::Parameter { out, slot })
        })
    }

    /// Turns each number of a launch's arguments into a parameter, in the order they are passed.
    fn parameters(&mut self, arguments: &Tree) -> Tree {
        arguments.map(&mut |leaf| match leaf {
            Tree::Fixed(number) => self.builder.parameter(number.ty(), self.line).into(),
            Tree::Constant(value) => (**value).clone(),
            Tree::Indirect(shape) => {
                let address = self.builder.parameter(Ty::U64, self.line);
                self.load(address.into(), shape)
            }
            _ => leaf.clone(),
        })
    }
}
