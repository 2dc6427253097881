"""What a function's code and closure say about the values that it uses."""

import dis
import functools
import types
from collections.abc import Iterator

UNSET = object()

_MOST_CODES = 4096


def all_code(code: types.CodeType) -> Iterator[types.CodeType]:
    """That code, and the code of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from all_code(constant)


@functools.lru_cache(_MOST_CODES)
def names_in(code: types.CodeType) -> tuple[str, ...]:
    """The names of its globals, among others."""
    return tuple(dict.fromkeys(name for part in all_code(code) for name in part.co_names))


def strings_in(code: types.CodeType) -> list[str]:
    return [text for part in all_code(code) for text in part.co_consts if type(text) is str]


@functools.lru_cache(_MOST_CODES)
def globals_in(code: types.CodeType, *operations: str) -> tuple[str, ...]:
    """The names to which it applies those instructions."""
    steps = (step for part in all_code(code) for step in dis.get_instructions(part))
    return tuple(dict.fromkeys(step.argval for step in steps if step.opname in operations))


def globals_of(code: types.CodeType) -> tuple[str, ...]:
    return globals_in(code, "LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "DELETE_GLOBAL")


def wrapped_by(value: object) -> object:
    """The function inside a decorator's result, or None."""
    members = getattr(value, "__dict__", None) if callable(value) else None
    return members.get("__wrapped__") if type(members) is dict else None


def closure_of(function: types.FunctionType) -> list[object]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:
            values.append(UNSET)
    return values


def name_of(function: object) -> str:
    inner = getattr(function, "func", function)
    return str(getattr(inner, "__qualname__", type(inner).__qualname__))
