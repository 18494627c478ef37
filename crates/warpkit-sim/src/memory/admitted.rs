//! Moves the bytes of an access that has passed its checks.

use super::Request;
use crate::lanes::Row;
use std::{
    ptr,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst},
};
use warpkit_ir::WARP;

/// Permission to carry out a request.
pub struct Admitted<'r> {
    request: &'r Request,
    /// What turns the request's addresses into the host's.
    origin: usize,
    /// Whether it takes the host's atomics, because other launches may share the memory.
    is_atomic: bool,
}

/// Calls `$function::<W>` for the word `W` of `$width` bytes.
macro_rules! for_width {
    ($width:expr, $this:ident.$function:ident $arguments:tt) => {
        match $width {
            1 => $this.$function::<u8> $arguments,
            2 => $this.$function::<u16> $arguments,
            4 => $this.$function::<u32> $arguments,
            _ => $this.$function::<u64> $arguments,
        }
    };
}

impl<'r> Admitted<'r> {
    /// # Safety
    /// While the result is in use, the bytes of each lane are aligned, live, and ours to access
    /// in the way that the request's kind says.
    pub(super) unsafe fn global(request: &'r Request) -> Self {
        Self {
            request,
            origin: 0,
            is_atomic: request.kind.is_atomic(),
        }
    }

    /// # Safety
    /// As for [`Self::global`] once `origin` is added, and no other host thread writes the bytes, or
    /// reads those that the request writes.
    pub(super) unsafe fn shared(request: &'r Request, origin: usize) -> Self {
        Self {
            request,
            origin,
            is_atomic: false,
        }
    }

    /// Reads each lane's number `index`, of `width` bytes.
    pub fn load(&self, index: usize, width: usize, out: &mut Row) {
        for_width!(width, self.load_words(index, out));
    }

    /// Writes each lane's number `index`, of `width` bytes. Says whether memory changed.
    pub fn store(&self, index: usize, width: usize, values: &Row) -> bool {
        for_width!(width, self.store_words(index, values))
    }

    /// Replaces each lane's number by `new(lane, old)`, in the order of `lane ^ order`, and gives
    /// the old ones. Says whether memory changed.
    pub fn update(&self, order: usize, new: impl Fn(usize, u64) -> u64, olds: &mut Row) -> bool {
        match self.request.bytes {
            4 => self.update_words::<u32>(order, new, olds),
            _ => self.update_words::<u64>(order, new, olds),
        }
    }

    /// Copies each lane's bytes to its bytes of `target`, which lie in another memory.
    pub fn copy_to(&self, target: &Admitted) {
        let (lanes, bytes) = (self.request.lanes, self.request.bytes);
        assert!(target.request.kind.writes() && target.request.bytes == bytes);
        assert!(target.request.lanes == lanes);
        for lane in lanes {
            // SAFETY: both ranges were admitted, the second for writing.
            unsafe { ptr::copy(self.pointer::<u8>(lane), target.pointer(lane), bytes) }
        }
    }

    #[inline(always)]
    fn pointer<W>(&self, lane: usize) -> *mut W {
        ptr::with_exposed_provenance_mut(self.origin.wrapping_add(self.request.address(lane)))
    }

    fn load_words<W: Word>(&self, index: usize, out: &mut Row) {
        assert!((index + 1) * size_of::<W>() <= self.request.bytes);
        self.request.lanes.each(|lane| {
            // SAFETY: the word lies within the lane's admitted bytes, and is aligned as they are.
            out.0[lane] = unsafe { W::load(self.pointer::<W>(lane).add(index), self.is_atomic) };
        });
    }

    fn store_words<W: Word>(&self, index: usize, values: &Row) -> bool {
        assert!(self.request.kind.writes() && (index + 1) * size_of::<W>() <= self.request.bytes);
        let mut changed = false;
        self.request.lanes.each(|lane| {
            // SAFETY: as in `load_words`, and the bytes were admitted for writing.
            changed |= unsafe {
                let word = self.pointer::<W>(lane).add(index);
                W::store(word, self.is_atomic, values.0[lane])
            };
        });
        changed
    }

    fn update_words<W: Word>(
        &self,
        order: usize,
        new: impl Fn(usize, u64) -> u64,
        olds: &mut Row,
    ) -> bool {
        assert!(self.request.kind.writes() && size_of::<W>() == self.request.bytes);
        let mut changed = false;
        let lanes = (0..WARP).map(|turn| (turn ^ order) % WARP);
        for lane in lanes.filter(|&lane| self.request.lanes.contains(lane)) {
            let word = self.pointer::<W>(lane);
            // SAFETY: the word is the lane's admitted bytes, which are writable.
            let (old, differs) = unsafe {
                W::update(
                    word,
                    self.is_atomic,
                    #[inline(always)]
                    |old| new(lane, old),
                )
            };
            olds.0[lane] = old;
            changed |= differs;
        }
        changed
    }
}

/// An unsigned integer in the host's memory.
///
/// Each function needs a pointer that is aligned and valid for what it does. Other threads may
/// use the word meanwhile only if all accesses are atomic.
trait Word: Sized {
    unsafe fn load(word: *mut Self, is_atomic: bool) -> u64;

    /// Says whether the word changed.
    unsafe fn store(word: *mut Self, is_atomic: bool, value: u64) -> bool;

    /// Gives the old value, and whether the word changed.
    unsafe fn update(word: *mut Self, is_atomic: bool, new: impl Fn(u64) -> u64) -> (u64, bool);
}

macro_rules! words {
    ($($word:ty, $atomic:ty;)*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn load(word: *mut Self, is_atomic: bool) -> u64 {
                // SAFETY: the caller vouches for the pointer.
                u64::from(unsafe {
                    match is_atomic {
                        true => <$atomic>::from_ptr(word).load(SeqCst),
                        false => word.read(),
                    }
                })
            }

            #[inline(always)]
            unsafe fn store(word: *mut Self, is_atomic: bool, value: u64) -> bool {
                let value = value as Self;
                // SAFETY: the caller vouches for the pointer.
                let old = unsafe {
                    match is_atomic {
                        true => <$atomic>::from_ptr(word).swap(value, SeqCst),
                        false => word.replace(value),
                    }
                };
                old != value
            }

            #[inline(always)]
            unsafe fn update(
                word: *mut Self,
                is_atomic: bool,
                new: impl Fn(u64) -> u64,
            ) -> (u64, bool) {
                // SAFETY: the caller vouches for the pointer.
                unsafe {
                    loop {
                        let old = Self::load(word, is_atomic);
                        let (before, after) = (old as Self, new(old) as Self);
                        if !is_atomic {
                            word.write(after);
                        } else if <$atomic>::from_ptr(word)
                            .compare_exchange(before, after, SeqCst, SeqCst)
                            .is_err()
                        {
                            continue;
                        }
                        return (old, before != after);
                    }
                }
            }
        }
    )*};
}

words! {
    u8, AtomicU8;
    u16, AtomicU16;
    u32, AtomicU32;
    u64, AtomicU64;
}
