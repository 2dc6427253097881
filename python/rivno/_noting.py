"""Notes the variables that pickled functions use. rivno/_variables.py acts on that in a worker."""

import builtins
import enum
import io
import sys
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import cloudpickle

from rivno import _code, _modules, _variables, _wire

# Gives the version of a variable from its key and its value.
VersionOf = Callable[[tuple[str, str], object], int]


class Notes:
    """It is pickled after the value, so it holds what the pickler has met in that."""

    def __init__(self, version_of: VersionOf) -> None:
        self._version_of = version_of
        self._seen: dict[int, object] = {}
        self._keys: set[tuple[object, str]] = set()
        self._new = _variables.Uses([], [], [])
        # The attributes of imported modules and classes: where each is, its name and its value.
        self.watched: list[tuple[Mapping[str, object], str, object]] = []
        # The values that are sent of those, and of the globals.
        self.values: list[object] = []

    def __reduce__(self) -> tuple[Any, ...]:
        new, self._new = self._new, _variables.Uses([], [], [])
        # Pickling these may lead to more.
        return (_variables.join, (*new, _Rest(self))) if any(new) else (tuple, ())

    def add_sent(self, value: type | types.FunctionType) -> None:
        """For what goes by value."""
        name = value.__qualname__
        if value.__module__ == "__main__" and vars(sys.modules["__main__"]).get(name) is value:
            self._new.named.append((name, value))

    def add_globals(
        self, function: types.FunctionType, used: dict[str, object], left_out: Iterable[str]
    ) -> None:
        """For a function that goes by value, with the globals in `used`."""
        home = _modules.home_of(function)
        self.values += used.values()
        for name in _code.globals_of(function.__code__):
            is_builtin = name not in used and name not in left_out and name in vars(builtins)
            if is_builtin or not self._is_new(id(function.__globals__), name):
                continue
            value = used.get(name, _code.UNSET)
            version = 0 if name in left_out else self._version_of((home, name), value)
            self._new.globals.append((function, name, version))
            if name in used and not _wire.is_constant(value):
                self._add_other_names(value, home)
        self._add_attributes_used(function)

    def add_imported(self, value: object) -> None:
        """For what goes by name."""
        pending = [value]
        for each in pending:
            if id(each) in self._seen or type(each) in _wire.SCALARS:
                continue
            self._seen[id(each)] = each
            pending += _modules.functions_behind(each)
            if isinstance(each, type) and _has_settings(each):
                for name, member in list(vars(each).items()):
                    if _is_setting(name, member):
                        self._add_attribute(each, name)
            elif isinstance(each, types.FunctionType):
                home = _modules.home_of(each)
                if _modules.is_users(home):
                    for name in _code.globals_of(each.__code__):
                        if name[:2] != "__":
                            self._add_attribute(sys.modules[home], name)
                    self._add_attributes_used(each)

    def _add_other_names(self, value: object, home: str) -> None:
        """After `from settings import table`, both names must stand for one object."""
        for module in map(sys.modules.get, _modules.users_modules()):
            if module and module.__name__ != home:
                for name in [name for name, own in list(vars(module).items()) if own is value]:
                    self._add_attribute(module, name)

    def _add_attributes_used(self, function: types.FunctionType) -> None:
        for module, name in _modules.attributes_used(function):
            self._add_attribute(module, name)

    def _add_attribute(self, owner: type | types.ModuleType, name: str) -> None:
        is_class = isinstance(owner, type)
        place = f"{owner.__module__}:{owner.__qualname__}" if is_class else owner.__name__
        if not self._is_new(place, name) or place in cloudpickle.list_registry_pickle_by_value():
            return
        value = vars(owner).get(name, _code.UNSET)
        self.watched.append((vars(owner), name, value))
        if value is _code.UNSET or isinstance(value, io.IOBase):
            return
        try:
            version = self._version_of((place, name), value)
            # A flag that says that a connection is open must not go without that connection.
            if isinstance(owner, types.ModuleType) and not callable(value):
                for other in _modules.assigned_with(owner, name):
                    self._version_of((place, other), vars(owner).get(other))
        except Exception:
            # Such as a lock or a connection. A worker has the one that its own import made.
            self.add_imported(value if callable(value) else type(value))
            return
        self.values.append(value)
        self._new.attributes.append((place, name, version, value))

    def _is_new(self, place: object, name: str) -> bool:
        is_new = (place, name) not in self._keys
        self._keys.add((place, name))
        return is_new


class _Rest:
    """A pickler would take the same `Notes` for a cycle."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def __reduce__(self) -> tuple[Any, ...]:
        return self._notes.__reduce__()


def _has_settings(cls: type) -> bool:
    return (
        _modules.is_users(cls.__module__)
        and "<" not in cls.__qualname__
        and not issubclass(cls, enum.Enum)
    )


def _is_setting(name: str, member: object) -> bool:
    """What a metaclass or a decorator has put in a class usually has an underscore before it."""
    return name[0] != "_" and not hasattr(type(member), "__get__")
