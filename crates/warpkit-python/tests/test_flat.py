"""Searches, distinct items and histograms against NumPy."""

import numpy as np
import pytest
import warpkit_gpu as wk
from support import DTYPES, assert_same, items, load


@pytest.mark.parametrize("dtype", DTYPES)
def test_searchsorted(library, dtype):
    a, v = np.sort(items(dtype, 300)), items(dtype, (7, 9), seed=1)
    for side in ["left", "right"]:
        found = wk.searchsorted(library.put(a), library.put(v).T, side)
        assert_same(library, found, np.searchsorted(a, v.T, side))


def test_searchsorted_compares_in_the_common_type():
    for left in DTYPES:
        for right in DTYPES:
            a, v = np.sort(items(left, 40)), items(right, 40, seed=1)
            assert_same(load("numpy"), wk.searchsorted(a, v), np.searchsorted(a, v))


def test_searchsorted_of_numbers_and_in_nothing(library):
    a = np.array([0.1, 0.1, 2, 3], "float32")
    for v in [0.1, 2, [2.5, -1], []]:
        assert_same(library, wk.searchsorted(library.put(a), v), np.searchsorted(a, v))
    assert_same(library, wk.searchsorted(library.put(a[:0]), library.put(a)), np.zeros(4, "int64"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_unique(library, dtype):
    for a in [items(dtype, (30, 11)), items(dtype, 0)]:
        assert_same(library, wk.unique(library.put(a)), np.unique(a))
        found = wk.unique(library.put(a).T if a.size else library.put(a), True, True, True)
        assert_same(library, found, np.unique(a.T, True, True, True))


@pytest.mark.parametrize("dtype", DTYPES)
def test_unique_slices(library, dtype):
    a = (items(dtype, (2, 150, 3), special=False).astype("int64") % 3 - 1).astype(dtype)
    for axis in [0, 1, -1]:
        found = wk.unique(library.put(a), True, True, True, axis)
        assert_same(library, found, np.unique(a, True, True, True, axis))


def test_unique_slices_with_nans_with_no_items_and_padded(library):
    a = np.array([[np.nan, 0], [1, 2], [-np.nan, -0.0]])
    assert_same(library, wk.unique(library.put(a), axis=0, size=3), [[1, 2], [np.nan, 0], [0, 0]])
    for a in [np.zeros((3, 0)), np.zeros((0, 3))]:
        found = wk.unique(library.put(a), True, True, True, 0)
        assert_same(library, found, np.unique(a, True, True, True, 0))


def test_a_size_pads_with_zeros(library):
    a = library.put(np.array([[5, 3, 5], [3, 9, 5]]))
    found = wk.unique(a, return_index=True, return_counts=True, size=4)
    assert_same(library, found, ([3, 5, 9, 0], [1, 0, 4, 0], [2, 3, 1, 0]))
    assert_same(library, wk.compress([0, 2, 1], a, size=3), [3, 5, 0])
    assert_same(library, wk.compress([0.0, 0.5], a, 1, size=2), [[3, 0], [9, 0]])


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_histogram(library, dtype):
    a = items(dtype, (40, 25), special=False) % 100
    for options in [{}, {"bins": 7, "range": (1, 8)}]:
        assert_same(library, wk.histogram(library.put(a), **options), np.histogram(a, **options))
    a, edges = items(dtype, (40, 25)), np.array([-3, 0, 0, 1.5, 9])
    found = wk.histogram(library.put(a)[:, ::2], library.put(edges))
    assert_same(library, found, np.histogram(a[:, ::2], edges))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_samples_on_and_beside_edges(library, dtype):
    for low, high, bins in [(0.1, 0.7, 61), (-1e6, 3.3, 1000), (1000, 1001, 777)]:
        edges = np.linspace(low, high, bins + 1).astype(dtype)
        a = np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])
        assert_same(library, wk.histogram(library.put(a), bins), np.histogram(a, bins))
        a[:3] = [np.nan, np.inf, -np.inf]
        found = wk.histogram(library.put(a), bins, (low, high))
        assert_same(library, found, np.histogram(a, bins, (low, high)))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_integer_edges_are_exact(library, dtype):
    a = np.iinfo(dtype).max - np.arange(9, dtype=dtype)
    edges = a[[7, 6, 3, 1]]
    assert_same(library, wk.histogram(library.put(a), library.put(edges)), np.histogram(a, edges))


def test_histograms_of_few_samples_and_of_many(library):
    for count, bins in [(1 << 14, 1 << 12), ((1 << 14) + 1, 100), (100, (1 << 12) + 1)]:
        a = np.random.default_rng(0).normal(size=count).astype("float32")
        assert_same(library, wk.histogram(library.put(a), bins), np.histogram(a, bins))


def test_histogram_of_one_value_or_none(library):
    for a in [np.full(5, 2.0), np.zeros(0)]:
        assert_same(library, wk.histogram(library.put(a), 4), np.histogram(a, 4))


def test_any_byte_but_zero_is_true():
    mask = np.array([255, 0, 2, 1], "uint8").view(bool)
    assert wk.compress(mask, np.arange(4)).tolist() == [0, 2, 3]
    assert wk.cumsum(mask).tolist() == [1, 1, 2, 3]
    assert wk.unique(mask).tolist() == [False, True]
    assert wk.argmax(mask[::-1]) == 0
