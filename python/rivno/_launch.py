"""How a rank starts its workers, and what the ranks other than 0 do."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from rivno._environment import VARIABLES_OF_JOB
from rivno._native import core


def worker_command() -> tuple[list[bytes], list[bytes]]:
    """Gives the arguments and the environment. A worker never imports the script."""
    folders = [str(Path(__file__).parent.parent), *map(str, sys.path)]
    program = f"import sys; sys.path += {folders!r}; from rivno._worker import main; main()"
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    arguments = [sys.executable, *flags, "-P", "-c", program]
    environment = [
        name + b"=" + value
        for name, value in os.environb.items()
        if not name.startswith(VARIABLES_OF_JOB)
    ]
    return list(map(os.fsencode, arguments)), environment


def serve_unless_first() -> None:
    """It returns only on rank 0."""
    if core.join_cluster() == 0:
        return
    if threading.current_thread() is threading.main_thread():
        # The launcher gives Ctrl-C to every rank, and rank 0 acts on it for all.
        signal.signal(signal.SIGINT, lambda *_: None)
    core.serve(*worker_command())
    raise SystemExit(0)
