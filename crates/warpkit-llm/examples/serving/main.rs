//! A serving loop: continuous batching over the prefix cache, with all memory from a pool of a fixed
//! budget, and the model and the sampler in one captured graph.
//!
//! It checks that neither the cache nor the batch changes a token.

mod engine;

use engine::{BLOCK_TOKENS, BLOCKS, CHUNK, Engine, WIDTH};
use std::collections::VecDeque;
use warpkit::{
    Device,
    allocator::{Budget, Pool},
};
use warpkit_llm::cache::{
    CacheError, Eviction, PrefixCache, Prompt, Sequence, Statistics, block_tables,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const REPLY_TOKENS: usize = 8;

#[derive(Clone)]
struct Request {
    seed: u64,
    tenant: String,
    /// The prompt, and then the reply so far.
    tokens: Vec<u32>,
    prompt_len: usize,
}

/// Gives the requests with their replies, in the order of their seeds.
fn serve(
    device: &Device,
    rows: usize,
    mut waiting: VecDeque<Request>,
) -> Result<(Vec<Request>, Statistics)> {
    let mut engine = Engine::new(device, rows)?;
    let mut cache = PrefixCache::new(BLOCKS, BLOCK_TOKENS, Eviction::default())?;
    let (mut running, mut done) = (Vec::<(Request, Sequence)>::new(), Vec::new());
    while !(waiting.is_empty() && running.is_empty()) {
        if running.len() < rows
            && let Some(request) = waiting.pop_front()
        {
            let sequence = cache.acquire(
                Prompt::new(&request.tokens)
                    .salt(&request.tenant)
                    .leave_one_token(),
            );
            running.push((request, sequence));
        }

        // Each row gets slots for its next tokens. If blocks run out, the newest request gives up its own.
        let mut row = 0;
        while let Some((request, sequence)) = running.get_mut(row) {
            let rest = &request.tokens[sequence.len()..];
            match cache.allocate(sequence, &rest[..rest.len().min(CHUNK)]) {
                Ok(_) => row += 1,
                Err(CacheError::Full { .. }) => {
                    let (request, mut sequence) = running.pop().unwrap();
                    cache.release(&mut sequence)?;
                    waiting.push_front(request);
                }
                Err(error) => return Err(error.into()),
            }
        }

        describe(&running, &mut engine.inputs)?;
        for ((request, sequence), token) in running.iter_mut().zip(engine.step()?) {
            cache.commit(sequence)?;
            // A row that is still reading its prompt has no use for a token.
            if sequence.len() == request.tokens.len() {
                request.tokens.push(token.try_into()?);
            }
        }
        let is_done = |(request, _): &mut (Request, _)| {
            request.tokens.len() == request.prompt_len + REPLY_TOKENS
        };
        for (request, mut sequence) in running.extract_if(.., is_done) {
            cache.release(&mut sequence)?;
            done.push(request);
        }
    }
    done.sort_by_key(|request| request.seed);
    Ok((done, cache.statistics()))
}

/// Writes the graph's inputs. Rows past the batch keep their old ones, and have no new tokens.
fn describe(running: &[(Request, Sequence)], inputs: &mut engine::Inputs) -> Result<()> {
    let (mut fresh, rows) = (Vec::new(), running.len());
    for (_, sequence) in running {
        let slots = sequence.slot_mapping().zip(sequence.committed()..);
        fresh.extend(slots.map(|(slot, at)| (slot, at as u32, sequence.tokens()[at])));
    }
    fresh.resize(inputs.fresh.len(), (-1, 0, 0));
    inputs.fresh.write(&fresh)?;
    let tables = block_tables(running.iter().map(|row| &row.1), WIDTH)?;
    inputs.tables.slice_mut(..tables.len()).write(&tables)?;
    let (seeds, lens): (Vec<_>, Vec<_>) = running
        .iter()
        .map(|row| (row.0.seed, row.1.len() as u64))
        .unzip();
    inputs.seeds.slice_mut(..rows).write(&seeds)?;
    Ok(inputs.lens.slice_mut(..rows).write(&lens)?)
}

/// Serves requests that share a system prompt, in batches. Then serves each alone, as a tenant of its own.
fn check(device: &Device, count: u32) -> Result<Statistics> {
    let device = device.with_memory(Pool::new(device, Budget::bytes(64 << 20))?)?;
    let request = |id: u32, tenant: u32| {
        let tokens: Vec<_> = (0..22).chain(100 + id..101 + id + id % 7).collect();
        Request {
            seed: id.into(),
            tenant: format!("tenant {tenant}"),
            prompt_len: tokens.len(),
            tokens,
        }
    };
    let (batched, statistics) = serve(
        &device,
        6,
        (0..count).map(|id| request(id, id % 2)).collect(),
    )?;
    let (alone, unshared) = serve(&device, 1, (0..count).map(|id| request(id, id)).collect())?;
    assert_eq!((batched.len(), unshared.hit_tokens), (count as usize, 0));
    for (batched, alone) in batched.iter().zip(alone) {
        assert_eq!(batched.tokens, alone.tokens);
        println!(
            "request {}: {:?}",
            alone.seed,
            &alone.tokens[alone.prompt_len..]
        );
    }
    println!("{statistics:?}\n{:?}", device.memory().statistics());
    Ok(statistics)
}

fn main() -> Result<()> {
    check(&Device::auto()?, 24).map(drop)
}

#[test]
fn replies_survive_sharing_eviction_and_preemption() -> Result<()> {
    let Statistics {
        hit_tokens,
        evictions,
        prompts,
        ..
    } = check(&Device::auto()?, 12)?;
    assert!(hit_tokens > 100 && evictions > 0 && prompts > 12);
    Ok(())
}
