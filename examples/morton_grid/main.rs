//! Sorts random points of the unit cube into Morton order, builds a spatial grid on that order, and
//! counts each point's neighbours.
//!
//! ```text
//! cargo run --release --example morton_grid
//! ```

use warpkit::{Result, prelude::*, random::Rng};

#[cfg(test)]
#[path = "../common/mod.rs"]
mod common;
#[cfg(test)]
mod tests;

const POINTS: usize = 1 << 22;
/// The grid has `2^LEVELS` cells along each axis.
const LEVELS: u32 = 7;

type Point = [f32; 3];
type Cell = [u32; 3];

/// The cell that holds a point, in a grid with `side` cells along each axis.
#[device]
fn cell_of([x, y, z]: Point, side: u32) -> Cell {
    let (scale, last) = (side as f32, side - 1);
    [
        ((x * scale) as u32).min(last),
        ((y * scale) as u32).min(last),
        ((z * scale) as u32).min(last),
    ]
}

/// Puts two zeros before each of ten bits.
#[device]
fn spread(mut bits: u32) -> u32 {
    bits = (bits | bits << 16) & 0x0300_00ff;
    bits = (bits | bits << 8) & 0x0300_f00f;
    bits = (bits | bits << 4) & 0x030c_30c3;
    (bits | bits << 2) & 0x0924_9249
}

/// Interleaves the bits of the coordinates, so that cells which are close mostly get close codes.
#[device]
fn morton_code([x, y, z]: Cell) -> u32 {
    spread(x) | spread(y) << 1 | spread(z) << 2
}

#[device]
fn are_within([ax, ay, az]: Point, [bx, by, bz]: Point, radius: f32) -> bool {
    let (x, y, z) = (ax - bx, ay - by, az - bz);
    x * x + y * y + z * z < radius * radius
}

struct Grid {
    /// The cells along each axis: a power of two, up to 1,024.
    side: u32,
    /// In Morton order.
    points: Buffer<Point>,
    /// The cell with code `c` holds `points[starts[c]..starts[c + 1]]`.
    starts: Buffer<usize>,
}

impl Grid {
    fn new(device: &Device, mut points: Buffer<Point>, side: u32) -> Result<Self> {
        let mut codes = points
            .iter()
            .map(op!(|point: Point| morton_code(cell_of(point, side))))
            .collect()?;
        codes.sort_pairs(&mut points)?;
        let starts = device
            .range(0..side.pow(3) + 1)
            .lower_bound(&codes)
            .collect()?;
        Ok(Self {
            side,
            points,
            starts,
        })
    }

    /// For each point, how many others are less than a cell's width away. They lie in the 27 cells
    /// around it, and threads with neighbouring points read the same ones.
    fn neighbour_counts(&self) -> impl IndexedDeviceIterator<Item = u32> {
        let (side, points, starts) = (self.side, self.points.as_slice(), self.starts.as_slice());
        points.iter().map(op!(|point: Point| {
            let ([x, y, z], mut count) = (cell_of(point, side), 0);
            for z in z.saturating_sub(1)..side.min(z + 2) {
                for y in y.saturating_sub(1)..side.min(y + 2) {
                    for x in x.saturating_sub(1)..side.min(x + 2) {
                        let code = morton_code([x, y, z]) as usize;
                        for &other in &points[starts[code]..starts[code + 1]] {
                            count += are_within(point, other, 1.0 / side as f32) as u32;
                        }
                    }
                }
            }
            count - 1
        }))
    }
}

fn random_points(device: &Device, len: usize) -> Result<Buffer<Point>> {
    let point = op!(|mut rng: Rng| [rng.uniform::<f32>(), rng.uniform(), rng.uniform()]);
    device.random(7, len).map(point).collect()
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let grid = Grid::new(&device, random_points(&device, POINTS)?, 1 << LEVELS)?;
    let counts = grid.neighbour_counts().collect()?;
    let total = counts
        .iter()
        .map(op!(|count: u32| count as u64))
        .sum()?
        .get()?;
    let most = counts.iter().max()?.get()?.unwrap_or(0);
    println!("{POINTS} points on {}", device.name());
    println!(
        "neighbours within 1/{}: {:.3} on average, {most} at most",
        grid.side,
        total as f64 / POINTS as f64
    );
    Ok(())
}
