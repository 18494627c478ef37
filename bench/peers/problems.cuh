// The problems that the peers solve. Each owns its input and output, and `is_solved` checks the
// output, so a peer supplies only the call that is timed.
#pragma once

#include <cuda/functional>
#include <cuda/std/functional>

#include <cmath>
#include <optional>

#include "harness.cuh"
#include "reference.cuh"

struct Problem {
    int count;

    // Problems that are solved in place put their input back here.
    void restore() {}
};

// A single result, which CUB leaves on the device and Thrust returns to the host.
template <class T>
class Scalar {
public:
    T* on_device() const { return slot_.begin(); }
    void set_on_host(T value) { returned_ = value; }
    T get() const { return returned_ ? *returned_ : slot_.to_host()[0]; }

private:
    DeviceArray<T> slot_{1};
    std::optional<T> returned_;
};

// An array as the function from index to item that the references take.
template <class T>
struct ItemsOf {
    const T* items;

    explicit ItemsOf(const DeviceArray<T>& array) : items(array.begin()) {}
    __device__ T operator()(int index) const { return items[index]; }
};

struct Copy : Problem {
    DeviceArray<u32> input = random_items<u32>(count);
    DeviceArray<u32> output = DeviceArray<u32>(count);

    bool is_solved() const {
        return all_indices(count, [in = input.begin(), out = output.begin()] __device__(int i) {
            return out[i] == in[i];
        });
    }
};

// The yardstick for every other time, so `--only` does not skip it.
inline void run_copy(Suite& suite) {
    suite.run_always<Copy>("copy_u32_2^28", 1 << 28, [](Copy& p) { p.output.copy_from(p.input); });
}

template <class T>
struct Sum : Problem {
    DeviceArray<T> input = random_items<T>(count);
    Scalar<T> total;

    bool is_solved() const {
        const auto expected = fold(count, Precise<T>{0}, ItemsOf(input), cuda::std::plus<>{});
        return total_matches(total.get(), expected, count);
    }
};

struct DoubleIfPositive {
    __host__ __device__ float operator()(float item) const { return item > 0 ? 2 * item : 0; }
};

struct FilterMapSum : Problem {
    DeviceArray<float> input = random_items<float>(count);
    Scalar<float> total;

    bool is_solved() const {
        const auto term = [in = input.begin()] __device__(int i) {
            return DoubleIfPositive{}(in[i]);
        };
        return total_matches(total.get(), fold(count, 0.0, term, cuda::std::plus<>{}), count);
    }
};

struct ArgMax : Problem {
    DeviceArray<float> input = random_items<float>(count);
    Scalar<int> index;

    float expected_maximum() const {
        return fold(count, -INFINITY, ItemsOf(input), cuda::maximum<>{});
    }

    bool is_solved() const {
        const auto index_if_maximum =
            [in = input.begin(), maximum = expected_maximum(), none = count] __device__(int i) {
                return in[i] == maximum ? i : none;
            };
        return index.get() == fold(count, count, index_if_maximum, cuda::minimum<>{});
    }
};

struct ArgMaxWithValue : ArgMax {
    Scalar<float> maximum;

    bool is_solved() const { return ArgMax::is_solved() && maximum.get() == expected_maximum(); }
};

struct Add : Problem {
    DeviceArray<float> left = random_items<float>(count, 1);
    DeviceArray<float> right = random_items<float>(count, 2);
    DeviceArray<float> output = DeviceArray<float>(count);

    bool is_solved() const {
        return all_indices(
            count, [a = left.begin(), b = right.begin(), out = output.begin()] __device__(int i) {
                return out[i] == a[i] + b[i];
            });
    }
};

// Inclusive. Zero must be an identity of `Combine`.
template <class T, class Combine = cuda::std::plus<>>
struct Scan : Problem {
    DeviceArray<T> input = random_items<T>(count);
    DeviceArray<T> output = DeviceArray<T>(count);

    bool is_solved() const {
        const T* out = output.begin();
        const auto matches = [out, n = count] __device__(int i, Precise<T> prefix) {
            return total_matches(out[i], prefix, n);
        };
        return all_prefixes(count, Precise<T>{0}, ItemsOf(input), Combine{}, matches);
    }
};

using RunningMaximum = Scan<u32, cuda::maximum<>>;

struct IsOdd {
    __host__ __device__ bool operator()(u32 item) const { return item % 2 == 1; }
};

// Whether `out` starts with the items of `in` for which `is_kept(index)` holds, which are `kept`.
template <class IsKept>
bool has_kept_items(int count, const u32* in, IsKept is_kept, const u32* out, int kept) {
    const auto is_in_place = [=] __device__(int i, int kept_so_far) {
        return !is_kept(i) || out[kept_so_far - 1] == in[i];
    };
    return kept == fold(count, 0, is_kept, cuda::std::plus<>{}) &&
           all_prefixes(count, 0, is_kept, cuda::std::plus<>{}, is_in_place);
}

struct KeepOdd : Problem {
    DeviceArray<u32> input = random_items<u32>(count);
    DeviceArray<u32> output = DeviceArray<u32>(count);
    Scalar<int> kept;

    bool is_solved() const {
        const u32* in = input.begin();
        const auto is_kept = [in] __device__(int i) { return IsOdd{}(in[i]); };
        return has_kept_items(count, in, is_kept, output.begin(), kept.get());
    }
};

// Stable and in place. Each value is its key's first position, which lets the check prove both
// that the result is a permutation and that equal keys kept their order.
template <class Key>
struct SortPairs : Problem {
    DeviceArray<Key> unsorted_keys = random_items<Key>(count);
    DeviceArray<Key> keys = DeviceArray<Key>(count);
    DeviceArray<u32> values = DeviceArray<u32>(count);
    // Scratch for a peer that sorts back and forth between two buffers.
    DeviceArray<Key> spare_keys = DeviceArray<Key>(count);
    DeviceArray<u32> spare_values = DeviceArray<u32>(count);

    void restore() {
        keys.copy_from(unsorted_keys);
        for_each_index(count, [origin = values.begin()] __device__(int i) { origin[i] = i; });
    }

    bool is_solved() const {
        const Key* unsorted = unsorted_keys.begin();
        const Key* key = keys.begin();
        const u32* origin = values.begin();
        return all_indices(count, [=, n = u32(count)] __device__(int i) {
            const bool is_pair = origin[i] < n && key[i] == unsorted[origin[i]];
            const bool is_in_order = i == 0 || key[i - 1] < key[i] ||
                                     (key[i - 1] == key[i] && origin[i - 1] < origin[i]);
            return is_pair && is_in_order;
        });
    }
};
