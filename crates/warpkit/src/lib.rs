//! Parallel primitives for NVIDIA GPUs, with operators and kernels in plain stable Rust.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("warpkit needs a 64-bit little-endian host, on which items have the GPU's layout");

extern crate self as warpkit;

// Each module uses only those above it.
mod error;

mod tuning;

mod device;

mod lang;

mod thread;

pub mod warp;

pub mod block;

mod memory;

mod launch;

pub mod iter;

mod tile;

pub mod algorithms;

pub use device::{Device, DeviceKind, Graph, Stream};
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use iter::{DeviceIterator, IndexedDeviceIterator, Source};
pub use lang::{
    Atomic, AtomicInteger, Combine, Integer, Item, Number, Unary, Value, grid, ops, registers,
};
pub use launch::{Kernel, Launch};
pub use memory::{Buffer, Scalar, Slice, SliceMut};
pub use warpkit_macros::{Value, device, kernel, op};

/// What most programs need: `use warpkit::prelude::*`.
pub mod prelude {
    pub use crate::{
        Atomic, Buffer, Combine, Device, Graph, Integer, Item, Number, Scalar, Slice, SliceMut,
        Stream, Unary, Value, bf16, block, f16, grid, ops, registers, warp,
    };
    pub use crate::{
        DeviceIterator, IndexedDeviceIterator, Source,
        algorithms::{
            Collect as _, Fill as _, Filtering as _, Reduce as _, Scanning as _, Sort as _,
        },
    };
    pub use warpkit_macros::{device, kernel, op};
}

/// What the macros' output calls. Not API.
#[doc(hidden)]
pub mod __trace {
    pub use crate::{
        device::Arguments,
        lang::{
            Argument, Capture, Closure, Constant, Facts, Operator, Spread, Traced, argument,
            methods, nested, raw::successor, trace::*,
        },
        launch::launch,
    };
}

/// Switches for warpkit's own tests. Not API.
#[doc(hidden)]
pub mod __testing {
    pub use crate::{device::Settings, tuning::*};
}
