//! The arguments that say which sequences a call works on, and the shapes that follow from them.

use crate::{Object, call::Call, dlpack::Shape};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyTuple};
use smallvec::smallvec;
use warpkit_dynamic::{Along, Array};

pub enum Sequences<'a> {
    All,
    Axis(usize),
    Axes(Shape),
    Offsets(Array<'a>),
}

pub fn count(name: &str, given: isize) -> PyResult<usize> {
    let negative = |_| PyValueError::new_err(format!("{name} cannot be negative, but is {given}"));
    given.try_into().map_err(negative)
}

fn normalized(axis: isize, x: &Array) -> PyResult<usize> {
    let rank = x.shape().len();
    let at = if axis < 0 {
        rank.checked_add_signed(axis)
    } else {
        Some(axis as usize)
    };
    at.filter(|&at| at < rank).ok_or_else(|| {
        PyValueError::new_err(format!(
            "axis {axis} is out of bounds for an array of dimension {rank}"
        ))
    })
}

impl<'a> Sequences<'a> {
    pub fn of_axis(x: &Array, axis: Option<isize>) -> PyResult<Self> {
        match axis {
            None => Ok(Self::All),
            // As in NumPy, an array with no axes passes for a vector.
            Some(0 | -1) if x.shape().is_empty() => Ok(Self::All),
            Some(axis) => normalized(axis, x).map(Self::Axis),
        }
    }

    /// From `None`, an integer or a tuple of them.
    pub fn of_axes(x: &Array, axes: Option<&Object>) -> PyResult<Self> {
        let Some(axes) = axes else {
            return Ok(Self::All);
        };
        let Ok(axes) = axes.cast::<PyTuple>() else {
            return Self::of_axis(x, Some(axes.extract()?));
        };
        let axes = axes.iter().map(|axis| normalized(axis.extract()?, x));
        axes.collect::<PyResult<_>>().map(Self::Axes)
    }

    pub fn of_offsets<'py>(call: &'a Call<'py>, offsets: &Object<'py>) -> PyResult<Self> {
        call.input("offsets", offsets).map(Self::Offsets)
    }

    pub fn along(&self) -> Along<'_> {
        match self {
            Self::All => Along::All,
            Self::Axis(axis) => Along::Axis(*axis),
            Self::Axes(axes) => Along::Axes(axes),
            Self::Offsets(offsets) => Along::Offsets(offsets),
        }
    }

    /// The shape of a result for each sequence.
    pub fn reduced(&self, x: &Array, keeps_axes: bool) -> Shape {
        let goes = |at: usize| match self {
            Self::Axis(axis) => at == *axis,
            Self::Axes(axes) => axes.contains(&at),
            _ => true,
        };
        let left = |(at, len)| {
            if goes(at) {
                keeps_axes.then_some(1)
            } else {
                Some(len)
            }
        };
        match self {
            Self::Offsets(offsets) => smallvec![offsets.len().saturating_sub(1)],
            _ => x.shape().into_iter().enumerate().filter_map(left).collect(),
        }
    }

    /// The shape of a result for each item.
    pub fn itemwise(&self, x: &Array) -> Shape {
        match self {
            Self::All => smallvec![x.len()],
            _ => x.shape(),
        }
    }

    /// The shape of `len` results for each sequence.
    pub fn resized(&self, x: &Array, len: usize) -> Shape {
        let mut shape = self.itemwise(x);
        match self {
            Self::Axis(axis) => shape[*axis] = len,
            Self::Offsets(offsets) => shape = smallvec![offsets.len().saturating_sub(1), len],
            _ => shape = smallvec![len],
        }
        shape
    }
}
