// CUB's top-k of one array. Its winners come in no order, and it breaks ties as it likes.
#pragma once

#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

#include <functional>
#include <set>

#include "problems.cuh"

struct TopK : Problem {
    int k;
    DeviceArray<float> input = random_items<float>(count);
    DeviceArray<float> values = DeviceArray<float>(k);
    DeviceArray<u32> indices = DeviceArray<u32>(k);

    bool is_solved() const {
        auto scores = input.to_host(), found = values.to_host();
        const auto places = indices.to_host();
        for (int i = 0; i < k; ++i) {
            if (places[i] >= scores.size() || scores[places[i]] != found[i]) return false;
        }
        std::partial_sort(scores.begin(), scores.begin() + k, scores.end(), std::greater<>{});
        std::sort(found.begin(), found.end(), std::greater<>{});
        const bool are_distinct = int(std::set<u32>(places.begin(), places.end()).size()) == k;
        return are_distinct && std::equal(found.begin(), found.end(), scores.begin());
    }
};

inline void run_top_k(Suite& suite) {
    const auto greatest = [](TopK& p, void* scratch, size_t& bytes) {
        const auto any_way = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                                      cuda::execution::output_ordering::unsorted);
        return cub::DeviceTopK::MaxPairs(scratch, bytes, p.input.begin(), p.values.begin(),
                                         cuda::counting_iterator<u32>(0), p.indices.begin(), p.count,
                                         p.k, any_way);
    };
    suite.run<TopK>("top_k50_f32_2^28", 1 << 28, with_scratch(greatest), 50);
    suite.run<TopK>("top_k2048_f32_2^28", 1 << 28, with_scratch(greatest), 2048);
}
