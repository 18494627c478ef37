//! The example against a comparison of every two points.

use super::{common::devices, *};

fn interleave(cell: Cell) -> u32 {
    (0..30)
        .map(|bit| (cell[bit % 3] >> (bit / 3) & 1) << bit)
        .sum()
}

fn check(device: &Device, mut points: Vec<Point>, side: u32) -> Result<()> {
    let grid = Grid::new(device, device.upload(&points)?, side)?;
    points
        .sort_by_key(|point| interleave(point.map(|it| ((it * side as f32) as u32).min(side - 1))));
    assert_eq!(grid.points.to_vec()?, points);

    let is_near = |a: Point, b: Point| {
        let squares = (0..3).map(|axis| (a[axis] - b[axis]).powi(2));
        squares.sum::<f32>() < (side as f32).powi(-2)
    };
    let neighbours = |at: usize| {
        let others = (0..points.len()).filter(|&other| other != at);
        others
            .filter(|&other| is_near(points[at], points[other]))
            .count() as u32
    };
    let expected: Vec<_> = (0..points.len()).map(neighbours).collect();
    assert_eq!(grid.neighbour_counts().collect()?.to_vec()?, expected);
    Ok(())
}

#[test]
fn codes_interleave_all_ten_bits() {
    for at in 0..1024 {
        let cell = [at, 1023 - at, at * 7 % 1024];
        assert_eq!(morton_code(cell), interleave(cell));
    }
}

#[test]
fn random_points_have_the_neighbours_that_a_full_search_finds() -> Result<()> {
    for device in devices() {
        for (len, side) in [(0, 4), (1, 1), (200, 2), (1200, 8), (1200, 32)] {
            check(&device, random_points(&device, len)?.to_vec()?, side)?;
        }
    }
    Ok(())
}

#[test]
fn so_do_repeated_points_and_those_on_the_borders_of_cells() -> Result<()> {
    let lattice = (0..2 * 729).map(|at| [at, at / 9, at / 81].map(|it| (it % 9) as f32 / 8.0));
    for device in devices() {
        check(&device, lattice.clone().collect(), 4)?;
    }
    Ok(())
}
