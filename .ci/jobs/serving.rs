//! Samples a token from each of two rows.

use warpkit::prelude::*;
use warpkit_llm::{Batch, Sampler};

fn main() -> warpkit::Result<()> {
    let device = Device::cpu();
    let logits = device.upload(&[0.0f32, 2.0, 1.0, 5.0, 4.0, 3.0])?;
    let (zeros, top_k) = (device.zeros(2)?, device.upload(&[1, 1])?);
    let batch = Batch::new(logits.view([2, 3])?, &zeros, &zeros)?.top_k(&top_k)?;
    let (mut tokens, mut statuses) = (device.zeros(2)?, device.zeros(2)?);
    Sampler::default().sample(&batch, &mut tokens, &mut statuses)?;
    assert_eq!(tokens.to_vec()?, [1, 0]);
    println!("sampled {tokens:?}");
    Ok(())
}
