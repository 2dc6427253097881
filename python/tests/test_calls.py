"""The results of map and submit, and what may hold them up."""

import concurrent.futures
import itertools
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import rivno
from support import wait_until


def block(folder: Path, name: str) -> str:
    """It says that it has started, and ends when the test lets it."""
    (folder / f"started-{name}").touch()
    wait_until((folder / "go").exists)
    return name


@pytest.mark.parametrize("count", [0, 1, 2, 7, 1000, 200_000])
def test_map_keeps_the_order(pool: rivno.Executor, count: int) -> None:
    assert list(pool.map(str, range(count))) == list(map(str, range(count)))
    assert list(pool.map(abs, [-i for i in range(count)])) == list(range(count))


def test_map_takes_any_iterables_and_ends_with_the_shortest(pool: rivno.Executor) -> None:
    def columns() -> list[Any]:
        shared = {"a": 1}
        endless = [itertools.count(), itertools.repeat(shared)]
        return [range(900, 0, -3), (c for c in "ab" * 100), np.arange(250), *endless, (1,) * 210]

    def row(*values: object) -> object:
        return values

    assert list(pool.map(row, *columns())) == list(map(row, *columns()))
    assert list(pool.map(row, iter("abc"), itertools.count())) == [("a", 0), ("b", 1), ("c", 2)]


@pytest.mark.parametrize("odd", [2**63, -(2**63), True, 1.5, None])
def test_long_lists_of_numbers_keep_their_types(pool: rivno.Executor, odd: object) -> None:
    values = [*range(9000), odd, *map(float, range(9000))]
    assert list(pool.map(repr, values)) == list(map(repr, values))


def test_starmap_takes_rows_of_any_lengths(pool: rivno.Executor) -> None:
    assert list(pool.starmap(pow, [(2, 3), [3, 2]])) == [8, 9]
    assert list(pool.starmap(max, [(1, 2), (5, 4, 6)])) == [2, 6]
    assert list(pool.starmap(int, [(), ()])) == [0, 0]


def test_a_map_has_its_inputs_as_they_were_at_the_call(pool: rivno.Executor) -> None:
    inputs = [[i] for i in range(500)]
    results = pool.map(sum, inputs)
    for values in inputs:
        values.append(1)
    assert list(results) == list(range(500))


def test_each_item_runs_once_where_cheap_items_turn_costly(
    pool: rivno.Executor, tmp_path: Path
) -> None:
    def visit(i: int) -> int:
        if 3000 <= i < 3030:
            (tmp_path / str(i)).touch(exist_ok=False)
            time.sleep(0.02)
        return i

    assert list(pool.map(visit, list(range(6000)))) == list(range(6000))


def test_all_workers_compute_at_once(pool: rivno.Executor, tmp_path: Path) -> None:
    def meet(i: int) -> int:
        (tmp_path / str(i)).touch()
        wait_until(lambda: len(list(tmp_path.iterdir())) == 3)
        return os.getpid()

    assert pool.size == 3
    assert len(set(pool.map(meet, range(3)))) == 3


def test_a_slow_call_holds_up_no_other_work(pool: rivno.Executor, tmp_path: Path) -> None:
    slow = pool.submit(block, tmp_path, "slow")
    quick = [pool.submit(abs, -i) for i in range(200)]
    assert {f.result() for f in concurrent.futures.as_completed(quick)} == set(range(200))
    assert sum(pool.map(abs, range(1000))) == 499500
    assert not slow.done()
    (tmp_path / "go").touch()
    assert slow.result() == "slow"


def test_an_abandoned_map_holds_up_no_other_work(pool: rivno.Executor, tmp_path: Path) -> None:
    results = pool.map(block, [tmp_path], ["stuck"], timeout=0)
    wait_until((tmp_path / "started-stuck").exists)
    assert pool.submit(abs, -1).result() == 1
    with pytest.raises(TimeoutError):
        next(results)
    assert list(pool.map(abs, [-1, -2])) == [1, 2]
    (tmp_path / "go").touch()


def test_a_call_can_be_cancelled_until_it_starts(pool: rivno.Executor, tmp_path: Path) -> None:
    running = [pool.submit(block, tmp_path, str(i)) for i in range(3)]
    waiting = pool.submit(block, tmp_path, "cancelled")
    wait_until(lambda: len(list(tmp_path.iterdir())) == 3)
    assert all(future.running() and not future.cancel() for future in running)
    assert not waiting.running()
    assert waiting.cancel()
    assert concurrent.futures.wait([waiting]).done == {waiting}
    (tmp_path / "go").touch()
    assert [future.result() for future in running] == ["0", "1", "2"]
    assert not (tmp_path / "started-cancelled").exists()


def test_threads_may_share_a_pool(pool: rivno.Executor) -> None:
    def use(n: int) -> int:
        return sum(pool.map(lambda i: i * n, range(100))) + pool.submit(lambda: n).result()

    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        assert list(threads.map(use, range(40))) == [4951 * n for n in range(40)]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"retries": -1}, "retries must be"),
        ({"item_timeout": 0}, "item_timeout must be"),
        ({"initializer": 3}, "must be a callable"),
        ({"resume": True}, "needs checkpoint="),
        ({"report": True}, "report must be a file's name"),
        ({"checkpoint": "/no/such/folder/file"}, "/no/such/folder/file"),
    ],
)
def test_bad_options_are_named(keywords: dict[str, Any], message: str) -> None:
    with pytest.raises((TypeError, ValueError, rivno.Error), match=message):
        rivno.Executor(**keywords)
