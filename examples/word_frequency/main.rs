//! Prints the 20 commonest words of a file as `COUNT<TAB>WORD`, by falling count and then by word.
//!
//! ```text
//! cargo run --release --example word_frequency -- FILE
//! ```
//!
//! A word is a longest run of ASCII letters and bytes of 0x80 and above, with ASCII letters
//! lowered. The text stays where it was uploaded, and a word is known by where it starts.

use std::{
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

/// Negative, zero or positive, as the word at `a` comes before, equals or follows the word at `b`.
#[device]
fn compare_words(text: &[u8], mut a: usize, mut b: usize) -> i32 {
    loop {
        let (left, right) = (letter(text, a), letter(text, b));
        if left != right || left == GAP || a == b {
            return left as i32 - right as i32;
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

#[device]
fn outranks(text: &[u8], a: Tally, b: Tally) -> bool {
    a.count > b.count || (a.count == b.count && compare_words(text, a.start, b.start) < 0)
}

/// Counts the first word of each run of equal hashes. Also returns the words that merely collided.
fn count_runs(
    text: &Buffer<u8>,
    hashes: &Buffer<u32>,
    starts: &Buffer<usize>,
) -> Result<(Buffer<Tally>, Buffer<usize>)> {
    let (device, len) = (text.stream().device(), starts.len());
    let words = device.range(0..len);
    let starts_run = op!(|i: usize| i == 0 || hashes[i] != hashes[i - 1]);
    let first_of_run = words
        .map(op!(|i: usize| if (starts_run)(i) { i } else { 0 }))
        .inclusive_scan(ops::Max)
        .collect()?;
    let equals_first = words
        .map(op!(|i: usize| {
            let order = compare_words(text, starts[i], starts[first_of_run[i]]);
            (order == 0) as usize
        }))
        .collect()?;
    let equal_so_far = equals_first.iter().inclusive_sum().collect()?;
    let tallies = words
        .filter(op!(|i: usize| i + 1 == len || (starts_run)(i + 1)))
        .map(op!(|last: usize| {
            let first = first_of_run[last];
            Tally {
                count: 1 + equal_so_far[last] - equal_so_far[first],
                start: starts[first],
            }
        }))
        .collect()?;
    let collided = words
        .filter(op!(|i: usize| equals_first[i] == 0))
        .gather(starts)
        .collect()?;
    Ok((tallies, collided))
}

/// One tally for each distinct word. A narrow `hash_mask` forces collisions, which only cost time.
fn count_words(text: &Buffer<u8>, hash_mask: u32) -> Result<Buffer<Tally>> {
    let device = text.stream().device();
    let mut starts = device
        .range(0..text.len())
        .filter(op!(
            |at: usize| letter(text, at) != GAP && (at == 0 || letter(text, at - 1) == GAP)
        ))
        .collect()?;

    // Sorting by hash brings equal words together. Each round settles at least one, so this ends.
    let mut rounds = Vec::new();
    while !starts.is_empty() {
        let round = rounds.len();
        let mut hashes = starts
            .iter()
            .map(op!(|start: usize| hash_word(text, start, round) & hash_mask))
            .collect()?;
        hashes.sort_pairs(&mut starts)?;
        let (tallies, collided) = count_runs(text, &hashes, &starts)?;
        rounds.push(tallies);
        starts = collided;
    }

    let mut all = device.zeros(rounds.iter().map(Buffer::len).sum())?;
    let mut filled = 0;
    for tallies in &rounds {
        all.slice_mut(filled..filled + tallies.len())
            .copy_from(tallies)?;
        filled += tallies.len();
    }
    Ok(all)
}

/// The commonest words, best first. Each is the best of those that the one before it outranks.
fn commonest_words(text: &Buffer<u8>, hash_mask: u32) -> Result<Vec<Tally>> {
    let tallies = count_words(text, hash_mask)?;
    let better = op!(|a: Tally, b: Tally| if outranks(text, b, a) { b } else { a });
    let mut winners = Vec::new();
    let mut previous = Tally {
        count: usize::MAX,
        start: 0,
    };
    while winners.len() < WORDS_SHOWN {
        let best = tallies
            .iter()
            .filter(op!(|tally: Tally| outranks(text, previous, tally)))
            .reduce(better)?;
        let Some(best) = best.get()? else { break };
        winners.push(best);
        previous = best;
    }
    Ok(winners)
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
