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


def best_rate(probe: Callable[[], float]) -> float:
    """`probe` returns the work that it did."""
    work = probe()
    return work / min(seconds_each(lambda _: probe()) for _ in range(7))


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
    peaks = {unit: best_rate(probes[unit]) for unit in ARITHMETIC}
    return {"bytes": max(best_rate(read), best_rate(read_and_write)), **peaks}


def cuda_peaks(settings: Settings) -> dict[str, float]:
    cuda = open_cuda(settings.ordinal)
    size, steps, launches = 1 << 30, 1024, 8
    memory = cuda.allocate(size)
    cuda.api("cuMemsetD8Async", memory, 0, size, cuda.stream)

    def rate(unit: str, threads: int, work: int) -> float:
        function = cuda.load(settings, "peaks", f"peak_{unit}")
        values: list[Array] = [np.array(memory, np.uint64), np.array(steps, np.int32)]
        launch = cuda.launcher(function, (threads, 1), (256, 1), values)

        def probe() -> float:
            for _ in range(launches):
                launch()
            cuda.wait()
            return work * launches

        return best_rate(probe)

    peaks = {"bytes": rate("bytes", size // 64, size)}
    return peaks | {unit: rate(unit, 1 << 22, 32 * steps << 22) for unit in ARITHMETIC}


def measure_peaks(settings: Settings) -> dict[str, float]:
    """Each in its unit of work a second."""
    if settings.family == "cuda":
        return cuda_peaks(settings)
    if not settings.on_gpu:
        return cpu_peaks(settings)
    raise AbsentError(f"there are no probes for {settings.family}")
