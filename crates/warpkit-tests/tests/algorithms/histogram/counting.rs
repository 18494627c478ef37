//! Any number of samples and of bins, and what goes before and after a histogram.

use super::*;

#[test]
fn tables_windows_and_the_cache_count_every_spread() -> Result<()> {
    for setup in setups() {
        let counts = if setup.tiny {
            [2, 256, 257, 513, 1_536, 1_537]
        } else {
            [2, 100, 8_192, 8_193, 60_000, 700_000]
        };
        for count in counts {
            let cheap = setup.device.kind() == warpkit::DeviceKind::Simulator && !setup.tiny;
            let all = spreads(setup.long() / if cheap { 2 } else { 1 }, count);
            for (spread, indices) in all.iter().enumerate().take(if cheap { 1 } else { 4 }) {
                let x = setup.device.upload(indices)?;
                let got = x
                    .iter()
                    .histogram(Bins::indices(count))
                    .collect()?
                    .to_vec()?;
                assert_same(
                    &got,
                    &indices_counted(indices, count),
                    (&setup, count, spread),
                );
            }
        }
    }
    Ok(())
}

#[test]
fn any_length_and_alignment() -> Result<()> {
    for setup in setups() {
        let bytes = samples::<u8>(setup.long() + 3);
        let x = setup.device.upload(&bytes)?;
        for (len, offset) in setup
            .some_lengths()
            .into_iter()
            .flat_map(|len| [(len, 0), (len, 3)])
        {
            let counts = x
                .slice(offset..offset + len)
                .iter()
                .histogram(Bins::even(10..210, 50));
            let bins = bytes[offset..][..len]
                .iter()
                .map(|&it| Some(usize::from(it.checked_sub(10)?) / 4));
            assert_eq!(
                counts.collect()?.to_vec()?,
                counted(bins, 50),
                "{setup:?}, {len}"
            );
        }
    }
    Ok(())
}

#[test]
fn it_fuses_with_what_goes_before_and_after() -> Result<()> {
    for setup in setups() {
        for count in [40, 5_000] {
            let [indices, ..] = spreads(3_001, count);
            let x = setup.device.upload(&indices)?;
            let odd = x.iter().filter(op!(|v: u32| v % 2 == 1));
            let narrowed = odd
                .histogram(Bins::indices(count))
                .map(op!(|n: u64| n as u32));
            let kept: Vec<_> = indices.iter().copied().filter(|v| v % 2 == 1).collect();
            let got = narrowed.collect()?.to_vec()?.into_iter().map(u64::from);
            assert!(got.eq(indices_counted(&kept, count)), "{setup:?}");
        }
    }
    Ok(())
}

#[test]
fn it_writes_only_its_own_counts_and_takes_no_scratch() -> Result<()> {
    for device in devices() {
        let (x, mut out) = (device.upload(&[1u32, 1, 2])?, device.upload(&[9u64; 5])?);
        let counts = x.iter().histogram(Bins::indices(3));
        assert_eq!(counts.collect_into(out.slice_mut(1..))?.get()?, 3);
        assert_eq!(out.to_vec()?, [9, 0, 2, 1, 9]);
        let short = counts.collect_into(out.slice_mut(..2));
        assert!(matches!(short, Err(Error::OutputTooShort { .. })));

        let (stream, mut out) = (device.stream()?, device.zeros(1 << 16)?);
        stream.capture(|| {
            x.iter()
                .histogram(Bins::indices(1 << 16))
                .collect_into(&mut out)
        })?;
        assert!(stream.allocation_counts().0 <= 256);
    }
    Ok(())
}

#[test]
fn a_graph_counts_new_samples() -> Result<()> {
    for setup in setups() {
        for count in [30, 4_000] {
            let (mut x, mut out) = (
                setup.device.zeros::<u32>(2_000)?,
                setup.device.zeros(count)?,
            );
            let stream = setup.device.stream()?;
            let graph = stream.capture(|| {
                x.iter()
                    .histogram(Bins::indices(count))
                    .collect_into(&mut out)
            })?;
            for indices in &spreads(x.len(), count)[..2] {
                x.write(indices)?;
                graph.launch()?;
                assert_eq!(out.to_vec()?, indices_counted(indices, count), "{setup:?}");
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn counts_pass_32_bits_and_bins_reach_26() -> Result<()> {
    let (device, len) = (gpu(), 5usize << 30);
    for count in [2, 1 << 26] {
        let counts = device
            .repeat_n(1u32, len)
            .histogram(Bins::indices(count))
            .collect()?;
        assert_eq!(counts.slice(..2).to_vec()?, [0, len as u64]);
        assert_eq!(counts.iter().sum()?.get()?, len as u64);
    }
    let scattered = device
        .range(0u32..1 << 27)
        .map(op!(|at: u32| at.wrapping_mul(0x9e37_79b1) << 5));
    let counts = scattered.histogram(Bins::even(.., 1 << 26)).collect()?;
    assert_eq!(
        counts.iter().filter(op!(|n: u64| n != 2)).count()?.get()?,
        0
    );
    Ok(())
}
