//! Sampling, against `warpkit-llm` itself.

use crate::{device, refusal, scrambled};
use candle_core::{DType, Device, Result, Tensor};
use warpkit_candle::{History, Order, Sampling, Status, sample};
use warpkit_llm::{Batch, Sampler};

const ROWS: usize = 8;
const WIDTH: usize = 1000;

fn reference(logits: &[f32], temperatures: &[f32]) -> warpkit::Result<Vec<u32>> {
    let device = warpkit::Device::cpu();
    let (logits, temperatures) = (device.upload(logits)?, device.upload(temperatures)?);
    let seeds = device.upload(&Vec::from_iter(7..7 + ROWS as u64))?;
    let (positions, top_k) = (device.upload(&[3; ROWS])?, device.upload(&[200; ROWS])?);
    let (top_p, min_p) = (device.upload(&[0.4; ROWS])?, device.upload(&[0.2; ROWS])?);
    let batch = Batch::new(logits.view([ROWS, WIDTH])?, &seeds, &positions)?;
    let batch = batch
        .temperature(&temperatures)?
        .top_k(&top_k)?
        .top_p(&top_p)?
        .min_p(&min_p)?;
    let (mut tokens, mut statuses) = (device.zeros(ROWS)?, device.zeros(ROWS)?);
    Sampler::new(Order::Joint).sample(&batch, &mut tokens, &mut statuses)?;
    Ok(tokens
        .to_vec()?
        .into_iter()
        .map(i32::cast_unsigned)
        .collect())
}

#[test]
fn the_last_positions_logits_give_the_samplers_tokens() -> Result<()> {
    let device = device();
    let all = (scrambled(ROWS * 2 * WIDTH, 64)? / 8.0)?.reshape((ROWS, 2, WIDTH))?;
    let last = |all: &Tensor| all.narrow(1, 1, 1)?.squeeze(1);
    let temperatures = Vec::from_iter((0..ROWS).map(|row| row as f32 / 4.0));
    let flat = last(&all)?.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?;
    let expected = reference(&flat, &temperatures).unwrap();

    let temperatures = Tensor::new(temperatures, &device)?;
    let sampling = Sampling::new(7, 3)
        .order(Order::Joint)
        .temperature(&temperatures);
    let sampling = sampling.top_k(200).top_p(0.4).min_p(0.2);
    for dtype in [DType::F32, DType::BF16, DType::F16] {
        let logits = last(&all.to_dtype(dtype)?.to_device(&device)?)?;
        let (tokens, statuses) = sample(&logits, &sampling)?;
        assert_eq!(tokens.to_vec1::<u32>()?, expected);
        assert_eq!(statuses.to_vec1::<u8>()?, [Status::Sampled as u8; ROWS]);
    }
    Ok(())
}

#[test]
fn a_bad_row_is_flagged_alone() -> Result<()> {
    let device = device();
    let columns = Tensor::new(&[[1f32, f32::NAN, 1.0], [2.0, 0.0, 2.0]], &device)?;
    let mask = Tensor::new(&[[0b01u32], [0b11], [0b00]], &device)?;
    let (tokens, statuses) = sample(&columns.t()?, &Sampling::new(0, 0).mask(&mask))?;
    assert_eq!(tokens.to_vec1::<u32>()?, [0, u32::MAX, u32::MAX]);
    let expected = [Status::Sampled, Status::Poisoned, Status::Dead];
    assert_eq!(statuses.to_vec1::<u8>()?, expected.map(|it| it as u8));
    Ok(())
}

#[test]
fn bias_and_each_penalty_move_the_best_token() -> Result<()> {
    let device = device();
    let logits = Tensor::new(&[4f32, 3.0, 2.0], &device)?;
    let best = |sampling: Sampling| {
        sample(&logits, &sampling.temperature(0.0))?
            .0
            .to_scalar::<u32>()
    };
    let plain = Sampling::new(0, 0);
    assert_eq!(best(plain)?, 0);
    let (last, lift) = (
        Tensor::new(&[2u32], &device)?,
        Tensor::new(&[9f32], &device)?,
    );
    assert_eq!(best(plain.bias(&last, &lift))?, 2);

    let past = Tensor::new(&[1u32, 0, 0], &device)?;
    let history = History::new(&past, 1, 3);
    assert_eq!(best(plain.history(history.presence_penalty(0.6)))?, 0);
    assert_eq!(best(plain.history(history.presence_penalty(2.5)))?, 1);
    assert_eq!(best(plain.history(history.frequency_penalty(0.6)))?, 1);
    assert_eq!(best(plain.history(history.repetition_penalty(3.0)))?, 2);
    Ok(())
}

#[test]
fn wrong_shapes_and_dtypes_are_refused() -> Result<()> {
    let logits = Tensor::zeros((2, 5), DType::F32, &Device::Cpu)?;
    let (plain, three) = (Sampling::new(0, 0), Tensor::new(&[1f32; 3], &Device::Cpu)?);
    assert!(refusal(sample(&logits, &plain.top_p(&three))).contains("top_p"));
    assert!(refusal(sample(&logits.unsqueeze(0)?, &plain)).contains("logits"));
    assert!(refusal(sample(&logits.to_dtype(DType::U8)?, &plain)).contains("logits"));
    Ok(())
}
