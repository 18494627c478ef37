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
    AsyncSource,
    AsyncTarget,
    BulkSource,
    BulkTarget,
    Prefetch,
    BarrierInit,
    /// An arrival or a wait at a split barrier.
    BarrierUse,
    BarrierInvalidate,
}

impl Kind {
    /// Whether the bytes must hold a value.
    pub fn reads(self) -> bool {
        use Kind::*;
        matches!(self, Load | AtomicLoad | Update | AsyncSource | BulkSource)
    }

    pub fn writes(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Store
                | AtomicStore
                | Update
                | AsyncTarget
                | BulkTarget
                | BarrierInit
                | BarrierInvalidate
        )
    }

    pub fn is_atomic(self) -> bool {
        matches!(
            self,
            Self::AtomicLoad | Self::AtomicStore | Self::Update | Self::BarrierUse
        )
    }

    pub fn is_bulk(self) -> bool {
        matches!(self, Self::BulkSource | Self::BulkTarget)
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Load => "reads",
            Self::Store => "writes",
            Self::AtomicLoad => "atomically reads",
            Self::AtomicStore => "atomically writes",
            Self::Update => "atomically updates",
            Self::AsyncSource => "starts an asynchronous copy from",
            Self::AsyncTarget => "starts an asynchronous copy into",
            Self::BulkSource => "starts a bulk copy from",
            Self::BulkTarget => "starts a bulk copy into",
            Self::Prefetch => "prefetches",
            Self::BarrierInit => "initialises a split barrier of",
            Self::BarrierUse => "uses a split barrier of",
            Self::BarrierInvalidate => "invalidates a split barrier of",
        }
    }
}

/// The memory that a request goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Memory {
    Global,
    /// That of the cluster's block of this rank.
    Shared(u8),
    Constant,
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

    /// Names a lane's thread within a cause.
    pub fn name(self, lane: usize) -> String {
        format!("thread {} of block {}", self.index(lane), self.block)
    }
}

/// An access by some lanes of a warp, each at its own address.
#[derive(Clone)]
pub struct Request {
    pub kind: Kind,
    pub memory: Memory,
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

    /// The lanes, in sets that each have one address.
    pub fn by_address(&self) -> impl Iterator<Item = (usize, Lanes)> {
        self.lanes.runs(|lane| self.address(lane))
    }

    /// What the size and each address must be a multiple of.
    pub fn alignment(&self) -> usize {
        match self.kind {
            Kind::BulkSource | Kind::BulkTarget => COPY_ALIGNMENT,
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
        let (verb, bytes) = (self.kind.verb(), self.bytes);
        let plural = if bytes == 1 { "" } else { "s" };
        format!("{} {verb} {bytes} byte{plural}", self.threads.name(lane))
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
