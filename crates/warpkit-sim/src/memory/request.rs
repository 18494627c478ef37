//! The description of one instruction's access to memory.

use crate::lanes::{Lanes, Row};
use std::ops::Range;
use warpkit_ir::WARP;

/// The alignment of a bulk copy's addresses and size.
const COPY_ALIGNMENT: usize = 16;

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    AtomicLoad,
    AtomicStore,
    /// An atomic read-modify-write.
    Update,
    CopySource,
    CopyTarget,
    BarrierInit,
    /// A wait on a copy barrier, or a copy that signals it.
    BarrierUse,
}

impl Kind {
    pub fn reads(self) -> bool {
        !self.writes() || self == Self::Update
    }

    pub fn writes(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Store | AtomicStore | Update | CopyTarget | BarrierInit
        )
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicLoad | Self::AtomicStore | Self::Update)
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Load => "reads",
            Self::Store => "writes",
            Self::AtomicLoad => "atomically reads",
            Self::AtomicStore => "atomically writes",
            Self::Update => "atomically updates",
            Self::CopySource => "starts a bulk copy from",
            Self::CopyTarget => "starts a bulk copy into",
            Self::BarrierInit => "initialises a copy barrier of",
            Self::BarrierUse => "uses a copy barrier of",
        }
    }
}

/// The threads of one warp.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    pub block: u32,
    pub warp: usize,
}

impl Threads {
    /// The index of a lane's thread in its block.
    pub fn index(self, lane: usize) -> usize {
        self.warp * WARP + lane
    }
}

/// An access by some lanes of a warp, each at its own address.
pub struct Request {
    pub kind: Kind,
    pub addresses: Row,
    /// How many bytes each lane touches.
    pub bytes: usize,
    pub lanes: Lanes,
    pub threads: Threads,
    /// The step that makes it.
    pub step: usize,
}

impl Request {
    #[inline(always)]
    pub fn address(&self, lane: usize) -> usize {
        usize::try_from(self.addresses.0[lane]).unwrap_or(usize::MAX)
    }

    /// The bytes that `lane` touches. No memory reaches the end of the address space.
    #[inline(always)]
    pub fn range(&self, lane: usize) -> Range<usize> {
        self.address(lane)..self.address(lane).saturating_add(self.bytes)
    }

    /// The bytes of all lanes, in the common case that a whole warp touches consecutive items.
    #[inline(always)]
    pub fn as_one_stretch(&self) -> Option<Range<usize>> {
        let [addresses, next] = [&self.addresses.0[..], &self.addresses.0[1..]];
        let gaps = addresses
            .iter()
            .zip(next)
            .map(|(this, next)| next.wrapping_sub(*this));
        let odd_gaps = gaps.fold(0, |all, gap| all | gap ^ self.bytes as u64);
        let end = self.address(0).checked_add(WARP * self.bytes)?;
        (self.lanes == Lanes::ALL && odd_gaps == 0).then(|| self.address(0)..end)
    }

    /// What the size and each address must be a multiple of.
    pub fn alignment(&self) -> usize {
        match self.kind {
            Kind::CopySource | Kind::CopyTarget => COPY_ALIGNMENT,
            _ => self.bytes,
        }
    }

    #[inline(always)]
    pub fn is_aligned(&self, lane: usize) -> bool {
        (self.address(lane) | self.bytes) & (self.alignment() - 1) == 0
    }

    /// Says who does what to how many bytes.
    #[cold]
    pub fn describe(&self, lane: usize) -> String {
        let (thread, block) = (self.threads.index(lane), self.threads.block);
        let (verb, bytes) = (self.kind.verb(), self.bytes);
        let plural = if bytes == 1 { "" } else { "s" };
        format!("thread {thread} of block {block} {verb} {bytes} byte{plural}")
    }

    /// The cause of a misaligned access, which `access` describes.
    #[cold]
    pub fn misaligned(&self, access: &str) -> String {
        let alignment = self.alignment();
        format!(
            "misaligned access: {access}, but address and size must be multiples of {alignment}"
        )
    }
}
