//! Arrays of constants. One stays among the tracer's constants, where its items fold, and is also
//! put in constant memory once something is looked up in it at run time.

use super::*;
use crate::lang::Traced;
use rustc_hash::FxHashMap;
use std::{any::TypeId, collections::hash_map::Entry, rc::Rc};
use warpkit_ir::TABLE_BYTES;

/// Up to this many numbers, selects are cheaper than a load, which takes a turn for each address in a warp.
const MOST_SELECTED: usize = 8;

/// All that makes a use of a table cost no more than one of a number.
#[derive(Default)]
pub(super) struct Tables {
    /// Each constant, by the function that gives it and its type.
    named: FxHashMap<(usize, TypeId), Val<()>>,
    /// By the address of their items.
    known: FxHashMap<*const Part, Table>,
}

struct Table {
    /// Keeps its address taken.
    items: Rc<[Part]>,
    numbers: usize,
    /// The table that it was cut from, and where it starts there.
    origin: Option<(Tree, usize)>,
    /// What has been cut from it, by range.
    cuts: FxHashMap<(usize, usize), Tree>,
    /// The pointer to it, once it is in memory.
    start: Option<Tree>,
}

fn is_constant(tree: &Tree) -> bool {
    match tree {
        Tree::Fixed(number) => number.known().is_some(),
        Tree::Group(parts) => parts.iter().all(|it| is_constant(&it.tree)),
        _ => false,
    }
}

impl Tables {
    /// The record of `array`, if it holds constants alone, and at least one.
    fn find(&mut self, array: &Tree) -> Option<&mut Table> {
        let Tree::Group(items) = array else {
            return None;
        };
        match self.known.entry(items.as_ptr()) {
            Entry::Occupied(known) => Some(known.into_mut()),
            Entry::Vacant(room) => {
                let numbers = is_constant(array)
                    .then(|| array.numbers().len())
                    .filter(|&it| it > 0)?;
                let (items, (origin, cuts, start)) = (items.clone(), Default::default());
                Some(room.insert(Table {
                    items,
                    numbers,
                    origin,
                    cuts,
                    start,
                }))
            }
        }
    }

    /// Whether `value` is known to be a table.
    pub fn has(&self, value: &Tree) -> bool {
        matches!(value, Tree::Group(items) if self.known.contains_key(&items.as_ptr()))
    }

    /// Whether a run-time index into `array` should be a load.
    pub fn is_large(&mut self, array: &Tree) -> bool {
        self.find(array)
            .is_some_and(|it| it.numbers > MOST_SELECTED)
    }

    /// The items `from..to` of an array in registers. Those of a table share its memory.
    pub fn cut(&mut self, array: &Tree, from: usize, to: usize) -> Tree {
        let cut = || Tree::sequence(items(array).take(to).skip(from));
        let Some(table) = self.find(array) else {
            return cut();
        };
        let cut = table.cuts.entry((from, to)).or_insert_with(cut).clone();
        if let Some(part) = self.find(&cut) {
            part.origin = Some((array.clone(), from));
        }
        cut
    }
}

impl Tracer {
    /// The pointer to `array` in constant memory, if it is a table.
    pub(super) fn table_start(&mut self, array: &Tree) -> Option<Tree> {
        let table = self.tables.find(array)?;
        if let Some((whole, from)) = table.origin.clone() {
            let start = self.table_start(&whole)?;
            return Some(self.offset(&start, from.into()));
        }
        if table.start.is_none() {
            let shape = Shape::packed(&table.items[0].tree);
            let (places, mut bytes) = (shape.numbers(), vec![0; table.items.len() * shape.size]);
            for (item, bytes) in table.items.iter().zip(bytes.chunks_mut(shape.size)) {
                for (number, &(offset, ty)) in item.tree.numbers().iter().zip(&places) {
                    let bits = number.known().unwrap_or(0).to_le_bytes();
                    bytes[offset..][..ty.bytes()].copy_from_slice(&bits[..ty.bytes()]);
                }
            }
            let Some(address) = self.builder.table(&bytes, shape.align) else {
                let needed = self.builder.program().tables.len() + bytes.len();
                self.refuse(format!(
                    "its constant tables take {needed} bytes, which is over the limit of {TABLE_BYTES}: upload this one to a buffer"
                ));
                return None;
            };
            table.start = Some(Tree::pointer(address, shape.into()));
        }
        table.start.clone()
    }

    /// Makes the slices in values of one type alike where it can, so that one can be chosen at run time.
    pub(super) fn make_alike(&mut self, values: &mut [&mut Tree]) {
        if values.iter().all(|it| it.is_like(values[0])) {
            return;
        }
        for value in &mut *values {
            **value =
                value.map(&mut |leaf| self.constant_slice(leaf).unwrap_or_else(|| leaf.clone()));
        }
        let model = (values.iter()).fold(values[0].clone(), |model, it| {
            model.with_empty_slices_like(it)
        });
        for value in values {
            **value = value.with_empty_slices_like(&model);
        }
    }

    /// `reference` as a slice of constant memory, if it is a slice of constants.
    fn constant_slice(&mut self, reference: &Tree) -> Option<Tree> {
        let Tree::Reference(array) = reference else {
            return None;
        };
        // The parts of an array or a tuple have a layout, and those of an `Option` a name.
        let is_item = |it: &Part| it.size == 0 && matches!(it.name, Name::Position(_));
        let start = array
            .parts()
            .iter()
            .all(is_item)
            .then(|| self.table_start(array))??;
        Some(Tree::slice(start, array.parts().len().into()))
    }
}

/// The constant that `make` gives, which may be a large table.
pub fn named<T: Traced>(make: fn() -> T) -> Val<T> {
    remember((make as usize, typeid::of::<T>()), &|| {
        constant(make()).erase()
    })
    .retype()
}

fn remember(key: (usize, TypeId), make: &dyn Fn() -> Val<()>) -> Val<()> {
    with(|tracer| tracer.tables.named.get(&key).copied()).unwrap_or_else(|| {
        let value = make();
        with(|tracer| {
            tracer.tables.named.insert(key, value);
            tracer.tables.find(&tracer.tree(value));
        });
        value
    })
}
