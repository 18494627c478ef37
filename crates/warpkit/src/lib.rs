//! Parallel primitives for NVIDIA GPUs, with operators and kernels in plain stable Rust.
//!
//! It needs the NVIDIA driver and nothing else. With no GPU, the same program runs on the CPU and
//! gives the same bits.
//!
//! ```
//! use warpkit::prelude::*;
//!
//! let device = Device::auto()?;
//! let mut x = device.upload(&[3.0f32, -1.0, 4.0])?;
//!
//! let scale = 2.0f32;
//! let positive = x.iter().filter(op!(|v: f32| v > 0.0));
//! let total = positive.map(op!(|v: f32| v * scale)).sum()?; // one kernel
//! assert_eq!(total.get()?, 14.0); // the only wait
//!
//! x.sort()?;
//! assert_eq!(x.iter().inclusive_sum().collect()?.to_vec()?, [-1.0, 2.0, 6.0]);
//! # warpkit::Result::<()>::Ok(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | choose a device, and hold data on it | [`Device`], [`Buffer`], [`Scalar`] |
//! | map, reduce, scan, filter and sort | [`op!`], [`iter`], [`algorithms`] |
//! | do so for each row, range or run of keys | [`Segments`] |
//! | overlap or replay work | [`Stream`], [`Graph`] |
//! | set a memory budget, or choose an allocator | [`allocator`], [`PinnedBuffer`] |
//! | fit the algorithms to a GPU | [`tune`] |
//! | work on cudarc's slices and streams | [`interop`] |
//! | write a kernel | [`kernel`], [`grid`], [`block`], [`warp`] |
//! | see what each kernel costs, and why | [`profile`], [`occupancy`] |

#![debugger_visualizer(gdb_script_file = "memory/printers.py")]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("warpkit needs a 64-bit little-endian host, on which items have the GPU's layout");

extern crate self as warpkit;

// Each module uses only those above it.
mod error;

mod tuning;

pub mod occupancy;

mod device;

pub mod profile;

mod lang;

mod thread;

pub mod warp;

pub mod block;

pub mod cluster;

mod memory;

pub mod view;

pub mod allocator;

pub mod tune;

mod launch;

pub mod iter;

mod tile;

pub mod algorithms;

#[cfg(feature = "cudarc")]
pub mod interop;

pub use algorithms::segments::Segments;
pub use device::{Device, Graph, Properties, Stream};
pub use error::{DeviceKind, Error, Result};
pub use half::{bf16, f16};
pub use iter::{DeviceIterator, IndexedDeviceIterator, Source};
pub use lang::order::{Compare, Relation};
pub use lang::{
    Atomic, AtomicInteger, AtomicNumber, Combine, Constant, DeviceType, Integer, Item, Number,
    ToRange, Unary, Value, fast, grid, num, ops, random, registers, sync,
};
pub use launch::{CpuSlices, Kernel, Launch};
pub use memory::{Buffer, PinnedBuffer, Scalar, Slice, SliceMut};

/// Makes an operator out of a closure, or out of the path of a [`device`](macro@device) function.
///
/// What the closure captures becomes an argument of the kernel, so a new value never compiles it
/// again. It can capture [`Value`]s, other operators, a [`Buffer`] or [`Slice`] (seen as `&[T]`),
/// and a [`Scalar`] (seen as its value). Give its parameters their types.
///
/// ```
/// use warpkit::prelude::*;
///
/// let device = Device::auto()?;
/// let (prices, tax) = (device.upload(&[10u32, 20])?, 3);
/// let gross = op!(|item: usize| prices[item] + tax);
/// assert_eq!(device.range(0..2).map(gross).collect()?.to_vec()?, [13, 23]);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub use warpkit_macros::op;

/// Lets device code call a function, or the methods of an `impl` or a trait. Native code still can.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[device]
/// fn gcd(mut a: u32, mut b: u32) -> u32 {
///     while b != 0 {
///         (a, b) = (b, a % b);
///     }
///     a
/// }
///
/// let x = Device::auto()?.upload(&[84, 36, 120])?;
/// assert_eq!(x.iter().reduce(op!(gcd))?.get()?, Some(gcd(84, 120)));
/// # warpkit::Result::<()>::Ok(())
/// ```
pub use warpkit_macros::device;

/// Makes a function a kernel, which every thread of a grid runs. Calling it gives a [`Launch`].
///
/// A `&[T]` parameter takes a `&Buffer` or a [`Slice`], and a `&mut [T]` one a `&mut Buffer` or a
/// [`SliceMut`]. [`view`] has strided forms of those. Other parameters are [`Value`]s, operators or [`Source`]s. One marked `#[constant]`
/// is compiled in. All threads share a `&mut [T]`: a race on it gives unspecified but valid values.
/// On the CPU device, a kernel runs in the simulator.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[kernel]
/// fn block_sums(input: &[f32], sums: &mut [f32]) {
///     let at = grid::thread_index();
///     let mine = if at < input.len() { input[at] } else { 0.0 };
///     let total = block::sum(mine);
///     if block::thread_index() == 0 {
///         sums[grid::block_index()] = total;
///     }
/// }
///
/// let device = Device::auto()?;
/// let (x, mut sums) = (device.upload(&[1.0; 300])?, device.zeros(2)?);
/// block_sums(&x, &mut sums).blocks(2).threads(256).launch()?;
/// assert_eq!(sums.to_vec()?, [256.0, 44.0]);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub use warpkit_macros::kernel;

/// Makes a `Copy` struct or field-less enum a [`Value`](trait@Value).
///
/// A struct is also an [`Item`] if all its fields are. An enum is one if a variant has the
/// discriminant 0, since fresh memory holds zeros. As keys, enums are ordered by their discriminants.
///
/// ```
/// use warpkit::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Value)]
/// enum Activation { Identity, Relu, Square }
///
/// #[kernel]
/// fn activate(items: &mut [f32], kinds: &[Activation]) {
///     let at = grid::thread_index();
///     match kinds[at] {
///         Activation::Identity => {}
///         Activation::Relu => items[at] = items[at].max(0.0),
///         Activation::Square => items[at] *= items[at],
///     }
/// }
///
/// let device = Device::auto()?;
/// let kinds = device.upload(&[Activation::Square, Activation::Relu, Activation::Identity])?;
/// let mut items = device.upload(&[-2.0; 3])?;
/// activate(&mut items, &kinds).threads(3).launch()?;
/// assert_eq!(items.to_vec()?, [4.0, 0.0, -2.0]);
/// # warpkit::Result::<()>::Ok(())
/// ```
pub use warpkit_macros::Value;

/// What most programs need: `use warpkit::prelude::*`.
pub mod prelude {
    pub use crate::algorithms::{
        ArgsortBy as _, Argsorting as _, Bins, Collect as _, Expanding as _, Fill as _,
        Filtering as _, Finding as _, Histograms as _, Merging as _, Rearrange as _, Reduce as _,
        Scanning as _, Scatter as _, Searching as _, Sort as _, SortBy as _, TopK as _,
        Transpose as _, Updating as _,
        segments::{Segmenting as _, SegmentingMut as _},
    };
    pub use crate::{
        Atomic, Buffer, Combine, Device, DeviceIterator, Graph, IndexedDeviceIterator, Integer,
        Item, Number, Scalar, Segments, Slice, SliceMut, Source, Stream, Unary, Value, bf16, block,
        cluster, f16, grid, ops, registers, warp,
    };
    pub use warpkit_macros::{device, kernel, op};
}

/// What the macros' output calls. Not API.
#[doc(hidden)]
pub mod __trace {
    pub use crate::{
        device::Arguments,
        lang::{
            Argument, Capture, Closure, Constant, Facts, Operator, Plainly, Spread, Traced,
            argument, enums::*, methods, nested, print::print, raw::successor, trace::*,
        },
        launch::launch,
    };
}

/// Switches for warpkit's own tests. Not API.
#[doc(hidden)]
pub mod __testing {
    pub use crate::{
        device::{Settings, books},
        tuning::*,
    };
}

/// The manual's snippets, as doc tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
    struct Readme;
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/language.md")]
    struct Language;
    #[doc = include_str!("../docs/debugging.md")]
    struct Debugging;
    #[doc = include_str!("../docs/kernels.md")]
    struct Kernels;
    #[doc = include_str!("../docs/synchronization.md")]
    struct Synchronization;
    #[doc = include_str!("../docs/simulator.md")]
    struct Simulator;
    #[doc = include_str!("../docs/maths.md")]
    struct Maths;
    #[doc = include_str!("../docs/memory.md")]
    struct Memory;
    #[doc = include_str!("../docs/segments.md")]
    struct Segments;
    #[doc = include_str!("../docs/profiling.md")]
    struct Profiling;
    #[cfg(feature = "cudarc")]
    #[doc = include_str!("../docs/cudarc.md")]
    struct Cudarc;
    #[doc = include_str!("../docs/tuning.md")]
    struct Tuning;
}
