//! The tracer, which twins call. It records instructions and folds constants, and is not public API.
#![allow(missing_docs)]

mod arithmetic;
mod flow;
mod known;
mod memory;
mod pattern;
mod place;
mod scratch;
mod tree;
mod val;

/// The twins of std that the macros call by their path.
pub mod std_twins {
    pub use crate::lang::methods::__named::*;
}

pub use arithmetic::{Arithmetic, Comparison, OperandOf, Primitive};
pub(crate) use arithmetic::{Kind, apply, division_faults, operate};
pub use flow::*;
pub use pattern::Which;
pub(crate) use place::items;
pub use tree::*;
pub use val::*;
pub use warpkit_ir::Op;

use crate::{Error, Result};
use known::Known;
use std::{cell::RefCell, panic::Location};
use warpkit_ir::{Builder, Instruction, Line, Operand, Program, Register, Target, Ty};

/// Twins are deeply nested and have large frames, most of all in a debug build.
const STACK_BYTES: usize = 256 << 20;

/// The folder of warpkit's sources, as locations spell it.
const OWN_SOURCES: &str = file!()
    .split_at(file!().len() - "lang/trace/mod.rs".len())
    .0;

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
    loans: Vec<scratch::Loan>,
    /// The first thing found that no kernel can do. Nothing is recorded after it.
    refusal: Option<(String, Line)>,
}

thread_local!(static TRACER: RefCell<Option<Tracer>> = const { RefCell::new(None) });

/// Records the kernel that `body` stands for, whose arguments are `arguments()`.
pub(crate) fn record(
    name: &'static str,
    target: Target,
    threads: usize,
    arguments: &(dyn Fn() -> Tree + Sync),
    body: fn(Val<()>),
) -> Result<Program> {
    let trace = || {
        TRACER.set(Some(Tracer {
            builder: Builder::new(name, target, threads),
            line: Location::caller(),
            user_line: None,
            trees: vec![Tree::group([])],
            variables: Vec::new(),
            known: Known::default(),
            flow: Flow::default(),
            loans: Vec::new(),
            refusal: None,
        }));
        with(Tracer::start_scratch);
        body(Val::record(|tracer| tracer.parameters(&arguments())));
        let tracer = TRACER.take().expect("the tracer was set above");
        match tracer.refusal {
            None => Ok(tracer.builder.finish()),
            Some((cause, at)) => {
                let (file, line) = (at.file().into(), at.line());
                Err(Error::Unsupported {
                    kernel: name,
                    cause,
                    file,
                    line,
                })
            }
        }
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
        tracer.line = line;
        if !line.file().starts_with(OWN_SOURCES) {
            tracer.user_line = Some(line);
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
            self.refusal = Some((cause.into(), in_operator.unwrap_or(self.line)));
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
