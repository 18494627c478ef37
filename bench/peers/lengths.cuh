// The lengths of segments, by the same formulas as in `warpkit bench`.
#pragma once

#include "harness.cuh"

// In place of a length: floor(1 / u) for each segment, where u is uniform.
constexpr int pareto = 0;

// The offsets of segments of `each` items, or of `pareto`, that cover `count` items.
inline std::vector<u32> segment_offsets(int count, int each) {
    std::vector<u32> offsets{0};
    while (offsets.back() < u32(count)) {
        const u64 drawn = (u64{1} << 32) / ((random_bits(3, offsets.size()) >> 32) + 1);
        offsets.push_back(std::min<u64>(count, offsets.back() + (each == pareto ? drawn : each)));
    }
    return offsets;
}
