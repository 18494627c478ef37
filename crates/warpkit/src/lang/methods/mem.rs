//! Functions of `std::mem`.

use crate::{device, lang::Traced};

pub enum Mem {}

#[device(twins_only)]
impl Mem {
    pub fn replace<T: Traced>(place: &mut T, value: T) -> T {
        let old = *place;
        *place = value;
        old
    }
    pub fn swap<T: Traced>(a: &mut T, b: &mut T) {
        *b = Self::replace(a, *b);
    }
}
