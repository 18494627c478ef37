//! Each thread's own asynchronous copies.

use crate::support::*;
use warpkit_ir::{Instruction::*, *};
use warpkit_sim::Kernel;

/// Each letter of `script` is a step: `a` and `b` start to copy the thread's item of two tiles, `A` and
/// `B` read it, `N` reads a neighbour's, `c` commits, a digit waits, and `x` overwrites the source of `a`.
fn scripted(target: Target, script: &str) -> Kernel {
    kernel_for(target, 64, |k| {
        let (items, tiles) = (k.global(), k.shared(512));
        let [from, to] = [items, tiles].map(|base| k.item(base, k.thread, 4));
        for step in script.chars() {
            match step {
                'a' => k.push(AsyncLoad { to, from, bytes: 4 }),
                'b' => k.push(AsyncLoad {
                    to: to.plus(256),
                    from: from.plus(256),
                    bytes: 4,
                }),
                'm' => k.push(AsyncLoad { to, from, bytes: 8 }),
                'A' => _ = k.load(Ty::U32, to, PLAIN),
                'B' => _ = k.load(Ty::U32, to.plus(256), PLAIN),
                'N' => {
                    let neighbour = k.op(Op::Xor, k.thread, 63u32);
                    let value = k.get(tiles, neighbour);
                    k.store(from, value, PLAIN);
                }
                'x' => k.store(from, int(0), PLAIN),
                'c' => k.push(AsyncCommit),
                '|' => k.barrier(),
                _ => k.push(AsyncWait {
                    pending: step.to_digit(10).unwrap(),
                }),
            }
        }
    })
}

#[test]
fn a_copy_arrives_with_the_wait_for_its_batch() {
    for script in ["ac0A|N", "acbc1A|N0B", "acc1|N", "abc0AB|N", "ac0Aac0|N"] {
        gives(
            &scripted(Target::Ampere, script),
            1,
            || [Buffer::of(0..128)],
            (0..64).rev().chain(64..128),
        );
    }
}

#[test]
fn touching_a_copy_too_soon_is_found() {
    for (script, words) in [
        ("acA0", "without having waited for the asynchronous copy"),
        ("a0Ac0", "without having waited"),
        ("acbc1B0", "without having waited"),
        ("ac|N|0", "without having waited"),
        ("acx0", "without having waited"),
        ("aac0", "without having waited"),
        ("ac|0N", "race"),
        ("ac", "no thread waited"),
        ("mc0", "misaligned"),
    ] {
        finds(&scripted(Target::Ampere, script), words);
    }
}

#[test]
fn each_target_has_its_own_instructions() {
    finds(
        &scripted(Target::Portable, "ac0"),
        "an asynchronous copy needs Ampere",
    );
    finds(
        &kernel_for(Target::Ampere, 1, |k| k.push(ProxyFence)),
        "needs Hopper",
    );
    finds_in(
        &kernel_for(Target::Ampere, 1, |k| k.builder.set_cluster_blocks(2)),
        2,
        "a cluster needs Hopper",
    );
}
