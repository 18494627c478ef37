//! `warpkit cache replay`: how many blocks of a trace a prefix cache would have found.

mod trace;

use crate::{json, numbers::listed};
use anyhow::{Context, Result};
use serde::Serialize;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    path::PathBuf,
};
use warpkit_llm::cache::{Eviction, PrefixCache, Prompt};

/// A block's id stands for its tokens, as two halves.
const BLOCK_TOKENS: usize = 2;
/// A cache has at most 2^31 slots.
const MOST_BLOCKS: usize = (1 << 31) / BLOCK_TOKENS;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Replay a trace one request at a time, and count the leading blocks that are found
    Replay(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// JSON Lines in the Mooncake format, where `hash_ids` names a request's blocks; `-` for standard input
    trace: PathBuf,

    /// The cache's capacity in blocks. Several, separated by commas, give a table
    #[arg(long, value_name = "N", required = true, value_delimiter = ',', value_parser = listed::<MOST_BLOCKS>)]
    blocks: Vec<usize>,

    /// What to evict
    #[arg(long, value_enum, default_value_t)]
    policy: Policy,

    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Policy {
    /// The least recently used block
    Lru,
    /// As lru, but blocks that have been reused stay longer
    #[default]
    Reuse,
}

#[derive(Serialize)]
struct Report {
    replays: Vec<Replay>,
}

#[derive(Serialize)]
struct Replay {
    #[serde(skip)]
    cache: PrefixCache,
    capacity: usize,
    policy: Policy,
    requests: usize,
    blocks: usize,
    hit_blocks: usize,
}

impl Replay {
    fn new(capacity: usize, policy: Policy) -> Result<Self> {
        let eviction = match policy {
            Policy::Lru => Eviction::Lru,
            Policy::Reuse => Eviction::Reuse,
        };
        let cache = PrefixCache::new(capacity, BLOCK_TOKENS, eviction)?;
        Ok(Self {
            cache,
            capacity,
            policy,
            requests: 0,
            blocks: 0,
            hit_blocks: 0,
        })
    }

    /// Of a request that is larger than the cache, the leading blocks are kept.
    fn serve(&mut self, tokens: &[u32]) -> Result<()> {
        let kept = &tokens[..tokens.len().min(self.capacity * BLOCK_TOKENS)];
        let mut sequence = self.cache.acquire(Prompt::new(kept));
        let found = sequence.len();
        self.cache.allocate(&mut sequence, &kept[found..])?;
        self.cache.commit(&mut sequence)?;
        self.cache.release(&mut sequence)?;
        self.requests += 1;
        self.blocks += tokens.len() / BLOCK_TOKENS;
        self.hit_blocks += found / BLOCK_TOKENS;
        Ok(())
    }
}

pub fn run(Command::Replay(options): &Command, out: &mut impl Write) -> Result<()> {
    let replays = options
        .blocks
        .iter()
        .map(|&capacity| Replay::new(capacity, options.policy));
    let mut replays = replays.collect::<Result<Vec<_>>>()?;
    replay(options, &mut replays).with_context(|| format!("{:?}", options.trace))?;

    if options.json {
        return json::write(out, &Report { replays }, Ok(()));
    }
    writeln!(
        out,
        "{:>10} {:>10} {:>12} {:>12} {:>9}",
        "capacity", "requests", "blocks", "hit_blocks", "hit rate"
    )?;
    for Replay {
        capacity,
        requests,
        blocks,
        hit_blocks,
        ..
    } in replays
    {
        let rate = 100.0 * hit_blocks as f64 / blocks.max(1) as f64;
        writeln!(
            out,
            "{capacity:>10} {requests:>10} {blocks:>12} {hit_blocks:>12} {rate:>8.1}%"
        )?;
    }
    Ok(())
}

fn replay(options: &Options, replays: &mut [Replay]) -> Result<()> {
    let input: Box<dyn BufRead> = match options.trace.to_str() {
        Some("-") => Box::new(io::stdin().lock()),
        _ => Box::new(BufReader::new(File::open(&options.trace)?)),
    };
    for ids in trace::requests(input) {
        let tokens: Vec<_> = ids?
            .iter()
            .flat_map(|&id| [id as u32, (id >> 32) as u32])
            .collect();
        replays
            .iter_mut()
            .try_for_each(|replay| replay.serve(&tokens))?;
    }
    anyhow::ensure!(replays[0].requests > 0, "the trace has no requests");
    Ok(())
}
