//! The algorithms and item sizes that are searched, and the calls that judge each.

use super::{
    calls::*,
    samples::Fill::{self, *},
    trial::{Operands, Returned, Workload},
};
use crate::bench::samples::Wide;
use warpkit::{Result, bf16, tune::Algorithm};

pub struct Subject {
    pub algorithm: &'static str,
    pub item_bytes: usize,
    /// A candidate must be no slower at any of them.
    pub workloads: &'static [Workload],
    /// Of the longest input, which stands for all that are longer.
    pub most_bytes: usize,
}

impl Subject {
    /// No two have the same.
    pub fn key(&self) -> (&'static str, usize) {
        (self.algorithm, self.item_bytes)
    }

    pub fn algorithm(&self) -> &'static Algorithm {
        Algorithm::named(self.algorithm).expect("an algorithm keeps its name")
    }

    pub fn named(&self, len: usize) -> String {
        format!(
            "{} of {len} items of {} bytes",
            self.algorithm, self.item_bytes
        )
    }
}

pub const fn on<T>(call: fn(&Operands) -> Returned, fill: Fill) -> Workload {
    Workload {
        call,
        item_bytes: size_of::<T>(),
        columns: 1,
        fill,
        prepare: |_| Ok(()),
        is_in_place: false,
        segment_len: None,
    }
}

impl Workload {
    const fn in_place(mut self) -> Self {
        self.is_in_place = true;
        self
    }

    const fn paired(mut self) -> Self {
        self.columns = 2;
        self
    }

    const fn after(mut self, prepare: fn(&Operands) -> Result<()>) -> Self {
        self.prepare = prepare;
        self
    }

    const fn cut(mut self, segment_len: usize) -> Self {
        self.segment_len = Some(segment_len);
        self
    }
}

/// Each line has an algorithm, the power of two of its longest input in bytes, the types that share
/// some workloads, and those. `T` is the type, and an item has as many as follow `*`.
macro_rules! subjects {
    ($($algorithm:literal, $power:literal, [$($ty:ty),*] * $each:literal: $workloads:tt;)*) => {&[$($({
        type T = $ty;
        Subject {
            algorithm: $algorithm,
            item_bytes: $each * size_of::<T>(),
            workloads: &const { $workloads },
            most_bytes: 1 << $power,
        }
    },)*)*]};
}

const fn searching<T: warpkit::Item>() -> Workload {
    on::<T>(search::<T>, Dense)
        .paired()
        .after(sort_first_column::<T>)
}

const fn sorting<T: warpkit::Item>(fill: Fill) -> Workload {
    on::<T>(sort::<T>, fill).in_place()
}

#[rustfmt::skip]
pub const SUBJECTS: &[Subject] = subjects! {
    "map", 30, [u8, u16, u64, Wide<2>, Wide<4>, Wide<8>] * 1: [on::<T>(map::<T>, Uniform)];
    // A search is a map too, and a slow one.
    "map", 28, [u32] * 1: [on::<T>(map::<T>, Uniform), searching::<T>()];
    "reduce", 30, [u8, u16, u64] * 1: [on::<T>(sum::<T>, Uniform)];
    "reduce", 30, [u32] * 1: [on::<T>(sum::<T>, Uniform), on::<f32>(sum::<f32>, Normal)];
    "reduce", 30, [Wide<2>, Wide<4>, Wide<8>] * 1: [on::<T>(reduce::<T>, Uniform)];
    "scan", 30, [u8, u16, u64] * 1: [on::<T>(running_sum::<T>, Uniform)];
    "scan", 30, [u32] * 1: [
        on::<T>(running_sum::<T>, Uniform),
        on::<f32>(running_sum::<f32>, Normal),
        on::<T>(scan::<T>, Uniform),
    ];
    "scan", 30, [Wide<2>, Wide<4>, Wide<8>] * 1: [on::<T>(scan::<T>, Uniform)];
    "filter", 30, [u8, u16, u64, Wide<2>, Wide<4>, Wide<8>] * 1: [on::<T>(filter::<T>, Uniform)];
    "filter", 30, [u32] * 1: [on::<T>(filter::<T>, Uniform), on::<T>(dedup::<T>, Runs)];
    "partition", 30, [u8, u32, u64, Wide<2>] * 1: [on::<T>(partition::<T>, Uniform).in_place()];
    "find", 30, [u8, u32, u64] * 1: [
        on::<T>(find_nothing::<T>, Uniform),
        on::<T>(find_early::<T>, Uniform),
    ];
    "expand", 28, [u8, u32, u64] * 1: [
        on::<T>(expand::<T>, Uniform).cut(32),
        on::<T>(expand::<T>, Uniform).cut(4096),
    ];
    "scatter", 27, [u32, u64, Wide<2>] * 1: [
        on::<T>(scatter_in_order::<T>, Uniform),
        on::<T>(scatter_widely::<T>, Uniform),
    ];
    "transpose", 30, [u8, u16, u32, u64, Wide<2>] * 1: [on::<T>(transpose::<T>, Uniform)];
    "histogram", 30, [u8] * 1: [on::<T>(count_u8, Uniform), on::<T>(count_u8, Zipf)];
    "histogram", 30, [u16] * 1: [on::<T>(count_u16, Uniform), on::<T>(count_u16, Zipf)];
    "histogram", 30, [f32] * 1: [on::<T>(count_f32, Normal)];
    "histogram", 30, [u64] * 1: [on::<T>(count_u64, Uniform), on::<T>(count_u64, Zipf)];
    "sort", 28, [u8, u16, Wide<2>] * 1: [sorting::<T>(Uniform), sorting::<T>(Zipf)];
    "sort", 30, [u32] * 1: [sorting::<T>(Uniform), sorting::<T>(Zipf), sorting::<f32>(Normal)];
    "sort", 30, [u64] * 1: [sorting::<T>(Uniform), sorting::<T>(Zipf), sorting::<T>(Dense)];
    "sort_pairs", 30, [u32, u64] * 2: [
        on::<T>(sort_pairs::<T, T>, Uniform).in_place().paired(),
        on::<T>(sort_pairs::<T, T>, Zipf).in_place().paired(),
    ];
    "merge_sort", 28, [u32, u64, Wide<2>, Wide<8>] * 1: [on::<T>(merge_sort::<T>, Uniform).in_place()];
    "merge", 29, [u8, u32, u64, Wide<2>] * 1: [on::<T>(merge::<T>, Dense).after(sort_halves::<T>)];
    "sets", 29, [u32, u64] * 1: [on::<T>(intersect::<T>, Dense).after(sort_halves::<T>)];
    "search", 28, [u32, u64] * 1: [searching::<T>()];
    "top_k", 30, [bf16, f32] * 1: [
        on::<T>(top_k::<T, 50>, Normal).paired(),
        on::<T>(top_k::<T, 2048>, Normal).paired(),
    ];
    "segmented_reduce", 28, [u8, u32, u64] * 1: [
        on::<T>(segmented_sum::<T>, Uniform).cut(4),
        on::<T>(segmented_sum::<T>, Uniform).cut(32),
        on::<T>(segmented_sum::<T>, Uniform).cut(4096),
    ];
    "segmented_scan", 28, [u32, u64] * 1: [
        on::<T>(segmented_scan::<T>, Uniform).cut(4),
        on::<T>(segmented_scan::<T>, Uniform).cut(4096),
    ];
    "runs", 30, [u32, u64] * 2: [on::<T>(sum_by_key::<T>, Runs).paired()];
    "segmented_sort", 28, [u32, u64] * 1: [
        on::<T>(segmented_sort::<T>, Uniform).in_place().cut(4),
        on::<T>(segmented_sort::<T>, Uniform).in_place().cut(32),
        on::<T>(segmented_sort::<T>, Uniform).in_place().cut(1024),
        on::<T>(segmented_sort::<T>, Uniform).in_place().cut(1 << 20),
    ];
};
