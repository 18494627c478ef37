//! What a thread must still do when it ends, such as letting others pass a barrier.
//!
//! A duty is device code, traced once where no path leads and then copied to where threads end. All
//! failed checks share one copy. It must stand after them all, so each new check or duty makes a new
//! copy and leads the older paths there; the builder drops the copies that nothing reaches.

use crate::{
    device,
    device::Arguments,
    lang::{hardware::kernel_only, trace::*, *},
};
use std::{cell::RefCell, collections::HashMap, ops::Range};
use warpkit_ir::{Block, Exit, Operand, Register, Ty};

#[derive(Default)]
struct Endings {
    /// The blocks of each duty.
    duties: Vec<Range<usize>>,
    /// The blocks through which every failed thread leaves.
    failures: Vec<usize>,
    /// What [`Tracer::named_lasting`] has made.
    named: HashMap<&'static str, Register>,
}

// Each kernel is traced on a thread of its own.
thread_local!(static ENDINGS: RefCell<Endings> = RefCell::default());

/// Makes every thread of the kernel run `duty` when it ends, even one that never got here. So a duty
/// asks a [`Lasting`] whether it is owed, and it must not fail.
#[track_caller]
pub fn at_thread_end<T>(duty: fn(Val<T>) -> Val<()>, argument: Val<T>) -> Val<()> {
    if !live() {
        return unit();
    }
    let block_count = || with(|tracer| tracer.builder.program().blocks.len());
    let first = block_count();
    cost_of(&|| {
        duty(argument);
        let blocks = first..block_count();
        ENDINGS.with_borrow_mut(|it| it.duties.push(blocks));
    });
    with(|tracer| {
        let here = tracer.builder.suspend();
        tracer.lead_failures_to_duties();
        here.inspect(|&block| tracer.builder.resume(block));
    });
    unit()
}

impl Tracer {
    /// Ends the thread after a failed check.
    pub fn end_failed_thread(&mut self) {
        if let Some(block) = self.builder.suspend() {
            ENDINGS.with_borrow_mut(|it| it.failures.push(block));
            self.lead_failures_to_duties();
        }
    }

    fn lead_failures_to_duties(&mut self) {
        if ENDINGS.with_borrow(|it| it.duties.is_empty() || it.failures.is_empty()) {
            return;
        }
        let door = self.builder.block();
        for block in ENDINGS.with_borrow_mut(|it| std::mem::replace(&mut it.failures, vec![door])) {
            self.builder.enter(block);
            self.builder.leave(Exit::Jump(door));
        }
        self.builder.enter(door);
        self.end_thread();
    }

    /// Does the duties that are known so far, and ends the thread.
    pub fn end_thread(&mut self) {
        for duty in ENDINGS.with_borrow(|it| it.duties.clone()) {
            self.repeat(duty);
        }
        self.builder.leave(Exit::Return);
    }

    /// Records a copy of `blocks`, and goes on where they return.
    fn repeat(&mut self, blocks: Range<usize>) {
        if !self.live() {
            return;
        }
        let copies: Vec<_> = blocks.clone().map(|_| self.builder.block()).collect();
        let (after, copy_of) = (self.builder.block(), |block| copies[block - blocks.start]);
        self.builder.leave(Exit::Jump(copies[0]));
        for block in blocks.clone() {
            let Block { code, exit } = self.builder.program().blocks[block].clone();
            self.builder.enter(copy_of(block));
            for (instruction, line) in code {
                self.builder.push(instruction, line);
            }
            self.builder.leave(match exit {
                Exit::Return => Exit::Jump(after),
                Exit::Jump(to) => Exit::Jump(copy_of(to)),
                Exit::Branch(test, yes, no) => Exit::Branch(test, copy_of(yes), copy_of(no)),
            });
        }
        self.builder.enter(after);
    }

    /// Records straight code that every thread runs before its first branch or check.
    pub fn at_thread_start<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> T {
        let here = self.builder.suspend();
        if here.is_some() {
            self.builder.enter(0);
        }
        let result = code(self);
        here.inspect(|&block| self.builder.enter(block));
        result
    }

    /// Whether this is the kernel's first call with this name.
    pub fn is_first(&mut self, name: &'static str) -> bool {
        let is_new = ENDINGS.with_borrow(|it| !it.named.contains_key(name));
        self.named_lasting(name);
        is_new
    }

    /// The kernel's one [`Lasting`] of this name.
    pub fn named_lasting(&mut self, name: &'static str) -> Tree {
        let known = ENDINGS.with_borrow(|it| it.named.get(name).copied());
        let register = known.unwrap_or_else(|| self.zeroed_register());
        if self.live() {
            ENDINGS.with_borrow_mut(|it| it.named.insert(name, register));
        }
        lasting_tree(register.into())
    }

    fn zeroed_register(&mut self) -> Register {
        let register = self.builder.register(Ty::U32);
        self.at_thread_start(|tracer| tracer.builder.assign(register, 0u32.into(), tracer.line));
        register
    }

    fn register_of(&mut self, lasting: Val<Lasting>) -> Register {
        match self.tree(lasting) {
            Tree::Constant(name) if let Tree::Fixed(Operand::Register(register)) = *name => {
                register
            }
            _ => self.builder.register(Ty::U32),
        }
    }
}

/// A thread's own `u32` that is zero when the kernel starts, and lasts until the thread ends. Each
/// call of [`Lasting::new`] in the source has one, as with shared memory.
#[derive(Clone, Copy)]
pub struct Lasting(());

/// Wrapped, so that variables and joins pass the register's name on and never copy its contents.
fn lasting_tree(register: Operand) -> Tree {
    Tree::Constant(Tree::from(register).into())
}

// SAFETY: it holds nothing natively, and refuses to cross a launch.
unsafe impl Traced for Lasting {
    fn __dummy() -> Self {
        Self(())
    }

    fn __tree(&self) -> Tree {
        lasting_tree(0u32.into())
    }

    fn __pass(&self, out: &mut Arguments) {
        out.refuse_host_reference();
    }
}

#[device]
impl Lasting {
    pub fn new() -> Self {
        lasting()
    }

    pub fn get(self) -> u32 {
        read_lasting(self)
    }

    pub fn set(self, value: u32) {
        write_lasting(self, value);
    }

    pub fn is_set(self) -> bool {
        self.get() != 0
    }
}

kernel_only! {
    fn lasting[]() -> Lasting = |tracer| lasting_tree(tracer.zeroed_register().into());

    fn read_lasting[](lasting: Lasting) -> u32 = |tracer| {
        let (register, snapshot) = (tracer.register_of(lasting), tracer.builder.register(Ty::U32));
        tracer.builder.assign(snapshot, register.into(), tracer.line);
        Operand::from(snapshot).into()
    };

    fn write_lasting[](lasting: Lasting, value: u32) -> () = |tracer| {
        let (register, value) = (tracer.register_of(lasting), tracer.operand(value));
        tracer.builder.assign(register, value, tracer.line);
        Tree::group([])
    };
}
