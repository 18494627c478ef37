//! The sequences that a call works on, and the best way to read them.

use crate::{
    Array, DType, Output,
    array::{Axes, Axis, merged, row_major, volume},
    bits::Ranking,
    copy,
    walk::{MOST_AXES, indices},
};
use warpkit::{
    Constant, Result,
    algorithms::segments::{Offsets, Rows},
    iter::{Map, Range},
    prelude::*,
};

/// Up to this many items, launches cost more than reading across the lines does. Rows need only one.
const FEW_ITEMS: usize = 1 << 17;

/// The sequences of an array's items that a call treats each on its own.
#[derive(Clone, Copy)]
pub enum Along<'a> {
    /// All the items, in row-major order.
    All,
    /// The lines along an axis.
    Axis(usize),
    /// The items that differ only along these axes, in row-major order. Only reductions take this.
    Axes(&'a [usize]),
    /// The segments of a vector from each offset to the next. For a result for each item, the offsets
    /// must run from 0 to its length.
    Offsets(&'a Array<'a>),
}

/// Segments between the offsets that `F` reads.
type Between<'a, F> = Segments<Offsets<Map<Range<'a, usize>, F>>>;

/// How lines lie in memory.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// There is one, of items side by side.
    Flat,
    /// Each has its items side by side.
    Rows(Segments<Rows>),
    /// In any other way.
    Other,
}

pub(crate) struct Lines<'a> {
    /// Walkable, and with the axes of a line last.
    pub items: Array<'a>,
    /// The number of axes before those.
    outer_axes: usize,
    offsets: Option<Array<'a>>,
    pub count: usize,
    /// The items of each line, or a bound on those of a segment.
    pub width: usize,
    /// The items that follow each position of the axis in a row-major result.
    inner: usize,
    /// Whether the offsets count from the end of the items.
    is_reversed: bool,
}

impl<'a> Lines<'a> {
    pub fn new(x: &Array<'a>, along: Along<'a>) -> Result<Self> {
        let (rank, mut offsets, mut inner) = (x.axes.len(), None, 1);
        let chosen = match &along {
            Along::All => None,
            Along::Axis(axis) => Some(std::slice::from_ref(axis)),
            Along::Axes(axes) => Some(*axes),
            Along::Offsets(given) => {
                x.require_vector("an array with offsets")?;
                given.require_vector("offsets")?;
                require!(
                    given.dtype.is_integer(),
                    "offsets must be integers, not {}",
                    given.dtype
                );
                require!(
                    !given.is_empty(),
                    "there must be one more offset than segments"
                );
                offsets = Some(given.walkable()?.into_owned());
                None
            }
        };
        for (at, &axis) in chosen.into_iter().flatten().enumerate() {
            x.require_axis(axis)?;
            require!(
                !chosen.is_some_and(|all| all[..at].contains(&axis)),
                "axis {axis} is given twice"
            );
            inner = volume(&x.axes[axis + 1..]);
        }
        let part = |in_line: bool| {
            let belongs = |axis: &usize| chosen.is_none_or(|all| all.contains(axis)) == in_line;
            merged((0..rank).filter(belongs).map(|axis| &x.axes[axis]))
        };
        let (mut axes, line) = (part(false), part(true));
        let (mut outer_axes, count, width) = (axes.len(), volume(&axes), volume(&line));
        axes.extend_from_slice(&line);
        let mut items = x.with_axes(axes);
        if !items.is_aligned() || items.axes.len() > MOST_AXES {
            items = items.packed(x.dtype)?.with_axes(row_major([count, width]));
            outer_axes = 1;
        }
        Ok(Self {
            items,
            outer_axes,
            count: offsets.as_ref().map_or(count, |it| it.len() - 1),
            offsets,
            width,
            inner,
            is_reversed: false,
        })
    }

    /// For a result that has an axis of its own for each line.
    pub fn of_one_axis(x: &Array<'a>, along: Along<'a>) -> Result<Self> {
        require!(
            !matches!(along, Along::Axes(_)),
            "only a reduction can have several axes"
        );
        Self::new(x, along)
    }

    /// For a result for each item.
    pub fn covering(x: &Array<'a>, along: Along<'a>) -> Result<Self> {
        let lines = Self::of_one_axis(x, along)?;
        // A call's own kernels check the offsets only if there are segments, and items.
        require!(
            lines.count > 0 || x.is_empty(),
            "the offsets must start at 0 and end at the length of the array"
        );
        if let Some(offsets) = lines.offsets.as_ref().filter(|_| x.is_empty()) {
            let is_zero =
                op!(|offset: u64| assert!(offset == 0, "the offsets of an empty array must be 0"));
            offsets.ranks(DType::U64, Ranking::NONE).for_each(is_zero)?;
        }
        Ok(lines)
    }

    pub fn has_offsets(&self) -> bool {
        self.offsets.is_some()
    }

    pub fn form(&self) -> Form {
        let (outer, line) = self.items.axes.split_at(self.outer_axes);
        if self.has_offsets() || !matches!(line, [] | [Axis { stride: 1, .. }]) {
            return Form::Other;
        }
        match *outer {
            [] => Form::Flat,
            [Axis { stride, .. }] if stride >= self.width as isize => {
                Form::Rows(Segments::rows(self.count, self.width, stride as usize))
            }
            _ => Form::Other,
        }
    }

    /// The items with the axes of a line first, if neighbouring lines lie closer than a line's items.
    pub fn as_columns(&self) -> Option<Array<'a>> {
        let (outer, line) = self.items.axes.split_at(self.outer_axes);
        let step = |axes: &[Axis]| axes.last().map(|axis| axis.stride.unsigned_abs());
        let are_columns =
            step(outer)? < step(line).unwrap_or(usize::MAX) && self.items.len() > FEW_ITEMS;
        are_columns.then(|| {
            self.items
                .with_axes(line.iter().chain(outer).copied().collect())
        })
    }

    /// Lets a line's items come in the order of memory, for a result that does not depend on theirs.
    pub fn in_any_order(mut self) -> Self {
        if !self.has_offsets() && !self.items.is_empty() {
            let mut line: Axes = self.items.axes.drain(self.outer_axes..).collect();
            for axis in line.iter_mut().filter(|axis| axis.stride < 0) {
                axis.stride = -axis.stride;
                self.items.first -= (axis.len - 1) * axis.stride as usize;
            }
            line.sort_unstable_by_key(|axis| -axis.stride);
            self.items.axes.extend(merged(&line));
        }
        self
    }

    /// Puts the last line first, and in each line the last item. There must be items.
    pub fn reverse(&mut self) {
        for axis in &mut self.items.axes {
            let span = (axis.len - 1) as isize * axis.stride;
            (self.items.first, axis.stride) =
                (self.items.first.wrapping_add_signed(span), -axis.stride);
        }
        self.is_reversed ^= true;
    }

    /// The lines, when their items are packed and they have no offsets.
    pub fn rows(&self) -> Segments<Rows> {
        Segments::rows(self.count, self.width, self.width)
    }

    /// The segments between its offsets, if it has any. They may be checked to `cover` the items.
    pub fn segments(&self, cover: bool) -> Option<Between<'_, impl Unary<usize, Output = usize>>> {
        let (count, width, cover) = (self.count, self.width, Constant::new(cover));
        let is_reversed = Constant::new(self.is_reversed);
        // SAFETY: the indices end where the offsets do.
        let read = unsafe { self.offsets.as_ref()?.reader(DType::U64) };
        let offset = op!(|at: usize| {
            let offset = if is_reversed {
                width.wrapping_sub((read)(count - at) as usize)
            } else {
                (read)(at) as usize
            };
            assert!(
                !cover | (((at > 0) | (offset == 0)) & ((at < count) | (offset == width))),
                "the offsets must start at 0 and end at the length of the array"
            );
            offset
        });
        let offsets = indices(self.items.stream(), count + 1).map(offset);
        Some(Segments::from_offsets(offsets))
    }

    /// Has `write` give its results as `dtype`, line after line, and puts them in their places.
    pub fn deliver(
        &self,
        out: Output,
        dtype: DType,
        write: impl FnOnce(Output) -> Result<()>,
    ) -> Result<()> {
        if self.inner <= 1 || out.len() <= self.count {
            return out.via(dtype, write);
        }
        let shape = [self.count / self.inner, self.inner, out.len() / self.count];
        let mut results = Array::scratch(out.stream(), dtype, &shape, write)?;
        results.axes.swap(1, 2);
        copy(&results, out)
    }
}
