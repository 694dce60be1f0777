"""What DLPack leaves to each array library: making arrays, and naming its current stream."""

import sys
from typing import Any

import numpy as np

from ilium import _core

Shape = list[int]

LEGACY_STREAM = 1
"""CUDA's handle for the default stream, which libraries report as 0."""

NO_SYNCHRONISATION = -1

# DLPack's device types.
ON_HOST = (1, 3)
ON_CUDA = (2, 13)

ALIGNMENT = 16

IMMUTABLE_PACKAGES = ("jax", "jaxlib", "tensorflow", "pyarrow")
"""Before DLPack 1.0 an export could not say that it is read-only."""


def _packages_of(kind: type) -> list[str]:
    return [base.__module__.partition(".")[0] for base in kind.__mro__]


def _is_immutable(array: Any) -> bool:
    if any(package in IMMUTABLE_PACKAGES for package in _packages_of(type(array))):
        return True
    if not hasattr(array, "__setitem__"):
        return False
    try:
        array[:0] = 0
    except IndexError:  # It has no axes.
        return False
    except (TypeError, ValueError, NotImplementedError):
        return True
    return False


class Library:
    """Any producer of DLPack. Its results are NumPy arrays."""

    def gpu_of(self, array: Any, name: str) -> int | None:
        """The CUDA ordinal of the GPU that holds the array, or None for the host."""
        kind, ordinal = array.__dlpack_device__()
        if kind not in ON_HOST and kind not in ON_CUDA:
            raise ValueError(f"{name} is on a device of DLPack type {kind:d}; move it to the host")
        return ordinal if kind in ON_CUDA else None

    def capsule(self, array: Any, stream: int | None) -> object:
        """The array as DLPack, ready for work in that stream."""
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # The producer predates versions.
            return array.__dlpack__(stream=stream)

    def current_stream(self, gpu: int) -> int | None:
        """The stream in which it works on its arrays and reuses their memory, if that is known."""
        return None

    def readable(self, array: Any, gpu: int | None) -> Any:
        """The array, or a copy if its layout is one that no resource can have."""
        return NUMPY.readable(np.from_dlpack(array), None) if gpu is None else array

    def writable(self, array: Any, name: str) -> Any:
        """The array, if its owner would see what is written to its export."""
        if _is_immutable(array):
            kind = type(array).__name__
            raise ValueError(f"the kernel writes {name}, but a {kind} is immutable; leave it out")
        if not _core.show_same_memory(self.capsule(array, None), self.capsule(array, None)):
            raise ValueError(
                f"the kernel writes {name}, but DLPack gives only a copy of it; pass a NumPy array"
            )
        return array

    def allocate(self, like: Any, shape: Shape, dtype: str, zeroed: bool, gpu: int | None) -> Any:
        if gpu is not None:
            raise TypeError(f"cannot make an output like a {type(like).__name__}; pass one in")
        return NUMPY.allocate(like, shape, dtype, zeroed, gpu)


class KnownLibrary(Library):
    """One whose arrays are mutable, and which exports their own memory."""

    def writable(self, array: Any, name: str) -> Any:
        return array


class NumPy(KnownLibrary):
    def gpu_of(self, array: Any, name: str) -> None:
        return None

    def readable(self, array: Any, gpu: int | None) -> Any:
        if array.flags.c_contiguous and array.dtype.isnative:
            return array
        return np.array(array, array.dtype.newbyteorder("="), order="C")

    def allocate(self, like: Any, shape: Shape, dtype: str, zeroed: bool, gpu: int | None) -> Any:
        return (np.zeros if zeroed else np.empty)(shape, dtype)


class PyTorch(KnownLibrary):
    """Its DLPack methods are written in Python, and cost more than a small launch."""

    def gpu_of(self, array: Any, name: str) -> int | None:
        return array.get_device() if array.is_cuda else super().gpu_of(array, name)

    def capsule(self, array: Any, stream: int | None) -> object:
        if stream != NO_SYNCHRONISATION or array.requires_grad or array.is_conj():
            return super().capsule(array, stream)
        return sys.modules["torch.utils.dlpack"].to_dlpack(array)

    def current_stream(self, gpu: int) -> int:
        return sys.modules["torch"].cuda.current_stream(gpu).cuda_stream or LEGACY_STREAM

    def readable(self, array: Any, gpu: int | None) -> Any:
        if array.is_conj() or array.is_neg() or not array.is_contiguous():
            array = array.resolve_conj().resolve_neg().contiguous()
        return array.clone() if array.data_ptr() % ALIGNMENT else array

    def writable(self, array: Any, name: str) -> Any:
        if array.is_neg():
            raise ValueError(f"the kernel writes {name}, which is a negated view; resolve it first")
        return array

    def allocate(self, like: Any, shape: Shape, dtype: str, zeroed: bool, gpu: int | None) -> Any:
        make = like.new_zeros if zeroed else like.new_empty
        return make(shape, dtype=getattr(sys.modules["torch"], dtype))


class CuPy(KnownLibrary):
    def current_stream(self, gpu: int) -> int:
        return sys.modules["cupy"].cuda.get_current_stream(gpu).ptr or LEGACY_STREAM

    def readable(self, array: Any, gpu: int | None) -> Any:
        if array.flags.c_contiguous and array.data.ptr % ALIGNMENT == 0:
            return array
        return array.copy(order="C")

    def allocate(self, like: Any, shape: Shape, dtype: str, zeroed: bool, gpu: int | None) -> Any:
        cupy = sys.modules["cupy"]
        with like.device:
            return (cupy.zeros if zeroed else cupy.empty)(shape, dtype)


NUMPY = NumPy()
_OTHER = Library()
_BY_PACKAGE = {"numpy": NUMPY, "torch": PyTorch(), "cupy": CuPy()}
_by_type: dict[type, Library] = {}


def library_of(array: object) -> Library:
    kind = type(array)
    if kind not in _by_type:
        packages = _packages_of(kind)
        _by_type[kind] = next((_BY_PACKAGE[p] for p in packages if p in _BY_PACKAGE), _OTHER)
    return _by_type[kind]
