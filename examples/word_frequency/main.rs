//! Prints the 20 commonest words of a file as `COUNT<TAB>WORD`, by falling count and then by word.
//!
//! ```text
//! cargo run --release --example word_frequency -- FILE
//! ```
//!
//! A word is a longest run of ASCII letters and bytes of 0x80 and above, with ASCII letters
//! lowered. The text stays where it was uploaded, and a word is known by where it starts.

use std::{
    cmp::Ordering,
    env,
    error::Error,
    fs,
    io::{self, Write},
    path::Path,
    process::ExitCode,
    time::Instant,
};
use warpkit::{DeviceKind, Result, prelude::*};

#[cfg(test)]
#[path = "../common/mod.rs"]
mod common;
#[cfg(test)]
mod tests;

const WORDS_SHOWN: usize = 20;

/// Stands for every byte that is no part of a word. It is below all letters, so "a" precedes "an".
const GAP: u8 = 0;

/// How often a word occurs, and one place where it does.
#[derive(Clone, Copy, Value)]
struct Tally {
    count: usize,
    start: usize,
}

/// The lowered letter at a position, or `GAP`.
#[device]
fn letter(text: &[u8], at: usize) -> u8 {
    let byte = text.get(at).copied().unwrap_or(GAP);
    if byte.is_ascii_alphabetic() || !byte.is_ascii() {
        byte.to_ascii_lowercase()
    } else {
        GAP
    }
}

/// The order of the words at `a` and at `b`.
#[device]
fn compare_words(text: &[u8], mut a: usize, mut b: usize) -> Ordering {
    loop {
        let (left, right) = (letter(text, a), letter(text, b));
        if left != right || left == GAP || a == b {
            return left.cmp(&right);
        }
        a += 1;
        b += 1;
    }
}

/// Each round has its own hash function, and reads twice as far into a word as the last. So a huge
/// word does not hold up its thread, and words with a long common prefix soon part.
#[device]
fn hash_word(text: &[u8], start: usize, round: usize) -> u32 {
    let mut hash = round as u64;
    for at in start..start + (32 << round.min(32)) {
        let next = letter(text, at);
        if next == GAP {
            break;
        }
        hash = (hash ^ next as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash ^= hash >> 32;
    }
    hash as u32
}

/// One tally for each distinct word. A narrow `hash_mask` forces collisions, which only cost time.
fn count_words(text: &Buffer<u8>, hash_mask: u32) -> Result<Buffer<Tally>> {
    let device = text.stream().device();
    let starts_word =
        op!(|at: usize| letter(text, at) != GAP && (at == 0 || letter(text, at - 1) == GAP));
    let mut starts = device.range(0..text.len()).filter(starts_word).collect()?;
    let (mut tallies, mut round) = (device.zeros(0)?, 0);

    // Sorting by hash brings equal words together. A round counts the first word of each run of equal
    // hashes, and leaves those that merely collide with it to the next.
    while !starts.is_empty() {
        let hash = op!(|start: usize| hash_word(text, start, round) & hash_mask);
        let mut hashes = starts.iter().map(hash).collect()?;
        hashes.sort_pairs(&mut starts)?;
        let firsts = starts
            .iter()
            .by(&Segments::runs(hashes.iter()))
            .inclusive_scan(ops::Min)
            .collect()?;
        let are_equal = op!(|(a, b): (usize, usize)| compare_words(text, a, b).is_eq());
        let counted = starts.iter().zip(firsts.iter()).map(are_equal).collect()?;

        let runs = Segments::runs(firsts.iter());
        let counts = counted
            .iter()
            .map(op!(|it: bool| it as usize))
            .by(&runs)
            .sum();
        let found = runs
            .keys()
            .zip(counts)
            .map(op!(|(start, count): (usize, usize)| Tally { count, start }));
        tallies = tallies.iter().chain(found.collect()?.iter()).collect()?;
        let collided = op!(|(start, counted): (usize, bool)| (!counted).then_some(start));
        starts = starts
            .iter()
            .zip(counted.iter())
            .filter_map(collided)
            .collect()?;
        round += 1;
    }
    Ok(tallies)
}

/// The commonest words, best first.
fn commonest_words(text: &Buffer<u8>, hash_mask: u32) -> Result<Vec<Tally>> {
    let rank = op!(|a: Tally, b: Tally| if a.count == b.count {
        compare_words(text, b.start, a.start)
    } else {
        a.count.cmp(&b.count)
    });
    let tallies = count_words(text, hash_mask)?;
    let best = tallies.iter().top_k_by::<usize>(WORDS_SHOWN, rank);
    best.map(op!(|(_, tally): (usize, Tally)| tally))
        .collect()?
        .to_vec()
}

/// Bytes, since words need not be UTF-8. A `#[device]` function also runs on the host.
fn listing(text: &[u8], tallies: &[Tally]) -> Vec<u8> {
    let mut lines = Vec::new();
    for tally in tallies {
        lines.extend(format!("{}\t", tally.count).bytes());
        lines.extend(
            (tally.start..)
                .map(|at| letter(text, at))
                .take_while(|&next| next != GAP),
        );
        lines.push(b'\n');
    }
    lines
}

fn timed<T, E>(step: &str, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let start = Instant::now();
    let result = work()?;
    eprintln!("{step}: {:.1} ms", start.elapsed().as_secs_f64() * 1e3);
    Ok(result)
}

fn run(path: &Path, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let bytes = timed("reading", || fs::read(path))
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let device = Device::auto()?;
    eprintln!("device: {}", device.name());
    let text = timed("upload", || device.upload(&bytes))?;
    let count = || commonest_words(&text, u32::MAX);
    if let DeviceKind::Cuda(_) = device.kind() {
        timed(
            "warm-up (a first count, which compiles the kernels and fills the memory pool)",
            count,
        )?;
    }
    let winners = timed("counting", count)?;
    match out.write_all(&listing(&bytes, &winners)) {
        // A reader such as `head` may leave early, which is no failure.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot print the words: {error}").into())
        }
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    let outcome = match &env::args_os().collect::<Vec<_>>()[..] {
        [_, path] => run(path.as_ref(), &mut io::stdout()),
        _ => Err("expected one argument: the file whose words to count".into()),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
