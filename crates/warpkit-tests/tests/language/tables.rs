//! Constant arrays that are indexed at run time.

use crate::support::*;
use warpkit::{Error, prelude::*};

const fn scrambled<const N: usize>(seed: u32) -> [u32; N] {
    let (mut table, mut at) = ([0; N], 0);
    while at < N {
        table[at] = (at as u32 + seed).wrapping_mul(0x9e37_79b1) >> 3;
        at += 1;
    }
    table
}

#[derive(Clone, Copy, Debug, Value)]
enum Kind {
    Plain,
    Bold,
}

#[derive(Clone, Copy, Debug, Value)]
struct Entry {
    kind: Kind,
    wide: i128,
    flag: bool,
    pair: [f32; 2],
}

const fn entry(at: i128) -> Entry {
    let kind = if at % 2 == 0 { Kind::Plain } else { Kind::Bold };
    Entry {
        kind,
        wide: -at << 70,
        flag: at > 1,
        pair: [0.5, at as f32],
    }
}

const WORDS: [u32; 50] = scrambled(1);
const BORROWED: &[u32; 50] = &WORDS;
const SLICED: &[u32] = &scrambled::<20>(2);
const NESTED: [[u32; 5]; 3] = [scrambled(3), scrambled(30), scrambled(300)];
const ENTRIES: [Entry; 3] = [entry(1), entry(2), entry(3)];
const OPTIONS: [Option<i8>; 5] = [None, Some(-1), Some(2), None, Some(4)];
const NAMES: [&[u8]; 4] = [b"", b"one", b"a longer name", b"2"];
static SHARED: [u32; 9] = scrambled(4);
/// All of constant memory.
static LARGEST: [u32; 16 << 10] = scrambled(5);

#[device]
fn digest(items: &[u32]) -> u64 {
    let mut digest = 0;
    for &item in items {
        mix(&mut digest, item as u64);
    }
    digest
}

#[test]
fn lookups() {
    same(
        0..60,
        op!(|at: usize| {
            let words = [
                WORDS[at % 50],
                BORROWED[at % 50],
                SLICED[at % 20],
                SHARED[at % 9],
                WORDS[7..][at % 43],
            ];
            let nested = (NESTED[at % 3][at % 5], NESTED[1][at % 5], NESTED[at % 3]);
            let (entry, copy) = (&ENTRIES[at % 3], WORDS);
            let found = (
                flat(copy.get(at).copied()),
                flat(OPTIONS[at % 5]),
                b"0123456789abcdef"[at % 16],
            );
            (words, nested, *entry, entry.pair[at % 2], found)
        }),
    );
}

#[test]
fn loops_and_slices() {
    same(
        0..12,
        op!(|at: usize| {
            let mut total = 0;
            for word in WORDS {
                mix(&mut total, (word >> at) as u64);
            }
            for (position, entry) in ENTRIES.iter().enumerate().rev() {
                mix(&mut total, entry.kind as u64 + position as u64);
            }
            for &byte in NAMES[at % 4] {
                mix(&mut total, byte as u64);
            }
            let chosen = if at < 5 { SLICED } else { &WORDS[at..30] };
            let digests = [
                digest(&WORDS),
                digest(chosen),
                digest(&NESTED[at % 3]),
                digest(&[1, 2, 3][at % 4..]),
            ];
            (
                total,
                digests,
                WORDS.contains(&BORROWED[at]),
                SLICED.contains(&(at as u32)),
            )
        }),
    );
}

#[kernel]
fn look_up(out: &mut [u32], op: impl Unary<usize, Output = u32>) {
    out[0] = op(out[0] as usize);
}

#[test]
fn only_what_needs_it_goes_to_constant_memory() {
    let mut out = Device::simulator().zeros(1).unwrap();
    let folded = look_up(
        &mut out,
        op!(|at: usize| LARGEST[9] + WORDS[3..][1] + [4, 9, 2, 7][at]),
    )
    .ptx();
    assert!(!folded.unwrap().contains(".const"));
    let once = look_up(
        &mut out,
        op!(|at: usize| WORDS[at] + BORROWED[at] + WORDS[10..20][at]),
    )
    .ptx();
    assert!(once.unwrap().contains("tables[200]"));
}

#[test]
fn the_largest_table_used_many_times() {
    same(
        [0, 1, (16 << 10) - 1],
        op!(|mut at: usize| {
            #[unroll]
            for _ in 0..500 {
                at = (LARGEST.get(at).unwrap() ^ LARGEST[1..][at / 2]) as usize % LARGEST.len();
            }
            at
        }),
    );
}

#[test]
fn too_much_is_an_error() {
    let (op, here) = (op!(|at: usize| LARGEST[at] + WORDS[at]), line!());
    let error = run(&devices()[0], &[0], op).unwrap_err();
    assert!(
        matches!(error, Error::Unsupported { line, .. } if line == here),
        "{error}"
    );
    assert!(
        error
            .to_string()
            .contains("65736 bytes, which is over the limit of 65536"),
        "{error}"
    );
}

#[test]
fn an_index_past_the_end_fails() {
    for at in [50, 1 << 16, usize::MAX] {
        let error = run(&devices()[0], &[at], op!(|at: usize| WORDS[at])).unwrap_err();
        assert!(error.to_string().contains("index out of bounds"), "{error}");
    }
}
