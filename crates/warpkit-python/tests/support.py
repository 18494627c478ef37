"""Array libraries behind one face, test data, and comparisons."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pytest

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]
LIBRARIES = ["numpy", "torch_cpu", "torch_gpu", "cupy", "jax"]


@dataclass
class Library:
    name: str
    module: Any
    kind: Any
    put: Callable
    fetch: Callable

    def get(self, array):
        assert isinstance(array, self.kind)
        return self.fetch(array)


@cache
def _load(name):
    if name == "numpy":
        return Library(name, np, (np.ndarray, np.generic), np.array, np.asarray)
    if name == "cupy":
        cupy = pytest.importorskip("cupy")
        found = Library(name, cupy, cupy.ndarray, cupy.array, cupy.asnumpy)
        return found if cupy.cuda.is_available() else None
    if name == "jax":
        jax = pytest.importorskip("jax")
        jax.config.update("jax_enable_x64", True)
        return Library(name, jax.numpy, jax.Array, jax.numpy.array, np.asarray)
    torch = pytest.importorskip("torch")
    device = "cuda" if name == "torch_gpu" else "cpu"

    def fetch(tensor):
        assert tensor.device.type == device
        return tensor.cpu().numpy()

    found = Library(name, torch, torch.Tensor, lambda a: torch.tensor(a, device=device), fetch)
    return found if device == "cpu" or torch.cuda.is_available() else None


def load(name):
    return _load(name) or pytest.skip("needs a GPU")


def items(dtype, shape, *, special=True, seed=0):
    """Small integers, with many ties and exact sums; `special` adds the edge values."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    a = rng.integers(0, 2, shape) if dtype.kind == "b" else rng.integers(-9, 10, shape)
    a = np.array(a.astype(dtype))
    if special and dtype.kind != "b" and a.size > 8:
        if dtype.kind == "f":
            info = np.finfo(dtype)
            edges = [np.nan, -np.nan, np.inf, -np.inf, -0.0, info.max, info.smallest_subnormal]
        else:
            edges = [np.iinfo(dtype).min, np.iinfo(dtype).max]
        places = rng.choice(a.size, min(2 * len(edges), a.size // 4), replace=False)
        a.flat[places] = np.resize(np.array(edges, dtype), len(places))
    return a


def assert_same(library, found, expected):
    if isinstance(expected, tuple):
        for part, wanted in zip(found, expected, strict=True):
            assert_same(library, part, wanted)
    else:
        np.testing.assert_array_equal(library.get(found), np.asarray(expected), strict=True)


def argsort(a, axis=-1, descending=False):
    """Stable in both directions."""
    if axis is None:
        a, axis = a.ravel(), 0
    if not descending:
        return np.argsort(a, axis, kind="stable")
    return a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, kind="stable"), axis)


def top_k(a, k, axis=-1, largest=True):
    if axis is None:
        a, axis = a.ravel(), 0
    indices = np.take(argsort(a, axis, largest), np.arange(k), axis)
    return np.take_along_axis(a, indices, axis), indices


def pairwise(a):
    """The library's order of addition."""
    while len(a) > 1:
        pairs = len(a) // 2 * 2
        a = np.concatenate([a[0:pairs:2] + a[1:pairs:2], a[pairs:]])
    return a[0]
