// CUB's caching allocator on the case allocate_and_free.
#pragma once

#include <chrono>
#include <cub/util_allocator.cuh>

#include "harness.cuh"

inline void run_allocator(Suite& suite) {
    const std::string name = "allocate_and_free";
    if (!suite.selects(name)) return;
    constexpr int count = 1000;
    const auto bytes_of = [](int index) { return size_t{256} << (7 * index % 14); };
    // Bins of powers of two and no limit on the cache, so that a warm round never calls cudaMalloc.
    cub::CachingDeviceAllocator allocator(2u, 8u);
    std::vector<void*> blocks(count);
    std::vector<double> times;
    for (int round = 0; round < 3 + 15; ++round) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < count; ++i) {
            CHECK_CUDA(allocator.DeviceAllocate(0, &blocks[i], bytes_of(i)));
        }
        for (int i = 0; i < count; ++i) CHECK_CUDA(allocator.DeviceFree(0, blocks[377 * i % count]));
        const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        if (round >= 3) times.push_back(time.count() / count);
    }

    std::vector<std::pair<uintptr_t, size_t>> ranges;
    for (int i = 0; i < count; ++i) ranges.push_back({reinterpret_cast<uintptr_t>(blocks[i]), bytes_of(i)});
    std::sort(ranges.begin(), ranges.end());
    for (int i = 1; i < count; ++i) {
        if (ranges[i - 1].first + ranges[i - 1].second > ranges[i].first) fail(name + " gave a wrong result");
    }
    std::sort(times.begin(), times.end());
    suite.report(name, times[times.size() / 2]);
}
