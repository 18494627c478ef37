// cuRAND's device API on the random cases of `warpkit bench`. Usage: curand_peer [--only TEXT]

#include <curand.h>
#include <curand_kernel.h>

#include "problems.cuh"

// Points of the unit square, counted if they lie inside the quarter circle.
struct Darts : Problem {
    DeviceArray<unsigned long long> hits{1};

    void restore() { CHECK_CUDA(cudaMemsetAsync(hits.begin(), 0, hits.bytes())); }

    // Within five standard deviations of what is expected.
    bool is_solved() const {
        const double chance = std::atan(1.0);
        const double deviation = std::sqrt(count * chance * (1 - chance));
        return std::abs(hits.to_host()[0] - count * chance) < 5 * deviation;
    }
};

constexpr int threads = 256;

// Each Philox block gives two darts.
__global__ void throw_darts(u64 seed, int pairs, unsigned long long* total) {
    const int thread = blockIdx.x * threads + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(seed, thread, 0, &state);
    u32 hits = 0;
    for (int pair = thread; pair < pairs; pair += gridDim.x * threads) {
        const float4 at = curand_uniform4(&state);
        hits += at.x * at.x + at.y * at.y < 1.0f;
        hits += at.z * at.z + at.w * at.w < 1.0f;
    }
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
        hits += __shfl_down_sync(0xffffffff, hits, distance);
    }
    if (threadIdx.x % warpSize == 0) atomicAdd(total, static_cast<unsigned long long>(hits));
}

// As many blocks as the GPU holds at once.
int resident_blocks() {
    int processors = 0;
    int blocks_each = 0;
    CHECK_CUDA(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    CHECK_CUDA(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, throw_darts, threads, 0));
    return processors * blocks_each;
}

int main(int argc, char** argv) {
    Suite suite(argc, argv);
    run_copy(suite);
    suite.run<Darts>("darts_philox_1e9", 1'000'000'000, [blocks = resident_blocks()](Darts& p) {
        throw_darts<<<blocks, threads>>>(1, p.count / 2, p.hits.begin());
    });
    suite.print_json(std::to_string(CURAND_VER_MAJOR) + "." + std::to_string(CURAND_VER_MINOR) +
                     "." + std::to_string(CURAND_VER_PATCH));
}
