"""Which modules are the user's own, and which of their attributes a function uses."""

import functools
import os
import sys
import types
from collections.abc import Iterator

from rivno import _code

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def is_users(name: object) -> bool:
    """Whether that module is imported, from outside the standard library and site-packages."""
    if not isinstance(name, str) or name == "__main__":
        return False
    module = sys.modules.get(name)
    if type(module) is not types.ModuleType or vars(module).get("__name__") != name:
        return False
    package = name.partition(".")[0]
    place = _place_of(module) or _place_of(sys.modules.get(package))
    return _is_users_place(package, place)


def _place_of(module: object) -> str:
    members = getattr(module, "__dict__", {})
    # A package without `__init__.py` has only a path.
    return str(members.get("__file__") or next(iter(members.get("__path__", ())), ""))


@functools.cache
def _is_users_place(package: str, place: str) -> bool:
    return not (
        package == __package__
        or (not place and package in sys.stdlib_module_names)
        or place.startswith(os.path.dirname(os.__file__) + os.sep)
        or place.endswith(".so")
        or _LIBRARY_FOLDERS.intersection(place.split(os.sep))
    )


def users_modules() -> list[str]:
    return _users_modules(len(sys.modules))


@functools.lru_cache(1)
def _users_modules(_count: int) -> list[str]:
    return list(filter(is_users, list(sys.modules)))


def home_of(function: types.FunctionType) -> str:
    """A decorator's wrapper has the `__module__` of another."""
    return str(function.__globals__.get("__name__", ""))


def attributes_used(function: types.FunctionType) -> Iterator[tuple[types.ModuleType, str]]:
    """Such as `settings.size`, of the user's modules that it holds or imports."""
    code, known = function.__code__, function.__globals__
    held = [
        *map(known.get, _code.globals_of(code)),
        *_code.closure_of(function),
        *(function.__defaults__ or ()),
    ]
    for name in _code.globals_in(code, "IMPORT_NAME"):
        for full in (name, f"{known.get('__package__')}.{name}".rstrip(".")):
            held.append(sys.modules.get(full))
    names = _code.names_in(code)
    seen = set()
    for module in held:
        if type(module) is not types.ModuleType or module in seen or not is_users(module.__name__):
            continue
        seen.add(module)
        members = vars(module)
        # A name may be in a string, as in `getattr(settings, "size")`.
        for name in (*names, *_code.strings_in(code)):
            if name in members and not name.startswith("__"):
                held.append(members[name])
                yield module, name


def assigned_with(module: types.ModuleType, name: str) -> set[str]:
    """The other globals that are assigned by the functions of the module which assign that one."""
    others: set[str] = set()
    for member in list(vars(module).values()):
        if type(member) is types.FunctionType and name in member.__code__.co_names:
            assigned = _code.globals_in(member.__code__, "STORE_GLOBAL")
            if name in assigned and member.__globals__ is vars(module):
                others.update(assigned)
    return others - {name}


def functions_behind(value: object) -> list[object]:
    """What a call of an imported function, class or descriptor may lead to, besides globals."""
    if isinstance(value, type):
        return [*value.__bases__, *vars(value).values()] if is_users(value.__module__) else []
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, functools.cached_property | functools.partialmethod | functools.partial):
        return [value.func]
    behind = [_code.wrapped_by(value)]
    if isinstance(value, types.FunctionType) and is_users(home_of(value)):
        behind += [*_code.closure_of(value), *(value.__defaults__ or ())]
    return behind
