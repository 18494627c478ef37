//! What `for` loops over. These types stand in for std's iterators, which native code uses.

use super::slice::{unchecked, whole};
use crate::{
    Value, device,
    lang::{Element, Traced, raw::surely, view},
};
use std::ops::Range;

/// An iterator that can be taken from either end, in strides.
#[device(twins_only)]
pub trait Steps: Traced {
    type Step: Traced;

    fn has_step(&self) -> bool;
    /// Only while it has a step.
    fn steps_left(&self) -> usize;
    /// Gives the step at one end, and drops `stride` steps there, or all if fewer are left.
    /// Only while it has a step. `from_back` is a constant.
    #[track_caller]
    fn take_step(&mut self, from_back: bool, stride: usize) -> Self::Step;
}

#[diagnostic::on_unimplemented(
    message = "device code cannot loop over `{Self}`",
    note = "`for` takes a range of integers, an array, a slice, or `iter()` of those"
)]
#[device(twins_only)]
pub trait ForLoop: Traced {
    type Steps: Steps;

    fn for_loop_steps(source: Self) -> Self::Steps;
}

#[device(twins_only)]
#[diagnostic::do_not_recommend]
impl<S: Steps> ForLoop for S {
    type Steps = S;

    fn for_loop_steps(steps: S) -> S {
        steps
    }
}

#[device(twins_only)]
impl<'a, T: Traced> ForLoop for &'a [T] {
    type Steps = Items<'a, T>;

    fn for_loop_steps(items: Self) -> Self::Steps {
        Items::of(items)
    }
}

#[device(twins_only)]
impl<'a, T: Traced, const N: usize> ForLoop for &'a [T; N] {
    type Steps = Items<'a, T>;

    fn for_loop_steps(items: Self) -> Self::Steps {
        Items::of(whole(items))
    }
}

#[device(twins_only)]
impl<T: Traced + 'static, const N: usize> ForLoop for [T; N] {
    type Steps = Copied<Items<'static, T>>;

    fn for_loop_steps(items: Self) -> Self::Steps {
        Copied(Items::of(whole(&items)))
    }
}

#[device(twins_only)]
pub trait Adaptors: ForLoop {
    fn rev(self) -> Reversed<Self::Steps> {
        Reversed(Self::for_loop_steps(self))
    }
    #[track_caller]
    fn step_by(self, stride: usize) -> Strided<Self::Steps> {
        assert!(stride != 0, "`step_by` needs a step above zero");
        Strided {
            steps: Self::for_loop_steps(self),
            stride,
        }
    }
    fn enumerate(self) -> Numbered<Self::Steps> {
        Numbered {
            steps: Self::for_loop_steps(self),
            next: 0,
        }
    }
    fn copied(self) -> Copied<Self::Steps> {
        Copied(Self::for_loop_steps(self))
    }
}
impl<S: Steps> Adaptors for S {}

/// References to the items of a slice.
#[derive(Value)]
pub struct Items<'a, T> {
    items: &'a [T],
    positions: Range<usize>,
}

#[device(twins_only)]
impl<'a, T: Traced> Items<'a, T> {
    pub(super) fn of(items: &'a [T]) -> Self {
        Self {
            items,
            positions: 0..items.len(),
        }
    }
}

#[device(twins_only)]
impl<'a, T: Traced> Steps for Items<'a, T> {
    type Step = &'a T;

    fn has_step(&self) -> bool {
        self.positions.has_step()
    }
    fn steps_left(&self) -> usize {
        self.positions.steps_left()
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> &'a T {
        unchecked(self.items, self.positions.take_step(from_back, stride))
    }
}

#[device(twins_only)]
impl<'a, T: Element> Steps for view::Iter<'a, T> {
    type Step = &'a T;

    fn has_step(&self) -> bool {
        self.positions.has_step()
    }
    fn steps_left(&self) -> usize {
        self.positions.steps_left()
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> &'a T {
        self.view
            .item([self.positions.take_step(from_back, stride)])
    }
}

#[derive(Value)]
pub struct Copied<S>(S);

#[device(twins_only)]
impl<'a, T: Traced + 'a, S: Steps<Step = &'a T>> Steps for Copied<S> {
    type Step = T;

    fn has_step(&self) -> bool {
        self.0.has_step()
    }
    fn steps_left(&self) -> usize {
        self.0.steps_left()
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> T {
        *self.0.take_step(from_back, stride)
    }
}

#[derive(Value)]
pub struct Reversed<S>(S);

#[device(twins_only)]
impl<S: Steps> Steps for Reversed<S> {
    type Step = S::Step;

    fn has_step(&self) -> bool {
        self.0.has_step()
    }
    fn steps_left(&self) -> usize {
        self.0.steps_left()
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> S::Step {
        self.0.take_step(!from_back, stride)
    }
}

#[derive(Value)]
pub struct Strided<S> {
    steps: S,
    stride: usize,
}

#[device(twins_only)]
impl<S: Steps> Steps for Strided<S> {
    type Step = S::Step;

    fn has_step(&self) -> bool {
        self.steps.has_step()
    }
    fn steps_left(&self) -> usize {
        self.steps.steps_left().div_ceil(self.stride)
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> S::Step {
        if from_back {
            // Strides count from the front.
            let beyond = (self.steps.steps_left() - 1) % self.stride;
            if beyond != 0 {
                self.steps.take_step(true, beyond);
            }
        }
        let stride = if surely(stride == 1) {
            self.stride
        } else {
            stride.saturating_mul(self.stride)
        };
        self.steps.take_step(from_back, stride)
    }
}

#[derive(Value)]
pub struct Numbered<S> {
    steps: S,
    next: usize,
}

#[device(twins_only)]
impl<S: Steps> Steps for Numbered<S> {
    type Step = (usize, S::Step);

    fn has_step(&self) -> bool {
        self.steps.has_step()
    }
    fn steps_left(&self) -> usize {
        self.steps.steps_left()
    }
    fn take_step(&mut self, from_back: bool, stride: usize) -> Self::Step {
        let index = if from_back {
            self.next + self.steps_left() - 1
        } else {
            std::mem::replace(&mut self.next, self.next + stride)
        };
        (index, self.steps.take_step(from_back, stride))
    }
}
