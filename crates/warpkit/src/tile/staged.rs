//! Claiming a tile, and room in shared memory where it waits for its prefix.

use super::TileTree;
use crate::{
    Value, block, device,
    iter::{Feed, Runs, TileShape},
    lang::{
        Element, Ptr,
        bulk::BulkCopy,
        hardware::{has_hopper, shared_ptr},
        raw::*,
    },
    registers,
};

#[derive(Clone, Copy, Value)]
pub(crate) struct StagedTile<T> {
    pub index: u32,
    /// The position of its first item.
    pub start: usize,
    /// How many items it has. With a length that only the device knows, that may be none.
    pub valid: u32,
    /// Whether a bulk copy has put the feed's verbatim memory into `items`. Only in a full tile.
    pub copied: bool,
    pub items: Ptr<T>,
    pub shape: TileShape,
}

/// Takes the next tile of a feed of `len` positions. All threads of the block call this.
///
/// On Hopper, a full tile that lies verbatim in memory then comes by one bulk copy, which keeps
/// more bytes in flight than registers could.
///
/// # Safety
/// The feed has `len` positions, and the shape was made for it.
#[device]
pub(crate) unsafe fn claim_tile<F: Feed, P: Value>(
    input: F,
    len: usize,
    tree: TileTree<P>,
    shape: TileShape,
) -> StagedTile<F::Element> {
    let (items, claimed, copy) = (
        shared_ptr(shape.items()),
        shared_ptr::<u32>(1),
        BulkCopy::new(),
    );
    let source = if has_hopper() & shape.aligned & const { F::Element::LAYOUT.size() > 0 } {
        input.verbatim()
    } else {
        None
    };
    // SAFETY: a full tile lies within the feed, and starts and ends on multiples of 16 bytes.
    unsafe {
        if block::thread_index() == 0 {
            let index = tree.next_tile();
            let start = index as usize * shape.items();
            if let Some(source) = source
                && start + shape.items() <= len
            {
                copy.start(items, source.add(start), shape.items() as u32);
            }
            claimed.write(0, index);
        }
        block::sync();
        let index = claimed.read(0);
        let start = index as usize * shape.items();
        let valid = len.saturating_sub(start).min(shape.items()) as u32;
        let copied = matches!(source, Some(_)) & (valid == shape.items() as u32);
        if copied {
            copy.wait();
        }
        StagedTile {
            index,
            start,
            valid,
            copied,
            items,
            shape,
        }
    }
}

#[device]
impl<T: Value> StagedTile<T> {
    pub fn is_full(self) -> bool {
        self.valid == self.shape.items() as u32
    }

    /// Whether it is full and yet was not copied. Under this test, no code is made for a feed whose
    /// full tiles are all copied.
    pub fn is_full_but_not_copied(self) -> bool {
        surely(!self.copied) & self.is_full()
    }

    /// This thread's runs from `row` on, in a tile that is full or not as the constant `full` says.
    pub fn runs(self, row: u32, full: bool) -> Runs {
        self.shape.runs(self.start, row, present(!full, self.valid))
    }

    /// This thread's run of `row`, from shared memory.
    ///
    /// # Safety
    /// The tile has this row, and it has been written.
    pub unsafe fn read<'a>(self, row: u32) -> &'a mut [T] {
        let run = registers(zeroed(), self.shape.width);
        // SAFETY: the caller's promise; and a run starts on a multiple of its width.
        unsafe {
            self.items
                .read_run(self.runs(row, true).offset(0), run, true)
        };
        run
    }

    /// # Safety
    /// The tile has this row.
    pub unsafe fn write(self, row: u32, run: &[T]) {
        // SAFETY: as for `read`.
        unsafe {
            self.items
                .write_run(self.runs(row, true).offset(0), run, true)
        };
    }
}
