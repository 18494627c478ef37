//! The flat adaptors and consumers, and what moves items, against std on every device under test.

mod dedup;
mod expand;
mod find;
mod huge;
mod in_place;
mod positions;
mod rearrange;
mod scatter;

use crate::common::*;
use warpkit::{Error, Result, prelude::*};

/// Captures `work` on `len` zeros. Then for new samples in each replay, `check` gets them, the
/// buffer as the replay has left it, and the graph's output.
fn replay<R>(
    setup: &Setup,
    len: usize,
    work: impl FnOnce(&mut Buffer<u32>) -> Result<R>,
    check: impl Fn(&[u32], Vec<u32>, &R) -> Result<()>,
) -> Result<()> {
    let mut x = setup.device.zeros(len)?;
    let graph = setup.device.default_stream().capture(|| work(&mut x))?;
    for seed in 0..2 {
        let items = &samples::<u32>(len + seed)[..len];
        x.write(items)?;
        graph.launch()?;
        check(items, x.to_vec()?, graph.output())?;
    }
    Ok(())
}

/// Lengths that end inside a run, a row, a warp's part and a tile, and on a tile's edge.
fn lengths(setup: &Setup) -> [usize; 7] {
    [0, 1, 2, 77, 513, 1 << setup.long().ilog2(), setup.long()]
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, cause: &str) {
    let message = result.err().map(|error: Error| error.to_string());
    assert!(
        message.as_ref().is_some_and(|it| it.contains(cause)),
        "{message:?} lacks {cause:?}"
    );
}
