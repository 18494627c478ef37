//! What a device has, and how much of it.

use super::{Device, Stream};
use warpkit_ir::Target;

/// The simulator keeps at least this many blocks resident.
pub(super) const SIMULATED_MULTIPROCESSORS: usize = 2;

impl Stream {
    /// The instructions that its kernels may use.
    #[inline]
    pub(crate) fn target(&self) -> Target {
        let best = self.cuda().map_or(Target::Hopper, |it| it.gpu.target);
        match self.settings() {
            settings if settings.portable => Target::Portable,
            settings if settings.ampere => best.min(Target::Ampere),
            _ => best,
        }
    }

    #[inline]
    pub(crate) fn multiprocessors(&self) -> usize {
        (self.cuda()).map_or(SIMULATED_MULTIPROCESSORS, |it| it.gpu.multiprocessors)
    }

    #[inline]
    pub(super) fn shared_limit(&self) -> usize {
        match (self.cuda(), self.target()) {
            (Some(stream), _) => stream.gpu.shared_limit,
            (None, Target::Portable) => 64 << 10,
            (None, Target::Ampere) => 163 << 10,
            (None, Target::Hopper) => 227 << 10,
        }
    }
}

impl Device {
    /// The number of multiprocessors, each of which runs whole blocks. The CPU device and the
    /// simulator have two. See [`Launch::resident_blocks`](crate::Launch::resident_blocks) for an example.
    pub fn multiprocessors(&self) -> usize {
        self.stream.multiprocessors()
    }

    /// The most shared memory that a block can have, in bytes. What collectives take counts too.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// #[kernel]
    /// fn reverse(items: &mut [u32], #[constant] room: usize) {
    ///     let (staged, me) = (block::shared::<u32>(room), block::thread_index());
    ///     staged[room - 1 - me] = items[me];
    ///     block::sync();
    ///     items[me] = staged[room - items.len() + me];
    /// }
    ///
    /// let device = Device::auto()?;
    /// let (mut items, room) = (device.upload(&[1, 2, 3])?, device.max_shared_bytes() / 4);
    /// assert!(reverse(&mut items, room + 1).threads(3).launch().is_err());
    /// reverse(&mut items, room).threads(3).launch()?;
    /// assert_eq!(items.to_vec()?, [3, 2, 1]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn max_shared_bytes(&self) -> usize {
        self.stream.shared_limit()
    }

    /// Whether a launch can group its blocks into clusters, which needs sm_90. See
    /// [`Launch::cluster`](crate::Launch::cluster) for an example.
    pub fn has_clusters(&self) -> bool {
        self.stream.target() >= Target::Hopper
    }
}
