"""Bad arguments raise an exception that names the cause, and leave the module usable."""

import os
import subprocess
import sys

import numpy as np
import pytest
import warpkit_gpu as wk
from support import assert_same

X, MATRIX = np.arange(6.0, dtype="float32"), np.zeros((2, 3), "float32")


class Elsewhere:
    def __init__(self, device):
        self.device = device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **_):
        raise AssertionError("it must be refused before it is read")


@pytest.mark.parametrize("dtype", ["complex64", "object", "U3", "datetime64[s]"])
def test_unsupported_dtypes(dtype):
    with pytest.raises(TypeError, match="unsupported dtype") as raised:
        wk.sum(np.zeros(3, dtype))
    assert str(np.dtype(dtype)) in str(raised.value)


def test_a_misspelt_device():
    program = "import numpy, warpkit_gpu; warpkit_gpu.sum(numpy.ones(1))"
    environment = os.environ | {"WARPKIT_DEVICE": "simulater"}
    ended = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert b'RuntimeError: WARPKIT_DEVICE is "simulater"' in ended.stderr


def test_complex_numbers(library):
    with pytest.raises(TypeError, match="unsupported dtype: complex64"):
        wk.sort(library.put(np.zeros(3, "complex64")))


@pytest.mark.parametrize(
    ("kind", "cause", "call"),
    [
        (TypeError, "not list", lambda: wk.sum([1, 2])),
        (TypeError, "masked", lambda: wk.sum(np.ma.array([1, 2]))),
        (TypeError, "integer", lambda: wk.sum(X, 0.5)),
        (ValueError, "unsupported device", lambda: wk.sum(Elsewhere((8, 0)))),
        (ValueError, "on cpu, but `v` is on cuda:1", lambda: wk.searchsorted(X, Elsewhere((2, 1)))),
        (ValueError, "axis -2 is out of bounds", lambda: wk.sort(X, -2)),
        (ValueError, "axis 0 is given twice", lambda: wk.sum(MATRIX, (0, -2))),
        (ValueError, "k is 7", lambda: wk.top_k(X, 7)),
        (ValueError, "k cannot be negative", lambda: wk.top_k(X, -1)),
        (ValueError, "too large", lambda: wk.segment_top_k(X, [0, 6], 1 << 62)),
        (ValueError, "side must be", lambda: wk.searchsorted(X, X, "up")),
        (ValueError, "must have one axis", lambda: wk.searchsorted(MATRIX, X)),
        (ValueError, "must have one axis", lambda: wk.segment_sum(MATRIX, [0, 1])),
        (ValueError, "must be integers", lambda: wk.segment_sum(X, [0.0, 1.0])),
        (ValueError, "one more offset", lambda: wk.segment_sum(X, np.zeros(0, "int32"))),
        (ValueError, "condition has 7", lambda: wk.compress([1] * 7, X)),
        (ValueError, "bins, not 0", lambda: wk.histogram(X, 0)),
        (ValueError, "two edges", lambda: wk.histogram(X, [1])),
        (ValueError, "reversed", lambda: wk.histogram(X, 2, (1, 0))),
        (ValueError, "not finite", lambda: wk.histogram(X, 2, (0, np.inf))),
        (ValueError, "not float64", lambda: wk.sample(np.zeros(3))),
        (ValueError, "top_p must be from 0 to 1", lambda: wk.sample(X, top_p=2)),
        (ValueError, "top_k must be an integer", lambda: wk.sample(X, top_k=-1)),
        (ValueError, "3 values for 2 rows", lambda: wk.sample(MATRIX, top_p=[1.0] * 3)),
        (ValueError, "needs the `history`", lambda: wk.sample(X, presence_penalty=1)),
        (ValueError, "needs the `history`", lambda: wk.sample(X, lens=1)),
        (ValueError, "order must be", lambda: wk.sample(X, order="any")),
    ],
)
def test_refused_at_once(kind, cause, call):
    with pytest.raises(kind, match=cause):
        call()


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("offsets of segments fall", lambda x: wk.segment_sum(x, [0, 4, 2])),
        ("pass the end", lambda x: wk.segment_max(x, [0, 7])),
        ("pass the end", lambda x: wk.segment_sum(x, [-1, 3])),
        ("must start at 0 and end", lambda x: wk.segment_cumsum(x, [1, 6])),
        ("must start at 0 and end", lambda x: wk.segment_sort(x, [0, 5])),
        ("must start at 0 and end", lambda x: wk.segment_argsort(x, [0])),
        ("of an empty array must be 0", lambda x: wk.segment_sort(x[:0], [0, 3, 0])),
        ("too short", lambda x: wk.unique(x, size=2)),
        ("too short", lambda x: wk.compress([1, 1], x, size=1)),
        ("must not fall", lambda x: wk.histogram(x, [2, 1])),
        ("not finite", lambda x: wk.histogram(x / 0)),
        ("distinct edges", lambda x: wk.histogram(x + 1e7, 100)),
    ],
)
def test_found_by_the_device(library, cause, call):
    x = library.put(X)
    with pytest.raises(ValueError, match=cause):
        call(x)
        wk.synchronize(x)
    assert_same(library, wk.sum(x), X.sum())
