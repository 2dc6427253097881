"""rivno.Runtime, in scripts that run on every rank."""

import pytest

from support import Scripts

START = """
    import numpy as np
    from mpi4py import MPI
    world = MPI.COMM_WORLD
    runtime = rivno.Runtime(world)
    def error_of(call, *args, **keywords):
        try:
            call(*args, **keywords)
        except Exception as error:
            return error
    """


@pytest.mark.parametrize("ranks", [0, 3])
def test_run_and_reduce(scripts: Scripts, ranks: int) -> None:
    source = """
    class Squares:
        thread_safe = True
        def compute(self, piece):
            return int((np.arange(piece.start, piece.stop, piece.step) ** 2).sum())
        def merge(self, left, right): return left + right
    for whole in (range(100_000), range(50, -50, -7), range(0)):
        assert runtime.run(Squares(), whole) == sum(i * i for i in whole)

    class Sort:
        def split(self, words):
            return (words[: len(words) // 2], words[len(words) // 2 :]) if len(words) > 1 else None
        def compute(self, words): return sorted(words)
        def merge(self, left, right): return sorted(left + right)
    words = [str(i * 7919 % 1000) for i in range(1000)]
    assert runtime.run(Sort(), words) == sorted(words)

    class Fibonacci:
        commutative = True
        def split(self, n): return (n - 1, n - 2) if n > 1 else None
        def compute(self, n): return n
        def merge(self, left, right): return left + right
    assert runtime.run(Fibonacci(), 18) == 2584

    assert runtime.reduce(range(500), ">", str) == ">" + "".join(map(str, range(500)))
    assert runtime.reduce(range(0), 7, abs) == 7
    def where(i):
        time.sleep(0.01)
        return {world.rank}
    assert runtime.reduce(range(60), set(), where, set.union) == set(range(world.size))
    """
    scripts.run(START + source, ranks)


def test_for_each_changes_each_rank_s_arrays_in_place(scripts: Scripts) -> None:
    source = """
    count = [200, 0, 5][world.rank]
    given = np.arange(count, dtype=float) + 1000 * world.rank
    given.flags.writeable = False
    state, visitor = np.ones((count, 3), order="F"), np.zeros(count)
    def react(given, state, visitor):
        time.sleep(0.005 * len(given))
        state += given[:, None]
        visitor[:] = world.rank
    runtime.for_each((given, state, visitor), react)
    assert np.array_equal(state, np.ones((count, 3)) + given[:, None])
    assert world.rank > 0 or len(set(visitor)) > 1
    assert "in place" in str(error_of(runtime.for_each, visitor, lambda rows: rows * 2))
    assert isinstance(error_of(runtime.for_each, (given, np.ones(count + 1)), max), rivno.Error)
    """
    scripts.run(START + source, ranks=3)


def test_failures_reach_every_rank_and_groups_work_apart(scripts: Scripts) -> None:
    source = """
    error = error_of(runtime.reduce, range(100), 0, lambda i: 1 // (i - 70))
    assert isinstance(error, rivno.Error) and "ZeroDivisionError" in str(error)
    assert sum(world.allgather(isinstance(error.__cause__, ZeroDivisionError))) == 1

    factor = world.rank
    assert "different data" in str(error_of(runtime.reduce, range(9), 0, lambda i: i * factor))
    assert runtime.reduce(range(9), 0, lambda i: i + 0 * factor, fingerprint="same") == 36

    import settings
    assert runtime.reduce(range(9), 0, settings.scaled) == 36
    settings.factor = 1 + world.rank
    for item in (settings.scaled, lambda i: i * settings.factor):
        assert "different data" in str(error_of(runtime.reduce, range(9), 0, item))

    with rivno.Runtime(world.Split(world.rank)) as alone:
        assert (alone.ranks, alone.reduce(range(9), 0, lambda i: i * factor)) == (1, 36 * factor)
    assert "closed" in str(error_of(alone.reduce, range(9), 0, abs))
    MPI.Finalize()
    """
    (scripts.folder / "settings.py").write_text("factor = 1\ndef scaled(i): return i * factor")
    scripts.run(START + source, ranks=2)
