//! Instructions that touch memory.

use super::{Executor, Flow};
use crate::{
    decode::{Atomic, BulkLoad, Pointer, Transfer},
    lanes::{Lanes, Row},
    memory::{Admitted, Kind, Request},
    registers::RowId,
};
use warpkit_ir::{Op, Ty, Update, evaluate};

const COPY_BARRIER_BYTES: usize = 8;

impl Executor<'_, '_> {
    pub(super) fn load(
        &mut self,
        load: &Transfer,
        at: usize,
        lanes: Lanes,
    ) -> Result<Flow, String> {
        let kind = match load.is_atomic {
            true => Kind::AtomicLoad,
            false => Kind::Load,
        };
        let request = self.request(kind, load.at, load.width * load.rows.len(), at, lanes);
        let memory = self.admit(load.at, &request)?;
        for (index, &out) in load.rows.iter().enumerate() {
            memory.load(index, load.width, &mut self.registers[out]);
        }
        if !load.is_atomic {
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
        let (kind, flow) = match store.is_atomic {
            true => (Kind::AtomicStore, Flow::NextOrPause),
            false => (Kind::Store, Flow::Next),
        };
        let request = self.request(kind, store.at, store.width * store.rows.len(), at, lanes);
        let memory = self.admit(store.at, &request)?;
        for (index, &values) in store.rows.iter().enumerate() {
            let changed = memory.store(index, store.width, &self.registers[values]);
            *self.progress += u64::from(changed && !store.at.is_shared);
        }
        Ok(flow)
    }

    pub(super) fn atomic(
        &mut self,
        atomic: &Atomic,
        at: usize,
        lanes: Lanes,
    ) -> Result<Flow, String> {
        let request = self.request(Kind::Update, atomic.at, atomic.ty.bytes(), at, lanes);
        let memory = self.admit(atomic.at, &request)?;
        let (values, expected) = (
            self.registers[atomic.value],
            self.registers[atomic.expected],
        );
        let changed = memory.update(
            self.lane_order,
            #[inline(always)]
            |lane, old| updated(atomic, old, values.0[lane], expected.0[lane]),
            &mut self.registers[atomic.out],
        );
        if !changed {
            self.warp.note_poll(at);
        }
        *self.progress += u64::from(changed && !atomic.at.is_shared);
        Ok(Flow::NextOrPause)
    }

    pub(super) fn init_copy_barrier(
        &mut self,
        barrier: Pointer,
        at: usize,
        lanes: Lanes,
    ) -> Result<(), String> {
        let request = self.request(Kind::BarrierInit, barrier, COPY_BARRIER_BYTES, at, lanes);
        self.shared.init_copy_barrier(&request)
    }

    /// Copies at once. That is safe to do early, since touching the bytes too soon is a finding.
    pub(super) fn bulk_load(
        &mut self,
        copy: &BulkLoad,
        at: usize,
        lanes: Lanes,
    ) -> Result<(), String> {
        for lane in lanes {
            let bytes = self.registers[copy.bytes].0[lane] as u32 as usize;
            let request = |kind, to, bytes| self.request(kind, to, bytes, at, Lanes::only(lane));
            let from = request(Kind::CopySource, copy.from, bytes);
            let to = request(Kind::CopyTarget, copy.to, bytes);
            let barrier = request(Kind::BarrierUse, copy.barrier, COPY_BARRIER_BYTES);
            let source = self.global.admit(&from)?;
            self.shared.start_copy(&source, &to, &barrier)?;
        }
        Ok(())
    }

    /// Moves nothing, but must name memory that a copy could read.
    pub(super) fn bulk_prefetch(
        &mut self,
        from: Pointer,
        bytes: RowId,
        at: usize,
        lanes: Lanes,
    ) -> Result<(), String> {
        for lane in lanes {
            let bytes = self.registers[bytes].0[lane] as u32 as usize;
            self.global.admit(&self.request(
                Kind::CopySource,
                from,
                bytes,
                at,
                Lanes::only(lane),
            ))?;
        }
        Ok(())
    }

    pub(super) fn wait_for_copy(
        &mut self,
        barrier: Pointer,
        parity: RowId,
        at: usize,
        lanes: Lanes,
    ) -> Result<Flow, String> {
        let request = self.request(Kind::BarrierUse, barrier, COPY_BARRIER_BYTES, at, lanes);
        let passed = self
            .shared
            .wait_for_copy(&request, &self.registers[parity])?;
        Ok(match lanes - passed {
            Lanes::NONE => Flow::Next,
            waiting => Flow::AwaitCopy(waiting),
        })
    }

    #[inline(always)]
    fn request(&self, kind: Kind, to: Pointer, bytes: usize, step: usize, lanes: Lanes) -> Request {
        let base = &self.registers[to.base].0;
        let mask = if to.is_shared { Ty::U32 } else { Ty::U64 }.mask();
        Request {
            kind,
            addresses: Row::from_fn(|lane| base[lane].wrapping_add(to.offset.into()) & mask),
            bytes,
            lanes,
            threads: self.threads,
            step,
        }
    }

    fn admit<'r>(&mut self, to: Pointer, request: &'r Request) -> Result<Admitted<'r>, String> {
        match to.is_shared {
            true => self.shared.admit(request),
            false => self.global.admit(request),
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
