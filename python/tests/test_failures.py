"""Exceptions, crashes and timeouts."""

import os
import signal
import threading
import time
import traceback
from pathlib import Path
from typing import Any

import pytest

import rivno
from support import is_alive, wait_until


class AwkwardError(Exception):
    """Pickle cannot make it again, since its constructor does not take its `args`."""

    def __init__(self, first: int, second: object) -> None:
        super().__init__(f"{first} is awkward")
        self.second = second


class CrashesWhenPickled:
    def __reduce__(self) -> Any:
        os._exit(9)


def test_an_exception_has_its_type_and_its_traceback(pool: rivno.Executor) -> None:
    def divide(i: int) -> float:
        return 1 / (i - 700)

    results = pool.map(divide, range(10**10))
    assert [next(results) for _ in range(700)] == [1 / (i - 700) for i in range(700)]
    with pytest.raises(ZeroDivisionError) as caught:
        next(results)
    shown = "".join(traceback.format_exception(caught.value))
    assert "item 700" in shown
    assert "return 1 / (i - 700)" in shown
    assert list(pool.map(abs, [-1])) == [1]


@pytest.mark.parametrize("make_attribute", [int, threading.Lock])
def test_an_exception_that_pickle_breaks_keeps_its_type(
    pool: rivno.Executor, make_attribute: Any
) -> None:
    def fail() -> None:
        raise AwkwardError(5, make_attribute())

    with pytest.raises(AwkwardError, match=r"^5 is awkward$"):
        pool.submit(fail).result()


@pytest.mark.parametrize(
    ("act", "kind", "message"),
    [
        (lambda: os._exit(3), rivno.WorkerLostError, "item 900 .* exited with status 3"),
        (lambda: signal.raise_signal(9), rivno.WorkerLostError, "item 900 .* signal 9"),
        (lambda: CrashesWhenPickled(), rivno.WorkerLostError, "item 900 .* status 9"),
        (threading.Lock, TypeError, "cannot pickle"),
    ],
)
def test_a_failure_is_only_that_of_its_item(
    pool: rivno.Executor, act: Any, kind: type[Exception], message: str
) -> None:
    results = pool.map(lambda i: act() if i == 900 else i, list(range(2000)))
    assert [next(results) for _ in range(900)] == list(range(900))
    with pytest.raises(kind, match=message):
        next(results)
    futures = [pool.submit(act), *(pool.submit(abs, -i) for i in range(20))]
    assert isinstance(futures[0].exception(), kind)
    assert [future.result() for future in futures[1:]] == list(range(20))


def test_a_crash_is_seen_though_the_worker_has_forked(pool: rivno.Executor, tmp_path: Path) -> None:
    def fork_and_crash() -> None:
        if child := os.fork():
            (tmp_path / "child").write_text(str(child))
            os._exit(1)
        time.sleep(1000)

    assert isinstance(pool.submit(fork_and_crash).exception(), rivno.WorkerLostError)
    wait_until(lambda: not is_alive(int((tmp_path / "child").read_text())))


def test_a_worker_that_is_killed_while_idle_fails_no_call() -> None:
    with rivno.Executor(1) as pool:
        worker = pool.submit(os.getpid).result()
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not is_alive(worker))
        assert pool.submit(os.getpid).result() != worker


def test_retries_and_timeouts(tmp_path: Path) -> None:
    def flaky(name: str, failures: int) -> str:
        attempt = len(list(tmp_path.glob(f"{name}-*")))
        (tmp_path / f"{name}-{attempt}").touch()
        if attempt < failures:
            if attempt == 0:
                os._exit(1)
            if attempt == 1:
                raise ValueError
            time.sleep(1000)
        return name

    with rivno.Executor(2, retries=2, item_timeout=2) as pool:
        single = [pool.submit(flaky, "d", 2), pool.submit(flaky, "e", 3)]
        results = pool.map(flaky, "abc", [0, 2, 3])
        assert [next(results), next(results)] == ["a", "b"]
        with pytest.raises(rivno.ItemTimeoutError, match=r"item 2 .* 2 s"):
            next(results)
        assert single[0].result() == "d"
        assert isinstance(single[1].exception(), TimeoutError)
    assert [len(list(tmp_path.glob(f"{name}-*"))) for name in "abcde"] == [1, 3, 3, 3, 3]


def test_an_initializer_that_crashes_fails_each_call() -> None:
    with (
        rivno.Executor(1, initializer=os._exit, initargs=[4]) as pool,
        pytest.raises(rivno.WorkerLostError, match=r"status 4 .* initializer"),
    ):
        list(pool.map(abs, range(1000)))


def test_a_function_that_cannot_be_pickled_is_refused(pool: rivno.Executor) -> None:
    with pytest.raises(TypeError, match="Executor cannot be pickled"):
        pool.map(lambda _: pool.size, [1])
