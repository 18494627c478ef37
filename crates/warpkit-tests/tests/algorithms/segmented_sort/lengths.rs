//! Segments of every length, by keys and by a comparator.

use super::*;

/// Every way to cut `len` items that takes a path of its own.
fn all_cuts(setup: &Setup) -> Vec<Vec<u32>> {
    let (len, mut rng) = (setup.long(), fastrand::Rng::with_seed(5));
    let mut all = vec![mixed_cuts(len, 1)];
    if setup.device.kind() == DeviceKind::Simulator && !setup.tiny {
        all.push(cuts(0, len / 4, || rng.usize(..64)));
        return all;
    }
    let mut edges = setup.edge_lengths().into_iter().cycle();
    all.extend([
        vec![],
        vec![0, len as u32],
        cuts(0, len, || edges.next().unwrap()),
        cuts(1, len / 4, || rng.usize(..10)),
        cuts(0, len / 2, || rng.usize(..300)),
        [vec![0; 3_000], vec![1, 3], vec![len as u32 - 2; 3_000]].concat(),
    ]);
    all
}

#[test]
fn keys_of_every_spread() -> Result<()> {
    for setup in setups() {
        let uniform = samples::<u32>(setup.long());
        let skewed = uniform.iter().map(|it| it >> (it % 32)).collect();
        let spreads = [uniform, skewed, (0..setup.long() as u32).rev().collect()];
        for (round, cuts) in all_cuts(&setup).iter().enumerate() {
            let keys = &spreads[round % spreads.len()];
            let (mut x, offsets) = (setup.device.upload(keys)?, setup.device.upload(cuts)?);
            x.by(&Segments::from_offsets(offsets.iter())).sort()?;
            assert_same(&x.to_vec()?, &sorted(keys, &between(cuts)), (&setup, round));
        }
    }
    Ok(())
}

#[test]
fn pairs_are_stable_and_keep_their_bits() -> Result<()> {
    for setup in setups() {
        let (device, keys) = (&setup.device, odd_floats(setup.long()));
        for (round, cuts) in all_cuts(&setup).iter().enumerate().step_by(2) {
            let (mut x, offsets) = (device.upload(&keys)?, device.upload(cuts)?);
            let mut ids = device.range(0..keys.len() as u32).collect()?;
            x.by(&Segments::from_offsets(offsets.iter()))
                .sort_pairs(&mut ids)?;
            let expected = origins(&keys, &between(cuts), f32::compare);
            assert_same(&ids.to_vec()?, &expected, (&setup, round));
            let bits = |floats: Vec<f32>| Vec::from_iter(floats.into_iter().map(f32::to_bits));
            assert_same(&bits(x.to_vec()?), &bits(moved(&keys, &expected)), &setup);
        }
    }
    Ok(())
}

/// Random items, which end in a byte that tells their segment from its neighbours.
fn marked(len: usize, segments: &[Vec<usize>]) -> Vec<u32> {
    let mut items: Vec<_> = samples::<u32>(len).iter().map(|it| it | 0xff).collect();
    for (index, positions) in segments.iter().filter(|it| !it.is_empty()).enumerate() {
        positions
            .iter()
            .for_each(|&at| items[at] &= !0xff | (index as u32 % 2));
    }
    items
}

#[test]
fn a_comparator_is_stable_and_stays_in_its_segment() -> Result<()> {
    for setup in setups() {
        for (round, cuts) in all_cuts(&setup).iter().enumerate() {
            let segments = between(cuts);
            let items = marked(setup.long() + 1, &segments);
            let (mut x, offsets) = (
                setup.device.upload(&[&[0], &items[..]].concat())?,
                setup.device.upload(cuts)?,
            );
            let mut misaligned = x.slice_mut(1..);
            misaligned
                .by(&Segments::from_offsets(offsets.iter()))
                .sort_by(by_top_bits(HONEST, 0xff))?;
            let expected = moved(&items, &origins(&items, &segments, top_bits_order));
            assert_same(&misaligned.to_vec()?, &expected, (&setup, round));
        }
    }
    Ok(())
}

#[test]
fn a_lie_loses_no_item_and_spoils_no_other_segment() -> Result<()> {
    for setup in setups()
        .iter()
        .filter(|it| it.tiny || it.device.kind() != DeviceKind::Simulator)
    {
        let mut rng = fastrand::Rng::with_seed(9);
        let cuts = cuts(0, setup.long(), || {
            rng.usize(..setup.long() / 3) >> rng.u32(..8)
        });
        let segments = between(&cuts);
        let items = marked(setup.long(), &segments);
        let honest = moved(&items, &origins(&items, &segments, top_bits_order));
        for lie in [0, 1] {
            let (mut x, offsets) = (setup.device.upload(&items)?, setup.device.upload(&cuts)?);
            x.by(&Segments::from_offsets(offsets.iter()))
                .sort_by(by_top_bits(lie, 0))?;
            let got = x.to_vec()?;
            assert_same(&sorted(&got, &segments), &sorted(&items, &segments), setup);
            let is_spoilt = |at: &usize| got[*at] != honest[*at];
            let spoilt: Vec<_> = (0..got.len()).filter(is_spoilt).collect();
            assert!(
                !spoilt.is_empty() && spoilt.iter().all(|&at| got[at] & 0xff == lie),
                "{setup:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_graph_sorts_new_items_in_new_segments() -> Result<()> {
    for setup in setups()
        .iter()
        .filter(|it| it.tiny || it.device.kind() != DeviceKind::Simulator)
    {
        let (device, len) = (&setup.device, setup.long());
        let (mut x, mut y) = (device.zeros::<u32>(len)?, device.zeros::<u32>(len)?);
        let (mut offsets, mut order) = (device.zeros::<u32>(400)?, device.zeros::<u32>(len)?);
        let mut floats = device.zeros::<f32>(len)?;
        let graph = device.stream()?.capture(|| {
            let segments = Segments::from_offsets(offsets.iter());
            x.by(&segments).sort()?;
            y.by(&segments).sort_by(by_top_bits(HONEST, 0))?;
            floats
                .iter()
                .by(&segments)
                .argsort::<u32>()
                .collect_into(&mut order)
        })?;
        for seed in 0..2 {
            let (items, keys) = (
                &samples::<u32>(len + seed)[..len],
                &odd_floats(len + seed)[..len],
            );
            let mut cuts = mixed_cuts(len, seed as u64);
            cuts.resize(offsets.len(), *cuts.last().unwrap());
            x.write(items)?;
            y.write(items)?;
            floats.write(keys)?;
            offsets.write(&cuts)?;
            graph.launch()?;
            let segments = between(&cuts);
            assert_same(&x.to_vec()?, &sorted(items, &segments), setup);
            assert_same(
                &y.to_vec()?,
                &moved(items, &origins(items, &segments, top_bits_order)),
                setup,
            );
            let indices = order.slice(..graph.output().get()?).to_vec()?;
            assert_same(
                &indices,
                &argsorted(keys, &segments, f32::compare).concat(),
                setup,
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn segments_past_32_bits() -> Result<()> {
    let (device, start) = (gpu(), (1usize << 32) - 70_000);
    let items = samples::<u32>(200_000);
    let cuts = mixed_cuts(items.len(), 2);
    let far: Vec<_> = cuts.iter().map(|&at| start + at as usize).collect();
    let (mut x, offsets) = (
        device.zeros::<u32>(start + items.len())?,
        device.upload(&far)?,
    );
    x.slice_mut(start..).write(&items)?;
    x.by(&Segments::from_offsets(offsets.iter())).sort()?;
    assert_same(
        &x.slice(start..).to_vec()?,
        &sorted(&items, &between(&cuts)),
        start,
    );
    Ok(())
}
