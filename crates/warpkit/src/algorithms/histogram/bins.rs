//! Which bin a sample falls in.

use super::super::search::find_upper_bound;
use crate::{
    Error, Integer, Item, Number, Result, Slice, Unary, Value, bf16, device,
    device::Job,
    f16,
    lang::{raw::select, to_usize},
    num::{carrying_mul, mul_high},
    op,
};
use std::ops::{Bound, RangeBounds};

/// A bin is numbered in 32 bits, and some numbers must be left for the samples that have none.
const MOST_BINS: usize = 1 << 31;
const OUTSIDE: u32 = u32::MAX;

/// Makes the bins of a [`histogram`](super::Histograms::histogram): from 1 to 2^31 of them.
///
/// A sample that falls in no bin is not counted. Bins that make no sense are an error when the
/// histogram is consumed.
#[derive(Clone, Copy, Debug)]
pub enum Bins {}

impl Bins {
    /// `count` bins of one width, which cover `range`. That must hold a number, and have finite ends.
    ///
    /// An integer `x` falls in bin `(x - start) * count / width`, rounded down and exact for every range.
    /// For floats that is computed in `f64`, and a sample on an edge falls in the bin above it. The end
    /// of an inclusive range of floats belongs to the last bin.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let pixels = device.upload(&[0u8, 127, 128, 255, 255])?;
    /// assert_eq!(pixels.iter().histogram(Bins::even(0..=255, 2)).collect()?.to_vec()?, [2, 3]);
    /// let levels = device.upload(&[-1.0f32, 0.0, 0.5, 1.0, f32::NAN])?;
    /// assert_eq!(levels.iter().histogram(Bins::even(-1.0..1.0, 2)).collect()?.to_vec()?, [1, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn even<T: Evenly>(range: impl RangeBounds<T>, count: usize) -> EvenBins<T> {
        EvenBins {
            range: (range.start_bound().cloned(), range.end_bound().cloned()),
            count,
        }
    }

    /// A bin from each of the `edges` up to, but without, the next. They rise in the order of keys
    /// (see [`Value`]), and may be any keys. If they do not rise, the counts are unspecified.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let (ages, edges) = (device.upload(&[3u32, 18, 40, 70])?, device.upload(&[0, 18, 65])?);
    /// assert_eq!(ages.iter().histogram(Bins::edges(&edges)).collect()?.to_vec()?, [1, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn edges<'a, T: Item>(edges: impl Into<Slice<'a, T>>) -> EdgeBins<'a, T> {
        EdgeBins(edges.into())
    }

    /// A bin for each integer below `count`, from zero on.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let labels = Device::auto()?.upload(&[2i64, 0, 2, -1, 3])?;
    /// assert_eq!(labels.iter().histogram(Bins::indices(3)).collect()?.to_vec()?, [1, 0, 2]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn indices(count: usize) -> IndexBins {
        IndexBins(count)
    }
}

/// Bins for samples of type `T`. [`Bins`] makes them, and only warpkit implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not bins for samples of type `{T}`",
    note = "`Bins::even` and `Bins::edges` take the samples' own type, and `Bins::indices` integers"
)]
pub trait Binning<T: Value>: Copy {
    #[doc(hidden)]
    fn __count(self) -> Result<usize>;

    /// Gives each of about so many `samples` its bin, or a number past the last.
    #[doc(hidden)]
    fn __rule(
        self,
        job: &mut Job,
        samples: usize,
    ) -> Result<impl Unary<T, Output = u32> + use<Self, T>>;
}

fn checked(count: usize) -> Result<usize> {
    Error::within("bins in a histogram", count, MOST_BINS)?;
    require(count > 0, "a histogram needs at least one bin").map(|()| count)
}

fn require(holds: bool, cause: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Error::Invalid { cause })
}

/// See [`Bins::indices`].
#[derive(Clone, Copy, Debug)]
pub struct IndexBins(usize);

impl<T: Integer> Binning<T> for IndexBins {
    fn __count(self) -> Result<usize> {
        checked(self.0)
    }

    fn __rule(self, _: &mut Job, _: usize) -> Result<impl Unary<T, Output = u32> + use<T>> {
        Ok(op!(|index: T| if const { size_of::<T>() <= 4 } {
            to_usize(index) as u32
        } else {
            to_usize(index).min(OUTSIDE as usize) as u32
        }))
    }
}

/// See [`Bins::edges`].
#[derive(Clone, Copy)]
pub struct EdgeBins<'a, T>(Slice<'a, T>);

impl<'a, T: Item> Binning<T> for EdgeBins<'a, T> {
    fn __count(self) -> Result<usize> {
        require(self.0.len() > 1, "a histogram needs at least two edges")?;
        checked(self.0.len() - 1)
    }

    fn __rule(
        self,
        job: &mut Job,
        samples: usize,
    ) -> Result<impl Unary<T, Output = u32> + use<'a, T>> {
        let passed = find_upper_bound(job, self.0, samples)?;
        Ok(op!(|sample: T| ((passed)(sample) as u32).wrapping_sub(1)))
    }
}

/// See [`Bins::even`].
#[derive(Clone, Copy, Debug)]
pub struct EvenBins<T> {
    range: (Bound<T>, Bound<T>),
    count: usize,
}

impl<T: Evenly> Binning<T> for EvenBins<T> {
    fn __count(self) -> Result<usize> {
        T::__rule(self.range, checked(self.count)?).map(|_| self.count)
    }

    fn __rule(self, _: &mut Job, _: usize) -> Result<impl Unary<T, Output = u32> + use<T>> {
        T::__rule(self.range, self.count)
    }
}

/// A number that [`Bins::even`] can count: a float, or an [`Integer`]. Only warpkit implements it.
pub trait Evenly: Number {
    #[doc(hidden)]
    fn __rule(
        range: (Bound<Self>, Bound<Self>),
        count: usize,
    ) -> Result<impl Unary<Self, Output = u32>>;
}

const EMPTY_RANGE: &str = "the range of a histogram's bins is empty";

/// Multiplies by `count / width` in fixed point. The fraction is rounded up, and has twice the bits of
/// a sample. So a product is too large by less than `1 / width`, which never reaches the next integer.
#[derive(Clone, Copy, Value)]
struct IntegerScale {
    first: usize,
    /// The width less one.
    reach: usize,
    whole: u32,
    /// High half first.
    fraction: (u64, u64),
}

impl IntegerScale {
    fn new(first: i128, last: i128, count: usize, sample_bytes: usize) -> Result<Self> {
        require(first <= last, EMPTY_RANGE)?;
        let (width, count) = ((last - first + 1) as u128, count as u128);
        let bits = 8 * sample_bytes.max(4);
        // Long division, of two digits.
        let upper = (count % width) << bits;
        let fraction = ((upper / width) << bits) + ((upper % width) << bits).div_ceil(width);
        Ok(Self {
            first: first as usize,
            reach: (width - 1) as usize,
            whole: (count / width) as u32,
            fraction: ((fraction >> bits) as u64, fraction as u64),
        })
    }

    fn rule<T: Integer>(self) -> impl Unary<T, Output = u32> {
        let scale = self;
        op!(|sample: T| scale.bin(sample))
    }
}

#[device]
impl IntegerScale {
    #[inline(always)]
    fn bin<T: Integer>(self, sample: T) -> u32 {
        let (offset, (high, low)) = (to_usize(sample).wrapping_sub(self.first), self.fraction);
        let (is_inside, part) = if const { size_of::<T>() <= 4 } {
            let offset = offset as u32;
            let (_, part) = carrying_mul(offset, high as u32, mul_high(offset, low as u32));
            (offset <= self.reach as u32, part)
        } else {
            let (_, part) = carrying_mul(offset as u64, high, mul_high(offset as u64, low));
            (offset <= self.reach, part as u32)
        };
        let bin = (offset as u32).wrapping_mul(self.whole).wrapping_add(part);
        select(is_inside, bin, OUTSIDE)
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Evenly for $ty {
            fn __rule(
                (start, end): (Bound<Self>, Bound<Self>),
                count: usize,
            ) -> Result<impl Unary<Self, Output = u32>> {
                let within = |bound, step, extreme: Self| match bound {
                    Bound::Included(number) => number as i128,
                    Bound::Excluded(number) => number as i128 + step,
                    Bound::Unbounded => extreme as i128,
                };
                let (first, last) = (within(start, 1, Self::MIN), within(end, -1, Self::MAX));
                IntegerScale::new(first, last, count, size_of::<Self>()).map(IntegerScale::rule)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

#[derive(Clone, Copy, Value)]
struct FloatScale {
    /// The least and the greatest number that has a bin.
    first: f64,
    last: f64,
    /// A power of two that keeps the width and the scale finite, and the start of the range times that.
    zoom: f64,
    origin: f64,
    /// Rounded up, so that an edge gives no less than its own number.
    scale: f64,
    last_bin: u32,
}

impl FloatScale {
    fn new((start, end): (Bound<f64>, Bound<f64>), count: usize) -> Result<Self> {
        let ends = |bound, inward: fn(f64) -> f64| match bound {
            Bound::Included(number) => (number, number),
            Bound::Excluded(number) => (number, inward(number)),
            Bound::Unbounded => (f64::NAN, f64::NAN),
        };
        let ((low, first), (high, last)) = (ends(start, f64::next_up), ends(end, f64::next_down));
        require(
            low.is_finite() && high.is_finite(),
            "the range of a histogram's bins must have two finite ends",
        )?;
        require(low < high, EMPTY_RANGE)?;
        let (count, zoom) = match high - low {
            width if width > 1e290 => (count as f64, 1.0 / (1u128 << 127) as f64),
            width if width < 1e-290 => (count as f64, (1u128 << 127) as f64),
            _ => (count as f64, 1.0),
        };
        let width = high * zoom - low * zoom;
        let scale = count / width;
        let is_short = scale.mul_add(width, -count) < 0.0;
        Ok(Self {
            first,
            last,
            zoom,
            origin: low * zoom,
            scale: if is_short { scale.next_up() } else { scale },
            last_bin: count as u32 - 1,
        })
    }
}

#[device]
impl FloatScale {
    /// Only an `f64` can need the `zoom`.
    #[inline(always)]
    fn bin(self, sample: f64, zooms: bool) -> u32 {
        let offset = if zooms { sample * self.zoom } else { sample } - self.origin;
        let bin = ((offset * self.scale) as u32).min(self.last_bin);
        select((self.first <= sample) & (sample <= self.last), bin, OUTSIDE)
    }
}

macro_rules! floats {
    ($($ty:ty: $rule:expr;)*) => {$(
        impl Evenly for $ty {
            fn __rule(
                (start, end): (Bound<Self>, Bound<Self>),
                count: usize,
            ) -> Result<impl Unary<Self, Output = u32>> {
                FloatScale::new((start.map(f64::from), end.map(f64::from)), count).map($rule)
            }
        }
    )*};
}
floats! {
    f16: |scale: FloatScale| op!(|sample: f16| scale.bin(sample.to_f64(), false));
    bf16: |scale: FloatScale| op!(|sample: bf16| scale.bin(sample.to_f64(), false));
    f32: |scale: FloatScale| op!(|sample: f32| scale.bin(sample as f64, false));
    f64: |scale: FloatScale| op!(|sample: f64| scale.bin(sample, true));
}
