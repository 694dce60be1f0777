"""The Python package against what a Python programmer would otherwise call."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from bench.experiments.contest import measured
from bench.problem import FOLDER, Array, Problem
from bench.results import Row
from bench.runners.base import AbsentError
from bench.settings import Settings
from bench.timing import Repeat, in_turn
from bench.workloads import memory

LEAST_RATIO = {"numpy": 1.2, "torch": 0.95, "pyopencl": 1.0}

Contender = tuple[Callable[[], object], Callable[[], object], Callable[[], Array]]
"""Starts a multiplication, waits for all, and fetches the product."""


def need(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise AbsentError(str(error)) from None


def copies(problem: Problem) -> list[Array]:
    return [np.array(problem.arrays[name], order="C") for name in ("i0", "i1", "o0")]


def on_arrays(multiply: Callable[..., object], settings: Settings, problem: Problem) -> Contender:
    """With the arrays that a user would have: NumPy's own on the CPU, PyTorch's on a GPU."""
    arrays = copies(problem)
    if settings.family == "cpu":
        return partial(multiply, *arrays), lambda: None, lambda: arrays[2]
    torch = need("torch")
    torch.cuda.set_device(settings.ordinal)
    tensors = [torch.from_numpy(array).cuda() for array in arrays]
    wait = torch.cuda.current_stream().synchronize
    return partial(multiply, *tensors), wait, lambda: tensors[2].cpu().numpy()


def with_ilium(settings: Settings, problem: Problem) -> Contender:
    kernel = need("ilium").compile((FOLDER / "kernels/multiply.il").read_text())
    return on_arrays(lambda a, b, out: kernel(i0=a, i1=b, o0=out), settings, problem)


def with_numpy(settings: Settings, problem: Problem) -> Contender:
    return on_arrays(lambda a, b, out: np.multiply(a, b, out=out), settings, problem)


def with_torch(settings: Settings, problem: Problem) -> Contender:
    torch = need("torch")
    return on_arrays(lambda a, b, out: torch.mul(a, b, out=out), settings, problem)


def with_pyopencl(settings: Settings, problem: Problem) -> Contender:
    """Its data is in buffers already, so unlike Ilium's calls its calls convert no arrays."""
    cl = need("pyopencl")
    try:
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    except cl.Error as error:
        raise AbsentError(str(error)) from None
    devices = [d for d in devices if bool(d.type & cl.device_type.GPU) == settings.on_gpu]
    if settings.ordinal >= len(devices):
        raise AbsentError("the OpenCL loader offers no such device")
    context = cl.Context([devices[settings.ordinal]])
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, (FOLDER / "twins/opencl/multiply.cl").read_text()).build().multiply
    kernel.set_scalar_arg_dtypes([None, None, None, np.int32, np.int32])
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=array) for array in copies(problem)]

    def fetch() -> Array:
        product = np.empty_like(problem.arrays["i0"])
        cl.enqueue_copy(queue, product, buffers[2])
        return product

    start = partial(kernel, queue, problem.threads, None, *buffers, *problem.threads)
    return start, queue.finish, fetch


def repeater(contender: Contender, waits_each_time: bool) -> Repeat:
    start, wait, _ = contender

    def repeat(count: int) -> None:
        for _ in range(count):
            start()
            if waits_each_time:
                wait()
        wait()

    return repeat


def compare(settings: Settings, side: int, peer: str) -> Row:
    problem = memory.multiply(side)
    makers = {"numpy": with_numpy, "torch": with_torch, "pyopencl": with_pyopencl}

    def fill(row: Row) -> None:
        jobs = {}
        for name, make in (("ilium", with_ilium), (peer, makers[peer])):
            with row.attempt(name):
                contender = make(settings, problem)
                job = repeater(contender, waits_each_time=peer == "pyopencl")
                job(1)
                problem.check({"o0": contender[2]()})
                jobs[name] = job
        row.record(in_turn(jobs, settings.rounds), LEAST_RATIO.get)

    return measured(settings, problem, fill)


def peers(settings: Settings) -> list[str]:
    known = {"cpu": ["numpy", "pyopencl"], "cuda": ["torch", "pyopencl"]}.get(settings.family, [])
    return [peer for peer in known if peer in settings.peers]


def run(settings: Settings) -> Iterator[Row]:
    large = {"full": 4096, "quick": 1024, "tiny": 64}[settings.size]
    for peer in peers(settings):
        yield compare(settings, 16 if peer == "pyopencl" else large, peer)
