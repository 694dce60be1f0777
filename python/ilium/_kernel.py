"""A compiled kernel, and calling it."""

import functools
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np

from ilium import _core
from ilium._arguments import (
    Exporter,
    Extent,
    Sampler,
    Slot,
    bytes_of_records,
    launch_options,
    new_numpy_array,
    prepare,
)
from ilium._devices import launcher_for, open_device
from ilium._errors import Error, KernelWarning
from ilium._inspection import Check, Lines, Profile, Trace, report, request

PICKLE_VERSION = 1

# A worker unpickles its kernel for each task, and should compile it once.
_recompile = functools.lru_cache(64)(_core.compile)

_DEVICE_STATE = ("counters", "gds", "sr")
_OPTIONS = (
    *("device", "domain", "origin", "grid", "group", "sampler"),
    *("check", "trace", "trace_lines"),
)


class Parameter(NamedTuple):
    """What a kernel's instructions say about one of its arrays."""

    read: bool
    written: bool
    type: str
    """Such as "float", "double", "integer", "unknown", or "as i0" for a copy."""
    footprint: str
    """What one thread touches."""
    words: tuple[str, ...]
    """The type of each word of a constant buffer, up to the last that is read."""


class Kernel:
    """What `compile` returns. It may be pickled, and called from several threads at once."""

    def __init__(self, text: bytes, name: str, device: str | None, program: _core.Program) -> None:
        self._text, self._name, self._device, self._program = text, name, device, program
        self._signature: dict[str, Parameter] = {}
        self._slots: dict[str, Slot] = {}
        parameters = program.parameters
        self._unbound = [None] * len(parameters)
        device_state = () if program.takes_arguments else _DEVICE_STATE
        for position, (key, read, written, kind, footprint, words, constant) in enumerate(
            parameters
        ):
            key = key + "_" if key in _OPTIONS else key.removesuffix("[]")  # `g[]` is no keyword.
            if key != "sr" or program.takes_arguments:
                self._signature[key] = Parameter(read, written, kind, footprint, tuple(words))
                written = written or key in device_state
                read_type = kind if read and key not in device_state else None
                self._slots[key] = Slot(position, key, written, constant, read_type)
        bindable = [slot for slot in self._slots.values() if slot.name not in device_state]
        self._written = [slot.position for slot in bindable if slot.written]
        inputs = (slot for slot in bindable if self._signature[slot.name].read)
        self._inputs = [slot.name for slot in sorted(inputs, key=lambda slot: slot.is_constant)]
        self._by_cal_names = None
        if program.takes_arguments:
            self._inputs = list(self._slots)
            self._by_cal_names = Kernel(text, name, device, program.by_cal_names())

    @property
    def signature(self) -> Mapping[str, Parameter]:
        """The names that a call takes, and what the kernel does with each."""
        return MappingProxyType(self._signature)

    def __call__(
        self,
        *inputs: Any,
        device: str | None = None,
        domain: Extent | None = None,
        origin: Extent | None = None,
        grid: Extent | None = None,
        group: Extent | None = None,
        sampler: Sampler | None = None,
        check: Check = False,
        trace: Extent | bool | None = None,
        trace_lines: Lines | None = None,
        **arrays: Any,
    ) -> Any:
        """Runs the kernel, and returns the array that it wrote, a tuple of them, or None.

        Arrays go by CAL's names: `i0`, `o0`, `cb0`, `uav0`, `srv0` and `g`. `inputs` stand for
        those that the kernel reads, constants last. All are converted by value to the types in
        `signature`. Those that the kernel writes change in place, or are made if they are left out.

        A pixel kernel runs over `domain`, which is (width, height), from `origin`. A compute kernel
        runs as `grid` groups, in x, y and z, of `group` threads. By default they cover the data.

        An OpenCL kernel takes its own arguments, by name or in order, unless the call uses CAL's.

        With `check`, faults such as races raise CheckError. A large launch is checked on a sample
        unless it is "all". With `trace`, a thread's position or True for the first, the call
        returns a Trace of that thread, which `trace_lines` may hold to a first and a last line.
        """
        options = None
        if not (domain is origin is grid is group is sampler is None):
            options = launch_options(self._program, domain, origin, grid, group, sampler)
        if isinstance(trace, bool):
            trace = (0 if origin is None else origin) if trace else None
        if not check and trace is trace_lines is None:
            return self._run(inputs, arrays, device, options, None)

        inspection = request(check, trace, trace_lines)
        result = self._run(inputs, arrays, device, options, inspection)
        report(inspection)
        return result if trace is None else Trace(result, inspection)

    def profile(
        self,
        *inputs: Any,
        device: str | None = None,
        domain: Extent | None = None,
        origin: Extent | None = None,
        grid: Extent | None = None,
        group: Extent | None = None,
        sampler: Sampler | None = None,
        **arrays: Any,
    ) -> Profile:
        """Runs the kernel as a call does, and tells what each of its lines cost."""
        options = launch_options(self._program, domain, origin, grid, group, sampler)
        inspection = request(False, None, None, profile=True)
        return Profile(self._run(inputs, arrays, device, options, inspection), inspection)

    def _run(
        self,
        inputs: tuple[Any, ...],
        arrays: dict[str, Any],
        device: str | None,
        options: _core.Options | None,
        inspection: _core.Inspection | None,
    ) -> Any:
        if self._by_cal_names is not None:
            if any(n in self._by_cal_names._slots and n not in self._slots for n in arrays):
                return self._by_cal_names._run(inputs, arrays, device, options, inspection)
            inputs = tuple(map(bytes_of_records, inputs))
            arrays = {name: bytes_of_records(value) for name, value in arrays.items()}
        if inputs:
            self._name_inputs(inputs, arrays)
        if device is None:
            device = self._device

        values: list[Any] = self._unbound.copy()
        unusual = []
        for name, value in arrays.items():
            slot = self._slots.get(name)
            if slot is None:
                known = ", ".join(self._slots) or "no arrays"
                raise TypeError(f"{self._name} has no {name!r}; it takes {known}")
            values[slot.position] = value
            if type(value) is np.ndarray:
                if value.flags.c_contiguous and value.dtype.isnative:
                    continue
            elif value is None or (slot.is_constant and type(value) is list):
                continue
            unusual.append(slot)
        if unusual:
            self._prepare_and_run(values, sorted(unusual), device, options, inspection)
        else:
            launcher = launcher_for(device, 0)
            launcher.run(self._program, values, values, new_numpy_array, options, False, inspection)
        if len(self._written) == 1:
            return values[self._written[0]]
        return tuple(values[position] for position in self._written) or None

    def _name_inputs(self, inputs: tuple[Any, ...], arrays: dict[str, Any]) -> None:
        free = [name for name in self._inputs if name not in arrays] if arrays else self._inputs
        if len(inputs) > len(free):
            raise TypeError(
                f"{self._name} got {len(inputs)} inputs by position, but has room for "
                f"{', '.join(free) or 'none'}; give outputs by name"
            )
        arrays.update(zip(free, inputs, strict=False))

    def _prepare_and_run(
        self,
        values: list[Any],
        unusual: list[Slot],
        device: str | None,
        options: _core.Options | None,
        inspection: _core.Inspection | None,
    ) -> None:
        """For the `unusual` slots, whose values the extension cannot take as they are."""
        marks = []
        for slot in unusual:
            values[slot.position], mark = prepare(slot, values[slot.position])
            marks.append(mark)
        data = (values[slot.position] for slot in self._slots.values() if not slot.is_constant)
        exporter = Exporter(next((array for array in data if array is not None), None))
        arguments = values.copy()
        for slot, mark in zip(unusual, marks, strict=True):
            exported = exporter.export(values[slot.position], slot.name)
            arguments[slot.position] = exported if mark is None else (exported, mark)
        if exporter.gpu is not None:
            home = f"cuda:{exporter.gpu}"
            if device is not None and open_device(device).name != home:
                raise ValueError(f"the arrays are on {home}, but the kernel runs on {device}")
            device = home
        launcher = launcher_for(device, exporter.stream)
        follows = exporter.follows_stream
        launcher.run(
            self._program, arguments, values, exporter.allocate, options, follows, inspection
        )

    def __repr__(self) -> str:
        return f"<ilium.Kernel {self._name}({', '.join(self._slots)})>"

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self._text, self._name, self._device, self._program.is_fast

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != PICKLE_VERSION:
            raise Error(f"the kernel was pickled in format {state[0]}, by a newer Ilium")
        _, text, name, device, fast = state
        Kernel.__init__(self, text, name, device, _recompile(text, name, fast, None, stored=True))


def compile(
    text: str | bytes | bytearray | memoryview | os.PathLike[str],
    *,
    name: str | None = None,
    line: int | None = None,
    kernel: str | None = None,
    device: str | None = None,
    math: Literal["exact", "fast"] | None = None,
) -> Kernel:
    """Checks IL text, raising KernelError if it has errors. Code is generated at the first call.

    `text` may be a path. The kernel may stand in a Markdown fence, or in string literals of C or
    C++; `line` chooses among several. `name` stands for the file in messages. `device` is the
    default for calls, and `math` takes the place of ILIUM_MATH.

    Bytes and files may also be an image, binary IL, or an OpenCL program binary, among whose
    kernels `kernel` chooses by name.
    """
    if isinstance(text, os.PathLike):
        path = Path(text)
        text, name = path.read_bytes(), name or str(path)
    if isinstance(text, bytearray | memoryview):
        text = bytes(text)
    if not isinstance(text, str | bytes):
        raise TypeError(f"compile takes the kernel's text or a Path, not a {type(text).__name__}")
    if isinstance(text, str) and "\n" not in text and os.path.isfile(text):
        raise TypeError(f"a str is the kernel's text; for the file, pass Path({text!r})")
    name = (name or "kernel.il").encode(errors="replace").decode()  # A path may be any bytes.
    if math not in (None, "exact", "fast"):
        raise ValueError(f"math is 'exact' or 'fast', not {math!r}")
    source = text.encode() if isinstance(text, str) else text
    fast = None if math is None else math == "fast"
    program = _core.compile(source, name, fast, line, kernel=kernel or "")
    for warning in program.warnings:
        warnings.warn(warning.rstrip(), KernelWarning, stacklevel=2)
    return Kernel(program.embedded_text or source, name, device, program)
