//! What one launch is given.

use super::Region;
use smallvec::SmallVec;

/// Memory that some work touches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub region: Region,
    pub writes: bool,
}

/// The numbers and memory of a launch, gathered with no allocation in the usual case.
#[doc(hidden)]
#[derive(Default)]
pub struct Arguments {
    pub(super) slots: SmallVec<[u64; 48]>,
    pub(crate) constants: SmallVec<[u64; 16]>,
    pub(super) uses: SmallVec<[Use; 8]>,
    host_reference: bool,
    /// Whether any span that is read or written in runs cannot take vectors.
    pub(crate) misaligned: bool,
}

impl Arguments {
    #[inline]
    pub(crate) fn push(&mut self, bits: u64) {
        self.slots.push(bits);
    }

    #[inline]
    pub(crate) fn slots(&self) -> &[u64] {
        &self.slots
    }

    #[inline]
    pub(crate) fn touch(&mut self, region: Region, writes: bool) {
        self.uses.push(Use { region, writes });
    }

    /// Makes constants of the slots that `pass` adds.
    #[inline]
    pub(crate) fn as_constants(&mut self, pass: impl FnOnce(&mut Self)) {
        let before = self.slots.len();
        pass(self);
        self.constants.extend(self.slots.drain(before..));
    }

    pub(crate) fn refuse_host_reference(&mut self) {
        self.host_reference = true;
    }

    /// The stream of the first memory that is passed.
    pub(crate) fn first_stream(&self) -> Option<&super::Stream> {
        // SAFETY: the arguments that these came from are still borrowed, and so are their streams.
        self.uses.first().map(|it| unsafe { it.region.stream() })
    }

    pub(crate) fn check(&self) -> crate::Result<()> {
        if self.host_reference {
            let cause = "no host reference can cross a launch: upload what it points to";
            return Err(crate::Error::Invalid { cause });
        }
        Ok(())
    }
}
