// CUB on the cases of `warpkit bench`. Usage: cub_peer [--only TEXT]

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cub/version.cuh>

#include "allocator_peer.cuh"
#include "block_peer.cuh"
#include "histogram_peer.cuh"
#include "moves_peer.cuh"
#include "ordered_problems.cuh"
#include "problems.cuh"
#include "segmented_sort_peer.cuh"
#include "segments_peer.cuh"
#include "sort_peer.cuh"
#include "top_k_peer.cuh"

void run_reductions(Suite& suite) {
    const auto sum = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, p.input.begin(), p.total.on_device(),
                                      p.count);
    });
    suite.run<Sum<u32>>("sum_u32_2^10", 1 << 10, sum);
    suite.run<Sum<u32>>("sum_u32_2^20", 1 << 20, sum);
    suite.run<Sum<u32>>("sum_u32_2^28", 1 << 28, sum);
    suite.run<Sum<float>>("sum_f32_2^28", 1 << 28, sum);
    // The plain sum is the bar here: a fused filter and map should cost nothing.
    suite.run<Sum<float>>("filter_map_sum_f32_2^28", 1 << 28, sum);

    const auto argmax = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceReduce::ArgMax(scratch, bytes, p.input.begin(), p.maximum.on_device(),
                                         p.index.on_device(), p.count);
    });
    suite.run<ArgMaxWithValue>("argmax_f32_2^28", 1 << 28, argmax);
}

void run_maps(Suite& suite) {
    suite.run<Add>("add_f32_2^28", 1 << 28, [](Add& p) {
        const auto inputs = cuda::std::make_tuple(p.left.begin(), p.right.begin());
        CHECK_CUDA(cub::DeviceTransform::Transform(inputs, p.output.begin(), p.count,
                                                   cuda::std::plus<>{}));
    });
}

void run_scans(Suite& suite) {
    const auto scan = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, p.input.begin(), p.output.begin(),
                                             p.count);
    });
    suite.run<Scan<u32>>("scan_u32_2^10", 1 << 10, scan);
    suite.run<Scan<u32>>("scan_u32_2^20", 1 << 20, scan);
    suite.run<Scan<u32>>("scan_u32_2^24", 1 << 24, scan);
    suite.run<Scan<u32>>("scan_u32_2^28", 1 << 28, scan);
    suite.run<Scan<float>>("scan_f32_2^28", 1 << 28, scan);
    suite.run<Scan<u64>>("scan_u64_2^28", 1 << 28, scan);
    suite.run<Scan<u8>>("scan_u8_2^28", 1 << 28, scan);

    const auto larger = [] __host__ __device__(u32 a, u32 b) { return a < b ? b : a; };
    const auto scan_closure = with_scratch([larger](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveScan(scratch, bytes, p.input.begin(), p.output.begin(),
                                              larger, p.count);
    });
    suite.run<RunningMaximum>("scan_closure_u32_2^28", 1 << 28, scan_closure);
}

void run_filters(Suite& suite) {
    const auto keep_odd = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, p.input.begin(), p.output.begin(),
                                     p.kept.on_device(), p.count, IsOdd{});
    });
    suite.run<KeepOdd>("filter_u32_half_2^28", 1 << 28, keep_odd);
}

int main(int argc, char** argv) {
    Suite suite(argc, argv);
    run_copy(suite);
    run_allocator(suite);
    run_reductions(suite);
    run_maps(suite);
    run_scans(suite);
    run_filters(suite);
    run_sorts(suite);
    suite.run<SortBy>("sort_by_u32_2^28", 1 << 28, with_scratch(cub_merge_sort));
    run_histograms(suite);
    run_top_k(suite);
    run_segmented_sums(suite);
    run_segmented_sorts(suite);
    run_moves(suite);
    run_sort_sweep(suite);
    run_block_collectives(suite);
    suite.print_json(dotted_version(CUB_VERSION));
}
