//! A histogram for each segment.

use super::*;

fn each_counted(segments: impl Iterator<Item = Vec<u32>>, count: usize) -> Vec<u64> {
    segments
        .flat_map(|indices| indices_counted(&indices, count))
        .collect()
}

#[test]
fn a_graph_counts_segments_of_any_lengths() -> Result<()> {
    for setup in setups() {
        let (device, len, count) = (&setup.device, 5_003, 11);
        let (mut x, mut offsets) = (device.zeros::<u32>(len)?, device.zeros::<u32>(301)?);
        let mut out = device.zeros(300 * count)?;
        let graph = device.stream()?.capture(|| {
            let counts = x
                .iter()
                .by(&Segments::from_offsets(offsets.iter()))
                .histogram(Bins::indices(count));
            counts.collect_into(&mut out)
        })?;
        let mut rng = fastrand::Rng::with_seed(3);
        for (crowding, indices) in spreads(len, count).iter().enumerate() {
            let mut cuts: Vec<_> = (0..301)
                .map(|_| rng.u32(..=len as u32) >> rng.usize(..=5 * crowding))
                .collect();
            cuts.sort();
            x.write(indices)?;
            offsets.write(&cuts)?;
            graph.launch()?;
            let segments = cuts
                .windows(2)
                .map(|it| indices[it[0] as usize..it[1] as usize].to_vec());
            assert_same(
                &out.to_vec()?,
                &each_counted(segments, count),
                (&setup, crowding),
            );
        }
    }
    Ok(())
}

#[test]
fn columns_and_what_follows() -> Result<()> {
    for device in devices() {
        let [indices, ..] = spreads(4 * 900, 70);
        let x = device.upload(&indices)?;
        let counts = x
            .iter()
            .by(&Segments::columns(3, 900, 4))
            .histogram(Bins::even(0..70, 70));
        let channels = (0..3).map(|at| indices.iter().copied().skip(at).step_by(4).collect());
        let doubled: Vec<_> = each_counted(channels, 70).iter().map(|n| 2 * n).collect();
        assert_eq!(
            counts.map(op!(|n: u64| 2 * n)).collect()?.to_vec()?,
            doubled
        );
    }
    Ok(())
}

#[test]
fn runs_write_only_as_many_counts_as_they_have() -> Result<()> {
    for device in devices() {
        let (x, keys) = (device.upload(&[1u32, 1, 0, 7])?, device.upload(b"aabb")?);
        let counts = x
            .iter()
            .by(&Segments::runs(keys.iter()))
            .histogram(Bins::indices(2));
        let mut out = device.upload(&[9u64; 6])?;
        assert_eq!(counts.collect_into(&mut out)?.get()?, 4);
        assert_eq!(out.to_vec()?, [0, 2, 1, 0, 9, 9]);
        let short = counts.collect_into(out.slice_mut(..3))?.get();
        assert!(short.unwrap_err().to_string().contains("too short"));
    }
    Ok(())
}

#[test]
fn bad_offsets_are_faults() -> Result<()> {
    for device in devices() {
        for cuts in [[0u32, 3, 2], [0, 2, 5]] {
            let (x, offsets) = (device.zeros::<u32>(4)?, device.upload(&cuts)?);
            let counts = x
                .iter()
                .by(&Segments::from_offsets(offsets.iter()))
                .histogram(Bins::indices(2));
            assert!(matches!(
                counts.collect()?.to_vec(),
                Err(Error::Fault { .. })
            ));
        }
    }
    Ok(())
}
