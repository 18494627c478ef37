"""Each segmented form against NumPy on each segment alone."""

from itertools import pairwise

import numpy as np
import pytest
import warpkit_gpu as wk
from support import DTYPES, FLOATS, argsort, assert_same, items, top_k

OFFSETS = np.cumsum([0, 0, 1, 2, 0, 5, 700, 33, 0], dtype="int32")


def limits(dtype):
    if dtype in FLOATS:
        return -np.inf, np.inf
    return (False, True) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def split(a, offsets=OFFSETS):
    return [a[start:end] for start, end in pairwise(offsets)]


@pytest.mark.parametrize("dtype", DTYPES)
def test_sums(library, dtype):
    a = items(dtype, OFFSETS[-1], special=dtype not in FLOATS)
    x, offsets = library.put(a), library.put(OFFSETS)
    assert_same(library, wk.segment_sum(x, offsets), [part.sum() for part in split(a)])
    expected = np.concatenate([part.cumsum() for part in split(a)])
    assert_same(library, wk.segment_cumsum(x, offsets), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_extremes(library, dtype):
    a = items(dtype, OFFSETS[-1])
    x, offsets, (least, greatest) = library.put(a), library.put(OFFSETS), limits(dtype)
    assert_same(library, wk.segment_min(x, offsets), [it.min(initial=greatest) for it in split(a)])
    assert_same(library, wk.segment_max(x, offsets), [it.max(initial=least) for it in split(a)])
    for call, reference in [(wk.segment_argmin, np.argmin), (wk.segment_argmax, np.argmax)]:
        assert_same(
            library, call(x, offsets), [reference(it) if it.size else -1 for it in split(a)]
        )


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts(library, dtype):
    a = items(dtype, OFFSETS[-1])
    x, offsets = library.put(a), library.put(OFFSETS)
    for descending in [False, True]:
        orders = [argsort(part, descending=descending) for part in split(a)]
        found = wk.segment_argsort(x, offsets, descending=descending)
        assert_same(library, found, np.concatenate(orders))
        expected = np.concatenate([it[order] for it, order in zip(split(a), orders, strict=True)])
        assert_same(library, wk.segment_sort(x, offsets, descending=descending), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_top_k(library, dtype):
    a, k = items(dtype, OFFSETS[-1]), 4
    for largest in [True, False]:
        values = np.full((len(OFFSETS) - 1, k), limits(dtype)[not largest], dtype)
        indices = np.full(values.shape, -1)
        for row, part in enumerate(split(a)):
            kept = min(k, part.size)
            values[row, :kept], indices[row, :kept] = top_k(part, kept, largest=largest)
        found = wk.segment_top_k(library.put(a), library.put(OFFSETS), k, largest=largest)
        assert_same(library, found, (values, indices))


def test_nans_of_16_bits_keep_their_order_and_their_bits(library):
    bits = np.array([0x7C01, 0x8000, 0xFE55, 0, 0xFC01, 0x3C00, 0x7FFF], "uint16")
    x, offsets = library.put(bits.view("float16")), library.put(np.array([0, 4, 7]))
    found = library.get(wk.segment_sort(x, offsets, descending=True))
    assert found.view("uint16").tolist() == bits[[0, 2, 1, 3, 4, 6, 5]].tolist()
    found = library.get(wk.segment_top_k(x, offsets, 2)[0])
    assert found.view("uint16").tolist() == bits[[[0, 2], [4, 6]]].tolist()


def test_strided_items_and_offsets_that_leave_the_ends(library):
    a, offsets = items("int32", 100), np.array([3, 99, 7, 99, 7, 99, 40], "uint8")
    found = wk.segment_sum(library.put(a)[::2], library.put(offsets)[::2])
    assert_same(library, found, [part.sum() for part in split(a[::2], offsets[::2])])
    assert_same(library, wk.segment_sum(library.put(a), [5]), np.zeros(0, "int64"))
    assert_same(library, wk.segment_argmax(library.put(a[:0]), [0, 0]), [-1])
