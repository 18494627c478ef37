//! The PTX of the instructions that touch memory or other threads.

use std::panic::Location;
use warpkit_ir::{Instruction::*, *};

const SCOPES: [Scope; 4] = [Scope::Block, Scope::Cluster, Scope::Device, Scope::System];

/// A program with each such instruction that `target` has.
fn everything(target: Target) -> Program {
    let (mut builder, line) = (Builder::new("everything", target, 64), Location::caller());
    builder.set_cluster_blocks(if target == Target::Hopper { 2 } else { 1 });
    let [global, value, vote, index] =
        [Ty::U64, Ty::U32, Ty::Bool, Ty::U16].map(|ty| builder.parameter(ty, line));
    let table = builder.table(&[7; 64], 4).unwrap();
    let entry = builder.compute(Op::Add, Ty::U16, &[table, index], line);
    let shared = builder.shared(1024, 16, line);
    let [out, signed, mapped] = [Ty::U32, Ty::I32, Ty::I32].map(|ty| builder.register(ty));
    let (from, to, barrier) = (
        global.into(),
        shared.into(),
        Address::from(shared).plus(512),
    );
    let (bytes, parity) = (256u32.into(), 0u32.into());
    let load = |from, access| Load {
        outs: [out][..].into(),
        from,
        access,
    };

    let mut code = vec![
        MapShared {
            out: mapped,
            address: shared,
            rank: value,
        },
        Instruction::Special {
            out,
            which: warpkit_ir::Special::ClusterRank,
        },
        ClusterArrive,
        ClusterWait,
        BlockBarrier,
        BlockCount { out, vote },
        load(entry.into(), Access::Plain),
        load(table.into(), Access::Plain),
        Prefetch { from },
        AsyncLoad { to, from, bytes: 4 },
        AsyncLoad {
            to,
            from,
            bytes: 16,
        },
        AsyncCommit,
        AsyncWait { pending: 1 },
        BarrierInit {
            barrier,
            count: value,
        },
        BarrierArrive { barrier },
        ProxyFence,
        BulkLoad {
            to,
            from,
            bytes,
            barrier,
        },
        BarrierWait { barrier, parity },
        BarrierInvalidate { barrier },
        BulkStore {
            to: from,
            from: to,
            bytes,
        },
        BulkStoreWait,
        BulkPrefetch { from, bytes },
    ];
    for lanes in [1, 8, 32] {
        code.extend([
            WarpBarrier { lanes },
            Ballot { out, vote, lanes },
            Match { out, value, lanes },
        ]);
        use warpkit_ir::Shuffle::*;
        code.extend([Index, Up, Down, Xor].map(|mode| Instruction::Shuffle {
            out,
            mode,
            value,
            by: value,
            lanes,
        }));
    }
    for op in [Op::Add, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor] {
        code.extend([out, signed].map(|out| WarpReduce {
            out,
            op,
            value: out.into(),
        }));
    }
    for scope in SCOPES {
        code.push(Fence(Ordering::Release, scope));
        for at in [from, to, Operand::from(mapped).into()] {
            let access = Access::Atomic(Ordering::SeqCst, scope);
            code.extend([
                load(at, access),
                Store {
                    values: [value][..].into(),
                    to: at,
                    access,
                },
            ]);
            for ty in [Ty::U32, Ty::I64, Ty::F32, Ty::F64] {
                code.extend(
                    [Ordering::Relaxed, Ordering::AcqRel].map(|ordering| Atomic {
                        out: builder.register(ty),
                        at,
                        update: Update::Add,
                        value: Operand::of(ty, 1),
                        ordering,
                        scope,
                    }),
                );
            }
        }
    }
    code.retain(|it| it.requirement().is_none_or(|(needed, _)| needed <= target));
    for instruction in code {
        builder.push(instruction, line);
        builder.push(
            Store {
                values: [out.into()][..].into(),
                to: from,
                access: Access::Plain,
            },
            Location::caller(),
        );
    }
    builder.finish()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

/// With `WARPKIT_SAVE_PTX` set, it also leaves the modules there, for ptxas.
#[test]
fn each_target_prints_its_instructions() {
    let texts = [Target::Portable, Target::Ampere, Target::Hopper].map(|target| {
        let text = ptx::print(&everything(target));
        if let Some(folder) = std::env::var_os("WARPKIT_SAVE_PTX") {
            let path = std::path::Path::new(&folder).join(format!("everything_{target:?}.ptx"));
            std::fs::write(path, &text).unwrap();
        }
        text
    });
    let [portable, ampere, hopper] = &texts;
    assert_has(
        portable,
        &[
            "sm_75",
            "match.any.sync",
            "ld.const",
            "bar.red.popc",
            "prefetch.global.L2",
        ],
    );
    assert!(!portable.contains(".cluster") && !portable.contains("sys.shared"));
    assert_has(
        ampere,
        &["sm_80", "redux.sync.min.s32", "cp.async.cg", "cp.async.ca"],
    );
    assert_has(
        hopper,
        &[
            "sm_90",
            ".reqnctapercluster 2",
            "ld.acquire.cluster.shared::cluster",
        ],
    );
}

#[test]
fn an_unused_atomic_is_a_reduction_unless_it_acquires() {
    let mut program = everything(Target::Portable);
    assert_has(
        &ptx::print(&program),
        &[
            "red.relaxed.gpu.global.add.f32",
            "atom.acq_rel.gpu.global.add.f32",
        ],
    );
    program.blocks[0]
        .code
        .push((Fence(Ordering::Acquire, Scope::Device), Location::caller()));
    assert!(!ptx::print(&program).contains("\tred."));
}

#[test]
fn a_line_is_named_when_it_changes() {
    let text = ptx::print(&everything(Target::Portable));
    let marks: Vec<_> = text
        .lines()
        .filter(|it| it.starts_with("\t.loc 1 "))
        .collect();
    assert!(marks.len() > 2 && marks.windows(2).all(|pair| pair[0] != pair[1]));
    assert_has(&text, &[".file 1 \"", "printing.rs\"\n"]);
}

#[test]
fn equal_tables_are_stored_once_and_the_bank_has_an_end() {
    let mut builder = Builder::new("tables", Target::Portable, 1);
    let mut place = |bytes: &[u8], align| builder.table(bytes, align).and_then(Operand::known);
    assert_eq!(place(&[1], 1), Some(0));
    assert_eq!(place(&[2; 4], 1), Some(1));
    assert_eq!(place(&[2; 4], 1), Some(1));
    assert_eq!(place(&[2; 4], 4), Some(8));
    assert_eq!(place(&vec![3; TABLE_BYTES - 11], 1), None);
    assert_eq!(place(&vec![3; TABLE_BYTES - 12], 1), Some(12));
}

#[test]
fn only_a_product_of_two_widened_i32s_is_a_wide_one() {
    let (mut builder, line) = (
        Builder::new("products", Target::Portable, 1),
        Location::caller(),
    );
    let to = builder.parameter(Ty::U64, line);
    let [signed, unsigned] = [Ty::I32, Ty::U32].map(|ty| {
        let narrow = builder.parameter(ty, line);
        builder.compute(Op::Cast, Ty::I64, &[narrow], line)
    });
    let [fits, too_large] = [-1i64 << 31, 3 << 30].map(|it| Operand::of(Ty::I64, it as u64));
    let mut address = to;
    for factor in [signed, fits, unsigned, too_large] {
        let product = builder.compute(Op::Mul, Ty::I64, &[signed, factor], line);
        address = builder.address(address, product, 1, line);
    }
    let from = address.into();
    builder.push(Prefetch { from }, line);
    let text = ptx::print(&builder.finish());
    let counts = ["mul.wide.s32", "mul.lo.s64"].map(|it| text.matches(it).count());
    assert_eq!(counts, [2, 2], "{text}");
}
