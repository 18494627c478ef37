#!/usr/bin/env python3
"""Fits the polynomials of warpkit's maths functions, and writes them with the constants they use.

Needs mpmath and rustfmt. Prints the relative error that each polynomial leaves in its function.
"""

import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

OUTPUT = Path(__file__).resolve().parent.parent / "crates/warpkit/src/lang/maths/tables.rs"
SINGLE, DOUBLE = 24, 53
POINTS = 240
REWEIGHTINGS = 25
TURN_WORDS = 20

Real = Any
Function = Callable[[Real], Real]

mp.prec = 400


@dataclass(frozen=True)
class Fit:
    """A polynomial near `target`, whose error times `weight` is that of the whole function."""

    name: str
    doc: str
    target: Function
    weight: Function
    start: Real
    end: Real
    terms: tuple[int, int]
    single_end: Real = None


def rounded(value: Real, digits: int) -> Real:
    with mp.workprec(digits):
        return +value


def moments(points: list[Real], factors: list[Real], count: int) -> list[Real]:
    sums = []
    for _ in range(count):
        sums.append(mp.fsum(factors))
        factors = [factor * point for factor, point in zip(factors, points, strict=True)]
    return sums


def least_squares(powers: list[Real], products: list[Real], fixed: list[Real]) -> list[Real]:
    """Solves the normal equations for the coefficients that follow the `fixed` ones."""
    free = range(len(fixed), len(products))
    matrix = [[powers[row + column] for column in free] for row in free]
    right = [products[row] - mp.fdot(fixed, powers[row : row + len(fixed)]) for row in free]
    return [*fixed, *mp.lu_solve(matrix, right)]


def minimax(fit: Fit, terms: int, digits: int) -> list[Real]:
    """Lawson's iteration: least squares, with ever more emphasis on the points that are worst."""
    end = fit.single_end if digits == SINGLE and fit.single_end else fit.end
    nodes = ((1 - mp.cospi(mp.mpf(2 * at + 1) / (2 * POINTS))) / 2 for at in range(POINTS))
    points = [fit.start + (end - fit.start) * node for node in nodes]
    targets, weights = list(map(fit.target, points)), list(map(fit.weight, points))

    def errors(coefficients: list[Real]) -> list[Real]:
        values = (mp.fsum(c * x**k for k, c in enumerate(coefficients)) for x in points)
        return [abs(w * (v - t)) for v, t, w in zip(values, targets, weights, strict=True)]

    emphasis = [weight**2 for weight in weights]
    for _ in range(REWEIGHTINGS):
        powers = moments(points, emphasis, 2 * terms - 1)
        products = moments(points, [e * t for e, t in zip(emphasis, targets, strict=True)], terms)
        found = errors(least_squares(powers, products, []))
        emphasis = [e * mp.sqrt(error) for e, error in zip(emphasis, found, strict=True)]

    # Each coefficient is rounded in turn, and those after it make up for that.
    fixed: list[Real] = []
    for at in range(terms):
        fixed.append(rounded(least_squares(powers, products, fixed)[at], digits))
    print(f"{fit.name}, {digits} bits: {float(max(errors(fixed)) * 2**digits):.3f} / 2^{digits}")
    return fixed


def odd(name: str, function: str, f: Function, end: Real, terms: tuple[int, int]) -> Fit:
    return Fit(
        name,
        f"`{function}(r) = r + r^3 P(r^2)`, for `|r| <= {float(end):.3}`.",
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
        0,
        end**2,
        terms,
    )


def fits() -> list[Fit]:
    # A reduction picks its multiple from a rounded product, so it can overshoot a little.
    half_ln_2, eighth_turn = mp.ln2 / 2 + 1e-4, mp.pi / 4 + 4e-3
    return [
        Fit(
            "EXP",
            "`exp(r) = 1 + r P(r)`, for `|r| <= ln(2) / 2`.",
            lambda r: mp.expm1(r) / r,
            lambda r: r / mp.exp(r),
            -half_ln_2,
            half_ln_2,
            (6, 11),
        ),
        Fit(
            "EXP2",
            "`exp2(r) = 1 + r P(r)`, for `|r| <= 1 / 2`.",
            lambda r: (2**r - 1) / r,
            lambda r: r / 2**r,
            -0.5,
            0.5,
            (6, 11),
        ),
        Fit(
            "EXP_M1",
            "`exp_m1(r) = r + r^2 P(r)`, for `|r| <= ln(2) / 2`.",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.expm1(r),
            -half_ln_2,
            half_ln_2,
            (6, 11),
        ),
        Fit(
            "LN_1P",
            "`ln_1p(f) = f + f^2 P(f)`, for `1 + f` within a factor of `sqrt(2)` of 1.",
            lambda f: (mp.log1p(f) - f) / f**2,
            lambda f: f**2 / mp.log1p(f),
            -0.293,
            0.4143,
            (9, 21),
        ),
        Fit(
            "ATANH",
            "`2 atanh(s) = 2 s + 2 s^3 / 3 + s^5 P(s^2)`, for `|s| <= 0.172`.",
            lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2 - 2 * z / 3) / z**2,
            lambda z: z**2 / 2,
            0,
            0.1716**2,
            (3, 8),
        ),
        odd("SIN", "sin", mp.sin, eighth_turn, (3, 6)),
        Fit(
            "COS",
            "`cos(r) = 1 + r^2 P(r^2)`, for `|r| <= 0.789`.",
            lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
            lambda z: z / mp.cos(mp.sqrt(z)),
            0,
            eighth_turn**2,
            (4, 7),
        ),
        odd("TAN", "tan", mp.tan, eighth_turn, (7, 15)),
        odd("ATAN", "atan", mp.atan, 1, (8, 20)),
        Fit(
            "ERF",
            "`erf(x) = x + x P(x^2)`, for `|x| <= 1`.",
            lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
            lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
            0,
            1,
            (7, 13),
        ),
        Fit(
            "ERF_TAIL",
            "`erf(1 + t) = 1 - exp(P(t))`, for `t` from 0 to 3 in `f32`, and to 5 in `f64`.",
            lambda t: mp.log(mp.erfc(1 + t)),
            # The floor keeps the exponent's error small even where it hardly counts.
            lambda t: mp.erfc(1 + t) + mp.exp(-5 * (1 + t)),
            0,
            5,
            (7, 19),
            single_end=3,
        ),
    ]


def split(value: Real, count: int, digits: int) -> list[Real]:
    parts: list[Real] = []
    for _ in range(count):
        parts.append(rounded(value - mp.fsum(parts), digits))
    return parts


def single_literal(value: Real) -> str:
    """The shortest decimal that gives this `f32`."""
    decimals = (float(f"{float(value):.{digits}e}") for digits in range(9))
    return repr(next(it for it in decimals if struct.pack("f", it) == struct.pack("f", value)))


def table(name: str, doc: str, single: list[Real], double: list[Real]) -> str:
    singles, doubles = map(single_literal, single), (repr(float(it)) for it in double)
    return (
        f"/// {doc}\npub const {name}: Table<{len(single)}, {len(double)}> = "
        f"([{', '.join(singles)}], [{', '.join(doubles)}]);\n"
    )


def turn_bits() -> str:
    with mp.workprec(64 * (TURN_WORDS + 1)):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (TURN_WORDS - 1)))
    words = (f"{bits >> 64 * at & 2**64 - 1:#018x}" for at in reversed(range(TURN_WORDS)))
    return (
        "/// The bits of `2 / pi`, highest first, with one word before the point.\n"
        f"pub const FRAC_2_PI_BITS: [u64; {TURN_WORDS}] = [{', '.join(words)}];\n\n"
        "/// The first bits of `pi / 4`.\n"
        f"pub const FRAC_PI_4_BITS: u64 = {int(mp.ldexp(mp.pi, 62)):#x};\n"
    )


def main() -> None:
    items = [
        "//! Written by `scripts/fit_maths.py`. Polynomials have their constant term first.\n"
        "#![allow(clippy::approx_constant)]\n\nuse super::format::Table;\n"
    ]
    for fit in fits():
        single, double = minimax(fit, fit.terms[0], SINGLE), minimax(fit, fit.terms[1], DOUBLE)
        items.append(table(fit.name, fit.doc, single, double))
    for name, formula, value, count in [
        ("LN_2", "ln(2)", mp.ln2, 2),
        ("LOG2_E", "log2(e)", 1 / mp.ln2, 2),
        ("LOG10_2", "log10(2)", mp.ln2 / mp.ln10, 2),
        ("LOG10_E", "log10(e)", 1 / mp.ln10, 2),
        ("TWO_THIRDS", "2 / 3", mp.mpf(2) / 3, 2),
        ("FRAC_PI_2", "pi / 2", mp.pi / 2, 3),
    ]:
        parts = (split(value, count, digits) for digits in (SINGLE, DOUBLE))
        items.append(table(name, f"Parts whose sum is `{formula}`.", *parts))
    OUTPUT.write_text("\n".join([*items, turn_bits()]))
    subprocess.run(["rustfmt", "--edition", "2024", str(OUTPUT)], check=True)


if __name__ == "__main__":
    main()
