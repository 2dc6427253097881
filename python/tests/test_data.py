"""How functions and their data reach the workers."""

import argparse
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import rivno
from support import Scripts


def file_behind(array: Any) -> int:
    """The inode of the memory that holds an array, or 0 where that is the process's own."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, _, _, _, inode = line.split()[:5]
        begin, end = (int(edge, 16) for edge in span.split("-"))
        if begin <= array.ctypes.data < end:
            return int(inode)
    raise AssertionError


def shared_files() -> int:
    return sum("rivno-data" in os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())


@pytest.mark.parametrize("is_writeable", [False, True])
def test_workers_share_one_copy_of_an_array(pool: rivno.Executor, is_writeable: bool) -> None:
    data = np.random.default_rng().random(100_000)
    data.flags.writeable = is_writeable
    files = {file for _ in range(3) for file in pool.map(lambda _: file_behind(data), range(20))}
    files |= {pool.submit(file_behind, data).result()}
    files |= set(pool.starmap(lambda array, _: file_behind(array), [(data, i) for i in range(9)]))
    assert len(files) == 1
    assert files != {0}


def test_a_function_is_loaded_once_by_each_worker(pool: rivno.Executor, tmp_path: Path) -> None:
    def note_load() -> None:
        with (tmp_path / "loads").open("a") as file:
            print(os.getpid(), file=file)

    class Noted:
        def __reduce__(self) -> tuple[Any, ...]:
            return note_load, ()

    data = [Noted(), list(range(50_000))]
    for _ in range(5):
        assert set(pool.map(lambda _: len(data), range(100))) == {2}
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads))


@pytest.mark.parametrize("size", [10, 100_000])
def test_changed_arrays_are_never_stale(pool: rivno.Executor, size: int) -> None:
    data = np.zeros(size)
    view = data[:]
    view.flags.writeable = False
    for value in range(1, 4):
        data[7] = value
        assert set(pool.map(lambda _: data.sum(), range(9))) == {value}
        assert set(pool.map(lambda _: view.sum(), range(9))) == {value}
        assert pool.submit(np.sum, data).result() == value


def test_a_read_only_array_that_was_rewritten_is_not_stale(pool: rivno.Executor) -> None:
    data = np.zeros(100_000)
    for value in range(3):
        data.flags.writeable = True
        data[:] = value
        data.flags.writeable = False
        assert pool.submit(lambda: data[-1]).result() == value


def test_changed_globals_and_classes_are_never_stale(scripts: Scripts) -> None:
    scripts.run("""
        class Settings:
            factor = 1
        scale, table = 1, [1]
        def helper(): return scale
        def by_global(_=0): return helper()
        def by_list(_=0): return table[0]
        def by_class(_=0): return Settings.factor
        with rivno.Executor(1) as pool:
            for value in (1, 2, 1, 3):
                scale = table[0] = Settings.factor = value
                for function in (by_global, by_list, by_class):
                    assert pool.submit(function).result() == value, function
                    assert list(pool.map(function, [0])) == [value], function
            assert pool.submit(by_global).result() == 3
            def helper(): return "new"
            assert pool.submit(by_global).result() == "new"
        """)


def test_a_changed_callable_is_never_stale(pool: rivno.Executor) -> None:
    def read(held: Any, _: int) -> object:
        return held.values[0], held.options["key"], data[0], len(vars(held))

    held, data = argparse.Namespace(values=[0], options={"key": 0}), np.zeros(100_000)
    data.flags.writeable = False
    function = functools.partial(read, held)
    assert list(pool.map(function, [0])) == [(0, 0, 0, 2)]
    held.values[0] = 1
    assert list(pool.map(function, [0])) == [(1, 0, 0, 2)]
    held.options["key"] = 1
    assert list(pool.map(function, [0])) == [(1, 1, 0, 2)]
    held.more = None
    assert list(pool.map(function, [0])) == [(1, 1, 0, 3)]
    data.flags.writeable = True
    data[0] = 1
    assert list(pool.map(function, [0])) == [(1, 1, 1, 3)]


def test_old_data_is_let_go(pool: rivno.Executor) -> None:
    data = np.zeros(100_000)
    for value in range(60):
        data[0] = value
        files = pool.submit(lambda: (data[0], shared_files())).result()[1]
    assert shared_files() < 25
    assert files < 50


def test_a_call_cannot_change_the_arguments_of_another(pool: rivno.Executor) -> None:
    data = np.zeros(100_000)
    assert [pool.submit(np.ndarray.__iadd__, data, 1).result()[0] for _ in range(9)] == [1] * 9


def test_each_submitted_method_gets_its_own_copy_of_the_object(pool: rivno.Executor) -> None:
    values = [1, 2, 3]
    assert [pool.submit(values.pop).result() for _ in range(9)] == [3] * 9


@pytest.mark.parametrize(
    "array",
    [
        np.arange(200_000.0).reshape(400, 500),
        np.arange(200_000.0).reshape(400, 500).T,
        np.arange(400_000)[::-2],
        np.arange(100_000).astype("datetime64[s]"),
        np.ones(50_000, [("a", "i1"), ("b", ">f8")]),
        np.array([str(i) for i in range(40_000)], object),
    ],
)
def test_arrays_of_any_layout_come_back(pool: rivno.Executor, array: Any) -> None:
    results = [pool.submit(lambda: array).result(), *pool.map(lambda x: x, [array.copy()] * 3)]
    for result in results:
        assert result.dtype == array.dtype
        assert np.array_equal(result, array)
        assert result.flags.writeable
        assert result.flags.aligned


def test_the_script_s_classes_come_back_unchanged(scripts: Scripts) -> None:
    scripts.run("""
        import dataclasses, enum, functools
        unit = 1
        class Colour(enum.Enum):
            RED = 1
        @dataclasses.dataclass
        class Point:
            x: int
            colour: Colour
            def scaled(self): return self.x * unit
        @functools.cache
        def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
        with rivno.Executor(1) as pool:
            [point] = pool.map(lambda n: Point(fibonacci(n), Colour.RED), [50])
        unit = 2
        assert point == Point(12586269025, Colour.RED)
        assert point.scaled() == 2 * 12586269025
        """)


@pytest.mark.parametrize("ranks", [0, 2])
def test_what_the_initializer_sets_lasts(scripts: Scripts, ranks: int) -> None:
    source = """
        import numpy as np, threading
        model, cache, setting = None, {}, "old"
        def load(data):
            global model, lock
            model, lock = data.sum(), threading.Lock()
            cache[setting] = "filled"
        def use(_):
            with lock:
                return model, cache, setting
        with rivno.Executor(1, initializer=load, initargs=[np.ones(100_000)]) as pool:
            assert list(pool.map(use, range(9))) == [(100_000, {"old": "filled"}, "old")] * 9
            lock, setting = threading.Lock(), "new"
            assert pool.submit(use, 0).result() == (100_000, {"old": "filled"}, "new")
            assert pool.submit(os._exit, 1).exception()
            assert pool.submit(use, 0).result()[0] == 100_000
        """
    scripts.run(source, ranks)


def test_a_folder_that_is_added_to_the_path_later_is_found(scripts: Scripts) -> None:
    (scripts.folder / "later").mkdir()
    (scripts.folder / "later" / "added.py").write_text("def twice(x): return 2 * x")
    scripts.run("""
        with rivno.Executor(1) as pool:
            sys.path.append("later")
            import added
            assert pool.submit(added.twice, 4).result() == 8
        """)
