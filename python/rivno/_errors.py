"""The exceptions that Rivno itself raises."""

from concurrent.futures.process import BrokenProcessPool


class Error(RuntimeError):
    """A run failed, or an option is bad."""

    __module__ = "rivno"


class StoppedError(Error):
    """The run reached the time limit."""

    __module__ = "rivno"


class CheckpointError(Error):
    """The run does not match its checkpoint, or cannot be saved in one."""

    __module__ = "rivno"


class WorkerLostError(Error, BrokenProcessPool):
    """A worker's process ended during this call. The pool replaces it, and goes on."""

    __module__ = "rivno"


class ItemTimeoutError(WorkerLostError, TimeoutError):
    """This call ran for longer than `item_timeout`, so its process was killed."""

    __module__ = "rivno"


class InitializerError(Error, BrokenProcessPool):
    """The pool's initializer raised an exception, so the pool cannot be used."""

    __module__ = "rivno"
