"""Kernels that the first release pickled from text which it alone accepted or ran."""

import pickle
from pathlib import Path

import ilium
import numpy as np
import pytest

# Each doubles its input: i0, or uav0 in place if its name starts so.
FIXTURE = Path(__file__).parent / "fixtures/kernels-v1-lenient.pickle"


@pytest.fixture(scope="module")
def kernels() -> dict[str, ilium.Kernel]:
    loaded: dict[str, ilium.Kernel] = pickle.loads(FIXTURE.read_bytes())
    assert len(loaded) == 22
    return loaded


def run(name: str, kernel: ilium.Kernel) -> list[float]:
    data = np.array([[[1, 4, 16, 64]]], np.float32)
    result = kernel(uav0=data, grid=1) if name.startswith("uav") else kernel(i0=data)
    return list(result.ravel())


def test_they_run_and_can_be_pickled_again(kernels: dict[str, ilium.Kernel]) -> None:
    for name, kernel in kernels.items():
        assert run(name, kernel) == [2, 8, 32, 128], name
        assert run(name, pickle.loads(pickle.dumps(kernel))) == [2, 8, 32, 128], name


@pytest.mark.filterwarnings("ignore::ilium.KernelWarning")
def test_their_text_is_refused_afresh(kernels: dict[str, ilium.Kernel]) -> None:
    for name, kernel in kernels.items():
        text = kernel.__getstate__()[1]
        if name == "uav and shared registers":
            with pytest.raises(TypeError, match="cb0"):
                run(name, ilium.compile(text))
        else:
            with pytest.raises(ilium.KernelError):
                ilium.compile(text)
