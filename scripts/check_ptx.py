#!/usr/bin/env python3
"""Assembles saved kernels with ptxas for each GPU generation that they must run on.

Fails if ptxas rejects one, or if one uses local memory (a stack frame or a spill) on sm_90.
"""

import argparse
import importlib.metadata
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PORTABLE_ARCHITECTURES = ("sm_75", "sm_80", "sm_90")
HOPPER_ARCHITECTURES = ("sm_90", "sm_120")
TUNED_ARCHITECTURE = "sm_90"
PARALLEL_JOBS = 2
PTXAS_WHEEL = "nvidia-cuda-nvcc"

LOCAL_MEMORY = re.compile(r"(\d+) bytes (stack frame|spill stores|spill loads)")
REGISTERS = re.compile(r"Used (\d+) registers")


@dataclass(frozen=True)
class Build:
    """What ptxas made of one kernel for one architecture."""

    kernel: Path
    architecture: str
    succeeded: bool
    log: str

    @property
    def name(self) -> str:
        return f"{self.kernel.parent.name}/{self.kernel.name}"

    @property
    def registers(self) -> int:
        return max(map(int, REGISTERS.findall(self.log)), default=0)

    @property
    def problem(self) -> str | None:
        if not self.succeeded:
            return f"ptxas failed:\n{self.log.rstrip()}"
        if self.architecture != TUNED_ARCHITECTURE:
            return None
        usage = LOCAL_MEMORY.findall(self.log)
        # Otherwise a change in the wording of ptxas would turn this check off unnoticed.
        if not usage:
            return f"ptxas reported no stack frame size:\n{self.log.rstrip()}"
        return ", ".join(f"{size} bytes {kind}" for size, kind in usage if int(size)) or None


def find_ptxas() -> Path:
    try:
        files = importlib.metadata.files(PTXAS_WHEEL) or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    for file in files:
        if file.stem == "ptxas":
            return Path(file.locate())
    sys.exit(f"error: ptxas not found: run `{sys.executable} -m pip install {PTXAS_WHEEL}`")


def jobs_for(folder: Path, architectures: tuple[str, ...]) -> list[tuple[Path, str]]:
    kernels = sorted(folder.resolve().glob("*.ptx"))
    if not kernels:
        sys.exit(f"error: no .ptx file in {folder}")
    by_size = sorted(kernels, key=lambda kernel: kernel.stat().st_size)
    longest = {kernel.stem.rpartition("-")[0]: kernel for kernel in by_size}.values()
    # ptxas holds PTX to the target in its header, whatever it assembles for. So for the other
    # architectures each kernel's longest form will do.
    return [
        (kernel, architecture)
        for architecture in architectures
        for kernel in (kernels if architecture == TUNED_ARCHITECTURE else longest)
    ]


def assemble(ptxas: Path, kernel: Path, architecture: str) -> Build:
    with tempfile.TemporaryDirectory() as scratch:
        finished = subprocess.run(
            [ptxas, "--verbose", f"--gpu-name={architecture}", kernel, "-o", "kernel.cubin"],
            cwd=scratch,
            capture_output=True,
            text=True,
            check=False,
        )
    return Build(kernel, architecture, finished.returncode == 0, finished.stdout + finished.stderr)


def print_registers(builds: list[Build]) -> None:
    print(f"registers on {TUNED_ARCHITECTURE}  kernel")
    for build in builds:
        if build.architecture == TUNED_ARCHITECTURE and build.succeeded:
            print(f"{build.registers:>18}  {build.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("portable_dir", type=Path, help="kernels saved with WARPKIT_PORTABLE=1")
    parser.add_argument("hopper_dir", type=Path, help="kernels saved with WARPKIT_PORTABLE=0")
    arguments = parser.parse_args()

    ptxas = find_ptxas()
    jobs = jobs_for(arguments.hopper_dir, HOPPER_ARCHITECTURES)
    jobs += jobs_for(arguments.portable_dir, PORTABLE_ARCHITECTURES)
    # Many kernels are the same on both paths, but for their headers. The older header stays.
    jobs = list(
        {(job[0].read_text().partition(".address_size")[2], job[1]): job for job in jobs}.values()
    )
    with ThreadPoolExecutor(PARALLEL_JOBS) as pool:
        builds = list(pool.map(lambda job: assemble(ptxas, *job), jobs))

    print_registers(builds)
    failures = [
        f"error: {build.name} for {build.architecture}: {build.problem}"
        for build in builds
        if build.problem
    ]
    print(f"{len(builds) - len(failures)} of {len(builds)} builds passed", flush=True)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
