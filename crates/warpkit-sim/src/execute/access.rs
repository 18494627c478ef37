//! Loads, stores and atomics.

use super::{Executor, Flow, races::AtomicRead};
use crate::{
    decode::{Atomic, Atomicity, Pointer, Transfer},
    lanes::{Lanes, Row},
    memory::{Kind, Memory, Request},
    order::{Record, Releases},
};
use warpkit_ir::{Op, Space, Ty, Update, WARP, evaluate};

impl Executor<'_, '_> {
    pub(super) fn load(
        &mut self,
        load: &Transfer,
        at: usize,
        lanes: Lanes,
    ) -> Result<Flow, String> {
        let kind = load.atomicity.map_or(Kind::Load, |_| Kind::AtomicLoad);
        let request = self.request(kind, load.at, load.width * load.rows.len(), at, lanes);
        self.in_each_memory(load.at, &request, |this, request| {
            if let Some(how) = load.atomicity {
                this.read_atomics(request, how);
            }
            let memory = this.admit(request)?;
            for (index, &out) in load.rows.iter().enumerate() {
                memory.load(index, load.width, &mut this.registers[out]);
            }
            if load.atomicity.is_some() {
                this.note_atomic_reads(request);
            }
            Ok(())
        })?;
        if load.atomicity.is_none() {
            return Ok(Flow::Next);
        }
        self.warp.note_poll(at);
        Ok(Flow::NextOrPause)
    }

    pub(super) fn store(
        &mut self,
        store: &Transfer,
        at: usize,
        lanes: Lanes,
    ) -> Result<Flow, String> {
        let (kind, flow) = match store.atomicity {
            Some(_) => (Kind::AtomicStore, Flow::NextOrPause),
            None => (Kind::Store, Flow::Next),
        };
        let request = self.request(kind, store.at, store.width * store.rows.len(), at, lanes);
        self.in_each_memory(store.at, &request, |this, request| {
            let memory = this.admit(request)?;
            for (index, &values) in store.rows.iter().enumerate() {
                let changed = memory.store(index, store.width, &this.registers[values]);
                *this.changes += u64::from(changed && request.memory == Memory::Global);
            }
            if let Some(how) = store.atomicity.filter(|_| this.code.has_releases) {
                for lane in request.lanes {
                    this.releases(request.memory).end(request.address(lane));
                    this.write_atomic(request, lane, how);
                }
            }
            Ok(())
        })?;
        Ok(flow)
    }

    pub(super) fn atomic(
        &mut self,
        atomic: &Atomic,
        at: usize,
        lanes: Lanes,
    ) -> Result<Flow, String> {
        let request = self.request(Kind::Update, atomic.at, atomic.ty.bytes(), at, lanes);
        let (values, expected) = (
            self.registers[atomic.value],
            self.registers[atomic.expected],
        );
        let mut changed = false;
        self.in_each_memory(atomic.at, &request, |this, request| {
            this.read_atomics(request, atomic.atomicity);
            changed |= this.admit(request)?.update(
                this.lane_order,
                #[inline(always)]
                |lane, old| updated(atomic, old, values.0[lane], expected.0[lane]),
                &mut this.registers[atomic.out],
            );
            this.note_atomic_reads(request);
            if this.code.has_releases {
                this.pass_on(atomic, request, &expected);
            }
            Ok(())
        })?;
        if !changed {
            self.warp.note_poll(at);
        }
        *self.changes += u64::from(changed && atomic.at.space == Space::Global);
        Ok(Flow::NextOrPause)
    }

    /// A request with cluster addresses has yet to be [split](Self::by_block).
    #[inline(always)]
    pub(super) fn request(
        &self,
        kind: Kind,
        to: Pointer,
        bytes: usize,
        step: usize,
        lanes: Lanes,
    ) -> Request {
        let base = &self.registers[to.base].0;
        let (memory, mask) = match to.space {
            Space::Global => (Memory::Global, u64::MAX),
            Space::Shared | Space::Cluster => (Memory::Shared(self.rank), Ty::U32.mask()),
            Space::Constant => (Memory::Constant, u64::MAX),
        };
        Request {
            kind,
            memory,
            addresses: Row::from_fn(|lane| base[lane].wrapping_add(to.offset.into()) & mask),
            bytes,
            lanes,
            threads: self.threads,
            step,
        }
    }

    #[inline(always)]
    fn in_each_memory(
        &mut self,
        to: Pointer,
        request: &Request,
        mut work: impl FnMut(&mut Self, &Request) -> Result<(), String>,
    ) -> Result<(), String> {
        let split;
        let parts = match to.space {
            Space::Cluster => {
                split = self.by_block(request);
                &split[..]
            }
            _ => std::slice::from_ref(request),
        };
        parts.iter().try_for_each(|part| work(self, part))
    }

    /// Lets the lanes learn what has been released where they read. That comes before the check for
    /// races, since an acquire is itself ordered after the release that it reads.
    #[inline]
    fn read_atomics(&mut self, request: &Request, how: Atomicity) {
        if !self.releases(request.memory).is_empty() {
            for (address, lanes) in request.by_address() {
                self.read_atomic(request.memory, address, lanes, how);
            }
        }
    }

    /// Continues the release sequences that an update has read, lane by lane as it was done.
    fn pass_on(&mut self, atomic: &Atomic, request: &Request, expected: &Row) {
        let (how, order) = (atomic.atomicity, self.lane_order);
        if !how.ordering.releases() && !self.ledger.order.may_have_fenced() {
            return;
        }
        for lane in (0..WARP)
            .map(|turn| turn ^ order)
            .filter(|&lane| request.lanes.contains(lane))
        {
            self.read_atomic(
                request.memory,
                request.address(lane),
                Lanes::only(lane),
                how,
            );
            let has_failed = matches!(atomic.update, Update::SwapIf(_))
                && self.registers[atomic.out].0[lane] != expected.0[lane];
            if !has_failed {
                self.write_atomic(request, lane, how);
            }
        }
    }

    fn read_atomic(&mut self, memory: Memory, address: usize, lanes: Lanes, how: Atomicity) {
        let releases = self.commons.releases(memory, self.global);
        self.ledger.order.read_atomic(
            (self.threads.warp, lanes),
            (releases, address),
            how,
            self.code.has_acquiring_fence,
        );
    }

    fn write_atomic(&mut self, request: &Request, lane: usize, how: Atomicity) {
        let place = (
            self.commons.releases(request.memory, self.global),
            request.address(lane),
        );
        self.ledger.order.write_atomic(
            (self.threads.warp, lane),
            place,
            how,
            &self.code.scopes,
            self.times,
        );
    }

    pub(super) fn releases(&mut self, memory: Memory) -> &mut Releases {
        self.commons.releases(memory, self.global)
    }

    fn note_atomic_reads(&mut self, request: &Request) {
        let now = self.ledger.order.now();
        for lane in request.lanes {
            let thread = self.threads.index(lane);
            self.ledger.atomic_reads[thread] = Some(AtomicRead {
                record: Record::new(now, thread, request.step),
                memory: request.memory,
                address: request.address(lane),
                bytes: request.bytes as u8,
            });
        }
    }
}

/// What `atomic` stores in place of `old`.
#[inline(always)]
fn updated(atomic: &Atomic, old: u64, value: u64, expected: u64) -> u64 {
    macro_rules! apply {
        ($op:ident) => {
            match atomic.ty {
                Ty::U32 => evaluate(Op::$op, Ty::U32, Ty::U32, [old, value, 0]),
                Ty::I32 => evaluate(Op::$op, Ty::I32, Ty::I32, [old, value, 0]),
                Ty::U64 => evaluate(Op::$op, Ty::U64, Ty::U64, [old, value, 0]),
                Ty::I64 => evaluate(Op::$op, Ty::I64, Ty::I64, [old, value, 0]),
                ty => panic!("the IR has no atomic {:?} of {ty:?}", Op::$op),
            }
        };
    }
    match atomic.update {
        Update::Add if atomic.ty.is_float() => float_sum(atomic, old, value),
        Update::Add => apply!(Add),
        Update::Min => apply!(Min),
        Update::Max => apply!(Max),
        Update::And => apply!(And),
        Update::Or => apply!(Or),
        Update::Xor => apply!(Xor),
        Update::Swap => value,
        Update::SwapIf(_) if old == expected => value,
        Update::SwapIf(_) => old,
        Update::Cycle if old >= value => 0,
        Update::Cycle => old + 1,
    }
}

/// The units that add in global memory have no subnormal `F32`.
fn float_sum(atomic: &Atomic, old: u64, value: u64) -> u64 {
    let flushes = atomic.ty == Ty::F32 && atomic.at.space == Space::Global;
    let flushed = |bits: u64| match flushes && f32::from_bits(bits as u32).is_subnormal() {
        true => bits & u64::from((-0f32).to_bits()),
        false => bits,
    };
    flushed(evaluate(
        Op::Add,
        atomic.ty,
        atomic.ty,
        [flushed(old), flushed(value), 0],
    ))
}
