//! Comparisons and casts, which enums have as well as numbers.

use super::*;
use crate::Value;

/// A number, `bool` or field-less enum.
#[diagnostic::on_unimplemented(
    message = "device code can compare and cast only numbers, `bool` and enums, not `{Self}`",
    note = "in generic code, add the bound `Number`; for a struct, write a `#[device]` method"
)]
pub trait Comparable: Value {
    /// Records an operator. Its operands may be references.
    fn __compare(how: Comparison, operands: [Val<()>; 2]) -> Val<bool>;

    /// Records the test of a pattern.
    fn __match(how: Comparison, operands: [Val<()>; 2]) -> Val<bool> {
        Self::__compare(how, operands)
    }

    fn __cast<U: Primitive>(value: Val<Self>) -> Val<U>;
}

#[diagnostic::do_not_recommend]
impl<T: Primitive> Comparable for T {
    fn __compare(how: Comparison, [a, b]: [Val<()>; 2]) -> Val<bool> {
        a.retype::<T>().compare::<T, T>(how, b.retype())
    }

    fn __cast<U: Primitive>(value: Val<T>) -> Val<U> {
        value.cast()
    }
}

/// A `T` or a reference to one.
#[diagnostic::on_unimplemented(
    message = "device code has no such operator for `{Self}`",
    note = "comparisons take numbers, `bool`s or enums of one type",
    note = "in generic code, add the bound `Number`; for a struct, write a `#[device]` method"
)]
pub trait SideOf<T: Comparable> {}
#[diagnostic::do_not_recommend]
impl<T: Comparable> SideOf<T> for T {}
#[diagnostic::do_not_recommend]
impl<T: Comparable> SideOf<T> for &T {}

impl<L> Val<L> {
    /// `self as U`.
    pub fn convert<U: Primitive>(self) -> Val<U>
    where
        L: Comparable,
    {
        L::__cast(self)
    }

    /// `self == to`, or another comparison.
    pub fn relate<T: Comparable, R: SideOf<T>>(self, how: Comparison, to: Val<R>) -> Val<bool>
    where
        L: SideOf<T>,
    {
        T::__compare(how, [retype!(self), retype!(to)])
    }

    /// Whether `self` matches a constant, or one end of a range.
    pub fn fits<T: Comparable>(self, how: Comparison, pattern: Val<T>) -> Val<bool>
    where
        L: SideOf<T>,
    {
        T::__match(how, [self.erase(), pattern.erase()])
    }
}
