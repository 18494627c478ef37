//! Which kernels a sort of segments needs. What depends on their lengths is chosen on the device.

use super::{
    Layout, Order,
    long::{self, Merges},
    short::Shape,
    survey::{self, Cutoff},
};
use crate::{
    Result,
    algorithms::{segments::places::Places, sort::Columns},
    device::Job,
};

pub(super) fn enqueue<P: Columns, O: Order<P>>(
    job: &mut Job,
    items: P,
    layout: Layout<impl Places>,
    order: O,
) -> Result<()> {
    let Layout { len, longest, .. } = layout;
    let (shape, compare) = (Shape::new::<P::Row>(job, len, O::MAY_LIE), order.compare());
    let passes = long::shape(job, items, shape.capacity());
    let radix = O::radix_plan(job, len);
    let most_short = match radix {
        Some(_) => shape
            .capacity()
            .min(job.tuning().segmented_sort.most_merged),
        None => shape.capacity(),
    };
    let cutoff = Cutoff {
        most_short,
        tile: passes.items,
    };
    let segments = (layout.segments, layout.count);
    let (joins, long) = survey::enqueue(job, segments, (len, shape.capacity()), cutoff)?;

    // Each way takes all its memory before an item moves, so that running out leaves the input as it was.
    match radix {
        _ if longest <= most_short => shape.enqueue(job, (items, len), joins, compare),
        Some(plan) => {
            O::sort_by_radix(job, plan, items, (long, long.most()), longest)?;
            shape.enqueue(job, (items, len), joins, compare)
        }
        None => {
            let merges = Merges::new(job, passes, len, (joins, long))?;
            shape.enqueue(job, (items, len), joins, compare)?;
            merges.enqueue(job, items, (len, longest), compare)
        }
    }
}
