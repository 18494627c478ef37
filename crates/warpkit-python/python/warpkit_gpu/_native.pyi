from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, TypeVar, overload

__all__ = [
    "__version__",
    "argmax",
    "argmin",
    "argsort",
    "compress",
    "cumsum",
    "histogram",
    "max",
    "min",
    "sample",
    "searchsorted",
    "segment_argmax",
    "segment_argmin",
    "segment_argsort",
    "segment_cumsum",
    "segment_max",
    "segment_min",
    "segment_sort",
    "segment_sum",
    "segment_top_k",
    "sort",
    "sum",
    "synchronize",
    "top_k",
    "trim",
    "unique",
]

__version__: str

class _Array(Protocol):
    def __dlpack_device__(self, /) -> Any: ...

# A result is of its input's class. Where its dtype or rank may differ, NumPy's types cannot say so.
_A = TypeVar("_A", bound=_Array)
_Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
_Integers: TypeAlias = _Array | Sequence[int]
_Numbers: TypeAlias = _Array | Sequence[float]
_Matrix: TypeAlias = _Numbers | Sequence[Sequence[float]]

def sum(a: _Array, /, axis: _Axes = None, *, keepdims: bool = False) -> Any: ...
def min(a: _Array, /, axis: _Axes = None, *, keepdims: bool = False) -> Any: ...
def max(a: _Array, /, axis: _Axes = None, *, keepdims: bool = False) -> Any: ...
def argmin(a: _Array, /, axis: _Axes = None, *, keepdims: bool = False) -> Any: ...
def argmax(a: _Array, /, axis: _Axes = None, *, keepdims: bool = False) -> Any: ...
def cumsum(a: _Array, /, axis: SupportsIndex | None = None, *, exclusive: bool = False) -> Any: ...
def sort(a: _A, /, axis: SupportsIndex | None = -1, *, descending: bool = False) -> _A: ...
def argsort(a: _Array, /, axis: SupportsIndex | None = -1, *, descending: bool = False) -> Any: ...
def top_k(
    a: _A, /, k: SupportsIndex, axis: SupportsIndex | None = -1, *, largest: bool = True
) -> tuple[_A, Any]: ...
def searchsorted(
    a: _Array, /, v: _Matrix | float, side: Literal["left", "right"] = "left"
) -> Any: ...
def compress(
    condition: _Numbers,
    a: _A,
    /,
    axis: SupportsIndex | None = None,
    *,
    size: SupportsIndex | None = None,
) -> _A: ...
def histogram(
    a: _Array, /, bins: SupportsIndex | _Numbers = 10, range: Sequence[float] | None = None
) -> tuple[Any, Any]: ...
@overload
def unique(
    a: _A,
    /,
    return_index: Literal[False] = False,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    axis: SupportsIndex | None = None,
    *,
    size: SupportsIndex | None = None,
) -> _A: ...
@overload
def unique(
    a: _Array,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    size: SupportsIndex | None = None,
) -> Any: ...
def segment_sum(a: _Array, /, offsets: _Integers) -> Any: ...
def segment_min(a: _A, /, offsets: _Integers) -> _A: ...
def segment_max(a: _A, /, offsets: _Integers) -> _A: ...
def segment_argmin(a: _Array, /, offsets: _Integers) -> Any: ...
def segment_argmax(a: _Array, /, offsets: _Integers) -> Any: ...
def segment_cumsum(a: _Array, /, offsets: _Integers, *, exclusive: bool = False) -> Any: ...
def segment_sort(a: _A, /, offsets: _Integers, *, descending: bool = False) -> _A: ...
def segment_argsort(a: _Array, /, offsets: _Integers, *, descending: bool = False) -> Any: ...
def segment_top_k(
    a: _Array, /, offsets: _Integers, k: SupportsIndex, *, largest: bool = True
) -> tuple[Any, Any]: ...
def sample(
    logits: _Array,
    /,
    *,
    temperature: float | _Numbers | None = None,
    top_k: int | _Integers | None = None,
    top_p: float | _Numbers | None = None,
    min_p: float | _Numbers | None = None,
    seed: int | _Integers | None = None,
    position: int | _Integers | None = None,
    order: Literal["top_k_first", "joint", "temperature_last"] = "top_k_first",
    mask: _Array | None = None,
    bias: tuple[_Matrix, _Matrix] | None = None,
    history: _Matrix | None = None,
    prompt_lens: int | _Integers | None = None,
    lens: int | _Integers | None = None,
    repetition_penalty: float | _Numbers | None = None,
    frequency_penalty: float | _Numbers | None = None,
    presence_penalty: float | _Numbers | None = None,
) -> Any: ...
def synchronize(a: _Array, /) -> None: ...
def trim() -> None: ...
