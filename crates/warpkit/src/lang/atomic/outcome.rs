//! What stands for `Result` in the methods that may leave an atomic as it is.

use crate::{Value, device};

/// Whether a conditional update took place, and the value that it found. It stands for the
/// `Result<T, T>` of std's atomics, since device code has no `Result`.
///
/// ```
/// use std::sync::atomic::Ordering::Relaxed;
/// use warpkit::prelude::*;
///
/// #[kernel]
/// fn elect(leader: &[Atomic<u32>], votes: &mut [u32]) {
///     let me = block::thread_index();
///     let outcome = leader[0].compare_exchange(0, me as u32 + 1, Relaxed, Relaxed);
///     assert!(outcome.is_ok() == (outcome.previous() == 0));
///     assert!(outcome.is_err() == outcome.ok().is_none());
///     votes[me] = outcome.err().unwrap_or(me as u32 + 1);
/// }
///
/// let device = Device::auto()?;
/// let (mut leader, mut votes) = (device.zeros(1)?, device.zeros(50)?);
/// elect(leader.as_atomic(), &mut votes).threads(50).launch()?;
/// assert_eq!(votes.to_vec()?, [leader.to_vec()?[0]; 50]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
#[must_use = "the update may not have taken place"]
pub struct Outcome<T> {
    pub(super) is_ok: bool,
    pub(super) previous: T,
}

#[device]
impl<T: Value> Outcome<T> {
    /// Whether the new value was written.
    #[inline]
    pub fn is_ok(self) -> bool {
        self.is_ok
    }

    /// Whether the atomic was left as it was.
    #[inline]
    pub fn is_err(self) -> bool {
        !self.is_ok
    }

    /// The value that was replaced, if one was.
    #[inline]
    pub fn ok(self) -> Option<T> {
        self.is_ok.then_some(self.previous)
    }

    /// The value that stood in the way, if one did.
    #[inline]
    pub fn err(self) -> Option<T> {
        self.is_err().then_some(self.previous)
    }

    /// The value that was found, in either case.
    #[inline]
    pub fn previous(self) -> T {
        self.previous
    }
}

impl<T> From<Outcome<T>> for Result<T, T> {
    fn from(Outcome { is_ok, previous }: Outcome<T>) -> Self {
        if is_ok { Ok(previous) } else { Err(previous) }
    }
}
