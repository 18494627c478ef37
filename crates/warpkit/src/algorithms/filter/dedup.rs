//! `dedup`.

use super::*;
use crate::iter::Adjacent;

/// See [`Filtering::dedup`].
#[derive(Clone, Copy, Value)]
#[must_use = "iterators are lazy"]
pub struct Dedup<I, R> {
    pairs: Adjacent<I>,
    same: R,
}

impl<I, R> Dedup<I, R> {
    #[inline]
    pub(super) fn new(base: I, same: R) -> Self {
        let pairs = Adjacent::new(base);
        Self { pairs, same }
    }
}

// SAFETY: it has the positions of its base, once that has no holes, and no more items.
unsafe impl<I: DeviceIterator, R: Relation<I::Item>> DeviceIterator for Dedup<I, R> {
    type Item = I::Item;
    type __Feed = Dedup<I::__Dense, R>;
    type __Dense = Stored<I::Item>;
    const __BOUNDED: bool = I::__BOUNDED;

    fn __stream(&self) -> &Stream {
        self.pairs.__stream()
    }

    fn __extent(&self) -> Result<Extent> {
        Ok(Extent {
            exact: false,
            ..self.pairs.__extent()?
        })
    }

    fn __feed(self, job: &mut Job) -> Result<Self::__Feed> {
        Ok(Dedup::new(self.pairs.base.__dense(job)?, self.same))
    }

    fn __dense(self, job: &mut Job) -> Result<Self::__Dense> {
        materialize(self, job)
    }

    fn __store<K: Sink<I::Item>>(self, job: &mut Job, sink: K, room: Room) -> Result<()> {
        compact(self, job, sink, room)
    }
}

#[device]
impl<I: Feed, R: Relation<I::Element>> Feed for Dedup<I, R> {
    type Element = I::Element;
    const READS: Footprint = I::READS;
    const HOLES: bool = true;
    const VERBATIM: bool = I::VERBATIM;
    const LOOKS_BACK: bool = true;

    #[inline(always)]
    fn positions(self) -> usize {
        self.pairs.positions()
    }

    #[inline(always)]
    unsafe fn element(self, at: usize) -> Option<I::Element> {
        // SAFETY: the caller's promise.
        let (earlier, item) = payload(unsafe { self.pairs.element(at) });
        present(self.picks(earlier, item), item)
    }

    unsafe fn elements(self, runs: Runs, out: &mut [Option<I::Element>]) {
        let pairs = registers(None, out.len());
        // SAFETY: the caller's promise.
        unsafe { self.pairs.elements(runs, pairs) };
        #[unroll]
        for at in 0..out.len() {
            let (earlier, item) = payload(pairs[at]);
            out[at] = present(self.picks(earlier, item), item);
        }
    }

    fn memory(self) -> Ptr<I::Element> {
        self.pairs.base.memory()
    }

    #[inline(always)]
    fn picks(self, earlier: Option<I::Element>, element: I::Element) -> bool {
        earlier.is_none() || !(self.same)(payload(earlier), element)
    }
}
