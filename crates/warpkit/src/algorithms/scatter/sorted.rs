//! `scatter_reduce` for any operator: a stable sort by index makes a run of each slot's items.

use super::checked;
use crate::{
    Combine, DeviceIterator, Integer, Item, Result, Segments, Value,
    algorithms::{Filtering, collect::for_each, segments::Segmenting, sort::sort},
    device,
    device::Job,
    iter::{Iter, RepeatN, Room, Runs, Sink, Take},
    lang::raw::{payload, zeroed},
    memory::{Deferred, SpanMut},
    op,
    tuning::Footprint,
};

pub(super) fn reduce<I: Integer, T: Item>(
    pairs: impl DeviceIterator<Item = (I, T)>,
    slots: SpanMut<T>,
    op: impl Combine<T>,
) -> Result<()> {
    let (bound, stream, mut start) = (pairs.__extent()?.bound, pairs.__stream(), 0);
    // Keys of 32 bits sort faster, so more slots than those can name go window by window.
    loop {
        let job = &mut Job::new(stream, "scatter_reduce")?;
        let len = (slots.len - start).min(job.tuning().scatter.sorted_slots as usize);
        let (keys, items, count) = (job.span::<u32>(bound)?, job.span::<T>(bound)?, job.span(1)?);
        let narrowed = op!(|(index, item): (usize, T)| {
            let key = index.wrapping_sub(start);
            (key < len).then_some((key as u32, item))
        });
        let room = Room::counted(bound, count);
        let inside = pairs.filter_map(checked(slots.len)).filter_map(narrowed);
        inside.__store(job, (keys, items), room)?;

        // The sort takes all the room, so what is left over must come last.
        let count = Deferred::new(count.recast());
        let pad = op!(|(at, ()): (usize, ())| if at >= count {
            // SAFETY: both spans have `bound` items.
            unsafe { (keys, items).put(at, (len as u32, zeroed())) };
        });
        let places = RepeatN::new((), bound, stream).enumerate();
        for_each::enqueue(job, places, bound, pad)?;
        sort(job, (keys, items))?;

        let runs = Segments::runs(Take::new(Iter::<u32>::new(keys.recast()), count));
        let totals = Take::new(Iter::<T>::new(items.recast()), count)
            .by(&runs)
            .reduce(op);
        let folding = Folding {
            slots: slots.part(start..start + len),
            op,
        };
        (runs.keys().zip(totals)).__store(job, folding, Room::exactly(bound, stream))?;
        start += len;
        if start == slots.len {
            return Ok(());
        }
    }
}

/// Takes each run's key and total at any position, and folds the total into the slot of that key.
#[derive(Clone, Copy, Value)]
struct Folding<T, O> {
    slots: SpanMut<T>,
    op: O,
}

#[device]
impl<T: Item, O: Combine<T>> Sink<(u32, Option<T>)> for Folding<T, O> {
    const WRITES: Footprint = Footprint::NONE;

    #[inline(always)]
    unsafe fn put(self, _at: usize, run: (u32, Option<T>)) {
        let (index, slots) = (run.0 as usize, self.slots);
        // After a failed operator, the keys may be anything.
        if index < slots.len {
            // SAFETY: checked above, and no other run has this key.
            unsafe {
                slots
                    .start
                    .write(index, (self.op)(slots.start.read(index), payload(run.1)))
            };
        }
    }

    unsafe fn put_runs(self, runs: Runs, items: &[(u32, Option<T>)]) {
        #[unroll]
        for at in 0..items.len() {
            if runs.has(at) {
                // SAFETY: it has room at any position.
                unsafe { self.put(runs.position(at), items[at]) };
            }
        }
    }
}
