//! Moving the columns of a matrix to consecutive places, and back.

use crate::{
    DeviceIterator, Result, Value,
    algorithms::{
        collect::for_each,
        segments::{
            Grid,
            places::{Place, Places},
        },
        sort::Rows,
    },
    device,
    device::Job,
    iter::RepeatN,
    num::Divisor,
    op,
};

/// A warp moves a patch of this many columns and rows, so that it uses whole sectors on both sides.
const COLUMNS: usize = 4;
const ROWS: usize = 8;

/// Enqueues a copy from the `grid` in `matrix` to `packed`, or else the other way. It has items.
pub(super) fn copy<P: Rows>(
    job: &Job,
    grid: Grid,
    matrix: P,
    packed: P,
    packs: bool,
) -> Result<()> {
    let across = grid.count.div_ceil(COLUMNS);
    let by_across = Divisor::new(across as u64).expect("there is a column");
    let copy = op!(|(at, _): (usize, u8)| {
        let (down, right) = by_across.div_rem((at / (COLUMNS * ROWS)) as u64);
        let column = right as usize * COLUMNS + at % COLUMNS;
        let row = down as usize * ROWS + at / COLUMNS % ROWS;
        if (column < grid.count) & (row < grid.len) {
            let (inside, outside) = (
                column * grid.pitch + row * grid.stride,
                column * grid.len + row,
            );
            // SAFETY: the grid lies in the matrix, and its items fit the packed memory.
            unsafe {
                if packs {
                    packed.set(outside, matrix.get(inside));
                } else {
                    matrix.set(inside, packed.get(outside));
                }
            }
        }
    });
    let len = across * grid.len.div_ceil(ROWS) * COLUMNS * ROWS;
    let positions = RepeatN::new(0u8, len, job.stream()).enumerate();
    for_each::enqueue(job, positions, len, copy)
}

/// The lines of a grid, laid end to end.
#[derive(Clone, Copy, Value)]
pub(super) struct PackedGrid(pub Grid);

#[device]
impl Places for PackedGrid {
    #[inline(always)]
    fn count(self) -> usize {
        self.0.count
    }

    #[inline(always)]
    unsafe fn place(self, segment: usize) -> Place {
        Place::run(segment * self.0.len, self.0.len)
    }
}
