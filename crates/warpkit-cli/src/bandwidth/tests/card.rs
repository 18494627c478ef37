//! A device with faults. The memory and the kernels are real: what is played is the clock, and what
//! becomes of each launch. A sound byte takes a nanosecond.

use crate::bandwidth::rig::{Enqueue, Hardware, Rig};
use std::{
    cell::{Cell, RefCell},
    ops::Range,
    rc::Rc,
    time::Duration,
};
use warpkit::prelude::*;

/// The words of the smallest launch.
pub const PIECE: usize = 1 << 11;

#[derive(Default)]
pub struct Faults {
    /// Addresses, and the nanoseconds that each of their bytes takes instead of one.
    pub slow: Option<(Range<usize>, u32)>,
    /// The launch after which they are as fast as any.
    pub slow_until: Option<usize>,
    /// An address, and its bits that are always set.
    pub stuck: Option<(usize, u32)>,
    /// Two addresses of one cell.
    pub aliased: Option<(usize, usize)>,
    /// The launches that do nothing, in no time, and report success.
    pub lost: Range<usize>,
    /// The answers to come about free memory, last first.
    pub free: Vec<usize>,
}

pub struct Card {
    device: Device,
    pub faults: RefCell<Faults>,
    pub launches: Cell<usize>,
    clock: Cell<Duration>,
    pub longest_launch: Cell<Duration>,
}

impl Card {
    fn word(&self, address: usize) -> SliceMut<'_, u32> {
        let start = std::ptr::with_exposed_provenance_mut(address);
        // SAFETY: faults lie in buffers that outlive the launches, and whose work is on this stream.
        unsafe { SliceMut::from_raw_parts(self.device.default_stream(), start, 1) }
    }
}

impl Hardware for Card {
    fn launch(&self, addresses: Range<usize>, enqueue: Enqueue) -> warpkit::Result<()> {
        let (faults, launch) = (
            self.faults.borrow(),
            self.launches.replace(self.launches.get() + 1),
        );
        if faults.lost.contains(&launch) {
            return Ok(());
        }
        enqueue()?;
        let slow = faults.slow.clone().filter(|(slow, _)| {
            slow.contains(&addresses.start) && faults.slow_until.is_none_or(|end| launch < end)
        });
        let time = Duration::from_nanos(addresses.len() as u64) * slow.map_or(1, |it| it.1);
        self.clock.set(self.clock.get() + time);
        self.longest_launch.set(self.longest_launch.get().max(time));
        if let Some((address, bits)) = faults.stuck.filter(|it| addresses.contains(&it.0)) {
            let stuck = self.word(address).to_vec()?[0] | bits;
            self.word(address).write(&[stuck])?;
        }
        if let Some((address, twin)) = faults.aliased.filter(|it| addresses.contains(&it.0)) {
            self.word(twin).write(&self.word(address).to_vec()?)?;
        }
        Ok(())
    }

    fn time(&self, enqueue: Enqueue) -> warpkit::Result<Duration> {
        let start = self.clock.get();
        enqueue()?;
        Ok(self.clock.get() - start)
    }

    fn free_bytes(&self) -> warpkit::Result<Option<usize>> {
        Ok(self.faults.borrow_mut().free.pop())
    }
}

pub fn rig_on(device: Device) -> (Rig, Rc<Card>) {
    let (faults, launches, clock, longest_launch) = Default::default();
    let card = Rc::new(Card {
        device: device.clone(),
        faults,
        launches,
        clock,
        longest_launch,
    });
    let mut rig = Rig::new(device).unwrap();
    (rig.hardware, rig.least_piece) = (card.clone(), PIECE);
    (rig, card)
}
