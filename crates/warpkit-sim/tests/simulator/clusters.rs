//! Blocks that run together and reach each other's shared memory.

use crate::support::*;
use warpkit_ir::*;
use warpkit_sim::Kernel;

/// Clusters of four blocks. Each letter of `script` is a step: `w` writes the thread's own item, `r`
/// reads that of the next block into the output, `+` adds to an item of the first block, `t` reads the
/// block's own copy of that into the output, `<` arrives and `>` waits.
fn scripted(script: &str) -> Kernel {
    kernel(40, |k| {
        k.builder.set_cluster_blocks(4);
        let (output, address) = (k.global(), k.shared(160));
        let output = k.item(output, k.block, 160).base;
        let which = Special::ClusterRank;
        let rank = k.produce(Ty::U32, |out| Instruction::Special { out, which });
        let map = |k: &mut Writer, rank| {
            k.produce(Ty::I32, |out| Instruction::MapShared { out, address, rank })
        };
        for step in script.chars() {
            match step {
                'w' => k.set(address, k.thread, k.block),
                'r' | 'R' => {
                    let next = k.op(Op::Add, rank, 1u32);
                    let next = k.op(Op::Rem, next, if step == 'r' { 4u32 } else { 5 });
                    let items = map(k, next);
                    let value = k.get(items, k.thread);
                    k.set(output, k.thread, value);
                }
                '+' | 'b' => {
                    let scope = if step == '+' {
                        Scope::Cluster
                    } else {
                        Scope::Block
                    };
                    let first = map(k, int(0));
                    k.atomic_as(
                        first.into(),
                        Update::Add,
                        int(1),
                        (Ordering::Relaxed, scope),
                    );
                }
                't' => {
                    let value = k.get(address, int(0));
                    k.set(output, k.thread, value);
                }
                'x' => k.in_thread(33, |k| k.builder.leave(Exit::Return)),
                'd' => k.in_thread(33, |k| k.barrier()),
                '|' => k.barrier(),
                '(' => k.push(Instruction::ClusterArriveRelaxed),
                '<' => k.push(Instruction::ClusterArrive),
                _ => k.push(Instruction::ClusterWait),
            }
        }
    })
}

fn output() -> [Buffer; 1] {
    [Buffer::zeros(40 * 24)]
}

fn by_block(value: impl Fn(u32) -> u32) -> impl Iterator<Item = u32> {
    (0..40 * 24).map(move |it| value(it / 40))
}

#[test]
fn blocks_read_and_update_each_others_memory() {
    for script in ["w<>r<>", "(>w<>r<>", "<|>w<|>r<>w", "w<>r<>x<>"] {
        gives(
            &scripted(script),
            24,
            output,
            by_block(|block| block / 4 * 4 + (block + 1) % 4),
        );
    }
    gives(
        &scripted("w<>+<>t"),
        24,
        output,
        by_block(|block| block + if block % 4 == 0 { 160 } else { 0 }),
    );
}

#[test]
fn each_misuse_of_a_cluster_is_found() {
    for (script, words) in [
        ("w|r<>", "may not have started"),
        ("w<r>", "may not have started"),
        ("w(>r<>", "race"),
        ("w<>r", "ended"),
        ("w<>r<", "ended"),
        ("w<>w|r<>", "race"),
        ("w<>r<w>", "race"),
        ("w<>b<>", "too narrow: these threads share only the cluster"),
        ("w<>R<>", "bad rank"),
        ("<<", "without having waited"),
        ("<>>", "without having arrived"),
        ("d<>", "thread 33 of block"),
    ] {
        for seed in SEEDS {
            finding(run(&scripted(script), 24, &mut output(), seed), words);
        }
    }
    finding(
        run(&scripted(""), 6, &mut output(), 0),
        "does not divide into clusters of 4",
    );
}

#[test]
fn a_spin_through_the_cluster_barrier_is_a_deadlock() {
    let kernel = kernel(32, |k| {
        k.builder.set_cluster_blocks(2);
        let flag = k.global().into();
        k.repeat(|k| {
            k.push(Instruction::ClusterArrive);
            k.push(Instruction::ClusterWait);
            let value = k.load(Ty::U32, flag, ATOMIC);
            k.op(Op::Eq, value, 0u32)
        });
    });
    finding(run(&kernel, 2, &mut output(), 0), "deadlock");
}
