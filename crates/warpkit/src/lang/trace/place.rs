//! Reading, writing and indexing places.

use super::*;
use std::rc::Rc;

pub(super) const RUN_TIME_REFERENCE: &str =
    "a reference to a local, or a slice of another kind of memory, cannot be chosen at run time";
const OUT_OF_BOUNDS: &str = "index out of bounds";

impl Tracer {
    /// A snapshot, which later writes to the place do not change.
    pub fn read(&mut self, place: &Tree) -> Tree {
        if self.tables.has(place) {
            return place.clone();
        }
        place.map(&mut |leaf| match leaf {
            Tree::Variable(variable) => self.read_variable(*variable).into(),
            Tree::Memory(address, shape) => self.load(*address, shape),
            Tree::Choice(index, places) => {
                let mut chosen = self.read(&places[0]);
                for (at, place) in places.iter().enumerate().skip(1) {
                    let hit = self.compute(Op::Eq, Ty::Bool, &[*index, at.into()]);
                    let value = self.read(place);
                    chosen = self.select(hit, &value, &chosen);
                }
                chosen
            }
            _ => leaf.clone(),
        })
    }

    /// The number that `place` holds, behind any references.
    pub fn number(&mut self, place: &Tree) -> Operand {
        match self.read(place.peel()) {
            Tree::Fixed(number) => number,
            _ => {
                self.refuse("expected a number");
                0usize.into()
            }
        }
    }

    fn read_variable(&mut self, variable: usize) -> Operand {
        self.known.get(variable).unwrap_or_else(|| {
            let register = self.variables[variable];
            let snapshot = self.builder.register(register.ty);
            self.builder.assign(snapshot, register.into(), self.line);
            self.known.set(variable, snapshot.into());
            snapshot.into()
        })
    }

    fn write_variable(&mut self, variable: usize, value: Operand) {
        self.builder
            .assign(self.variables[variable], value, self.line);
        self.known.set(variable, value);
        self.flow.note_write(variable);
    }

    /// A place that can be written: `value` itself if it is one.
    pub fn variable(&mut self, value: &Tree) -> Tree {
        value.map(&mut |leaf| match *leaf {
            Tree::Fixed(number) => {
                self.variables.push(self.builder.register(number.ty()));
                self.write_variable(self.variables.len() - 1, number);
                Tree::Variable(self.variables.len() - 1)
            }
            _ => leaf.clone(),
        })
    }

    pub fn write(&mut self, place: &Tree, value: &Tree) {
        match (place, value) {
            (Tree::Memory(address, shape), _) => self.store(*address, shape, value),
            (Tree::Choice(index, places), _) => {
                for (at, place) in places.iter().enumerate() {
                    let hit = self.compute(Op::Eq, Ty::Bool, &[*index, at.into()]);
                    let old = self.read(place);
                    let new = self.select(hit, value, &old);
                    self.write(place, &new);
                }
            }
            (Tree::Variable(variable), Tree::Fixed(number))
                if self.variables[*variable].ty == number.ty() =>
            {
                self.write_variable(*variable, *number);
            }
            (Tree::Pointer(place, _), Tree::Pointer(value, _)) => self.write(place, value),
            (Tree::Group(places), Tree::Group(values)) if places.len() == values.len() => {
                for (place, value) in places.iter().zip(values.iter()) {
                    self.write(&place.tree, &value.tree);
                }
            }
            _ if place == value => {}
            _ => self.refuse(RUN_TIME_REFERENCE),
        }
    }

    /// `yes` if `test` holds, or else `no`, with no branch.
    pub fn select(&mut self, test: Operand, yes: &Tree, no: &Tree) -> Tree {
        if let Some(holds) = test.known() {
            return if holds != 0 { yes.clone() } else { no.clone() };
        }
        let (yes, no) = (&mut yes.clone(), &mut no.clone());
        self.make_alike(&mut [yes, no]);
        if !yes.is_like(no) {
            self.refuse(RUN_TIME_REFERENCE);
            return yes.clone();
        }
        let pairs = yes.numbers().into_iter().zip(no.numbers());
        yes.with_numbers(
            pairs.map(|(yes, no)| self.compute(Op::Select, yes.ty(), &[yes, no, test])),
        )
    }

    /// The pointer to the first item of an array or slice, unless it lies in registers.
    fn start(&mut self, sequence: &Tree) -> Option<Tree> {
        let first = sequence.parts().first()?;
        match sequence {
            _ if sequence.is_slice() => Some(self.read(&sequence.field(Name::Start))),
            Tree::Memory(address, shape) => {
                let ty = address.base.ty();
                let offset = Operand::of(ty, address.offset.into());
                let start = self.compute(Op::Add, ty, &[address.base, offset]);
                Some(Tree::pointer(start, shape.part(first)))
            }
            _ => None,
        }
    }

    /// The length of an array or slice.
    pub fn len(&mut self, sequence: &Tree) -> Operand {
        match sequence.peel().parts() {
            [first, _] if first.name == Name::Start => self.number(&sequence.field(Name::Len)),
            items => items.len().into(),
        }
    }

    /// The place `sequence[index]`, or `None` if this code cannot be reached.
    pub fn index(&mut self, sequence: &Tree, index: Operand) -> Option<Tree> {
        let (sequence, len) = (sequence.peel(), self.len(sequence));
        let inside = match len.known() {
            Some(0) => false.into(),
            _ => self.compute(Op::Lt, Ty::Bool, &[index, len]),
        };
        self.check(inside, OUT_OF_BOUNDS);
        self.item(sequence, index)
    }

    /// The place `sequence[index]` with no check, or `None` if it is certain that there is none.
    pub fn item(&mut self, sequence: &Tree, index: Operand) -> Option<Tree> {
        let sequence = sequence.peel();
        let start = match index.known() {
            None if self.live() && self.tables.is_large(sequence) => self.table_start(sequence),
            _ => self.start(sequence),
        };
        match (start, index.known()) {
            _ if !self.live() => None,
            (Some(start), _) => Some(self.pointee(&start, index)),
            (None, Some(at)) => (at < sequence.parts().len() as u64)
                .then(|| sequence.field(Name::Position(at as u32))),
            (None, None) if sequence.parts().is_empty() => None,
            (None, None) => Some(Tree::Choice(index, items(sequence).collect())),
        }
    }

    /// The place `whole.name`.
    pub fn field(&mut self, whole: &Tree, name: Name) -> Tree {
        if !whole.peel().parts().iter().any(|it| it.name == name) {
            self.refuse("a field or method cannot be reached through `Deref`");
        }
        whole.field(name)
    }

    /// The slice `&sequence[from..to]`.
    pub fn sub_slice(&mut self, sequence: &Tree, from: Operand, to: Operand) -> Tree {
        let (sequence, len) = (sequence.peel(), self.len(sequence));
        for [low, high] in [[from, to], [to, len]] {
            if low != high && low.known() != Some(0) {
                let ordered = self.compute(Op::Le, Ty::Bool, &[low, high]);
                self.check(ordered, "range out of bounds");
            }
        }
        self.items_between(sequence, from, to)
    }

    /// The slice `&sequence[from..to]`, with no check.
    pub fn items_between(&mut self, sequence: &Tree, from: Operand, to: Operand) -> Tree {
        let (sequence, at_run_time) = (sequence.peel(), from.known().and(to.known()).is_none());
        let in_table = (at_run_time && self.live()).then(|| self.table_start(sequence));
        if let Some(start) = in_table.flatten().or_else(|| self.start(sequence)) {
            let (start, len) = (
                self.offset(&start, from),
                self.compute(Op::Sub, Ty::U64, &[to, from]),
            );
            return Tree::slice(start, len);
        }
        let [from, to] = [from, to].map(|it| self.require_constant(it, "a range into registers"));
        self.tables.cut(sequence, from, to).reference()
    }

    /// Whether a run-time index into this array or slice costs a comparison with each position.
    pub fn is_in_registers(&mut self, sequence: &Tree) -> bool {
        let sequence = sequence.peel();
        !(sequence.is_slice()
            || matches!(sequence, Tree::Memory(..))
            || self.tables.is_large(sequence))
    }

    /// The address and target of a pointer.
    pub fn open(&mut self, pointer: &Tree) -> (Operand, Rc<Shape>) {
        match self.read(pointer.peel()) {
            Tree::Pointer(address, shape) => (self.number(&address), shape),
            tree => {
                self.refuse("expected memory, not registers");
                (
                    0usize.into(),
                    Rc::new(Shape {
                        tree,
                        size: 0,
                        align: 1,
                    }),
                )
            }
        }
    }

    /// `pointer`, moved on by `items`. Shared addresses have 32 bits, and so has their arithmetic.
    pub fn offset(&mut self, pointer: &Tree, items: Operand) -> Tree {
        let (address, shape) = self.open(pointer);
        Tree::pointer(
            self.builder.address(address, items, shape.size, self.line),
            shape,
        )
    }

    /// The place `index` items after `pointer`.
    pub fn pointee(&mut self, pointer: &Tree, index: Operand) -> Tree {
        let pointer = self.offset(pointer, index);
        let (address, shape) = self.open(&pointer);
        Tree::Memory(address.into(), shape)
    }
}

/// The places of an array in registers.
pub(crate) fn items(sequence: &Tree) -> impl Iterator<Item = Tree> {
    (0..sequence.peel().parts().len() as u32).map(|at| sequence.field(Name::Position(at)))
}
