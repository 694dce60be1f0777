"""Fits the polynomials of the approximate functions, and prints src/ir/legalize/polynomials.h.

Usage: /usr/bin/python3 scripts/fit_polynomials.py > src/ir/legalize/polynomials.h

Each is a minimax fit by Remez's exchange. Terms that must be exact, such as the 1 of a cosine, are
taken out of the function beforehand, and the weight restores the scale of the error.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Function = Callable[[Reals], Reals]

# A little more than pi/4, since the quadrant of a large angle is rounded.
QUADRANT_EDGE = 0.79


@dataclass
class Fit:
    name: str
    meaning: str
    function: Function
    weight: Function
    interval: tuple[float, float]
    terms: int
    error_kind: str = "relative"


def odd_tail(name: str, function: Function, edge: float, terms: int) -> Fit:
    return Fit(
        f"k{name.capitalize()}Tail",
        f"{name} x = x + x^3 p(x^2), up to {edge}",
        lambda square: (function(np.sqrt(square)) / np.sqrt(square) - 1) / square,
        lambda square: square**1.5 / function(np.sqrt(square)),
        (0, edge**2),
        terms,
    )


FITS = [
    Fit(
        "kExp2Slope",
        "2^x = 1 + x p(x), from 0 to 1",
        lambda x: (2**x - 1) / x,
        lambda x: x / 2**x,
        (0, 1),
        5,
    ),
    Fit(
        "kLog2Slope",
        "log2(1 + x) = x p(x), for 1 + x within sqrt 2 of 1",
        lambda x: np.log2(1 + x) / x,
        lambda x: x,
        (0.5**0.5 - 1, 2**0.5 - 1),
        8,
        "absolute",
    ),
    odd_tail("sin", np.sin, QUADRANT_EDGE, 3),
    Fit(
        "kCosTail",
        f"cos x = 1 + x^2 p(x^2), up to {QUADRANT_EDGE}",
        lambda square: (np.cos(np.sqrt(square)) - 1) / square,
        lambda square: square,
        (0, QUADRANT_EDGE**2),
        3,
        "absolute",
    ),
    odd_tail("atan", np.arctan, 1, 7),
]


def alternating_extrema(errors: Reals, count: int) -> list[int]:
    """The places of the largest error in each run of one sign, less the smaller ends."""
    runs = np.split(np.arange(len(errors)), np.flatnonzero(np.diff(errors > 0)) + 1)
    places = [int(run[np.argmax(np.abs(errors[run]))]) for run in runs]
    while len(places) > count:
        places.pop(0 if abs(errors[places[0]]) < abs(errors[places[-1]]) else -1)
    return places


def remez(fit: Fit) -> tuple[Reals, float]:
    """The coefficients from the constant term on, and the largest weighted error."""
    x = np.linspace(*fit.interval, 200_001)
    x = x[np.abs(x) > 1e-4]  # The quotients lose their digits there, and have no weight.
    values, weights = fit.function(x), np.abs(fit.weight(x))
    powers = np.vander(x, fit.terms, increasing=True)
    start = np.linalg.lstsq(powers * weights[:, None], values * weights, rcond=None)[0]
    errors = (powers @ start - values) * weights
    signs = (-1.0) ** np.arange(fit.terms + 1)
    for _ in range(12):
        places = alternating_extrema(errors, fit.terms + 1)
        system = np.column_stack([powers[places], signs / weights[places]])
        coefficients = np.linalg.solve(system, values[places])[:-1]
        errors = (powers @ coefficients - values) * weights
    return coefficients, float(np.abs(errors).max())


def main() -> None:
    print("// Written by scripts/fit_polynomials.py. Each p starts with its constant term.")
    print("#pragma once\n\nnamespace ilium::ir {\n\n// clang-format off")
    for fit in FITS:
        coefficients, error = remez(fit)
        print(f"/// {fit.meaning}. The {fit.error_kind} error is 2^{np.log2(error):.1f}.")
        print(f"constexpr float {fit.name}[] = {{")
        for coefficient in coefficients:
            print(f"    {float(np.float32(coefficient)):.9g}F,")
        print("};")
    print("// clang-format on\n\n}  // namespace ilium::ir")


if __name__ == "__main__":
    main()
