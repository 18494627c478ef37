//! A call of an algorithm with its arrays, in a form that every check can drive whatever their types.

use super::samples::Sample;
use crate::bench::check::{self, Exact};
use anyhow::{Context, Result};
use std::{any::Any, ops::Range};
use warpkit::prelude::*;

/// Values on the host.
pub trait Items: Any + Send + Sync {
    /// An error names the first difference, by its place relative to `window`.
    fn compare(&self, expected: &dyn Items, window: Range<usize>) -> Result<()>;
}

fn typed<T: 'static>(items: &dyn Items) -> &[T] {
    let items: Option<&Vec<T>> = (items as &dyn Any).downcast_ref();
    items.expect("a case has the same types on every device")
}

impl<T: Exact + Send + Sync + 'static> Items for Vec<T> {
    fn compare(&self, expected: &dyn Items, window: Range<usize>) -> Result<()> {
        let expected = typed::<T>(expected);
        check::value("the number of items", self.len(), expected.len())?;
        let Some(at) = (self.iter().zip(expected)).position(|(a, b)| !a.is_exactly(*b)) else {
            return Ok(());
        };
        let index = at as isize - window.start as isize;
        let what = if window.contains(&at) {
            "item"
        } else {
            "the guard at"
        };
        check::value(&format!("{what} {index}"), self[at], expected[at])
    }
}

/// The slice that a call gets, between guard items that it must leave alone.
pub struct Array<T> {
    all: Buffer<T>,
    /// What `all` holds before each call.
    initial: Buffer<T>,
    window: Range<usize>,
    is_output: bool,
}

impl<T: Sample> Array<T> {
    pub fn new(initial: Buffer<T>, window: Range<usize>, is_output: bool) -> warpkit::Result<Self> {
        Ok(Self {
            all: initial.stream().device().zeros(initial.len())?,
            initial,
            window,
            is_output,
        })
    }
}

/// An [`Array`] of any type.
pub trait Guarded {
    fn window(&self) -> Range<usize>;
    fn is_output(&self) -> bool;
    fn read(&self) -> warpkit::Result<Box<dyn Items>>;
    fn set_initial(&mut self, items: &dyn Items) -> warpkit::Result<()>;
    fn reset(&mut self) -> warpkit::Result<()>;
}

impl<T: Sample> Guarded for Array<T> {
    fn window(&self) -> Range<usize> {
        self.window.clone()
    }

    fn is_output(&self) -> bool {
        self.is_output
    }

    fn read(&self) -> warpkit::Result<Box<dyn Items>> {
        Ok(Box::new(self.all.to_vec()?))
    }

    fn set_initial(&mut self, items: &dyn Items) -> warpkit::Result<()> {
        self.initial.write(typed(items))
    }

    fn reset(&mut self) -> warpkit::Result<()> {
        self.all.copy_from(&self.initial)
    }
}

/// An [`Array`], or a tuple of them.
pub trait Arrays: 'static {
    type Slices<'a>;
    fn slices(&mut self) -> Self::Slices<'_>;
    fn list<'a>(&'a mut self, list: &mut Vec<&'a mut dyn Guarded>);
}

impl<T: Sample> Arrays for Array<T> {
    type Slices<'a> = SliceMut<'a, T>;

    fn slices(&mut self) -> SliceMut<'_, T> {
        self.all.slice_mut(self.window.clone())
    }

    fn list<'a>(&'a mut self, list: &mut Vec<&'a mut dyn Guarded>) {
        list.push(self);
    }
}

macro_rules! tuples {
    ($(($($part:ident $at:tt),+))*) => {$(
        impl<$($part: Arrays),+> Arrays for ($($part,)+) {
            type Slices<'a> = ($($part::Slices<'a>,)+);

            fn slices(&mut self) -> Self::Slices<'_> {
                ($(self.$at.slices(),)+)
            }

            fn list<'a>(&'a mut self, list: &mut Vec<&'a mut dyn Guarded>) {
                $(self.$at.list(list);)+
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// What a call returns.
pub trait Returned: 'static {
    fn read(&self, values: &mut Vec<Box<dyn Items>>) -> warpkit::Result<()>;
}

impl Returned for () {
    fn read(&self, _: &mut Vec<Box<dyn Items>>) -> warpkit::Result<()> {
        Ok(())
    }
}

impl<T: Value + Exact + Send + Sync + 'static> Returned for Scalar<T> {
    fn read(&self, values: &mut Vec<Box<dyn Items>>) -> warpkit::Result<()> {
        values.push(Box::new(vec![self.get()?]));
        Ok(())
    }
}

impl<T: Sample> Returned for Buffer<T> {
    fn read(&self, values: &mut Vec<Box<dyn Items>>) -> warpkit::Result<()> {
        values.push(Box::new(self.to_vec()?));
        Ok(())
    }
}

impl<A: Returned, B: Returned> Returned for (A, B) {
    fn read(&self, values: &mut Vec<Box<dyn Items>>) -> warpkit::Result<()> {
        self.0.read(values)?;
        self.1.read(values)
    }
}

pub trait Call {
    fn arrays(&mut self) -> Vec<&mut dyn Guarded>;
    fn enqueue(&mut self) -> warpkit::Result<Box<dyn Returned>>;
}

/// What a case gives.
pub type Built = warpkit::Result<Box<dyn Call>>;

pub fn call<A: Arrays, R: Returned>(
    arrays: A,
    enqueue: impl FnMut(A::Slices<'_>) -> warpkit::Result<R> + 'static,
) -> Built {
    struct Bound<A, F>(A, F);

    impl<A: Arrays, R: Returned, F> Call for Bound<A, F>
    where
        F: FnMut(A::Slices<'_>) -> warpkit::Result<R>,
    {
        fn arrays(&mut self) -> Vec<&mut dyn Guarded> {
            let mut list = Vec::new();
            self.0.list(&mut list);
            list
        }

        fn enqueue(&mut self) -> warpkit::Result<Box<dyn Returned>> {
            Ok(Box::new(self.1(self.0.slices())?))
        }
    }
    Ok(Box::new(Bound(arrays, enqueue)))
}

/// A call's arrays before and after it, and what it returned.
pub struct Record {
    before: Vec<Box<dyn Items>>,
    after: Vec<Box<dyn Items>>,
    returned: Vec<Box<dyn Items>>,
}

impl dyn Call {
    /// Enqueues the copies that undo the last call.
    pub fn reset(&mut self) -> warpkit::Result<()> {
        self.arrays().into_iter().try_for_each(Guarded::reset)
    }

    /// Takes the recorded call's inputs, from the next reset on.
    pub fn load(&mut self, record: &Record) -> warpkit::Result<()> {
        let mut pairs = self.arrays().into_iter().zip(&record.before);
        pairs.try_for_each(|(array, items)| array.set_initial(&**items))
    }

    pub fn record(&mut self) -> warpkit::Result<Record> {
        self.reset()?;
        let (before, mut returned) = (self.read()?, Vec::new());
        self.enqueue()?.read(&mut returned)?;
        Ok(Record {
            before,
            after: self.read()?,
            returned,
        })
    }

    fn read(&mut self) -> warpkit::Result<Vec<Box<dyn Items>>> {
        self.arrays().iter().map(|array| array.read()).collect()
    }

    /// Whether the last call, which gave `returned`, did just what the recorded one did.
    pub fn verify(&mut self, returned: &dyn Returned, record: &Record) -> Result<()> {
        let mut values = Vec::new();
        returned.read(&mut values)?;
        for (at, (found, expected)) in values.iter().zip(&record.returned).enumerate() {
            let same = found.compare(&**expected, 0..usize::MAX);
            same.with_context(|| format!("returned value {at}"))?;
        }
        self.compare(&record.after, true)
    }

    /// Whether all but the outputs are as before the recorded call.
    pub fn verify_inputs(&mut self, record: &Record) -> Result<()> {
        self.compare(&record.before, false)
    }

    fn compare(&mut self, expected: &[Box<dyn Items>], with_outputs: bool) -> Result<()> {
        for (at, (array, expected)) in self.arrays().iter().zip(expected).enumerate() {
            if with_outputs || !array.is_output() {
                let same = array.read()?.compare(&**expected, array.window());
                same.with_context(|| format!("array {at}, of {} items", array.window().len()))?;
            }
        }
        Ok(())
    }
}
