//! The shadow of global memory, made page by page as a launch touches it.
//!
//! Memory that the launch cannot write has no races, and so no shadow.

use super::{Footprint, Request, Shadow};
use crate::{Region, lanes::Lanes};
use std::ops::Range;
use warpkit_ir::WARP;

/// Pages start on multiples of this, so only a bulk copy can cross from one to the next.
const PAGE: usize = 4096;

/// Writable memory with no gaps.
struct Span {
    bytes: Range<usize>,
    /// For each page from the first, one more than its index in [`Pages::shadows`], or zero.
    /// Zeroed memory costs nothing until it is touched.
    directory: Vec<u32>,
}

pub struct Pages {
    /// In order, and with no page in common.
    spans: Vec<Span>,
    shadows: Vec<Shadow>,
}

impl Pages {
    pub fn new(regions: &[Region]) -> Self {
        let writable = regions.iter().filter(|it| it.writable && it.len > 0);
        let mut ranges: Vec<_> = writable.map(|it| it.start..it.start + it.len).collect();
        ranges.sort_by_key(|it| it.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start / PAGE <= kept.end / PAGE;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        let span = |bytes: Range<usize>| Span {
            directory: vec![0; bytes.end.div_ceil(PAGE) - bytes.start / PAGE],
            bytes,
        };
        Self {
            spans: ranges.into_iter().map(span).collect(),
            shadows: Vec::new(),
        }
    }

    /// Visits each shadow that an admitted request touches, with its cells there.
    #[inline(always)]
    pub fn visit<E>(
        &mut self,
        request: &Request,
        mut visit: impl FnMut(&mut Shadow, &Footprint) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut offsets: [u32; WARP] =
            std::array::from_fn(|lane| (request.address(lane) % PAGE) as u32);
        let (mut lanes, mut done) = (request.lanes, 0);
        // A bulk copy has one lane and many pages. Any other access has a page for each run of lanes.
        while !lanes.is_empty() && done < request.bytes {
            let (first, grain) = (lanes.lowest(), request.alignment());
            let start = request.address(first) + done;
            let bytes = (request.bytes - done).min(PAGE - start % PAGE);
            let run = match request.kind.is_bulk() {
                true => {
                    (offsets[first], done) = ((start % PAGE) as u32, done + bytes);
                    lanes
                }
                false => take_page(request, &mut lanes),
            };
            if let Some(shadow) = self.shadow(start / PAGE, grain) {
                shadow.refine(grain);
                let footprint = Footprint::new(&offsets, bytes, run, shadow.cell_log2());
                visit(shadow, &footprint)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn shadow(&mut self, page: usize, grain: usize) -> Option<&mut Shadow> {
        let entry = self.spans.iter_mut().find_map(|span| {
            span.directory
                .get_mut(page.wrapping_sub(span.bytes.start / PAGE))
        })?;
        if *entry == 0 {
            self.shadows.push(Shadow::new(PAGE, grain));
            *entry = self.shadows.len() as u32;
        }
        Some(&mut self.shadows[*entry as usize - 1])
    }
}

/// Takes the lowest of `lanes`, and those after it that lie in the same page.
#[inline(always)]
fn take_page(request: &Request, lanes: &mut Lanes) -> Lanes {
    let page = |lane| request.address(lane) / PAGE;
    let first = page(lanes.lowest());
    let run = match *lanes == Lanes::ALL && lanes.search(|lane| page(lane) != first).is_none() {
        true => Lanes::ALL,
        false => lanes.runs(page).next().map_or(*lanes, |(_, run)| run),
    };
    *lanes = *lanes - run;
    run
}
