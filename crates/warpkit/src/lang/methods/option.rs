//! Methods of `Option` and `bool`.

use crate::{
    device,
    lang::{Traced, Value, raw::*},
};

#[device(twins_only)]
pub trait Options<T: Value>: Traced {
    fn is_some(&self) -> bool;
    fn is_none(&self) -> bool;
    fn unwrap_or(self, default: T) -> T;
    fn or(self, other: Self) -> Self;
}

#[device(twins_only)]
impl<T: Value> Options<T> for Option<T> {
    fn is_some(&self) -> bool {
        is_some(*self)
    }
    fn is_none(&self) -> bool {
        !self.is_some()
    }
    fn unwrap_or(self, default: T) -> T {
        select(self.is_some(), payload(self), default)
    }
    fn or(self, other: Self) -> Self {
        select(self.is_some(), self, other)
    }
}

#[device(twins_only)]
pub trait Bools: Traced {
    fn then_some<T: Value>(self, value: T) -> Option<T>;
}

#[device(twins_only)]
impl Bools for bool {
    fn then_some<T: Value>(self, value: T) -> Option<T> {
        select(self, Some(value), None)
    }
}
