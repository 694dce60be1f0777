"""Turns what a caller passes into arrays and sizes that the extension takes."""

import operator
import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ilium import _core
from ilium._libraries import LEGACY_STREAM, NO_SYNCHRONISATION, NUMPY, library_of


class Slot(NamedTuple):
    name: str
    read: bool
    written: bool
    filled: bool
    """Every thread writes all of its element."""
    is_row: bool
    """The kernel finds its elements by x alone."""


def extent(name: str, value: int | Iterable[int], axes: int) -> tuple[int, ...]:
    """Fills in the missing axes, up to three."""
    expected = f"{name} takes 1 to {axes} whole numbers from 0 to 2**32 - 1, not {value!r}"
    try:
        sizes = tuple(map(operator.index, value if isinstance(value, Iterable) else [value]))
    except TypeError:
        raise TypeError(expected) from None
    if not 1 <= len(sizes) <= axes or not all(0 <= size < 2**32 for size in sizes):
        raise ValueError(expected)
    return (*sizes, 1, 1)[:3]


def _constant_bytes(name: str, value: Any, program: _core.Program) -> Iterator[bytes]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _constant_bytes(name, item, program)
    elif isinstance(value, np.generic) and value.dtype.kind in "fiu":
        wide = program.uses_doubles if value.dtype.kind == "f" else program.uses_int64
        if value.itemsize != 4 and not (value.itemsize == 8 and wide):
            raise TypeError(
                f"{name} holds a {value.dtype}, for which the kernel has no instruction; "
                "make it a float, a numpy.int32 or a numpy.uint32"
            )
        yield value.tobytes()
    elif isinstance(value, int | float):
        yield struct.pack("f", value)
    else:
        raise TypeError(f"{name} takes numbers or an array, not {type(value).__name__}")


def as_array(slot: Slot, value: Any, program: _core.Program) -> Any:
    """Copies only what the kernel does not write, and only if it must."""
    if type(value) is np.ndarray:
        return value if slot.written else NUMPY.readable(value, None)
    if hasattr(value, "__dlpack__"):
        library = library_of(value)
        return value if slot.written else library.readable(value, library.gpu_of(value, slot.name))
    if slot.written:
        raise TypeError(f"the kernel writes {slot.name}, so it must be an array")
    if slot.name.startswith("cb"):
        data = b"".join(_constant_bytes(slot.name, value, program))
        return np.frombuffer(bytearray(data + bytes(-len(data) % 16)), np.uint32)
    if isinstance(value, list | tuple):
        return np.array(value, np.float32)
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return NUMPY.readable(np.asarray(value), None)
    raise TypeError(f"{slot.name} must be an array or a list, not {type(value).__name__}")


def as_image(slot: Slot, array: Any) -> Any:
    """A row of elements with several channels, which would otherwise pass for a table."""
    has_channels = slot.is_row and len(array.shape) == 2 and array.shape[1] in (1, 2, 4)
    return array[None] if has_channels else array


def new_output(slot: Slot, like: Any, domain: tuple[int, ...] | None) -> Any:
    """An array of the domain's size with the elements of `like`, which is the first input."""
    if like is None:
        if domain is None:
            raise TypeError(
                f"there is no input to take the size of {slot.name} from; "
                f"give domain=(width, height), or an array as {slot.name}"
            )
        like = np.empty((0, 0, 4), np.float32)
    shape = tuple(like.shape) if domain is None else (domain[1], domain[0], *like.shape[2:])
    library = library_of(like)
    return library.allocate(like, shape, not slot.filled, library.gpu_of(like, slot.name))


def export(slots: list[Slot], arrays: list[Any]) -> tuple[int | None, int, bool]:
    """Replaces foreign arrays by DLPack capsules that are ready in one stream.

    Returns the GPU of the first array that is on one, that stream, and whether every GPU array's
    library works in it. If so, the launch is one more of that library's operations.
    """
    first_gpu, leader, stream, follow = None, None, 0, False
    for position, array in enumerate(arrays):
        if array is None or isinstance(array, np.ndarray):
            continue
        library = library_of(array)
        gpu = library.gpu_of(array, slots[position].name)
        ready_in = None
        if gpu is not None:
            if leader is None:
                current = library.current_stream(gpu)
                first_gpu, leader = gpu, library
                stream, follow = current or LEGACY_STREAM, current is not None
            follow = follow and library is leader
            ready_in = NO_SYNCHRONISATION if follow else stream
        arrays[position] = library.capsule(array, ready_in)
    return first_gpu, stream, follow
