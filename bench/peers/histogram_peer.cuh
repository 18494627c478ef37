// CUB's histogram of even bins. Its counts have 32 bits, with which it is fastest.
#pragma once

#include <cub/device/device_histogram.cuh>

#include "problems.cuh"

template <class T, class Level>
struct Histogram : Problem {
    int bins;
    Level low, high;
    DeviceArray<T> input = random_items<T>(count);
    DeviceArray<u32> counts = DeviceArray<u32>(bins);

    // CUB rounds in `float`, so a few samples near each edge may cross it.
    bool is_solved() const {
        const DeviceArray<u32> exact(std::vector<u32>(bins, 0));
        for_each_index(count, [in = input.begin(), out = exact.begin(), bins = bins, low = low,
                               high = high] __device__(int i) {
            if (in[i] < low || in[i] >= high) return;
            atomicAdd(out + int((double(in[i]) - low) * bins / (high - low)), 1);
        });
        const auto found = counts.to_host(), expected = exact.to_host();
        for (int bin = 0; bin < bins; ++bin) {
            const double allowed = std::is_floating_point_v<T> ? 2 + 1e-3 * expected[bin] : 0;
            if (std::abs(double(found[bin]) - expected[bin]) > allowed) return false;
        }
        return true;
    }
};

inline void run_histograms(Suite& suite) {
    const auto even = [](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, p.input.begin(), p.counts.begin(),
                                                   p.bins + 1, p.low, p.high, p.count);
    };
    suite.run<Histogram<u8, int>>("histogram_u8_256_2^28", 1 << 28, with_scratch(even), 256, 0, 256);
    suite.run<Histogram<float, float>>("histogram_f32_2048_2^28", 1 << 28, with_scratch(even), 2048,
                                       -6.0f, 6.0f);
}
