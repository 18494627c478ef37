//! Sources of random items.

use super::*;
use crate::{
    Device, Scalar,
    lang::{
        Argument,
        random::{Rng, Shuffle},
    },
    memory::Deferred,
    tuning::Footprint,
};

/// A `u64`, or a `&Scalar<u64>` that is read on the device. A [`Graph`](crate::Graph) rereads a scalar
/// at each replay, but keeps a `u64` for good. Only warpkit implements it.
pub trait Seed {
    #[doc(hidden)]
    type __Held: HeldSeed;
    #[doc(hidden)]
    fn __held(self) -> Self::__Held;
}

/// A seed that a kernel sees as a `u64`.
#[doc(hidden)]
pub trait HeldSeed: Argument {
    /// Its value, on the CPU device.
    fn natively(self) -> u64;
}

impl Seed for u64 {
    type __Held = u64;

    fn __held(self) -> u64 {
        self
    }
}

impl HeldSeed for u64 {
    #[inline]
    fn natively(self) -> u64 {
        self
    }
}

impl<'a> Seed for &'a Scalar<u64> {
    type __Held = Deferred<'a, u64>;

    fn __held(self) -> Self::__Held {
        self.__capture()
    }
}

impl HeldSeed for Deferred<'_, u64> {
    #[inline]
    fn natively(self) -> u64 {
        self.__open()
    }
}

#[inline]
fn value_of<S: HeldSeed>(seed: S) -> u64 {
    seed.natively()
}

twins! {
    fn value_of[S: HeldSeed](seed: S) -> u64 {
        seed.retype()
    }
}

/// Independent generators. See [`Device::random`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Random<'a, S> {
    indices: Range<'a, usize>,
    seed: S,
}

/// Indices in a random order. See [`Device::permutation`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Permutation<'a, S> {
    indices: Range<'a, usize>,
    seed: S,
    shuffle: Shuffle,
}

impl Device {
    /// An iterator over `len` independent generators, which take no memory. Item `i` is
    /// [`Rng::new(seed, i)`](Rng::new): map it to any distribution. Each block of four words that it
    /// makes is enough for four `f32` or two `f64`, so an item that draws several is cheaper for each.
    ///
    /// ```
    /// use warpkit::{prelude::*, random::Rng};
    ///
    /// let device = Device::auto()?;
    /// let dice = device.random(7, 6000).map(op!(|mut rng: Rng| rng.range(1..7)));
    /// assert!((900..1100).contains(&dice.filter(op!(|pips: i32| pips == 6)).count()?.get()?));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn random<S: Seed>(&self, seed: S, len: usize) -> Random<'_, S::__Held> {
        Random {
            indices: self.range(0..len),
            seed: seed.__held(),
        }
    }

    /// An iterator over the numbers below `len` in a random order, which take no memory. Each is
    /// found from its position alone, so a few of a very long one are cheap.
    ///
    /// ```
    /// # use warpkit::prelude::*;
    /// let device = Device::auto()?;
    /// let cards = device.range(0u8..52).collect()?;
    /// let mut shuffled = device.permutation(7, 52).gather(&cards).collect()?;
    /// assert_ne!(shuffled.to_vec()?, cards.to_vec()?);
    /// shuffled.sort()?;
    /// assert_eq!(shuffled.to_vec()?, cards.to_vec()?);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn permutation<S: Seed>(&self, seed: S, len: usize) -> Permutation<'_, S::__Held> {
        Permutation {
            indices: self.range(0..len),
            seed: seed.__held(),
            shuffle: Shuffle::new(len),
        }
    }
}

macro_rules! seeded {
    ($($name:ident { $($field:ident),* }: $item:ty = |$it:ident, $at:ident| $element:expr;)*) => {$(
        impl<S> $name<'_, S> {
            /// The same items, with their work going to `stream`.
            pub fn on(self, stream: &Stream) -> $name<'_, S> {
                $name { indices: self.indices.on(stream), $($field: self.$field),* }
            }
        }

        // SAFETY: it is its own feed, with the positions of its indices.
        unsafe impl<S: HeldSeed> DeviceIterator for $name<'_, S> {
            type Item = $item;
            type __Feed = Self;
            type __Dense = Self;

            fn __stream(&self) -> &Stream {
                self.indices.__stream()
            }
            fn __extent(&self) -> Result<Extent> {
                self.indices.__extent()
            }
            fn __feed(self, _: &mut Job) -> Result<Self> {
                Ok(self)
            }
            fn __dense(self, job: &mut Job) -> Result<Self> {
                self.__feed(job)
            }
        }

        // SAFETY: it has no holes.
        unsafe impl<S: HeldSeed> IndexedDeviceIterator for $name<'_, S> {}

        #[device]
        impl<S: HeldSeed> Feed for $name<'_, S> {
            type Element = $item;
            const READS: Footprint = Footprint::NONE;
            const HOLES: bool = false;

            #[inline(always)]
            fn positions(self) -> usize {
                self.indices.positions()
            }

            #[inline(always)]
            unsafe fn element(self, $at: usize) -> Option<$item> {
                let $it = self;
                Some($element)
            }
        }
    )*};
}
seeded! {
    Random { seed }: Rng = |it, at| Rng::new(value_of(it.seed), at as u64);
    Permutation { seed, shuffle }: usize = |it, at| it.shuffle.of(at, value_of(it.seed));
}
