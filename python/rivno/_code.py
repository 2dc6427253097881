"""What a function's code and closure say about the values that it uses."""

import dis
import types
from collections.abc import Iterator

UNSET = object()


def all_code(code: types.CodeType) -> Iterator[types.CodeType]:
    """That code, and the code of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from all_code(constant)


def names_in(code: types.CodeType) -> list[str]:
    """The names of its globals, among others."""
    return list(dict.fromkeys(name for part in all_code(code) for name in part.co_names))


def globals_in(code: types.CodeType, *operations: str) -> list[str]:
    """The names to which it applies those instructions."""
    steps = (step for part in all_code(code) for step in dis.get_instructions(part))
    return list(dict.fromkeys(step.argval for step in steps if step.opname in operations))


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
