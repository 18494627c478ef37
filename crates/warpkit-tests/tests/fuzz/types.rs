//! The types of generated code, and their literals.

use crate::edges::Edges;
use std::fmt;
use warpkit::{bf16, f16};

pub const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
pub const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
pub const FLOATS: [&str; 2] = ["f32", "f64"];
pub const HALVES: [&str; 2] = ["f16", "bf16"];

#[derive(Clone, PartialEq)]
pub enum Ty {
    /// A number, `bool` or `Ordering`.
    Plain(&'static str),
    Option(Box<Ty>),
    Array(Box<Ty>, usize),
    Tuple(Box<[Ty; 2]>),
    /// The harness's struct.
    Pair(Box<[Ty; 2]>),
}

impl Ty {
    pub fn is(&self, names: &[&str]) -> bool {
        matches!(self, Ty::Plain(name) if names.contains(name))
    }

    pub fn is_integer(&self) -> bool {
        self.is(&UNSIGNED) || self.is(&SIGNED)
    }

    /// The integer of the same width among `relatives`.
    pub fn relative(&self, relatives: [&'static str; 6]) -> Ty {
        let width = self.to_string();
        let width = width.trim_start_matches(['u', 'i', 'b', 'f']);
        let relative = relatives.into_iter().find(|it| it[1..] == *width);
        Ty::Plain(relative.expect("it is a number"))
    }

    pub fn parts(&self) -> &[Ty] {
        match self {
            Ty::Plain(_) => &[],
            Ty::Option(part) | Ty::Array(part, _) => std::slice::from_ref(part),
            Ty::Tuple(parts) | Ty::Pair(parts) => &parts[..],
        }
    }

    /// How many plain values it holds.
    pub fn size(&self) -> usize {
        match self {
            Ty::Plain(_) => 1,
            Ty::Option(part) => 1 + part.size(),
            Ty::Array(part, len) => len * part.size(),
            _ => self.parts().iter().map(Ty::size).sum(),
        }
    }

    /// What a failing function is shrunk towards.
    pub fn simplest(&self) -> String {
        let part = |at: usize| self.parts()[at].simplest();
        match self {
            Ty::Plain("bool") => "true".into(),
            Ty::Plain("Ordering") => "Ordering::Less".into(),
            _ if self.is(&HALVES) => format!("{self}::ONE"),
            Ty::Plain(name) => format!("1{name}"),
            Ty::Option(_) => format!("Some({})", part(0)),
            Ty::Array(_, len) => format!("[{}; {len}]", part(0)),
            Ty::Tuple(_) => format!("({}, {})", part(0), part(1)),
            Ty::Pair(_) => format!("(Pair {{ left: {}, right: {} }})", part(0), part(1)),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Plain(name) => f.write_str(name),
            Ty::Option(part) => write!(f, "Option<{part}>"),
            Ty::Array(part, len) => write!(f, "[{part}; {len}]"),
            Ty::Tuple(parts) => write!(f, "({}, {})", parts[0], parts[1]),
            Ty::Pair(parts) => write!(f, "Pair<{}, {}>", parts[0], parts[1]),
        }
    }
}

/// The edge values of a plain type. Those of an integer are in ascending order.
pub fn literals(name: &str) -> Vec<String> {
    macro_rules! spelled {
        ($($ty:ident)*, $it:ident => $text:expr) => {$(
            if name == stringify!($ty) {
                return $ty::edges().into_iter().map(|$it| $text).collect();
            }
        )*};
    }
    spelled!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize, it => format!("{it}{name}"));
    spelled!(f16 bf16, it => format!("{name}::from_bits({:#x})", it.to_bits()));
    spelled!(f32 f64, it => match it.is_finite() {
        true => format!("{it:?}{name}"),
        false => format!("{name}::from_bits({:#x})", it.to_bits()),
    });
    match name {
        "bool" => vec!["false".into(), "true".into()],
        _ => Vec::from(["Less", "Equal", "Greater"].map(|it| format!("Ordering::{it}"))),
    }
}
