//! `--verify`: patterns that bring out bad cells and bad address lines.

use super::{
    pattern::{Kind, Pattern, WORD_BYTES},
    rig::{Rig, Traffic},
    survey::Survey,
};
use crate::{interrupt, progress};
use anyhow::Result;
use warpkit::SliceMut;

/// Each is followed by its inverse, so that every bit has to hold both values, and to change.
pub const PATTERNS: [(&str, Kind, u32); 10] = [
    ("noise", Kind::Noise, 0),
    ("inverse noise", Kind::Noise, !0),
    ("zeros", Kind::Zeros, 0),
    ("ones", Kind::Zeros, !0),
    ("checkerboard", Kind::Zeros, 0x5555_5555),
    ("inverse checkerboard", Kind::Zeros, !0x5555_5555),
    ("walking one", Kind::WalkingOne, 0),
    ("walking zero", Kind::WalkingOne, !0),
    ("address", Kind::Count, 0),
    ("inverse address", Kind::Count, !0),
];

/// Loads every kernel that a survey needs, while there is still memory to load it into.
pub fn load_kernels(rig: &mut Rig) -> Result<()> {
    let (mut words, pace) = (rig.device.zeros(1 << 10)?, rig.cautious());
    for (_, kind, _) in PATTERNS {
        let pattern = Pattern::new(kind, 0);
        pace.write(words.as_mut_slice(), pattern)?;
        rig.check(&pace, words.as_slice(), pattern)?;
    }
    Ok(())
}

/// A pattern is in all regions before any is checked. So two addresses of one cell show up, and
/// what is read does not come from the cache.
pub fn run(
    rig: &mut Rig,
    regions: &mut [SliceMut<u32>],
    passes: usize,
    survey: &mut Survey,
) -> Result<()> {
    let bar = progress::bar(passes.saturating_mul(2 * PATTERNS.len() * regions.len()));
    let mut paces = vec![rig.cautious(); regions.len()];
    for pass in 0..passes {
        let noises = Vec::from_iter(regions.iter().map(|_| rig.fresh_noise()));
        for (name, kind, flipped) in PATTERNS {
            bar.set_message(name);
            let pattern = |index: usize, words: &SliceMut<u32>| {
                let plain = match kind {
                    Kind::Noise => noises[index],
                    Kind::Count => Pattern::new(kind, (words.as_ptr().addr() / WORD_BYTES) as u32),
                    _ => Pattern::new(kind, pass as u32),
                };
                plain.flip(flipped)
            };
            for (index, words) in regions.iter_mut().enumerate() {
                interrupt::check()?;
                let (pace, pattern) = (&paces[index], pattern(index, words));
                let time = rig
                    .hardware
                    .time(&mut || pace.write(words.as_mut_slice(), pattern))?;
                // Uniform words may be written faster than any others.
                if kind == Kind::Noise {
                    paces[index] = rig.pace(words.len(), time);
                }
                bar.inc(1);
            }
            rig.evict(Traffic::Reads)?;
            for (index, words) in regions.iter().enumerate() {
                interrupt::check()?;
                let outcome = rig.check(&paces[index], words.as_slice(), pattern(index, words));
                survey.note(index, name, outcome)?;
                bar.inc(1);
            }
            survey.patterns_checked += 1;
        }
    }
    Ok(())
}
