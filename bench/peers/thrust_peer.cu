// Thrust on the cases of `warpkit bench`. Usage: thrust_peer [--only TEXT]
//
// Reductions, `copy_if` and `set_intersection` return a result to the host, so their times include
// that transfer.

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/merge.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/version.h>

#include "ordered_problems.cuh"
#include "problems.cuh"

// Keeps every block that Thrust gives back, so only warm-up calls reach cudaMalloc. Reusing a
// block at once is safe because all work is on one stream.
class CachingAllocator {
public:
    using value_type = char;

    char* allocate(std::ptrdiff_t bytes) {
        auto block = std::find_if(blocks_.begin(), blocks_.end(), [&](const Block& candidate) {
            return !candidate.is_lent && candidate.memory.bytes() >= size_t(bytes);
        });
        if (block == blocks_.end()) block = blocks_.insert(block, Block{DeviceArray<char>(bytes)});
        block->is_lent = true;
        return block->memory.begin();
    }

    void deallocate(char* memory, size_t) {
        for (Block& block : blocks_) {
            if (block.memory.begin() == memory) block.is_lent = false;
        }
    }

private:
    struct Block {
        DeviceArray<char> memory;
        bool is_lent = false;
    };

    std::vector<Block> blocks_;
};

auto policy() {
    static CachingAllocator allocator;
    return thrust::cuda::par_nosync(allocator);
}

void run_reductions(Suite& suite) {
    const auto sum = [](auto& p) {
        p.total.set_on_host(thrust::reduce(policy(), p.input.begin(), p.input.end()));
    };
    suite.run<Sum<u32>>("sum_u32_2^10", 1 << 10, sum);
    suite.run<Sum<u32>>("sum_u32_2^20", 1 << 20, sum);
    suite.run<Sum<u32>>("sum_u32_2^28", 1 << 28, sum);
    suite.run<Sum<float>>("sum_f32_2^28", 1 << 28, sum);

    suite.run<FilterMapSum>("filter_map_sum_f32_2^28", 1 << 28, [](FilterMapSum& p) {
        p.total.set_on_host(thrust::transform_reduce(policy(), p.input.begin(), p.input.end(),
                                                     DoubleIfPositive{}, 0.0f,
                                                     cuda::std::plus<>{}));
    });

    suite.run<ArgMax>("argmax_f32_2^28", 1 << 28, [](ArgMax& p) {
        const float* largest = thrust::max_element(policy(), p.input.begin(), p.input.end());
        p.index.set_on_host(largest - p.input.begin());
    });
}

void run_maps(Suite& suite) {
    suite.run<Add>("add_f32_2^28", 1 << 28, [](Add& p) {
        thrust::transform(policy(), p.left.begin(), p.left.end(), p.right.begin(), p.output.begin(),
                          cuda::std::plus<float>{});
    });
}

void run_scans(Suite& suite) {
    const auto scan = [](auto& p) {
        thrust::inclusive_scan(policy(), p.input.begin(), p.input.end(), p.output.begin());
    };
    suite.run<Scan<u32>>("scan_u32_2^10", 1 << 10, scan);
    suite.run<Scan<u32>>("scan_u32_2^20", 1 << 20, scan);
    suite.run<Scan<u32>>("scan_u32_2^24", 1 << 24, scan);
    suite.run<Scan<u32>>("scan_u32_2^28", 1 << 28, scan);
    suite.run<Scan<float>>("scan_f32_2^28", 1 << 28, scan);
    suite.run<Scan<u64>>("scan_u64_2^28", 1 << 28, scan);
    suite.run<Scan<u8>>("scan_u8_2^28", 1 << 28, scan);

    const auto larger = [] __host__ __device__(u32 a, u32 b) { return a < b ? b : a; };
    suite.run<RunningMaximum>("scan_closure_u32_2^28", 1 << 28, [larger](RunningMaximum& p) {
        thrust::inclusive_scan(policy(), p.input.begin(), p.input.end(), p.output.begin(), larger);
    });
}

void run_filters(Suite& suite) {
    suite.run<KeepOdd>("filter_u32_half_2^28", 1 << 28, [](KeepOdd& p) {
        const u32* kept_end =
            thrust::copy_if(policy(), p.input.begin(), p.input.end(), p.output.begin(), IsOdd{});
        p.kept.set_on_host(kept_end - p.output.begin());
    });
}

void run_sorts(Suite& suite) {
    const auto sort_pairs = [](auto& p) {
        thrust::stable_sort_by_key(policy(), p.keys.begin(), p.keys.end(), p.values.begin());
    };
    suite.run<SortPairs<u32>>("sort_pairs_u32_u32_2^24", 1 << 24, sort_pairs);
}

void run_ordered(Suite& suite) {
    suite.run<SortBy>("sort_by_u32_2^28", 1 << 28, [](SortBy& p) {
        thrust::stable_sort(policy(), p.keys.begin(), p.keys.end(), IsBelow{});
    });

    suite.run<Merge>("merge_u32_2x2^26", 1 << 26, [](Merge& p) {
        thrust::merge(policy(), p.left.begin(), p.left.end(), p.right.begin(), p.right.end(),
                      p.output.begin());
    });

    suite.run<Intersection>("intersection_u32_2x2^26", 1 << 26, [](Intersection& p) {
        const u32* kept_end = thrust::set_intersection(policy(), p.left.begin(), p.left.end(),
                                                       p.right.begin(), p.right.end(),
                                                       p.output.begin());
        p.kept.set_on_host(kept_end - p.output.begin());
    });

    suite.run<LowerBound>("lower_bound_u32_2^26_in_2^26", 1 << 26, [](LowerBound& p) {
        thrust::lower_bound(policy(), p.sorted.begin(), p.sorted.end(), p.needles.begin(),
                            p.needles.end(), p.output.begin());
    });
}

int main(int argc, char** argv) {
    Suite suite(argc, argv);
    run_copy(suite);
    run_reductions(suite);
    run_maps(suite);
    run_scans(suite);
    run_filters(suite);
    run_sorts(suite);
    run_ordered(suite);
    suite.print_json(dotted_version(THRUST_VERSION));
}
