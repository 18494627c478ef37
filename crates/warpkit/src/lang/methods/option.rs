//! Methods of `Option` and `bool`. An absent payload stays zero, so that equal keys have equal bits.

use crate::{
    device,
    lang::{Traced, raw::*, trace::Primitive},
};

#[device(twins_only)]
pub trait Options<T: Traced>: Traced {
    fn is_some(&self) -> bool;
    fn is_none(&self) -> bool;
    #[track_caller]
    fn unwrap(self) -> T;
    #[track_caller]
    fn unwrap_or(self, default: T) -> T;
    fn unwrap_or_default(self) -> T
    where
        T: Primitive;
    fn or(self, other: Self) -> Self;
    fn and<U: Traced>(self, other: Option<U>) -> Option<U>;
    fn xor(self, other: Self) -> Self;
    fn zip<U: Traced>(self, other: Option<U>) -> Option<(T, U)>;
    fn take(&mut self) -> Self;
}

#[device(twins_only)]
impl<T: Traced> Options<T> for Option<T> {
    fn is_some(&self) -> bool {
        is_some(*self)
    }
    fn is_none(&self) -> bool {
        !is_some(*self)
    }
    fn unwrap(self) -> T {
        assert!(is_some(self), "called `Option::unwrap()` on a `None` value");
        payload(self)
    }
    fn unwrap_or(self, default: T) -> T {
        select(is_some(self), payload(self), default)
    }
    fn unwrap_or_default(self) -> T
    where
        T: Primitive,
    {
        self.unwrap_or(zeroed())
    }
    fn or(self, other: Self) -> Self {
        select(is_some(self), self, other)
    }
    fn and<U: Traced>(self, other: Option<U>) -> Option<U> {
        select(is_some(self), other, None)
    }
    fn xor(self, other: Self) -> Self {
        select(is_some(self) & is_some(other), None, self.or(other))
    }
    fn zip<U: Traced>(self, other: Option<U>) -> Option<(T, U)> {
        (is_some(self) & is_some(other)).then_some((payload(self), payload(other)))
    }
    fn take(&mut self) -> Self {
        std::mem::replace(self, None)
    }
}

#[device(twins_only)]
pub trait OptionalReferences<T: Traced>: Traced {
    #[track_caller]
    fn copied(self) -> Option<T>;
}

#[device(twins_only)]
impl<T: Traced> OptionalReferences<T> for Option<&T> {
    fn copied(self) -> Option<T> {
        Some(*self?)
    }
}

#[device(twins_only)]
pub trait Bools: Traced {
    fn then_some<T: Traced>(self, value: T) -> Option<T>;
}

#[device(twins_only)]
impl Bools for bool {
    fn then_some<T: Traced>(self, value: T) -> Option<T> {
        select(self, Some(value), None)
    }
}
