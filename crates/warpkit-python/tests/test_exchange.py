"""DLPack with any library, threads, and lifetimes."""

import multiprocessing
import queue
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import warpkit_gpu as wk
from support import argsort, load


class Foreign:
    """The least that a library must have. It predates DLPack 1.0."""

    device = "cpu"

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __array_namespace__(self):
        return Foreign

    @staticmethod
    def from_dlpack(result):
        result.__dlpack__()  # A capsule that no one takes.
        return Foreign(np.from_dlpack(result))

    @staticmethod
    def asarray(numbers, device):
        return Foreign(np.asarray(numbers, device=device))


def test_any_library_gets_its_own_kind():
    values, indices = wk.segment_top_k(Foreign(np.array([3.0, 9, 1, 4])), [0, 2, 4], 1)
    wk.trim()
    assert (values.array.tolist(), indices.array.tolist()) == ([[9], [4]], [[1], [1]])
    assert wk.sort(Foreign(np.zeros(0))).array.shape == (0,)


def test_inputs_are_neither_changed_nor_kept():
    a = np.array([3, 1, 2])
    watcher = weakref.ref(a)
    results = wk.sort(a), wk.unique(a), wk.searchsorted(np.arange(3), a)
    assert a.tolist() == [3, 1, 2]
    del a
    assert watcher() is None
    assert all(result.flags.writeable and result.flags.owndata for result in results)


def test_numpy_gets_scalars_back():
    assert type(wk.sum(np.arange(3, dtype="int8"))) is np.int64
    assert wk.max(np.float32(2)) == 2


def test_the_gil_is_released():
    a, state, seen = np.arange(1 << 16)[::-1], ["before"], set()

    def watch():
        while state != ["after"]:
            seen.add(state[0])
            threading.Event().wait(1e-4)

    # No thread is made to give the GIL up, and nothing else in a sum lets go of it.
    interval, watcher = sys.getswitchinterval(), threading.Thread(target=watch)
    wk.sum(a)
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        state[0] = "during"
        for _ in range(1000):
            wk.sum(a)
            if "during" in seen:
                break
    finally:
        state[0] = "after"
        sys.setswitchinterval(interval)
        watcher.join()
    assert "during" in seen


def test_threads(library):
    def work(seed):
        a = np.random.default_rng(seed).integers(0, 99, 2000, "int32")
        return (library.get(wk.argsort(library.put(a))) == argsort(a)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))


@pytest.mark.parametrize("name", ["torch_cpu", "torch_gpu"])
def test_bfloat16_against_pytorch(name):
    library = load(name)
    torch = library.module
    x = library.put(np.random.default_rng(0).integers(-50, 50, (9, 300))).to(torch.bfloat16)
    for axis in [0, 1]:
        assert torch.equal(wk.sum(x, axis), x.float().sum(axis).bfloat16())
        assert torch.equal(wk.cumsum(x, axis), x.float().cumsum(axis).bfloat16())
        assert torch.equal(wk.min(x, axis), x.amin(axis))
        assert torch.equal(wk.argmax(x, axis), x.argmax(axis))
        assert torch.equal(wk.sort(x, axis), x.sort(axis).values)
        assert torch.equal(wk.argsort(x, axis), x.argsort(dim=axis, stable=True))
        assert torch.equal(wk.top_k(x, 5, axis)[0], x.topk(5, axis).values)
    assert torch.equal(wk.unique(x), x.float().unique().bfloat16())
    assert torch.equal(wk.histogram(x, 8)[0], wk.histogram(x.float(), 8)[0])
    assert torch.equal(wk.sample(x, temperature=0), x.argmax(1).int())


def test_gradients_are_not_dropped_in_silence():
    torch = load("torch_cpu").module
    weights = torch.nn.Parameter(torch.ones(3))
    with pytest.raises(ValueError, match="detach"):
        wk.sum(weights)
    with torch.no_grad():
        assert wk.sum(weights) == 3


@pytest.mark.parametrize("name", ["torch_cpu", "torch_gpu"])
def test_results_are_tensors_like_any_other(name):
    x = load(name).put(np.ones((2, 3, 4), "float32"))
    result = wk.cumsum(x, 1)
    assert result.stride() == x.stride()
    assert result.resize_(99)[:5].tolist() == [1, 1, 1, 1, 2]
    with pytest.raises(MemoryError):
        wk.cumsum(x[0, 0, :1].expand(1 << 50))


def test_a_pytorch_with_no_shortcuts(monkeypatch):
    torch = load("torch_cpu").module
    monkeypatch.delattr(torch._C._dynamo.guards, "_empty_strided_cpu")
    # The shortcuts are looked up once for each class.
    x = torch.tensor([3, 1, 2]).as_subclass(type("Unseen", (torch.Tensor,), {}))
    assert wk.sort(x).tolist() == [1, 2, 3]


def _in_a_child(results):
    results.put((int(wk.sum(np.arange(1 << 17))), wk.sample(np.zeros((8, 999), "f4")).tolist()))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_processes_have_threads_and_seeds_of_their_own():
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    _in_a_child(queue.Queue())
    for _ in range(2):
        fork.Process(target=_in_a_child, args=(results,), daemon=True).start()
    (first, tokens), (second, others) = results.get(timeout=60), results.get(timeout=60)
    assert first == second == sum(range(1 << 17))
    assert tokens != others
