"""Straight-line kernels of any length, for timing the compiler."""

from collections.abc import Callable

import numpy as np

from bench.problem import GENERATOR, Array, Problem, expect_close, random_words, unwritten

OPERATIONS: dict[str, tuple[int, Callable[..., Array]]] = {
    "iadd": (2, lambda a, b: a + b),
    "ixor": (2, lambda a, b: a ^ b),
    "imad": (3, lambda a, b, c: a * b + c),
    "bfi": (3, lambda a, b, c: a & b | ~a & c),
    "ushr": (2, lambda a, b: a >> (b & 31)),
}
REACH = 6


def straight_line(instructions: int) -> Problem:
    """Every component of every instruction reaches the output."""
    side = 16
    words = random_words((side, side, 4))
    lines = [
        "il_ps_2_0",
        "dcl_input_interp(linear) v0.xy__",
        "dcl_resource_id(0)_type(2d,unnorm)_fmtx(uint)_fmty(uint)_fmtz(uint)_fmtw(uint)",
        "dcl_output_generic o0",
        "sample_resource(0)_sampler(0) r0, v0.xyxx",
    ]
    values = {0: words}  # By register. Only those still within reach are kept.
    last = instructions - 2
    for latest in range(last):
        # Every other instruction brings the input in again, so that values do not decay to zero.
        name, others = "iadd", [0]
        if latest % 2 == 0:
            name = list(OPERATIONS)[GENERATOR.integers(len(OPERATIONS))]
            count = OPERATIONS[name][0] - 1
            others = list(GENERATOR.integers(max(0, latest - REACH), max(1, latest), size=count))
        components = GENERATOR.permutation(4)
        swizzle = "".join("xyzw"[component] for component in components)
        rest = ", ".join(f"r{other}" for other in others)
        lines.append(f"{name} r{latest + 1}, r{latest}.{swizzle}, {rest}")
        operands = [values[latest][..., components], *(values[other] for other in others)]
        values[latest + 1] = OPERATIONS[name][1](*operands)
        if latest > REACH:
            del values[latest - REACH]
    lines += [f"mov o0, r{last}", "end\n"]
    expected = values[last]
    return Problem(
        "straight_line",
        f"{instructions} instructions",
        inputs={"i0": words},
        outputs={"o0": unwritten(words.shape, np.uint32)},
        threads=(side, side),
        check=lambda outputs: expect_close(outputs["o0"], expected),
        work={},
        source="\n".join(lines),
    )
