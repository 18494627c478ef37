//! Bugs that the simulator finds in a kernel reach the user with their line.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use warpkit::{
    Error, Kernel, Launch, Result,
    prelude::*,
    sync::{self, Scope},
};

/// The finding must lie on a line of this file that ends in the comment `// marker`. Gives its cause.
#[track_caller]
fn assert_finding(
    device: &Device,
    launch: Launch<impl Kernel>,
    name: &str,
    marker: &str,
) -> String {
    launch.threads(64).launch().unwrap();
    let failure = device.wait().unwrap_err();
    let Error::Fault {
        kernel,
        cause,
        file,
        line,
        ..
    } = &failure
    else {
        panic!("expected a finding, not {failure}");
    };
    assert_eq!((*kernel, &file[..]), (name, file!()), "{failure}");
    assert!(cause.contains(marker), "{failure}");
    assert!(is_marked(*line as usize, marker), "{failure}");
    assert_eq!(
        device.range(0u32..5000).sum().unwrap().get(),
        Ok(12_497_500)
    );
    cause.to_string()
}

fn is_marked(line: usize, marker: &str) -> bool {
    let text = include_str!("findings.rs").lines().nth(line - 1);
    text.unwrap().ends_with(&format!("// {marker}"))
}

/// After `words`, the cause must name a line of this file that ends in the comment `// marker`.
#[track_caller]
fn assert_names(cause: &str, words: &str, marker: &str) {
    let rest = cause.split_once(&format!("{words} {}:", file!()));
    let digits = rest.and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next());
    let line = digits.and_then(|it| it.parse().ok());
    assert!(line.is_some_and(|it| is_marked(it, marker)), "{cause}");
}

#[test]
fn a_race_in_shared_memory() -> Result<()> {
    #[kernel]
    fn racing(out: &mut [usize]) {
        let slot = block::shared::<usize>(1);
        slot[0] = block::thread_index(); // race
        block::sync();
        out[block::thread_index()] = slot[0];
    }
    let device = Device::simulator();
    assert_finding(&device, racing(&mut device.zeros(64)?), "racing", "race");
    Ok(())
}

#[test]
fn a_read_of_unwritten_shared_memory() -> Result<()> {
    #[kernel]
    fn hasty(out: &mut [u32]) {
        let slots = block::shared::<u32>(64);
        out[block::thread_index()] = slots[block::thread_index()]; // unwritten
    }
    let device = Device::simulator();
    assert_finding(&device, hasty(&mut device.zeros(64)?), "hasty", "unwritten");
    Ok(())
}

#[test]
fn a_barrier_that_only_some_threads_reach() -> Result<()> {
    #[kernel]
    fn split(out: &mut [u32]) {
        if block::thread_index() < 32 {
            block::sync(); // divergent
            out[block::thread_index()] = 1;
        } else {
            out[block::thread_index()] = 2;
            block::sync(); // divergent
        }
    }
    let device = Device::simulator();
    assert_finding(&device, split(&mut device.zeros(64)?), "split", "divergent");
    Ok(())
}

#[test]
fn a_wait_for_a_flag_that_nobody_sets() -> Result<()> {
    #[kernel]
    fn stuck(flag: &[Atomic<u32>]) {
        while flag[0].load(Relaxed) == 0 {} // deadlock
    }
    let device = Device::simulator();
    assert_finding(
        &device,
        stuck(device.zeros(1)?.as_atomic()),
        "stuck",
        "deadlock",
    );
    Ok(())
}

/// Each thread reads the item of the thread at `distance`, after a barrier of `reach` threads.
#[kernel]
fn exchange(items: &mut [usize], out: &mut [usize], distance: usize, reach: usize) {
    let at = grid::thread_index();
    items[at] = at; // race
    if reach == 64 {
        block::sync();
    } else if reach == 32 {
        warp::sync();
    }
    out[at] = items[at ^ distance]; // race
}

#[test]
fn a_race_in_global_memory_between_lanes_warps_or_blocks() -> Result<()> {
    let device = Device::simulator();
    let (mut items, mut out) = (device.zeros(128)?, device.zeros(128)?);
    for (reach, within) in [(1, 0), (32, 31), (64, 63)] {
        let racing = exchange(&mut items, &mut out, reach, reach).blocks(2);
        let cause = assert_finding(&device, racing, "exchange", "race");
        assert_names(&cause, "there at", "race");
        exchange(&mut items, &mut out, within, reach)
            .blocks(2)
            .threads(64)
            .launch()?;
        assert_eq!(
            out.to_vec()?,
            (0..128).map(|at| at ^ within).collect::<Vec<_>>()
        );
    }
    Ok(())
}

#[test]
fn blocks_that_write_the_same_bits() -> Result<()> {
    #[kernel]
    fn announce(found: &mut [u32], blocks: usize) {
        if block::thread_index() == 0 && grid::block_index() < blocks {
            found[0] = 1; // race
        }
    }
    let device = Device::simulator();
    let mut found = device.zeros(1)?;
    assert_finding(
        &device,
        announce(&mut found, 2).blocks(9),
        "announce",
        "race",
    );
    announce(&mut found, 1).blocks(9).threads(64).launch()?;
    assert_eq!(found.to_vec()?, [1]);
    Ok(())
}

/// Block 0 sends its items to block 1.
#[kernel]
fn message(items: &mut [u32], flag: &[Atomic<u32>], releases: bool, acquires: bool) {
    let at = block::thread_index();
    if grid::block_index() == 0 {
        items[at] = 7; // sent
        block::sync();
        if at == 0 && releases {
            flag[0].store(1, Release);
        } else if at == 0 {
            flag[0].store(1, Relaxed); // weak store
        }
    } else {
        if acquires {
            while flag[0].load(Acquire) == 0 {}
        } else {
            while flag[0].load(Relaxed) == 0 {} // weak load
        }
        items[at] += 1; // race
    }
}

#[test]
fn a_missing_release_or_acquire() -> Result<()> {
    let device = Device::simulator();
    for (releases, acquires) in [(false, false), (false, true), (true, false), (true, true)] {
        let (mut items, mut flag) = (device.zeros(64)?, device.zeros(1)?);
        let launch = message(&mut items, flag.as_atomic(), releases, acquires).blocks(2);
        if releases && acquires {
            launch.threads(64).launch()?;
            assert_eq!(items.to_vec()?, [8; 64]);
            continue;
        }
        let cause = assert_finding(&device, launch, "message", "race");
        assert_names(&cause, "wrote there at", "sent");
        for (is_there, words, marker) in [
            (releases, "missing release at", "weak store"),
            (acquires, "missing acquire at", "weak load"),
        ] {
            match is_there {
                true => assert!(!cause.contains(words), "{cause}"),
                false => assert_names(&cause, words, marker),
            }
        }
    }
    Ok(())
}

#[test]
fn a_last_block_that_counts_with_no_ordering() -> Result<()> {
    #[kernel]
    fn last_one_sums(parts: &mut [u32], done: &[Atomic<u32>], is_ordered: bool) {
        if block::thread_index() == 0 {
            parts[grid::block_index()] = 2;
            let before = if is_ordered {
                done[0].fetch_add(1, AcqRel)
            } else {
                done[0].fetch_add(1, Relaxed) // weak count
            };
            if before as usize == parts.len() - 1 {
                for at in 1..parts.len() {
                    parts[0] += parts[at]; // race
                }
            }
        }
    }
    let device = Device::simulator();
    let (mut parts, mut done) = (device.zeros(100)?, device.zeros(1)?);
    let launch = last_one_sums(&mut parts, done.as_atomic(), false).blocks(100);
    let cause = assert_finding(&device, launch, "last_one_sums", "race");
    assert_names(&cause, "missing release at", "weak count");
    last_one_sums(&mut parts, device.zeros(1)?.as_atomic(), true)
        .blocks(100)
        .threads(64)
        .launch()?;
    assert_eq!(parts.to_vec()?[0], 200);
    Ok(())
}

#[test]
fn atomics_whose_scopes_leave_each_other_out() -> Result<()> {
    #[kernel]
    fn count(total: &[Atomic<u32>]) {
        total[0].scoped(Scope::Block).fetch_add(1, Relaxed); // race
    }
    let device = Device::simulator();
    let mut total = device.zeros(1)?;
    count(total.as_atomic()).threads(64).launch()?;
    assert_eq!(total.to_vec()?, [64]);
    let cause = assert_finding(&device, count(total.as_atomic()).blocks(2), "count", "race");
    assert_names(&cause, "but the scope at", "race");
    Ok(())
}

#[test]
fn a_fence_of_too_narrow_a_scope() -> Result<()> {
    #[kernel]
    fn fenced(items: &mut [u32], flag: &[Atomic<u32>], #[constant] is_wide: bool) {
        let scope = if is_wide { Scope::Device } else { Scope::Block };
        if grid::thread_index() == 0 {
            items[0] = 7; // sent
            sync::fence(Release, scope); // narrow
            flag[0].store(1, Relaxed);
        } else if grid::thread_index() == 64 {
            while flag[0].load(Acquire) == 0 {}
            items[1] = items[0]; // race
        }
    }
    let device = Device::simulator();
    let (mut items, mut flags) = (device.zeros(2)?, [device.zeros(1)?, device.zeros(1)?]);
    fenced(&mut items, flags[0].as_atomic(), true)
        .blocks(2)
        .threads(64)
        .launch()?;
    assert_eq!(items.to_vec()?, [7, 7]);
    let launch = fenced(&mut items, flags[1].as_atomic(), false).blocks(2);
    let cause = assert_finding(&device, launch, "fenced", "race");
    assert_names(&cause, "wrote there at", "sent");
    assert_names(&cause, "too narrow a scope at", "narrow");
    Ok(())
}

#[test]
fn a_wait_that_counts_its_laps() -> Result<()> {
    #[kernel]
    fn patient(flag: &[Atomic<u32>], out: &mut [u64]) {
        let mut laps = 0u64;
        loop {
            laps += 1;
            let seen = flag[0].load(Relaxed); // deadlock
            if seen != 0 {
                break;
            }
        }
        out[block::thread_index()] = laps;
    }
    let device = Device::simulator();
    let (mut flag, mut out) = (device.zeros(1)?, device.zeros(64)?);
    assert_finding(
        &device,
        patient(flag.as_atomic(), &mut out),
        "patient",
        "deadlock",
    );
    flag.write(&[1])?;
    patient(flag.as_atomic(), &mut out).threads(64).launch()?;
    assert_eq!(out.to_vec()?, [1; 64]);
    Ok(())
}
