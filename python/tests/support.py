"""Runs scripts as a user would, and watches their processes."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(sys.executable).parent
MPIEXEC = shutil.which("mpiexec", path=PROGRAMS) or os.environ.get("MPIEXEC", "mpiexec")
RIVNO = (sys.executable, "-m", "rivno")
PATIENCE_SECONDS = 90

# Scripts start with this.
PRELUDE = """\
import os, pathlib, signal, sys, time
import rivno
def wait_for(*names):
    while not all(map(os.path.exists, names)):
        time.sleep(0.01)
def touch(name):
    pathlib.Path(name).touch()
"""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def is_alive(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@dataclass
class Scripts:
    folder: Path

    def command(self, source: str, ranks: int = 0) -> list[str]:
        """With 0 ranks there is no launcher."""
        (self.folder / "script.py").write_text(PRELUDE + textwrap.dedent(source))
        return [*([MPIEXEC, "-n", str(ranks)] if ranks else []), sys.executable, "script.py"]

    @contextlib.contextmanager
    def started(self, command: list[str], **variables: str) -> Iterator[subprocess.Popen[str]]:
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background jobs ignore it.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def finish(self, command: list[str], status: int = 0, **variables: str) -> tuple[str, str]:
        with self.started(command, **variables) as process:
            output, errors = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == status, output + errors
        return output, errors

    def run(self, source: str, ranks: int = 0, status: int = 0, **variables: str) -> str:
        return self.finish(self.command(source, ranks), status, **variables)[0]

    def numbers_in(self, pattern: str) -> list[int]:
        """Of the files with names such as `worker-123`."""
        return sorted(int(path.name.split("-")[1]) for path in self.folder.glob(pattern))
