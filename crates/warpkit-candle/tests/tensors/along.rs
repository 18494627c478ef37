//! Sorts, top-k and sums against sequential ones.

use crate::{device, lines, refusal, scrambled};
use candle_core::{D, DType, Device, Result, Storage, Tensor, Var, op::BackpropOp};
use warpkit_candle::{Direction::*, argsort, cumsum, sort, top_k};

fn check_order(x: &Tensor, dim: usize) -> Result<()> {
    let (rows, k) = (lines(x, dim)?, x.dim(dim)?.min(3));
    for (direction, sign) in [(Ascending, 1.0), (Descending, -1.0)] {
        let (mut indices, mut items) = (Vec::new(), Vec::new());
        for row in &rows {
            let mut order = Vec::from_iter(0..row.len());
            order.sort_by(|&a, &b| (sign * row[a]).total_cmp(&(sign * row[b])));
            indices.push(Vec::from_iter(order.iter().map(|&at| at as f64)));
            items.push(Vec::from_iter(order.iter().map(|&at| row[at])));
        }
        let sorted = sort(x, dim, direction)?;
        assert_eq!((sorted.dtype(), sorted.dims()), (x.dtype(), x.dims()));
        assert_eq!(lines(&sorted, dim)?, items, "{x:?} along {dim}");
        assert_eq!(lines(&argsort(x, dim, direction)?, dim)?, indices);
        if direction == Descending {
            (items.iter_mut().chain(&mut indices)).for_each(|row| row.truncate(k));
            let (best, places) = top_k(x, dim, k)?;
            assert_eq!((lines(&best, dim)?, lines(&places, dim)?), (items, indices));
        }
    }
    Ok(())
}

/// The sums must be exact in the dtype of `x`.
fn check_sums(x: &Tensor, dim: usize) -> Result<()> {
    let mut rows = lines(x, dim)?;
    for row in &mut rows {
        (1..row.len()).for_each(|at| row[at] += row[at - 1]);
    }
    let sums = cumsum(x, dim)?;
    assert_eq!((sums.dtype(), sums.dims()), (x.dtype(), x.dims()));
    assert_eq!(lines(&sums, dim)?, rows, "{x:?} along {dim}");
    Ok(())
}

fn check_dtypes(dtypes: &[DType]) -> Result<()> {
    for &dtype in dtypes {
        let lowest = if [DType::U8, DType::U32].contains(&dtype) {
            0.0
        } else {
            -4.0
        };
        let x = (scrambled(63, 9)? + lowest)?
            .to_dtype(dtype)?
            .to_device(&device())?;
        let x = x.reshape((3, 21))?.narrow(0, 1, 2)?;
        check_order(&x, 1)?;
        check_sums(&x, 1)?;
    }
    Ok(())
}

#[test]
fn narrow_integers() -> Result<()> {
    check_dtypes(&[DType::U8, DType::I16])
}

#[test]
fn wide_integers() -> Result<()> {
    check_dtypes(&[DType::U32, DType::I32, DType::I64])
}

#[test]
fn floats() -> Result<()> {
    check_dtypes(&[DType::BF16, DType::F16, DType::F32, DType::F64])
}

#[test]
fn offsets_and_strides_along_every_dimension() -> Result<()> {
    let x = scrambled(4 * 5 * 6, 9)?
        .to_dtype(DType::F32)?
        .to_device(&device())?;
    let x = x.reshape((4, 5, 6))?;
    let views = [
        x.clone(),
        x.narrow(2, 1, 4)?,
        x.permute((2, 0, 1))?.narrow(1, 1, 3)?,
        x.narrow(1, 3, 1)?.broadcast_as((4, 7, 6))?,
        x.flatten_all()?.narrow(0, 1, 99)?,
    ];
    for view in views {
        for dim in 0..view.rank() {
            check_order(&view, dim)?;
            check_sums(&view, dim)?;
        }
    }
    Ok(())
}

#[test]
fn rows_of_32_000() -> Result<()> {
    let x = scrambled(2 * 32_000, 500)?
        .to_dtype(DType::F32)?
        .to_device(&device())?;
    check_order(&x.reshape((2, 32_000))?, 1)?;
    check_sums(&x.reshape((2, 32_000))?, 1)
}

#[test]
fn row_sums_of_a_transpose() -> Result<()> {
    let x = Tensor::new(&[[1f32, 2.0], [3.0, 4.0]], &device())?;
    let sums = cumsum(&x.t()?, D::Minus1)?.flatten_all()?;
    assert_eq!(sums.to_vec1::<f32>()?, [1.0, 4.0, 2.0, 6.0]);
    Ok(())
}

#[test]
fn nan_is_greatest_and_spoils_only_later_sums() -> Result<()> {
    let x = Tensor::new(&[0.75f32, 0.0, f32::NAN, 0.5, f32::INFINITY], &device())?;
    let text = |x: Tensor| x.to_vec1::<f32>().map(|items| format!("{items:?}"));
    assert_eq!(text(sort(&x, 0, Ascending)?)?, "[0.0, 0.5, 0.75, inf, NaN]");
    assert_eq!(top_k(&x, 0, 2)?.1.to_vec1::<u32>()?, [2, 4]);
    assert_eq!(text(cumsum(&x, 0)?)?, "[0.75, 0.75, NaN, NaN, NaN]");
    Ok(())
}

#[test]
fn empty_tensors_stay_empty() -> Result<()> {
    let x = Tensor::zeros((2, 3), DType::F32, &device())?;
    for empty in [x.narrow(0, 2, 0)?, x.narrow(1, 3, 0)?] {
        assert_eq!(sort(&empty, 1, Ascending)?.dims(), empty.dims());
        assert_eq!(argsort(&empty, 1, Ascending)?.dims(), empty.dims());
        assert_eq!(cumsum(&empty, 1)?.dims(), empty.dims());
    }
    assert_eq!(top_k(&x, 1, 0)?.1.dims(), [2, 0]);
    Ok(())
}

#[test]
fn gradients_flow() -> Result<()> {
    let x = Var::new(&[[2f32, 9.0], [3.0, 8.0], [1.0, 7.0]], &device())?;
    let weights = Tensor::new(&[1f32, 10.0, 100.0], x.device())?;
    let gradient = |y: Tensor| -> Result<Vec<f64>> {
        let loss = y
            .broadcast_mul(&weights.narrow(0, 0, y.dim(1)?)?)?
            .sum_all()?;
        Ok(lines(loss.backward()?.get(&x).unwrap(), 0)?.remove(0))
    };
    assert_eq!(gradient(cumsum(&x.t()?, 1)?)?, [111.0, 110.0, 100.0]);
    assert_eq!(gradient(sort(&x.t()?, 1, Ascending)?)?, [10.0, 100.0, 1.0]);
    assert_eq!(gradient(top_k(&x.t()?, 1, 2)?.0)?, [10.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let x = Tensor::zeros((2, 3), DType::F32, &device())?;
    assert!(refusal(top_k(&x, 1, 4)).contains("k is 4"));
    assert!(refusal(sort(&x, 2, Ascending)).contains("out of range"));
    let one = x.flatten_all()?.narrow(0, 0, 1)?;
    assert!(refusal(argsort(&one.broadcast_as(1 << 32)?, 0, Ascending)).contains("U32"));
    assert!(refusal(cumsum(&one.broadcast_as((1 << 31, 1 << 31))?, 0)).contains("too large"));

    let tiny_floats = Tensor::zeros(3, DType::F8E4M3, &Device::Cpu)?;
    assert!(refusal(cumsum(&tiny_floats, 0)).contains("F8E4M3"));
    let short = Storage::Cpu(candle_core::CpuStorage::U8(vec![0; 3]));
    let short = Tensor::from_storage(short, 4, BackpropOp::none(), false);
    assert!(refusal(sort(&short, 0, Ascending)).contains("past its storage"));
    Ok(())
}
