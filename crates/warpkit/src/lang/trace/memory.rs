//! Moving values between registers and memory, or between lanes, as words.

use super::{tree::common_alignment, *};
use crate::tuning::VECTOR;
use warpkit_ir::{Access, Address, Space};

/// Numbers by their offset in some bytes.
type Layout = [(usize, Ty)];

/// The numbers of `count` consecutive values.
fn repeated(shape: &Shape, count: usize) -> Vec<(usize, Ty)> {
    let one = shape.numbers();
    let shifted = |at: usize| {
        one.iter()
            .map(move |&(offset, ty)| (at * shape.size + offset, ty))
    };
    (0..count).flat_map(shifted).collect()
}

/// The tightest layout of `numbers` in which each is aligned, and its size.
fn packed(numbers: &[Operand]) -> (Vec<(usize, Ty)>, usize) {
    let mut end = 0usize;
    let layout = numbers.iter().map(|number| {
        let offset = end.next_multiple_of(number.ty().bytes());
        end = offset + number.ty().bytes();
        (offset, number.ty())
    });
    (layout.collect(), end)
}

impl Tracer {
    pub fn bits_of(&mut self, number: Operand) -> Operand {
        let op = if number.ty() == Ty::Bool {
            Op::Cast
        } else {
            Op::Bitcast
        };
        self.compute(op, Ty::unsigned(number.ty().bytes()), &[number])
    }

    fn number_of(&mut self, bits: Operand, ty: Ty) -> Operand {
        match ty {
            Ty::Bool => self.compute(Op::Ne, ty, &[bits, Operand::of(Ty::U8, 0)]),
            _ => self.compute(Op::Bitcast, ty, &[bits]),
        }
    }

    /// Lays `numbers` out in `count` words of type `word`. Padding is zero.
    fn pack(
        &mut self,
        numbers: &[Operand],
        layout: &Layout,
        word: Ty,
        count: usize,
    ) -> Vec<Operand> {
        let mut words = vec![Operand::of(word, 0); count];
        for (&number, &(offset, ty)) in numbers.iter().zip(layout) {
            let (bits, at) = (self.bits_of(number), offset / word.bytes());
            if ty.bytes() > word.bytes() {
                let high = self.compute(Op::Shr, Ty::U64, &[bits, 32u32.into()]);
                words[at + 1] = self.compute(Op::Cast, word, &[high]);
            }
            let low = self.compute(Op::Cast, word, &[bits]);
            let shift = (offset % word.bytes() * 8) as u32;
            let placed = self.compute(Op::Shl, word, &[low, shift.into()]);
            words[at] = self.compute(Op::Or, word, &[words[at], placed]);
        }
        words
    }

    fn unpack(&mut self, words: &[Operand], layout: &Layout, word: Ty) -> Vec<Operand> {
        let number = |&(offset, ty): &(usize, Ty)| {
            let at = offset / word.bytes();
            let bits = if ty.bytes() > word.bytes() {
                self.compute(Op::Concat, Ty::U64, &words[at..at + 2])
            } else {
                let shift = (offset % word.bytes() * 8) as u32;
                let low = self.compute(Op::Shr, word, &[words[at], shift.into()]);
                self.compute(Op::Cast, Ty::unsigned(ty.bytes()), &[low])
            };
            self.number_of(bits, ty)
        };
        layout.iter().map(number).collect()
    }

    /// `numbers` as the fewest `u32`s.
    pub fn words(&mut self, numbers: &[Operand]) -> Vec<Operand> {
        let (layout, size) = packed(numbers);
        self.pack(numbers, &layout, Ty::U32, size.div_ceil(4))
    }

    /// The reverse of [`Self::words`], for numbers with the types of `like`.
    pub fn numbers_in(&mut self, words: &[Operand], like: &[Operand]) -> Vec<Operand> {
        self.unpack(words, &packed(like).0, Ty::U32)
    }

    /// Reads one value, number by number, so that the driver can drop the fields that go unused.
    /// One that is aligned beyond its numbers, with no padding, comes as vectors.
    pub fn load(&mut self, from: Address, shape: &Shape) -> Tree {
        let numbers = shape.numbers();
        let sizes = || numbers.iter().map(|(_, ty)| ty.bytes());
        let is_dense = sizes().sum::<usize>() == shape.size;
        if is_dense && sizes().max().is_some_and(|widest| widest < shape.align) {
            return self.load_run(from, shape, 1, shape.align).remove(0);
        }
        let numbers = numbers.into_iter().map(|(offset, ty)| {
            let bits = self.produce(Ty::unsigned(ty.bytes()), |out| Instruction::Load {
                outs: [out][..].into(),
                from: from.plus(offset),
                access: Access::Plain,
            });
            self.number_of(bits, ty)
        });
        shape.tree.with_numbers(numbers)
    }

    /// Writes one value and its padding.
    pub fn store(&mut self, to: Address, shape: &Shape, value: &Tree) {
        self.store_run(to, shape, std::slice::from_ref(value), shape.align);
    }

    /// Reads `count` consecutive values by the widest accesses that the address's `align` allows.
    pub fn load_run(
        &mut self,
        from: Address,
        shape: &Shape,
        count: usize,
        align: usize,
    ) -> Vec<Tree> {
        let (size, mut words) = (shape.size * count, Vec::new());
        let (width, word) = access_width(shape, size, align);
        for offset in (0..size).step_by(width) {
            let outs = (0..width / word.bytes()).map(|_| self.builder.register(word));
            let outs: smallvec::SmallVec<_> = outs.collect();
            words.extend(outs.iter().map(|&out| Operand::from(out)));
            self.push(Instruction::Load {
                outs,
                from: from.plus(offset),
                access: Access::Plain,
            });
        }
        let mut numbers = self
            .unpack(&words, &repeated(shape, count), word)
            .into_iter();
        (0..count)
            .map(|_| shape.tree.with_numbers(numbers.by_ref()))
            .collect()
    }

    /// Writes consecutive values by the widest accesses that the address's `align` allows.
    pub fn store_run(&mut self, to: Address, shape: &Shape, values: &[Tree], align: usize) {
        self.store_as(Access::Plain, to, shape, values, align);
    }

    /// As [`Self::store_run`], by accesses of any kind.
    pub fn store_as(
        &mut self,
        access: Access,
        to: Address,
        shape: &Shape,
        values: &[Tree],
        align: usize,
    ) {
        if !self.live() {
            return;
        }
        if to.space() == Space::Constant {
            return self.refuse("a constant cannot be written");
        }
        let size = shape.size * values.len();
        let (width, word) = access_width(shape, size, align);
        let mut numbers: Vec<_> = values.iter().flat_map(Tree::numbers).collect();
        // On the CPU device, native code reads what a kernel has stored.
        for (number, variants) in numbers
            .iter_mut()
            .zip(shape.tree.enums().into_iter().cycle())
        {
            if let Some(variants) = variants {
                *number = self.valid_variant(*number, variants);
            }
        }
        let words = self.pack(
            &numbers,
            &repeated(shape, values.len()),
            word,
            size / word.bytes(),
        );
        for (at, values) in words.chunks(width / word.bytes()).enumerate() {
            let (values, to) = (values.into(), to.plus(at * width));
            self.push(Instruction::Store { values, to, access });
        }
    }
}

/// The bytes in each access to a run of `size` bytes, and the type of its words.
fn access_width(shape: &Shape, size: usize, align: usize) -> (usize, Ty) {
    let width = common_alignment([VECTOR, size, align.max(shape.align)]);
    let all_wide = shape.numbers().iter().all(|(_, ty)| ty.bytes() == 8);
    (width, Ty::unsigned(width.min(if all_wide { 8 } else { 4 })))
}

/// Values that the host has copied from a device.
impl Shape {
    /// The slots of the value at the start of `bytes`.
    pub(crate) fn slots_in(&self, bytes: &[u8]) -> Vec<u64> {
        let slot = |(offset, ty): (usize, Ty)| {
            let mut slot = [0; 8];
            slot[..ty.bytes()].copy_from_slice(&bytes[offset..][..ty.bytes()]);
            u64::from_le_bytes(slot)
        };
        self.numbers().into_iter().map(slot).collect()
    }

    /// Gives each `bool` and enum of `count` consecutive values the bits of what it stands for.
    ///
    /// # Safety
    /// Their numbers can be read and written.
    pub(crate) unsafe fn repair(&self, start: *mut u8, count: usize) {
        let numbers = self.numbers().into_iter().zip(self.tree.enums());
        for ((offset, ty), variants) in
            numbers.filter(|((_, ty), of)| *ty == Ty::Bool || of.is_some())
        {
            for at in 0..count {
                // SAFETY: the caller's promise.
                unsafe {
                    let number = start.add(at * self.size + offset);
                    let Some(variants) = variants else {
                        *number = u8::from(*number != 0);
                        continue;
                    };
                    let mut bits = [0; 8];
                    number.copy_to(bits.as_mut_ptr(), ty.bytes());
                    let valid = variants.valid_bits(u64::from_le_bytes(bits));
                    number.copy_from(valid.to_le_bytes().as_ptr(), ty.bytes());
                }
            }
        }
    }
}
