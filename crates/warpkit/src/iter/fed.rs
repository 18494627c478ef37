//! A feed as an iterator again, so that one algorithm can be made of others.

use super::*;

/// A feed with no holes, whose memory a job holds.
#[derive(Clone, Copy)]
pub(crate) struct Fed<'a, F> {
    pub feed: F,
    pub extent: Extent,
    pub stream: &'a Stream,
}

// SAFETY: whoever makes it gives the feed's extent.
unsafe impl<F: Feed> DeviceIterator for Fed<'_, F> {
    type Item = F::Element;
    type __Feed = F;
    type __Dense = F;

    fn __stream(&self) -> &Stream {
        self.stream
    }

    fn __extent(&self) -> Result<Extent> {
        Ok(self.extent)
    }

    fn __feed(self, _: &mut Job) -> Result<F> {
        Ok(self.feed)
    }

    fn __dense(self, _: &mut Job) -> Result<F> {
        Ok(self.feed)
    }
}

// SAFETY: the feed has no holes.
unsafe impl<F: Feed> IndexedDeviceIterator for Fed<'_, F> {}
