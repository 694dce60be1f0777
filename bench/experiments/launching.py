"""The costs around a kernel: launching it, and moving its data."""

import ctypes
from collections.abc import Iterator

import numpy as np

from bench.experiments.contest import contest
from bench.results import Row
from bench.runners import peers_for
from bench.runners.base import Api, Call, Runner
from bench.runners.cal import CalRunner
from bench.runners.cuda import CudaRunner
from bench.runners.host import open_native
from bench.settings import Settings
from bench.timing import Repeat
from bench.workloads import memory

LEAST_RATIO = {"pocl": 1 / 0.3, "nvcc": 1 / 1.2}


def tiny_launch(settings: Settings) -> Iterator[Row]:
    def in_c(runner: Runner) -> Repeat:
        records = np.zeros((2, 12), np.uintp)  # Two of repeat.c's struct.
        for record, call in zip(records, (runner.launch, runner.wait), strict=True):
            assert isinstance(call, Call)
            words = [ctypes.cast(call.function, ctypes.c_void_p), *call.words]
            record[: len(words)] = [word.value or 0 for word in words]
        native = Api(open_native(settings))

        def repeat(count: int) -> None:
            if isinstance(runner, CudaRunner):
                runner.cuda.make_current()
            native("repeat", records[0], records[1], count)

        return repeat

    peers = {name: make for name, make in peers_for(settings, "").items() if name != "ispc"}
    yield contest(settings, memory.multiply(16), peers, LEAST_RATIO.get, in_c)


def round_trip(settings: Settings) -> Iterator[Row]:
    if settings.family != "cuda":
        return
    problem = memory.multiply(64 if settings.size == "tiny" else 2048)

    def with_transfers(runner: Runner) -> Repeat:
        assert isinstance(runner, CalRunner | CudaRunner)
        calls, host = runner.round_trip()

        def repeat(count: int) -> None:
            for _ in range(count):
                for call in calls:
                    call()
                runner.wait()

        # Spoils the device's copies, so that the check fails unless the data really travels.
        for name, values in problem.arrays.items():
            host[name][...] = values
            runner.write(name, np.zeros_like(values))
        repeat(1)
        problem.check(host)
        return repeat

    row = contest(settings, problem, peers_for(settings, ""), lambda _: 0.85, with_transfers)
    if row.seconds:
        row.note = f"{problem.work['bytes'] / row.seconds / 1e9:.1f} GB/s"
    yield row
