"""Register-blocked matrix products, checked against BLAS in double precision."""

import numpy as np

from bench.problem import Array, Arrays, Problem, expect_close, random_floats, unwritten


def product_and_tolerance(a_transposed: Array, b: Array) -> tuple[Array, float]:
    side = len(b)
    left, right = (m.reshape(side, side).astype(np.float64) for m in (a_transposed, b))
    # A random walk of `side` roundings, of sums that reach about sqrt(side).
    return left.T @ right, 2 * side * float(np.finfo(b.dtype).eps)


def sgemm(side: int) -> Problem:
    a, b = random_floats((side, side // 4, 4)), random_floats((side, side // 4, 4))
    product, tolerance = product_and_tolerance(a, b)

    def check(outputs: Arrays) -> None:
        for row in range(8):
            expect_close(outputs[f"o{row}"], product[row::8], tolerance)

    return Problem(
        "sgemm",
        f"{side} x {side}",
        inputs={"i0": a, "i1": b},
        outputs={f"o{row}": unwritten((side // 8, side // 4, 4)) for row in range(8)},
        constants=(side,),
        threads=(side // 4, side // 8),
        check=check,
        work={"float": 2 * side**3},
    )


def dgemm(side: int) -> Problem:
    a, b = (random_floats((side, side // 2, 2), dtype=np.float64) for _ in range(2))
    product, tolerance = product_and_tolerance(a, b)
    return Problem(
        "dgemm",
        f"{side} x {side}",
        inputs={"i0": a, "i1": b},
        outputs={"g[]": unwritten((side * side // 2, 2), np.float64)},
        constants=(side,),
        threads=(side // 4, side // 4),
        check=lambda outputs: expect_close(outputs["g[]"], product, tolerance),
        work={"double": 2 * side**3},
    )
