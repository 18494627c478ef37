//! A place in one of Philox's streams.

use super::philox4x32;
use crate::{Value, device};

/// A generator: a seed, one of its 2^64 independent streams, and a position in that.
///
/// Give each piece of work the stream of its own index, and results do not depend on which thread
/// does it. A stream is a sequence of 32-bit words, made four at a time by [`philox4x32`], with the
/// seed as the key, and the block's number and then the stream as the counter, low halves first.
///
/// It is an [`Item`](crate::Item), so it can wait in a buffer between kernels. A copy repeats the
/// same numbers.
///
/// ```
/// use warpkit::{prelude::*, random::Rng};
///
/// #[kernel]
/// fn walks(seed: u64, ends: &mut [f32]) {
///     let walker = grid::thread_index();
///     if walker < ends.len() {
///         let mut rng = Rng::new(seed, walker as u64);
///         for _ in 0..rng.range(1..10) {
///             rng.start_block();
///             let (speed, time) = (rng.normal::<f32>(), rng.exponential::<f32>());
///             ends[walker] += speed * time + rng.uniform::<f32>();
///         }
///     }
/// }
///
/// let device = Device::auto()?;
/// let (mut a, mut b) = (device.zeros(1000)?, device.zeros(1000)?);
/// walks(7, &mut a).blocks(4).threads(256).launch()?;
/// walks(7, &mut b).blocks(32).threads(32).launch()?;
/// assert_eq!(a.to_vec()?, b.to_vec()?);
/// assert!((a.iter().sum()?.get()? / 1000.0 - 2.5).abs() < 0.5);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Value)]
pub struct Rng {
    seed: u64,
    stream: u64,
    /// The first block that has not been made.
    block: u64,
    /// The unused words of the block before it come first, so that no index depends on the position.
    words: [u32; 4],
    unused: u32,
}

#[device]
#[inline]
pub(super) fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

#[device]
impl Rng {
    /// The start of a stream. It costs nothing until a number is drawn.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self {
            seed,
            stream,
            block: 0,
            words: [0; 4],
            unused: 0,
        }
    }

    /// The number of words of the stream that lie behind.
    ///
    /// ```
    /// use warpkit::{prelude::*, random::Rng};
    ///
    /// #[kernel]
    /// fn one_stream(words: &mut [u32]) {
    ///     let mut rng = Rng::new(7, 0);
    ///     rng.set_position(grid::thread_index() as u64);
    ///     words[grid::thread_index()] = rng.next_u32();
    /// }
    ///
    /// let mut words = Device::auto()?.zeros(6)?;
    /// one_stream(&mut words).threads(6).launch()?;
    /// let (words, mut rng) = (words.to_vec()?, Rng::new(7, 0));
    /// assert_eq!(rng.next_block(), words[..4]);
    /// assert_eq!(rng.next_u64(), u64::from(words[5]) << 32 | u64::from(words[4]));
    /// assert_eq!(rng.position(), 6);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn position(&self) -> u64 {
        (self.block << 2).wrapping_sub(self.unused as u64)
    }

    /// Goes to any [`position`](Self::position), for the cost of at most one block.
    #[inline]
    pub fn set_position(&mut self, position: u64) {
        (self.block, self.unused) = (position / 4, 0);
        let skipped = position as u32 % 4;
        if skipped != 0 {
            (self.words, self.unused) = (self.next_block(), 4);
            #[unroll]
            for word in 0..3 {
                if word < skipped {
                    self.take_word();
                }
            }
        }
    }

    /// Skips any words left of the current block. At the top of a loop, it makes the place in the block
    /// a constant, so that the draws after it need no branch. See [`Rng`] for an example.
    #[inline]
    pub fn start_block(&mut self) {
        self.unused = 0;
    }

    /// The next whole block of four words. Any words left of the last one are skipped. See
    /// [`position`](Self::position) for an example.
    #[inline]
    pub fn next_block(&mut self) -> [u32; 4] {
        let ([a, b], [c, d]) = (halves(self.block), halves(self.stream));
        (self.block, self.unused) = (self.block.wrapping_add(1), 0);
        philox4x32([a, b, c, d], halves(self.seed))
    }

    /// The next word. See [`position`](Self::position) for an example.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.unused == 0 {
            (self.words, self.unused) = (self.next_block(), 4);
        }
        self.take_word()
    }

    /// The next two words, the first as the low half. See [`position`](Self::position) for an example.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.next_u32() as u64 | (self.next_u32() as u64) << 32
    }

    #[inline]
    fn take_word(&mut self) -> u32 {
        let [first, second, third, fourth] = self.words;
        (self.words, self.unused) = ([second, third, fourth, 0], self.unused - 1);
        first
    }
}
