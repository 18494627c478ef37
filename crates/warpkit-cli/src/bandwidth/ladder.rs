//! The classic steps from a copy to a fast transposition, in patches of 32 x 32 words.

use super::streaming::{in_chunks, is_native};
use warpkit::{Result, prelude::*};

/// Both sides of a matrix are multiples of this.
pub const SIDE: usize = 32;
/// A block is this many rows of threads, each as wide as a patch.
const THREAD_ROWS: usize = 8;
const PER_THREAD: usize = SIDE / THREAD_ROWS;

#[derive(Clone, Copy, PartialEq, Value)]
pub enum Rung {
    /// The most that a kernel of this shape can reach.
    Copy,
    /// Shows what shared memory and a barrier cost.
    SharedCopy,
    /// A warp writes 32 words that lie a row apart.
    Naive,
    /// Turns the patch in shared memory, where a column lies in one bank.
    Coalesced,
    /// A word of padding in each row spreads a column over all the banks.
    ConflictFree,
}

impl Rung {
    pub fn transposes(self) -> bool {
        !matches!(self, Self::Copy | Self::SharedCopy)
    }

    /// Those others have no meaning on the CPU device.
    pub fn needs_shared_memory(self) -> bool {
        !matches!(self, Self::Copy | Self::Naive)
    }

    pub fn climb(self, from: Slice<u32>, to: SliceMut<u32>, columns: usize) -> Result<()> {
        let (stream, rows) = (from.stream(), from.len() / columns);
        if !is_native(stream) {
            return move_patches(from, to, (rows, columns), self)
                .blocks((columns / SIDE, rows / SIDE))
                .threads((SIDE, THREAD_ROWS))
                .launch();
        }
        stream.run_on_cpu("ladder", (from, to), move |(from, to)| {
            in_chunks(to, &|start, to| {
                if !self.transposes() {
                    return to.copy_from_slice(&from[start..][..to.len()]);
                }
                for (at, to) in (start..).zip(to) {
                    *to = from[at % rows * columns + at / rows];
                }
            })
        })
    }
}

#[kernel]
fn move_patches(from: &[u32], to: &mut [u32], shape: (usize, usize), #[constant] rung: Rung) {
    let ((rows, columns), patch, thread) =
        (shape, grid::block_position(), block::thread_position());
    let (top, left) = (patch.y * SIDE, patch.x * SIDE);
    let held = registers(0u32, PER_THREAD);
    #[unroll]
    for step in 0..PER_THREAD {
        held[step] = from[(top + thread.y + step * THREAD_ROWS) * columns + left + thread.x];
    }

    if matches!(
        rung,
        Rung::SharedCopy | Rung::Coalesced | Rung::ConflictFree
    ) {
        let pitch = SIDE + usize::from(rung == Rung::ConflictFree);
        let staged = block::shared::<u32>(SIDE * pitch);
        #[unroll]
        for step in 0..PER_THREAD {
            staged[(thread.y + step * THREAD_ROWS) * pitch + thread.x] = held[step];
        }
        block::sync();
        #[unroll]
        for step in 0..PER_THREAD {
            let line = thread.y + step * THREAD_ROWS;
            held[step] = match rung {
                Rung::SharedCopy => staged[line * pitch + thread.x],
                _ => staged[thread.x * pitch + line],
            };
        }
    }

    #[unroll]
    for step in 0..PER_THREAD {
        let line = thread.y + step * THREAD_ROWS;
        let at = match rung {
            Rung::Copy | Rung::SharedCopy => (top + line) * columns + left + thread.x,
            Rung::Naive => (left + thread.x) * rows + top + line,
            Rung::Coalesced | Rung::ConflictFree => (left + line) * rows + top + thread.x,
        };
        to[at] = held[step];
    }
}
