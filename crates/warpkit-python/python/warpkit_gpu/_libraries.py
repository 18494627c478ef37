"""What DLPack leaves to each array library: its current stream, and how it makes an array.

No library is imported here. One whose array has arrived is loaded already.
"""

import sys
from types import SimpleNamespace
from typing import Any


class Adapter:
    """Any library with `__dlpack__` and an array namespace, such as JAX.

    It names no stream and no allocator, so a call runs on warpkit's own, and waits.
    """

    def shortcuts(self, dtypes: list[str]) -> SimpleNamespace | None:
        """What the native module may call in place of the methods below: see `pytorch.rs`."""
        return None

    def device(self, array: Any) -> tuple[int, int]:
        if not hasattr(array, "__dlpack_device__"):
            raise TypeError(f"a {type(array).__name__} has no memory: call warpkit outside `jit`")
        kind, index = array.__dlpack_device__()
        return int(kind), index

    def stream(self, index: int) -> tuple[int, Any] | None:
        """The handle of the current stream on a GPU, and what keeps that alive."""
        return None

    def export(self, array: Any, stream: int | None) -> Any:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # It predates DLPack 1.0.
            return array.__dlpack__(stream=stream)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> tuple[Any, int] | None:
        """A new array on the device and stream of `like`, and its address."""
        return None

    def finish(self, like: Any, result: Any) -> Any:
        return like.__array_namespace__().from_dlpack(result)

    def asarray(self, like: Any, numbers: Any) -> Any:
        return like.__array_namespace__().asarray(numbers, device=like.device)


class NumPy(Adapter):
    def __init__(self) -> None:
        self.numpy = sys.modules["numpy"]

    def device(self, array: Any) -> tuple[int, int]:
        return 1, 0

    def export(self, array: Any, stream: int | None) -> Any:
        array = self.numpy.asarray(array)
        if array.dtype.kind not in "biuf" or array.itemsize > 8:
            raise TypeError(f"unsupported dtype: {array.dtype}")
        try:
            return super().export(array, None)
        except BufferError:  # Its bytes are swapped, or its strides are not whole items.
            return super().export(array.astype(array.dtype.newbyteorder("="), order="C"), None)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        array = self.numpy.empty(shape, dtype)
        return array, array.ctypes.data

    def finish(self, like: Any, result: Any) -> Any:
        return result if result.ndim else result[()]

    def asarray(self, like: Any, numbers: Any) -> Any:
        return self.numpy.asarray(numbers)


class CuPy(Adapter):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def stream(self, index: int) -> tuple[int, Any]:
        stream = self.cupy.cuda.get_current_stream(index)
        return stream.ptr, stream

    def export(self, array: Any, stream: int | None) -> Any:
        with array.device:
            return super().export(array, stream)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        with like.device:
            array = self.cupy.empty(shape, dtype)
        return array, array.data.ptr

    def finish(self, like: Any, result: Any) -> Any:
        return result

    def asarray(self, like: Any, numbers: Any) -> Any:
        with like.device:
            return self.cupy.asarray(numbers)


class PyTorch(Adapter):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def shortcuts(self, dtypes: list[str]) -> SimpleNamespace | None:
        torch = self.torch
        try:
            # The code that `torch.compile` writes makes its tensors by these.
            quick = torch._C._dynamo.guards
            return SimpleNamespace(
                exchange=torch.Tensor.__dlpack_c_exchange_api__,
                vet=self.vet,
                empty_on_host=quick._empty_strided_cpu,
                empty_on_gpu=quick._empty_strided_cuda,
                current_gpu=torch.cuda.current_device,
                gpu_count=torch.cuda.device_count,
                dtypes=[getattr(torch, name) for name in dtypes],
            )
        except AttributeError:
            return None

    def vet(self, array: Any) -> None:
        """Refuses what DLPack cannot express."""
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ValueError("warpkit has no gradients: pass `tensor.detach()`")
        if array.is_neg():
            raise ValueError("the tensor is negated lazily: pass `tensor.resolve_neg()`")

    def stream(self, index: int) -> tuple[int, Any]:
        stream = self.torch.cuda.current_stream(index)
        return stream.cuda_stream, stream

    def export(self, array: Any, stream: int | None) -> Any:
        self.vet(array)
        with self.torch.cuda.device_of(array):
            return super().export(array.detach(), stream)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        try:
            array = like.new_empty(shape, dtype=getattr(self.torch, dtype))
        except RuntimeError as error:
            raise MemoryError(str(error)) from error
        return array, array.data_ptr()

    def finish(self, like: Any, result: Any) -> Any:
        return result

    def asarray(self, like: Any, numbers: Any) -> Any:
        array = self.torch.as_tensor(numbers)
        if array.is_floating_point():  # Python's floats have 64 bits.
            array = self.torch.as_tensor(numbers, dtype=self.torch.float64)
        return array.to(like.device)


_ADAPTERS: dict[str, type[Adapter]] = {"numpy": NumPy, "cupy": CuPy, "torch": PyTorch}


def adapter_for(kind: type) -> Adapter:
    for base in kind.__mro__:
        if base.__module__.startswith("numpy.ma"):
            raise TypeError("masked arrays are not supported: pass `array.filled(value)`")
        if adapter := _ADAPTERS.get(base.__module__.partition(".")[0]):
            return adapter()
    if not hasattr(kind, "__dlpack__"):
        raise TypeError(f"expected an array with `__dlpack__`, not {kind.__name__}")
    return Adapter()
