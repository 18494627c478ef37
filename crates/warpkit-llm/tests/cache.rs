//! The prefix cache, against a model of the memory that its blocks stand for.

use std::collections::HashSet;
use warpkit::{Device, DeviceKind};
use warpkit_llm::cache::*;

const POLICIES: [Eviction; 2] = [Eviction::Lru, Eviction::Reuse];

/// Runs one prompt to its end, and gives how many of its tokens were found.
fn serve(cache: &mut PrefixCache, tokens: &[u32]) -> usize {
    let mut sequence = cache.acquire(Prompt::new(tokens));
    let found = sequence.len();
    cache.allocate(&mut sequence, &tokens[found..]).unwrap();
    cache.commit(&mut sequence).unwrap();
    cache.release(&mut sequence).unwrap();
    found
}

/// A server whose model writes to each slot the salt and all tokens up to that slot's own.
struct Server {
    cache: PrefixCache,
    size: usize,
    slots: Vec<(u8, Vec<u32>)>,
    running: Vec<(u8, Sequence)>,
    /// With the index in `running` of the sequence that each is for.
    copies: Vec<(usize, BlockCopy)>,
}

impl Server {
    fn allocate(&mut self, at: usize, tokens: &[u32]) {
        let (before, sequence) = (self.cache.statistics(), &mut self.running[at].1);
        let table: Vec<_> = sequence.block_table().collect();
        match self.cache.allocate(sequence, tokens) {
            Ok(copy) => self.copies.extend(copy.map(|copy| (at, copy))),
            Err(error) => {
                assert!(matches!(error, CacheError::Full { needed, available, .. }
                    if needed > available && available == before.free_blocks + before.evictable_blocks));
                assert_eq!(self.cache.statistics(), before);
                assert!(sequence.block_table().eq(table));
            }
        }
    }

    fn release(&mut self, at: usize) {
        self.cache.release(&mut self.running[at].1).unwrap();
        self.copies.retain(|copy| copy.0 != at);
    }

    fn step(&mut self) {
        let written: HashSet<_> = self.copies.iter().map(|copy| copy.1.to).collect();
        assert_eq!(written.len(), self.copies.len());
        for (_, BlockCopy { from, to }) in self.copies.drain(..) {
            assert!(!written.contains(&from));
            for offset in 0..self.size {
                self.slots[to as usize * self.size + offset] =
                    self.slots[from as usize * self.size + offset].clone();
            }
        }
        for (salt, sequence) in &mut self.running {
            for (at, slot) in (sequence.committed()..).zip(sequence.slot_mapping()) {
                self.slots[slot as usize] = (*salt, sequence.tokens()[..=at].to_vec());
            }
            self.cache.commit(sequence).unwrap();
        }
        self.running.retain(|(_, sequence)| !sequence.is_empty());
        for (salt, sequence) in &self.running {
            let table: Vec<_> = sequence.block_table().collect();
            for at in 0..sequence.len() {
                let (their_salt, tokens) =
                    &self.slots[table[at / self.size] as usize * self.size + at % self.size];
                assert_eq!((their_salt, &tokens[..]), (salt, &sequence.tokens()[..=at]));
            }
        }
    }
}

#[test]
fn every_sequence_reads_its_own_prefix_whatever_the_others_do() {
    let (mut hits, mut evictions, mut copies) = (0, 0, 0);
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (blocks, size) = (rng.usize(4..30), rng.usize(1..4));
        let mut server = Server {
            cache: PrefixCache::new(blocks, size, POLICIES[seed as usize % 2]).unwrap(),
            size,
            slots: vec![(0, Vec::new()); blocks * size],
            running: Vec::new(),
            copies: Vec::new(),
        };
        for _ in 0..1000 {
            let tokens: Vec<_> = (0..rng.usize(..10)).map(|_| rng.u32(..5) / 4).collect();
            let (at, salt) = (rng.usize(..=server.running.len()), [rng.u8(..2)]);
            let Some((owner, sequence)) = server.running.get_mut(at) else {
                let prompt = Prompt::new(&tokens).salt(&salt);
                let prompt = if rng.bool() {
                    prompt.leave_one_token()
                } else {
                    prompt
                };
                let found = server.cache.look_up(prompt);
                server.running.push((salt[0], server.cache.acquire(prompt)));
                assert_eq!(server.running[at].1.tokens(), &tokens[..found]);
                server.allocate(at, &tokens[found..]);
                continue;
            };
            match rng.u8(..12) {
                0..3 => server.allocate(at, &tokens[..tokens.len() / 3]),
                3..5 => {
                    if let Ok(fork) = server.cache.fork(sequence) {
                        let owner = *owner;
                        server.running.push((owner, fork));
                    }
                }
                5 => {
                    let len = rng.usize(sequence.committed()..=sequence.len());
                    server.cache.truncate(sequence, len).unwrap();
                }
                6..9 => server.release(at),
                _ => {
                    copies += server.copies.len();
                    server.step();
                }
            }
        }
        (0..server.running.len()).for_each(|at| server.release(at));
        let after = server.cache.statistics();
        assert_eq!(after.pinned_blocks, 0);
        assert_eq!(server.cache.evict(usize::MAX), after.evictable_blocks);
        assert_eq!(server.cache.statistics().free_blocks, blocks);
        (hits, evictions) = (hits + after.hit_tokens, evictions + after.evictions);
    }
    assert!(
        hits > 1000 && evictions > 1000 && copies > 100,
        "{hits} {evictions} {copies}"
    );
}

#[test]
fn lru_equals_a_plain_list_of_prefixes() {
    let (mut rng, mut cache) = (
        fastrand::Rng::with_seed(1),
        PrefixCache::new(20, 1, Eviction::Lru).unwrap(),
    );
    let mut oldest_first: Vec<Vec<u32>> = Vec::new();
    for _ in 0..2000 {
        let tokens: Vec<_> = (0..rng.usize(..7)).map(|_| rng.u32(..2)).collect();
        let prefixes = (1..=tokens.len()).map(|len| tokens[..len].to_vec());
        let expected = prefixes
            .clone()
            .take_while(|prefix| oldest_first.contains(prefix))
            .count();
        // A look has no effect on the order.
        cache.look_up(Prompt::new(&[0, 0, 0]));
        assert_eq!(serve(&mut cache, &tokens), expected);
        oldest_first.retain(|prefix| !tokens.starts_with(prefix));
        oldest_first.extend(prefixes.rev());
        oldest_first.drain(..oldest_first.len().saturating_sub(20));
    }
}

#[test]
fn counting_reuse_keeps_a_prefix_that_comes_back_just_too_late_for_lru() {
    let hits = POLICIES.map(|policy| {
        let mut cache = PrefixCache::new(10, 1, policy).unwrap();
        let round = |round: u32| {
            (0..12).for_each(|once| _ = serve(&mut cache, &[100 * round + once]));
            serve(&mut cache, &[1, 2])
        };
        (1..=6).map(round).collect::<Vec<_>>()
    });
    assert_eq!(hits, [[0; 6], [0, 0, 2, 2, 2, 2]]);
}

#[test]
fn a_hit_is_whole_committed_blocks_under_one_salt() -> Result<(), CacheError> {
    let (mut cache, tokens) = (PrefixCache::new(10, 2, Eviction::Lru)?, [1, 2, 3, 4, 5]);
    let prompt = |len| Prompt::new(&tokens[..len]).salt("a");
    let mut sequence = cache.acquire(prompt(5));
    cache.allocate(&mut sequence, &tokens)?;
    assert_eq!(cache.look_up(prompt(5)), 0);
    cache.commit(&mut sequence)?;
    assert_eq!(
        [5, 4, 3, 0].map(|len| cache.look_up(prompt(len))),
        [4, 4, 2, 0]
    );
    assert_eq!(
        [5, 4, 0].map(|len| cache.look_up(prompt(len).leave_one_token())),
        [4, 2, 0]
    );
    assert_eq!(cache.look_up(prompt(5).salt("b")), 0);

    assert_eq!(cache.reset(), Err(CacheError::InUse));
    cache.release(&mut sequence)?;
    cache.reset()?;
    assert_eq!(
        (cache.look_up(prompt(5)), cache.statistics().free_blocks),
        (0, 10)
    );
    Ok(())
}

#[test]
fn mistakes_are_refused_by_name() -> Result<(), CacheError> {
    let new = |blocks, size| PrefixCache::new(blocks, size, Eviction::Lru);
    let refusal = |blocks, size| new(blocks, size).unwrap_err().to_string();
    assert_eq!(
        refusal(0, 16),
        "the number of blocks must be from 1 to 134217728, not 0"
    );
    assert!(refusal(1 << 28, 16).ends_with("not 268435456"));
    assert!(refusal(5, 0).starts_with("the tokens in a block"));

    let (mut cache, mut other) = (new(4, 2)?, new(4, 2)?);
    let mut sequence = cache.acquire(Prompt::new(&[]));
    cache.allocate(&mut sequence, &[1, 2, 3])?;
    assert_eq!(
        other.release(&mut sequence),
        Err(CacheError::ForeignSequence)
    );
    assert_eq!(cache.fork(&sequence).unwrap_err(), CacheError::Uncommitted);
    assert!(block_tables([&sequence], 1).is_err());
    cache.commit(&mut sequence)?;
    assert!(cache.truncate(&mut sequence, 2).is_err());
    assert_eq!(sequence.tokens(), [1, 2, 3]);
    Ok(())
}

#[test]
fn blocks_are_copied_in_every_plane() -> Result<(), CacheError> {
    let mut devices = vec![Device::auto()?];
    if devices[0].kind() == DeviceKind::Cpu {
        devices.push(Device::simulator());
    }
    let (cache, planes) = (PrefixCache::new(5, 1, Eviction::Lru)?, 2);
    let copies = [(0, 3), (0, 0), (4, 1), (0, 2)].map(|(from, to)| BlockCopy { from, to });
    for (device, block_len) in devices
        .iter()
        .flat_map(|it| [(it, 1), (it, 8200), (it, 8195)])
    {
        let mut expected: Vec<_> = (0..planes * 5 * block_len).map(|at| at as u16).collect();
        let mut memory = device.upload(&expected)?;
        let mut listed = device.zeros(copies.len())?;
        let graph = device
            .default_stream()
            .capture(|| Ok(cache.copy_blocks(&mut memory, planes, &listed)))?;
        listed.write(&copies)?;
        graph.launch()?;
        for (plane, copy) in (0..planes).flat_map(|plane| copies.map(|copy| (plane, copy))) {
            let start = |block| (5 * plane + block as usize) * block_len;
            expected.copy_within(start(copy.from)..start(copy.from + 1), start(copy.to));
        }
        assert_eq!(memory.to_vec()?, expected);

        assert!(matches!(
            cache.copy_blocks(&mut memory, 7, &listed),
            Err(CacheError::UnevenMemory { .. })
        ));
        for to in [5, -1] {
            cache.copy_blocks(
                &mut memory,
                planes,
                &device.upload(&[BlockCopy { from: 0, to }])?,
            )?;
            assert!(
                memory
                    .to_vec()
                    .unwrap_err()
                    .to_string()
                    .contains("does not exist")
            );
        }
    }
    Ok(())
}
