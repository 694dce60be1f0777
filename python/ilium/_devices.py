"""Opens each device once, and gives each thread launchers of its own so that threads overlap."""

import functools
import threading

from ilium import _core

MAX_LAUNCHERS = 64
"""For a thread. Only a program that keeps making CUDA streams gets near it."""


class _Local(threading.local):
    def __init__(self) -> None:
        self.launchers: dict[tuple[str | None, int], _core.Launcher] = {}


_local = _Local()
_opened: dict[str, _core.Device] = {}


def devices() -> dict[str, str]:
    """The name and description of each device that works on this machine."""
    return _core.devices()


@functools.cache
def open_device(name: str | None) -> _core.Device:
    device = _core.open_device(_core.default_device() if name is None else name)
    return _opened.setdefault(device.name, device)  # `cuda` and `cuda:0` are one device.


def launcher_for(device: str | None, stream: int) -> _core.Launcher:
    launchers = _local.launchers
    launcher = launchers.get((device, stream))
    if launcher is None:
        if len(launchers) == MAX_LAUNCHERS:
            del launchers[next(iter(launchers))]
        launcher = launchers[device, stream] = _core.Launcher(open_device(device), stream)
    return launcher
