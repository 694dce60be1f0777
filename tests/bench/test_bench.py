"""The benchmark's own parts: its checks must reject wrong results, and its figures be right."""

import signal

import numpy as np
import pytest

from bench.isolation import isolated
from bench.problem import WrongResultError, expect_close
from bench.results import Comparison
from bench.runners.base import RunnerError
from bench.workloads import WORKLOADS


@pytest.mark.parametrize("name", WORKLOADS)
@pytest.mark.parametrize("filler", [None, 0, 1])
def test_each_check_rejects_unwritten_and_constant_outputs(name, filler):
    problem = WORKLOADS[name].at("tiny")
    outputs = {
        key: np.array(start) if filler is None else np.full_like(start, filler)
        for key, start in problem.outputs.items()
    }
    with pytest.raises(WrongResultError):
        problem.check(outputs)


@pytest.mark.parametrize("wrong", [np.nan, 0.02])
def test_one_wrong_value_is_found(wrong):
    values = np.zeros(1 << 20)
    values[-1] = wrong
    with pytest.raises(WrongResultError, match="value 1048575"):
        expect_close(values, np.zeros_like(values), 0.01)


def test_a_ratio_is_the_median_over_rounds_of_their_time_over_ours():
    comparison = Comparison.of(ours=[1, 2, 10], theirs=[4, 2, 20], target=2.5)
    assert (comparison.lowest, comparison.ratio, comparison.highest) == (1, 2, 4)
    assert comparison.falls_short


def test_a_crash_is_reported_and_survived():
    with pytest.raises(RunnerError, match="SIGKILL"):
        isolated({}, lambda: signal.raise_signal(signal.SIGKILL))
