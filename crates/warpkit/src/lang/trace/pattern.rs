//! Taking places apart for patterns.

use super::*;
use crate::lang::Traced;

/// A part of an aggregate, as a pattern finds it.
#[derive(Clone, Copy)]
pub enum Which {
    Named(Name),
    FromStart(usize),
    /// The last part is 1.
    FromEnd(usize),
}

impl<T> Val<T> {
    /// The place of a part, or a reference to it if `self` is a reference: Rust's default binding
    /// mode. `explicit` says that the part's pattern begins with `mut`, `ref` or `&`.
    #[track_caller]
    pub fn part<U: Traced>(self, which: Which, explicit: bool, _: Option<fn(T) -> U>) -> Val<U> {
        retype!(part(retype!(self), which, explicit, dummy_tree::<U>))
    }

    /// Whether this array or slice has `count` items, or more if the pattern is `open`.
    pub fn has_items(self, count: usize, open: bool) -> Val<bool> {
        has_items(retype!(self), count, open)
    }
}

impl Val<bool> {
    /// `self && next()`, for tests of parts that exist only if `self` holds.
    pub fn and_then(self, next: &dyn Fn() -> Self) -> Self {
        let (join, miss) = (Join::new(), Miss::new(true));
        if miss.unless(self) {
            join.arrive(next());
        }
        miss.end();
        join.arrive(constant(false));
        join.end()
    }
}

#[track_caller]
fn part(whole: Val<()>, which: Which, explicit: bool, unreached: fn() -> Tree) -> Val<()> {
    Val::record(|tracer| {
        let whole = tracer.tree(whole);
        let in_slice = whole.peel().is_slice();
        let index = match which {
            Which::Named(name) => Err(name),
            Which::FromStart(at) => Ok(at.into()),
            Which::FromEnd(back) => {
                let len = tracer.len(&whole);
                Ok(tracer.compute(Op::Sub, Ty::U64, &[len, back.into()]))
            }
        };
        let place = match index {
            Ok(index) if in_slice => tracer.item(&whole, index),
            Ok(index) => (index.known()).map(|at| tracer.field(&whole, Name::Position(at as u32))),
            Err(name) => Some(tracer.field(&whole, name)),
        };
        let borrowed = in_slice || matches!(whole, Tree::Reference(_));
        if borrowed && explicit {
            tracer.refuse(
                "`mut`, `ref` and `&` cannot stand in a pattern that borrows implicitly: match on `*value`",
            );
        }
        match place {
            Some(place) if tracer.live() && borrowed => place.reference(),
            Some(place) if tracer.live() => place,
            _ => unreached(),
        }
    })
}

fn has_items(sequence: Val<()>, count: usize, open: bool) -> Val<bool> {
    Val::record(|tracer| {
        let len = tracer.len(&tracer.tree(sequence));
        let op = if open { Op::Le } else { Op::Eq };
        tracer.compute(op, Ty::Bool, &[count.into(), len]).into()
    })
}
