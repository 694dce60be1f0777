"""Random types, shapes and layouts, through both fronts: each call equals NumPy, or is refused."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import ilium
import numpy as np
import pytest
from kernels import compute, pixel
from numpy.testing import assert_array_equal

SDK = Path(os.environ.get("ILIUM_TEST_SDK", Path(__file__).resolve().parents[2] / "build/sdk"))
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def on_buffers(operation: str, mask: str = "x", offset: str = "r9.x") -> str:
    loads = "".join(f"uav_raw_load_id({n}) r{n}.{mask}, {offset}\n" for n in range(2))
    return compute(f"{loads}{operation}\nuav_raw_store_id(2) mem.{mask}, {offset}, r2", buffers=3)


@dataclass(frozen=True)
class Operation:
    text: str
    works_in: str
    function: Callable[[np.ndarray, np.ndarray], np.ndarray]

    @property
    def names(self) -> list[str]:
        return ["i0", "i1", "o0"] if self.text.startswith("il_ps") else ["uav0", "uav1", "uav2"]


OPERATIONS = {
    "pixel floats": Operation(pixel("sub o0, r0, r1", 2), "f4", np.subtract),
    "pixel signed": Operation(pixel("imax o0, r0, r1", 2), "i4", np.maximum),
    "pixel unsigned": Operation(pixel("umin o0, r0, r1", 2), "u4", np.minimum),
    "pixel to integer": Operation(
        pixel("max r0, r0, r1\nftoi o0, r0", 2),
        "f4",
        lambda a, b: np.clip(np.trunc(np.maximum(a, b)).astype("f8"), -(2**31), 2**31 - 1),
    ),
    "buffer floats": Operation(on_buffers("sub r2.x, r0.x, r1.x"), "f4", np.subtract),
    "buffer signed": Operation(on_buffers("imin r2.x, r0.x, r1.x"), "i4", np.minimum),
    "buffer doubles": Operation(on_buffers("dadd r2.xy, r0, r1", "xy", "r9.y"), "f8", np.add),
}


def random_array(random, shape):
    dtype = np.dtype(random.choice(DTYPES))
    values = random.integers(0, 100, shape).astype("f8")
    if random.random() < 0.2:
        values = values * random.choice([-1, 0.37, 300, 2**25 + 1])
    if dtype.kind in "iu":
        values = values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    array = np.asarray(values.clip(-6e4, 6e4) if dtype == "f2" else values).astype(dtype)
    return random.choice(
        [
            lambda: array,
            lambda: np.array(array, order="F"),
            lambda: array.astype(dtype.newbyteorder(">")),
            lambda: np.stack([array, array], axis=-1)[..., 1],
            lambda: np.flip(array) if array.ndim else array,
        ]
    )()


def random_inputs(random):
    shape = [*random.integers(1, 8, 2), random.integers(1, 5)][: random.integers(0, 4)]
    other = list(shape)
    if random.random() < 0.4:
        other = [random.choice([side, side, 1, side + 1]) for side in shape]
        other = other[random.integers(0, 2) :]
    inputs = [random_array(random, shape), random_array(random, other)]
    random.shuffle(inputs)
    return inputs


def expectation(operation, a, b):
    """What NumPy gives, or None if it would refuse the shapes or a value would change."""
    with np.errstate(invalid="ignore"):
        x, y = (each.astype(operation.works_in) for each in (a, b))
    for before, after in ((a, x), (b, y)):
        may_round = before.dtype.kind == "f" and after.dtype.kind == "f"
        if not may_round and not np.array_equal(before.astype("g"), after.astype("g")):
            return None
    if operation.names[0] == "uav0":
        return operation.function(x, y.reshape(x.shape)) if x.size == y.size else None
    try:
        return operation.function(x, y)
    except ValueError:
        return None


def is_one_picture_size(a, b):
    """Arrays that NumPy refuses may still be images of one size, with different channels."""
    return np.atleast_2d(a).shape[:2] == np.atleast_2d(b).shape[:2] and a.shape != b.shape


def check(operation, run, random, cases):
    """`run` returns the result, or None for a refusal."""
    right = 0
    for _ in range(cases):
        a, b = random_inputs(random)
        expected = expectation(operation, a, b)
        if expected is None and operation.names[0] == "i0" and is_one_picture_size(a, b):
            continue
        holder = None
        if expected is not None and random.random() < 0.3:
            holder = np.ones(np.shape(expected), random.choice(DTYPES[:9] + DTYPES[10:]))
        found = run(a, b, holder)
        story = f"{a!r}\n{b!r}\n{holder!r}"
        if expected is None:
            assert found is None, story
        elif found is not None:
            assert found.shape == np.shape(expected), story
            assert_array_equal(found.astype("g"), np.asarray(expected, "g"), story)
            right += 1
        else:
            is_too_deep = np.ndim(expected) == 3 and np.shape(expected)[2] > 4
            assert holder is not None or is_too_deep, story
    assert right > cases // 3


@pytest.mark.parametrize("name", OPERATIONS)
def test_python(name):
    operation = OPERATIONS[name]
    kernel = ilium.compile(operation.text, device="reference")

    def run(a, b, holder):
        try:
            return kernel(a, b, **{operation.names[2]: holder})
        except (TypeError, ValueError):
            return None

    check(operation, run, np.random.default_rng(list(name.encode())), 400)


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_command_line(name, tmp_path, monkeypatch):
    operation = OPERATIONS[name]
    monkeypatch.chdir(tmp_path)
    Path("kernel.il").write_text(operation.text)
    first, second, output = operation.names

    def run(a, b, holder):
        np.save("a.npy", a)
        np.save("b.npy", b)
        if holder is not None:
            np.save("start.npy", holder)
        start = "" if holder is None else "start.npy"
        words = f"run kernel.il {first}=a.npy {second}=b.npy {output}={start}:out.npy -d reference"
        result = subprocess.run([SDK / "bin/ilium", *words.split()], capture_output=True, text=True)
        assert result.returncode == 0 or result.stderr.startswith("ilium: error: "), result.stderr
        assert "internal error" not in result.stderr
        return np.load("out.npy") if result.returncode == 0 else None

    check(operation, run, np.random.default_rng([*name.encode(), 1]), 30)
