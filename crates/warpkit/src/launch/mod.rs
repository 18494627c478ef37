//! Launching kernels.

mod cache;
mod native;

pub use native::CpuSlices;

use crate::{
    Error, Result, Stream,
    device::{Arguments, Hidden, Job, nvtx},
    grid::{Dim3, Extents},
    lang::{
        Argument, Traced, conjure,
        raw::payload,
        trace::{self, Setup, Tree, Val, retype},
    },
};
use std::{any::TypeId, marker::PhantomData};
use warpkit_ir::{Program, Target, ptx};

/// The most threads in a block, on every GPU.
const MOST_THREADS: usize = 1024;
/// The most blocks in a cluster, on any GPU.
const MOST_CLUSTER_BLOCKS: usize = 16;

/// A [`kernel`](crate::kernel) with its arguments. Only that macro implements it.
pub trait Kernel: Sync {
    #[doc(hidden)]
    fn __describe(&self) -> Description;
    #[doc(hidden)]
    fn __pass(&self, out: &mut Arguments);
    #[doc(hidden)]
    fn __arguments(&self) -> Tree;
}

/// What is the same for every launch of a kernel.
#[doc(hidden)]
pub struct Description {
    name: &'static str,
    identity: TypeId,
    twin: fn(Val<()>),
}

struct Call<C, G> {
    name: &'static str,
    arguments: C,
    twin: PhantomData<fn() -> G>,
}

impl<C: Argument, G: Copy + Fn(Val<C>) -> Val<()>> Kernel for Call<C, G> {
    #[inline]
    fn __describe(&self) -> Description {
        fn untyped<C, G: Copy + Fn(Val<C>) -> Val<()>>(arguments: Val<()>) {
            (const { conjure::<G>() })(retype!(arguments));
        }
        Description {
            name: self.name,
            identity: typeid::of::<Self>(),
            twin: untyped::<C, G>,
        }
    }

    #[inline]
    fn __pass(&self, out: &mut Arguments) {
        self.arguments.__pass(out);
    }

    fn __arguments(&self) -> Tree {
        self.arguments.__tree()
    }
}

/// What a `#[kernel]` function returns.
#[doc(hidden)]
#[inline]
pub fn launch<C: Argument, G>(
    name: &'static str,
    arguments: C,
    _twin: G,
) -> Launch<impl Kernel + use<C, G>>
where
    G: Copy + Fn(Val<C>) -> Val<()>,
{
    let kernel = Call::<C, G> {
        name,
        arguments,
        twin: PhantomData,
    };
    Launch {
        kernel,
        grid: Grid {
            blocks: 1.into(),
            threads: 256.into(),
            cluster_blocks: 1,
            resident_blocks: None,
            starts_early: false,
        },
        stream: None,
    }
}

/// A kernel and its arguments, ready to be given a shape and launched. See
/// [`kernel`](crate::kernel) for an example.
#[must_use = "a kernel runs only on `launch`"]
pub struct Launch<K> {
    kernel: K,
    grid: Grid,
    stream: Option<Stream>,
}

#[derive(Clone, Copy)]
struct Grid {
    blocks: Dim3,
    threads: Dim3,
    cluster_blocks: usize,
    resident_blocks: Option<usize>,
    starts_early: bool,
}

impl Grid {
    #[inline]
    fn setup(&self, target: Target) -> Setup {
        Setup {
            target,
            block_shape: self.threads,
            cluster_blocks: self.cluster_blocks,
            resident_blocks: self.resident_blocks,
            starts_early: self.starts_early && target >= Target::Hopper,
        }
    }
}

impl<K: Kernel> Launch<K> {
    /// The number of blocks, or their [shape](Dim3) as `(x, y)` or `(x, y, z)`: up to 2^31 - 1 in
    /// all. The default is one, and with none nothing runs.
    #[inline]
    pub fn blocks(mut self, blocks: impl Into<Dim3>) -> Self {
        self.grid.blocks = blocks.into();
        self
    }

    /// The threads in each block, or their [shape](Dim3) as `(x, y)` or `(x, y, z)`: from 1 to
    /// 1,024 in all. The default is 256. Each shape is compiled once.
    #[inline]
    pub fn threads(mut self, threads: impl Into<Dim3>) -> Self {
        self.grid.threads = threads.into();
        self
    }

    /// Groups each run of this many blocks into a [`cluster`](crate::cluster), whose blocks run at
    /// the same time. The number of blocks must be a multiple of it. Each size is compiled once.
    ///
    /// More than one needs a device that [has clusters](crate::Device::has_clusters). All of those
    /// allow 8, and some, such as the H100, allow 16.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// #[kernel]
    /// fn number(out: &mut [usize]) {
    ///     out[grid::block_index()] = grid::block_index();
    /// }
    ///
    /// let device = Device::auto()?;
    /// let (mut out, pair) = (device.zeros(4)?, if device.has_clusters() { 2 } else { 1 });
    /// number(&mut out).blocks(4).cluster(pair).threads(1).launch()?;
    /// assert_eq!(out.to_vec()?, [0, 1, 2, 3]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn cluster(mut self, blocks: usize) -> Self {
        self.grid.cluster_blocks = blocks;
        self
    }

    /// Caps a thread's registers so that this many blocks fit a multiprocessor, as the second
    /// argument of CUDA's `__launch_bounds__` does. Too tight a cap spills registers to memory, and
    /// one that the GPU cannot meet is ignored. The default, 0, sets none. Each value is compiled once.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// #[kernel]
    /// fn double(items: &mut [u32]) {
    ///     for at in (grid::thread_index()..items.len()).step_by(grid::thread_count()) {
    ///         items[at] *= 2;
    ///     }
    /// }
    ///
    /// let device = Device::auto()?;
    /// let (mut items, blocks) = (device.upload(&[1; 5000])?, 4 * device.multiprocessors());
    /// double(&mut items).blocks(blocks).resident_blocks(4).launch()?;
    /// assert_eq!(items.to_vec()?, [2; 5000]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn resident_blocks(mut self, blocks: usize) -> Self {
        self.grid.resident_blocks = (blocks > 0).then_some(blocks);
        self
    }

    /// The stream to launch on. The default is that of the first buffer or slice among the arguments.
    pub fn on(mut self, stream: &Stream) -> Self {
        self.stream = Some(stream.clone());
        self
    }

    /// Enqueues the kernel, after compiling it if this is its first use.
    #[inline]
    pub fn launch(self) -> Result<()> {
        launch_alone(&self.kernel, self.grid, self.stream.as_ref())
    }

    /// The PTX that the driver would compile for this launch. It needs no GPU: for the CPU device
    /// and the simulator, it is that of an H100.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// #[kernel]
    /// fn root(x: &mut [f32]) {
    ///     x[0] = x[0].sqrt();
    /// }
    ///
    /// let ptx = root(&mut Device::cpu().zeros(1)?).ptx()?;
    /// assert!(ptx.contains("sqrt.rn.f32"));
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    pub fn ptx(&self) -> Result<String> {
        print_ptx(&self.kernel, self.grid, self.stream.as_ref())
    }

    /// On Hopper, hides the time to start this kernel behind the one ahead of it, if that does the same.
    /// Its threads still wait for that one to end, so no result changes.
    ///
    /// ```
    /// use warpkit::prelude::*;
    ///
    /// #[kernel]
    /// fn double(items: &mut [u32]) {
    ///     items[grid::thread_index()] *= 2;
    /// }
    ///
    /// let mut items = Device::auto()?.upload(&[1; 256])?;
    /// for _ in 0..3 {
    ///     double(&mut items).starting_early().launch()?;
    /// }
    /// assert_eq!(items.to_vec()?, [8; 256]);
    /// # warpkit::Result::<()>::Ok(())
    /// ```
    #[inline]
    pub fn starting_early(mut self) -> Self {
        self.grid.starts_early = true;
        self
    }

    /// Enqueues the kernel as a step of `job`.
    #[inline]
    pub(crate) fn launch_in(self, job: &Job) -> Result<()> {
        let mut arguments = Arguments::default();
        self.kernel.__pass(&mut arguments);
        enqueue(job, &self.kernel, self.grid, &mut arguments)
    }
}

fn launch_alone(kernel: &dyn Kernel, grid: Grid, stream: Option<&Stream>) -> Result<()> {
    let mut arguments = Arguments::default();
    kernel.__pass(&mut arguments);
    let stream = stream.or(arguments.first_stream());
    let stream = stream.ok_or(Error::Invalid {
        cause: "a kernel with no buffer among its arguments needs `.on(&stream)`",
    })?;
    let name = match nvtx::is_on() {
        true => kernel.__describe().name,
        false => Job::LAUNCH,
    };
    enqueue(&Job::new(stream, name)?, kernel, grid, &mut arguments)
}

fn enqueue(job: &Job, kernel: &dyn Kernel, grid: Grid, arguments: &mut Arguments) -> Result<()> {
    arguments.check()?;
    let compiled = cache::compiled(job, kernel, grid.setup(job.target()), &arguments.constants)?;
    let blocks = grid.blocks.volume();
    if grid.cluster_blocks > 1 && !blocks.is_multiple_of(grid.cluster_blocks) {
        return Err(Error::Invalid {
            cause: "the blocks of a grid must be a multiple of those of a cluster",
        });
    }
    for hidden in &compiled.hidden {
        match hidden {
            Hidden::Extents => payload(Extents::new(grid.blocks)).__pass(arguments),
            Hidden::Log => arguments.push(job.log_address()?),
        }
    }
    job.launch(compiled, blocks, arguments)
}

fn print_ptx(kernel: &dyn Kernel, grid: Grid, stream: Option<&Stream>) -> Result<String> {
    let mut arguments = Arguments::default();
    kernel.__pass(&mut arguments);
    arguments.check()?;
    let stream = stream.or(arguments.first_stream());
    let target = stream.map_or(Target::Hopper, Stream::target);
    Ok(ptx::print(&record(kernel, grid.setup(target))?.0))
}

/// Traces `kernel`, if some GPU could run such a block and cluster.
fn record(kernel: &dyn Kernel, setup: Setup) -> Result<(Program, Vec<Hidden>)> {
    let Description { name, twin, .. } = kernel.__describe();
    let (threads, blocks) = (setup.block_shape.volume(), setup.cluster_blocks);
    Error::within("threads in a block", threads, MOST_THREADS)?;
    Error::within("blocks in a cluster", blocks, MOST_CLUSTER_BLOCKS)?;
    let empty = |cause| Err(Error::Invalid { cause });
    match (threads, blocks) {
        (0, _) => return empty("a block needs at least one thread"),
        (_, 0) => return empty("a cluster needs at least one block"),
        (_, 1) => {}
        _ => Error::supported(name, "clusters", Target::Hopper, setup.target)?,
    }
    trace::record(name, setup, &|| kernel.__arguments(), twin)
}

impl Job {
    /// Runs `work(arguments)` natively, as a step of this job on the CPU device.
    pub(crate) fn native<A: Argument>(&self, arguments: A, work: fn(A)) -> Result<()> {
        let mut passed = Arguments::default();
        arguments.__pass(&mut passed);
        // SAFETY: an `Argument` borrows only the memory that it passes, and `work` captures nothing.
        unsafe { self.run_native(&passed, move || work(arguments)) }
    }
}
