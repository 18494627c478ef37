//! Random functions that compile and end.

use crate::{
    forms::{self, Group},
    tree::{Node, Piece},
    types::*,
};
use fastrand::Rng;

/// How many forms a function has, at most, and how deep they nest.
const FORMS: usize = 40;
const DEPTH: usize = 5;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub mutable: bool,
}

/// What a `break` can leave.
#[derive(Clone)]
pub struct Target {
    pub label: String,
    pub gives: Option<Ty>,
    pub loops: bool,
    /// Not yet in a loop's header, where a `break` with no label is also refused.
    pub entered: bool,
}

pub struct Generator {
    pub rng: Rng,
    /// Most numbers in a function are of a few types, so that its variables get used.
    palette: Vec<&'static str>,
    pub variables: Vec<Variable>,
    pub targets: Vec<Target>,
    /// The variables before this one must not change here, nor may `seen` unless it is `None`.
    pub frozen: Option<usize>,
    forms_left: usize,
    depth: usize,
    numbers: usize,
}

/// The body of a function of the inputs `x`, `y` and `z`, which notes what it computes in `seen`.
pub fn function(rng: &mut Rng) -> Node {
    let numbers = [&UNSIGNED[..], &SIGNED, &FLOATS, &FLOATS, &HALVES].concat();
    let mut generator = Generator {
        palette: (0..3)
            .map(|_| numbers[rng.usize(..numbers.len())])
            .collect(),
        rng: rng.fork(),
        variables: Vec::new(),
        targets: Vec::new(),
        frozen: None,
        forms_left: FORMS,
        depth: 0,
        numbers: 0,
    };
    let mut pieces = vec![generator.fill("let $!P = $P; $(", None, None)];
    while generator.forms_left > 0 {
        pieces.push(generator.statement());
    }
    pieces.extend(generator.observations(0));
    Node {
        pieces: pieces.into_iter().map(Piece::Node).collect(),
        ..Node::default()
    }
}

pub fn text(text: impl Into<String>) -> Piece {
    Piece::Text(text.into())
}

impl Generator {
    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())].clone()
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    pub fn plain_type(&mut self, among: &[&[&'static str]]) -> Ty {
        let mut names = among.concat();
        if names.iter().any(|it| self.palette.contains(it)) && !self.one_in(5) {
            names.retain(|it| self.palette.contains(it));
        }
        Ty::Plain(self.pick(&names))
    }

    pub fn primitive_type(&mut self) -> Ty {
        match self.one_in(8) {
            true => Ty::Plain("bool"),
            false => self.plain_type(&[&UNSIGNED, &SIGNED, &FLOATS, &HALVES]),
        }
    }

    pub fn any_type(&mut self) -> Ty {
        let ty = match self.rng.u32(..20) {
            0 | 1 => Ty::Option(self.any_type().into()),
            2..5 => Ty::Array(self.any_type().into(), self.rng.usize(1..5)),
            5 => Ty::Tuple([self.any_type(), self.any_type()].into()),
            6 => Ty::Pair([self.any_type(), self.any_type()].into()),
            7 => Ty::Plain("Ordering"),
            _ => self.primitive_type(),
        };
        if ty.size() > 6 { self.any_type() } else { ty }
    }

    fn expand(&mut self, groups: &[Group], ty: Option<Ty>, place: Option<Vec<Piece>>) -> Node {
        let weighted = groups
            .iter()
            .flat_map(|&(weight, forms)| vec![forms; weight as usize]);
        let forms = self.pick(&weighted.collect::<Vec<_>>());
        let form = self.pick(forms);
        self.forms_left = self.forms_left.saturating_sub(1);
        self.depth += 1;
        let node = self.fill(form, ty, place);
        self.depth -= 1;
        node
    }

    fn is_spent(&self) -> bool {
        self.forms_left == 0 || self.depth >= DEPTH
    }

    pub fn expression(&mut self, ty: &Ty) -> Node {
        let pieces = if self.is_spent() || self.rng.usize(..DEPTH) < self.depth {
            self.leaf(ty)
        } else {
            let node = self.expand(&forms::expressions(ty), Some(ty.clone()), None);
            [vec![text("(")], node.pieces, vec![text(")")]].concat()
        };
        Node {
            ty: Some(ty.clone()),
            pieces,
            needed: false,
        }
    }

    fn leaf(&mut self, ty: &Ty) -> Vec<Piece> {
        if !self.one_in(4) {
            for _ in 0..6 {
                match self.place(false) {
                    Some((place, found)) if found == *ty => return place,
                    _ => {}
                }
            }
        }
        match ty {
            Ty::Plain(_) if self.one_in(5) => vec![text(self.literal(ty))],
            Ty::Plain(name) => vec![text(format!(
                "{}.{}",
                self.pick(&["x", "x", "y", "y", "z"]),
                name.to_lowercase()
            ))],
            Ty::Option(part) if self.one_in(8) => vec![text(format!("None::<{part}>"))],
            Ty::Option(_) if !self.one_in(4) => {
                self.fill("$b.then_some($E)", Some(ty.clone()), None).pieces
            }
            _ => self.aggregate(ty, |this, part| vec![Piece::Node(this.expression(part))]),
        }
    }

    /// An expression or a pattern of a type that has parts.
    fn aggregate(
        &mut self,
        ty: &Ty,
        mut part: impl FnMut(&mut Self, &Ty) -> Vec<Piece>,
    ) -> Vec<Piece> {
        let between = match ty {
            Ty::Array(_, len) => [vec!["["], vec![", "; len - 1], vec!["]"]].concat(),
            Ty::Tuple(_) => vec!["(", ", ", ")"],
            Ty::Pair(_) => vec!["(Pair { left: ", ", right: ", " })"],
            _ => vec!["Some(", ")"],
        };
        let mut pieces = vec![text(between[0])];
        for (after, ty) in between[1..].iter().zip(ty.parts().iter().cycle()) {
            pieces.extend(part(self, ty));
            pieces.push(text(*after));
        }
        pieces
    }

    pub fn literal(&mut self, ty: &Ty) -> String {
        let Ty::Plain(name) = ty else {
            let pieces = self.aggregate(ty, |this, part| vec![text(this.literal(part))]);
            return Node {
                pieces,
                ..Node::default()
            }
            .to_string();
        };
        match self.pick(&literals(name)) {
            negative if negative.starts_with('-') => format!("({negative})"),
            literal => literal,
        }
    }

    /// A pattern, whose names go to `bound`.
    pub fn pattern(&mut self, ty: &Ty, bound: &mut Vec<Variable>) -> Vec<Piece> {
        let Ty::Plain(name) = ty else {
            return match ty {
                Ty::Option(_) if self.one_in(4) => vec![text("None")],
                Ty::Array(part, _) if self.rng.bool() => {
                    let [before, after] = self.pick(&[["[", ", ..]"], ["[.., ", "]"]]);
                    [
                        vec![text(before)],
                        self.pattern(part, bound),
                        vec![text(after)],
                    ]
                    .concat()
                }
                _ => self.aggregate(ty, |this, part| this.pattern(part, bound)),
            };
        };
        if ty.is(&HALVES) || self.one_in(4) {
            return vec![self.bind(ty, false, bound)];
        }
        let all = literals(name);
        let low = self.rng.usize(..all.len() - 1);
        let (low, high) = (&all[low], &all[self.rng.usize(low + 1..all.len())]);
        let tests = match ty {
            _ if ty.is(&FLOATS) => ["0.0", "(..1.0)", "-1.5..=3.0", "(0.5 | 2.5..)"]
                .map(String::from)
                .to_vec(),
            _ if ty.is_integer() => vec![
                format!("{low}..{high}"),
                format!("(..={low})"),
                format!("(0 | 1 | {high}..)"),
            ],
            _ => vec![low.clone(), high.clone()],
        };
        let test = text(self.pick(&tests));
        match self.one_in(3) {
            true => vec![self.bind(ty, false, bound), text(" @ "), test],
            false => vec![test],
        }
    }

    pub fn bind(&mut self, ty: &Ty, mutable: bool, bound: &mut Vec<Variable>) -> Piece {
        let (name, ty) = (format!("v{}", self.number()), ty.clone());
        bound.push(Variable {
            name: name.clone(),
            ty,
            mutable,
        });
        Piece::Name(name)
    }

    /// A variable or a part of one.
    fn place(&mut self, to_change: bool) -> Option<(Vec<Piece>, Ty)> {
        let first = if to_change {
            self.frozen.unwrap_or(0)
        } else {
            0
        };
        let usable = self.variables[first..]
            .iter()
            .filter(|it| it.mutable || !to_change);
        let Variable { name, mut ty, .. } = self.rng.choice(usable.collect::<Vec<_>>())?.clone();
        let mut pieces = vec![text(name)];
        while !self.one_in(3) {
            let mut at = self.rng.usize(..2);
            match ty {
                Ty::Tuple(_) => pieces.push(text([".0", ".1"][at])),
                Ty::Pair(_) => pieces.push(text([".left", ".right"][at])),
                Ty::Array(_, len) if to_change => {
                    pieces.extend([vec![text("[")], self.index(len), vec![text("]")]].concat());
                    at = 0;
                }
                Ty::Array(_, len) => {
                    pieces.push(text(format!("[{}]", self.rng.usize(..len))));
                    at = 0;
                }
                _ => break,
            }
            ty = ty.parts()[at].clone();
        }
        Some((pieces, ty))
    }

    pub fn index(&mut self, len: usize) -> Vec<Piece> {
        let form = match self.rng.u32(..12) {
            0 => format!("$*z % {}", len + 1),
            1..5 => self.rng.usize(..len).to_string(),
            _ => format!("$*I as usize % {len}"),
        };
        self.fill(&form, None, None).pieces
    }

    fn statement(&mut self) -> Node {
        let mut node = match self.rng.u32(..10) {
            0..4 if let Some((place, ty)) = self.place(true) => {
                self.expand(&forms::changes(&ty), Some(ty), Some(place))
            }
            choice if (choice == 4 || self.is_spent()) && self.frozen.is_none() => {
                self.fill(forms::OBSERVATION, None, None)
            }
            _ if self.is_spent() => return Node::default(),
            _ => self.expand(forms::STATEMENTS, None, None),
        };
        node.ty = None;
        node.pieces
            .insert(0, text(format!("\n{}", "    ".repeat(self.depth + 1))));
        node
    }

    pub fn statements(&mut self, first_variable: usize) -> Vec<Piece> {
        let mut all = Vec::from_iter((0..self.rng.usize(1..4)).map(|_| self.statement()));
        all.extend(self.observations(first_variable));
        all.into_iter().map(Piece::Node).collect()
    }

    /// Notes the variables from `first` on, so that they are not dead code.
    fn observations(&self, first: usize) -> Vec<Node> {
        let variables = self.variables[first..]
            .iter()
            .filter(|_| self.frozen.is_none());
        let note = |it: &Variable| Node {
            pieces: vec![text(format!(" note({}, seen);", it.name))],
            ..Node::default()
        };
        variables.map(note).collect()
    }

    pub fn jump(&mut self) -> Vec<Piece> {
        let at = self.rng.usize(..=self.targets.len() * 3) / 3;
        let Some(target) = self.targets.get(at).filter(|it| it.entered).cloned() else {
            let leave = if self.one_in(12) {
                "panic!();"
            } else {
                "return Some($w);"
            };
            return self.fill(leave, None, None).pieces;
        };
        let is_innermost = at + 1 == self.targets.len() && target.loops;
        let label = match is_innermost && self.rng.bool() {
            true => String::new(),
            false => format!(" '{}", target.label),
        };
        match target.gives {
            _ if target.loops && self.rng.bool() => vec![text(format!("continue{label};"))],
            Some(ty) => {
                self.fill(&format!("break{label} $T;"), Some(ty), None)
                    .pieces
            }
            None => vec![text(format!("break{label};"))],
        }
    }
}
