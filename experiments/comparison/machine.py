"""Finds, by short trial runs, the problem sizes and the chunk size that suit this machine."""

import math
from dataclasses import dataclass, field

from .launch import baseline, rivno
from .runner import Launcher

# Each row more makes the queens take about this many times as long.
_QUEENS_GROWTH = 6.5
_LEAST_WORK = {"mandelbrot": 128.0**2, "integrate": 1e7, "queens": _QUEENS_GROWTH**11}


def _flags(problem: str, work: float) -> tuple[float, tuple[str, ...]]:
    """The next round size that has at least that much work: its work, and its flags."""
    if problem == "mandelbrot":
        side = 64 * math.ceil(math.sqrt(work) / 64)
        return side**2, (f"--size={side}", "--iterations=5000")
    if problem == "integrate":
        exponent = math.floor(math.log10(work)) - 1
        digits = math.ceil(work / 10**exponent)
        return digits * 10**exponent, (f"--steps={digits}e{exponent}",)
    n = math.ceil(math.log(work, _QUEENS_GROWTH) - 1e-9)
    return _QUEENS_GROWTH**n, (f"--n={n}",)


@dataclass
class Machine:
    cores: int
    least_seconds: float
    launcher: Launcher
    _rates: dict[tuple[str, int], float] = field(default_factory=dict)

    def sized(self, problem: str, cores: int, share: float = 1) -> tuple[str, ...]:
        """Flags that make `problem` last a little over `share` of `least_seconds` on `cores`."""
        margin = 1 if problem == "queens" else 1.2
        work = margin * share * self.least_seconds * self._rate(problem, cores)
        return _flags(problem, max(work, _LEAST_WORK[problem]))[1]

    def best_chunks(self, problem: str) -> int:
        """The master's quickest number of chunks a rank, on a problem of a quarter the work."""
        flags = self.sized(problem, self.cores, share=0.25)

        def trial(chunks: int) -> float:
            chunked = (*flags, f"--chunks={chunks}")
            command = baseline(problem, *chunked, method="master", ranks=self.cores)
            return self.launcher(command).seconds

        return min((64, 256, 1024, 4096), key=trial)

    def _rate(self, problem: str, cores: int) -> float:
        work = _LEAST_WORK[problem] * cores
        while (problem, cores) not in self._rates:
            work, flags = _flags(problem, work)
            took = self.launcher(rivno(problem, *flags, threads=cores)).seconds
            if took >= self.least_seconds / 8:
                self._rates[problem, cores] = work / took
            work *= 2 if problem == "queens" else max(2, self.least_seconds / 4 / took)
        return self._rates[problem, cores]
