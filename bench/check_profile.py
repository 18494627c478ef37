#!/usr/bin/env python3
"""Runs a program under `warpkit profile` and under Nsight Compute, and compares each kernel.

It fails if a block limit, the theoretical occupancy or the waves differ. The program should
launch few kernels, and the same ones in each run.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
from typing import Any

Launch = dict[str, str]

DURATION = "gpu__time_duration.sum"
BYTES = "dram__bytes.sum"
ACHIEVED = "sm__warps_active.avg.pct_of_peak_sustained_active"
THEORETICAL = "sm__maximum_warps_per_active_cycle_pct"
WAVES = "launch__waves_per_multiprocessor"
LIMITS = {
    "multiprocessor": "launch__occupancy_limit_blocks",
    "registers": "launch__occupancy_limit_registers",
    "shared_memory": "launch__occupancy_limit_shared_mem",
    "warps": "launch__occupancy_limit_warps",
}


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def launches_by_ncu(program: list[str]) -> list[Launch]:
    shape = "launch__grid_size,launch__block_size,launch__shared_mem_per_block_dynamic"
    metrics = ",".join([shape, DURATION, BYTES, ACHIEVED, THEORETICAL, WAVES, *LIMITS.values()])
    options = "--clock-control none --cache-control none --csv --page raw --print-units base"
    text = output_of(["ncu", *options.split(), "--metrics", metrics, *program])
    _units, *launches = csv.DictReader(it for it in text.splitlines() if it.startswith('"'))
    return launches


def figure(launch: Launch, metric: str) -> float:
    return float(launch[metric].replace(",", ""))


def kernel_of(launch: Launch, kernels: list[Any]) -> int:
    """Of the rows with the launch's name and shape, the position of the nearest in time."""

    def distance(kernel: Any) -> tuple[bool, float]:
        shape = kernel["launch_statistics"]
        is_alike = (
            launch["Kernel Name"] == f"warpkit_{kernel['name']}"
            and figure(launch, "launch__block_size") == shape["threads"]
            and figure(launch, "launch__shared_mem_per_block_dynamic") == shape["shared_bytes"]
            and shape["min_blocks"] <= figure(launch, "launch__grid_size") <= shape["max_blocks"]
        )
        us = kernel["speed_of_light"]["mean_us"]
        return not is_alike, abs(us - figure(launch, DURATION) / 1e3)

    return min(range(len(kernels)), key=lambda at: distance(kernels[at]))


def compare(kernel: Any, launches: list[Launch]) -> bool:
    def mean(metric: str) -> float:
        return statistics.fmean(figure(launch, metric) for launch in launches)

    speed, occupancy = kernel["speed_of_light"], kernel["occupancy"]
    exact = {metric: occupancy["block_limits"][name] for name, metric in LIMITS.items()}
    exact |= {THEORETICAL: 100 * occupancy["theoretical"], WAVES: occupancy["waves"]}
    wrong = {it: (ours, mean(it)) for it, ours in exact.items() if abs(ours - mean(it)) > 0.011}
    print(
        f"{kernel['name']:20} {kernel['launch_statistics']['blocks']:8}"
        f" {speed['mean_us']:8.1f} {mean(DURATION) / 1e3:8.1f}"
        f" {speed['modelled_bytes'] / 1e6:8.1f} {mean(BYTES) / 1e6:8.1f}"
        f" {100 * occupancy['achieved_estimate']:8.1f} {mean(ACHIEVED):8.1f}  {wrong or 'same'}"
    )
    return not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpkit", default="warpkit", help="the path of the command")
    parser.add_argument("program", nargs="+")
    options = parser.parse_args()
    report = output_of([options.warpkit, "profile", "--json", "--", *options.program])
    kernels = [it for it in json.loads(report)["kernels"] if it["timing"] != "untimed"]
    matched: dict[int, list[Launch]] = {}
    for launch in launches_by_ncu(options.program):
        if launch["Kernel Name"].startswith("warpkit_"):
            matched.setdefault(kernel_of(launch, kernels), []).append(launch)
    heading = "".join(f" {it:>8}" for it in ["blocks", "us", "ncu", "MB", "ncu", "achieved", "ncu"])
    print(f"{'kernel':20}{heading}  limits, occupancy and waves")
    agreements = [compare(kernels[at], launches) for at, launches in sorted(matched.items())]
    return 0 if agreements and all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
