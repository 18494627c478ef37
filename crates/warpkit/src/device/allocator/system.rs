//! The host's memory, from the global allocator and from the operating system.

use super::{ALIGN, Pages, Source, books::LARGEST_BUDGET};
use crate::{Error, Result};
use memmap2::{MmapMut, MmapOptions};
use std::{
    alloc::{self, Layout},
    ptr,
};

fn system() -> sysinfo::System {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system
}

/// Memory and swap together.
pub fn capacity() -> usize {
    let system = system();
    match (system.total_memory() + system.total_swap()) as usize {
        0 => LARGEST_BUDGET,
        known => known.min(LARGEST_BUDGET),
    }
}

pub fn available() -> usize {
    system().available_memory() as usize
}

/// For host memory that no resource manages.
pub(crate) fn host_out_of_memory(requested: usize) -> Error {
    Error::OutOfMemory {
        requested,
        free: available(),
        statistics: None,
    }
}

/// Zeroed memory from the global allocator.
///
/// Only a small alignment gets lazily zeroed pages, so a piece is aligned by hand, and the word
/// before it says where its allocation starts.
pub struct Heap;

impl Heap {
    fn layout(bytes: usize) -> Layout {
        Layout::from_size_align(bytes + ALIGN, align_of::<usize>())
            .expect("sizes are within a budget")
    }
}

impl Source for Heap {
    fn allocate(&self, bytes: usize) -> Result<Option<usize>> {
        // SAFETY: the layout's size is not zero.
        let start = unsafe { alloc::alloc_zeroed(Self::layout(bytes)) }.expose_provenance();
        Ok((start != 0).then(|| {
            let address = (start + 1).next_multiple_of(ALIGN);
            // SAFETY: the address is from one word to `ALIGN` bytes into the allocation.
            unsafe {
                ptr::with_exposed_provenance_mut::<usize>(address)
                    .sub(1)
                    .write(start)
            };
            address
        }))
    }

    unsafe fn free(&self, address: usize, bytes: usize) {
        // SAFETY: `allocate` wrote this word, and used this layout.
        unsafe {
            let start = ptr::with_exposed_provenance::<usize>(address).sub(1).read();
            alloc::dealloc(ptr::with_exposed_provenance_mut(start), Self::layout(bytes));
        }
    }
}

/// Anonymous mappings, behind which the system puts memory on first touch.
#[derive(Default)]
pub struct Mappings(Vec<MmapMut>);

impl Pages for Mappings {
    fn reserve(&mut self, bytes: usize, page: usize) -> Result<Option<usize>> {
        let mapped = MmapOptions::new()
            .len(bytes + page)
            .no_reserve_swap()
            .map_anon();
        Ok(mapped.ok().map(|mut mapping| {
            let start = mapping.as_mut_ptr().expose_provenance();
            self.0.push(mapping);
            start.next_multiple_of(page)
        }))
    }

    fn map(&mut self, _: usize, _: usize, _: usize) -> Result<bool> {
        Ok(true)
    }

    #[cfg_attr(not(unix), allow(unused_variables))]
    unsafe fn unmap(&mut self, address: usize, bytes: usize, _: usize) {
        #[cfg(unix)]
        for mapping in &self.0 {
            let offset = address.wrapping_sub(mapping.as_ptr().addr());
            if offset < mapping.len() {
                let advice = memmap2::UncheckedAdvice::DontNeed;
                // SAFETY: nothing uses these pages. If the system refuses, they just stay.
                let _ = unsafe { mapping.unchecked_advise_range(advice, offset, bytes) };
            }
        }
    }
}
