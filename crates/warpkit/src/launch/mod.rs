//! Launching kernels.

mod cache;

use crate::{
    Error, Result, Stream,
    device::{Arguments, Job},
    lang::{
        Argument, conjure,
        trace::{Tree, Val},
    },
};
use std::{any::TypeId, marker::PhantomData};

/// The most threads in a block, on every GPU.
const MOST_THREADS: usize = 1024;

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
        let twin = |arguments: Val<()>| _ = conjure::<G>()(arguments.retype());
        Description {
            name: self.name,
            identity: typeid::of::<Self>(),
            twin,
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
            blocks: 1,
            threads: 256,
            resident_blocks: None,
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
    blocks: usize,
    threads: usize,
    resident_blocks: Option<usize>,
}

impl<K: Kernel> Launch<K> {
    /// The number of blocks, up to 2^31 - 1. The default is one, and with none nothing runs.
    #[inline]
    pub fn blocks(mut self, blocks: usize) -> Self {
        self.grid.blocks = blocks;
        self
    }

    /// The threads in each block, from 1 to 1,024. The default is 256. Each size is compiled once.
    #[inline]
    pub fn threads(mut self, threads: usize) -> Self {
        self.grid.threads = threads;
        self
    }

    /// Caps a thread's registers so that this many blocks fit a multiprocessor.
    #[inline]
    pub(crate) fn resident_blocks(mut self, blocks: usize) -> Self {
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
    enqueue(&Job::new(stream, "launch")?, kernel, grid, &mut arguments)
}

fn enqueue(job: &Job, kernel: &dyn Kernel, grid: Grid, arguments: &mut Arguments) -> Result<()> {
    arguments.check()?;
    Error::within("threads in a block", grid.threads, MOST_THREADS)?;
    if grid.threads == 0 {
        return Err(Error::Invalid {
            cause: "a block needs at least one thread",
        });
    }
    let compiled = cache::compiled(job, kernel, grid, &arguments.constants)?;
    job.launch(compiled, grid.blocks, arguments)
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
