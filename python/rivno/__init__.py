"""Rivno balances irregular computations across the cores of a machine or a cluster."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rivno._errors import (
        CheckpointError,
        Error,
        InitializerError,
        ItemTimeoutError,
        StoppedError,
        WorkerLostError,
    )
    from rivno._executor import Executor
    from rivno._runtime import Runtime, Task

__all__ = [
    "CheckpointError",
    "Error",
    "Executor",
    "InitializerError",
    "ItemTimeoutError",
    "Runtime",
    "StoppedError",
    "Task",
    "WorkerLostError",
]

if not TYPE_CHECKING:
    # Workers import this package too. They start sooner without MPI's library.
    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("rivno._build").VERSION
        if name not in __all__:
            raise AttributeError(f"module 'rivno' has no attribute {name!r}")
        home = {"Executor": "_executor", "Runtime": "_runtime", "Task": "_runtime"}
        return getattr(import_module(f"rivno.{home.get(name, '_errors')}"), name)

    def __dir__() -> list[str]:
        return __all__
