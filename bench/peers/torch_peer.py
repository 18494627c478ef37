"""PyTorch on the cases of `warpkit bench`, timed as in harness.cuh.

PyTorch has few operations on u32 and u64, so the signed types stand in for them. It has no scan
with a user's operator, so that case is absent.
"""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch

WARM_UP_RUNS = 3
TIMED_RUNS = 15
EVICTION_BYTES = 256 << 20
COPY_CASE = "copy_u32_2^28"


@dataclass(frozen=True)
class Problem:
    """The call to time, and the check of what it wrote."""

    solve: Callable[[], object]
    is_solved: Callable[[], bool]


def random_items(dtype: torch.dtype, count: int) -> torch.Tensor:
    """Uniform bits for integers, standard normal values for floats."""
    if dtype.is_floating_point:
        return torch.randn(count, dtype=dtype, device="cuda")
    random_bytes = torch.randint(256, (count * dtype.itemsize,), dtype=torch.uint8, device="cuda")
    return random_bytes.view(dtype)


def unwritten(dtype: torch.dtype, count: int) -> torch.Tensor:
    """An output with every bit set (NaN as a float), which fails its check unless written."""
    return torch.full((count * dtype.itemsize,), 0xFF, dtype=torch.uint8, device="cuda").view(dtype)


def float_totals_match(actual: torch.Tensor, expected: torch.Tensor, count: int) -> bool:
    """Allows for the rounding errors of `count` normal items, which add up like a random walk."""
    return bool(torch.allclose(actual.double(), expected, rtol=1e-5, atol=2e-4 * math.sqrt(count)))


def copy(count: int) -> Problem:
    items = random_items(torch.int32, count)
    output = unwritten(torch.int32, count)
    return Problem(lambda: output.copy_(items), lambda: torch.equal(output, items))


def plain_sum(dtype: torch.dtype, count: int) -> Problem:
    items = random_items(dtype, count)
    total = unwritten(dtype, 1)[0]

    def is_solved() -> bool:
        if dtype.is_floating_point:
            return float_totals_match(total, items.double().sum(), count)
        return (int(items.long().sum()) - int(total)) % (1 << 8 * int(dtype.itemsize)) == 0

    return Problem(lambda: torch.sum(items, 0, dtype=dtype, out=total), is_solved)


def filter_map_sum(count: int) -> Problem:
    items = random_items(torch.float32, count)
    positive = unwritten(torch.float32, count)
    total = unwritten(torch.float32, 1)[0]

    def solve() -> None:
        torch.clamp(items, min=0, out=positive)
        torch.sum(positive, 0, out=total).mul_(2)

    return Problem(
        solve, lambda: float_totals_match(total, 2 * items[items > 0].double().sum(), count)
    )


def argmax(count: int) -> Problem:
    items = random_items(torch.float32, count)
    index = unwritten(torch.int64, 1)[0]
    return Problem(
        lambda: torch.argmax(items, 0, out=index),
        lambda: int(index) == int((items == items.max()).nonzero()[0]),
    )


def add(count: int) -> Problem:
    left = random_items(torch.float32, count)
    right = random_items(torch.float32, count)
    output = unwritten(torch.float32, count)
    return Problem(
        lambda: torch.add(left, right, out=output),
        lambda: torch.equal(output, (left.double() + right.double()).float()),
    )


def scan(dtype: torch.dtype, count: int) -> Problem:
    items = random_items(dtype, count)
    output = unwritten(dtype, count)

    def is_solved() -> bool:
        if dtype.is_floating_point:
            return float_totals_match(output, items.double().cumsum(0), count)
        return bool(output[0] == items[0] and torch.equal(output[1:], output[:-1] + items[1:]))

    return Problem(lambda: torch.cumsum(items, 0, dtype=dtype, out=output), is_solved)


def keep_odd(count: int) -> Problem:
    items = random_items(torch.int32, count)
    expected = items[items % 2 == 1]
    low_bytes = items.view(torch.uint8)[:: items.element_size()]
    low_bits = unwritten(torch.uint8, count)
    output = unwritten(torch.int32, len(expected))

    def solve() -> None:
        # Going through the low bytes makes the mask in one pass.
        torch.bitwise_and(low_bytes, 1, out=low_bits)
        torch.masked_select(items, low_bits.view(torch.bool), out=output)

    return Problem(solve, lambda: torch.equal(output, expected))


def sort_pairs(dtype: torch.dtype, count: int) -> Problem:
    keys = random_items(dtype, count)
    values = torch.arange(count, dtype=torch.int32, device="cuda")
    sorted_keys = unwritten(dtype, count)
    origins = unwritten(torch.int32, count)
    order = unwritten(torch.int64, count)

    def solve() -> None:
        torch.sort(keys, stable=True, out=(sorted_keys, order))
        torch.index_select(values, 0, order, out=origins)

    def is_solved() -> bool:
        rises = sorted_keys[:-1] < sorted_keys[1:]
        ties_in_order = (sorted_keys[:-1] == sorted_keys[1:]) & (origins[:-1] < origins[1:])
        return bool((rises | ties_in_order).all() and torch.equal(sorted_keys, keys[origins]))

    return Problem(solve, is_solved)


CASES: dict[str, Callable[[], Problem]] = {
    COPY_CASE: partial(copy, 1 << 28),
    "sum_u32_2^10": partial(plain_sum, torch.int32, 1 << 10),
    "sum_u32_2^20": partial(plain_sum, torch.int32, 1 << 20),
    "sum_u32_2^28": partial(plain_sum, torch.int32, 1 << 28),
    "sum_f32_2^28": partial(plain_sum, torch.float32, 1 << 28),
    "filter_map_sum_f32_2^28": partial(filter_map_sum, 1 << 28),
    "argmax_f32_2^28": partial(argmax, 1 << 28),
    "add_f32_2^28": partial(add, 1 << 28),
    "scan_u32_2^10": partial(scan, torch.int32, 1 << 10),
    "scan_u32_2^20": partial(scan, torch.int32, 1 << 20),
    "scan_u32_2^24": partial(scan, torch.int32, 1 << 24),
    "scan_u32_2^28": partial(scan, torch.int32, 1 << 28),
    "scan_f32_2^28": partial(scan, torch.float32, 1 << 28),
    "scan_u64_2^28": partial(scan, torch.int64, 1 << 28),
    "scan_u8_2^28": partial(scan, torch.uint8, 1 << 28),
    "filter_u32_half_2^28": partial(keep_odd, 1 << 28),
    "sort_pairs_u32_u32_2^24": partial(sort_pairs, torch.int32, 1 << 24),
}


def median_microseconds(call: Callable[[], object]) -> float:
    """Times `call` on a cold cache. Its scratch comes from PyTorch's cache after the warm-up."""
    eviction = torch.ones(EVICTION_BYTES // 4, dtype=torch.float32, device="cuda")
    start = torch.cuda.Event(enable_timing=True)
    stop = torch.cuda.Event(enable_timing=True)
    times: list[float] = []
    for _ in range(WARM_UP_RUNS + TIMED_RUNS):
        # No wait follows: the host enqueues the call while the GPU is still evicting.
        eviction.sum()
        start.record()
        call()
        stop.record()
        stop.synchronize()
        times.append(1000 * start.elapsed_time(stop))
    return statistics.median(times[WARM_UP_RUNS:])


def run_case(name: str) -> dict[str, str | float]:
    problem = CASES[name]()
    microseconds = median_microseconds(problem.solve)
    if not problem.is_solved():
        sys.exit(f"error: {name} gave a wrong result")
    return {"case": name, "us": round(microseconds, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name has TEXT")
    only = parser.parse_args().only
    if not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no CUDA device")
    torch.manual_seed(1)
    cases = [run_case(name) for name in CASES if only in name or name == COPY_CASE]
    device = torch.cuda.get_device_name()
    print(json.dumps({"device": device, "version": torch.__version__, "cases": cases}))


if __name__ == "__main__":
    main()
