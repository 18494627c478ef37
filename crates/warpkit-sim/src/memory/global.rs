//! Checks accesses to global memory against the launch's regions.

use super::{Admitted, Request, pages::Pages};
use crate::{Region, order::Releases};
use std::ops::Range;

/// The regions of a launch.
pub struct GlobalMemory<'a> {
    regions: &'a [Region<'a>],
    pub pages: Pages,
    pub releases: Releases,
}

impl<'a> GlobalMemory<'a> {
    /// # Safety
    /// As for [`Kernel::run`](crate::Kernel::run), for as long as the result is in use.
    pub unsafe fn new(regions: &'a [Region<'a>]) -> Self {
        Self {
            regions,
            pages: Pages::new(regions),
            releases: Releases::default(),
        }
    }

    /// Checks all but races, and notes what is written. Every access to global memory comes through here.
    pub fn admit<'r>(&self, request: &'r Request) -> Result<Admitted<'r>, String> {
        // Most accesses pass in a few stretches. One that does not may still span two regions.
        if !self.admit_stretches(request) {
            for lane in request.lanes {
                if !request.is_aligned(lane) || !self.admit_bytes(request, request.range(lane)) {
                    return Err(self.explain(request, lane));
                }
            }
        }
        // SAFETY: each lane's bytes are aligned and lie in a region that allows the access.
        Ok(unsafe { Admitted::global(request) })
    }

    /// Checks neighbouring lanes together as long as their bytes adjoin or coincide.
    fn admit_stretches(&self, request: &Request) -> bool {
        if let Some(stretch) = request.as_one_stretch() {
            return request.is_aligned(0) && self.admit_bytes(request, stretch);
        }
        let mut stretch = request.range(request.lanes.lowest());
        let mut is_aligned = request.is_aligned(request.lanes.lowest());
        for lane in request.lanes {
            let bytes = request.range(lane);
            if bytes.start == stretch.end {
                stretch.end = bytes.end;
            } else if bytes.end != stretch.end {
                if !is_aligned || !self.admit_bytes(request, stretch) {
                    return false;
                }
                (stretch, is_aligned) = (bytes, request.is_aligned(lane));
            }
        }
        is_aligned && self.admit_bytes(request, stretch)
    }

    #[inline(always)]
    fn admit_bytes(&self, request: &Request, bytes: Range<usize>) -> bool {
        let (reads, writes) = (request.kind.reads(), request.kind.writes());
        let allows =
            |region: &Region| (region.writable || !writes) && (!reads || region.is_written(&bytes));
        if !self.regions_around(&bytes).any(allows) {
            return request.bytes == 0;
        }
        if writes {
            for region in self.regions_around(&bytes) {
                region.mark_written(&bytes);
            }
        }
        true
    }

    #[inline(always)]
    fn regions_around(&self, bytes: &Range<usize>) -> impl Iterator<Item = &Region<'a>> {
        let regions = self.regions.iter();
        regions.filter(|region| region.start <= bytes.start && bytes.end <= region.end())
    }

    /// Says who does what where.
    #[cold]
    pub fn describe(&self, request: &Request, lane: usize) -> String {
        let bytes = request.range(lane);
        let distance = |region: &&Region| {
            let before = region.start.saturating_sub(bytes.start);
            before.max(bytes.end.saturating_sub(region.end()))
        };
        // Offsets, unlike the host's addresses, are the same on every run.
        let location = match self.regions.iter().min_by_key(distance) {
            Some(region) => format!(
                "at offset {} of a global region of {} bytes",
                bytes.start.wrapping_sub(region.start).cast_signed(),
                region.len
            ),
            None => format!("at global address {:#x}", bytes.start),
        };
        format!("{} {location}", request.describe(lane))
    }

    #[cold]
    fn explain(&self, request: &Request, lane: usize) -> String {
        let (access, bytes) = (self.describe(request, lane), request.range(lane));
        let around = || self.regions_around(&bytes);
        if !request.is_aligned(lane) {
            request.misaligned(&access)
        } else if around().next().is_none() {
            format!("out of bounds: {access}")
        } else if request.kind.writes() && !around().any(|region| region.writable) {
            format!("write to read-only memory: {access}")
        } else {
            format!("read of unwritten memory: {access}")
        }
    }
}

impl Region<'_> {
    fn end(&self) -> usize {
        self.start + self.len
    }

    #[inline(always)]
    fn is_written(&self, bytes: &Range<usize>) -> bool {
        let written = self.written;
        written.is_none_or(|(record, offset)| record.covers(self.in_allocation(bytes, offset)))
    }

    #[inline(always)]
    fn mark_written(&self, bytes: &Range<usize>) {
        if let Some((record, offset)) = self.written {
            record.mark(self.in_allocation(bytes, offset));
        }
    }

    fn in_allocation(&self, bytes: &Range<usize>, offset: usize) -> Range<usize> {
        bytes.start - self.start + offset..bytes.end - self.start + offset
    }
}
