// CUB on what drops, copies or reorders items without changing them.
#pragma once

#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>

#include "problems.cuh"

// Sorted keys in runs of about 16, from a random one on.
struct KeyInRuns {
    __device__ u32 operator()(int index) const {
        const RandomItem<u32> random{1};
        return random(0) / 2 + (index + random(index / 16) % 2) / 16;
    }
};

struct Dedup : Problem {
    DeviceArray<u32> input = tabulate<u32>(count, KeyInRuns{});
    DeviceArray<u32> output = DeviceArray<u32>(count);
    Scalar<int> kept;

    bool is_solved() const {
        const u32* in = input.begin();
        const auto is_first = [in] __device__(int i) { return i == 0 || in[i - 1] != in[i]; };
        return has_kept_items(count, in, is_first, output.begin(), kept.get());
    }
};

struct KeepOddInPlace : KeepOdd {
    void restore() { output.copy_from(input); }
};

// Stable and in place: the odd items, and then the even ones.
struct Partition : KeepOddInPlace {
    DeviceArray<u32> spare = DeviceArray<u32>(count);

    bool is_solved() const {
        const u32* in = input.begin();
        const auto is_even = [in] __device__(int i) { return !IsOdd{}(in[i]); };
        return KeepOdd::is_solved() &&
               has_kept_items(count, in, is_even, output.begin() + kept.get(), count - kept.get());
    }
};

// CUB cannot partition in place, and leaves the items that fail in reverse.
struct Unreversed {
    const u32* items;
    const int* passed;
    int count;

    __device__ u32 operator()(int i) const { return items[i < *passed ? i : count - 1 - i + *passed]; }
};

// The input is cut at random into ranges of about `mean` items, which are copied in a mixed order.
struct MixedRanges {
    int items, mean;

    __host__ __device__ int count() const { return (items + mean - 1) / mean; }
    __device__ int number(int index) const { return index * u64{0x9e3779b1} % count(); }
    __device__ int cut(int at) const {
        return at == 0 ? 0 : min(items, at * mean + int(random_bits(2, at) % mean));
    }
    __device__ int start(int index) const { return cut(number(index)); }
    __device__ int length(int index) const { return cut(number(index) + 1) - start(index); }
};

// CUB is given each range's place in the output, which warpkit works out within its time.
struct CopyRanges : Problem {
    int mean;
    MixedRanges ranges{count, mean};
    DeviceArray<u32> input = random_items<u32>(count);
    DeviceArray<u32> output = DeviceArray<u32>(count);
    DeviceArray<const u32*> sources = DeviceArray<const u32*>(ranges.count());
    DeviceArray<u32*> targets = DeviceArray<u32*>(ranges.count());
    DeviceArray<u32> sizes = DeviceArray<u32>(ranges.count());
    bool is_listed = list();

    bool list() {
        const auto length = [r = ranges] __device__(int i) { return r.length(i); };
        const auto note = [r = ranges, in = input.begin(), out = output.begin(), from = sources.begin(),
                           to = targets.begin(), bytes = sizes.begin()] __device__(int i, int end) {
            from[i] = in + r.start(i);
            to[i] = out + end - r.length(i);
            bytes[i] = r.length(i) * sizeof(u32);
            return true;
        };
        return all_prefixes(ranges.count(), 0, length, cuda::std::plus<>{}, note);
    }

    bool is_solved() const {
        return all_indices(ranges.count(), [r = ranges, from = sources.begin(),
                                            to = targets.begin()] __device__(int i) {
            for (int at = 0, length = r.length(i); at < length; ++at) {
                if (to[i][at] != from[i][at]) return false;
            }
            return true;
        });
    }
};

inline void run_moves(Suite& suite) {
    const auto dedup = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceSelect::Unique(scratch, bytes, p.input.begin(), p.output.begin(),
                                         p.kept.on_device(), p.count);
    });
    suite.run<Dedup>("dedup_u32_runs_16_2^28", 1 << 28, dedup);

    const auto keep_odd = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, p.output.begin(), p.kept.on_device(), p.count,
                                     IsOdd{});
    });
    suite.run<KeepOddInPlace>("filter_in_place_u32_half_2^28", 1 << 28, keep_odd);

    const auto partition = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        CHECK_CUDA(cub::DevicePartition::If(scratch, bytes, p.output.begin(), p.spare.begin(),
                                            p.kept.on_device(), p.count, IsOdd{}));
        if (!scratch) return cudaSuccess;
        return cub::DeviceTransform::Transform(thrust::counting_iterator<int>(0), p.output.begin(),
                                               p.count,
                                               Unreversed{p.spare.begin(), p.kept.on_device(), p.count});
    });
    suite.run<Partition>("partition_u32_half_2^28", 1 << 28, partition);

    const auto copy_ranges = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceMemcpy::Batched(scratch, bytes, p.sources.begin(), p.targets.begin(),
                                          p.sizes.begin(), p.ranges.count());
    });
    for (const int mean : {32, 4096}) {
        const std::string name = "copy_ranges_u32_len_" + std::to_string(mean) + "_2^28";
        suite.run<CopyRanges>(name, 1 << 28, copy_ranges, mean);
    }

    // CUB has no transposition. The bar is a plain copy of as many bytes.
    suite.run<Copy>("transpose_f32_16384x16384", 1 << 28,
                    [](Copy& p) { p.output.copy_from(p.input); });
}
