// CUB's radix sort on keys of many distributions, by the formulas of `warpkit bench`.
#pragma once

#include <cub/device/device_radix_sort.cuh>

#include "problems.cuh"

enum class Spread {
    uniform,
    zipf,
    equal,
    two_values,
    sorted,
    reversed,
    few_bits,
    one_bucket,
    below_2e20,
    normal,
    zeros_and_nans,
};

template <class Key>
struct SpreadKey {
    Spread spread;
    int count;

    __device__ Key operator()(int index) const {
        const u64 bits = random_bits(1, index), more = random_bits(2, index);
        if constexpr (std::is_floating_point_v<Key>) {
            const float normal = RandomItem<float>{1}(index);
            if (spread == Spread::normal || more % 8 > 2) return normal;
            return more % 8 == 0 ? 0.0f : more % 8 == 1 ? -0.0f : copysignf(NAN, normal);
        } else {
            constexpr int width = 8 * sizeof(Key);
            const u64 step = ~u64{0} / count, rising = index * step + bits % step;
            switch (spread) {
                case Spread::zipf: return Key(exp2((bits >> 11) * 0x1p-53 * width));
                case Spread::equal: return 0x5a5a5a5a;
                case Spread::two_values: return bits % 2 ? Key(~u64{0}) : 0;
                case Spread::sorted: return rising >> (64 - width);
                case Spread::reversed: return ~rising >> (64 - width);
                case Spread::few_bits: return bits & more & random_bits(3, index);
                case Spread::one_bucket: return more % 100 ? Key(bits) >> 12 : Key(bits);
                case Spread::below_2e20: return bits >> 44;
                default: return bits;
            }
        }
    }
};

// In place. With `Pairs`, each key has its first position as a value.
template <class Key, bool Pairs>
struct SortSpread : Problem {
    Spread spread;
    DeviceArray<Key> unsorted = tabulate<Key>(count, SpreadKey<Key>{spread, count});
    DeviceArray<Key> keys = DeviceArray<Key>(count), spare_keys = DeviceArray<Key>(count);
    DeviceArray<u32> values = DeviceArray<u32>(Pairs ? count : 1);
    DeviceArray<u32> spare_values = DeviceArray<u32>(Pairs ? count : 1);

    void restore() {
        keys.copy_from(unsorted);
        if (Pairs) for_each_index(count, [to = values.begin()] __device__(int i) { to[i] = i; });
    }

    // A sum of hashes, which no order changes.
    u64 checksum(const Key* items) const {
        const auto hash = [items] __device__(int i) {
            u64 bits = 0;
            memcpy(&bits, items + i, sizeof(Key));
            return random_bits(bits >> 32, 0) ^ random_bits(bits, 1);
        };
        return fold(count, u64{0}, hash, cuda::std::plus<>{});
    }

    // CUB puts a NaN at either end by its sign, and a comparison with one is false.
    bool is_solved() const {
        const auto is_in_place = [key = keys.begin(), old = unsorted.begin(),
                                  origin = values.begin()] __device__(int i) {
            return (i == 0 || !(key[i] < key[i - 1])) && (!Pairs || old[origin[i]] == key[i]);
        };
        return all_indices(count, is_in_place) &&
               checksum(keys.begin()) == checksum(unsorted.begin());
    }
};

template <class Key, bool Pairs = false>
void run_sort(Suite& suite, const std::string& name, int count, Spread spread = Spread::uniform) {
    const auto sort = with_scratch([](auto& p, void* scratch, size_t& bytes) {
        cub::DoubleBuffer keys(p.keys.begin(), p.spare_keys.begin());
        cub::DoubleBuffer values(p.values.begin(), p.spare_values.begin());
        cudaError_t status;
        if constexpr (Pairs) {
            status = cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, p.count);
        } else {
            status = cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, p.count);
        }
        // The result may end in either buffer, and CUB is not charged for a copy back.
        if (keys.Current() != p.keys.begin()) std::swap(p.keys, p.spare_keys);
        if (values.Current() != p.values.begin()) std::swap(p.values, p.spare_values);
        return status;
    });
    suite.run<SortSpread<Key, Pairs>>(name, count, sort, spread);
}

inline void run_sorts(Suite& suite) {
    for (const int bits : {10, 16, 20, 24, 28}) {
        run_sort<u32>(suite, "sort_u32_2^" + std::to_string(bits), 1 << bits);
    }
    run_sort<u32, true>(suite, "sort_pairs_u32_u32_2^24", 1 << 24);
    run_sort<u32, true>(suite, "sort_pairs_u32_u32_2^28", 1 << 28);
    run_sort<u32>(suite, "sort_u32_zipf_2^28", 1 << 28, Spread::zipf);
    run_sort<u32>(suite, "sort_u32_sorted_2^28", 1 << 28, Spread::sorted);
    run_sort<u64>(suite, "sort_u64_2^28", 1 << 28);
    run_sort<u64>(suite, "sort_u64_below_2e20_2^28", 1 << 28, Spread::below_2e20);
    run_sort<float>(suite, "sort_f32_normal_2^28", 1 << 28, Spread::normal);
}

// These run only when `--only` names them.
inline void run_sort_sweep(Suite& suite) {
    if (!suite.asks_for("sweep")) return;
    const char* names[] = {"uniform", "zipf",     "equal",    "two_values",
                           "sorted",  "reversed", "few_bits", "one_bucket"};
    for (const int count : {1 << 10, 10'000, 100'000, 1 << 20, 3'000'000, 20'000'000, 200'000'000, 1 << 30}) {
        const auto name = [count](const std::string& kind, const std::string& spread) {
            return "sweep_" + kind + "_" + spread + "_" + std::to_string(count);
        };
        for (int at = 0; at < int(std::size(names)); ++at) {
            run_sort<u32>(suite, name("u32", names[at]), count, Spread(at));
            run_sort<u64>(suite, name("u64", names[at]), count, Spread(at));
            run_sort<u32, true>(suite, name("pairs", names[at]), count, Spread(at));
        }
        run_sort<float>(suite, name("f32", "normal"), count, Spread::normal);
        run_sort<float>(suite, name("f32", "zeros_and_nans"), count, Spread::zeros_and_nans);
    }
}
