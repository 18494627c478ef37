//! Reading the items of any array in row-major order, where they lie.

use crate::{
    Array, DType,
    array::{Axis, merged},
    bits::{Bits, Ranking},
};
use warpkit::{
    Constant,
    iter::{Map, Range},
    num::Divisor,
    prelude::*,
};

/// The most axes that a walk has, once they are merged.
pub(crate) const MOST_AXES: usize = 6;

/// Strides wrap, which is how negative ones work.
#[derive(Clone, Copy, Value)]
struct Walk {
    first: usize,
    outermost_stride: usize,
    /// The length and the stride of each other axis, the innermost first.
    inner: [(Divisor<u64>, usize); MOST_AXES - 1],
}

#[device]
impl Walk {
    #[inline(always)]
    fn position(self, index: usize, inner_axes: usize) -> usize {
        let (mut rest, mut position) = (index as u64, self.first);
        #[unroll]
        for axis in 0..inner_axes {
            let (len, stride) = self.inner[axis];
            let (outer, along) = len.div_rem(rest);
            position = position.wrapping_add((along as usize).wrapping_mul(stride));
            rest = outer;
        }
        position.wrapping_add((rest as usize).wrapping_mul(self.outermost_stride))
    }
}

/// # Safety
/// The bytes are aligned for `W`, and hold one at this position.
#[device]
#[inline(always)]
unsafe fn load<W: Bits>(bytes: &[u8], position: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { *bytes.align_to::<W>().1.get_unchecked(position) }.widen()
}

/// # Safety
/// The bytes are aligned for items of this type, and hold one at this position.
#[device]
#[inline(always)]
pub(crate) unsafe fn bits_at(bytes: &[u8], dtype: DType, position: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match dtype.size() {
            1 => load::<u8>(bytes, position),
            2 => load::<u16>(bytes, position),
            4 => load::<u32>(bytes, position),
            _ => load::<u64>(bytes, position),
        }
    }
}

/// The integers below `len`.
pub(crate) fn indices(stream: &Stream, len: usize) -> Range<'_, usize> {
    stream.device().range(0..len).on(stream)
}

impl Array<'_> {
    pub(crate) fn is_walkable(&self) -> bool {
        let has_few_axes = self.axes.len() <= MOST_AXES || merged(&self.axes).len() <= MOST_AXES;
        self.is_empty() || (self.is_aligned() && has_few_axes)
    }

    /// Its walk, and the number of inner axes in that. The array must be walkable.
    fn walk(&self) -> (Walk, usize) {
        assert!(self.is_walkable());
        let mut axes = merged(&self.axes);
        if self.is_empty() {
            axes.clear();
        }
        let step = |axis: &Axis| {
            let len = Divisor::new(axis.len as u64).expect("no axis is empty");
            (len, axis.stride as usize)
        };
        let mut walk = Walk {
            first: self.first,
            outermost_stride: axes.first().map_or(0, |axis| axis.stride as usize),
            inner: [step(&Axis { len: 1, stride: 0 }); MOST_AXES - 1],
        };
        for (inner, axis) in walk.inner.iter_mut().zip(axes.iter().skip(1).rev()) {
            *inner = step(axis);
        }
        (walk, axes.len().saturating_sub(1))
    }

    /// Gives the bits of the item at an index, converted to `dtype`. The array must be walkable.
    ///
    /// # Safety
    /// The operator is given no index past the last item.
    pub(crate) unsafe fn reader(&self, dtype: DType) -> impl Unary<usize, Output = u64> {
        let ((walk, inner_axes), bytes) = (self.walk(), self.bytes());
        let form = Constant::new((inner_axes, self.dtype, dtype));
        op!(|index: usize| {
            let (inner_axes, from, to) = form;
            // SAFETY: the index is that of an item, and all items lie in the bytes.
            let bits = unsafe { bits_at(bytes, from, walk.position(index, inner_axes)) };
            from.convert(bits, to)
        })
    }

    /// The ranks of its items as `dtype`, which has the size of `W`. The array must be walkable.
    pub(crate) fn ranks<W: Bits>(
        &self,
        dtype: DType,
        ranking: Ranking,
    ) -> Map<Range<'_, usize>, impl Unary<usize, Output = W>> {
        // Not through `reader`: on the CPU, each call of a captured operator copies its captures.
        let ((walk, inner_axes), bytes) = (self.walk(), self.bytes());
        let form = Constant::new((inner_axes, self.dtype, dtype, ranking));
        let rank = op!(|index: usize| {
            let (inner_axes, from, to, ranking) = form;
            // SAFETY: the indices end where the items do, and all items lie in the bytes.
            let bits = unsafe { bits_at(bytes, from, walk.position(index, inner_axes)) };
            W::narrow(from.convert(bits, to)).rank(ranking)
        });
        indices(self.stream(), self.len()).map(rank)
    }
}
