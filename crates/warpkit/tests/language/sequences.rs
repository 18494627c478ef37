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
