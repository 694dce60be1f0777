"""Every kernel against its twins, with the data already on the device."""

import statistics
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from bench.experiments.contest import contest
from bench.experiments.peaks import UNITS, measure_peaks
from bench.isolation import isolated
from bench.results import Comparison, Row
from bench.runners import peers_for
from bench.settings import Settings
from bench.workloads import WORKLOADS

LEAST_RATIO = {"pocl": 1.0, "ispc": 0.8, "nvcc": 0.85, "streaming": 0.95, "openmp": 1.0}
LEAST_FOR_MULTIPLY = LEAST_RATIO | {"nvcc": 0.98, "opencl": 0.95}
LEAST_MEAN = {"ispc": 1.0, "nvcc": 0.95, "opencl": 0.9}
LEAST_COMPUTE_BOUND_MEAN = {"pocl": 2.0}


def share_of_peak(work: Mapping[str, float], seconds: float, peaks: Mapping[str, float]) -> str:
    """The rate in whichever unit comes closest to its peak."""
    unit = max(work, key=lambda unit: work[unit] / peaks.get(unit, 1))
    rate = work[unit] / seconds
    text = f"{rate / 1e9:,.1f} {UNITS[unit]}"
    return f"{text}, {rate / peaks[unit]:.0%}" if peaks else text


def geometric_mean(rows: list[Row], size: str, targets: Mapping[str, float]) -> Row:
    """Its spread is that of the kernels' medians."""
    mean = Row("geometric mean", size=size)
    for peer in {**LEAST_MEAN, **LEAST_COMPUTE_BOUND_MEAN}:
        if found := [row.comparisons[peer] for row in rows if peer in row.comparisons]:
            ratios = [comparison.ratio for comparison in found]
            mean.comparisons[peer] = Comparison(
                statistics.geometric_mean(ratios),
                min(ratios),
                max(ratios),
                statistics.geometric_mean(comparison.seconds for comparison in found),
                targets.get(peer),
            )
    return mean


def run(settings: Settings) -> Iterator[Row]:
    peaks: dict[str, float] = {}
    if settings.size != "tiny":
        peak_row = Row("peaks")
        with peak_row.attempt("peaks"):
            peaks = isolated(settings.environment(), partial(measure_peaks, settings))
        for unit, peak in peaks.items():
            yield Row("measured peak", size=unit, note=f"{peak / 1e9:,.1f} {UNITS[unit]}")
        if not peaks:
            yield peak_row

    rows = []
    for name in settings.kernels:
        workload = WORKLOADS[name]
        problem = workload.at(settings.scale)
        targets = LEAST_FOR_MULTIPLY if name == "multiply" else LEAST_RATIO
        for math in settings.modes if workload.floating else settings.modes[:1]:
            row = contest(
                replace(settings, math=math), problem, peers_for(settings, name), targets.get
            )
            if row.seconds:
                row.note = share_of_peak(problem.work, row.seconds, peaks)
            rows.append(row)
            yield row
        del problem  # The next one needs the memory.

    compute_bound = [row for row in rows if WORKLOADS[row.name].compute_bound]
    means = (
        geometric_mean(rows, "all", LEAST_MEAN),
        geometric_mean(compute_bound, "compute-bound", LEAST_COMPUTE_BOUND_MEAN),
    )
    yield from (mean for mean in means if mean.comparisons and len(settings.kernels) > 1)
