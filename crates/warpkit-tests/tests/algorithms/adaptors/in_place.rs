//! `in_place`.

use super::*;

#[test]
fn a_filter_leaves_the_rest_as_it_was() -> Result<()> {
    for setup in setups() {
        // The CPU goes in waves of a million.
        let waves = (setup.device.kind() == warpkit::DeviceKind::Cpu).then_some(1_100_000);
        let all = lengths(&setup)
            .into_iter()
            .chain([setup.long(); 2])
            .chain(waves);
        for (case, (len, every)) in all.zip([2, 5000, 3].into_iter().cycle()).enumerate() {
            let (mut items, offset) = (samples::<u32>(len), usize::from(case == 8));
            let mut x = setup.device.upload(&items)?;
            let mut part = x.slice_mut(offset..);
            let kept = part
                .in_place()
                .filter(op!(|v: u32| !v.is_multiple_of(every)));
            let count = kept.map(op!(|v: u32| !v)).store()?;

            let kept = items[offset..].iter().filter(|&v| v % every != 0);
            let kept: Vec<_> = kept.map(|v| !v).collect();
            items[offset..][..kept.len()].copy_from_slice(&kept);
            assert_eq!(count.get()?, kept.len());
            assert_same(&x.to_vec()?, &items, (len, &setup));
        }
    }
    Ok(())
}

#[test]
fn a_replay_scans_and_maps_new_items() -> Result<()> {
    for setup in setups() {
        let len = 1 + (1 << setup.long().ilog2());
        let work = |x: &mut Buffer<u32>| {
            x.in_place().exclusive_scan(1, op!(mix)).store()?;
            x.in_place().inclusive_scan(op!(mix)).store()?;
            let pairs = x.in_place().zip(setup.device.range(0..len as u32));
            pairs.map(op!(|(v, at): (u32, u32)| v ^ at)).store()?;
            let gap = op!(|(a, b): (Option<u32>, u32)| b.wrapping_sub(a.unwrap_or(0)));
            x.in_place().adjacent().map(gap).store()
        };
        replay(&setup, len, work, |items, after, count| {
            let scanned = reference::inclusive_scan(&reference::exclusive_scan(items, 1, mix), mix);
            let mapped: Vec<_> = scanned.into_iter().zip(0..).map(|(v, at)| v ^ at).collect();
            assert_same(
                &reference::inclusive_scan(&after, u32::wrapping_add),
                &mapped,
                &setup,
            );
            assert_eq!(count.get()?, len);
            Ok(())
        })?;
    }
    Ok(())
}
