// What every CUDA peer shares: device arrays, input data, timing and the JSON report.
// All work goes to the default stream.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

[[noreturn]] inline void fail(const std::string& message) {
    std::fprintf(stderr, "error: %s\n", message.c_str());
    std::exit(EXIT_FAILURE);
}

inline void check_cuda(cudaError_t status, const char* file, int line) {
    if (status != cudaSuccess) {
        fail(std::string(file) + ":" + std::to_string(line) + ": " + cudaGetErrorString(status));
    }
}

#define CHECK_CUDA(...) check_cuda((__VA_ARGS__), __FILE__, __LINE__)

// Starts with every bit set (NaN as a float), so an output that nobody wrote fails its check.
template <class T>
class DeviceArray {
public:
    explicit DeviceArray(size_t length) : length_(length) {
        T* items = nullptr;
        CHECK_CUDA(cudaMalloc(&items, bytes()));
        items_.reset(items);
        CHECK_CUDA(cudaMemset(items, 0xff, bytes()));
    }

    explicit DeviceArray(const std::vector<T>& host) : DeviceArray(host.size()) {
        CHECK_CUDA(cudaMemcpy(begin(), host.data(), bytes(), cudaMemcpyHostToDevice));
    }

    T* begin() const { return items_.get(); }
    T* end() const { return begin() + length_; }
    size_t bytes() const { return length_ * sizeof(T); }

    void copy_from(const DeviceArray& source) {
        CHECK_CUDA(cudaMemcpyAsync(begin(), source.begin(), bytes(), cudaMemcpyDeviceToDevice));
    }

    std::vector<T> to_host() const {
        std::vector<T> host(length_);
        CHECK_CUDA(cudaMemcpy(host.data(), begin(), bytes(), cudaMemcpyDeviceToHost));
        return host;
    }

private:
    struct Free {
        void operator()(T* items) const { cudaFree(items); }
    };

    std::unique_ptr<T, Free> items_;
    size_t length_;
};

template <class Body>
__global__ void for_each_index_kernel(int count, Body body) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) body(index);
}

template <class Body>
void for_each_index(int count, Body body) {
    constexpr int threads = 256;
    for_each_index_kernel<<<(count + threads - 1) / threads, threads>>>(count, body);
    CHECK_CUDA(cudaGetLastError());
}

template <class T, class Item>
DeviceArray<T> tabulate(int count, Item item) {
    DeviceArray<T> array(count);
    for_each_index(count, [item, items = array.begin()] __device__(int i) { items[i] = item(i); });
    return array;
}

// SplitMix64, which can be evaluated at any position.
__host__ __device__ inline u64 random_bits(u32 seed, int index) {
    u64 bits = ((u64{seed} << 32) + index) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

// Uniform bits for integers, standard normal values (Box-Muller) for floats.
template <class T>
struct RandomItem {
    u32 seed;

    __device__ T operator()(int index) const {
        const u64 bits = random_bits(seed, index);
        if constexpr (std::is_floating_point_v<T>) {
            const float radius = sqrtf(-2.0f * logf(((bits >> 32) + 1) * 0x1p-32f));
            return radius * cospif(static_cast<u32>(bits) * 0x1p-31f);
        } else {
            return static_cast<T>(bits);
        }
    }
};

template <class T>
DeviceArray<T> random_items(int count, u32 seed = 1) {
    return tabulate<T>(count, RandomItem<T>{seed});
}

class Timer {
public:
    Timer() {
        CHECK_CUDA(cudaEventCreate(&start_));
        CHECK_CUDA(cudaEventCreate(&stop_));
    }

    Timer(const Timer&) = delete;

    ~Timer() {
        cudaEventDestroy(start_);
        cudaEventDestroy(stop_);
    }

    // Times `call` on a cold cache. `restore` runs before each call, outside the timing.
    template <class Restore, class Call>
    double median_microseconds(Restore restore, Call call) {
        std::vector<double> times;
        for (int run = 0; run < warm_up_runs + timed_runs; ++run) {
            restore();
            // No wait follows: the host enqueues the call while the GPU is still evicting, so
            // the events measure the device's work and not the host's launch time.
            evict_cache();
            CHECK_CUDA(cudaEventRecord(start_));
            call();
            CHECK_CUDA(cudaEventRecord(stop_));
            CHECK_CUDA(cudaEventSynchronize(stop_));
            CHECK_CUDA(cudaGetLastError());
            float milliseconds = 0;
            CHECK_CUDA(cudaEventElapsedTime(&milliseconds, start_, stop_));
            if (run >= warm_up_runs) times.push_back(1000.0 * milliseconds);
        }
        std::sort(times.begin(), times.end());
        return times[timed_runs / 2];
    }

    // Reads, because writes would leave dirty lines for the timed call to flush.
    void evict_cache() {
        for_each_index(eviction_vectors, [vectors = eviction_.begin()] __device__(int i) {
            const uint4 vector = vectors[i];
            // Never true, but the compiler cannot know, so it keeps the load.
            if ((vector.x | vector.y | vector.z | vector.w) == 0) vectors[i].x = 1;
        });
    }

private:
    static constexpr int warm_up_runs = 3;
    static constexpr int timed_runs = 15;
    static constexpr int eviction_vectors = (256 << 20) / sizeof(uint4);

    DeviceArray<uint4> eviction_{eviction_vectors};
    cudaEvent_t start_;
    cudaEvent_t stop_;
};

// Wraps one of CUB's two-phase calls. The first use, a warm-up, sizes and allocates the scratch.
template <class Call>
auto with_scratch(Call call) {
    return [call, scratch = std::shared_ptr<DeviceArray<u8>>()](auto& problem) mutable {
        size_t bytes = 0;
        if (!scratch) {
            CHECK_CUDA(call(problem, nullptr, bytes));
            scratch = std::make_shared<DeviceArray<u8>>(bytes);
        }
        bytes = scratch->bytes();
        CHECK_CUDA(call(problem, scratch->begin(), bytes));
    };
}

// Spells out CUB_VERSION or THRUST_VERSION.
inline std::string dotted_version(int version) {
    return std::to_string(version / 100000) + "." + std::to_string(version / 100 % 1000) + "." +
           std::to_string(version % 100);
}

// Runs the cases that the command line selects, and reports them as `warpkit bench --json` does.
class Suite {
public:
    Suite(int argc, char** argv) : only_(parse_only(argc, argv)) {}

    // Times `call(problem)` on a `Problem` of `count` items (see problems.cuh), if it is selected.
    // Any `fields` are the problem's first.
    template <class Problem, class Call, class... Fields>
    void run(const std::string& name, int count, Call call, Fields... fields) {
        if (selects(name)) run_always<Problem>(name, count, call, fields...);
    }

    bool selects(const std::string& name) const { return name.find(only_) != std::string::npos; }

    // For a case that does its own timing.
    void report(const std::string& name, double microseconds) { timings_.push_back({name, microseconds}); }

    bool asks_for(const std::string& prefix) const { return only_.rfind(prefix, 0) == 0; }

    template <class Problem, class Call, class... Fields>
    void run_always(const std::string& name, int count, Call call, Fields... fields) {
        Problem problem{{count}, fields...};
        const double microseconds =
            timer_.median_microseconds([&] { problem.restore(); }, [&] { call(problem); });
        if (!problem.is_solved()) fail(name + " gave a wrong result");
        // A case that is run again at once, in another way, keeps its best time.
        if (timings_.empty() || timings_.back().name != name) timings_.push_back({name, microseconds});
        timings_.back().microseconds = std::min(timings_.back().microseconds, microseconds);
    }

    void print_json(const std::string& library_version) const {
        cudaDeviceProp device;
        CHECK_CUDA(cudaGetDeviceProperties(&device, 0));
        std::printf(R"({"device": "%s", "version": "%s", "cases": [)", device.name,
                    library_version.c_str());
        const char* separator = "";
        for (const auto& [name, microseconds] : timings_) {
            std::printf(R"(%s{"case": "%s", "us": %.3f})", separator, name.c_str(), microseconds);
            separator = ", ";
        }
        std::puts("]}");
    }

private:
    struct Timing {
        std::string name;
        double microseconds;
    };

    static std::string parse_only(int argc, char** argv) {
        if (argc == 1) return "";
        if (argc == 3 && std::string(argv[1]) == "--only") return argv[2];
        fail("usage: " + std::string(argv[0]) + " [--only TEXT]");
    }

    std::string only_;
    Timer timer_;
    std::vector<Timing> timings_;
};
