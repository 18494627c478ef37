#!/usr/bin/env python3
"""Runs `warpkit bench` and its peers, and prints their times side by side as a Markdown table."""

import argparse
import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER_SOURCES = ROOT / "bench" / "peers"
PEER_BUILDS = ROOT / "target" / "peers"
PEER_TITLES = {"cub": "CUB", "thrust": "Thrust", "curand": "cuRAND", "torch": "PyTorch"}
RATIO_TITLES = ["CUB", "cuRAND"]
NVCC_FLAGS = ["-std=c++17", "-O3", "-arch=native", "--extended-lambda"]
MISSING = "-"


class CompareError(Exception):
    """A failure to show as one line, with no traceback."""


@dataclass(frozen=True)
class Report:
    """What one program measured."""

    device: str
    version: str
    microseconds: dict[str, float]
    text: str


def run(command: list[str]) -> str:
    """Returns the command's standard output. Its standard error goes to the user."""
    print(f"+ {shlex.join(command)}", file=sys.stderr)
    try:
        finished = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        raise CompareError(f"cannot run {command[0]}: {error.strerror}") from error
    if finished.returncode != 0:
        raise CompareError(f"`{shlex.join(command)}` ended with status {finished.returncode}")
    return finished.stdout


def parse_report(text: str, source: str) -> Report:
    try:
        report = json.loads(text)
        times = {case["case"]: float(case["us"]) for case in report["cases"]}
        return Report(report["device"], report.get("version", ""), times, text)
    except (ValueError, KeyError, TypeError) as error:
        raise CompareError(f"{source} is no valid report: {error!r}") from error


def measure(command: list[str], only: str) -> Report:
    output = run([*command, "--only", only] if only else command)
    return parse_report(output, f"the output of `{shlex.join(command)}`")


def report_path(folder: Path, title: str) -> Path:
    return folder.resolve() / f"{title.lower()}.json"


def load(folder: Path, title: str) -> Report:
    path = report_path(folder, title)
    try:
        return parse_report(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeError as error:
        raise CompareError(f"{path} is not UTF-8") from error


def draw(bench: list[str], folder: Path, peers: list[str], only: str, chart: Path) -> None:
    """PyTorch's times include its own overheads, so it is drawn only if there is no other peer."""
    command = [*bench, f"--from={report_path(folder, 'warpkit')}", f"--svg={chart.resolve()}"]
    for title in [title for title in peers if title != "PyTorch"] or peers:
        command.append(f"--peer={title}={report_path(folder, title)}")
    run([*command, f"--only={only}"] if only else command)


def existing_program(path: Path) -> str:
    if not path.is_file():
        raise CompareError(f"there is no program at {path}")
    return str(path.resolve())


def warpkit_command(binary: Path | None) -> list[str]:
    if binary is not None:
        return [existing_program(binary), "bench"]
    if shutil.which("cargo") is None:
        raise CompareError("cargo is not on PATH: pass a built binary with --warpkit")
    return ["cargo", "run", "--release", "-p", "warpkit-cli", "--", "bench"]


def find_nvcc() -> Path:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path=toolkit / "bin")
    if nvcc is None:
        raise CompareError(
            f"nvcc is neither on PATH nor in {toolkit / 'bin'}: "
            "set CUDA_HOME, or pass prebuilt peers with --peer-dir"
        )
    return Path(nvcc)


def build_if_stale(program: str) -> Path:
    source = PEER_SOURCES / f"{program}.cu"
    binary = PEER_BUILDS / program
    # This file counts as an input because it holds the compiler's flags.
    inputs = [source, *PEER_SOURCES.glob("*.cuh"), Path(__file__)]
    if binary.exists() and all(path.stat().st_mtime < binary.stat().st_mtime for path in inputs):
        return binary
    nvcc = find_nvcc()
    # NVIDIA's Python wheels keep the runtime in lib, where their own nvcc does not look.
    wheel_libraries = nvcc.resolve().parent.parent / "lib"
    PEER_BUILDS.mkdir(parents=True, exist_ok=True)
    run([str(nvcc), *NVCC_FLAGS, f"-L{wheel_libraries}", str(source), "-o", str(binary)])
    return binary


def peer_command(peer: str, only: str, prebuilt: Path | None) -> list[str]:
    program = "sizes_peer" if peer == "cub" and only.startswith("sizes") else f"{peer}_peer"
    if peer != "torch":
        return [existing_program(prebuilt / program if prebuilt else build_if_stale(program))]
    if importlib.util.find_spec("torch") is None:
        raise CompareError("PyTorch is not installed: install it, or leave it out of --peers")
    return [sys.executable, str(PEER_SOURCES / f"{program}.py")]


def format_time(report: Report, case: str) -> str:
    time = report.microseconds.get(case)
    return MISSING if time is None else f"{time:,.{2 if time < 2 else 1}f}"


def format_ratio(peer: Report, warpkit: Report, case: str) -> str:
    peer_time, warpkit_time = peer.microseconds.get(case), warpkit.microseconds.get(case)
    return f"{peer_time / warpkit_time:.2f}" if peer_time and warpkit_time else MISSING


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    """Pads the cells so that the table also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])]

    def line(cells: list[str]) -> str:
        numbers = map(str.rjust, cells[1:], widths[1:])
        return f"| {' | '.join([cells[0].ljust(widths[0]), *numbers])} |"

    return "\n".join(map(line, [header, rule, *rows]))


def comparison(reports: dict[str, Report], cases: list[str]) -> str:
    header = ["Case", *(f"{title} (us)" for title in reports)]
    rows = [[case, *(format_time(report, case) for report in reports.values())] for case in cases]
    for title in (title for title in RATIO_TITLES if title in reports):
        header.append(f"{title} / warpkit")
        for case, row in zip(cases, rows, strict=True):
            row.append(format_ratio(reports[title], reports["warpkit"], case))
    setups = [
        f"- {title} {report.version}".rstrip() + f" on {report.device}"
        for title, report in reports.items()
    ]
    return "\n".join([markdown_table(header, rows), "", *setups])


def peer_list(text: str) -> list[str]:
    peers = text.split(",")
    for peer in peers:
        if peer not in PEER_TITLES:
            raise argparse.ArgumentTypeError(f"{peer!r} is not one of {', '.join(PEER_TITLES)}")
    return peers


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name has TEXT")
    parser.add_argument(
        "--peers",
        type=peer_list,
        default=",".join(PEER_TITLES),
        metavar="LIST",
        help="the peers to run (default: %(default)s)",
    )
    parser.add_argument(
        "--warpkit", type=Path, metavar="PATH", help="a built warpkit binary, instead of cargo run"
    )
    parser.add_argument(
        "--peer-dir",
        type=Path,
        metavar="DIR",
        help="a folder with cub_peer and the others, instead of building them with nvcc",
    )
    parser.add_argument("--svg", type=Path, metavar="FILE", help="draw the ratios as a chart")
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--save", type=Path, metavar="DIR", help="keep each program's JSON report")
    saved.add_argument(
        "--load", type=Path, metavar="DIR", help="use what --save has kept, which needs no GPU"
    )
    return parser.parse_args()


def measure_all(arguments: argparse.Namespace, folder: Path) -> dict[str, Report]:
    # Find or build everything first, so that a missing tool fails before any GPU time is spent.
    commands = {"warpkit": [*warpkit_command(arguments.warpkit), "--json"]}
    for peer in arguments.peers:
        commands[PEER_TITLES[peer]] = peer_command(peer, arguments.only, arguments.peer_dir)
    folder.mkdir(parents=True, exist_ok=True)
    # Reports of two runs must never pass for those of one.
    for title in ["warpkit", *PEER_TITLES.values()]:
        if report_path(folder, title).exists():
            raise CompareError(f"{folder} already has the reports of a run: name another folder")
    reports = {}
    for title, command in commands.items():
        reports[title] = measure(command, arguments.only)
        report_path(folder, title).write_text(reports[title].text, encoding="utf-8")
    return reports


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    peers = [PEER_TITLES[peer] for peer in arguments.peers]
    if arguments.load:
        reports = {title: load(folder, title) for title in ["warpkit", *peers]}
    else:
        reports = measure_all(arguments, folder)
    cases = list(dict.fromkeys(case for report in reports.values() for case in report.microseconds))
    chosen = [case for case in cases if arguments.only in case]
    if not chosen:
        raise CompareError(f"no case has {arguments.only!r} in its name")
    print(comparison(reports, chosen if arguments.load else cases), flush=True)
    if arguments.svg:
        draw(warpkit_command(arguments.warpkit), folder, peers, arguments.only, arguments.svg)


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments, arguments.load or arguments.save or Path(scratch))


if __name__ == "__main__":
    try:
        main()
    except (CompareError, OSError) as error:
        sys.exit(f"error: {error}")
