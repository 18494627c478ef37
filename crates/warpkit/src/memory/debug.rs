//! `Debug` for device memory. gdb shows the same: see `printers.py`.

use super::{Scalar, Slice};
use crate::{
    Result, Value,
    device::{Job, Region},
    lang::Element,
};
use std::{any::type_name, fmt, ops::Range};

/// The items shown at each end of a longer slice.
const EDGE: usize = 4;

/// The slots of the items in `range`.
fn read<T: Element>(job: &Job, all: Region, range: Range<usize>) -> Result<Vec<Vec<u64>>> {
    let (shape, size) = (T::shape(), T::LAYOUT.size());
    let (mut bytes, part) = (
        vec![0; range.len() * size],
        all.part(range.start * size, range.len() * size),
    );
    // SAFETY: `bytes` has the size of the region.
    unsafe { job.peek(bytes.as_mut_ptr(), part) }?;
    Ok((0..range.len())
        .map(|at| shape.slots_in(&bytes[at * size..]))
        .collect())
}

/// Has `show` write the first and the last items, or says why they cannot be read.
fn contents<T: Element>(
    items: Slice<T>,
    f: &mut fmt::Formatter,
    show: fn(&mut fmt::Formatter, [Vec<Vec<u64>>; 2]) -> fmt::Result,
) -> fmt::Result {
    let (len, stream, all) = (items.len(), items.stream(), items.span.region());
    write!(f, " on {}: ", stream.kind())?;
    let ends = Job::new(stream, "Debug").and_then(|job| match len {
        _ if job.is_captured() => Ok(None),
        _ if len <= 2 * EDGE => Ok(Some([read::<T>(&job, all, 0..len)?, Vec::new()])),
        _ => Ok(Some([
            read::<T>(&job, all, 0..EDGE)?,
            read::<T>(&job, all, len - EDGE..len)?,
        ])),
    });
    match ends {
        Ok(Some(ends)) => show(f, ends)?,
        Ok(None) => f.write_str("<cannot be read inside a capture>")?,
        Err(error) => write!(f, "<cannot be read: {error}>")?,
    }
    if stream.has_fault() {
        f.write_str(" (its stream has failed)")?;
    }
    Ok(())
}

/// Waits for the items, and shows up to four from each end. A failure stays for the next wait.
///
/// ```
/// use warpkit::prelude::*;
///
/// let x = Device::cpu().range(0u32..100).collect()?;
/// assert_eq!(format!("{x:?}"), "[u32; 100] on cpu: [0, 1, 2, 3, ..., 96, 97, 98, 99]");
/// assert_eq!(format!("{:?}", x.iter().max()?), "core::option::Option<u32> on cpu: Some(99)");
/// # warpkit::Result::<()>::Ok(())
/// ```
impl<T: Element> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{}; {}]", type_name::<T>(), self.len())?;
        contents(*self, f, |f, [first, last]| {
            let item = |slots: Vec<u64>| fmt::from_fn(move |f| T::debug(&slots, f));
            let gap = (!last.is_empty()).then_some(format_args!("..."));
            f.debug_list()
                .entries(first.into_iter().map(item))
                .entries(gap)
                .entries(last.into_iter().map(item))
                .finish()
        })
    }
}

/// Waits for the value, and shows it. A failure stays for the next wait.
impl<T: Value> fmt::Debug for Scalar<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(type_name::<T>())?;
        contents(Slice::<T>::new(self.span().recast()), f, |f, [only, _]| {
            T::debug(&only[0], f)
        })
    }
}
