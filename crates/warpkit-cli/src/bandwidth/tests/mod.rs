//! The verdicts of the real measuring code, on devices with faults.

mod card;

use super::{
    operations::Operation,
    pattern::{Kind, Pattern, WORD_BYTES},
    rig::LAUNCH_TIME,
    tally::{Damage, WrongWord},
    *,
};
use card::{Card, Faults, PIECE, rig_on};
use clap::Parser;
use std::{ops::Range, rc::Rc, time::Duration};
use warpkit::{DeviceKind, allocator::Pinned, prelude::*};

/// Three of the smallest launches, of which the last is partial.
const LEN: usize = (1 << 12) + 7;

fn rig() -> (Rig, Rc<Card>) {
    rig_on(Device::auto().unwrap())
}

/// The native paths, and the kernels.
fn both_rigs() -> [(Rig, Rc<Card>); 2] {
    let device = Device::auto().unwrap();
    let other = if device.kind() == DeviceKind::Cpu {
        Device::simulator()
    } else {
        Device::cpu()
    };
    [device, other].map(rig_on)
}

fn buffers<const N: usize>(rig: &Rig) -> [Buffer<u32>; N] {
    [(); N].map(|()| rig.device.zeros(LEN).unwrap())
}

fn addresses(words: &Buffer<u32>) -> Range<usize> {
    let start = words.as_ptr().expose_provenance();
    start..start + words.len() * WORD_BYTES
}

fn sweep(rig: &mut Rig, regions: &mut [SliceMut<u32>]) -> (Survey, Result<()>) {
    let mut survey = Survey::new(None, regions);
    let outcome = sweep::run(rig, regions, &mut survey);
    let outcome = survey.verdict(outcome);
    (survey, outcome)
}

fn verify(rig: &mut Rig, regions: &mut [SliceMut<u32>]) -> (Survey, Result<()>) {
    let mut survey = Survey::new(None, regions);
    let outcome = verify::run(rig, regions, 1, &mut survey);
    let outcome = survey.verdict(outcome);
    (survey, outcome)
}

fn slices<const N: usize>(buffers: &mut [Buffer<u32>; N]) -> [SliceMut<'_, u32>; N] {
    buffers.each_mut().map(Buffer::as_mut_slice)
}

fn slow_regions(survey: &Survey) -> Vec<usize> {
    (0..survey.regions.len())
        .filter(|&index| survey.regions[index].slow)
        .collect()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, cause: &str) {
    let message = format!("{:#}", outcome.err().expect(cause));
    assert!(message.contains(cause), "{message}");
}

#[test]
fn the_device_writes_each_pattern_as_it_is_defined() {
    for (rig, _) in both_rigs() {
        let [mut words] = buffers(&rig);
        let mut written = |pattern| {
            rig.cautious().write(words.as_mut_slice(), pattern).unwrap();
            words.to_vec().unwrap()
        };
        assert_eq!(written(Pattern::new(Kind::Zeros, 0).flip(5)), [5; LEN]);
        assert!(
            written(Pattern::new(Kind::Count, 9))
                .into_iter()
                .eq(9..9 + LEN as u32)
        );
        let walking = (3..3 + LEN).map(|at| 1 << (at % 32));
        assert!(
            written(Pattern::new(Kind::WalkingOne, 3))
                .into_iter()
                .eq(walking)
        );

        let [first, second, sums] = Pattern::new(Kind::Noise, 1).triad().map(&mut written);
        let [first, second, sums] =
            [first, second, sums].map(|it| it.into_iter().map(f32::from_bits));
        assert!(first.zip(second).map(|(a, b)| a + 3.0 * b).eq(sums));

        let mut noise = written(Pattern::new(Kind::Noise, 1));
        for bit in 0..32 {
            let set = noise.iter().filter(|&word| word >> bit & 1 == 1).count();
            assert!(set.abs_diff(LEN / 2) < LEN / 20, "bit {bit}");
        }
        noise.sort();
        noise.dedup();
        assert_eq!(noise.len(), LEN);
    }
}

#[test]
fn a_check_names_each_wrong_word_and_counts_beyond_its_log() {
    for (mut rig, _) in both_rigs() {
        let ([mut words], pace, noise) = (buffers(&rig), rig.cautious(), rig.fresh_noise());
        let start = addresses(&words).start;
        for places in [
            vec![0, PIECE - 1, PIECE, LEN - 1],
            Vec::from_iter(100..400),
            vec![77],
        ] {
            pace.write(words.as_mut_slice(), noise).unwrap();
            let mut host = words.to_vec().unwrap();
            let spoilt = Vec::from_iter(places.iter().map(|&at| {
                let (address, expected) = (start + at * WORD_BYTES, host[at]);
                host[at] ^= 1 << (at % 32);
                WrongWord {
                    address,
                    expected,
                    found: host[at],
                }
            }));
            words.write(&host).unwrap();
            let outcome = rig.check(&pace, words.as_slice(), noise);
            let damage: Damage = outcome.unwrap_err().downcast().unwrap();
            assert_eq!(
                (damage.wrong_words, damage.is_wholesale),
                (places.len() as u64, false)
            );
            assert_eq!(
                damage.bits,
                spoilt.iter().fold(0, |bits, word| bits | word.bits())
            );
            assert_eq!(damage.samples.len(), places.len().min(32));
            assert!(damage.samples.iter().all(|word| spoilt.contains(word)));
        }
    }
}

#[test]
fn every_kernel_covers_a_launch_of_several_blocks() {
    for (mut rig, _) in both_rigs() {
        const LEN: usize = (1 << 14) + 7;
        rig.least_piece = 1 << 15;
        let mut buffers = [(); 3].map(|()| rig.device.zeros(LEN).unwrap());
        for (test, operation) in rates::TESTS {
            operation.measure(&mut rig, 1, &mut buffers).expect(test);
        }
    }
}

#[test]
fn no_operation_gives_a_figure_if_any_one_launch_is_lost() {
    let (mut rig, card) = rig();
    let mut buffers = buffers(&rig);
    for (test, operation) in rates::TESTS {
        let mut measure = |lost| {
            card.launches.set(0);
            card.faults.borrow_mut().lost = lost;
            operation.measure(&mut rig, 2, &mut buffers)
        };
        let timing = measure(0..0).expect(test);
        assert!(
            timing.time >= Duration::from_nanos((PIECE * WORD_BYTES) as u64),
            "{test}"
        );
        for launch in 0..card.launches.get() {
            assert!(
                measure(launch..launch + 1).is_err(),
                "{test} without launch {launch}"
            );
        }
        assert_fails(measure(0..usize::MAX), "a launch failed silently");
    }
}

#[test]
fn a_lost_launch_fails_a_survey() {
    let (mut rig, card) = rig();
    let mut buffers = buffers::<2>(&rig);
    for survey in [sweep, verify] {
        // The first write is lost, or the device stops doing anything at all.
        for (lost, cause) in [
            (0..1, "as if a launch failed silently"),
            (12..usize::MAX, "read 0 of"),
        ] {
            card.launches.set(0);
            card.faults.borrow_mut().lost = lost;
            assert_fails(survey(&mut rig, &mut slices(&mut buffers)).1, cause);
        }
    }
}

#[test]
fn a_rate_above_the_peak_is_an_error() {
    let (mut rig, _) = rig();
    let mut buffers = buffers(&rig);
    rig.peak = Some(1_500_000_000);
    assert!(Operation::Read.measure(&mut rig, 1, &mut buffers).is_ok());
    let copy = Operation::Copy.measure(&mut rig, 1, &mut buffers);
    assert_fails(
        copy,
        "2.0 GB/s is above the memory's physical peak of 1.5 GB/s",
    );
}

#[test]
fn launches_stay_short_on_a_slow_card_and_grow_on_a_fast_one() {
    let (mut rig, card) = rig();
    let [mut words] = buffers(&rig);
    let mut launches = || {
        card.launches.set(0);
        operations::write(&mut rig, 3, words.as_mut_slice()).unwrap();
        card.launches.get()
    };
    assert_eq!(launches(), 2 * (3 + 1 + 1));
    // The whole buffer in one launch would take 82 ms.
    card.faults.borrow_mut().slow = Some((0..usize::MAX, 5_000));
    assert_eq!(launches(), 2 * (3 + 3 + 3));
    assert!(card.longest_launch.get() <= LAUNCH_TIME);
}

#[test]
fn the_sweep_flags_the_slow_region_alone() {
    let (mut rig, card) = rig_on(Device::cpu());
    let mut buffers = buffers::<8>(&rig);
    assert!(sweep(&mut rig, &mut slices(&mut buffers)).1.is_ok());

    // A GTX 970 has its last eighth at a seventh of the rate.
    card.faults.borrow_mut().slow = Some((addresses(&buffers[7]), 7));
    let (survey, outcome) = sweep(&mut rig, &mut slices(&mut buffers));
    assert_eq!(slow_regions(&survey), [7]);
    assert_eq!(survey.regions[7].rates(), Some([1.0 / 7.0; 2]));
    assert_fails(outcome, "1 of 8");
    let mut table = Vec::new();
    survey.write(&mut table).unwrap();
    let table = String::from_utf8(table).unwrap();
    let flagged = Vec::from_iter(table.lines().filter(|line| line.ends_with(" slow")));
    assert!(
        matches!(flagged[..], [line] if line.starts_with("7 ")),
        "{table}"
    );
    let chart = chart::draw("a card", Some(1.2), &survey).to_string();
    assert_eq!(
        chart.matches("\"alarm faint\"").count(),
        2,
        "the region and its key"
    );
}

#[test]
fn slow_regions_are_flagged_even_if_they_are_most() {
    let (mut rig, card) = rig_on(Device::cpu());
    let mut words = rig.device.zeros(3 * PIECE).unwrap();
    let all = addresses(&words);
    card.faults.borrow_mut().slow = Some((all.start + PIECE * WORD_BYTES..all.end, 2));
    let (first, rest) = words.as_mut_slice().split_at(PIECE);
    let (second, third) = rest.split_at(PIECE);
    assert_eq!(
        slow_regions(&sweep(&mut rig, &mut [first, second, third]).0),
        [1, 2]
    );
}

#[test]
fn a_region_that_was_slow_for_a_while_is_cleared() {
    let (mut rig, card) = rig_on(Device::cpu());
    let mut buffers = buffers::<4>(&rig);
    sweep(&mut rig, &mut slices(&mut buffers)).1.unwrap();
    let launches = card.launches.replace(0);
    let slow = Some((addresses(&buffers[0]), 7));
    card.faults.replace(Faults {
        slow,
        slow_until: Some(launches),
        ..Faults::default()
    });
    sweep(&mut rig, &mut slices(&mut buffers)).1.unwrap();
    assert_eq!(card.launches.get(), launches + launches / 4);
}

#[test]
#[ignore = "needs a GPU"]
fn the_sweep_flags_a_region_that_really_lies_across_the_bus() {
    const LEN: usize = 8 << 20;
    let mut rig = Rig::new(Device::auto().unwrap()).unwrap();
    let mut far = Pinned::new(&rig.device, Budget::ALL)
        .unwrap()
        .zeros(LEN)
        .unwrap();
    let mut near = [(); 3].map(|()| rig.device.zeros(LEN).unwrap());
    let [first, second, third] = slices(&mut near);
    let (survey, _) = sweep(&mut rig, &mut [first, second, far.as_mut_slice(), third]);
    assert!(survey.regions[2].slow && survey.wrong_words == 0);
}

#[test]
fn a_stuck_bit_is_found_with_its_address() {
    for (mut rig, card) in both_rigs() {
        let mut buffers = buffers::<2>(&rig);
        let address = addresses(&buffers[1]).end - WORD_BYTES;
        card.faults.borrow_mut().stuck = Some((address, 1 << 17));
        let (survey, outcome) = verify(&mut rig, &mut slices(&mut buffers));
        let found = survey
            .errors
            .iter()
            .map(|error| (error.region, error.address, error.bits));
        assert_eq!(Vec::from_iter(found), [(1, address, 1 << 17)]);
        // One of each pattern and its inverse has that bit clear.
        assert_eq!((survey.patterns_checked, survey.wrong_words), (10, 5));
        assert_fails(
            outcome,
            &format!("in region 1, 1 word is wrong: {address:#x} holds"),
        );
        let after_ctrl_c = survey.verdict(Err(interrupt::Interrupted.into()));
        assert_fails(after_ctrl_c, "1 word is wrong");
    }
}

#[test]
fn a_region_with_wrong_words_gets_no_rates_and_the_sweep_goes_on() {
    let (mut rig, card) = rig();
    let mut buffers = buffers::<2>(&rig);
    card.faults.borrow_mut().stuck = Some((addresses(&buffers[0]).start, 0xffff));
    let (survey, outcome) = sweep(&mut rig, &mut slices(&mut buffers));
    let rates = Vec::from_iter(survey.regions.iter().map(|region| region.rates()));
    assert_eq!(rates, [None, Some([1.0; 2])]);
    assert_fails(outcome, "in region 0");
}

#[test]
fn two_addresses_of_one_cell_are_found() {
    let (mut rig, card) = rig();
    let mut buffers = buffers::<2>(&rig);
    let [twin, address] = buffers.each_ref().map(|words| addresses(words).start + 64);
    card.faults.borrow_mut().aliased = Some((address, twin));
    let (survey, outcome) = verify(&mut rig, &mut slices(&mut buffers));
    assert!(outcome.is_err() && survey.errors.iter().all(|error| error.address == twin));
}

#[test]
fn a_survey_makes_do_with_what_another_process_leaves() {
    #[derive(Parser)]
    struct Arguments {
        #[command(flatten)]
        options: Options,
    }
    let options = Arguments::parse_from(["", "--verify", "--size=32KiB", "--region=4KiB"]).options;
    let claimed = |device: Device, free: Vec<usize>| {
        let (mut rig, card) = rig_on(device);
        card.faults.borrow_mut().free = free;
        let mut report = Report::new(&rig);
        report.fill(&mut rig, &options, &mut io::sink())?;
        anyhow::Ok(report.survey.unwrap().claimed_bytes >> 10)
    };
    let (cpu, plenty) = (Device::cpu(), 1 << 30);
    assert_eq!(claimed(cpu.clone(), vec![]).unwrap(), 32);
    // The first two answers go to the report and the plan.
    assert_eq!(
        claimed(cpu.clone(), [vec![1 << 20], vec![plenty; 2 + 3]].concat()).unwrap(),
        12
    );
    assert_fails(
        claimed(cpu.clone(), vec![0, plenty, plenty]),
        "no room for a region",
    );
    // Here it takes the memory after the driver has called it free.
    let tight = cpu.with_memory(Direct::new(&cpu, Budget::bytes(22 << 10)).unwrap());
    assert_eq!(claimed(tight.unwrap(), vec![plenty; 20]).unwrap(), 20);
}
