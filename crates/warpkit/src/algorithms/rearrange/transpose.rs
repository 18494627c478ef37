//! Transposition, patch by patch.
//!
//! A block reads a patch along its rows into shared memory, and writes it along its columns. Where
//! a side of the matrix is short, the patch is long the other way, so that all its threads have work.

use crate::{
    DeviceIterator, Error, Item, Result, Slice, Value, block, device,
    device::{Job, cpu},
    grid,
    iter::{RepeatN, Room, is_aligned},
    kernel,
    lang::{hardware::shared_ptr, raw::*},
    memory::{Span, SpanMut},
    num::Divisor,
    op,
    tuning::{Family, Footprint, TransposePolicy},
    warp,
};

/// From this size on, an item fills whole sectors wherever it goes, and needs no patch.
const LARGE_BYTES: usize = 64;
/// The most items that a thread moves one by one.
const MOST_SINGLE_ITEMS: usize = 16;
/// The side of a patch on the CPU, which fits its first cache.
const NATIVE_SIDE: usize = 32;

/// `matrix` has that shape, and `out` as many items.
pub(super) fn enqueue<T: Item>(
    matrix: Slice<T>,
    (rows, columns): (usize, usize),
    out: SpanMut<T>,
) -> Result<()> {
    let (mut job, from) = (Job::new(matrix.stream(), "transpose_into")?, matrix.span);
    if rows <= 1 || columns <= 1 || size_of::<T>() == 0 {
        return job.copy(out.region(), from.region());
    }
    if job.is_native() {
        return job.native((from, out, (rows, columns)), natively);
    }
    if const { size_of::<T>() >= LARGE_BYTES } {
        let height = divisor(rows);
        let item = op!(|(at, ()): (usize, ())| {
            let (column, row) = height.div_rem(at);
            // SAFETY: the matrix has this row and column.
            unsafe { from.start.read(row * columns + column) }
        });
        let places = RepeatN::new((), out.len, matrix.stream()).enumerate();
        return places
            .map(item)
            .__store(&mut job, out, Room::exactly(out.len, matrix.stream()));
    }
    let choices = job.choices(Family::Transpose, size_of::<T>(), out.len);
    let policy = job.tuning().transpose.tuned(choices);
    let patch = Patch::new::<T>(policy, (rows, columns), (is_aligned(from), is_aligned(out)));
    let (down, across) = (rows.div_ceil(patch.rows), columns.div_ceil(patch.columns));
    // Bands of equal height, so that the last one has few blocks with nothing to do.
    let bands = down.div_ceil(policy.band);
    let band = down.div_ceil(bands);
    Error::within("blocks in a grid", bands * band * across, i32::MAX as usize)?;
    let order = (divisor(band as u32), divisor(across as u32));
    transpose_patches(from, out, (rows, columns), order, patch)
        .blocks(bands * band * across)
        .threads(patch.threads)
        .launch_in(&job)
}

fn divisor<N: crate::num::Unsigned>(number: N) -> Divisor<N> {
    Divisor::new(number).expect("an empty matrix is not cut up")
}

fn natively<T: Item>((from, to, (rows, columns)): (Span<T>, SpanMut<T>, (usize, usize))) {
    let area = NATIVE_SIDE * NATIVE_SIDE;
    let (height, width) = match rows < columns {
        true => (rows.min(NATIVE_SIDE), area / rows.min(NATIVE_SIDE)),
        false => (area / columns.min(NATIVE_SIDE), columns.min(NATIVE_SIDE)),
    };
    let down = rows.div_ceil(height);
    cpu::for_each_chunk(down * columns.div_ceil(width) * area, &|chunk| {
        for patch in chunk.start / area..chunk.end / area {
            let (top, left) = (patch % down * height, patch / down * width);
            for column in left..columns.min(left + width) {
                for row in top..rows.min(top + height) {
                    // SAFETY: both matrices have this item, and it belongs to this patch alone.
                    unsafe {
                        to.start
                            .write(column * rows + row, from.start.read(row * columns + column))
                    };
                }
            }
        }
    });
}

/// How a block moves its part. Always a `#[constant]`, and all but the pitch are powers of two.
#[derive(Clone, Copy, Value)]
struct Patch {
    threads: usize,
    rows: usize,
    columns: usize,
    /// From one row to the next in shared memory, which spreads a column over the banks.
    pitch: usize,
    load: Access,
    store: Access,
}

/// The items that a thread moves at once, and whether those are vectors.
#[derive(Clone, Copy, Value)]
struct Access {
    width: usize,
    aligned: bool,
}

impl Patch {
    fn new<T>(
        policy: TransposePolicy,
        (rows, columns): (usize, usize),
        aligned: (bool, bool),
    ) -> Self {
        let (bytes, vector) = (size_of::<T>(), Footprint::of(size_of::<T>()).run_width());
        let access = |aligned: bool, line: usize| {
            let aligned = aligned && line.is_multiple_of(vector);
            let width = if aligned { vector } else { 1 };
            Access { width, aligned }
        };
        let (load, store) = (access(aligned.0, columns), access(aligned.1, rows));
        let most = MOST_SINGLE_ITEMS * policy.threads * load.width.min(store.width);
        let items = 1
            << (policy.patch_bytes / bytes)
                .clamp(vector * vector, most)
                .ilog2();
        let mut side = 1 << (usize::ilog2(items) / 2);
        // Stores that start anywhere leave a sector half written at each end, so they should be long.
        if !store.aligned && columns > 2 * side {
            side = load.width.max(side / 2);
        }
        let columns =
            usize::max(side, items / rows.next_power_of_two()).min(columns.next_power_of_two());
        let rows = items / columns;
        let padding = match columns < warp::SIZE {
            true => 1,
            false => (warp::SIZE / rows).max(4 / bytes).max(1),
        };
        Self {
            threads: policy.threads.min(items / load.width.max(store.width)),
            rows,
            columns,
            pitch: columns + padding,
            load,
            store,
        }
    }
}

/// Consecutive blocks go down a band of `order.0` patches, and there are `order.1` patches across.
#[kernel]
fn transpose_patches<T: Item>(
    from: Span<T>,
    to: SpanMut<T>,
    shape: (usize, usize),
    order: (Divisor<u32>, Divisor<u32>),
    #[constant] patch: Patch,
) {
    let ((rows, columns), Patch { load, store, .. }) = (shape, patch);
    let (stack, in_band) = order.0.div_rem(grid::block_index() as u32);
    let (band, across) = order.1.div_rem(stack);
    let top = (band * order.0.get() + in_band) as usize * patch.rows;
    let left = across as usize * patch.columns;
    if top >= rows {
        return;
    }
    let height = (rows - top).min(patch.rows) as u32;
    let width = (columns - left).min(patch.columns) as u32;
    let (from, to) = (
        from.start.add(top * columns + left),
        to.start.add(left * rows + top),
    );
    let (staged, pitch) = (
        shared_ptr::<T>(patch.rows * patch.pitch),
        patch.pitch as u32,
    );
    let held = registers(zeroed(), patch.rows * patch.columns / patch.threads);

    // SAFETY: every access lies within the part of the patch that the matrix has. Lines that move by
    // vectors are whole vectors, and so are the patch's.
    unsafe {
        #[unroll]
        for first in (0..held.len()).step_by(load.width) {
            // Past an edge it loads the last items again, which takes no branch.
            let (row, column) = place(first, load, patch.columns);
            let (row, column) = (row.min(height - 1), column.min(width - load.width as u32));
            let run = &mut held[first..first + load.width];
            from.read_run(row as usize * columns + column as usize, run, load.aligned);
        }
        #[unroll]
        for at in 0..held.len() {
            let (row, column) = place(at - at % load.width, load, patch.columns);
            staged
                .add((row * pitch + column) as usize)
                .write(at % load.width, held[at]);
        }
        block::sync();
        #[unroll]
        for at in 0..held.len() {
            let (column, row) = place(at - at % store.width, store, patch.rows);
            held[at] = staged
                .add((row * pitch + column) as usize)
                .read(at % store.width * patch.pitch);
        }
        #[unroll]
        for first in (0..held.len()).step_by(store.width) {
            let (column, row) = place(first, store, patch.rows);
            if (column < width) & (row < height) {
                let run = &held[first..first + store.width];
                to.write_run(column as usize * rows + row as usize, run, store.aligned);
            }
        }
    }
}

/// Which of a patch's lines of `len` items has the run that starts at a thread's item `first`, and where.
#[device]
fn place(first: usize, access: Access, len: usize) -> (u32, u32) {
    let (own, step) = (
        (block::thread_index() * access.width) as u32,
        first * block::thread_count(),
    );
    // Of the two parts of each sum, the second is a constant, and no carry passes between them.
    (
        own / len as u32 + (step / len) as u32,
        own % len as u32 + (step % len) as u32,
    )
}
