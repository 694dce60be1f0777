"""What DLPack leaves to each array library: making arrays, and naming its current stream."""

import sys
from typing import Any

import numpy as np

Shape = tuple[int, ...]

LEGACY_STREAM = 1
"""CUDA's handle for the default stream, which libraries report as 0."""

ALIGNMENT = 16


class Library:
    """Any producer of DLPack. Its results are NumPy arrays."""

    def current_stream(self, gpu: int) -> int | None:
        """The stream in which it works on its arrays and reuses their memory, if that is known."""
        return None

    def readable(self, array: Any, gpu: int | None) -> Any:
        """The array, or a copy if its layout is one that no resource can have."""
        return np.ascontiguousarray(np.from_dlpack(array)) if gpu is None else array

    def allocate(self, like: Any, shape: Shape, zeroed: bool, gpu: int | None) -> Any:
        if gpu is not None:
            raise TypeError(f"cannot make an output like a {type(like).__name__}; pass one in")
        return NUMPY.allocate(np.from_dlpack(like), shape, zeroed, gpu)


class NumPy(Library):
    def readable(self, array: Any, gpu: int | None) -> Any:
        if array.flags.c_contiguous and array.dtype.isnative:
            return array
        return np.ascontiguousarray(array, array.dtype.newbyteorder("="))

    def allocate(self, like: Any, shape: Shape, zeroed: bool, gpu: int | None) -> Any:
        return (np.zeros if zeroed else np.empty)(shape, like.dtype)


class PyTorch(Library):
    def current_stream(self, gpu: int) -> int:
        return sys.modules["torch"].cuda.current_stream(gpu).cuda_stream or LEGACY_STREAM

    def readable(self, array: Any, gpu: int | None) -> Any:
        array = array.resolve_conj().resolve_neg().contiguous()
        return array.clone() if array.data_ptr() % ALIGNMENT else array

    def allocate(self, like: Any, shape: Shape, zeroed: bool, gpu: int | None) -> Any:
        return like.new_zeros(shape) if zeroed else like.new_empty(shape)


class CuPy(Library):
    def current_stream(self, gpu: int) -> int:
        return sys.modules["cupy"].cuda.get_current_stream(gpu).ptr or LEGACY_STREAM

    def readable(self, array: Any, gpu: int | None) -> Any:
        if array.flags.c_contiguous and array.data.ptr % ALIGNMENT == 0:
            return array
        return array.copy(order="C")

    def allocate(self, like: Any, shape: Shape, zeroed: bool, gpu: int | None) -> Any:
        cupy = sys.modules["cupy"]
        with like.device:
            return (cupy.zeros if zeroed else cupy.empty)(shape, like.dtype)


NUMPY = NumPy()
_OTHER = Library()
_BY_PACKAGE = {"numpy": NUMPY, "torch": PyTorch(), "cupy": CuPy()}
_by_type: dict[type, Library] = {}


def library_of(array: object) -> Library:
    kind = type(array)
    if kind not in _by_type:
        packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
        _by_type[kind] = next((_BY_PACKAGE[p] for p in packages if p in _BY_PACKAGE), _OTHER)
    return _by_type[kind]
