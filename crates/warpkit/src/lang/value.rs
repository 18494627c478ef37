//! The ladder of types that device code can hold, pass and store.

use super::trace::{Shape, Tree, Val, dummy_tree, retype};
use crate::device::Arguments;
use std::{alloc::Layout, cmp::Ordering, fmt, rc::Rc, slice};
use warpkit_ir::{Operand, Ty};

/// Anything that device code can hold, references included.
///
/// # Safety
/// `__tree` describes the value truly, and `__pass` passes one slot for each of its numbers, in order.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in device code",
    note = "a struct of numbers can `#[derive(Value)]`"
)]
pub unsafe trait Traced: Sized {
    /// The instance of all zeros. It gives the shape, and a receiver for method lookup.
    fn __dummy() -> Self;
    /// This instance as constants.
    fn __tree(&self) -> Tree;
    /// Adds it to a launch.
    fn __pass(&self, out: &mut Arguments);
}

/// Anything that device code can hold: a [`Value`], a reference, a slice, a view, or a derived struct
/// of those. It is the bound for generic device code that keeps such a thing within a kernel.
///
/// ```
/// use warpkit::{DeviceType, prelude::*};
///
/// #[device]
/// trait Curve: DeviceType {
///     fn at(&self, x: usize) -> f32;
/// }
///
/// #[derive(Value)]
/// struct Table<'a>(&'a [f32]);
///
/// #[device]
/// impl<'a> Curve for Table<'a> {
///     fn at(&self, x: usize) -> f32 {
///         self.0[x]
///     }
/// }
///
/// #[device]
/// fn rise(curve: impl Curve, x: usize) -> f32 {
///     curve.at(x + 1) - curve.at(x)
/// }
///
/// let device = Device::auto()?;
/// let y = device.upload(&[1.0, 4.0, 9.0])?;
/// let rises = device.range(0..2).map(op!(|x: usize| rise(Table(y), x)));
/// assert_eq!(rises.collect()?.to_vec()?, [3.0, 5.0]);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub trait DeviceType: Traced {}
impl<T: Traced> DeviceType for T {}

/// What can cross a launch.
///
/// # Safety
/// It borrows nothing but the device memory that `__pass` names, unless `__pass` refuses the launch.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to device code",
    note = "host memory must be uploaded first, and a struct of numbers can `#[derive(Clone, Copy, Value)]`"
)]
pub unsafe trait Argument: Traced + Copy + Send + Sync {}

/// Plain data that device code can compute with: numbers, `f16`, `bf16`, `bool`, derived
/// field-less enums, and tuples, arrays, `Option`s, `Reverse`s and derived structs of those.
///
/// Every value is also a key. Keys compare field by field, in the order of declaration, whatever
/// `Ord` the type has. Among floats, -0 equals +0, and all NaNs are equal and above infinity.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Value)]
/// struct Sample { time: u64, level: f32 }
///
/// let device = Device::auto()?;
/// let samples = device.range(1u64..4).map(op!(|time: u64| Sample { time, level: 0.5 }));
/// assert_eq!(samples.max()?.get()?, Some(Sample { time: 3, level: 0.5 }));
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// Derive it. Its hidden items change between releases.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Value`",
    note = "a struct of numbers can `#[derive(Clone, Copy, Value)]`"
)]
pub unsafe trait Value: Argument + 'static {
    #[doc(hidden)]
    const __FACTS: Facts;
    /// The reverse of `__pass`.
    #[doc(hidden)]
    fn __from_slots(slots: &mut slice::Iter<'_, u64>) -> Self;
    /// The order of keys.
    #[doc(hidden)]
    fn __order(&self, other: &Self) -> Ordering;
    /// What a derived `Debug` would show. The default suits a number.
    #[doc(hidden)]
    fn __debug(&self, f: &mut fmt::Formatter) -> fmt::Result {
        debug_number(&self.__tree(), f)
    }
}

/// Gives any value a `Debug`.
#[doc(hidden)]
pub struct Plainly<'a, T>(pub &'a T);

impl<T: Value> fmt::Debug for Plainly<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.__debug(f)
    }
}

fn debug_number(number: &Tree, f: &mut fmt::Formatter) -> fmt::Result {
    use Operand::Constant;
    let wide = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
    let shown: &dyn fmt::Debug = match number.numbers()[..] {
        [Constant(Ty::Bool, bits)] => &(bits != 0),
        [Constant(Ty::I8, bits)] => &(bits as i8),
        [Constant(Ty::I16, bits)] => &(bits as i16),
        [Constant(Ty::I32, bits)] => &(bits as i32),
        [Constant(Ty::I64, bits)] => &(bits as i64),
        [Constant(Ty::F16, bits)] => &half::f16::from_bits(bits as u16),
        [Constant(Ty::BF16, bits)] => &half::bf16::from_bits(bits as u16),
        [Constant(Ty::F32, bits)] => &f32::from_bits(bits as u32),
        [Constant(Ty::F64, bits)] => &f64::from_bits(bits),
        [Constant(_, bits)] => &{ bits },
        [Constant(Ty::I64, high), Constant(_, low)] => &(wide(high, low) as i128),
        [Constant(_, high), Constant(_, low)] => &wide(high, low),
        _ => number,
    };
    shown.fmt(f)
}

/// A [`Value`] that can lie in a [`Buffer`](crate::Buffer): any that holds no `Option`, whose
/// layout Rust leaves open, and no enum that lacks the discriminant 0, which fresh memory holds.
/// An item has the same bytes on the host and on every device.
///
/// ```
/// use warpkit::prelude::*;
///
/// fn round_trip<T: Item>(items: &[T]) -> warpkit::Result<Vec<T>> {
///     Device::auto()?.upload(items)?.to_vec()
/// }
/// assert_eq!(round_trip(&[(1u8, 2.0f64)])?, [(1, 2.0)]);
/// # warpkit::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// Derive [`Value`], which also implements this where it holds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot lie in device memory",
    note = "an `Item` is a `Value` with no `Option` in it, and no enum without a discriminant 0"
)]
pub unsafe trait Item: Value {}

/// What a slice in device code can hold: a [`Value`] or an [`Atomic`](crate::Atomic).
///
/// # Safety
/// Only warpkit implements it.
#[doc(hidden)]
pub unsafe trait Element: Traced + Send + Sync + 'static {
    /// Its size and alignment in device memory.
    const LAYOUT: Layout;
    /// Whether it can be written through a shared reference.
    const ATOMIC: bool = false;
    /// How it lies in device memory.
    fn shape() -> Rc<Shape>;
    /// Shows the element that has these numbers. The default suits a number.
    fn debug(slots: &[u64], f: &mut fmt::Formatter) -> fmt::Result {
        let like = &Self::shape().tree;
        let numbers = like.numbers().into_iter().zip(slots);
        debug_number(
            &like.with_numbers(numbers.map(|(it, &bits)| Operand::of(it.ty(), bits))),
            f,
        )
    }
}

// SAFETY: `Ptr` reads and writes values in this layout, natively and in a kernel.
unsafe impl<T: Value> Element for T {
    const LAYOUT: Layout = match Layout::array::<u64>(T::__FACTS.slots) {
        Ok(slots) if !T::__FACTS.has_layout => slots,
        _ => Layout::new::<T>(),
    };

    fn shape() -> Rc<Shape> {
        shape_of(dummy_tree::<T>(), T::__FACTS.has_layout, Self::LAYOUT)
    }

    fn debug(slots: &[u64], f: &mut fmt::Formatter) -> fmt::Result {
        T::__from_slots(&mut slots.iter()).__debug(f)
    }
}

fn shape_of(tree: Tree, has_layout: bool, layout: Layout) -> Rc<Shape> {
    Rc::new(match has_layout {
        true => Shape {
            tree,
            size: layout.size(),
            align: layout.align(),
        },
        false => Shape::of_slots(&tree),
    })
}

/// What is known of a value from its type.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Facts {
    /// How many numbers it holds.
    pub(crate) slots: usize,
    /// The bytes of those numbers.
    pub(crate) key_bytes: usize,
    pub(crate) has_layout: bool,
    /// Whether some bits make no value of it, as with a `bool` or an enum.
    pub(crate) has_invalid_bits: bool,
    /// Without floats, equal keys have equal bits.
    pub(crate) has_float: bool,
}

impl Facts {
    /// Those of `()`.
    pub const EMPTY: Self = Self {
        slots: 0,
        key_bytes: 0,
        has_layout: true,
        has_invalid_bits: false,
        has_float: false,
    };

    /// Those of a pair.
    pub const fn and(self, other: Self) -> Self {
        Self {
            slots: self.slots + other.slots,
            key_bytes: self.key_bytes + other.key_bytes,
            has_layout: self.has_layout && other.has_layout,
            has_invalid_bits: self.has_invalid_bits || other.has_invalid_bits,
            has_float: self.has_float || other.has_float,
        }
    }
}

/// A capture that is compiled in, as a kernel's `#[constant]` parameter is: each new value compiles
/// a kernel of its own, in which branches on it vanish. An operator's body sees the `T`.
///
/// So one operator, which rustc compiles once, can serve choices that are made at run time.
///
/// ```
/// use warpkit::{Constant, prelude::*};
///
/// let x = Device::auto()?.upload(&[3, -4])?;
/// for (squares, norm) in [(false, 7), (true, 25)] {
///     let squares = Constant::new(squares);
///     let terms = x.iter().map(op!(|v: i32| if squares { v * v } else { v.abs() }));
///     assert_eq!(terms.sum()?.get()?, norm);
/// }
/// # warpkit::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Constant<T>(T);

impl<T: Value> Constant<T> {
    /// Marks `value` as one to compile in.
    #[inline]
    pub fn new(value: T) -> Self {
        Self(value)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __open(self) -> T {
        self.0
    }

    #[doc(hidden)]
    pub fn __open_twin(self, constant: Val<Self>) -> Val<T> {
        constant.known()
    }
}

// SAFETY: it has no parameters, and passes no slots.
unsafe impl<T: Value> Traced for Constant<T> {
    fn __dummy() -> Self {
        Self(T::__dummy())
    }

    fn __tree(&self) -> Tree {
        Tree::Constant(self.0.__tree().into())
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        out.as_constants(|out| self.0.__pass(out));
    }
}

// SAFETY: a value borrows nothing.
unsafe impl<T: Value> Argument for Constant<T> {}

impl<T> Val<Constant<T>> {
    /// The value, as constants.
    pub fn known(self) -> Val<T> {
        retype!(self)
    }
}

/// Checks a kernel's parameter where the user wrote it.
#[doc(hidden)]
#[inline(always)]
pub fn argument<T: Argument>(value: T) -> T {
    value
}
