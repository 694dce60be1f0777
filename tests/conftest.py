"""Decides whether a test skips or fails without its device, as support/absence.h does."""

import os
from collections.abc import Callable
from typing import NoReturn

import pytest


@pytest.fixture(scope="session")
def skip_or_fail(pytestconfig: pytest.Config) -> Callable[[str, str], NoReturn]:
    """Gives a function that ends a test because a device or an instruction set is not available."""

    def is_excused(need: str) -> bool:
        if "ILIUM_TEST_ABSENT" in os.environ:
            return need in os.environ["ILIUM_TEST_ABSENT"].split(",")
        chosen = " ".join([pytestconfig.option.keyword, *pytestconfig.args])
        asked_for = need in chosen or (need == "cuda" and "test_gpu" in chosen)
        return need not in ("cpu", "reference", "opencl") and not asked_for

    def end(need: str, reason: str) -> NoReturn:
        if is_excused(need):
            pytest.skip(reason)
        pytest.fail(reason)

    return end
