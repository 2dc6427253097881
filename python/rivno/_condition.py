"""A condition variable that is quick to make, since every future has one."""

import _thread
import threading
from collections import deque
from typing import Any


class Condition(_thread.RLock):  # type: ignore[misc]
    """It borrows the methods of `threading.Condition`, whose constructor costs more than a call."""

    _waiters: deque[Any] | None = None

    def wait(self, timeout: float | None = None) -> bool:
        if self._waiters is None:
            self._waiters = deque()
        return threading.Condition.wait(self, timeout)  # type: ignore[arg-type]

    def notify_all(self) -> None:
        if self._waiters:
            threading.Condition.notify(self, len(self._waiters))  # type: ignore[arg-type]
