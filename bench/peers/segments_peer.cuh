// CUB's segmented sum, reduce by key and run-length encoding.
#pragma once

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "lengths.cuh"
#include "problems.cuh"

template <class T>
struct SegmentedSum : Problem {
    int each;
    DeviceArray<T> input = random_items<T>(count);
    DeviceArray<u32> offsets = DeviceArray<u32>(segment_offsets(count, each));
    int segments = offsets.end() - offsets.begin() - 1;
    DeviceArray<T> output = DeviceArray<T>(segments);

    bool is_solved() const {
        return all_indices(segments, [in = input.begin(), at = offsets.begin(),
                                      out = output.begin()] __device__(int segment) {
            Precise<T> sum = 0;
            for (u32 i = at[segment]; i < at[segment + 1]; ++i) sum += in[i];
            return total_matches(out[segment], sum, at[segment + 1] - at[segment]);
        });
    }
};

// Sorted keys in runs of 15 to 17. They rise by one from 0, so a key is also the index of its run.
inline DeviceArray<u32> keys_in_runs(int count) {
    return tabulate<u32>(count, [] __device__(int i) { return (i + (random_bits(1, i / 16) >> 1 & 1)) / 16; });
}

// Each run's key, and the sum of its values, or if `Counts` its length.
template <bool Counts>
struct RunTotals : Problem {
    DeviceArray<u32> keys = keys_in_runs(count);
    DeviceArray<u32> values = random_items<u32>(Counts ? 1 : count);
    DeviceArray<u32> unique = DeviceArray<u32>(count / 16 + 2);
    DeviceArray<u32> totals = DeviceArray<u32>(count / 16 + 2);
    Scalar<int> runs;

    bool is_solved() const {
        return all_indices(count, [count = count, runs = runs.get(), key = keys.begin(), in = values.begin(),
                                   unique = unique.begin(), out = totals.begin()] __device__(int start) {
            const u32 run = key[start];
            if (start > 0 && key[start - 1] == run) return true;
            u32 total = 0;
            int end = start;
            for (; end < count && key[end] == run; ++end) total += Counts ? 1 : in[end];
            return unique[run] == run && out[run] == total && (end < count || runs == int(run) + 1);
        });
    }
};

inline void run_segmented_sums(Suite& suite) {
    const auto sum = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, p.input.begin(), p.output.begin(), p.segments,
                                               p.offsets.begin(), p.offsets.begin() + 1);
    });
    suite.run<SegmentedSum<u32>>("segmented_sum_u32_len_4", 1 << 26, sum, 4);
    suite.run<SegmentedSum<u32>>("segmented_sum_u32_len_32", 1 << 26, sum, 32);
    suite.run<SegmentedSum<u32>>("segmented_sum_u32_len_1024", 1 << 26, sum, 1024);
    suite.run<SegmentedSum<u32>>("segmented_sum_u32_len_2^20", 1 << 26, sum, 1 << 20);
    suite.run<SegmentedSum<u32>>("segmented_sum_u32_len_pareto", 1 << 26, sum, pareto);
    suite.run<SegmentedSum<float>>("segmented_sum_f32_len_pareto", 1 << 26, sum, pareto);

    const auto sum_by_key = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, p.keys.begin(), p.unique.begin(), p.values.begin(),
                                              p.totals.begin(), p.runs.on_device(), cuda::std::plus<>{}, p.count);
    });
    suite.run<RunTotals<false>>("sum_by_key_u32_runs_16_2^28", 1 << 28, sum_by_key);

    const auto encode = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, p.keys.begin(), p.unique.begin(),
                                                  p.totals.begin(), p.runs.on_device(), p.count);
    });
    suite.run<RunTotals<true>>("run_lengths_u32_runs_16_2^28", 1 << 28, encode);
}
