"""CPython's own tests of executors, from its package `test`, with rivno.Executor in them."""

import functools
import importlib
import multiprocessing
import pkgutil
import unittest
from typing import Any

import pytest

import rivno

# Debian has it in libpython3.11-testsuite, which scripts/test-python installs.
suite = pytest.importorskip("test.test_concurrent_futures")

_USES_INTERNALS = "it reads private members of ProcessPoolExecutor"
_OWN_ERROR = "only that call fails, with the exception that unpickling raised"
DO_NOT_APPLY = {
    "test_killed_child": "a killed worker fails only its own call, and the pool goes on",
    "test_saturation": _USES_INTERNALS,
    "test_idle_process_reuse_one": _USES_INTERNALS,
    "test_idle_process_reuse_multiple": _USES_INTERNALS,
    "test_processes_terminate": _USES_INTERNALS,
    "test_context_manager_shutdown": _USES_INTERNALS,
    "test_del_shutdown": _USES_INTERNALS,
    "test_shutdown_no_wait": _USES_INTERNALS,
    "test_shutdown_deadlock_pickle": _USES_INTERNALS,
    "test_max_tasks_per_child": "there is no max_tasks_per_child",
    "test_max_tasks_per_child_defaults_to_spawn_context": "there is no max_tasks_per_child",
    "test_max_tasks_early_shutdown": "there is no max_tasks_per_child",
    "test_ressources_gced_in_workers": "workers lack the key of multiprocessing's managers",
    "test_exit_at_task_unpickle": _OWN_ERROR,
    "test_error_at_task_unpickle": _OWN_ERROR,
    "test_error_during_result_unpickle_in_result_handler": _OWN_ERROR,
    "test_exit_during_result_unpickle_in_result_handler": _OWN_ERROR,
}


class RivnoExecutor(rivno.Executor):
    def __init__(self, *args: Any, mp_context: object = None, **keywords: Any) -> None:
        super().__init__(*args, **keywords)

    @property
    def _broken(self) -> object:
        return self._pool.broken


def _from_suite(name: str) -> Any:
    """Later releases divide the module into a package."""
    parts = pkgutil.iter_modules(getattr(suite, "__path__", []), f"{suite.__name__}.")
    modules = [suite, *(importlib.import_module(part.name) for part in parts)]
    return next(getattr(module, name) for module in modules if hasattr(module, name))


class _Mixin:
    executor_type = RivnoExecutor
    get_context = staticmethod(multiprocessing.get_context)


def _with_rivno(run_python: Any, option: str, script: str) -> Any:
    """Some tests run a script that imports the executor by its name."""
    line = "from concurrent.futures import RivnoExecutor"
    return run_python(option, script.replace(line, "from rivno import Executor as RivnoExecutor"))


def _case(name: str) -> type:
    tests = _from_suite(name)
    mixins = (
        [] if issubclass(tests, _from_suite("ExecutorMixin")) else [_from_suite("ExecutorMixin")]
    )
    case = type(name, (_Mixin, tests, *mixins, unittest.TestCase), {})
    for test in DO_NOT_APPLY.keys() & dir(case):
        setattr(case, test, unittest.skip(DO_NOT_APPLY[test])(lambda _: None))
    return case


_module = importlib.import_module(_from_suite("ExecutorShutdownTest").__module__)
vars(_module)["assert_python_ok"] = functools.partial(_with_rivno, _module.assert_python_ok)

TestInitializer = _case("InitializerMixin")
TestFailingInitializer = _case("FailingInitializerMixin")
TestShutdown = _case("ProcessPoolShutdownTest")
TestWait = _case("WaitTests")
TestAsCompleted = _case("AsCompletedTests")
TestExecutor = _case("ProcessPoolExecutorTest")
TestDeadlock = _case("ExecutorDeadlockTest")
