//! Whose greatest items are wanted: a whole sequence's, or each segment's. Either way, they are rows.

use crate::{
    Result, Value,
    algorithms::segments::{
        Segmentation,
        places::{Limit, Place, Places},
    },
    device,
    device::Job,
    iter::Extent,
};

/// What the host knows of the rows.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Outline {
    pub(super) rows: Extent,
    /// The items of the longest row. It is exact only if all rows have as many.
    pub(super) longest: Extent,
    /// No less than the items of all the rows.
    pub(super) total: usize,
    /// Whether all rows are equally long.
    pub(super) is_even: bool,
    /// Whether the host knows where they all lie, and their items are consecutive.
    pub(super) is_known: bool,
    /// How far apart they then start. In any case, each starts on a multiple of it.
    pub(super) pitch: usize,
}

#[doc(hidden)]
pub trait Scope: Copy {
    type Places: Places;

    fn outline(&self, input: Extent) -> Result<Outline>;

    fn places(self, job: &mut Job, limit: Limit) -> Result<Self::Places>;
}

/// Marks a [`Top`](super::Top) of a whole sequence.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Whole;

impl Scope for Whole {
    type Places = OneRow;

    fn outline(&self, input: Extent) -> Result<Outline> {
        Ok(Outline {
            rows: Extent {
                bound: 1,
                exact: true,
            },
            longest: input,
            total: input.bound,
            is_even: true,
            is_known: input.exact,
            pitch: 0,
        })
    }

    fn places(self, _: &mut Job, limit: Limit) -> Result<OneRow> {
        Ok(OneRow(limit))
    }
}

#[doc(hidden)]
#[derive(Clone, Copy, Value)]
pub struct OneRow(Limit);

#[device]
impl Places for OneRow {
    #[inline(always)]
    fn count(self) -> usize {
        1
    }

    #[inline(always)]
    unsafe fn place(self, _row: usize) -> Place {
        Place::run(0, self.0.get())
    }
}

/// Marks a [`Top`](super::Top) of each segment.
#[derive(Clone, Copy)]
pub struct EachSegment<S>(pub(super) S);

impl<S: Segmentation> Scope for EachSegment<S> {
    type Places = S::Places;

    fn outline(&self, input: Extent) -> Result<Outline> {
        let (total, grid) = (self.0.__total(input)?.bound, self.0.__grid());
        Ok(Outline {
            rows: self.0.__count()?,
            longest: Extent {
                bound: grid.map_or(input.bound, |it| it.len),
                exact: grid.is_some(),
            },
            total,
            is_even: grid.is_some(),
            is_known: grid.is_some() && input.exact && !S::Places::STRIDED,
            pitch: grid.map_or(1, |it| if it.count > 1 { it.pitch } else { 0 }),
        })
    }

    fn places(self, job: &mut Job, limit: Limit) -> Result<S::Places> {
        self.0.__places(job, limit)
    }
}
