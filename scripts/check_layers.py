#!/usr/bin/env python3
"""Fails if a module of the library uses one that its `lib.rs` declares later."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "crates/warpkit/src"

COMMENT = re.compile(r"//.*")
MODULE = re.compile(r"^(?:pub )?mod (\w+);", re.MULTILINE)
EXPORT = re.compile(r"^pub use (\w+)::([^;]+);", re.MULTILINE)
# A macro's `$crate` is resolved where the macro is used.
FROM_THE_ROOT = re.compile(r"(?<!\$)\bcrate::")
TOKEN = re.compile(r"\w+|\S")


def first_names(code: str, start: int) -> Iterator[str]:
    """The first name of the path at `start`, or of each path in the braces there."""
    depth, before = 0, ","
    for token in map(re.Match.group, TOKEN.finditer(code, start)):
        if token in "{}":
            depth += 1 if token == "{" else -1
        elif depth <= 1 and before in "{,":
            yield token
        if depth == 0:
            return
        before = token


def main() -> None:
    root = COMMENT.sub("", (SOURCES / "lib.rs").read_text())
    order: list[str] = MODULE.findall(root)
    home = {name: name for name in order}
    for module, names in EXPORT.findall(root):
        if module in order:
            home |= dict.fromkeys(re.findall(r"(\w+)\b(?!::)", names), module)

    problems = []
    for file in sorted(SOURCES.glob("**/*.rs")):
        module = file.relative_to(SOURCES).parts[0].removesuffix(".rs")
        if module == "lib":
            continue
        later = order[order.index(module) + 1 :]
        code = COMMENT.sub("", file.read_text())
        for path in FROM_THE_ROOT.finditer(code):
            problems += [
                f"error: {file.relative_to(SOURCES)} uses `{name}`, of the later `{home[name]}`"
                for name in first_names(code, path.end())
                if home.get(name) in later
            ]
    if problems:
        sys.exit("\n".join(problems))
    print(f"each of {len(order)} modules uses only those before it")


if __name__ == "__main__":
    main()
