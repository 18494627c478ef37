//! Histograms on the CPU.

use super::Counts;
use crate::{Unary, device::cpu, iter::Feed};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most counters of a task, which fit a core's own cache.
const MOST_COUNTERS: usize = 1 << 16;
/// Enough to even out the threads' work, and few enough that their counters are added up quickly.
const TASKS_PER_THREAD: usize = 4;

/// Adds to `counts`. A task counts in a direct-mapped cache, so that threads seldom meet at one count.
pub(super) fn count<F: Feed, R: Unary<F::Element, Output = usize>>(
    (input, rule, counts): (F, R, Counts),
) {
    // SAFETY: the job holds this host memory exclusively.
    let totals = unsafe { std::slice::from_raw_parts(counts.start.native().cast(), counts.len) };
    let len = input.positions();
    let share = (len / (TASKS_PER_THREAD * rayon::current_num_threads())).max(cpu::CHUNK);
    cpu::for_each_share(len, share, &|part| {
        let mut cache = Cache::new(totals, part.len());
        for at in part {
            // SAFETY: the position is below the length.
            if let Some(sample) = unsafe { input.element(at) } {
                cache.count(rule(sample));
            }
        }
        cache.entries.iter().for_each(|&entry| add(totals, entry));
    });
}

struct Cache<'a> {
    totals: &'a [AtomicU64],
    /// A power of two of bins, each with its count.
    entries: Vec<(usize, u64)>,
}

impl<'a> Cache<'a> {
    fn new(totals: &'a [AtomicU64], samples: usize) -> Self {
        let len = totals.len().min(samples).min(MOST_COUNTERS);
        let entries = (0..len.next_power_of_two()).map(|bin| (bin, 0)).collect();
        Self { totals, entries }
    }

    #[inline(always)]
    fn count(&mut self, bin: usize) {
        if bin < self.totals.len() {
            let at = (bin ^ (bin / MOST_COUNTERS).wrapping_mul(0x9e37)) & (self.entries.len() - 1);
            let entry = &mut self.entries[at];
            if entry.0 != bin {
                add(self.totals, std::mem::replace(entry, (bin, 0)));
            }
            entry.1 += 1;
        }
    }
}

#[inline]
fn add(totals: &[AtomicU64], (bin, count): (usize, u64)) {
    if count > 0 {
        totals[bin].fetch_add(count, Relaxed);
    }
}
