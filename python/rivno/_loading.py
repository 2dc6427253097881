"""Loads the script's functions and arguments in a worker, and keeps the functions between calls."""

import functools
import pickle
from collections.abc import Callable, Iterable
from typing import Any

from rivno import _blobs, _code, _copying, _environment, _variables, _wire

KEY_BYTES = 8
_MOST_FUNCTIONS = 32

SetState = Callable[[Any, Any], object]

# The most recently used is last.
_functions: dict[bytes, "Function"] = {}
# The function that was installed last, and whether any arguments have changed what it set.
_installed: "Function | None" = None
_is_disturbed = False
# What sets the attributes of the classes that have been loaded since it was last cleared. All
# pickles of a class load into one object.
_class_setters: list[Callable[[], None]] = []


class Function:
    """A loaded function, and what its pickle has used."""

    def __init__(self, packed: _wire.Buffer) -> None:
        environment, body = pickle.loads(packed[KEY_BYTES:])
        self._environment = _environment.Environment(*environment)
        _environment.enter(self._environment)
        _blobs.used.clear()
        _class_setters.clear()
        self.call, uses = pickle.loads(body)
        self.blobs = set(_blobs.used)
        self._class_setters = _class_setters.copy()
        _class_setters.clear()
        self.variables = _variables.Variables(uses or _variables.Uses([], [], []))
        self.variables.install()
        # Makes a method's object, or a partial's arguments, afresh for each call.
        self.copier = _copying.copier_of(self.call, lambda: pickle.loads(body)[0])

    def install(self) -> None:
        _environment.enter(self._environment)
        for set_class in self._class_setters:
            set_class()
        self.variables.install()


def function_of(packed: _wire.Buffer) -> Function:
    global _installed, _is_disturbed
    key = bytes(packed[:KEY_BYTES])
    function = _functions.pop(key, None)
    if function is None or function is not _installed or _is_disturbed:
        _installed = None
        if function:
            function.install()
        else:
            function = Function(packed)
            if len(_functions) >= _MOST_FUNCTIONS:
                del _functions[next(iter(_functions))]
        _installed, _is_disturbed = function, False
    _functions[key] = function
    return function


def with_variables(value: object, uses: _variables.Uses | tuple[()]) -> object:
    """Arguments load through it."""
    global _is_disturbed
    if uses or _class_setters:
        _is_disturbed = True
        _class_setters.clear()
    if uses:
        _variables.Variables(uses).install(_installed.variables if _installed else None)
    return value


def forget_blobs(ids: Iterable[int]) -> None:
    for blob in ids:
        _blobs.forget(blob)
        for key in [key for key, function in _functions.items() if blob in function.blobs]:
            del _functions[key]


def set_class_state(
    set_state: SetState, name: str, versions: dict[str, int], cls: type, state: tuple[Any, Any]
) -> None:
    def set_class() -> None:
        members = dict(state[0])
        for member, version in versions.items():
            value = _variables.choose(vars(cls), (name, member), version, members.pop(member))
            if value is not _code.UNSET:
                members[member] = value
        set_state(cls, (members, state[1]))

    set_class()
    _wire.name_class(cls, name)
    _class_setters.append(set_class)


def cached(function: Callable[..., object], parameters: dict[str, Any]) -> Any:
    """Pickle would look for a script's `lru_cache` function by its name."""
    return functools.lru_cache(**parameters)(function)
