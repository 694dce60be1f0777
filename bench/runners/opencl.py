"""The OpenCL C twins, on whichever platform the loader offers."""

import ctypes
import functools
import re
from pathlib import Path
from typing import Any

import numpy as np

from bench.problem import FOLDER, Array, Problem, allocate
from bench.runners.base import (
    GPU_GROUP_SHAPES,
    AbsentError,
    Api,
    Call,
    Runner,
    RunnerError,
    open_library,
    shape_names,
)
from bench.settings import Settings

TYPE_GPU, TYPE_ALL = 4, 0xFFFFFFFF
PLATFORM_VERSION, DEVICE_TYPE, SINGLE_FP_CONFIG, DEVICE_NAME = 0x901, 0x1000, 0x101B, 0x102B
BUILD_LOG, KERNEL_WORK_GROUP_SIZE = 0x1183, 0x11B0
CORRECTLY_ROUNDED_DIVIDE_SQRT, READ_WRITE, USE_HOST_PTR = 1 << 7, 1, 8
CPU_GROUP_SHAPES = [(256, 1), (16, 16), (32, 4)]


class OpenCl:
    """A context and a queue on the Nth device, counting GPUs first as Ilium does."""

    def __init__(self, fallback_loader: Path, ordinal: int) -> None:
        self.api = Api(open_library("libOpenCL.so.1", fallback_loader))
        found = list(dict.fromkeys(self.find_devices(TYPE_GPU) + self.find_devices(TYPE_ALL)))
        if ordinal >= len(found):
            raise AbsentError("the OpenCL loader offers no such device")
        platform, self.device = found[ordinal]
        self.is_gpu = bool(self.number(DEVICE_TYPE) & TYPE_GPU)
        name = self.text("clGetDeviceInfo", self.device, DEVICE_NAME)
        version = self.text("clGetPlatformInfo", platform, PLATFORM_VERSION)
        self.description = f"{name}, {' '.join(version.split()[:4])}"
        devices = ctypes.c_void_p(self.device)
        self.context = self.create("clCreateContext", None, 1, devices, None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, self.device, 0)

    def handles(self, function: str, *arguments: int) -> list[int]:
        found, count = np.zeros(16, np.uintp), ctypes.c_uint()
        try:
            self.api(function, *arguments, len(found), found, count)
        except RunnerError:
            return []
        return [int(handle) for handle in found[: count.value]]

    def find_devices(self, kind: int) -> list[tuple[int, int]]:
        return [
            (platform, device)
            for platform in self.handles("clGetPlatformIDs")
            for device in self.handles("clGetDeviceIDs", platform, kind)
        ]

    def number(self, query: int) -> int:
        value = ctypes.c_uint64()
        self.api("clGetDeviceInfo", self.device, query, 8, value, None)
        return value.value

    def text(self, function: str, *arguments: int) -> str:
        value = ctypes.create_string_buffer(1 << 18)
        self.api(function, *arguments, len(value), value, None)
        return value.value.decode(errors="replace")

    def create(self, function: str, *arguments: Any) -> int:
        status = ctypes.c_int()
        call = Call(self.api, function, *arguments, status)
        call.function.restype = ctypes.c_void_p
        handle = call.function(*call.words)
        self.api.check(function, status.value)
        return int(handle)

    def build(self, name: str, math: str) -> int:
        path = FOLDER / "twins/opencl" / f"{name}.cl"
        source = f"#pragma OPENCL FP_CONTRACT {'ON' if math == 'fast' else 'OFF'}\n"
        source += re.sub(
            r'#include "(.*)"', lambda line: (path.parent / line[1]).read_text(), path.read_text()
        )
        options = f"-w -cl-denorms-are-zero -DON_GPU={int(self.is_gpu)}"
        if math == "fast":
            options += " -cl-mad-enable"
        if self.number(SINGLE_FP_CONFIG) & CORRECTLY_ROUNDED_DIVIDE_SQRT:
            options += " -cl-fp32-correctly-rounded-divide-sqrt"
        texts = ctypes.c_char_p(source.encode())
        program = self.create("clCreateProgramWithSource", self.context, 1, texts, None)
        try:
            self.api("clBuildProgram", program, 0, None, options.encode(), None, None)
        except RunnerError:
            log = self.text("clGetProgramBuildInfo", program, self.device, BUILD_LOG)
            raise RunnerError(f"{path.name}: {log}") from None
        return self.create("clCreateKernel", program, name.encode())


@functools.cache
def open_platform(fallback_loader: Path, ordinal: int) -> OpenCl:
    return OpenCl(fallback_loader, ordinal)


def open_opencl(settings: Settings) -> OpenCl:
    if settings.uses_pocl and not (settings.pocl / "lib/libpocl.so").exists():
        raise AbsentError(f"no PoCL in {settings.pocl}")
    return open_platform(settings.pocl / "lib/libOpenCL.so.1", settings.ordinal)


class OpenClRunner(Runner):
    def __init__(self, settings: Settings, problem: Problem) -> None:
        self.problem, self.cl = problem, open_opencl(settings)
        cl = self.cl
        self.kernel = cl.build(problem.kernel, settings.math)
        outputs = {name: allocate(a.shape, a.dtype) for name, a in problem.outputs.items()}
        self.host = {**problem.inputs, **outputs}
        self.buffers = {name: self.create_buffer(array) for name, array in self.host.items()}
        handles = [np.array(buffer, np.uintp) for buffer in self.buffers.values()]
        for index, value in enumerate([*handles, *problem.scalars]):
            cl.api("clSetKernelArg", self.kernel, index, value.nbytes, value)

        most = ctypes.c_size_t()
        query = (self.kernel, cl.device, KERNEL_WORK_GROUP_SIZE, 8, most, None)
        cl.api("clGetKernelWorkGroupInfo", *query)
        shapes = problem.group_shapes(GPU_GROUP_SHAPES if cl.is_gpu else CPU_GROUP_SHAPES)
        self.shapes = shape_names([(x, y) for x, y in shapes if x * y <= most.value])
        self.variants = [*([] if problem.shares_memory else ["any"]), *self.shapes]
        if not self.variants:
            raise RunnerError(f"the device allows only {most.value} work-items in a group")
        self.select(self.variants[0])
        self.wait = Call(cl.api, "clFinish", cl.queue)

    def create_buffer(self, array: Array) -> int:
        cl = self.cl
        if not cl.is_gpu:
            # The same huge pages as the other peers have.
            return cl.create("clCreateBuffer", cl.context, USE_HOST_PTR, array.nbytes, array)
        buffer = cl.create("clCreateBuffer", cl.context, READ_WRITE, array.nbytes, None)
        self.transfer("clEnqueueWriteBuffer", buffer, array)
        return buffer

    def transfer(self, function: str, buffer: int, array: Array) -> None:
        self.cl.api(function, self.cl.queue, buffer, True, 0, array.nbytes, array, 0, None, None)

    def select(self, variant: str) -> None:
        size = np.array(self.problem.threads, np.uintp)
        group = np.array(self.shapes[variant], np.uintp) if variant in self.shapes else None
        arguments = (self.cl.queue, self.kernel, 2, None, size, group, 0, None, None)
        self.launch = Call(self.cl.api, "clEnqueueNDRangeKernel", *arguments)

    def write(self, name: str, values: Array) -> None:
        self.host[name][...] = values
        self.transfer("clEnqueueWriteBuffer", self.buffers[name], self.host[name])

    def read(self, name: str) -> Array:
        self.transfer("clEnqueueReadBuffer", self.buffers[name], self.host[name])
        return self.host[name]
