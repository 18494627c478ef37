// CUB on the cases of `warpkit bench --only sizes`. It is a program of its own because it is slow to
// build. Usage: sizes_peer [--only TEXT]

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cub/version.cuh>

#include "problems.cuh"

using u16 = std::uint16_t;
using u128 = unsigned __int128;

constexpr size_t most_bytes = size_t{1} << 32;

// An item of `8 * N` bytes, aligned so that CUB can move it in vectors.
template <int N>
struct alignas(16) Wide {
    u64 words[N];

    __host__ __device__ Wide operator+(const Wide& other) const {
        Wide sum;
        for (int at = 0; at < N; ++at) sum.words[at] = words[at] + other.words[at];
        return sum;
    }

    __host__ __device__ bool operator==(const Wide& other) const {
        bool same = true;
        for (int at = 0; at < N; ++at) same &= words[at] == other.words[at];
        return same;
    }

    __host__ __device__ explicit operator u32() const { return words[0]; }
};

template <class T>
struct Plus {
    __host__ __device__ T operator()(const T& a, const T& b) const { return T(a + b); }
};

// Narrow integers get the operator that CUB has tuned for.
template <class T>
using Adding = std::conditional_t<std::is_integral_v<T>, cuda::std::plus<T>, Plus<T>>;

struct HasOddKey {
    template <class T>
    __host__ __device__ bool operator()(const T& item) const { return u32(item) % 2 == 1; }
};

struct ByKey {
    template <class T>
    __host__ __device__ bool operator()(const T& a, const T& b) const { return u32(a) < u32(b); }
};

struct Doubled {
    template <class T>
    __host__ __device__ T operator()(const T& item) const { return T(item + item); }
};

template <class T>
struct RandomBytes {
    __device__ T operator()(int index) const {
        u64 words[(sizeof(T) + 7) / 8];
        for (size_t at = 0; at < sizeof(words) / 8; ++at) words[at] = random_bits(1 + at, index);
        T item;
        memcpy(&item, words, sizeof(T));
        return item;
    }
};

template <class T>
struct Items : Problem {
    DeviceArray<T> input = tabulate<T>(count, RandomBytes<T>{});
    DeviceArray<T> output = DeviceArray<T>(count);

    // Whether the output's items have the same sum as the input's, which no order changes.
    bool keeps_items() const {
        return fold(count, T{}, ItemsOf(output), Plus<T>{}) == fold(count, T{}, ItemsOf(input), Plus<T>{});
    }
};

template <class T>
struct MapItems : Items<T> {
    bool is_solved() const {
        return all_indices(this->count, [in = this->input.begin(), out = this->output.begin()] __device__(int i) {
            return out[i] == T(in[i] + in[i]);
        });
    }
};

template <class T>
struct ReduceItems : Problem {
    DeviceArray<T> input = tabulate<T>(count, RandomBytes<T>{});
    Scalar<T> total;

    bool is_solved() const { return total.get() == fold(count, T{}, ItemsOf(input), Plus<T>{}); }
};

template <class T>
struct ScanItems : Items<T> {
    bool is_solved() const {
        return all_indices(this->count, [in = this->input.begin(), out = this->output.begin()] __device__(int i) {
            return out[i] == (i == 0 ? in[0] : T(out[i - 1] + in[i]));
        });
    }
};

template <class T>
struct FilterItems : Items<T> {
    Scalar<int> kept;

    bool is_solved() const {
        const auto is_kept = [in = this->input.begin()] __device__(int i) { return HasOddKey{}(in[i]); };
        const auto is_in_place = [in = this->input.begin(), out = this->output.begin()] __device__(int i, int through) {
            return !HasOddKey{}(in[i]) || out[through - 1] == in[i];
        };
        return kept.get() == fold(this->count, 0, is_kept, Plus<int>{}) &&
               all_prefixes(this->count, 0, is_kept, Plus<int>{}, is_in_place);
    }
};

// In place, in `output`.
template <class T, class Less>
struct SortItems : Items<T> {
    void restore() { this->output.copy_from(this->input); }

    bool is_solved() const {
        const auto rises = [out = this->output.begin()] __device__(int i) { return i == 0 || !Less{}(out[i], out[i - 1]); };
        return all_indices(this->count, rises) && this->keeps_items();
    }
};

template <class Key>
struct RadixSortItems : SortItems<Key, cuda::std::less<>> {
    DeviceArray<Key> spare = DeviceArray<Key>(this->count);
};

// A value starts with its key, or with as much of that as it has room for.
template <class Value>
struct SortPairsOf : RadixSortItems<u32> {
    DeviceArray<Value> values = DeviceArray<Value>(count), spare_values = DeviceArray<Value>(count);

    void restore() {
        RadixSortItems<u32>::restore();
        for_each_index(count, [to = values.begin()] __device__(int i) { to[i] = RandomBytes<Value>{}(i); });
    }

    bool is_solved() const {
        const auto follows = [keys = output.begin(), value = values.begin()] __device__(int i) {
            return u32(value[i]) == (sizeof(Value) == 1 ? u8(keys[i]) : keys[i]);
        };
        return RadixSortItems<u32>::is_solved() && all_indices(count, follows);
    }
};

template <class Problem, class Call>
void sweep(Suite& suite, const std::string& algorithm, size_t item_bytes, Call call) {
    for (int bits = 8; bits <= 30 && item_bytes << bits <= most_bytes; bits += 2) {
        const auto size = std::to_string(item_bytes) + "B_2^" + std::to_string(bits);
        suite.run<Problem>("sizes_" + algorithm + "_" + size, 1 << bits, call);
    }
}

template <class T>
void sweep_streaming(Suite& suite) {
    sweep<MapItems<T>>(suite, "map", sizeof(T), [](auto& p) {
        CHECK_CUDA(cub::DeviceTransform::Transform(p.input.begin(), p.output.begin(), p.count, Doubled{}));
    });
    sweep<ReduceItems<T>>(suite, "reduce", sizeof(T), with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceReduce::Reduce(scratch, bytes, p.input.begin(), p.total.on_device(), p.count, Adding<T>{}, T{});
    }));
    sweep<ScanItems<T>>(suite, "scan", sizeof(T), with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveScan(scratch, bytes, p.input.begin(), p.output.begin(), Adding<T>{}, p.count);
    }));
    sweep<FilterItems<T>>(suite, "filter", sizeof(T), with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, p.input.begin(), p.output.begin(), p.kept.on_device(), p.count, HasOddKey{});
    }));
}

// A result may end in either buffer, and CUB is not charged for a copy back.
template <class Key>
void sweep_sort(Suite& suite) {
    sweep<RadixSortItems<Key>>(suite, "sort", sizeof(Key), with_scratch([](auto& p, void* scratch, size_t& bytes) {
        cub::DoubleBuffer keys(p.output.begin(), p.spare.begin());
        const auto status = cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, p.count);
        if (keys.Current() != p.output.begin()) std::swap(p.output, p.spare);
        return status;
    }));
}

template <class Value>
void sweep_sort_pairs(Suite& suite) {
    sweep<SortPairsOf<Value>>(suite, "sort_pairs", sizeof(Value), with_scratch([](auto& p, void* scratch, size_t& bytes) {
        cub::DoubleBuffer keys(p.output.begin(), p.spare.begin());
        cub::DoubleBuffer values(p.values.begin(), p.spare_values.begin());
        const auto status = cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, p.count);
        if (keys.Current() != p.output.begin()) std::swap(p.output, p.spare);
        if (values.Current() != p.values.begin()) std::swap(p.values, p.spare_values);
        return status;
    }));
}

template <class T>
void sweep_sort_by(Suite& suite) {
    sweep<SortItems<T, ByKey>>(suite, "sort_by", sizeof(T), with_scratch([](auto& p, void* scratch, size_t& bytes) {
        return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, p.output.begin(), p.count, ByKey{});
    }));
}

int main(int argc, char** argv) {
    Suite suite(argc, argv);
    run_copy(suite);
    sweep_streaming<u8>(suite);
    sweep_streaming<u16>(suite);
    sweep_streaming<u32>(suite);
    sweep_streaming<u64>(suite);
    sweep_streaming<Wide<2>>(suite);
    sweep_streaming<Wide<4>>(suite);
    sweep_streaming<Wide<8>>(suite);
    sweep_sort<u8>(suite);
    sweep_sort<u16>(suite);
    sweep_sort<u32>(suite);
    sweep_sort<u64>(suite);
    sweep_sort<u128>(suite);
    sweep_sort_pairs<u8>(suite);
    sweep_sort_pairs<Wide<2>>(suite);
    sweep_sort_pairs<Wide<8>>(suite);
    sweep_sort_by<u32>(suite);
    sweep_sort_by<Wide<2>>(suite);
    sweep_sort_by<Wide<8>>(suite);
    suite.print_json(dotted_version(CUB_VERSION));
}
