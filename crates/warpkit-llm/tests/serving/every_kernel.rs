//! Compiles the kernels in the shapes that a GPU gets, and checks their tokens against the CPU's.
//!
//! With `WARPKIT_SAVE_PTX` set, it leaves the files that `scripts/check_ptx.py` assembles.

use crate::support::*;
use fastrand::Rng;
use warpkit::{Result, prelude::*};
use warpkit_llm::{
    __testing::Policy,
    Gate, Router, Verified,
    cache::{BlockCopy, CacheError, Eviction, PrefixCache},
};

/// The results of sampling with log-probabilities, and of verifying the same rows as a chain.
fn results<T: Rounded>(
    setup: &Setup,
    rows: &[Request],
    padding: Padding,
) -> Result<(Vec<Answer>, Vec<i32>)> {
    let (device, width) = (&setup.device, rows[0].logits.len());
    let (input, draft) = (
        Uploaded::<T>::new(device, rows, 2, padding)?,
        device.zeros(1)?,
    );
    let (probabilities, mut tokens) = (
        device.upload(&vec![1.0 / width as f32; width])?,
        device.zeros(2)?,
    );
    let (mut count, mut status) = (device.zeros(1)?, device.zeros(1)?);
    let out = Verified::new(&mut tokens, &mut count, &mut status);
    setup.sampler().verify(
        &input.batch()?,
        draft.view([1, 1])?,
        Some(probabilities.view([1, width])?),
        out,
    )?;
    Ok((setup.answers::<T>(rows, padding, false)?, tokens.to_vec()?))
}

/// Short rows, in the shape that an H100 gives `batch` rows of 128,256.
fn check<T: Rounded>(batch: usize, is_edited: bool, before: usize) -> Result<()> {
    let (rng, device) = (&mut Rng::with_seed(1), Device::auto()?);
    let mut row = || {
        let row = Request {
            top_k: 50,
            top_p: 0.9,
            ..request(normal(rng, 600, 3.0))
        };
        if is_edited { row.edited(rng) } else { row }
    };
    let (rows, padding, mut setup) = ([row(), row()], Padding { before, between: 0 }, cpu());
    let expected = results::<T>(&setup, &rows, padding)?;
    setup.overrides.policy = Some(Policy::choose(
        &device,
        132 / batch,
        128_256,
        16 / size_of::<T>(),
        is_edited,
        16,
    ));
    setup.device = device;
    assert_eq!(results::<T>(&setup, &rows, padding)?, expected);
    Ok(())
}

#[test]
fn sampling() -> Result<()> {
    check::<bf16>(1, false, 0)?;
    check::<bf16>(256, false, 0)?;
    check::<f32>(64, false, 1)?;
    check::<f16>(64, true, 1)
}

#[test]
fn routing() -> Result<()> {
    for count in [8, 256, 1024] {
        let experts_on = |device: Device| {
            let logits = device.upload(&normal(&mut Rng::with_seed(1), count, 1.0))?;
            let (mut experts, mut weights) = (device.zeros(4)?, device.zeros(4)?);
            Router::new(Gate::Softmax, 4).route(
                logits.view([1, count])?,
                None,
                &mut experts,
                &mut weights,
            )?;
            experts.to_vec()
        };
        assert_eq!(experts_on(Device::auto()?)?, experts_on(Device::cpu())?);
    }
    Ok(())
}

#[test]
fn kernel_that_copies_blocks() -> std::result::Result<(), CacheError> {
    let (device, cache) = (Device::auto()?, PrefixCache::new(2, 1, Eviction::Lru)?);
    let copies = device.upload(&[BlockCopy { from: 1, to: 0 }])?;
    // Blocks of whole vectors, and of less.
    for len in [8, 3] {
        let mut memory = device.range(0..2 * len as u16).collect()?;
        cache.copy_blocks(&mut memory, 1, &copies)?;
        let items = memory.to_vec()?;
        assert_eq!(items[..len], items[len..]);
    }
    Ok(())
}
