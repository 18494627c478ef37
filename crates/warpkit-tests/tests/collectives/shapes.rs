//! The tiles that the tests try, and how to run a kernel on each.

use crate::{common::*, targets};
use std::fmt::Debug;
use warpkit::{Result, block::Layout, prelude::*, warp::Group};

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub threads: usize,
    /// Of each tile.
    pub team: usize,
    pub layout: Layout,
}

impl Shape {
    pub fn capacity(self) -> usize {
        self.team * self.layout.per_thread()
    }

    pub fn tiles(self) -> usize {
        self.threads / self.team
    }
}

/// Every kind of layout, on blocks of whole warps and not, and within groups.
pub fn shapes() -> Vec<Shape> {
    let block = |threads, layout| Shape {
        threads,
        team: threads,
        layout,
    };
    let groups = |threads, team, layout: Layout| Shape {
        threads,
        team,
        layout: layout.within(Group::new(team)),
    };
    vec![
        block(128, Layout::blocked(8)),
        block(1, Layout::blocked(5)),
        block(77, Layout::blocked(3)),
        block(1024, Layout::blocked(1)),
        block(96, Layout::striped(4)),
        block(45, Layout::warp_striped(2)),
        block(160, Layout::vectorized::<u64>(4)),
        groups(64, 32, Layout::vectorized::<u64>(4)),
        groups(40, 4, Layout::blocked(6)),
    ]
}

/// A few of [`shapes`], for tests over many types.
pub fn some_shapes() -> Vec<Shape> {
    [0, 2, 7].map(|at| shapes()[at]).into()
}

/// What a test's kernel needs to find its tile. Tile `i` starts at position `i * capacity`.
#[derive(Clone, Copy, Value)]
pub struct Tiling {
    pub layout: Layout,
    team: usize,
}

#[device]
impl Tiling {
    pub fn index(self) -> usize {
        block::thread_index() / self.team
    }

    pub fn start(self) -> usize {
        self.index() * self.layout.capacity()
    }

    pub fn load<T: Item>(self, input: &[T], len: usize) -> block::Tile<T> {
        self.layout.load(&input[self.start()..self.start() + len])
    }

    pub fn store<T: Item>(self, tile: block::Tile<T>, out: &mut [T]) {
        tile.store(&mut out[self.start()..self.start() + self.layout.capacity()]);
    }
}

/// Calls `check` with the items of each tile, and all the output in its place, for several lengths.
pub fn for_tiles<I: Item, O: Item>(
    shapes: Vec<Shape>,
    items: impl Fn(usize) -> Vec<I>,
    run: impl Fn(&Buffer<I>, usize, &mut Buffer<O>, Tiling, usize) -> Result<()>,
    check: impl Fn(&[I], &[O], &dyn Debug),
) -> Result<()> {
    // Only the first of the shapes differs enough between instruction sets to be worth both.
    let setups = targets().enumerate();
    for (setup, shape) in setups.flat_map(|(at, setup)| {
        let count = if at == 0 { shapes.len() } else { 1 };
        shapes[..count]
            .iter()
            .map(move |&shape| (setup.device.clone(), shape))
    }) {
        let (capacity, tiling) = (
            shape.capacity(),
            Tiling {
                layout: shape.layout,
                team: shape.team,
            },
        );
        let items = items(shape.tiles() * capacity);
        let input = setup.upload(&items)?;
        for len in [0, 1, 2, capacity / 3, capacity / 2, capacity - 1, capacity] {
            let context = (setup.kind(), shape, len);
            let mut out = setup.zeros(items.len())?;
            run(&input, len, &mut out, tiling, shape.threads)?;
            let out = out
                .to_vec()
                .unwrap_or_else(|error| panic!("{error}, {context:?}"));
            for (items, out) in items.chunks(capacity).zip(out.chunks(capacity)) {
                check(&items[..len], out, &context);
            }
        }
    }
    Ok(())
}

/// The `run` of [`for_tiles`], for a kernel that takes any further arguments first.
macro_rules! run {
    ($kernel:ident $(, $argument:expr)*) => {
        |input, len, out, tiling, threads| $kernel($($argument,)* input, len, out, tiling).threads(threads).launch()
    };
}
pub(crate) use run;

/// Few distinct keys, some of which are equal with different bits.
pub fn awkward_floats(len: usize) -> Vec<f32> {
    let keys = [
        0.0,
        -0.0,
        f32::NAN,
        -f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        1.5,
        -2.0,
    ];
    samples::<u8>(len)
        .iter()
        .map(|&at| keys[at as usize % keys.len()])
        .collect()
}
