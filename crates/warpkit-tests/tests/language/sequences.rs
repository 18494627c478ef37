//! Arrays and slices, in registers and in memory.

use crate::support::*;
use warpkit::prelude::*;

const PRIMES: [u32; 4] = [2, 3, 5, 7];

#[device]
fn inspect(items: &[u32], at: usize) -> ([(bool, u32); 3], usize, bool, u32) {
    let shape = match items {
        [] | [2, 3] => 0,
        [only] => *only,
        [first, .., last] => first * 10 + last,
    };
    let found = [
        items.get(at).copied(),
        items.first().copied(),
        items.last().copied(),
    ];
    (
        [flat(found[0]), flat(found[1]), flat(found[2])],
        items.len(),
        items.is_empty(),
        shape,
    )
}

#[test]
fn in_registers() {
    same(
        [0, 1, 2, 3, 4, usize::MAX],
        op!(|at: usize| {
            let (mut items, mut grid) = (PRIMES, [[0u8; 2]; 3]);
            items.swap(at % 4, 1);
            grid[at % 3][at % 2] += 5;
            if let Some(item) = items.get_mut(at) {
                *item += 10;
            }
            items.as_mut_slice()[0] += PRIMES[at % 4];
            let seen = [
                inspect(items.as_slice(), at),
                inspect(&items[1..2], at),
                inspect(&items[4..], at),
            ];
            (items, grid, seen, b"text"[at % 4])
        }),
    );
}

#[test]
fn in_memory() {
    let bounds = pairs(&pairs(&[0, 1, 2], &[2, 4]), &[0, 1, 3, usize::MAX]);
    let expected = bounds
        .iter()
        .map(|&((from, to), at)| inspect(&PRIMES[from..to], at));
    let expected: Vec<_> = expected.collect();
    for device in devices() {
        let table = device.upload(&PRIMES).unwrap();
        let op = op!(|((from, to), at): ((usize, usize), usize)| inspect(&table[from..to], at));
        assert_eq!(run(&device, &bounds, op).unwrap(), expected);
    }
}

#[device]
fn rearrange(rows: &mut [(u8, [u32; 3])], at: usize) {
    rows.swap(0, at);
    rows[at].1.swap(at, 2);
    for (tag, row) in &mut rows[1..] {
        *tag += 1;
        row[at] += row[..at].len() as u32;
    }
    // A slice that is assigned leaves its reborrows where they were.
    let mut rest = &rows[..];
    let (all, mut total) = (&*rest, 0);
    while !rest.is_empty() {
        total += rest[0].0;
        rest = &rest[1..];
    }
    rows[0].0 = total + all[1].0;
}

#[kernel]
fn rearrange_in_place(rows: &mut [(u8, [u32; 3])], at: usize) {
    rearrange(rows, at);
}

#[test]
fn written_in_memory() {
    for device in devices() {
        let mut host = [(1, [1, 2, 3]), (2, [4, 5, 6]), (3, [7, 8, 9])];
        let mut rows = device.upload(&host).unwrap();
        rearrange_in_place(&mut rows, 1)
            .threads(1)
            .launch()
            .unwrap();
        rearrange(&mut host, 1);
        assert_eq!(rows.to_vec().unwrap(), host);
    }
}

#[device]
fn shuffle_about(items: &mut [u32], at: usize) -> bool {
    let (head, tail) = items.split_at_mut(2);
    tail[1..].copy_from_slice(head);
    head.fill(at as u32);
    items[1..].reverse();
    items.reverse();
    *items.first_mut().unwrap() += 10;
    *items.last_mut().unwrap() += 20;
    items[..2].copy_from_slice(&[at as u32 * 2, 7]);
    items.contains(&3)
}

#[kernel]
fn shuffle_in_place(items: &mut [u32], at: usize) {
    items[5] = shuffle_about(&mut items[..5], at) as u32;
}

#[test]
fn whole_slice_methods() {
    same(
        [0, 3],
        op!(|at: usize| {
            let (mut items, mut rows) = ([1, 2, 4, 8, 16], [[3u32, 5, 6, 9, 11]; 2]);
            let found = [
                shuffle_about(&mut items, at),
                shuffle_about(&mut rows[at % 2], 1),
            ];
            (items, rows, found)
        }),
    );
    for device in devices() {
        for at in [0, 3] {
            let mut host = [1, 2, 4, 8, 16, 9];
            let mut items = device.upload(&host).unwrap();
            shuffle_in_place(&mut items, at)
                .threads(1)
                .launch()
                .unwrap();
            host[5] = shuffle_about(&mut host[..5], at) as u32;
            assert_eq!(items.to_vec().unwrap(), host);
        }
    }
}

#[device]
fn outline(part: Option<&[u32]>) -> (usize, u32) {
    match part {
        Some(part) => (part.len(), part.first().copied().unwrap_or(0)),
        None => (99, 99),
    }
}

#[device]
fn cuts(items: &[u32], a: usize, b: usize) -> [(usize, u32); 8] {
    let halves = if a <= items.len() {
        Some(items.split_at(a))
    } else {
        None
    };
    let (head, tail) = halves.unwrap_or((&[], &[]));
    [
        outline(items.get(a..b)),
        outline(items.get(a..=b)),
        outline(items.get(a..)),
        outline(items.get(..b)),
        outline(items.get(..=b)),
        outline(items.get(..)),
        outline(Some(head)),
        outline(Some(tail)),
    ]
}

#[test]
fn ranges_as_indices() {
    let ends = [0, 1, 3, 4, 5, usize::MAX];
    let bounds = pairs(&ends, &ends);
    let expected = Vec::from_iter(bounds.iter().map(|&(a, b)| cuts(&PRIMES, a, b)));
    for device in devices() {
        let table = device.upload(&PRIMES).unwrap();
        let op = op!(|(a, b): (usize, usize)| cuts(table, a, b));
        assert_eq!(run(&device, &bounds, op).unwrap(), expected);
    }
    same(
        [8],
        op!(|x: u32| (cuts(&[x, 1, 2], 1, 2), cuts(&[x, 1, 2], 4, 3))),
    );
}

#[derive(Clone, Copy, Value)]
struct Pair([u32; 2]);

#[device]
impl Pair {
    fn larger(&self, than: &u32) -> Option<&u32> {
        self.0.get((self.0[0] <= *than) as usize)
    }

    fn items(&self) -> &[u32] {
        &self.0
    }
}

#[test]
fn arrays_coerce_and_methods_lend() {
    same(
        [1, 5],
        op!(|x: u32| {
            let (pair, typed): (_, &[u32]) = (Pair([3, x]), &[x, 4, x]);
            let (larger, items) = (pair.larger(&x), pair.items());
            (
                *larger.unwrap(),
                inspect(items, 1),
                inspect(typed, 2),
                inspect(&PRIMES, x as usize),
            )
        }),
    );
}
