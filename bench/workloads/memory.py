"""Kernels that move more than they compute."""

import numpy as np

from bench.problem import Problem, expect_close, random_floats, random_words, unwritten


def multiply(side: int) -> Problem:
    a, b = random_floats((side, side, 4)), random_floats((side, side, 4))
    product = a * b
    return Problem(
        "multiply",
        f"{side} x {side}",
        inputs={"i0": a, "i1": b},
        outputs={"o0": unwritten(a.shape)},
        threads=(side, side),
        check=lambda outputs: expect_close(outputs["o0"], product),
        work={"bytes": 3 * a.nbytes},
    )


def stencil(side: int) -> Problem:
    image = random_floats((side, side, 4))
    # The filter is the outer product of (outer, inner, outer) with itself.
    outer, inner = 0.27, 0.46
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge")
    rows = (padded[:-2] + padded[2:]) * outer + padded[1:-1] * inner
    filtered = (rows[:, :-2] + rows[:, 2:]) * outer + rows[:, 1:-1] * inner
    return Problem(
        "stencil",
        f"{side} x {side}",
        inputs={"i0": image},
        outputs={"o0": unwritten(image.shape)},
        constants=(outer * outer, outer * inner, inner * inner),
        threads=(side, side),
        check=lambda outputs: expect_close(outputs["o0"], filtered, 1e-6),
        work={"bytes": 2 * image.nbytes},
    )


def transpose(side: int) -> Problem:
    matrix = random_floats((side, side, 1))
    transposed = np.empty_like(matrix)
    for top in range(0, side, 8):  # Bands, since NumPy is slow on a whole large matrix.
        transposed[:, top : top + 8] = matrix[top : top + 8].swapaxes(0, 1)
    return Problem(
        "transpose",
        f"{side} x {side}",
        inputs={"i0": matrix},
        outputs={"o0": unwritten(matrix.shape)},
        threads=(side, side),
        check=lambda outputs: expect_close(outputs["o0"], transposed),
        work={"bytes": 2 * matrix.nbytes},
    )


def gather(count: int) -> Problem:
    index, table = random_words((count, 1), count), random_words((count, 1))
    gathered = table.take(index)
    return Problem(
        "gather",
        f"{count} words",
        inputs={"uav0": index, "uav1": table},
        outputs={"uav2": unwritten(index.shape, np.uint32)},
        threads=(count, 1),
        group=256,
        check=lambda outputs: expect_close(outputs["uav2"], gathered),
        work={"bytes": 3 * index.nbytes},
    )
