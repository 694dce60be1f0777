"""`ilium run` on the largest arrays."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize("side", [8192, 16384])
def test_multiplies_in_little_more_memory_than_the_arrays_take(ilium, side):
    generator = np.random.default_rng(side)
    shape = (side, side, 4)
    try:
        for name in ("a.npy", "b.npy"):
            with open(name, "wb") as file:
                header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
                for _ in range(side):
                    file.write(generator.random(shape[1:], np.float32))

        line = "run multiply.il i0=a.npy i1=b.npy o0=c.npy --device cpu"
        process = subprocess.Popen([ilium.program, *line.split()])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        assert usage.ru_maxrss * 1024 <= 3 * 16 * side * side + 150e6

        with open("a.npy", "rb") as a, open("b.npy", "rb") as b, open("c.npy", "rb") as c:
            for file in (a, b, c):
                np.lib.format.read_magic(file)
                assert np.lib.format.read_array_header_1_0(file)[0] == shape
            for _ in range(side):
                x, y, product = (np.frombuffer(file.read(16 * side), "f4") for file in (a, b, c))
                assert np.array_equal(product, x * y)
    finally:
        for path in Path().glob("*.npy"):
            path.unlink()
