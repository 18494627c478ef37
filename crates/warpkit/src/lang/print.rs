//! The device's half of `print!`: appending a record to the stream's [log](crate::device::log).

use super::{trace::*, *};
use crate::{
    device,
    device::{Hidden, log},
};
use std::sync::atomic::Ordering::Relaxed;
use warpkit_ir::Ty;

/// A `T` or a reference to one.
#[diagnostic::on_unimplemented(
    message = "device code cannot print `{Self}`",
    note = "it prints `Value`s, references to them, and constants such as text"
)]
pub trait Shown<T: Value> {}
#[diagnostic::do_not_recommend]
impl<T: Value> Shown<T> for T {}
#[diagnostic::do_not_recommend]
impl<T: Value> Shown<T> for &T {}

impl<P> Val<P> {
    /// The value that this argument of `print!` shows.
    #[track_caller]
    pub fn shown<T: Value>(self) -> Val<T>
    where
        P: Shown<T>,
    {
        self.peel().read().retype()
    }
}

/// Records a `print!` of `values`, which the host will pass to `format` as one `T`.
pub fn print<T: Value, G: Copy + Fn(T) -> String>(
    to_stderr: bool,
    values: &[Val<()>],
    _like: T,
    _format: G,
) -> Val<()> {
    let render = |slots: &[u64]| const { conjure::<G>() }(T::__from_slots(&mut slots.iter()));
    let slots = T::__FACTS.slots;
    record_print(
        log::Format {
            to_stderr,
            slots,
            render,
        },
        values,
    )
}

fn record_print(format: log::Format, values: &[Val<()>]) -> Val<()> {
    let slots = Val::record(|tracer| {
        let numbers: Vec<_> = values
            .iter()
            .flat_map(|&it| tracer.tree(it).numbers())
            .collect();
        let slot = |number| {
            let bits = tracer.bits_of(number);
            tracer.compute(Op::Cast, Ty::U64, &[bits]).into()
        };
        Tree::sequence(numbers.into_iter().map(slot)).reference()
    });
    let words =
        Val::record(|tracer| tracer.hidden_parameter(Hidden::Log, &dummy_tree::<Ptr<u64>>()));
    append::device_twin(words, constant(format.header()), slots)
}

/// # Safety
/// `words` is a stream's log.
#[device]
#[allow(dead_code, reason = "native code has std's `print!`")]
unsafe fn append(words: Ptr<u64>, header: u64, slots: &[u64]) {
    let (counters, len) = (words.cast::<Atomic<usize>>(), 1 + slots.len());
    // SAFETY: the counters lie in the log, and no other thread is given these words of it.
    unsafe {
        let at = log::RECORDS + counters.get(log::RESERVED).fetch_add(len, Relaxed);
        if at + len > log::WORDS {
            counters.get(log::DROPPED).fetch_add(1, Relaxed);
            return;
        }
        words.write(at, header);
        #[unroll]
        for slot in 0..slots.len() {
            words.write(at + 1 + slot, slots[slot]);
        }
        words.write(at, header | log::COMPLETE);
    }
}
