//! The single accesses from which every atomic method is made.

use super::*;
use std::sync::atomic::Ordering::{self, *};
use warpkit_ir::{Access, Address, Instruction, Operand, Space, Ty, Update};

/// 2^-101. Beside a term this large, a subnormal is below half of the last place, and a sum is
/// either zero or normal. So it does not matter that the hardware would flush subnormals.
const LEAST_UNFLUSHED: f32 = f32::from_bits((127 - 101) << 23);

#[inline]
pub fn load<T: AtomicNumber>(at: Scoped<T>, ordering: Ordering) -> T {
    T::__load(at.cell, ordering)
}

#[inline]
pub fn store<T: AtomicNumber>(at: Scoped<T>, value: T, ordering: Ordering) {
    T::__store(at.cell, value, ordering);
}

/// Of a float, only `Add` and `Swap`.
#[inline]
pub fn update<T: AtomicNumber>(at: Scoped<T>, how: Update, value: T, ordering: Ordering) -> T {
    T::__update(at.cell, how, value, ordering)
}

#[inline]
pub fn swap_if<T: AtomicNumber>(at: Scoped<T>, expected: T, value: T, ordering: Ordering) -> T {
    T::__swap_if(at.cell, expected, value, ordering)
}

#[inline]
pub fn negated<T: AtomicNumber>(value: T) -> T {
    value.__negated()
}

#[inline]
pub fn same_bits<T: AtomicNumber>(a: T, b: T) -> bool {
    a.__bits() == b.__bits()
}

/// Whether the hardware's addition of `value` here could differ from `+`.
#[inline]
pub fn may_flush<T: AtomicNumber>(_at: Scoped<T>, _value: T) -> bool {
    false
}

#[inline]
pub fn is_relaxed(ordering: Ordering) -> bool {
    ordering == Relaxed
}

/// The weakest ordering that gives all that each of the two does.
#[inline]
pub fn both(a: Ordering, b: Ordering) -> Ordering {
    match (a, b) {
        (SeqCst, _) | (_, SeqCst) => SeqCst,
        (Relaxed, only) | (only, Relaxed) => only,
        _ if a == b => a,
        _ => AcqRel,
    }
}

twins! {
    pub fn load[T: AtomicNumber](at: Scoped<T>, ordering: Ordering) -> T {
        Val::record(|tracer| tracer.atomic_load(at.erase(), T::__TY, ordering).into())
    }

    pub fn store[T: AtomicNumber](at: Scoped<T>, value: T, ordering: Ordering) -> () {
        Val::record(|tracer| tracer.atomic_store(at.erase(), value.erase(), ordering))
    }

    pub fn update[T: AtomicNumber](at: Scoped<T>, how: Update, value: T, ordering: Ordering) -> T {
        Val::record(|tracer| match tracer.token(how) {
            Some(Token::Update(how)) => tracer.atomic_update(at.erase(), how, value.erase(), ordering),
            _ => tracer.tree(value),
        })
    }

    pub fn swap_if[T: AtomicNumber](at: Scoped<T>, expected: T, value: T, ordering: Ordering) -> T {
        Val::record(|tracer| {
            let how = Update::SwapIf(tracer.as_integer(expected.erase()));
            tracer.atomic_update(at.erase(), how, value.erase(), ordering)
        })
    }

    pub fn negated[T: AtomicNumber](value: T) -> T {
        value.unary(Op::Neg)
    }

    pub fn same_bits[T: AtomicNumber](a: T, b: T) -> bool {
        Val::record(|tracer| {
            let bits = [a, b].map(|it| tracer.as_integer(it.erase()));
            tracer.compute(Op::Eq, Ty::Bool, &bits).into()
        })
    }

    pub fn may_flush[T: AtomicNumber](at: Scoped<T>, value: T) -> bool {
        Val::record(|tracer| tracer.may_flush(at.erase(), value.erase()).into())
    }

    pub fn is_relaxed[](ordering: Ordering) -> bool {
        constant(known(ordering) == Relaxed)
    }

    pub fn both[](a: Ordering, b: Ordering) -> Ordering {
        constant(both(known(a), known(b)))
    }
}

fn known(ordering: Val<Ordering>) -> Ordering {
    match with(|tracer| tracer.ordering(ordering)) {
        warpkit_ir::Ordering::Relaxed => Relaxed,
        warpkit_ir::Ordering::Acquire => Acquire,
        warpkit_ir::Ordering::Release => Release,
        warpkit_ir::Ordering::AcqRel => AcqRel,
        warpkit_ir::Ordering::SeqCst => SeqCst,
    }
}

impl Tracer {
    /// The parts of a [`Scoped`].
    fn scoped_cell(&mut self, at: Val<()>) -> (Address, warpkit_ir::Scope) {
        let at = self.tree(at);
        let scope = self.scope(&at.field(Name::Field("scope")));
        if let Tree::Memory(address, _) = at.field(Name::Field("cell")).peel() {
            return (*address, scope);
        }
        self.refuse("an atomic must lie in a buffer or in shared memory");
        (Operand::from(0usize).into(), scope)
    }

    /// An integer as it is, or the bits of a float.
    fn as_integer(&mut self, number: Val<()>) -> Operand {
        let number = self.operand(number);
        self.compute(Op::Bitcast, integer(number.ty()), &[number])
    }

    fn atomic_load(&mut self, at: Val<()>, ty: Ty, ordering: Val<Ordering>) -> Operand {
        let (from, scope) = self.scoped_cell(at);
        let access = Access::Atomic(self.ordering(ordering), scope);
        let bits = self.produce(integer(ty), |out| Instruction::Load {
            outs: [out][..].into(),
            from,
            access,
        });
        self.compute(Op::Bitcast, ty, &[bits])
    }

    fn atomic_store(&mut self, at: Val<()>, value: Val<()>, ordering: Val<Ordering>) -> Tree {
        let (to, scope) = self.scoped_cell(at);
        let access = Access::Atomic(self.ordering(ordering), scope);
        let values = [self.as_integer(value)][..].into();
        self.effect(Instruction::Store { values, to, access })
    }

    fn atomic_update(
        &mut self,
        at: Val<()>,
        update: Update,
        value: Val<()>,
        ordering: Val<Ordering>,
    ) -> Tree {
        let ((at, scope), ordering) = (self.scoped_cell(at), self.ordering(ordering));
        let number = self.operand(value);
        let value = match update {
            Update::Add => number,
            _ => self.as_integer(value),
        };
        let old = self.produce(value.ty(), |out| Instruction::Atomic {
            out,
            at,
            update,
            value,
            ordering,
            scope,
        });
        self.compute(Op::Bitcast, number.ty(), &[old]).into()
    }

    fn may_flush(&mut self, at: Val<()>, value: Val<()>) -> Operand {
        let (at, value) = (self.scoped_cell(at).0, self.operand(value));
        if value.ty() != Ty::F32 || at.space() != Space::Global {
            return false.into();
        }
        let least = Operand::of(Ty::F32, LEAST_UNFLUSHED.to_bits().into());
        let size = self.compute(Op::Abs, Ty::F32, &[value]);
        self.compute(Op::Lt, Ty::Bool, &[size, least])
    }
}

fn integer(ty: Ty) -> Ty {
    match ty.is_float() {
        true => Ty::unsigned(ty.bytes()),
        false => ty,
    }
}
