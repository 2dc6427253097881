"""Calls share nothing that would be each call's own with `ProcessPoolExecutor`."""

import functools
import itertools
import threading
import types
from collections.abc import Callable
from random import random
from typing import Any

import numpy as np
import pytest
from numpy.random import normal

import rivno

# Enough for pieces and chunks of many items.
COUNT = 600

# Each makes a value whose count is 0, and says where the count is in it.
HOLDERS: dict[str, tuple[Callable[[], Any], Callable[[Any], Any]]] = {
    "dict": (lambda: {0: 0}, lambda held: held),
    "nested": (lambda: (1, {"in": [0]}), lambda held: held[1]["in"]),
    "object": (lambda: types.SimpleNamespace(counts=[0]), lambda held: held.counts),
    "array": (lambda: np.zeros(3), lambda held: held),
    "large array": (lambda: np.zeros((200, 200), order="F"), lambda held: held[0]),
    "array of objects": (lambda: np.array([[0], None], object), lambda held: held[0]),
}


@pytest.mark.parametrize("kind", HOLDERS)
def test_each_item_gets_its_own_arguments(pool: rivno.Executor, kind: str) -> None:
    make, counts_in = HOLDERS[kind]

    def add(held: Any, amount: int) -> int:
        counts_in(held)[0] += amount
        return int(counts_in(held)[0])

    items, one, other = range(COUNT), make(), make()
    assert list(pool.map(add, itertools.repeat(one), items)) == list(items)
    assert list(pool.starmap(add, itertools.product([one, other], items))) == [*items, *items]
    assert list(pool.map(lambda row: add(*row), [[one, i] for i in items])) == list(items)
    assert set(pool.map(lambda held: add(held, 1), [one] * COUNT)) == {1}
    rows = [(one, 1), (one, 1, None)] * COUNT
    assert set(pool.starmap(lambda held, amount, *_: add(held, amount), rows)) == {1}
    for _ in range(2):
        assert list(pool.map(functools.partial(add, make()), items)) == list(items)


def test_each_item_gets_its_own_object(pool: rivno.Executor) -> None:
    class Simulation:
        def __init__(self) -> None:
            self.time = 0
            self.log = self.same_log = [0]

        def run(self, steps: int) -> tuple[int, int]:
            self.time += steps
            self.log.append(steps)
            return self.time, len(self.same_log)

        __call__ = run

    for function in (Simulation().run, Simulation().run, Simulation()):
        assert set(pool.map(function, [1] * COUNT)) == {(1, 2)}


def test_what_loads_as_unpicklable_is_copied_too(pool: rivno.Executor) -> None:
    class Lock:
        def __reduce__(self) -> tuple[Any, ...]:
            return threading.Lock, ()

    def take(lock: Any, _: int) -> bool:
        return bool(lock.acquire(blocking=False))

    assert all(pool.map(functools.partial(take, Lock()), range(COUNT)))
    assert all(pool.map(take, itertools.repeat(Lock()), range(COUNT)))
    assert all(pool.starmap(take, itertools.product([Lock(), Lock()], range(COUNT))))


def test_what_cannot_change_is_not_copied(pool: rivno.Executor) -> None:
    table, seen = tuple(range(1000)), []

    def copies(table: object, _: list[int], __: int) -> int:
        seen.append(table)
        return len(set(map(id, seen)))

    assert set(pool.map(functools.partial(copies, table, []), range(COUNT))) == {1}


@pytest.mark.parametrize("kind", HOLDERS)
def test_a_result_is_as_it_was_returned(pool: rivno.Executor, kind: str) -> None:
    make, counts_in = HOLDERS[kind]
    buffer = make()

    def fill(i: int) -> Any:
        counts_in(buffer)[0] = i
        return buffer

    assert [counts_in(held)[0] for held in pool.map(fill, range(200))] == list(range(200))
    results = pool.map(lambda i: [fill(i)], range(200))
    assert [counts_in(held)[0] for [held] in results] == list(range(200))


@pytest.mark.parametrize("draw", [random, normal])
def test_global_generators_do_not_repeat(pool: rivno.Executor, draw: Callable[[], float]) -> None:
    numbers = [pool.submit(draw).result() for _ in range(10)]
    for turn in range(3):
        numbers += pool.map(lambda _, turn=turn: draw(), range(100))
    numbers += pool.map(lambda given: given(), [draw] * 100)
    assert len(set(numbers)) == len(numbers)
