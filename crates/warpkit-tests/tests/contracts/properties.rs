//! Random pipelines over random lengths and offsets, against the same steps on a `Vec`.

use crate::common::*;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use warpkit::{Result, prelude::*};

#[derive(Clone, Copy, Debug)]
enum Step {
    Map(u32),
    Filter(u32),
    /// Keeps this many 256ths of the items, by a length on the device.
    TakeThenScan(usize),
    ScanThenFilter(u32),
    FilterThenEnumerate(u32),
    Sort,
}

fn steps() -> impl Strategy<Value = Step> {
    prop_oneof![
        any::<u32>().prop_map(Step::Map),
        any::<u32>().prop_map(Step::Filter),
        (0..300usize).prop_map(Step::TakeThenScan),
        any::<u32>().prop_map(Step::ScanThenFilter),
        any::<u32>().prop_map(Step::FilterThenEnumerate),
        Just(Step::Sort),
    ]
}

impl Step {
    fn on_host(self, mut items: Vec<u32>) -> Vec<u32> {
        match self {
            Self::Map(salt) => items.iter_mut().for_each(|v| *v = mix(*v, salt)),
            Self::Filter(bar) => items.retain(|&v| v >= bar),
            Self::TakeThenScan(share) => {
                items.truncate(items.len() * share / 256);
                items = reference::exclusive_scan(&items, 1, mix);
            }
            Self::ScanThenFilter(bar) => {
                items = Self::Filter(bar).on_host(reference::inclusive_scan(&items, mix))
            }
            Self::FilterThenEnumerate(bar) => {
                let kept = Self::Filter(bar).on_host(items);
                items = (0..).zip(kept).map(|(at, v)| mix(at, v)).collect();
            }
            Self::Sort => items.sort(),
        }
        items
    }

    /// Gives the number of items that it wrote.
    fn on_device(self, input: Slice<u32>, mut out: SliceMut<u32>) -> Result<usize> {
        let (items, at_least) = (input.iter(), |bar: u32| op!(|v: u32| v >= bar));
        let count = match self {
            Self::Map(salt) => items.map(op!(|v: u32| mix(v, salt))).collect_into(out)?,
            Self::Filter(bar) => items.filter(at_least(bar)).collect_into(out)?,
            Self::TakeThenScan(share) => {
                let len = input.stream().device().scalar(input.len() * share / 256)?;
                items
                    .take(&len)
                    .exclusive_scan(1, op!(mix))
                    .collect_into(out)?
            }
            Self::ScanThenFilter(bar) => items
                .inclusive_scan(op!(mix))
                .filter(at_least(bar))
                .collect_into(out)?,
            Self::FilterThenEnumerate(bar) => {
                let numbered = items.filter(at_least(bar)).enumerate();
                numbered
                    .map(op!(|(at, v): (usize, u32)| mix(at as u32, v)))
                    .collect_into(out)?
            }
            Self::Sort => {
                let count = items.collect_into(&mut out)?;
                out.slice_mut(..input.len()).sort()?;
                count
            }
        };
        count.get()
    }
}

/// Each step writes at an offset of its own, between items that must stay zero.
fn check_pipeline(
    setup: &Setup,
    len: usize,
    first_offset: usize,
    steps: &[(Step, usize)],
) -> Result<()> {
    let all = samples::<u32>(first_offset + len);
    let (mut x, mut start) = (setup.device.upload(&all)?, first_offset);
    let mut expected = all[start..].to_vec();
    for &(step, offset) in steps {
        let (len, mut out) = (expected.len(), setup.device.zeros(expected.len() + 16)?);
        let count = step.on_device(
            x.slice(start..start + len),
            out.slice_mut(offset..offset + len),
        )?;
        expected = step.on_host(expected);
        assert_eq!(count, expected.len(), "{step:?}, {setup:?}");
        let mut padded = vec![0; out.len()];
        padded[offset..][..count].copy_from_slice(&expected);
        assert_same(&out.to_vec()?, &padded, (step, setup));
        (x, start) = (out, offset);
    }
    let total = x
        .slice(start..start + expected.len())
        .iter()
        .reduce(op!(mix))?;
    assert_eq!(total.get()?, reference::reduce(&expected, mix), "{setup:?}");
    Ok(())
}

proptest! {
    #![proptest_config(Config {
        cases: 24,
        max_shrink_iters: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn pipelines_agree_with_the_host(
        len in prop_oneof![0..70usize, 0..3000usize, 0..20_000usize],
        offset in 0..8usize,
        steps in prop::collection::vec((steps(), 0..8usize), 1..5),
    ) {
        for setup in setups() {
            check_pipeline(&setup, len, offset, &steps).unwrap();
        }
    }
}
