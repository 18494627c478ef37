// The problems that rest on a comparator or on sorted input, as problems.cuh describes them.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cub/device/device_merge_sort.cuh>

#include "problems.cuh"

// Uniform keys below twice their number, so that many have an equal.
inline DeviceArray<u32> dense_keys(int count, u32 seed) {
    return tabulate<u32>(count, [seed, end = 2 * u64(count)] __device__(int i) {
        return u32(RandomItem<u32>{seed}(i) * end >> 32);
    });
}

inline DeviceArray<u32> sorted_keys(int count, u32 seed) {
    DeviceArray<u32> keys = dense_keys(count, seed);
    thrust::sort(thrust::device, keys.begin(), keys.end());
    return keys;
}

// How many of some sorted keys are below a key.
struct CountBelow {
    const u32* keys;
    int count;

    __device__ int operator()(u32 key) const {
        int below = 0;
        for (int step = 1 << 30; step > 0; step /= 2) {
            if (step <= count - below && keys[below + step - 1] < key) below += step;
        }
        return below;
    }
};

// Each side has `count` keys.
struct TwoSorted : Problem {
    DeviceArray<u32> left = sorted_keys(count, 1);
    DeviceArray<u32> right = sorted_keys(count, 2);
    DeviceArray<u32> output = DeviceArray<u32>(2 * size_t(count));
    CountBelow in_left{left.begin(), count};
    CountBelow in_right{right.begin(), count};
};

struct Merge : TwoSorted {
    bool is_solved() const {
        const u32* out = output.begin();
        return all_indices(count, [a = in_left, b = in_right, out] __device__(int i) {
            return out[i + b(a.keys[i])] == a.keys[i] && out[i + a(b.keys[i] + 1)] == b.keys[i];
        });
    }
};

struct Intersection : TwoSorted {
    Scalar<int> kept;

    bool is_solved() const {
        const auto has_partner = [a = in_left, b = in_right] __device__(int i) {
            const u32 key = a.keys[i];
            return int(i - a(key) < b(key + 1) - b(key));
        };
        const auto partnered = tabulate<int>(count, has_partner);
        const ItemsOf<int> is_kept(partnered);
        const auto is_in_place =
            [is_kept, in = left.begin(), out = output.begin()] __device__(int i, int kept_so_far) {
                return !is_kept(i) || out[kept_so_far - 1] == in[i];
            };
        return kept.get() == fold(count, 0, is_kept, cuda::std::plus<>{}) &&
               all_prefixes(count, 0, is_kept, cuda::std::plus<>{}, is_in_place);
    }
};

struct LowerBound : Problem {
    DeviceArray<u32> needles = dense_keys(count, 1);
    DeviceArray<u32> sorted = sorted_keys(count, 2);
    DeviceArray<u32> output = DeviceArray<u32>(count);

    bool is_solved() const {
        const CountBelow below{sorted.begin(), count};
        const u32* out = output.begin();
        return all_indices(count, [below, in = needles.begin(), out] __device__(int i) {
            return out[i] == below(in[i]);
        });
    }
};

// A comparator of the user's own, which no library can replace by a radix sort.
struct IsBelow {
    __host__ __device__ bool operator()(u32 a, u32 b) const { return a < b; }
};

// In place.
struct SortBy : Problem {
    DeviceArray<u32> unsorted = random_items<u32>(count);
    DeviceArray<u32> keys = DeviceArray<u32>(count);

    void restore() { keys.copy_from(unsorted); }

    // A sum of hashes, which no order changes.
    u64 checksum(const u32* items) const {
        const auto hash = [items] __device__(int i) { return random_bits(items[i], 0); };
        return fold(count, u64{0}, hash, cuda::std::plus<>{});
    }

    bool is_solved() const {
        const auto is_in_order = [key = keys.begin()] __device__(int i) {
            return i == 0 || key[i - 1] <= key[i];
        };
        return all_indices(count, is_in_order) &&
               checksum(keys.begin()) == checksum(unsorted.begin());
    }
};

// In two phases, as all of CUB's calls.
inline cudaError_t cub_merge_sort(SortBy& p, void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, p.keys.begin(), p.count, IsBelow{});
}
