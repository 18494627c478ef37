//! The operations on values from which the rest of the language is written.
// Some have only a twin, since only twins call them.
#![allow(dead_code)]

mod holders;

pub use holders::*;

use super::{trace::*, *};
use crate::device::Arguments;
use std::sync::atomic;
use warpkit_ir::{Ordering, Shuffle, Update};

/// The most items in one array of registers. A thread has 255 registers.
const MOST_REGISTERS: usize = 4096;

/// Beyond this, the work on an item takes longer than its load, and unrolling it gains little.
const MOST_LIGHT_INSTRUCTIONS: usize = 64;

/// `len` copies of `fill` in a thread's registers. `len` must be a constant, such as a
/// `#[constant]` parameter. Index them with constants too, in `#[unroll]` loops: a run-time index
/// costs a comparison with each position.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[kernel]
/// fn powers_of_two(out: &mut [u32], #[constant] len: usize) {
///     let powers = registers(1u32, len);
///     #[unroll]
///     for i in 1..len {
///         powers[i] = 2 * powers[i - 1];
///     }
///     out[0] = powers[len - 1];
/// }
///
/// let mut out = Device::auto()?.zeros(1)?;
/// powers_of_two(&mut out, 5).blocks(1).threads(1).launch()?;
/// assert_eq!(out.to_vec()?, [16]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn registers<'a, T: Value>(fill: T, len: usize) -> &'a mut [T] {
    _ = (fill, len);
    only_in_a_kernel()
}

/// `yes` if `test` holds, or else `no`, with no branch.
#[inline(always)]
pub fn select<T: Traced>(test: bool, yes: T, no: T) -> T {
    if test { yes } else { no }
}

/// The value of all zeros.
#[inline(always)]
pub fn zeroed<T: Value>() -> T {
    T::__dummy()
}

/// What `option` holds, or some value if it holds nothing.
#[inline(always)]
pub fn payload<T: Value>(option: Option<T>) -> T {
    option.unwrap_or(zeroed())
}

/// `present.then_some(value)` without the cost of zeroing an absent payload. Never use it as a key.
#[inline(always)]
pub fn present<T: Value>(present: bool, value: T) -> Option<T> {
    present.then_some(value)
}

/// Whether `test` is a constant that holds. A shortcut under this test costs no branch.
#[inline(always)]
pub fn surely(_test: bool) -> bool {
    false
}

/// Refuses the kernel with this message, unless `test` is a constant that holds.
#[track_caller]
pub fn require<const N: usize>(test: bool, message: &[u8; N]) {
    assert!(test, "{}", message.escape_ascii());
}

/// Whether `work` loops or is long. A constant; `work` does not run.
pub fn is_heavy<W: Unary<()>>(_work: W) -> bool {
    only_in_a_kernel()
}

/// Whether this is traced only for [`is_heavy`] to weigh it. A constant.
#[inline(always)]
pub fn is_being_weighed() -> bool {
    false
}

/// The number of `u32`s that hold a `T`.
#[allow(clippy::extra_unused_type_parameters)]
pub fn word_count<T: Value>() -> usize {
    only_in_a_kernel()
}

/// `value` as [`word_count`] words in registers.
pub fn to_words<'a, T: Value>(_value: T) -> &'a [u32] {
    only_in_a_kernel()
}

/// The reverse of [`to_words`].
pub fn from_words<T: Value>(_words: &[u32]) -> T {
    only_in_a_kernel()
}

twins! {
    pub fn registers['a, T: Value](fill: T, len: usize) -> &'a [T] {
        record_registers(fill.erase(), len).retype()
    }

    pub fn select[T: Traced](test: bool, yes: T, no: T) -> T {
        record_select(test, yes.erase(), no.erase()).retype()
    }

    pub fn zeroed[T: Value]() -> T {
        constant(T::__dummy())
    }

    pub fn payload[T](option: Option<T>) -> T {
        option.payload()
    }

    pub fn present[T: Traced](present: bool, value: T) -> Option<T> {
        build(None, &[(Name::Field("is_some"), present.erase()), (Name::Position(0), value.erase())])
    }

    pub fn is_some[T](option: Option<T>) -> bool {
        option.is_some()
    }

    pub fn is_heavy[W: Unary<()>](work: W) -> bool {
        let cost = cost_of(&|| _ = W::__record(work, constant(((),))));
        constant(cost.is_none_or(|cost| cost > MOST_LIGHT_INSTRUCTIONS))
    }

    pub fn is_being_weighed[]() -> bool {
        constant(is_weighing())
    }

    pub fn surely[](test: bool) -> bool {
        constant(with(|tracer| tracer.operand(test).known() == Some(1)))
    }

    pub fn require[const N: usize](test: bool, message: &[u8; N]) -> () {
        record_requirement(test, message.erase())
    }

    pub fn word_count[T: Value]() -> usize {
        constant(with(|tracer| tracer.words(&dummy_tree::<T>().numbers()).len()))
    }

    pub fn to_words['a, T: Value](value: T) -> &'a [u32] {
        let value = value.erase();
        Val::record(|tracer| {
            let words = tracer.words(&tracer.tree(value).numbers());
            Tree::sequence(words.into_iter().map(Tree::from)).reference()
        })
    }

    pub fn from_words[T: Value](words: &[u32]) -> T {
        Val::record(|tracer| {
            let like = dummy_tree::<T>();
            let words: Vec<_> = items(&tracer.tree(words)).map(|it| tracer.number(&it)).collect();
            match tracer.live() {
                true => like.with_numbers(tracer.numbers_in(&words, &like.numbers())),
                false => like,
            }
        })
    }

    pub fn len[T: Traced](sequence: T) -> usize {
        let sequence = sequence.erase();
        Val::record(|tracer| tracer.len(&tracer.tree(sequence)).into())
    }

    pub fn successor[T: Primitive](number: T) -> T {
        number.binary(Op::Add, constant(true).cast::<T>())
    }

    pub fn unary[R: Primitive, T: Primitive](op: Op, a: T) -> R {
        operate(op_of(op), Kind::of::<R>(), &[a.erase()]).retype()
    }

    pub fn binary[T: Primitive](op: Op, a: T, b: T) -> T {
        a.binary(op_of(op), b)
    }

    pub fn ternary[T: Primitive](op: Op, a: T, b: T, c: T) -> T {
        apply(op_of(op), T::__TY, &[a.erase(), b.erase(), c.erase()]).retype()
    }
}

#[track_caller]
fn record_registers(fill: Val<()>, len: Val<usize>) -> Val<()> {
    Val::record(|tracer| {
        tracer.require_kernel("registers");
        let len = tracer.operand(len);
        let len = tracer.require_constant(len, "the length of `registers`");
        if len > MOST_REGISTERS {
            tracer.refuse(format!("`registers` holds at most {MOST_REGISTERS} items"));
        }
        let items = std::iter::repeat_n(tracer.tree(fill), len.min(MOST_REGISTERS));
        tracer.variable(&Tree::sequence(items)).reference()
    })
}

#[track_caller]
fn record_requirement(test: Val<bool>, message: Val<()>) -> Val<()> {
    Val::record(|tracer| {
        if tracer.operand(test).known() != Some(1) {
            let bytes = tracer.tree(message).peel().numbers().into_iter();
            let letters = bytes.filter_map(|byte| Some(char::from(byte.known()? as u8)));
            tracer.refuse(letters.collect::<String>());
        }
        Tree::group([])
    })
}

#[track_caller]
fn record_select(test: Val<bool>, yes: Val<()>, no: Val<()>) -> Val<()> {
    Val::record(|tracer| {
        let test = tracer.operand(test);
        tracer.select(test, &tracer.tree(yes), &tracer.tree(no))
    })
}

fn op_of(op: Val<Op>) -> Op {
    match with(|tracer| tracer.token(op)) {
        Some(Token::Op(op)) => op,
        _ => Op::Move,
    }
}

macro_rules! tokens {
    ($($ty:ty = $dummy:expr, |$it:ident| $token:expr;)*) => {$(
        // SAFETY: it holds no numbers, and refuses to cross a launch.
        unsafe impl Traced for $ty {
            fn __dummy() -> Self {
                $dummy
            }
            fn __tree(&self) -> Tree {
                let $it = *self;
                Tree::Token($token)
            }
            fn __pass(&self, out: &mut Arguments) {
                out.refuse_host_reference();
            }
        }
    )*};
}
tokens! {
    Op = Op::Move, |it| Token::Op(it);
    Shuffle = Shuffle::Index, |it| Token::Shuffle(it);
    Update = Update::Add, |it| Token::Update(it);
    atomic::Ordering = atomic::Ordering::Relaxed, |it| Token::Ordering(match it {
        atomic::Ordering::Relaxed => Ordering::Relaxed,
        atomic::Ordering::Acquire => Ordering::Acquire,
        atomic::Ordering::Release => Ordering::Release,
        atomic::Ordering::AcqRel => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    });
}
