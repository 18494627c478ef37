//! Fills the holes of a form. `forms` says what each means.

use crate::{
    generator::{Generator, Target, text},
    tree::{Node, Piece},
    types::*,
};
use std::collections::HashMap;

/// What a form's letters stand for, each chosen when it is first met.
struct Letters {
    types: HashMap<char, Ty>,
    len: usize,
}

impl Generator {
    fn letter(&mut self, letters: &mut Letters, letter: char) -> Ty {
        if let Some(ty) = letters.types.get(&letter) {
            return ty.clone();
        }
        let len = letters.len;
        let mut of = |letter| self.letter(letters, letter);
        let ty = match letter {
            'E' => of('T').parts()[0].clone(),
            'F' => of('T').parts()[1].clone(),
            'U' => of('T').relative(UNSIGNED),
            'S' => of('T').relative(SIGNED),
            'O' => Ty::Option(of('T').into()),
            'V' => Ty::Array(of('T').into(), len),
            'C' => Ty::Tuple([of('T'), of('A')].into()),
            'D' => Ty::Pair([of('A'), of('T')].into()),
            'Q' => Ty::Option(of('A').into()),
            'W' => Ty::Array(of('A').into(), len),
            'A' => self.any_type(),
            'P' => self.primitive_type(),
            'N' => self.plain_type(&[&UNSIGNED, &SIGNED, &FLOATS]),
            'I' => self.plain_type(&[&UNSIGNED, &SIGNED]),
            'J' => self.plain_type(&[&SIGNED]),
            'R' => self.plain_type(&[&FLOATS]),
            'H' => self.plain_type(&[&HALVES]),
            _ => {
                let names = ["bool", "u8", "u32", "usize", "f32", "f64", "Ordering"];
                Ty::Plain(names["bywzfdo".find(letter).expect("a known letter")])
            }
        };
        letters.types.insert(letter, ty.clone());
        ty
    }

    fn choose_words(&mut self, form: &str) -> String {
        let Some((before, rest)) = form.split_once("$[") else {
            return form.into();
        };
        let (words, after) = rest.split_once(']').expect("a choice ends");
        let word = self.pick(&Vec::from_iter(words.split(' ')));
        format!("{before}{word}{}", self.choose_words(after))
    }

    pub fn fill(&mut self, form: &str, ty: Option<Ty>, place: Option<Vec<Piece>>) -> Node {
        let len = match ty {
            Some(Ty::Array(_, len)) => len,
            _ => self.rng.usize(1..5),
        };
        let types = ty.iter().map(|ty| ('T', ty.clone())).collect();
        let (letters, own_number) = (&mut Letters { types, len }, self.number());
        let (outer_variables, outer_targets) = (self.variables.len(), self.targets.len());
        let (mut pieces, mut bound) = (Vec::new(), Vec::new());

        let form = self.choose_words(form);
        let mut rest = form.chars();
        while let Some((before, after)) = rest.as_str().split_once('$') {
            pieces.push(text(before));
            rest = after.chars();
            let hole = rest.next().expect("a hole has a kind");
            let mut named = || self.letter(letters, rest.next().expect("this hole has a letter"));
            match (hole, "*#'?+!".contains(hole).then(&mut named)) {
                ('*', Some(ty)) => {
                    let outer = self.frozen.replace(self.variables.len());
                    pieces.push(Piece::Node(self.expression(&ty)));
                    self.frozen = outer;
                }
                ('#', Some(ty)) => pieces.push(text(ty.to_string())),
                ('\'', Some(ty)) => pieces.push(text(self.literal(&ty))),
                ('?', Some(ty)) => pieces.extend(self.pattern(&ty, &mut bound)),
                ('+', Some(ty)) => pieces.push(self.bind(&ty, false, &mut bound)),
                ('!', Some(ty)) => pieces.extend([text("mut "), self.bind(&ty, true, &mut bound)]),
                (':', _) => {
                    let (kind, label) = (rest.next(), format!("l{own_number}"));
                    pieces.extend([text("'"), Piece::Name(label.clone())]);
                    self.targets.push(Target {
                        label,
                        gives: ty.clone().filter(|_| kind != Some('_')),
                        loops: kind != Some('L'),
                        entered: false,
                    });
                }
                ('(', _) => {
                    self.variables.append(&mut bound);
                    if let Some(target) = self.targets.get_mut(outer_targets) {
                        target.entered = true;
                    }
                }
                (')', _) => {
                    self.variables.truncate(outer_variables);
                    self.targets.truncate(outer_targets);
                }
                (';', _) => pieces.extend(self.statements(outer_variables)),
                ('^', _) => pieces.extend(self.jump()),
                ('@', _) => pieces.extend(place.clone().expect("this form has a place")),
                ('$', _) => pieces.push(text(own_number.to_string())),
                ('=', _) => pieces.push(text(len.to_string())),
                ('%', _) => pieces.extend(self.index(len)),
                (letter, _) => {
                    let ty = self.letter(letters, letter);
                    pieces.push(Piece::Node(self.expression(&ty)));
                }
            }
        }
        pieces.push(text(rest.as_str()));
        Node {
            ty,
            pieces,
            needed: false,
        }
    }
}
