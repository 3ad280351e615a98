#!/usr/bin/env python3
"""Writes ir/math/coefficients.hpp to standard output. Needs mpmath.

Each polynomial is the shortest weighted least-squares fit on Chebyshev nodes that meets its target,
which is within a small factor of the minimax polynomial.
"""

import struct
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.dps = 100
Function = Callable[[Any], Any]


@dataclass(frozen=True)
class Fit:
    name: str
    meaning: str
    function: Function
    interval: tuple[float, float]
    # Turns an error of the polynomial into one of the result that it serves. By default the error is relative.
    weight: Function | None = None
    # In units of the machine epsilon, for double and for float.
    targets: tuple[float, float] = (0.25, 0.25)


def log_ratio(z: Any) -> Any:
    return 2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z)


def mills(z: Any) -> Any:
    return mp.ncdf(-z) * mp.exp(z * z / 2)


def stirling_error(z: Any) -> Any:
    return mp.loggamma(z) - (z - 0.5) * mp.log(z) + z - mp.log(2 * mp.pi) / 2


def quantile_gap(v: Any) -> Any:
    w = 1 / v**2
    return w - mp.findroot(lambda z: mp.log(mills(z)) + (w * w - z * z) / 2, w - 1 / w)


OCTANT = 0.63
LOG_RANGE = (0.0, 0.04)
FITS = [
    Fit(
        "exp_remainder",
        "(exp(r) - 1 - r) / r^2",
        lambda r: (mp.expm1(r) - r) / r**2,
        (-0.3467, 0.3467),
        lambda r: r * r,
    ),
    Fit(
        "log_remainder",
        "(2 atanh(s) / s - 2) / z, of z = s^2",
        lambda z: (log_ratio(z) - 2) / z,
        LOG_RANGE,
        lambda z: z / 2,
    ),
    Fit("log_ratio", "2 atanh(s) / s, of z = s^2", log_ratio, (0, 0.02944), targets=(2, 1.5)),
    Fit("softplus_ratio", "2 atanh(s) / s, of z = s^2", log_ratio, (0, 1 / 9), targets=(0.5, 0.5)),
    Fit(
        "pow_remainder",
        "(2 atanh(s) / s - 2 - 2 z / 3) / z^2, of z = s^2",
        lambda z: (log_ratio(z) - 2 - 2 * z / 3) / z**2,
        LOG_RANGE,
        lambda z: z * z / 2,
        (2**-12, 1),
    ),
    Fit(
        "sin_remainder",
        "(sin(r) / r - 1) / z, of z = r^2",
        lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z,
        (0, OCTANT),
        lambda z: z,
    ),
    Fit(
        "cos_remainder",
        "(cos(r) - 1) / z, of z = r^2",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        (0, OCTANT),
        lambda z: z,
        (0.1, 0.1),
    ),
    Fit(
        "half_turn_sin",
        "sin(pi t) / t, of z = t^2",
        lambda z: mp.sinpi(mp.sqrt(z)) / mp.sqrt(z),
        (0, 0.25),
        targets=(4, 1),
    ),
    Fit("half_turn_cos", "cos(pi t), of z = t^2", lambda z: mp.cospi(mp.sqrt(z)), (0, 0.25), lambda _: 1, (24, 1)),
    Fit(
        "tan_numerator",
        "tan(pi v / 2) (1 - z) / v, of z = v^2",
        lambda z: mp.tan(mp.pi * mp.sqrt(z) / 2) * (1 - z) / mp.sqrt(z),
        (0, 1),
        targets=(4, 2),
    ),
    Fit(
        "atan_remainder",
        "(atan(t) / t - 1) / z, of z = t^2",
        lambda z: (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        (0, 0.1716),
        lambda z: z,
    ),
    Fit("erf_ratio", "erf(x) / x, of z = x^2", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), (0, 1)),
    Fit(
        "mills_numerator",
        "(z + 4) exp(z^2 / 2) Phi(-z), of t = 8 / (z + 4) - 1",
        lambda t: 8 / (t + 1) * mills(8 / (t + 1) - 4),
        (-1, 1),
        targets=(1, 1),
    ),
    Fit(
        "quantile_start",
        "w - z where Phi(-z) = exp(-w^2 / 2), of v = 1 / sqrt(w)",
        quantile_gap,
        (0, 0.922),
        lambda _: 1,
        (2**43, 2**14),
    ),
    Fit(
        "stirling_numerator",
        "(z + 1) (lgamma(z) - (z - 1/2) log(z) + z - log(2 pi) / 2), of t = 4 / (z + 1) - 1",
        lambda t: 4 / (t + 1) * stirling_error(4 / (t + 1) - 1),
        (-1, 1),
        lambda _: 0.5,
    ),
    Fit("lgamma_near_two", "lgamma(2 + t) / t", lambda t: mp.loggamma(2 + t) / t, (-0.5, 0.5), targets=(1, 1)),
    Fit("bessel_near", "I0(x), of z = x^2 / 256", lambda z: mp.besseli(0, 16 * mp.sqrt(z)), (0, 1), targets=(1, 1)),
    Fit(
        "bessel_far",
        "sqrt(x) exp(-x) I0(x), of v = 16 / x",
        lambda v: mp.sqrt(16 / v) * mp.exp(-16 / v) * mp.besseli(0, 16 / v),
        (0, 1),
        targets=(1, 1),
    ),
]
NODES = 96


def shortest(points: list[tuple[Any, Any, Any]], target: float) -> list[float]:
    """The coefficients, lowest first, for points (x, value, weight)."""
    moments = [mp.fsum(w * w * x**k for x, _, w in points) for k in range(64)]
    projections = [mp.fsum(w * w * y * x**k for x, y, w in points) for k in range(32)]
    for terms in range(2, 32):
        gram = mp.matrix([moments[i : i + terms] for i in range(terms)])
        solution = list(mp.lu_solve(gram, projections[:terms]))
        if worst_error(points, solution) < target:
            return [float(c) for c in solution]
    raise ValueError("no polynomial meets the target")


def worst_error(points: list[tuple[Any, Any, Any]], coefficients: list[Any]) -> float:
    return float(max(abs(w * (mp.fsum(c * x**k for k, c in enumerate(coefficients)) - y)) for x, y, w in points))


def to_single(x: float) -> float:
    return float(struct.unpack("f", struct.pack("f", x))[0])


def braces(numbers: list[str]) -> str:
    return textwrap.fill("{" + ", ".join(numbers) + "}", 116, initial_indent="    ", subsequent_indent="     ")


def definition(fit: Fit) -> str:
    low, high = fit.interval
    points = []
    for i in range(NODES):
        x = low + (high - low) * (1 + mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES))) / 2
        y = fit.function(x)
        points.append((x, y, fit.weight(x) if fit.weight else 1 / y))
    wide = shortest(points, fit.targets[0] * 2**-52)
    narrow = [to_single(c) for c in shortest(points, fit.targets[1] * 2**-23)]
    return (
        f"// {fit.meaning}, on [{low:.4g}, {high:.4g}].\n"
        f"// Error {worst_error(points, wide):.1e} in double and {worst_error(points, narrow):.1e} in float.\n"
        f"inline constexpr Polynomial {fit.name}{{\n"
        f"{braces([repr(c) for c in wide])},\n{braces([f'{c:.9g}' for c in narrow])}}};\n"
    )


def inverse_turn_digits() -> str:
    with mp.workprec(1400):
        digits = [float(int(mp.ldexp(1 / (2 * mp.pi), 52 * (j + 1))) % 2**52) for j in range(23)]
    return (
        "// The digits of 1 / (2 pi) in base 2^52.\n"
        f"inline constexpr auto inverse_turn_digits = std::to_array<double>(\n{braces([repr(d) for d in digits])});\n"
    )


def main() -> None:
    print("// Polynomial approximations, written by scripts/fit_polynomials.py. An error is that of the rounded")
    print("// coefficients in exact arithmetic, weighted as the script says.")
    print('#pragma once\n\n#include <array>\n\n#include "ir/math/floating.hpp"\n')
    print("// clang-format off\n// NOLINTBEGIN(modernize-use-std-numbers)\nnamespace mote::ir::fits {\n")
    for fit in FITS:
        print(definition(fit))
    print(inverse_turn_digits())
    print("}  // namespace mote::ir::fits\n// NOLINTEND(modernize-use-std-numbers)")


if __name__ == "__main__":
    main()
