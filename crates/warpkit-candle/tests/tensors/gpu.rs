//! candle's streams and captures.

use crate::{refusal, scrambled};
use candle_core::{
    DType, Device, Result, Tensor,
    cuda::{
        WrapErr,
        cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode},
    },
};
use std::{
    sync::{Arc, Barrier},
    thread,
};
use warpkit_candle::{Direction::*, Sampling, argsort, cumsum, sample, sort, top_k};

fn logits(bound: usize) -> Result<Tensor> {
    let items = (scrambled(4 * 32_000, bound)? / 97.0)?;
    items.to_dtype(DType::F32)?.reshape((4, 32_000))
}

fn everything(x: &Tensor, position: &Tensor) -> Result<[Tensor; 6]> {
    let x = x.narrow(1, 1, 31_999)?;
    let (best, places) = top_k(&x, 1, 50)?;
    let (tokens, _) = sample(&x, &Sampling::new(1, position).top_p(0.9))?;
    let (sorted, order) = (sort(&x, 1, Descending)?, argsort(&x, 1, Ascending)?);
    Ok([best, places, tokens, sorted, order, cumsum(&x.t()?, 0)?])
}

fn assert_same(on_gpu: &[Tensor], on_cpu: &[Tensor]) -> Result<()> {
    let items = |x: &Tensor| {
        x.to_device(&Device::Cpu)?
            .to_dtype(DType::F64)?
            .flatten_all()?
            .to_vec1::<f64>()
    };
    for (at, (found, expected)) in on_gpu.iter().zip(on_cpu).enumerate() {
        assert!(items(found)? == items(expected)?, "result {at} differs");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn work_falls_in_line_with_candles_on_either_kind_of_stream() -> Result<()> {
    let position = Tensor::new(&[5u32; 4], &Device::Cpu)?;
    for device in [Device::new_cuda(0)?, Device::new_cuda_with_stream(0)?] {
        let square = Tensor::ones((8192, 8192), DType::F32, &device)?;
        let (x, on_gpu) = (
            logits(997)?.to_device(&device)?,
            position.to_device(&device)?,
        );
        // The first round compiles, and in the second the input is not ready for milliseconds.
        for factor in [1.0, 2.0] {
            let late =
                (square.matmul(&square)?.narrow(0, 0, 4)?.narrow(1, 0, 1)? * (factor / 8192.0))?;
            let found = everything(&x.broadcast_mul(&late)?, &on_gpu)?;
            assert_same(&found, &everything(&(logits(997)? * factor)?, &position)?)?;
        }
        assert!(refusal(sample(&x, &Sampling::new(1, &position))).contains("device mismatch"));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_capture_replays_on_new_inputs() -> Result<()> {
    let own_stream = Device::new_cuda_with_stream(0)?;
    // SAFETY: its tensors are used on its one stream.
    unsafe { own_stream.as_cuda_device()?.disable_event_tracking() };
    for device in [Device::new_cuda(0)?, own_stream] {
        let stream = device.as_cuda_device()?.cuda_stream();
        let x = Tensor::zeros((4, 32_000), DType::F32, &device)?;
        let position = Tensor::zeros(4, DType::U32, &device)?;

        stream
            .begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)
            .w()?;
        let results = everything(&x, &position);
        let reusing = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let (graph, results) = (stream.end_capture(reusing).w(), results?);
        let graph = graph?.expect("a capture gives a graph");

        for step in 1..4u32 {
            let (next, at) = (
                logits(300 * step as usize)?,
                Tensor::new(&[step; 4], &Device::Cpu)?,
            );
            x.slice_set(&next.to_device(&device)?, 0, 0)?;
            position.slice_set(&at.to_device(&device)?, 0, 0)?;
            graph.launch().w()?;
            assert_same(&results, &everything(&next, &at)?)?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn threads_let_go_of_a_device_that_is_gone() -> Result<()> {
    let (kept, dropped) = (Device::new_cuda(0)?, Device::new_cuda_with_stream(0)?);
    let stream = Arc::downgrade(&dropped.as_cuda_device()?.cuda_stream());
    let use_once =
        |device: &Device| cumsum(&Tensor::new(&[1f32, 2.0], device)?, 0)?.to_vec1::<f32>();
    let step = Barrier::new(2);
    let work = |dropped: Device| {
        let first = use_once(&dropped);
        drop(dropped);
        step.wait();
        let second = use_once(&kept);
        step.wait();
        let holders = stream.strong_count();
        // A thread that ended would let go in any case.
        step.wait();
        assert_eq!([first.unwrap(), second.unwrap()], [[1.0, 3.0]; 2]);
        assert_eq!(holders, 0);
    };
    thread::scope(|scope| {
        for device in [dropped.clone(), dropped] {
            scope.spawn(|| work(device));
        }
    });
    Ok(())
}
