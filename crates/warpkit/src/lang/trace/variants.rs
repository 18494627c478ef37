//! An enum's discriminant, in a register or in memory.

use super::*;

/// The variants of a field-less enum.
#[derive(Debug, PartialEq)]
pub struct Variants {
    discriminants: &'static [i128],
    pub(crate) names: &'static [&'static str],
    /// The position of the variant that any other bits stand for: that of zero, or else the first.
    pub(crate) fallback: usize,
    bytes: usize,
    ty: Ty,
}

impl Variants {
    /// Those of `all`. It does not compile unless each lies in memory as its discriminant, which
    /// Rust promises only for an explicit `repr`.
    pub const fn new<E>(
        all: &[E],
        discriminants: &'static [i128],
        names: &'static [&'static str],
    ) -> Self {
        let bytes = size_of::<E>();
        let (mut at, mut fallback, mut signed) = (0, 0, false);
        while at < all.len() {
            let mut stored = 0u64;
            // SAFETY: the derive lets only enums of at most 8 bytes through, which have no padding.
            unsafe {
                (&raw mut stored)
                    .cast::<u8>()
                    .copy_from((&raw const all[at]).cast(), bytes)
            };
            assert!(
                stored as i128 == discriminants[at] & ((1 << (8 * bytes)) - 1),
                "this enum needs an integer `repr` to be a `Value`"
            );
            signed |= discriminants[at] < 0;
            if discriminants[at] == 0 {
                fallback = at;
            }
            at += 1;
        }
        let ty = match (signed, bytes) {
            (false, 0) => Ty::U64,
            (false, _) => Ty::unsigned(bytes),
            (true, 1) => Ty::I8,
            (true, 2) => Ty::I16,
            (true, 4) => Ty::I32,
            (true, _) => Ty::I64,
        };
        Self {
            discriminants,
            names,
            fallback,
            bytes,
            ty,
        }
    }

    /// Whether bytes that are all zero make a variant.
    pub(crate) const fn can_be_zero(&self) -> bool {
        self.bytes == 0 || self.discriminants[self.fallback] == 0
    }

    #[inline]
    pub(crate) fn bits(&self, discriminant: i128) -> u64 {
        discriminant as u64 & self.ty.mask()
    }

    /// The position of the variant that `bits` stand for.
    pub(crate) fn position(&self, bits: u64) -> usize {
        let bits = bits & self.ty.mask();
        let is_it = |it: &i128| self.bits(*it) == bits;
        match self.discriminants.get(bits as usize) {
            Some(numbered) if is_it(numbered) => bits as usize,
            _ => (self.discriminants.iter().position(is_it)).unwrap_or(self.fallback),
        }
    }

    /// The bits of the variant that `bits` stand for.
    pub(crate) fn valid_bits(&self, bits: u64) -> u64 {
        self.bits(self.discriminants[self.position(bits)])
    }

    pub(crate) fn tree(&'static self, discriminant: i128) -> Tree {
        let number = match self.bytes {
            0 => Tree::group([]),
            _ => Operand::of(self.ty, self.bits(discriminant)).into(),
        };
        Tree::group([Part::at(0, self.bytes, Name::Variant(self), number)])
    }
}

impl Tree {
    fn variants(&self) -> Option<&'static Variants> {
        match self.peel().parts().first()?.name {
            Name::Variant(variants) => Some(variants),
            _ => None,
        }
    }

    /// For each number of a value, in order, the enum whose discriminant it is.
    pub(crate) fn enums(&self) -> Vec<Option<&'static Variants>> {
        match (self, self.variants()) {
            (_, Some(variants)) if variants.bytes > 0 => vec![Some(variants)],
            (Tree::Group(parts), _) => parts.iter().flat_map(|it| it.tree.enums()).collect(),
            _ => vec![None; self.numbers().len()],
        }
    }
}

impl Tracer {
    /// The discriminant of the variant that `bits` stand for.
    pub(super) fn valid_variant(&mut self, bits: Operand, variants: &Variants) -> Operand {
        let (ty, unsigned) = (variants.ty, Ty::unsigned(variants.ty.bytes()));
        let mut sorted = variants.discriminants.to_vec();
        sorted.sort_unstable();
        let (number, mut valid) = (self.compute(Op::Bitcast, unsigned, &[bits]), false.into());
        for run in sorted.chunk_by(|a, b| a + 1 == *b) {
            let [first, most] =
                [run[0] as u64, run.len() as u64 - 1].map(|it| Operand::of(unsigned, it));
            let above = self.compute(Op::Sub, unsigned, &[number, first]);
            let inside = self.compute(Op::Le, Ty::Bool, &[above, most]);
            valid = self.compute(Op::Or, Ty::Bool, &[valid, inside]);
        }
        let fallback = Operand::of(ty, variants.discriminants[variants.fallback] as u64);
        self.compute(Op::Select, ty, &[bits, fallback, valid])
    }

    /// The bits that the enum in `place` holds, which may name no variant.
    fn variant_bits(&mut self, place: Val<()>) -> Option<(Operand, &'static Variants)> {
        let place = self.tree(place);
        let variants = place.variants()?;
        let only = Operand::of(variants.ty, variants.discriminants[0] as u64);
        let bits = self.read(place.peel()).numbers().pop().unwrap_or(only);
        Some((bits, variants))
    }
}

/// The discriminant of an enum. If it is only to be matched against `pattern`, it need not be
/// valid, unless other bits stand for that variant.
fn discriminant(value: Val<()>, pattern: Option<Val<()>>) -> Val<u64> {
    Val::record(|tracer| {
        let pattern = pattern.and_then(|it| tracer.variant_bits(it)?.0.known());
        match tracer.variant_bits(value) {
            Some((bits, of)) if pattern.is_some_and(|it| of.position(it) != of.fallback) => bits,
            Some((bits, variants)) => tracer.valid_variant(bits, variants),
            None => 0usize.into(),
        }
        .into()
    })
}

pub fn compare_variants(how: Comparison, [a, b]: [Val<()>; 2]) -> Val<bool> {
    let pattern = matches!(how, Comparison::Eq | Comparison::Ne).then_some(b);
    discriminant(a, pattern).compare(how, discriminant(b, None))
}

pub fn cast_variant<U: Primitive>(value: Val<()>) -> Val<U> {
    operate(
        Op::Cast,
        Kind::of::<U>(),
        &[discriminant(value, None).erase()],
    )
    .retype()
}
