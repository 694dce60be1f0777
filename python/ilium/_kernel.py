"""A compiled kernel, and calling it."""

import functools
import warnings
from collections.abc import Iterable
from typing import Any, Literal

from ilium import _core
from ilium._arguments import Slot, as_array, as_image, export, extent, new_output
from ilium._devices import launcher_for, open_device
from ilium._errors import Error, KernelWarning

Extent = int | Iterable[int]

PICKLE_VERSION = 1

# A worker unpickles its kernel for each task, and should compile it once.
_recompile = functools.lru_cache(64)(_core.compile)


class Kernel:
    """What `compile` returns. It may be pickled, and called from several threads at once."""

    def __init__(self, text: bytes, name: str, device: str | None, program: _core.Program) -> None:
        self._text, self._name, self._device, self._program = text, name, device, program
        # `g[]` is no keyword.
        self._slots = [Slot(name.removesuffix("[]"), *rest) for name, *rest in program.slots]
        self._names = dict.fromkeys(slot.name for slot in self._slots).keys()
        self._written = [position for position, slot in enumerate(self._slots) if slot.written]
        self._is_compute = program.is_compute

    def __call__(
        self,
        *,
        device: str | None = None,
        domain: Extent | None = None,
        grid: Extent | None = None,
        group: Extent | None = None,
        **arrays: Any,
    ) -> Any:
        """Runs the kernel, and returns the array that it wrote, a tuple of them, or None.

        Arrays go by CAL's names: `i0`, `o0`, `cb0`, `uav0`, `srv0` and `g`. Those that the kernel
        writes change in place, and an `o#` that is left out is made like the first input.

        A pixel kernel runs over `domain`, which is (width, height) and by default all of its first
        output. A compute kernel runs as `grid` groups, in x, y and z, of `group` threads.
        """
        if self._is_compute:
            if domain is not None:
                raise TypeError(f"{self._name} is a compute kernel, which takes grid, not domain")
            size = None if grid is None else extent("grid", grid, 3)
        else:
            if grid is not None or group is not None:
                raise TypeError(f"{self._name} is a pixel kernel, which has a domain, not groups")
            size = None if domain is None else extent("domain", domain, 2)
        threads = None if group is None else extent("group", group, 3)

        bound = self._bind(arrays, size)
        results = [bound[position] for position in self._written]
        gpu, stream, follow = export(self._slots, bound)
        device = self._device if device is None else device
        if gpu is not None:
            home = f"cuda:{gpu}"
            if device is not None and open_device(device).name != home:
                raise ValueError(f"the arrays are on {home}, but the kernel runs on {device}")
            device = home
        launcher_for(device, stream).run(self._program, bound, size, threads, follow)
        return results[0] if len(results) == 1 else tuple(results) or None

    def _bind(self, arrays: dict[str, Any], domain: tuple[int, ...] | None) -> list[Any]:
        """An array, or None, for each slot."""
        if not arrays.keys() <= self._names:
            unknown = min(arrays.keys() - self._names)
            known = ", ".join(self._names) or "no arrays"
            raise TypeError(f"{self._name} has no {unknown!r}; it takes {known}")
        bound = []
        first_input = None
        for slot in self._slots:
            array = arrays.get(slot.name)
            if array is not None:
                array = as_array(slot, array, self._program)
                if first_input is None and slot.name[0] == "i":
                    first_input = as_image(slot, array)
            elif slot.written and slot.name[0] == "o":
                array = new_output(slot, first_input, domain)
            elif slot.read or slot.written:
                raise TypeError(f"{self._name} needs an array as {slot.name}")
            bound.append(array)
        return bound

    def __repr__(self) -> str:
        return f"<ilium.Kernel {self._name}({', '.join(self._names)})>"

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self._text, self._name, self._device, self._program.is_fast

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != PICKLE_VERSION:
            raise Error(f"the kernel was pickled in format {state[0]}, by a newer Ilium")
        _, text, name, device, fast = state
        Kernel.__init__(self, text, name, device, _recompile(text, name, fast))


def compile(
    text: str | bytes,
    *,
    name: str = "kernel.il",
    device: str | None = None,
    math: Literal["exact", "fast"] | None = None,
) -> Kernel:
    """Checks IL text, raising KernelError if it has errors. Code is generated at the first call.

    `name` stands for the file in messages. `device` is the default for calls, and `math` takes the
    place of ILIUM_MATH.
    """
    if not isinstance(text, str | bytes):
        raise TypeError(f"compile takes the kernel's text, not a {type(text).__name__}")
    if math not in (None, "exact", "fast"):
        raise ValueError(f"math is 'exact' or 'fast', not {math!r}")
    source = text.encode() if isinstance(text, str) else text
    program = _core.compile(source, name, None if math is None else math == "fast")
    for warning in program.warnings:
        warnings.warn(warning.rstrip(), KernelWarning, stacklevel=2)
    return Kernel(source, name, device, program)
