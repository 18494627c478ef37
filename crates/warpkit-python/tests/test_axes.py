"""Each function with an axis against NumPy, by dtype and by layout."""

import numpy as np
import pytest
import warpkit_gpu as wk
from support import DTYPES, FLOATS, argsort, assert_same, items, load, pairwise, top_k


def length(a, axis):
    return int(np.prod(a.shape)) if axis is None else a.shape[axis]


def thirds(a, axis):
    return (np.arange(length(a, axis)) % 3 == 1).tolist()


def few(a, axis):
    return min(3, length(a, axis))


# Each name has warpkit's call, and NumPy's.
CALLS = {
    **{name: (getattr(wk, name), getattr(np, name)) for name in ["sum", "cumsum", "sort"]},
    **{name: (getattr(wk, name), getattr(np, name)) for name in ["min", "max", "argmin", "argmax"]},
    "argsort": (wk.argsort, argsort),
    "sort_down": (
        lambda a, axis: wk.sort(a, axis, descending=True),
        lambda a, axis: np.flip(np.sort(a, axis), axis),
    ),
    "argsort_down": (
        lambda a, axis: wk.argsort(a, axis, descending=True),
        lambda a, axis: argsort(a, axis, descending=True),
    ),
    "top_k": (
        lambda a, axis: wk.top_k(a, few(a, axis), axis),
        lambda a, axis: top_k(a, few(a, axis), axis),
    ),
    "bottom_k": (
        lambda a, axis: wk.top_k(a, few(a, axis), axis, largest=False),
        lambda a, axis: top_k(a, few(a, axis), axis, largest=False),
    ),
    "compress": (
        lambda a, axis: wk.compress(thirds(a, axis), a, axis),
        lambda a, axis: np.compress(thirds(a, axis), a, axis),
    ),
}


def check(library, name, ours, theirs, axes):
    call, reference = CALLS[name]
    for axis in axes:
        try:
            expected = reference(theirs, axis)
        except ValueError:
            with pytest.raises(ValueError, match="empty axis"):
                call(ours, axis)
        else:
            assert_same(library, call(ours, axis), expected)


def data(name, dtype, shape):
    # A sum of floats depends on its order, unless all of it is exact.
    return items(dtype, shape, special="sum" not in name or dtype not in FLOATS)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", CALLS)
def test_dtypes(library, name, dtype):
    a = data(name, dtype, (23, 37))
    check(library, name, library.put(a), a, [None, 0, -1])


VIEWS = {
    "transposed": lambda a: a.swapaxes(0, 2),
    "stepped": lambda a: a[::2, 1:, ::3],
    "padded_rows": lambda a: a[2, :, 1:-1],
    "off_by_one": lambda a: a.reshape(-1)[1:],
    "one_column": lambda a: a[:, 1:2, 3],
    "empty": lambda a: a[:, :0],
    "reversed": lambda a: a[::-1, :, ::-2],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", CALLS)
def test_views(library, name, view):
    if view == "reversed" and library.name.startswith("torch"):
        pytest.skip("PyTorch has no negative strides")
    a = data(name, "float32", (5, 6, 11))
    ours, theirs = VIEWS[view](library.put(a)), VIEWS[view](a)
    check(library, name, ours, theirs, [None, *range(theirs.ndim)])


def unaligned(a):
    return np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)


def field(a):
    records = np.zeros(a.shape, [("tag", "u1"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


NUMPY_VIEWS = {
    "unaligned_read_only": unaligned,
    "unaligned_reversed": lambda a: unaligned(a)[::-1, 1:].T,
    "field": field,
    "swapped_bytes": lambda a: a.astype(a.dtype.newbyteorder()),
    "broadcast": lambda a: np.broadcast_to(a[:, None, :5], (16, 3, 5)),
    "one_value": lambda a: np.broadcast_to(a[0, 0], (4, 7)),
    "windows": lambda a: np.lib.stride_tricks.sliding_window_view(a[0], 5),
    "nine_axes": lambda a: a.reshape((2,) * 9).T,
}


@pytest.mark.parametrize("dtype", ["int16", "float64"])
@pytest.mark.parametrize("view", NUMPY_VIEWS)
@pytest.mark.parametrize("name", CALLS)
def test_layouts_of_numpy(name, view, dtype):
    a = NUMPY_VIEWS[view](data(name, dtype, (16, 32)))
    check(load("numpy"), name, a, a.astype(dtype), [None, 0, 1, -1])


@pytest.mark.parametrize("name", CALLS)
def test_no_axes(library, name):
    a = np.array(7, "int32")
    check(library, name, library.put(a), a, [None])


@pytest.mark.parametrize("name", CALLS)
def test_long_lines(library, name):
    a = data(name, "float32", (3, 20_001))
    check(library, name, library.put(a), a, [None, 1])


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
def test_many_columns(library, dtype):
    for name in ["sum", "min", "argmax"]:
        a = data(name, dtype, (70, 2000))
        check(library, name, library.put(a), a, [0])


@pytest.mark.parametrize("name", ["sum", "min", "max"])
def test_several_axes_and_keepdims(library, name):
    a = items("int32", (3, 4, 5, 6))
    for axes in [(), (0, 2), (-1, 1), (2, 3), (0, 1, 2, 3), 1, None]:
        for keepdims in [False, True]:
            found = getattr(wk, name)(library.put(a), axes, keepdims=keepdims)
            assert_same(library, found, getattr(np, name)(a, axes, keepdims=keepdims))


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_sums_have_one_order_in_any_layout(library, dtype):
    a = np.random.default_rng(0).normal(size=(5, 1237)).astype(dtype)
    wide = a.astype(np.promote_types(dtype, "float32"))
    rows = pairwise(wide.T).astype(dtype)
    assert_same(library, wk.sum(library.put(a), 1), rows)
    assert_same(library, wk.sum(library.put(a.T.copy()), 0), rows)
    assert_same(library, wk.sum(library.put(a.T.copy()).T), pairwise(wide.ravel()).astype(dtype))
    sums = library.get(wk.cumsum(library.put(a), 1))
    assert_same(library, wk.cumsum(library.put(a.T.copy()), 0), sums.T)
    np.testing.assert_array_equal(sums[:, 1023], pairwise(wide.T[:1024]).astype(dtype))


def test_exclusive_sums(library):
    a = items("int32", (7, 9))
    for axis in [None, 0, 1]:
        expected = np.cumsum(a, axis) - (a.ravel() if axis is None else a)
        assert_same(library, wk.cumsum(library.put(a), axis, exclusive=True), expected)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("descending", [False, True])
def test_zeros_and_nans_keep_their_order_and_their_bits(library, dtype, descending):
    unsigned = np.dtype(dtype).str.replace("f", "u")
    # Each pattern of the top 16 bits, and many zeros.
    rng, top = np.random.default_rng(0), np.arange(1 << 16, dtype=unsigned)
    bits = np.concatenate([top, top[:4096] % 2 << 15]) << (8 * top.itemsize - 16)
    flat = rng.permutation(bits).view(dtype)
    for a, axis in [(flat, 0), (flat.reshape(2, -1), 1), (flat[:4000].reshape(-1, 8), 0)]:
        found = library.get(wk.sort(library.put(a), axis, descending=descending))
        expected = np.take_along_axis(a, argsort(a, axis, descending), axis)
        np.testing.assert_array_equal(found.view(unsigned), expected.view(unsigned))
