import os
from pathlib import Path

import ilium
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]

os.environ |= {"ILIUM_DEVICES": "cpu", "ILIUM_CACHE_DIR": "off"}


@pytest.fixture(scope="session")
def kernel():
    """Compiles one of the benchmark's kernels."""

    def load(name, **options):
        text = (ROOT / f"bench/kernels/{name}.il").read_text()
        return ilium.compile(text, name=f"{name}.il", **options)

    return load


@pytest.fixture(scope="session")
def multiply(kernel):
    return kernel("multiply")


@pytest.fixture
def factors():
    return np.random.default_rng(1).uniform(1, 2, (2, 37, 53, 4)).astype(np.float32)
