//! The record of which bytes of global memory hold a value.

use std::{
    fmt,
    ops::Range,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

const WORD_BITS: usize = u64::BITS as usize;

/// Which bytes of an allocation have been written.
pub struct Written {
    len: usize,
    /// Set by a write of the whole allocation, which then need not touch `bits`.
    all: AtomicBool,
    /// One for each byte. Whatever orders the accesses to the bytes orders these too.
    bits: Box<[AtomicU64]>,
}

impl Written {
    /// For an allocation of `len` bytes, none of them written.
    pub fn new(len: usize) -> Self {
        // Zeroed pages cost nothing until they are touched.
        let bits = Box::new_zeroed_slice(len.div_ceil(WORD_BITS));
        Self {
            len,
            all: AtomicBool::new(false),
            // SAFETY: zeros are a valid `AtomicU64`.
            bits: unsafe { bits.assume_init() },
        }
    }

    /// Notes that the host wrote these bytes.
    #[inline]
    pub fn mark(&self, bytes: Range<usize>) {
        if self.all.load(Relaxed) {
            return;
        }
        if bytes == (0..self.len) {
            return self.all.store(true, Relaxed);
        }
        for (word, mask) in self.words(bytes) {
            if word.load(Relaxed) & mask != mask {
                word.fetch_or(mask, Relaxed);
            }
        }
    }

    /// Whether all of these bytes have been written.
    #[inline]
    pub(crate) fn covers(&self, bytes: Range<usize>) -> bool {
        let is_set = |(word, mask): (&AtomicU64, u64)| word.load(Relaxed) & mask == mask;
        self.all.load(Relaxed) || self.words(bytes).all(is_set)
    }

    /// The words that stand for `bytes`, each with the bits that do.
    #[inline]
    fn words(&self, mut bytes: Range<usize>) -> impl Iterator<Item = (&AtomicU64, u64)> {
        std::iter::from_fn(move || {
            let (word, first) = (bytes.start / WORD_BITS, bytes.start % WORD_BITS);
            let count = bytes.len().min(WORD_BITS - first);
            bytes.start += count;
            (count > 0).then(|| (&self.bits[word], u64::MAX >> (WORD_BITS - count) << first))
        })
    }
}

impl fmt::Debug for Written {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct("Written");
        fields.field("len", &self.len).finish_non_exhaustive()
    }
}
