//! `partition`, `reverse`, `swap_with_slice` and `transpose_into`.

use super::*;
use crate::for_each_type;

fn partitioned<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> (usize, Vec<T>) {
    let (front, back): (Vec<_>, Vec<_>) = items.iter().partition(|&&v| test(v));
    (front.len(), [front, back].concat())
}

fn transposed<T: Copy>(items: &[T], rows: usize, columns: usize) -> Vec<T> {
    (0..items.len())
        .map(|at| items[at % rows * columns + at / rows])
        .collect()
}

#[test]
fn a_partition_keeps_both_orders() -> Result<()> {
    fn check<T: Sample>(
        setup: &Setup,
        (len, offset): (usize, usize),
        test: impl Unary<T, Output = bool>,
    ) -> Result<()> {
        let items = samples::<T>(offset + len);
        let mut x = setup.device.upload(&items)?;
        let (count, expected) = partitioned(&items[offset..], &*test);
        assert_eq!(x.slice_mut(offset..).partition(test)?.get()?, count);
        assert_same(
            &x.to_vec()?,
            &[&items[..offset], &expected].concat(),
            (len, setup),
        );
        Ok(())
    }
    for setup in setups() {
        let all = lengths(&setup).into_iter().chain([setup.long() / 2; 3]);
        for (case, (len, share)) in all.zip([50, 0, 100, 3, 97].into_iter().cycle()).enumerate() {
            check(
                &setup,
                (len, usize::from(case == 9)),
                op!(|v: u32| v % 100 < share),
            )?;
        }
        check(&setup, (setup.long() / 2, 0), op!(|v: [u8; 3]| v[0] == 1))?;
    }
    Ok(())
}

#[test]
fn reversals_and_swaps_touch_only_their_slices() {
    fn check<T: Sample>() {
        for setup in setups() {
            let even = setup.long() / 64 * 16;
            for (len, offset) in [(0, 0), (1, 0), (even, 0), (even + 1, 0), (even, 1)] {
                let mut items = samples::<T>(offset + 2 * len + 1);
                let mut x = setup.device.upload(&items).unwrap();
                let (mut front, back) = x.slice_mut(offset..offset + 2 * len).split_at(len);
                front.reverse().unwrap();
                front.swap_with_slice(back).unwrap();
                items[offset..][..len].reverse();
                items[offset..][..2 * len].rotate_left(len);
                assert_same(&x.to_vec().unwrap(), &items, (len, offset, &setup));
            }
        }
    }
    for_each_type!(check: u32, [u8; 3]);
}

#[test]
fn matrices_of_any_shape_are_transposed() {
    fn check<T: Sample>() {
        let shapes = [
            (0, 3),
            (1, 9),
            (2, 2),
            (3, 1500),
            (1504, 2),
            (16, 320),
            (144, 80),
            (67, 132),
            (80, 33),
        ];
        // No transposition depends on the instruction set.
        for setup in setups().into_iter().take(3) {
            for ((rows, columns), offset) in
                shapes.map(|it| (it, 0)).into_iter().chain([((32, 48), 1)])
            {
                let items = samples::<T>(offset + rows * columns + 1);
                let (x, mut out) = (
                    setup.device.upload(&items).unwrap(),
                    setup.device.upload(&items).unwrap(),
                );
                let (inside, mut expected) = (offset..items.len() - 1, items.clone());
                let to = out.slice_mut(offset..);
                x.slice(inside.clone())
                    .transpose_into(rows, columns, to)
                    .unwrap();
                expected[inside.clone()].copy_from_slice(&transposed(
                    &items[inside],
                    rows,
                    columns,
                ));
                assert_same(&out.to_vec().unwrap(), &expected, (rows, columns, &setup));
            }
        }
    }
    for_each_type!(check: u8, u32, [u32; 3], [u64; 8]);
}

#[test]
fn the_rows_of_a_transpose_are_its_columns() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1u32, 2, 3, 4])?, device.zeros(4)?);
        x.transpose_into(2, 2, &mut y)?;
        let sums = y.iter().by(&Segments::rows(2, 2, 2)).inclusive_sum();
        assert_eq!(sums.collect()?.to_vec()?, [1, 4, 2, 6]);
    }
    Ok(())
}

#[test]
fn a_replay_rearranges_new_items() -> Result<()> {
    for setup in setups() {
        let (rows, columns) = (setup.long() / 200, 50);
        let work = |x: &mut Buffer<u32>| {
            let mut y = setup.device.zeros(x.len())?;
            x.reverse()?;
            x.transpose_into(rows, columns, &mut y)?;
            x.swap_with_slice(&mut y)?;
            x.partition(op!(|v: u32| v % 2 == 1))
        };
        replay(&setup, rows * columns, work, |items, after, count| {
            let reversed: Vec<_> = items.iter().rev().copied().collect();
            let expected = partitioned(&transposed(&reversed, rows, columns), |v| v % 2 == 1);
            assert!((count.get()?, after) == expected, "{setup:?}");
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn wrong_lengths_are_errors() -> Result<()> {
    for device in devices() {
        let (mut x, mut y) = (device.zeros::<u32>(6)?, device.zeros(5)?);
        assert_fails(x.swap_with_slice(&mut y), "6 items against 5");
        assert_fails(x.transpose_into(2, 2, &mut y), "6 items against 4");
        assert_fails(x.transpose_into(2, 3, &mut y), "6 items do not fit in 5");
        assert_fails(x.transpose_into(1 << 32, 1 << 32, &mut y), "overflows");
    }
    Ok(())
}
