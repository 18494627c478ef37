// CUB's block collectives on tiles of 256 x 8 items. Each case is timed with each of CUB's ways to
// load, store and combine, and the fastest counts.
#pragma once

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "problems.cuh"

constexpr int block_threads = 256;
constexpr int per_thread = 8;
constexpr int tile_items = block_threads * per_thread;

struct Tiles : Problem {
    DeviceArray<u32> input = random_items<u32>(count);
    DeviceArray<u32> output = DeviceArray<u32>(count);
};

struct TileSums : Tiles {
    bool is_solved() const {
        return all_indices(count / tile_items, [in = input.begin(), out = output.begin()] __device__(int tile) {
            u32 sum = 0;
            for (int i = 0; i < tile_items; ++i) sum += in[tile * tile_items + i];
            return out[tile] == sum;
        });
    }
};

struct TileScans : Tiles {
    bool is_solved() const {
        return all_indices(count, [in = input.begin(), out = output.begin()] __device__(int i) {
            return out[i] == in[i] + (i % tile_items == 0 ? 0 : out[i - 1]);
        });
    }
};

struct SortedTiles : Tiles {
    // Each input item must stand where a count of the items before it says.
    bool is_solved() const {
        return all_indices(count, [in = input.begin(), out = output.begin()] __device__(int i) {
            const int start = i - i % tile_items;
            int place = start;
            for (int j = start; j < start + tile_items; ++j) {
                place += in[j] < in[i] || (in[j] == in[i] && j < i);
            }
            return out[place] == in[i];
        });
    }
};

template <cub::BlockReduceAlgorithm Algorithm>
struct SumTile {
    using Collective = cub::BlockReduce<u32, block_threads, Algorithm>;
    static constexpr bool writes_items = false;

    __device__ static void run(Collective collective, u32 (&items)[per_thread], u32* output) {
        const u32 sum = collective.Sum(items);
        if (threadIdx.x == 0) output[blockIdx.x] = sum;
    }
};

template <cub::BlockScanAlgorithm Algorithm>
struct ScanTile {
    using Collective = cub::BlockScan<u32, block_threads, Algorithm>;
    static constexpr bool writes_items = true;

    __device__ static void run(Collective collective, u32 (&items)[per_thread], u32*) {
        collective.InclusiveSum(items, items);
    }
};

template <int DigitBits>
struct SortTile {
    using Collective = cub::BlockRadixSort<u32, block_threads, per_thread, cub::NullType, DigitBits>;
    static constexpr bool writes_items = true;

    __device__ static void run(Collective collective, u32 (&items)[per_thread], u32*) {
        collective.Sort(items);
    }
};

// The parts have shared memory of their own, which saves the barriers between them.
template <class Work, cub::BlockLoadAlgorithm Loading, cub::BlockStoreAlgorithm Storing>
__global__ void __launch_bounds__(block_threads) tile_kernel(const u32* input, u32* output) {
    using Load = cub::BlockLoad<u32, block_threads, per_thread, Loading>;
    using Store = cub::BlockStore<u32, block_threads, per_thread, Storing>;
    u32 items[per_thread];
    Load().Load(input + blockIdx.x * tile_items, items);
    Work::run({}, items, output);
    if constexpr (Work::writes_items) Store().Store(output + blockIdx.x * tile_items, items);
}

template <class Problem, class Work, cub::BlockLoadAlgorithm Loading, cub::BlockStoreAlgorithm Storing>
void run_tile_kernel(Suite& suite, const char* name) {
    suite.run<Problem>(name, 1 << 26, [](Problem& p) {
        tile_kernel<Work, Loading, Storing><<<p.count / tile_items, block_threads>>>(p.input.begin(), p.output.begin());
    });
}

template <class Problem, class... Works>
void run_tile_case(Suite& suite, const char* name) {
    using namespace cub;
    (run_tile_kernel<Problem, Works, BLOCK_LOAD_DIRECT, BLOCK_STORE_DIRECT>(suite, name), ...);
    (run_tile_kernel<Problem, Works, BLOCK_LOAD_VECTORIZE, BLOCK_STORE_VECTORIZE>(suite, name), ...);
    (run_tile_kernel<Problem, Works, BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE>(suite, name), ...);
}

inline void run_block_collectives(Suite& suite) {
    using namespace cub;
    run_tile_case<TileSums, SumTile<BLOCK_REDUCE_WARP_REDUCTIONS>, SumTile<BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>>(suite, "block_sum_u32");
    run_tile_case<TileScans, ScanTile<BLOCK_SCAN_WARP_SCANS>, ScanTile<BLOCK_SCAN_RAKING>>(suite, "block_scan_u32");
    for (const char* name : {"block_sort_u32", "block_radix_sort_u32"}) {
        run_tile_case<SortedTiles, SortTile<4>, SortTile<5>>(suite, name);
    }
}
