//! Lengths past 2^32, with results checked on the device.

use super::*;

const LEN: usize = (1 << 32) + 48;

#[device]
fn pattern(at: usize) -> u8 {
    (at % 251) as u8
}

/// Whether item `at` is the pattern's item `origin(at)`.
fn holds(x: Slice<u8>, origin: impl Unary<usize, Output = usize>) -> Result<bool> {
    let is_right = op!(|(at, v): (usize, u8)| v == pattern((origin)(at)));
    x.iter().enumerate().all(is_right)?.get()
}

#[test]
#[ignore = "needs a GPU"]
fn items_move_past_two_to_the_32() -> Result<()> {
    let device = gpu();
    let ends = device.upload(&[(0, 5), (5, LEN - 7), (LEN - 7, LEN)])?;
    let places = ends
        .iter()
        .expand(op!(|(start, end): (usize, usize)| start..end));
    let bytes = places.map(op!(|(_, at): ((usize, usize), usize)| pattern(at)));
    let (mut x, mut y) = (bytes.collect()?, device.zeros(LEN)?);
    assert!(x.len() == LEN && holds(x.as_slice(), op!(|at: usize| at))?);

    x.transpose_into(LEN / 16, 16, &mut y)?;
    assert!(holds(
        y.as_slice(),
        op!(|at: usize| at % (LEN / 16) * 16 + at / (LEN / 16))
    )?);
    y.copy_from(&x)?;
    y.reverse()?;
    assert!(holds(y.as_slice(), op!(|at: usize| LEN - 1 - at))?);

    let (zeros, is_zero) = (LEN.div_ceil(251), op!(|v: u8| v == 0));
    assert_eq!(bytes.filter(is_zero).count()?.get()?, zeros);
    assert_eq!(bytes.filter(is_zero).collect_into(&mut y)?.get()?, zeros);
    assert_eq!(x.partition(is_zero)?.get()?, zeros);
    assert!(holds(x.slice(zeros..), op!(|at: usize| at % 250 + 1))?);
    assert_eq!(
        x.iter().dedup().collect_into(&mut y)?.get()?,
        LEN - zeros + 1
    );

    device.repeat_n((LEN - 2, 255u8), 1).scatter(&mut x)?;
    assert_eq!(
        x.iter().position(op!(|v: u8| v == 255))?.get()?,
        Some(LEN - 2)
    );
    assert_eq!(
        x.in_place().filter(op!(|v: u8| v != 255)).store()?.get()?,
        LEN - 1
    );
    Ok(())
}
