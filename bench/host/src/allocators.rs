//! The figures of docs/memory.md. Usage: `allocators cost | churn RESOURCE | overlap`

use std::{sync::Arc, time::Instant};
use warpkit::{Error, allocator::*, prelude::*};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CHURN_BUDGET: usize = 64 << 30;
const COST_BUDGET: usize = 4 << 30;
/// The largest block whose cost is measured.
const LARGEST: usize = 32 << 10;

fn resource(name: &str, device: &Device, budget: usize) -> Result<Arc<dyn MemoryResource>> {
    let budget = Budget::bytes(budget);
    Ok(match name {
        "Pool" => Arc::new(Pool::new(device, budget)?),
        "Caching" => Arc::new(Caching::new(device, budget)?),
        "Buddy" => Arc::new(Buddy::new(device, budget)?),
        "FixedSize" => Arc::new(FixedSize::new(device, LARGEST, budget)?),
        "DriverPool" => Arc::new(DriverPool::new(device, budget)?),
        _ => {
            return Err(
                format!("{name:?} is not Pool, Caching, Buddy, FixedSize or DriverPool").into(),
            );
        }
    })
}

/// The median time of `work` in seconds, once it is warm.
fn median_seconds(mut work: impl FnMut() -> warpkit::Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..3 + 15 {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed().as_secs_f64());
    }
    times[3..].sort_by(f64::total_cmp);
    Ok(times[3 + 7])
}

/// Nanoseconds for one pair in the case `allocate_and_free` of `warpkit bench`.
fn allocate_and_free(memory: &dyn MemoryResource, stream: &Stream) -> Result<f64> {
    const COUNT: usize = 1000;
    let mut blocks = Vec::new();
    let time = median_seconds(|| {
        blocks.clear();
        for at in 0..COUNT {
            blocks.push(Some(memory.allocate(256 << (7 * at % 14), stream)?));
        }
        let scattered = (0..COUNT).filter_map(|at| blocks[377 * at % COUNT].take());
        scattered.for_each(|block| memory.deallocate(block));
        Ok(())
    })?;
    Ok(time * 1e9 / COUNT as f64)
}

/// Host time for one allocation and one free, among more and more live blocks of random sizes.
/// Replacing random ones of those also leaves the holes that `allocate_and_free` then meets.
fn cost(device: &Device) -> Result<()> {
    const PAIRS: usize = 10_000;
    let (stream, mut rng) = (device.default_stream(), fastrand::Rng::with_seed(1));
    for name in ["Pool", "Caching", "Buddy", "FixedSize", "DriverPool"] {
        let (memory, mut live) = (resource(name, device, COST_BUDGET)?, Vec::new());
        let alone = allocate_and_free(&*memory, stream)?;
        println!("cost   {name:<10}      0 live: allocate_and_free {alone:5.0} ns");
        let allocate = |rng: &mut fastrand::Rng| memory.allocate(rng.usize(1..=LARGEST), stream);
        for count in [1_000, 10_000, 100_000] {
            while live.len() < count {
                live.push(allocate(&mut rng)?);
            }
            let time = median_seconds(|| {
                for _ in 0..PAIRS {
                    memory.deallocate(live.swap_remove(rng.usize(..count)));
                    live.push(allocate(&mut rng)?);
                }
                Ok(())
            })?;
            let (random, among) = (
                time * 1e9 / PAIRS as f64,
                allocate_and_free(&*memory, stream)?,
            );
            println!(
                "cost   {name:<10} {count:>6} live: allocate_and_free {among:5.0} ns, replace a random one {random:5.0} ns"
            );
        }
    }
    Ok(())
}

/// Growing the pool and trimming it.
fn growth(device: &Device) -> Result<()> {
    let (memory, start) = (resource("Pool", device, COST_BUDGET)?, Instant::now());
    memory.deallocate(memory.allocate(1 << 30, device.default_stream())?);
    let grown = start.elapsed();
    memory.trim()?;
    println!(
        "cost   Pool       1 GiB: grow {grown:.1?}, trim {:.1?}",
        start.elapsed() - grown
    );
    Ok(())
}

/// The share of the budget that has been asked for and not freed, at the first failure.
fn live_at_failure(
    memory: &dyn MemoryResource,
    stream: &Stream,
    seed: u64,
    size: fn(&mut fastrand::Rng) -> usize,
) -> Result<f64> {
    let (mut rng, mut live) = (fastrand::Rng::with_seed(seed), Vec::new());
    loop {
        if rng.f64() < 0.505 {
            let bytes = size(&mut rng);
            match memory.allocate(bytes, stream) {
                Ok(block) => live.push((block, bytes)),
                Err(Error::OutOfMemory { .. }) => break,
                Err(other) => return Err(other.into()),
            }
        } else if !live.is_empty() {
            memory.deallocate(live.swap_remove(rng.usize(..live.len())).0);
        }
    }
    Ok(live.iter().map(|(_, bytes)| bytes).sum::<usize>() as f64 / CHURN_BUDGET as f64)
}

fn churn(device: &Device, name: &str) -> Result<()> {
    let log_uniform: fn(&mut fastrand::Rng) -> usize =
        |rng| (8.0 + 20.0 * rng.f64()).exp2() as usize;
    let spreads = [
        ("log-uniform", log_uniform),
        ("powers of two", |rng| 1 << rng.u32(8..=28)),
    ];
    // One resource serves all runs, as it would in a server.
    let memory = resource(name, device, CHURN_BUDGET)?;
    for (spread, size) in spreads {
        for seed in 1..=3 {
            let start = Instant::now();
            let percent = 100.0 * live_at_failure(&*memory, device.default_stream(), seed, size)?;
            println!(
                "churn  {name:<10} {spread:<13} seed {seed}: {percent:.1}% live, after {:.2?}",
                start.elapsed()
            );
        }
    }
    Ok(())
}

/// Uploads, sorts and downloads some batches: with blocking copies, and with pinned ones.
fn overlap(device: &Device) -> Result<()> {
    const BATCHES: usize = 8;
    const LEN: usize = 1 << 22;
    let mut rng = fastrand::Rng::with_seed(1);
    let keys: Vec<_> = (0..LEN).map(|_| rng.u32(..)).collect();
    let pinned = Pinned::new(device, Budget::ALL)?;
    let (input, mut batches) = (pinned.copy_of(&keys)?, Vec::new());
    for _ in 0..BATCHES {
        batches.push((device.zeros::<u32>(LEN)?, pinned.zeros::<u32>(LEN)?));
    }
    let mut sorted = Vec::new();
    let blocking = median_seconds(|| {
        batches.iter_mut().try_for_each(|(x, _)| {
            x.write(&keys)?;
            x.sort()?;
            x.to_vec().map(|items| sorted = items)
        })
    })?;
    println!("overlap  write and to_vec      {:.2} ms", blocking * 1e3);
    let (own, up, down) = (device.default_stream(), device.stream()?, device.stream()?);
    for (name, up, down) in [("one stream", own, own), ("three streams", &up, &down)] {
        let time = median_seconds(|| {
            for (x, output) in &mut batches {
                x.on_mut(up).copy_from(&input)?;
                x.sort()?;
                output.on_mut(down).copy_from(&*x)?;
            }
            batches
                .iter_mut()
                .try_for_each(|(_, output)| output.host().map(drop))
        })?;
        for (_, output) in &mut batches {
            if !sorted.is_sorted() || output.host()? != sorted {
                return Err("wrong output".into());
            }
            output.host()?.fill(0);
        }
        println!("overlap  pinned, {name:<13} {:.2} ms", time * 1e3);
    }
    Ok(())
}

fn main() -> Result<()> {
    let (device, arguments) = (Device::auto()?, Vec::from_iter(std::env::args().skip(1)));
    println!("{}", device.name());
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cost"] => cost(&device).and_then(|()| growth(&device)),
        ["churn", name] => churn(&device, name),
        ["overlap"] => overlap(&device),
        _ => Err("usage: allocators cost | churn RESOURCE | overlap".into()),
    }
}
