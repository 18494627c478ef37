// CUB's two sorts of segments, of which each case keeps the faster.
#pragma once

#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "lengths.cuh"
#include "problems.cuh"

struct SegmentedSort : Problem {
    int each;
    DeviceArray<u32> unsorted = random_items<u32>(count);
    DeviceArray<u32> keys = DeviceArray<u32>(count), spare_keys = DeviceArray<u32>(count);
    DeviceArray<u32> offsets = DeviceArray<u32>(segment_offsets(count, each));
    int segments = offsets.end() - offsets.begin() - 1;

    void restore() { keys.copy_from(unsorted); }

    // Keys rise within each segment, and a sum of hashes of each key with its segment is as it was.
    bool is_solved() const {
        const auto ids = tabulate<u32>(count, [at = offsets.begin(), segments = segments] __device__(int i) {
            int low = 0, high = segments;
            while (high - low > 1) {
                const int middle = (low + high) / 2;
                (at[middle] <= u32(i) ? low : high) = middle;
            }
            return low;
        });
        const auto change = [id = ids.begin(), key = keys.begin(), old = unsorted.begin()] __device__(int i) {
            return random_bits(key[i], id[i]) - random_bits(old[i], id[i]);
        };
        const auto rises = [id = ids.begin(), key = keys.begin()] __device__(int i) {
            return i == 0 || id[i] != id[i - 1] || key[i - 1] <= key[i];
        };
        return all_indices(count, rises) && fold(count, u64{0}, change, cuda::std::plus<>{}) == 0;
    }
};

template <class Algorithm>
void run_segmented_sort(Suite& suite, const std::string& lengths, int each) {
    const auto sort = with_scratch([](SegmentedSort& p, void* scratch, size_t& bytes) {
        cub::DoubleBuffer keys(p.keys.begin(), p.spare_keys.begin());
        const auto status = Algorithm::SortKeys(scratch, bytes, keys, p.count, p.segments,
                                                p.offsets.begin(), p.offsets.begin() + 1);
        // The result may end in either buffer, and CUB is not charged for a copy back.
        if (keys.Current() != p.keys.begin()) std::swap(p.keys, p.spare_keys);
        return status;
    });
    suite.run<SegmentedSort>("segmented_sort_u32_len_" + lengths, 1 << 26, sort, each);
}

// The radix sort gives a whole block to each segment, so it competes only where none is tiny.
inline void run_segmented_sorts(Suite& suite) {
    run_segmented_sort<cub::DeviceSegmentedSort>(suite, "4", 4);
    run_segmented_sort<cub::DeviceSegmentedSort>(suite, "32", 32);
    run_segmented_sort<cub::DeviceSegmentedSort>(suite, "1024", 1024);
    run_segmented_sort<cub::DeviceSegmentedRadixSort>(suite, "1024", 1024);
    run_segmented_sort<cub::DeviceSegmentedSort>(suite, "2^20", 1 << 20);
    run_segmented_sort<cub::DeviceSegmentedRadixSort>(suite, "2^20", 1 << 20);
    run_segmented_sort<cub::DeviceSegmentedSort>(suite, "pareto", pareto);
}
