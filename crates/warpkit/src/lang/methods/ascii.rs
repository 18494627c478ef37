//! Methods of bytes as ASCII.

use crate::{device, lang::trace::Primitive};

/// The bit in which a letter's two cases differ.
const LOWER: u8 = 0x20;

#[device(twins_only)]
pub trait Ascii: Primitive {
    fn is_ascii(&self) -> bool {
        (*self as u8) < 0x80
    }
    fn is_ascii_digit(&self) -> bool {
        *self as u8 - b'0' < 10
    }
    fn is_ascii_uppercase(&self) -> bool {
        *self as u8 - b'A' < 26
    }
    fn is_ascii_lowercase(&self) -> bool {
        *self as u8 - b'a' < 26
    }
    fn is_ascii_alphabetic(&self) -> bool {
        (*self as u8 | LOWER) - b'a' < 26
    }
    fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() | self.is_ascii_digit()
    }
    fn is_ascii_hexdigit(&self) -> bool {
        self.is_ascii_digit() | ((*self as u8 | LOWER) - b'a' < 6)
    }
    fn is_ascii_graphic(&self) -> bool {
        *self as u8 - b'!' <= b'~' - b'!'
    }
    fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
    }
    fn is_ascii_whitespace(&self) -> bool {
        matches!(*self as u8, b' ' | b'\t' | b'\n' | b'\x0c' | b'\r')
    }
    fn is_ascii_control(&self) -> bool {
        matches!(*self as u8, 0..0x20 | 0x7f)
    }
    fn to_ascii_lowercase(&self) -> u8 {
        *self as u8 | self.is_ascii_uppercase() as u8 * LOWER
    }
    fn to_ascii_uppercase(&self) -> u8 {
        *self as u8 ^ self.is_ascii_lowercase() as u8 * LOWER
    }
    fn eq_ignore_ascii_case(&self, other: &Self) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
}
impl Ascii for u8 {}
