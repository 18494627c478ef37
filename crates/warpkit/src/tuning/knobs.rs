//! What a table may set. Stored files use these names and values, so none is ever taken away.

/// The most knobs that an algorithm has.
const MOST_KNOBS: usize = 8;

/// A family of calls that share their policies.
///
/// ```
/// for algorithm in warpkit::tune::Algorithm::all() {
///     for knob in algorithm.knobs() {
///         println!("{} has {}: {:?}", algorithm.name(), knob.name(), knob.values());
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Algorithm {
    pub(super) family: Family,
    name: &'static str,
    knobs: &'static [Knob],
}

/// One number of an algorithm's policy. See [`Algorithm`] for an example.
#[derive(Debug)]
pub struct Knob {
    name: &'static str,
    part: &'static str,
    values: &'static [usize],
}

impl Algorithm {
    /// Every algorithm that can be tuned.
    pub fn all() -> &'static [Self] {
        ALL
    }

    /// The one that a table calls `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|it| it.name == name)
    }

    /// What a table calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What a rule for it may set.
    pub fn knobs(&self) -> &'static [Knob] {
        self.knobs
    }
}

impl Knob {
    /// What a table calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it shapes. The best values of the knobs of one part depend much on each other.
    pub fn part(&self) -> &'static str {
        self.part
    }

    /// All that it may be, in rising order.
    pub fn values(&self) -> &'static [usize] {
        self.values
    }
}

/// What a rule sets, in the order of its algorithm's knobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choices(pub(super) [Option<u32>; MOST_KNOBS]);

impl Choices {
    pub const NONE: Self = Self([None; MOST_KNOBS]);

    /// The first `N`.
    #[inline]
    pub(super) fn first<const N: usize>(&self) -> [Option<usize>; N] {
        std::array::from_fn(|at| self.0[at].map(|it| it as usize))
    }
}

const fn knob(part: &'static str, name: &'static str, values: &'static [usize]) -> Knob {
    Knob { name, part, values }
}

const fn thread_bytes(values: &'static [usize]) -> Knob {
    knob("tile", "thread_bytes", values)
}

const THREADS: Knob = knob("tile", "threads", &[128, 256, 512]);
const STAGED_BYTES: Knob = thread_bytes(&[16, 32, 64, 128, 256]);
const PREFETCH: Knob = knob("prefetch", "prefetch_bytes", &[0, 512 << 10, 8 << 20]);
const SORT: &[Knob] = &[
    knob("split block", "split_threads", &[256, 512, 1024]),
    knob("split thread", "split_bytes", &[32, 64, 96, 128]),
    knob("finish block", "finish_threads", &[256, 512, 1024]),
    knob("finish thread", "finish_bytes", &[32, 64, 96, 128]),
    knob("pass", "pass_threads", &[256, 512, 1024]),
    knob("pass", "pass_items", &[8, 12, 16]),
    knob("skew", "passes_if_skewed", &[0, 1]),
];

macro_rules! algorithms {
    ($($family:ident $name:literal $knobs:expr;)*) => {
        /// An algorithm's place in [`ALL`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Family {
            $($family),*
        }

        pub(super) const ALL: &[Algorithm] = &[
            $(Algorithm { family: Family::$family, name: $name, knobs: $knobs }),*
        ];
    };
}

// Each policy's `tuned` reads its knobs in this order.
algorithms! {
    Map "map" &[THREADS, thread_bytes(&[32, 64, 128, 256])];
    Reduce "reduce" &[
        THREADS,
        thread_bytes(&[16, 32, 64, 128]),
        knob("grid", "blocks", &[256, 1024, 4096, 16384]),
    ];
    Scan "scan" &[THREADS, STAGED_BYTES, PREFETCH];
    Filter "filter" &[THREADS, STAGED_BYTES, PREFETCH];
    Partition "partition" &[THREADS, STAGED_BYTES, PREFETCH];
    Find "find" &[
        THREADS,
        thread_bytes(&[16, 32, 64, 128]),
        knob("grid", "blocks", &[256, 1024, 4096]),
    ];
    Expand "expand" &[
        THREADS,
        thread_bytes(&[16, 32, 64, 128]),
        knob("grid", "blocks", &[2048, 8192, 32768]),
    ];
    Scatter "scatter" &[THREADS, knob("tile", "thread_items", &[1, 2, 4, 8])];
    Transpose "transpose" &[THREADS, knob("tile", "tile_bytes", &[4 << 10, 8 << 10, 16 << 10, 32 << 10])];
    Histogram "histogram" &[
        knob("tile", "threads", &[256, 512, 1024]),
        thread_bytes(&[16, 32, 64, 128]),
        knob("grid", "resident_blocks", &[1, 2, 4]),
    ];
    Sort "sort" SORT;
    SortPairs "sort_pairs" SORT;
    MergeSort "merge_sort" &[
        THREADS,
        thread_bytes(&[32, 64, 128]),
        knob("ways", "ways", &[2, 4, 8]),
    ];
    Merge "merge" &[THREADS, thread_bytes(&[32, 64, 96, 160])];
    Sets "sets" &[THREADS, thread_bytes(&[32, 64, 96, 120])];
    Search "search" &[
        knob("top", "top_bytes", &[4 << 10, 16 << 10, 64 << 10]),
        knob("nodes", "node_bytes", &[32, 64, 128]),
        knob("leaves", "leaf_bytes", &[64, 128, 256]),
        knob("index", "least_needles", &[1 << 13, 1 << 17, 1 << 21]),
    ];
    TopK "top_k" &[THREADS, thread_bytes(&[32, 64, 128])];
    SegmentedReduce "segmented_reduce" &[THREADS, thread_bytes(&[32, 64, 128])];
    SegmentedScan "segmented_scan" &[THREADS, thread_bytes(&[32, 64, 128])];
    Runs "runs" &[THREADS, thread_bytes(&[32, 64, 128, 256])];
    SegmentedSort "segmented_sort" &[THREADS, thread_bytes(&[48, 80, 120])];
}
