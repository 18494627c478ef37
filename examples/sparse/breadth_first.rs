//! A breadth-first search, checked against one with a queue. Each level's work is shared out by edges,
//! so a vertex with a million of them holds nothing up.

#[cfg(test)]
#[path = "../common/mod.rs"]
mod common;
mod rows;

use rows::SparseRows;
use std::collections::VecDeque;
use warpkit::{Result, prelude::*};

const UNREACHED: u32 = u32::MAX;

/// The fewest edges from `source` to each vertex.
fn distances(device: &Device, graph: &SparseRows, source: u32) -> Result<Buffer<u32>> {
    let (SparseRows { offsets, columns }, vertices) = (graph, graph.offsets.len() - 1);
    let mut distances = device.repeat_n(UNREACHED, vertices).collect()?;
    distances
        .slice_mut(source as usize..=source as usize)
        .fill(0)?;
    let (mut frontier, mut level) = (device.upload(&[source])?, 0u32);
    while !frontier.is_empty() {
        level += 1;
        let mut next = (frontier.iter())
            .expand(op!(
                |from: u32| offsets[from as usize]..offsets[from as usize + 1]
            ))
            .map(op!(|(_, edge): (u32, u32)| columns[edge as usize]))
            .filter(op!(|to: u32| distances[to as usize] == UNREACHED))
            .collect()?;
        next.sort()?;
        frontier = next.iter().dedup().collect()?;
        frontier
            .iter()
            .map(op!(|vertex: u32| (vertex, level)))
            .scatter(&mut distances)?;
    }
    Ok(distances)
}

fn plain_distances(offsets: &[u32], targets: &[u32], source: usize) -> Vec<u32> {
    let (mut distances, mut queue) = (vec![UNREACHED; offsets.len() - 1], VecDeque::from([source]));
    distances[source] = 0;
    while let Some(from) = queue.pop_front() {
        for &to in &targets[offsets[from] as usize..offsets[from + 1] as usize] {
            if distances[to as usize] == UNREACHED {
                distances[to as usize] = distances[from] + 1;
                queue.push_back(to as usize);
            }
        }
    }
    distances
}

/// Searches a random graph from a vertex with few edges, and gives the vertices at each distance.
fn check(device: &Device, vertices: u32) -> Result<Vec<usize>> {
    let graph = SparseRows::random(device, vertices)?;
    let (offsets, targets) = (graph.offsets.to_vec()?, graph.columns.to_vec()?);
    let source = offsets
        .windows(2)
        .position(|row| row[1] - row[0] > 8)
        .unwrap_or(0);
    let found = distances(device, &graph, source as u32)?.to_vec()?;
    assert_eq!(found, plain_distances(&offsets, &targets, source));
    let sizes = (0..).map(|level| found.iter().filter(|&&it| it == level).count());
    Ok(sizes.take_while(|&size| size > 0).collect())
}

fn main() -> Result<()> {
    println!(
        "vertices at each distance: {:?}",
        check(&Device::auto()?, 1 << 20)?
    );
    Ok(())
}

#[test]
fn the_distances_equal_the_plain_ones() -> Result<()> {
    for device in common::devices() {
        assert!(check(&device, 3000)?.len() > 3);
    }
    Ok(())
}
