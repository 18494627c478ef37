//! Ranges: what they contain, and their steps.

use super::{
    integer::Integers,
    iteration::{Adaptors, ForLoop, Steps},
};
use crate::{
    Value, device,
    lang::{Traced, raw::*, trace::Primitive},
};
use std::ops::{Range, RangeInclusive};

twins! {
    pub fn ends[T](range: RangeInclusive<T>) -> Range<T> {
        range.retype()
    }
}

#[device(twins_only)]
pub trait Ranges<T: Primitive>: Traced {
    fn contains(&self, item: &T) -> bool;
    fn is_empty(&self) -> bool;
}

#[device(twins_only)]
impl<T: Primitive> Ranges<T> for Range<T> {
    fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item < self.end)
    }
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[device(twins_only)]
impl<T: Primitive> Ranges<T> for RangeInclusive<T> {
    fn contains(&self, item: &T) -> bool {
        (ends(*self).start <= *item) & (*item <= ends(*self).end)
    }
    fn is_empty(&self) -> bool {
        !(ends(*self).start <= ends(*self).end)
    }
}

/// The steps of `start..=end`. The flag lets it end at the type's maximum.
#[derive(Clone, Copy, Value)]
pub struct Closed<T> {
    start: T,
    end: T,
    done: bool,
}

#[device(twins_only)]
impl<T: Integers> Closed<T> {
    /// `end - start`, saturating.
    fn distance(start: T, end: T) -> usize {
        ((end - start) as T::Unsigned).min(usize::MAX as T::Unsigned) as usize
    }
}

#[device(twins_only)]
impl<T: Integers> Steps for Range<T> {
    type Step = T;

    fn has_step(&self) -> bool {
        self.start < self.end
    }
    fn steps_left(&self) -> usize {
        Closed::distance(self.start, self.end)
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> T {
        let stride = if surely(stride == 1) {
            T::ONE
        } else {
            stride.min(self.steps_left()) as T
        };
        if from_back {
            std::mem::replace(&mut self.end, self.end - stride) - T::ONE
        } else {
            std::mem::replace(&mut self.start, self.start + stride)
        }
    }
}

#[device(twins_only)]
impl<T: Integers> Steps for Closed<T> {
    type Step = T;

    fn has_step(&self) -> bool {
        !self.done
    }
    fn steps_left(&self) -> usize {
        Self::distance(self.start, self.end) + 1
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> T {
        self.done = if surely(stride == 1) {
            self.start == self.end
        } else {
            stride > Self::distance(self.start, self.end)
        };
        if from_back {
            std::mem::replace(&mut self.end, self.end - stride as T)
        } else {
            std::mem::replace(&mut self.start, self.start + stride as T)
        }
    }
}

#[device(twins_only)]
impl<T: Integers> ForLoop for RangeInclusive<T> {
    type Steps = Closed<T>;

    fn for_loop_steps(range: Self) -> Closed<T> {
        let Range { start, end } = ends(range);
        Closed {
            start,
            end,
            done: start > end,
        }
    }
}
impl<T: Integers> Adaptors for RangeInclusive<T> {}
