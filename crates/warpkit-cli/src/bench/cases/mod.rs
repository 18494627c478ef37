//! The list of cases. Each is a function that sets up a call, times it and checks its output.

mod block;
mod darts;
mod filter;
mod histogram;
mod map;
mod memory;
mod moves;
mod ordered;
mod reduce;
mod sample;
mod scan;
mod segmented_sort;
mod segments;
mod sizes;
mod sort;
mod sweep;
mod top_k;

pub use sizes::{SIZES, SIZES_PREFIX};
pub use sweep::{SWEEP, SWEEP_PREFIX};

use super::{inputs::Inputs, spreads::Spread, timer::Timer};
use anyhow::Result;
use std::{sync::LazyLock, time::Duration};
use warpkit::Device;

/// The yardstick for every other rate.
pub static COPY: Case = case("copy_u32_2^28", 1 << 28, memory::copy);

/// Every case but the copy and the sweep.
pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    [
        BASICS,
        sort::CASES,
        ordered::CASES,
        histogram::CASES,
        top_k::CASES,
        sample::CASES,
        segments::CASES,
        segmented_sort::CASES,
        moves::CASES,
    ]
    .concat()
});

/// Cases with the same input are neighbours, so that it is made once.
const BASICS: &[Case] = &[
    case("sum_u32_2^10", 1 << 10, reduce::sum_u32),
    case("scan_u32_2^10", 1 << 10, scan::integers::<u32>),
    case("sum_u32_2^20", 1 << 20, reduce::sum_u32),
    case("scan_u32_2^20", 1 << 20, scan::integers::<u32>),
    case("scan_u32_2^24", 1 << 24, scan::integers::<u32>),
    case("block_sum_u32", 1 << 26, block::sum),
    case("block_scan_u32", 1 << 26, block::scan),
    case("block_sort_u32", 1 << 26, block::sort::<false>),
    case("block_radix_sort_u32", 1 << 26, block::sort::<true>),
    case("sum_u32_2^28", 1 << 28, reduce::sum_u32),
    case("scan_u32_2^28", 1 << 28, scan::integers::<u32>),
    case("scan_closure_u32_2^28", 1 << 28, scan::running_maximum),
    case("filter_u32_half_2^28", 1 << 28, filter::keep_odd),
    case("sum_f32_2^28", 1 << 28, reduce::sum_f32),
    case("filter_map_sum_f32_2^28", 1 << 28, reduce::filter_map_sum),
    case("argmax_f32_2^28", 1 << 28, reduce::argmax),
    case("scan_f32_2^28", 1 << 28, scan::floats),
    case("add_f32_2^28", 1 << 28, map::add),
    case("scan_u8_2^28", 1 << 28, scan::integers::<u8>),
    case("scan_u64_2^28", 1 << 28, scan::integers::<u64>),
    case("allocate_and_free", 1000, memory::allocate_and_free),
    case("darts_philox_1e9", 1_000_000_000, darts::quarter_circle),
];

#[derive(Clone, Copy)]
pub struct Case {
    /// The same in the peers' reports.
    pub name: &'static str,
    /// The number of input items.
    pub len: usize,
    measure: Measure,
}

type MeasureSort = fn(&mut Bench, usize, Spread) -> Result<Measurement>;

#[derive(Clone, Copy)]
enum Measure {
    Plain(fn(&mut Bench, usize) -> Result<Measurement>),
    Sort(MeasureSort, Spread),
    TopK(top_k::Problem),
}

const fn case(
    name: &'static str,
    len: usize,
    measure: fn(&mut Bench, usize) -> Result<Measurement>,
) -> Case {
    Case {
        name,
        len,
        measure: Measure::Plain(measure),
    }
}

const fn sorting(name: &'static str, len: usize, measure: MeasureSort, spread: Spread) -> Case {
    Case {
        name,
        len,
        measure: Measure::Sort(measure, spread),
    }
}

impl Case {
    /// A wrong output is an error.
    pub fn run(&self, bench: &mut Bench) -> Result<Measurement> {
        self.run_on(bench, self.len)
    }

    fn run_on(&self, bench: &mut Bench, len: usize) -> Result<Measurement> {
        match self.measure {
            Measure::Plain(measure) => measure(bench, len),
            Measure::Sort(measure, spread) => measure(bench, len, spread),
            Measure::TopK(problem) => problem.measure(bench, len),
        }
    }
}

pub struct Measurement {
    pub time: Duration,
    /// Of the input and the output, each counted once however many passes the call makes.
    pub bytes: usize,
}

/// What the cases share.
pub struct Bench {
    device: Device,
    inputs: Inputs,
    timer: Timer,
}

impl Bench {
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self {
            inputs: Inputs::new(device.clone()),
            timer: Timer::new(&device)?,
            device,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEN: usize = 5_003;

    fn has_input(case: &Case) -> bool {
        case.name != "allocate_and_free"
    }

    #[test]
    fn every_case_passes_its_check_on_a_small_input() {
        for device in [Device::cpu(), Device::simulator()] {
            let mut bench = Bench::new(device).unwrap();
            for case in CASES.iter().chain([&COPY]) {
                let outcome = case.run_on(&mut bench, LEN);
                let measurement = outcome.unwrap_or_else(|error| panic!("{}: {error}", case.name));
                assert!(
                    measurement.bytes >= LEN || !has_input(case),
                    "{}",
                    case.name
                );
            }
        }
    }

    #[test]
    fn every_case_catches_a_wrong_output() {
        let mut bench = Bench::new(Device::cpu()).unwrap();
        // A sort or a top-k makes its own input, and its check has a test of its own.
        for case in CASES
            .iter()
            .filter(|case| matches!(case.measure, Measure::Plain(_)) && has_input(case))
        {
            match case
                .name
                .split('_')
                .find(|part| ["u8", "u32", "u64", "f32", "bf16", "darts"].contains(part))
            {
                Some("darts") => bench.inputs.corrupt(1, u64::MAX),
                Some("u8") => bench.inputs.corrupt(LEN, u8::MAX),
                Some("u64") => bench.inputs.corrupt(LEN, u64::MAX),
                Some("f32" | "bf16") => bench.inputs.corrupt(LEN, 100.0f32),
                _ => bench.inputs.corrupt(LEN, u32::MAX),
            }
            let error = case.run_on(&mut bench, LEN).err().expect(case.name);
            assert!(
                error.to_string().starts_with("wrong output"),
                "{}: {error}",
                case.name
            );
        }
    }
}
