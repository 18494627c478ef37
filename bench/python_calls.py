#!/usr/bin/env python3
"""Times each call of warpkit_gpu beside the same call in PyTorch on a GPU, and prints a table.

A time is the wall time of a loop of calls and a wait at its end, for one call. The two libraries
take turns, and each gets the median of its rounds. Their results are compared first.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import warpkit_gpu as wk


@dataclass
class Size:
    rows: int
    columns: int
    # Of a round.
    calls: int


SIZES = {"small": Size(64, 128, 200), "large": Size(4096, 16384, 5)}
ROUNDS = 5

Call = Callable[[], Any]


def cases(size: Size) -> dict[str, tuple[Call, Call]]:
    torch.manual_seed(0)
    x = torch.randn(size.rows, size.columns, device="cuda")
    flat, half, ids = x.ravel(), x.bfloat16(), (x.ravel() * 1000).int()
    ordered, chosen = flat.sort().values, flat > 0
    cuts = torch.randint(flat.numel(), (flat.numel() // 32,), device="cuda").sort().values
    offsets = torch.cat([cuts.new_zeros(1), cuts, cuts.new_full((1,), flat.numel())])

    def sample() -> Any:
        best, tokens = torch.topk(x, 50)
        shares = (best / 0.8).softmax(1)
        shares[shares.cumsum(1) - shares >= 0.9] = 0
        return tokens.gather(1, torch.multinomial(shares, 1))[:, 0]

    return {
        "sum(x)": (lambda: wk.sum(x), lambda: torch.sum(x)),
        "sum(x, 1)": (lambda: wk.sum(x, 1), lambda: torch.sum(x, 1)),
        "sum(x, 0)": (lambda: wk.sum(x, 0), lambda: torch.sum(x, 0)),
        "sum(bfloat16, 1)": (lambda: wk.sum(half, 1), lambda: torch.sum(half, 1)),
        "sum(int32)": (lambda: wk.sum(ids), lambda: torch.sum(ids)),
        "min(x)": (lambda: wk.min(x), lambda: torch.min(x)),
        "max(x, 1)": (lambda: wk.max(x, 1), lambda: torch.amax(x, 1)),
        "argmin(x)": (lambda: wk.argmin(x), lambda: torch.argmin(x)),
        "argmax(x, 1)": (lambda: wk.argmax(x, 1), lambda: torch.argmax(x, 1)),
        "cumsum(flat)": (lambda: wk.cumsum(flat), lambda: torch.cumsum(flat, 0)),
        "cumsum(x, 1)": (lambda: wk.cumsum(x, 1), lambda: torch.cumsum(x, 1)),
        "sort(flat)": (lambda: wk.sort(flat), lambda: torch.sort(flat)[0]),
        "sort(x)": (lambda: wk.sort(x), lambda: torch.sort(x)[0]),
        "argsort(flat)": (lambda: wk.argsort(flat), lambda: torch.argsort(flat, stable=True)),
        "argsort(x)": (lambda: wk.argsort(x), lambda: torch.argsort(x, stable=True)),
        "top_k(flat, 50)": (lambda: wk.top_k(flat, 50)[0], lambda: torch.topk(flat, 50)[0]),
        "top_k(x, 50)": (lambda: wk.top_k(x, 50)[0], lambda: torch.topk(x, 50)[0]),
        "searchsorted(ordered, x)": (
            lambda: wk.searchsorted(ordered, x),
            lambda: torch.searchsorted(ordered, x),
        ),
        "unique(int32)": (lambda: wk.unique(ids), lambda: torch.unique(ids)),
        "histogram(x, 256, (-4, 4))": (
            lambda: wk.histogram(x, 256, (-4, 4))[0],
            lambda: torch.histc(x, 256, -4, 4),
        ),
        "compress(chosen, flat)": (
            lambda: wk.compress(chosen, flat),
            lambda: torch.masked_select(flat, chosen),
        ),
        "segment_sum(flat, offsets)": (
            lambda: wk.segment_sum(flat, offsets),
            lambda: torch.segment_reduce(flat, "sum", offsets=offsets, unsafe=True),
        ),
        "sample(x)": (lambda: wk.sample(x, temperature=0.8, top_k=50, top_p=0.9), sample),
    }


def check(name: str, ours: Any, theirs: Any, size: Size) -> None:
    if name.startswith("sample"):  # The draws differ.
        assert ours.shape == theirs.shape and 0 <= ours.min() <= ours.max() < size.columns
    elif "sum(" in name or name.startswith("histogram"):  # So does rounding.
        slack = theirs.abs().max().item() * (1e-2 if "bfloat16" in name else 1e-3)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=slack, check_dtype=False)
    else:
        assert torch.equal(ours, theirs), name


def microseconds(call: Call, count: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, action="append", help="by default, both")
    parser.add_argument("--only", default="", help="a part of the names of the calls to time")
    args = parser.parse_args()
    for size in [SIZES[name] for name in args.size or SIZES]:
        print(f"\n| {size.rows} x {size.columns} | warpkit, us | PyTorch, us | Ratio |")
        print("|---|--:|--:|--:|")
        for name, calls in cases(size).items():
            if args.only in name:
                check(name, calls[0](), calls[1](), size)
                rounds = [[microseconds(it, size.calls) for it in calls] for _ in range(ROUNDS)]
                ours, theirs = map(statistics.median, zip(*rounds, strict=True))
                print(
                    f"| `{name}` | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.2f} |", flush=True
                )


if __name__ == "__main__":
    main()
