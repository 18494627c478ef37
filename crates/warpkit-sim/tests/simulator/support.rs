//! A terse way to write programs and run them.

use std::panic::Location;
use warpkit_ir::*;
use warpkit_sim::{Failure, Finding, Kernel, Launch, Region, Written};

pub const SEEDS: std::ops::Range<u64> = 0..8;
pub const PLAIN: Access = Access::Plain;
pub const ATOMIC: Access = Access::Atomic(Ordering::SeqCst, Scope::Device);

/// An atomic access at device scope.
pub const fn ordered(ordering: Ordering) -> Access {
    Access::Atomic(ordering, Scope::Device)
}

/// A program being written. Its parameters are the addresses of the launch's regions.
pub struct Writer {
    pub builder: Builder,
    pub thread: Operand,
    pub block: Operand,
}

pub fn kernel(threads: usize, body: impl FnOnce(&mut Writer)) -> Kernel {
    kernel_for(Target::Hopper, threads, body)
}

pub fn kernel_for(target: Target, threads: usize, body: impl FnOnce(&mut Writer)) -> Kernel {
    let mut builder = Builder::new("test", target, threads);
    let [thread, block] = [Special::Thread, Special::Block].map(|which| {
        let special = |out| Instruction::Special { out, which };
        builder.produce(Ty::U32, Location::caller(), special)
    });
    let mut writer = Writer {
        builder,
        thread,
        block,
    };
    body(&mut writer);
    Kernel::new(&writer.builder.finish())
}

pub fn int(value: u32) -> Operand {
    value.into()
}

impl Writer {
    #[track_caller]
    pub fn push(&mut self, instruction: Instruction) {
        self.builder.push(instruction, Location::caller());
    }

    #[track_caller]
    pub fn produce(&mut self, ty: Ty, make: impl FnOnce(Register) -> Instruction) -> Operand {
        self.builder.produce(ty, Location::caller(), make)
    }

    pub fn compute(&mut self, op: Op, ty: Ty, inputs: &[Operand]) -> Operand {
        self.builder.compute(op, ty, inputs, Location::caller())
    }

    pub fn op(&mut self, op: Op, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        let (a, b) = (a.into(), b.into());
        let is_test = matches!(op, Op::Eq | Op::Ne | Op::Lt | Op::Le);
        self.compute(op, if is_test { Ty::Bool } else { a.ty() }, &[a, b])
    }

    pub fn variable(&mut self, value: Operand) -> Register {
        let register = self.builder.register(value.ty());
        self.assign(register, value);
        register
    }

    pub fn assign(&mut self, register: Register, value: Operand) {
        self.builder.assign(register, value, Location::caller());
    }

    pub fn add_to(&mut self, register: Register, value: Operand) {
        let sum = self.op(Op::Add, register, value);
        self.assign(register, sum);
    }

    pub fn global(&mut self) -> Operand {
        self.builder.parameter(Ty::U64, Location::caller())
    }

    pub fn shared(&mut self, bytes: usize) -> Operand {
        self.builder.shared(bytes, 16, Location::caller())
    }

    /// The address of item `index`, where each takes `bytes` bytes.
    pub fn item(&mut self, base: Operand, index: Operand, bytes: u32) -> Address {
        let offset = self.op(Op::Mul, index, bytes);
        let offset = self.compute(Op::Cast, base.ty(), &[offset]);
        self.op(Op::Add, base, offset).into()
    }

    #[track_caller]
    pub fn load(&mut self, ty: Ty, from: Address, access: Access) -> Operand {
        self.produce(ty, |out| {
            let outs = [out][..].into();
            Instruction::Load { outs, from, access }
        })
    }

    #[track_caller]
    pub fn store(&mut self, to: Address, value: Operand, access: Access) {
        let values = [value][..].into();
        self.push(Instruction::Store { values, to, access });
    }

    /// Reads `base[index]`, a `U32`.
    #[track_caller]
    pub fn get(&mut self, base: Operand, index: Operand) -> Operand {
        let from = self.item(base, index, 4);
        self.load(Ty::U32, from, PLAIN)
    }

    /// Writes `base[index]`, a `U32`.
    #[track_caller]
    pub fn set(&mut self, base: Operand, index: Operand, value: Operand) {
        let to = self.item(base, index, 4);
        self.store(to, value, PLAIN);
    }

    #[track_caller]
    pub fn atomic(&mut self, at: Address, update: Update, value: Operand) -> Operand {
        self.atomic_as(at, update, value, (Ordering::SeqCst, Scope::Device))
    }

    #[track_caller]
    pub fn atomic_as(
        &mut self,
        at: Address,
        update: Update,
        value: Operand,
        (ordering, scope): (Ordering, Scope),
    ) -> Operand {
        self.produce(value.ty(), |out| Instruction::Atomic {
            out,
            at,
            update,
            value,
            ordering,
            scope,
        })
    }

    #[track_caller]
    pub fn shuffle(&mut self, mode: Shuffle, value: Operand, by: Operand) -> Operand {
        self.produce(Ty::U32, |out| Instruction::Shuffle {
            out,
            mode,
            value,
            by,
            lanes: 32,
        })
    }

    #[track_caller]
    pub fn ballot(&mut self, vote: Operand) -> Operand {
        self.produce(Ty::U32, |out| Instruction::Ballot {
            out,
            vote,
            lanes: 32,
        })
    }

    #[track_caller]
    pub fn barrier(&mut self) {
        self.push(Instruction::BlockBarrier);
    }

    pub fn either(
        &mut self,
        test: Operand,
        yes: impl FnOnce(&mut Self),
        no: impl FnOnce(&mut Self),
    ) {
        let [first, second, after] = [(); 3].map(|()| self.builder.block());
        self.builder.leave(Exit::Branch(test, first, second));
        self.builder.enter(first);
        yes(self);
        self.builder.leave(Exit::Jump(after));
        self.builder.enter(second);
        no(self);
        self.builder.leave(Exit::Jump(after));
        self.builder.enter(after);
    }

    pub fn when(&mut self, test: Operand, body: impl FnOnce(&mut Self)) {
        self.either(test, body, |_| {});
    }

    pub fn in_thread(&mut self, thread: u32, body: impl FnOnce(&mut Self)) {
        let test = self.op(Op::Eq, self.thread, thread);
        self.when(test, body);
    }

    pub fn in_block(&mut self, block: u32, body: impl FnOnce(&mut Self)) {
        let test = self.op(Op::Eq, self.block, block);
        self.when(test, body);
    }

    /// Runs `body` until it gives false.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self) -> Operand) {
        let [head, after] = [(); 2].map(|()| self.builder.block());
        self.builder.leave(Exit::Jump(head));
        self.builder.enter(head);
        let again = body(self);
        self.builder.leave(Exit::Branch(again, head, after));
        self.builder.enter(after);
    }

    /// Runs `body` for each index below `count`, and at least once.
    pub fn times(&mut self, count: Operand, body: impl FnOnce(&mut Self, Operand)) {
        let index = self.variable(int(0));
        self.repeat(|k| {
            body(k, index.into());
            k.add_to(index, int(1));
            k.op(Op::Lt, index, count)
        });
    }

    /// Spins until the `U32` is not zero, and gives it.
    #[track_caller]
    pub fn await_flag(&mut self, from: Address) -> Operand {
        self.await_flag_as(from, ATOMIC)
    }

    #[track_caller]
    pub fn await_flag_as(&mut self, from: Address, access: Access) -> Operand {
        let (line, out) = (Location::caller(), self.builder.register(Ty::U32));
        self.repeat(|k| {
            let outs = [out][..].into();
            k.builder
                .push(Instruction::Load { outs, from, access }, line);
            k.op(Op::Eq, out, 0u32)
        });
        out.into()
    }
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Aligned(#[expect(dead_code, reason = "read through pointers")] [u32; 4]);

/// Global memory, aligned for any access.
pub struct Buffer {
    storage: Vec<Aligned>,
    len: usize,
    pub written: Written,
    pub writable: bool,
}

impl Buffer {
    pub fn unwritten(len: usize) -> Self {
        Self {
            storage: vec![Aligned([0; 4]); len.div_ceil(4)],
            len,
            written: Written::new(len * 4),
            writable: true,
        }
    }

    pub fn of(items: impl IntoIterator<Item = u32>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let mut buffer = Self::unwritten(items.len());
        buffer.items().copy_from_slice(&items);
        buffer.written.mark(0..items.len() * 4);
        buffer
    }

    pub fn zeros(len: usize) -> Self {
        Self::of(vec![0; len])
    }

    pub fn items(&mut self) -> &mut [u32] {
        // SAFETY: the storage holds at least `len` of them.
        unsafe { std::slice::from_raw_parts_mut(self.storage.as_mut_ptr().cast(), self.len) }
    }

    pub fn region(&mut self) -> Region<'_> {
        Region {
            start: self.storage.as_mut_ptr().expose_provenance(),
            len: self.len * 4,
            writable: self.writable,
            written: Some((&self.written, 0)),
        }
    }
}

/// Runs `kernel` on regions that came from [`Buffer::region`].
pub fn run_on(kernel: &Kernel, blocks: u32, regions: &[Region], seed: u64) -> Result<(), Failure> {
    let slots: Vec<_> = regions.iter().map(|region| region.start as u64).collect();
    let launch = Launch {
        blocks,
        slots: &slots,
        regions,
        seed,
    };
    // SAFETY: the regions borrow their buffers.
    unsafe { kernel.run(&launch) }
}

pub fn run(kernel: &Kernel, blocks: u32, buffers: &mut [Buffer], seed: u64) -> Result<(), Failure> {
    let regions: Vec<_> = buffers.iter_mut().map(Buffer::region).collect();
    run_on(kernel, blocks, &regions, seed)
}

/// Asserts that under every seed the kernel passes and leaves `expected` in its first buffer.
#[track_caller]
pub fn gives<const N: usize>(
    kernel: &Kernel,
    blocks: u32,
    buffers: impl Fn() -> [Buffer; N],
    expected: impl IntoIterator<Item = u32>,
) {
    let expected: Vec<_> = expected.into_iter().collect();
    for seed in SEEDS {
        let mut buffers = buffers();
        assert_eq!(
            run(kernel, blocks, &mut buffers, seed),
            Ok(()),
            "seed {seed}"
        );
        assert_eq!(buffers[0].items(), expected, "seed {seed}");
    }
}

/// Asserts that one block with no global memory passes under every seed.
#[track_caller]
pub fn passes(kernel: &Kernel) {
    gives(kernel, 1, || [Buffer::zeros(0)], []);
}

/// Asserts that `blocks` blocks, given 256 zeros, pass under every seed.
#[track_caller]
pub fn passes_in(kernel: &Kernel, blocks: u32) {
    for seed in SEEDS {
        assert_eq!(
            run(kernel, blocks, &mut [Buffer::zeros(256)], seed),
            Ok(()),
            "seed {seed}"
        );
    }
}

/// Asserts that the outcome is a finding whose cause contains `words`.
#[track_caller]
pub fn finding(outcome: Result<(), Failure>, words: &str) -> Finding {
    match outcome {
        Err(Failure::Finding(finding)) if finding.cause.contains(words) => finding,
        other => panic!("expected a finding about {words:?}, got {other:?}"),
    }
}

/// Asserts that one block, given 256 zeros, has such a finding under every seed.
#[track_caller]
pub fn finds(kernel: &Kernel, words: &str) -> Finding {
    finds_in(kernel, 1, words)
}

/// As [`finds`], in a grid of `blocks`.
#[track_caller]
pub fn finds_in(kernel: &Kernel, blocks: u32, words: &str) -> Finding {
    let mut last = None;
    for seed in SEEDS {
        last = Some(finding(
            run(kernel, blocks, &mut [Buffer::zeros(256)], seed),
            words,
        ));
    }
    last.unwrap()
}
