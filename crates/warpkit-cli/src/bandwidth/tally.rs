//! Reading memory against its pattern.
//!
//! The device counts the words that it has compared, as well as the wrong ones. So a launch that
//! did nothing is never taken for one that found nothing.

use super::{
    pattern::{Kind, Pattern, Terms, WORD_BYTES, word},
    streaming::{NATIVE_CHUNK, THREADS, is_native, tiling},
};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::{
    fmt,
    sync::{Mutex, atomic::Ordering::Relaxed},
};
use warpkit::{block::Layout, prelude::*};

/// The most wrong words of one check that are named. The rest are only counted.
const LOG_LEN: usize = 32;

// Places in the tally. An entry of the log is an address, the expected word and the word found.
const COMPARED: usize = 0;
const WRONG: usize = 1;
const BITS: usize = 2;
const LOGGED: usize = 3;
const LOG: usize = 4;
const ENTRY: usize = 3;
const TALLY_LEN: usize = LOG + ENTRY * LOG_LEN;

pub struct Tally {
    counts: Buffer<u64>,
    /// The count runs on from check to check, so that no reset has to be trusted.
    compared: u64,
}

/// What a check found wrong.
#[derive(Debug)]
pub struct Damage {
    pub wrong_words: u64,
    /// Those that were wrong in any word.
    pub bits: u32,
    /// Whether it amounts to most of a launch.
    pub is_wholesale: bool,
    /// In the order of their addresses.
    pub samples: Vec<WrongWord>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WrongWord {
    pub address: usize,
    pub expected: u32,
    pub found: u32,
}

impl Tally {
    pub fn new(device: &Device) -> Result<Self> {
        let counts = device.zeros(TALLY_LEN)?;
        Ok(Self {
            counts,
            compared: 0,
        })
    }

    /// Enqueues a comparison.
    pub fn read(&mut self, words: Slice<u32>, pattern: Pattern) -> warpkit::Result<()> {
        let (stream, address) = (words.stream(), words.as_ptr().addr());
        if is_native(stream) {
            let slices = (words, self.counts.as_mut_slice());
            return stream.run_on_cpu("read", slices, move |(words, tally)| {
                read_natively(words, tally, pattern)
            });
        }
        // Each block updates one count, so small tiles would queue up there.
        let ((layout, blocks), tally) = (tiling(16, words.len()), self.counts.as_atomic());
        let launch = read_tiles(words, address, tally, pattern.terms, pattern.kind, layout);
        launch.blocks(blocks).threads(THREADS).launch()
    }

    /// Waits for the comparisons since the last call, which were of `len` words, written in launches
    /// of at least `piece`. Wrong words are an error that holds a [`Damage`].
    pub fn settle(&mut self, len: usize, piece: usize) -> Result<()> {
        let tally = self.counts.to_vec()?;
        let compared = tally[COMPARED].wrapping_sub(self.compared);
        self.compared = tally[COMPARED];
        ensure!(
            compared == len as u64,
            "a launch failed silently: the device read {compared} of {len} words"
        );
        if tally[WRONG] == 0 {
            return Ok(());
        }
        self.counts
            .slice_mut(WRONG..)
            .write(&[0; TALLY_LEN - WRONG])?;
        let entries = tally[LOG..].chunks(ENTRY).take(tally[LOGGED] as usize);
        let mut samples = Vec::from_iter(entries.map(|entry| WrongWord {
            address: entry[0] as usize,
            expected: entry[1] as u32,
            found: entry[2] as u32,
        }));
        samples.sort();
        Err(anyhow::Error::new(Damage {
            wrong_words: tally[WRONG],
            bits: tally[BITS] as u32,
            is_wholesale: 2 * tally[WRONG] > len.min(piece) as u64,
            samples,
        }))
    }
}

#[kernel]
fn read_tiles(
    words: &[u32],
    address: usize,
    tally: &[Atomic<u64>],
    terms: Terms,
    #[constant] kind: Kind,
    #[constant] layout: Layout,
) {
    let start = grid::block_index() * layout.capacity();
    let found = layout.load(&words[start..]);
    let word_at = op!(|at: usize| word(kind, terms, (start + at) as u32));
    let expected = layout.positions().map(word_at);
    let differences = found.zip(expected).map(op!(|(a, b): (u32, u32)| a ^ b));
    let differences = differences.pad(0);
    let mut bits = 0;
    #[unroll]
    for &difference in differences.items() {
        bits |= difference;
    }
    if block::any(bits != 0) {
        let mut wrong = 0u32;
        #[unroll]
        for &difference in differences.items() {
            wrong += u32::from(difference != 0);
        }
        // All words may be wrong, and an atomic update for each would take seconds.
        if wrong > 0 && tally[LOGGED].load(Relaxed) < LOG_LEN as u64 {
            for at in 0..layout.per_thread() {
                let (difference, position) = (differences.items()[at], layout.position(at));
                if difference != 0 {
                    let (should_be, offset) = (word_at(position), (start + position) * WORD_BYTES);
                    log(tally, address + offset, should_be, should_be ^ difference);
                }
            }
        }
        let wrong = block::sum(wrong);
        let bits = block::reduce(bits, op!(|a: u32, b: u32| a | b));
        if block::thread_index() == 0 {
            tally[WRONG].fetch_add(u64::from(wrong), Relaxed);
            tally[BITS].fetch_or(u64::from(bits), Relaxed);
        }
    }
    if block::thread_index() == 0 {
        tally[COMPARED].fetch_add(found.len() as u64, Relaxed);
    }
}

#[device]
fn log(tally: &[Atomic<u64>], address: usize, expected: u32, found: u32) {
    let slot = tally[LOGGED].fetch_add(1, Relaxed) as usize;
    if slot < LOG_LEN {
        let entry = &tally[LOG + ENTRY * slot..];
        entry[0].store(address as u64, Relaxed);
        entry[1].store(u64::from(expected), Relaxed);
        entry[2].store(u64::from(found), Relaxed);
    }
}

fn read_natively(words: &[u32], tally: &mut [u64], Pattern { kind, terms }: Pattern) {
    // Differences are kept for a run, so that a word which reads wrong only once is still named.
    const RUN: usize = 256;
    tally[COMPARED] += words.len() as u64;
    let tally = Mutex::new(tally);
    let runs = words
        .par_chunks(RUN)
        .enumerate()
        .with_min_len(NATIVE_CHUNK / RUN);
    runs.for_each(|(run, words)| {
        let word_at = |at: usize| word(kind, terms, (run * RUN + at) as u32);
        let (mut differences, mut bits) = ([0; RUN], 0);
        for (at, (difference, found)) in differences.iter_mut().zip(words).enumerate() {
            *difference = found ^ word_at(at);
            bits |= *difference;
        }
        if bits == 0 {
            return;
        }
        let tally = &mut tally.lock().expect("no holder panics");
        tally[BITS] |= u64::from(bits);
        for at in (0..RUN).filter(|&at| differences[at] != 0) {
            let (slot, expected) = (tally[LOGGED] as usize, word_at(at));
            tally[WRONG] += 1;
            if slot < LOG_LEN {
                let (address, found) = (words[at..].as_ptr().addr(), expected ^ differences[at]);
                let entry = [address as u64, expected.into(), found.into()];
                tally[LOG + ENTRY * slot..][..ENTRY].copy_from_slice(&entry);
                tally[LOGGED] += 1;
            }
        }
    });
}

impl WrongWord {
    pub fn bits(self) -> u32 {
        self.expected ^ self.found
    }
}

impl fmt::Display for WrongWord {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            address,
            expected,
            found,
        } = self;
        let bits = self.bits();
        write!(
            f,
            "{address:#x} holds {found:#010x} for {expected:#010x} (bits {bits:#010x})"
        )
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.wrong_words {
            1 => write!(f, "1 word is wrong")?,
            many => write!(f, "{many} words are wrong, in bits {:#010x}", self.bits)?,
        }
        if self.is_wholesale {
            write!(f, ", as if a launch failed silently")?;
        }
        self.samples
            .first()
            .map_or(Ok(()), |first| write!(f, ": {first}"))
    }
}

impl std::error::Error for Damage {}
