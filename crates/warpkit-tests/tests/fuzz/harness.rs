//! The fixed part of a generated program. It runs each function natively, in the simulator and on the
//! device that `Device::auto` gives if that is a GPU, and prints those that differ.

use crate::edges::Edges;
pub use std::cmp::Ordering;
use std::{
    panic,
    process::{self, ExitCode},
    sync::mpsc,
    thread,
    time::Duration,
};
pub use warpkit::prelude::*;
use warpkit::{DeviceKind, Error, random::Rng};

/// Each launch has its own `z`, which all threads share, so that a GPU's uniform instructions are used too.
const LAUNCHES: usize = 4;
const THREADS: usize = 128;
/// A kernel's checks take about a second.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Value)]
pub struct Pair<A, B> {
    pub left: A,
    pub right: B,
}

#[device]
pub trait Digest: Value {
    fn digest(self, seen: &mut u64);
}

/// Makes `seen` depend on a value, and on the order of the calls.
#[device]
pub fn note<T: Digest>(value: T, seen: &mut u64) {
    value.digest(seen);
}

#[device]
fn mix(bits: u64, seen: &mut u64) {
    *seen = (*seen ^ *seen >> 29 ^ bits) * 0x9e37_79b9_7f4a_7c15 + 1;
}

#[device]
pub fn set_if<T: Value>(place: &mut T, value: T, test: bool) {
    if !test {
        return;
    }
    *place = value;
}

#[device]
pub trait Settle: Value {
    fn settle(self) -> Self;
}

/// The same NaN for every NaN.
#[device]
pub fn settled<T: Settle>(value: T) -> T {
    value.settle()
}

macro_rules! digests {
    ($($ty:ty),* => |$it:ident, $seen:ident| $body:expr) => {$(
        #[device]
        impl Digest for $ty {
            fn digest(self, $seen: &mut u64) {
                let $it = self;
                $body
            }
        }
    )*};
}
digests!(bool, Ordering, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |it, seen| mix(it as u64, seen));
digests!(u128, i128 => |it, seen| note((it as u64, (it >> 64) as u64), seen));
digests!(f16, bf16, f32, f64 => |it, seen| mix(settled(it).to_bits() as u64, seen));

macro_rules! floats {
    ($($ty:ident)*) => {$(
        #[device]
        impl Settle for $ty {
            fn settle(self) -> Self {
                if self.is_nan() { $ty::NAN } else { self }
            }
        }
    )*};
}
floats!(f16 bf16 f32 f64);

#[device]
impl<T: Digest> Digest for Option<T> {
    fn digest(self, seen: &mut u64) {
        match self {
            Some(value) => note(value, seen),
            None => mix(0xabcd, seen),
        }
    }
}

#[device]
impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self, seen: &mut u64) {
        #[unroll]
        for value in self {
            note(value, seen);
        }
    }
}

#[device]
impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(self, seen: &mut u64) {
        note(self.0, seen);
        note(self.1, seen);
    }
}

#[device]
impl<A: Digest, B: Digest> Digest for Pair<A, B> {
    fn digest(self, seen: &mut u64) {
        note((self.left, self.right), seen);
    }
}

/// Draws values: edges, small numbers, and random bits.
fn source<T: Edges + Copy>(small: fn(i8) -> T, from_bits: fn(u128) -> T) -> impl Fn(&mut Rng) -> T {
    let (edges, fine_edges) = (T::edges(), T::fine_edges());
    move |rng| match (rng.next_u32() % 8, rng.next_u32() as usize) {
        (0..3, at) => edges[at % edges.len()],
        (3, at) => fine_edges[at % fine_edges.len()],
        (4 | 5, at) => small((at % 14) as i8 - 3),
        _ => from_bits((rng.next_u64() as u128) << 64 | rng.next_u64() as u128),
    }
}

macro_rules! inputs {
    ($($ty:ident: $small:expr, $from_bits:expr;)*) => {
        #[derive(Clone, Copy, Debug, Value)]
        pub struct Inputs {
            $(pub $ty: $ty,)*
            pub bool: bool,
            pub ordering: Ordering,
        }

        fn inputs(rng: &mut Rng, count: usize) -> Vec<Inputs> {
            $(let $ty = source::<$ty>($small, $from_bits);)*
            let draw = |_| Inputs {
                $($ty: $ty(rng),)*
                bool: rng.next_u32() % 2 == 0,
                ordering: (rng.next_u32() % 3).cmp(&1),
            };
            (0..count).map(draw).collect()
        }

        /// The fields of `name` that `source` reads.
        fn used(name: &str, it: &Inputs, source: &str) -> Vec<String> {
            let fields = [
                $((stringify!($ty), format!("{:?}", it.$ty)),)*
                ("bool", it.bool.to_string()),
                ("ordering", format!("{:?}", it.ordering)),
            ];
            let used = fields.iter().filter(|(field, _)| source.contains(&format!("{name}.{field}")));
            used.map(|(field, value)| format!("{name}.{field} = {value}")).collect()
        }
    };
    ($($integer:ident)*; $($float:tt)*) => {
        inputs!($($integer: |it| it as _, |it| it as _;)* $($float)*);
    };
}
inputs! {
    u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    f32: |it| it as f32 * 0.75, |it| f32::from_bits(it as _);
    f64: |it| it as f64 * 0.75, |it| f64::from_bits(it as _);
    f16: |it| f16::from(it), |it| f16::from_bits(it as _);
    bf16: |it| bf16::from(it), |it| bf16::from_bits(it as _);
}

/// What a function has seen, with a bit set. A failed operator call gives zero.
#[device]
pub fn outcome(result: Option<u32>, mut seen: u64) -> u64 {
    note(result, &mut seen);
    (seen ^ seen >> 32) | 1
}

pub struct Function {
    pub name: &'static str,
    pub native: fn(Inputs, Inputs, Inputs, &mut u64) -> Option<u32>,
    pub source: &'static str,
}

pub struct Kernel {
    pub launch: fn(&Buffer<Inputs>, Inputs, &mut Buffer<u64>, usize) -> warpkit::Result<()>,
    pub functions: &'static [Function],
}

/// A `Kernel` that runs all these functions, one after another.
#[macro_export]
macro_rules! kernel_of {
    ($($name:ident $source:literal)*) => {{
        #[kernel]
        fn all(inputs: &[Inputs], z: Inputs, out: &mut [u64]) {
            let mut at = block::thread_index();
            let (x, y) = (inputs[at], inputs[at + block::thread_count()]);
            $(
                let call = op!(|x: Inputs, y: Inputs, z: Inputs| {
                    let mut seen = 0;
                    outcome($name(x, y, z, &mut seen), seen)
                });
                out[at] = (call)(x, y, z);
                at += block::thread_count();
            )*
        }
        Kernel {
            launch: |inputs, z, out, threads| all(inputs, z, out).threads(threads).launch(),
            functions: &[$(Function { name: stringify!($name), native: $name, source: $source }),*],
        }
    }};
}

/// Only native code checks this, so it shows that a difference is caught.
#[device]
fn planted(x: Inputs, _: Inputs, _: Inputs, _: &mut u64) -> Option<u32> {
    debug_assert!(x.bool);
    None
}

#[derive(Default)]
struct Findings {
    /// A function's name, and how it differs.
    differences: Vec<(&'static str, String)>,
    calls: usize,
    failed_calls: usize,
}

impl Findings {
    fn add(&mut self, function: &Function, how: String) {
        if self.differences.iter().all(|it| it.0 != function.name) {
            self.differences.push((function.name, format!("{how}\n{}", function.source)));
        }
    }

    fn compare(&mut self, kernel: &Kernel, devices: &[Device], inputs: &[Inputs], z: Inputs) {
        let mut expected = Vec::new();
        for function in kernel.functions {
            expected.extend((0..THREADS).map(|at| {
                let call = || {
                    let mut seen = 0;
                    outcome((function.native)(inputs[at], inputs[at + THREADS], z, &mut seen), seen)
                };
                panic::catch_unwind(call).unwrap_or(0)
            }));
        }
        self.calls += expected.len();
        self.failed_calls += expected.iter().filter(|&&it| it == 0).count();
        for device in devices {
            let found = run(kernel, device, inputs, z);
            for (index, function) in kernel.functions.iter().enumerate() {
                let how = found.as_ref().map_or_else(
                    |error| Some(format!("its kernel: {error}")),
                    |found| {
                        let [expected, found] = [&expected, found].map(|it| &it[index * THREADS..]);
                        let at = (0..THREADS).find(|&at| expected[at] != found[at])?;
                        let named = [("x", &inputs[at]), ("y", &inputs[at + THREADS]), ("z", &z)];
                        let used = named.map(|(name, it)| used(name, it, function.source)).concat();
                        Some(format!("{:#x}, not {:#x}, for {}", found[at], expected[at], used.join(", ")))
                    },
                );
                if let Some(how) = how {
                    self.add(function, format!("on {}: {how}", device.kind()));
                }
            }
        }
    }
}

fn run(kernel: &Kernel, device: &Device, inputs: &[Inputs], z: Inputs) -> Result<Vec<u64>, String> {
    let call = || {
        let mut out = device.zeros(kernel.functions.len() * THREADS)?;
        let launched = (kernel.launch)(&device.upload(inputs)?, z, &mut out, THREADS);
        match launched.and_then(|()| device.wait()) {
            Ok(()) => Ok((false, out.to_vec()?)),
            Err(Error::Fault { .. }) => Ok((true, out.to_vec()?)),
            Err(error) => Err(error),
        }
    };
    match panic::catch_unwind(panic::AssertUnwindSafe(call)) {
        Ok(Ok((faulted, out))) if faulted == out.contains(&0) => Ok(out),
        Ok(Ok(_)) => Err("its faults and its failed calls disagree".into()),
        Ok(Err(error)) => Err(error.to_string()),
        Err(panic) => Err(format!("a panic: {:?}", panic.downcast_ref::<String>())),
    }
}

/// Ends the program, and blames these functions, unless the result is dropped in time.
fn watch(functions: &'static [Function]) -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        if receiver.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
            for Function { name, source, .. } in functions {
                println!("{name} differs, or another of its kernel: it does not end\n{source}\n");
            }
            process::exit(1);
        }
    });
    sender
}

pub fn check(seed: u64, kernels: &[Kernel]) -> ExitCode {
    let gpu = Some(Device::auto().unwrap()).filter(|it| matches!(it.kind(), DeviceKind::Cuda(_)));
    let devices = Vec::from_iter([Device::simulator()].into_iter().chain(gpu));
    let inputs = inputs(&mut Rng::new(seed, 0), LAUNCHES * (2 * THREADS + 1));
    let findings_of = |kernels: &[Kernel]| {
        let (hook, mut findings) = (panic::take_hook(), Findings::default());
        panic::set_hook(Box::new(|_| {}));
        for kernel in kernels {
            let _watch = watch(kernel.functions);
            for inputs in inputs.chunks(2 * THREADS + 1) {
                findings.compare(kernel, &devices, inputs, inputs[2 * THREADS]);
            }
        }
        panic::set_hook(hook);
        findings
    };
    let planted = findings_of(&[kernel_of!(planted "x.bool")]).differences;
    assert!(planted[0].1.contains("not 0x0, for x.bool = false"), "{planted:?}");

    let Findings { differences, calls, failed_calls } = findings_of(kernels);
    for (name, how) in &differences {
        println!("{name} differs {how}\n");
    }
    println!(
        "seed {seed}, up to {}: {calls} calls, of which {failed_calls} fail; {} functions differ",
        devices[devices.len() - 1].kind(),
        differences.len()
    );
    ExitCode::from(u8::from(!differences.is_empty()))
}
