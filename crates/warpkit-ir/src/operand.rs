//! Types, registers and constants.

/// The type of a register. A value is held as its bits, zero-extended to 64.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    /// Has no arithmetic: it is only moved, and cast to and from `F32`.
    F16,
    /// Has no arithmetic: it is only moved, and cast to and from `F32`.
    BF16,
    F32,
    F64,
}

impl Ty {
    /// Size in memory. A `Bool` takes one byte.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Ty::Bool | Ty::U8 | Ty::I8 => 1,
            Ty::U16 | Ty::I16 | Ty::F16 | Ty::BF16 => 2,
            Ty::U32 | Ty::I32 | Ty::F32 => 4,
            Ty::U64 | Ty::I64 | Ty::F64 => 8,
        }
    }

    /// The number of bits that carry meaning.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Ty::Bool => 1,
            _ => self.bytes() as u32 * 8,
        }
    }

    /// Ones in the bits that carry meaning.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Whether this is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64)
    }

    /// Whether this is a floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Ty::F16 | Ty::BF16 | Ty::F32 | Ty::F64)
    }

    /// The unsigned integer of `bytes` bytes: 1, 2, 4 or 8.
    pub const fn unsigned(bytes: usize) -> Ty {
        match bytes {
            1 => Ty::U8,
            2 => Ty::U16,
            4 => Ty::U32,
            8 => Ty::U64,
            _ => panic!("no integer has this size"),
        }
    }

    /// Reads `bits` as a two's complement number of this width.
    #[inline]
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits as i64) << spare >> spare
    }
}

/// A register of one thread. It may be assigned many times, and always holds the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// Below [`Program::registers`](crate::Program::registers).
    pub index: u32,
    /// What it holds.
    pub ty: Ty,
}

/// An input of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Bits known while tracing, zero-extended.
    Constant(Ty, u64),
    /// A register's current value.
    Register(Register),
}

impl Operand {
    /// The constant of type `ty` that has the low bits of `bits`.
    pub const fn of(ty: Ty, bits: u64) -> Self {
        Self::Constant(ty, bits & ty.mask())
    }

    /// Its type.
    #[inline]
    pub const fn ty(self) -> Ty {
        match self {
            Self::Constant(ty, _) | Self::Register(Register { ty, .. }) => ty,
        }
    }

    /// Its bits, if it is a constant.
    pub const fn known(self) -> Option<u64> {
        match self {
            Self::Constant(_, bits) => Some(bits),
            Self::Register(_) => None,
        }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<bool> for Operand {
    fn from(value: bool) -> Self {
        Self::Constant(Ty::Bool, value.into())
    }
}

impl From<u32> for Operand {
    fn from(value: u32) -> Self {
        Self::Constant(Ty::U32, value.into())
    }
}

impl From<usize> for Operand {
    fn from(value: usize) -> Self {
        Self::Constant(Ty::U64, value as u64)
    }
}

/// A kind of memory. The type of an address says which it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// `U64`: the device's memory.
    Global,
    /// `U32`: this block's shared memory.
    Shared,
    /// `I32`, on Hopper: the shared memory of any block of the cluster. Loads, stores and atomics only.
    Cluster,
    /// `U16`: an offset into [`Program::tables`](crate::Program::tables). Plain loads only.
    Constant,
}

/// A place in memory. Every access must be aligned to its whole size, vectors too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// Its type gives the [`Space`].
    pub base: Operand,
    /// Bytes added to `base`.
    pub offset: u32,
}

impl Address {
    /// The memory that it points to.
    pub fn space(self) -> Space {
        match self.base.ty() {
            Ty::U32 => Space::Shared,
            Ty::I32 => Space::Cluster,
            Ty::U16 => Space::Constant,
            _ => Space::Global,
        }
    }

    /// The address `bytes` further on.
    pub fn plus(self, bytes: usize) -> Self {
        let offset = self.offset + bytes as u32;
        Self { offset, ..self }
    }
}

impl From<Operand> for Address {
    fn from(base: Operand) -> Self {
        Self { base, offset: 0 }
    }
}
