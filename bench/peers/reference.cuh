// Plain loops that check results without using the libraries under test. They run on the GPU,
// because downloading and checking gigabytes would take far longer than the benchmark itself.
#pragma once

#include "harness.cuh"

template <class Predicate>
bool all_indices(int count, Predicate holds) {
    DeviceArray<int> verdict(std::vector<int>{true});
    for_each_index(count, [holds, all_hold = verdict.begin()] __device__(int i) {
        if (!holds(i)) *all_hold = false;
    });
    return verdict.to_host()[0];
}

// One thread walks each chunk in order.
constexpr int chunk_length = 4096;

inline int chunk_count(int count) { return (count + chunk_length - 1) / chunk_length; }

// The combination of all items before each chunk, then that of all items.
template <class Total, class Item, class Combine>
std::vector<Total> chunk_prefixes(int count, Total identity, Item item, Combine combine) {
    const auto chunk_totals = tabulate<Total>(chunk_count(count), [=] __device__(int chunk) {
        Total total = identity;
        for (int i = chunk * chunk_length; i < min(count, (chunk + 1) * chunk_length); ++i) {
            total = combine(total, static_cast<Total>(item(i)));
        }
        return total;
    });
    std::vector<Total> prefixes{identity};
    for (const Total total : chunk_totals.to_host()) {
        prefixes.push_back(combine(prefixes.back(), total));
    }
    return prefixes;
}

template <class Total, class Item, class Combine>
Total fold(int count, Total identity, Item item, Combine combine) {
    return chunk_prefixes(count, identity, item, combine).back();
}

// Whether `holds(i, the combination of items 0 to i)` for every i.
template <class Total, class Item, class Combine, class Predicate>
bool all_prefixes(int count, Total identity, Item item, Combine combine, Predicate holds) {
    const DeviceArray<Total> prefixes(chunk_prefixes(count, identity, item, combine));
    return all_indices(chunk_count(count), [=, before = prefixes.begin()] __device__(int chunk) {
        Total prefix = before[chunk];
        for (int i = chunk * chunk_length; i < min(count, (chunk + 1) * chunk_length); ++i) {
            prefix = combine(prefix, static_cast<Total>(item(i)));
            if (!holds(i, prefix)) return false;
        }
        return true;
    });
}

// The type in which references add up items of type T.
template <class T>
using Precise = std::conditional_t<std::is_floating_point_v<T>, double, T>;

// Integers must be equal. A float total may be off by the rounding errors of `count` normal items,
// which add up like a random walk.
template <class T>
__host__ __device__ bool total_matches(T actual, Precise<T> expected, int count) {
    if constexpr (std::is_floating_point_v<T>) {
        return fabs(actual - expected) <= 2e-4 * sqrt(double(count)) + 1e-5 * fabs(expected);
    } else {
        return actual == expected;
    }
}
