"""Measures the hardware's bandwidth and arithmetic peaks."""

import ctypes
from collections.abc import Callable
from functools import partial

import numpy as np

from bench.problem import Array, allocate
from bench.runners.base import AbsentError
from bench.runners.cuda import open_cuda
from bench.runners.host import open_native
from bench.settings import Settings
from bench.timing import seconds_each

ARITHMETIC = ("float", "double", "integer")
UNITS = {"bytes": "GB/s", "float": "GFLOP/s", "double": "GFLOP/s", "integer": "Gop/s"}

Probe = Callable[[], float]  # Returns the work that it did.


def best_rates(probes: dict[str, Probe]) -> dict[str, float]:
    """The probes take turns, so that a slow spell cannot spoil every sample of one."""
    work = {name: probe() for name, probe in probes.items()}

    def rate(name: str) -> float:
        return work[name] / seconds_each(lambda _: probes[name]())

    rounds = [{name: rate(name) for name in probes} for _ in range(7)]
    return {name: max(rates[name] for rates in rounds) for name in probes}


def cpu_peaks(settings: Settings) -> dict[str, float]:
    library = open_native(settings)
    probes = {unit: getattr(library, f"peak_{unit}") for unit in UNITS}
    for probe in probes.values():
        probe.restype = ctypes.c_double
    memory = allocate((3, 1 << 29), np.uint8)
    memory.fill(0)
    thirds = [ctypes.c_void_p(third.ctypes.data) for third in memory]

    def read_and_write() -> float:
        library.multiply_streaming(*thirds, memory.shape[1] // 16, 1)
        return float(memory.nbytes)

    read = partial(probes["bytes"], thirds[0], ctypes.c_size_t(memory.nbytes))
    peaks = best_rates(probes | {"bytes": read, "streamed": read_and_write})
    streamed = peaks.pop("streamed")
    return peaks | {"bytes": max(peaks["bytes"], streamed)}


def cuda_peaks(settings: Settings) -> dict[str, float]:
    cuda = open_cuda(settings.ordinal)
    size, steps, launches = 1 << 30, 1024, 8
    memory = cuda.allocate(size)
    cuda.api("cuMemsetD8Async", memory, 0, size, cuda.stream)

    def probe_for(unit: str, threads: int, work: int) -> Probe:
        function = cuda.load(settings, "peaks", f"peak_{unit}")
        values: list[Array] = [np.array(memory, np.uint64), np.array(steps, np.int32)]
        launch = cuda.launcher(function, (threads, 1), (256, 1), values)

        def probe() -> float:
            for _ in range(launches):
                launch()
            cuda.wait()
            return work * launches

        return probe

    arithmetic = {unit: probe_for(unit, 1 << 22, 32 * steps << 22) for unit in ARITHMETIC}
    return best_rates({"bytes": probe_for("bytes", size // 64, size), **arithmetic})


def measure_peaks(settings: Settings) -> dict[str, float]:
    """Each in its unit of work a second."""
    if settings.family == "cuda":
        return cuda_peaks(settings)
    if not settings.on_gpu:
        return cpu_peaks(settings)
    raise AbsentError(f"there are no probes for {settings.family}")
