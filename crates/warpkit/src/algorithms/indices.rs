//! Numbering items in an integer type of the user's choice.

use crate::{
    Error, Integer, Result, Unary, Value, device,
    iter::Extent,
    lang::{from_usize, to_usize},
    op,
};

/// Refuses items that the host knows to be too many for an `I` to number.
pub(super) fn check_index_type<I: Integer>(extent: Extent) -> Result<Extent> {
    if extent.exact {
        let bits = 8 * size_of::<I>() as u32 - u32::from(from_usize::<I>(usize::MAX) < I::ZERO);
        Error::within(
            "items that the index type can number",
            extent.bound,
            2usize.saturating_pow(bits),
        )?;
    }
    Ok(extent)
}

/// An index as an `I`. It fails if that loses a bit.
#[device]
#[inline(always)]
pub(super) fn narrowed_index<I: Integer>(at: usize) -> I {
    // In an operator of its own, a failure leaves the caller's other results as they are.
    op!(|| assert!(
        to_usize(from_usize::<I>(at)) == at,
        "the index type is too narrow for so many items"
    ))();
    from_usize(at)
}

/// Narrows the index of an enumerated item.
pub(super) fn with_index_last<T: Value, I: Integer>() -> impl Unary<(usize, T), Output = (T, I)> {
    op!(|(at, item): (usize, T)| (item, narrowed_index::<I>(at)))
}
