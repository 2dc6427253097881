"""Starts one program, and reads the JSON object that it prints."""

import json
import os
import shlex
import signal
import subprocess
from dataclasses import dataclass

Command = tuple[str, ...]


class ComparisonError(Exception):
    """A program failed, ran out of time or gave another answer than the others."""


class RefusalError(ComparisonError):
    """A program ended by itself, with a status other than 0."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    result: dict[str, float]
    run: dict[str, object]


def on_ranks(ranks: int, *command: str) -> Command:
    return ("mpirun", "-n", str(ranks), *command) if ranks > 1 else command


def rivno(problem: str, *flags: str, ranks: int = 1, threads: int = 1) -> Command:
    """A bundled program on the CPU."""
    program = (f"rivno-{problem}", *flags, f"--threads={threads}", "--backend=tbb", "--json")
    return on_ranks(ranks, *program)


def baseline(problem: str, *flags: str, method: str = "serial", ranks: int = 1) -> Command:
    return on_ranks(ranks, "bench-baseline", f"--problem={problem}", f"--method={method}", *flags)


def launch(command: Command, timeout_seconds: float) -> Sample:
    out = output_of(command, timeout_seconds)
    try:
        printed = json.loads(out)
        return Sample(printed["run"]["seconds"], printed["result"], printed["run"])
    except (ValueError, KeyError, TypeError):
        raise ComparisonError(f"{shlex.join(command)}: cannot read {out[:200]!r}") from None


def output_of(command: Command, timeout_seconds: float) -> str:
    text = shlex.join(command)
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
    except OSError as error:
        raise ComparisonError(f"{text}: {error.strerror}; is build/bin on PATH?") from None
    with process:
        try:
            out, err = process.communicate(timeout=timeout_seconds)
        except subprocess.TimeoutExpired:
            raise ComparisonError(f"{text}: no answer in {timeout_seconds:g} s") from None
        finally:
            _stop(process)
    if process.returncode != 0:
        kind = RefusalError if process.returncode > 0 else ComparisonError
        raise kind(f"{text}: status {process.returncode}: {err.strip()}")
    return out


def _stop(process: subprocess.Popen[str]) -> None:
    # Gently at first, since only a living mpirun ends its ranks.
    for how in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is not None:
            return
        os.killpg(process.pid, how)
        try:
            process.wait(timeout=3)
        except subprocess.TimeoutExpired:
            continue
