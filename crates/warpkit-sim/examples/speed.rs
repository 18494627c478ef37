//! Prints what the simulator takes for each kind of instruction, for a whole warp.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/simulator/support.rs"]
mod support;

use std::time::Instant;
use support::*;
use warpkit_ir::*;

const THREADS: usize = 256;
const BLOCKS: u32 = 64;
const REPEATS: usize = 2000;

/// The running value, and the thread's own item in global and in shared memory.
type Step = fn(&mut Writer, Operand, Address, Address) -> Operand;

fn main() {
    measure("arithmetic", |k, value, _, _| {
        k.op(Op::Add, value, k.thread)
    });
    measure("shuffle", |k, value, _, _| {
        k.shuffle(Shuffle::Up, value, int(1))
    });
    measure("if, with its test and body", |k, value, _, _| {
        let (value, is_low) = (k.variable(value), k.op(Op::Lt, k.thread, 250u32));
        k.when(is_low, |k| k.add_to(value, int(1)));
        value.into()
    });
    measure("block barrier", |k, value, _, _| {
        k.barrier();
        value
    });
    measure("global load", |k, _, at, _| k.load(Ty::U32, at, PLAIN));
    measure("global store", |k, value, at, _| {
        k.store(at, value, PLAIN);
        value
    });
    measure("shared load", |k, _, _, at| k.load(Ty::U32, at, PLAIN));
    measure("shared store", |k, value, _, at| {
        k.store(at, value, PLAIN);
        value
    });
    measure("shared atomic", |k, _, _, at| {
        k.atomic_as(at, Update::Add, int(1), (Ordering::Relaxed, Scope::Block))
    });
    measure("shared atomic, AcqRel", |k, _, _, at| {
        k.atomic_as(at, Update::Add, int(1), (Ordering::AcqRel, Scope::Block))
    });
}

fn measure(name: &str, step: Step) {
    let kernel = kernel(THREADS, |k| {
        let (global, shared) = (k.global(), k.shared(4 * THREADS));
        let global = k.item(global, k.block, 4 * THREADS as u32).base;
        let [global, shared] = [global, shared].map(|base| k.item(base, k.thread, 4));
        k.store(global, k.thread, PLAIN);
        k.store(shared, k.thread, PLAIN);
        k.barrier();
        let value = (0..REPEATS).fold(k.thread, |value, _| step(k, value, global, shared));
        k.store(global, value, PLAIN);
    });
    let mut buffers = [Buffer::unwritten(THREADS * BLOCKS as usize)];
    let start = Instant::now();
    run(&kernel, BLOCKS, &mut buffers, 0).unwrap();
    let steps = THREADS / WARP * BLOCKS as usize * REPEATS;
    let nanoseconds = start.elapsed().as_nanos() as f64 / steps as f64;
    println!("{name:28}{nanoseconds:6.1} ns");
}
