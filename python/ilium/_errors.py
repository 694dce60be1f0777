"""What Ilium raises, beside TypeError and ValueError for a bad argument, and MemoryError."""


class Error(Exception):
    """A device is missing or failed, or cannot do what was asked."""


class KernelError(Error):
    """The IL text has errors. The message shows each with its line."""


class KernelWarning(UserWarning):
    """The IL text is valid, but probably does not mean what it says."""
