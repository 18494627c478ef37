//! `scatter`.

use super::*;

#[test]
fn a_slot_that_is_named_once_gets_its_item() -> Result<()> {
    for setup in setups() {
        let len = setup.long() / 2;
        let old = samples::<Affine>(len);
        let work = |x: &mut Buffer<u32>| {
            let pair = op!(|v: u32| (!v.is_multiple_of(3)).then_some((
                v as usize % len,
                Affine {
                    flag: 1,
                    scale: 2,
                    shift: v
                }
            )));
            let mut slots = setup.device.repeat_n(old[0], len).collect()?;
            x.iter().filter_map(pair).scatter(&mut slots)?;
            Ok(slots)
        };
        replay(&setup, len, work, |items, _, slots| {
            let mut named = vec![Vec::new(); len];
            for &v in items.iter().filter(|&v| v % 3 != 0) {
                named[v as usize % len].push(v);
            }
            for (got, named) in slots.to_vec()?.into_iter().zip(named) {
                match named[..] {
                    [] => assert_eq!(got, old[0]),
                    [shift] => assert_eq!((got.scale, got.shift), (2, shift)),
                    _ => {}
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn an_index_out_of_bounds_is_a_fault() -> Result<()> {
    for device in devices() {
        for index in [3, -1] {
            let (pairs, mut x) = (device.upload(&[(index, 1u32)])?, device.zeros(5)?);
            pairs.iter().scatter(x.slice_mut(1..4))?;
            assert_fails(x.to_vec(), "given to a scatter is out of bounds");
            assert_eq!(x.to_vec()?, [0; 5]);
        }
    }
    Ok(())
}
