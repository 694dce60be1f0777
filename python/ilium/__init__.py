"""Runs AMD IL kernels on arrays, on the CPU or a GPU.

kernel = ilium.compile(text)
product = kernel(i0=a, i1=b)
"""

from ilium import _core
from ilium._arguments import bits
from ilium._devices import devices
from ilium._errors import Error, KernelError, KernelWarning
from ilium._kernel import Kernel, Parameter, compile

__all__ = [
    "Error",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Parameter",
    "bits",
    "compile",
    "devices",
]
__version__ = _core.VERSION

# Tracebacks and pickles name the package, so that its modules can move.
for _public in (Error, Kernel, KernelError, KernelWarning, Parameter, bits):
    _public.__module__ = __name__
