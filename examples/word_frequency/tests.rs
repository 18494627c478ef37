//! The example against a `HashMap` count.

use super::{common::devices, *};
use rayon::prelude::*;
use std::{cmp::Reverse, collections::HashMap};

const REAL_TEXT: &[u8] = include_bytes!("../../LICENSE-APACHE");
const FULL_HASH: u32 = u32::MAX;
const TWO_BIT_HASH: u32 = 0b11;
const CONSTANT_HASH: u32 = 0;

/// A line for every distinct word, best first.
fn expected_lines(text: &[u8]) -> Vec<Vec<u8>> {
    let lowered = text.to_ascii_lowercase();
    let partial_counts: Vec<HashMap<&[u8], usize>> = lowered
        .par_split(|byte| !matches!(byte, b'a'..=b'z' | 0x80..))
        .filter(|word| !word.is_empty())
        .fold(HashMap::new, |mut counts, word| {
            *counts.entry(word).or_default() += 1;
            counts
        })
        .collect();
    let mut counts = HashMap::<&[u8], usize>::new();
    for (word, count) in partial_counts.into_iter().flatten() {
        *counts.entry(word).or_default() += count;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by_key(|&(word, count)| (Reverse(count), word));
    let line =
        |(word, count): (&[u8], usize)| [format!("{count}\t").as_bytes(), word, b"\n"].concat();
    ranked.into_iter().map(line).collect()
}

fn lines(text: &[u8], tallies: &[Tally]) -> Vec<Vec<u8>> {
    tallies
        .iter()
        .map(|&tally| listing(text, &[tally]))
        .collect()
}

/// Checks the winners and their order, and then the count of every other word too.
#[track_caller]
fn assert_agrees_on(device: &Device, text: &[u8], hash_mask: u32) {
    let (mut expected, uploaded) = (expected_lines(text), device.upload(text).unwrap());
    let setup = format!("on {} with hash mask {hash_mask:#x}", device.kind());
    let winners = lines(text, &commonest_words(&uploaded, hash_mask).unwrap());
    assert_eq!(
        winners,
        expected[..expected.len().min(WORDS_SHOWN)],
        "{setup}"
    );

    let tallies = count_words(&uploaded, hash_mask).unwrap();
    let mut all = lines(text, &tallies.to_vec().unwrap());
    all.sort();
    expected.sort();
    assert!(all == expected, "counts differ {setup}");
}

#[track_caller]
fn assert_agrees(text: &[u8], hash_masks: &[u32]) {
    for device in devices() {
        for &hash_mask in hash_masks {
            assert_agrees_on(&device, text, hash_mask);
        }
    }
}

/// What the program prints for a file with these contents.
fn printed_for(name: &str, contents: &[u8]) -> Vec<u8> {
    let path = env::temp_dir().join(format!("word_frequency_{}_{name}", std::process::id()));
    fs::write(&path, contents).unwrap();
    let mut out = Vec::new();
    let outcome = run(&path, &mut out);
    fs::remove_file(&path).unwrap();
    outcome.unwrap();
    out
}

#[test]
fn real_text() {
    assert_agrees(REAL_TEXT, &[FULL_HASH]);
}

#[test]
fn counts_are_exact_when_hashes_collide() {
    assert_agrees(&REAL_TEXT[..1000], &[TWO_BIT_HASH]);
    assert_agrees(b"b a ab B c A abc a ba", &[CONSTANT_HASH]);
}

#[test]
fn ties_go_by_the_lowered_bytes() {
    let pairs = (b'a'..=b'z')
        .rev()
        .flat_map(|x| [x, b'b', b' ', x - 32, b'C', b' ', x, b' ', x, 0xe9, b' ']);
    assert_agrees(&pairs.collect::<Vec<_>>(), &[FULL_HASH]);
}

#[test]
fn any_bytes_and_line_ends() {
    let every_byte_between_letters: Vec<u8> = (0..=255)
        .flat_map(|byte| [b'x', byte, b'y', b' '])
        .collect();
    assert_agrees(&every_byte_between_letters, &[FULL_HASH]);
    for text in [
        "The THE the tHe\r\nend\r\nEnd".as_bytes(),
        "Été été ÉTÉ 日本語 日本語 don’t don't x2y".as_bytes(),
        b"\xff\xfe caf\xe9 CAF\xe9\0caf\xc3",
        b"a",
    ] {
        assert_agrees(text, &[FULL_HASH, TWO_BIT_HASH]);
    }
}

#[test]
fn no_words() {
    assert_agrees(b"", &[FULL_HASH]);
    assert_agrees(b" 12, 34\r\n\0", &[FULL_HASH]);
}

#[test]
fn long_words_that_differ_only_at_their_ends() {
    let words = ["", "a", "b", "A", "ab", "", "c", "d"].map(|end| "x".repeat(300) + end);
    assert_agrees(words.join(" ").as_bytes(), &[FULL_HASH]);
}

#[test]
fn one_enormous_word() {
    assert_agrees(&vec![b'W'; 100_000], &[FULL_HASH]);
}

#[test]
fn it_prints_counts_and_words_as_bytes() {
    assert_eq!(
        printed_for("words", b"b \xff A b"),
        b"2\tb\n1\ta\n1\t\xff\n"
    );
    assert_eq!(printed_for("empty", b""), b"");
}

#[test]
fn an_unreadable_path_is_named_in_the_error() {
    for path in [
        env::temp_dir().join("no such folder/words.txt"),
        env::temp_dir(),
    ] {
        let error = run(&path, &mut io::sink()).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("cannot read {}: ", path.display())),
            "{error}"
        );
    }
}

/// `WORD_FREQUENCY_TEXT` can name a file to repeat instead of the licence.
#[test]
#[ignore = "needs a GPU"]
fn a_gigabyte_of_real_text() {
    const BYTES: usize = 1_000_000_000;
    let device = Device::auto().unwrap();
    assert!(
        matches!(device.kind(), DeviceKind::Cuda(_)),
        "this test needs a GPU"
    );
    let sample = env::var_os("WORD_FREQUENCY_TEXT")
        .map_or(REAL_TEXT.to_vec(), |path| fs::read(path).unwrap());
    let mut text = sample.repeat(BYTES.div_ceil(sample.len()));
    text.truncate(BYTES);
    assert_agrees_on(&device, &text, FULL_HASH);

    let uploaded = device.upload(&text).unwrap();
    timed("counting, warm", || commonest_words(&uploaded, FULL_HASH)).unwrap();
}
