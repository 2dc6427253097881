"""The form in which values travel between the script and its workers."""

import io
import marshal
import pickle
import struct
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any

import cloudpickle

Buffer = bytes | bytearray | memoryview
# A pickle, or the parts of one that has its large buffers after it.
Parcel = bytes | list[Buffer]

# Values of these types cannot change, and hold no others.
SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
DEFINITIONS = (types.FunctionType, types.ModuleType, types.CodeType, type)
PROTOCOL = 5

_LEAST_SEPARATE_BYTES = 1 << 16
_ALIGNMENT = 64
# The generators behind such functions as `random.random`, by type. Each process has its own.
_GLOBAL_GENERATORS = {
    "Random": ("random", "_inst"),
    "RandomState": ("numpy.random.mtrand", "_rand"),
}

# The classes that travel by value, by a name that both sides know. If a result carried its class
# back, loading it would replace the attributes of the script's own class with copies.
classes: weakref.WeakValueDictionary[str, type] = weakref.WeakValueDictionary()
class_names: weakref.WeakKeyDictionary[type, str] = weakref.WeakKeyDictionary()


def name_class(cls: type, name: str) -> None:
    classes[name] = cls
    class_names[cls] = name


def class_named(name: str) -> type:
    return classes[name]


def is_array(value: object) -> bool:
    """Whether it is a plain NumPy array. It does not import NumPy."""
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)


def is_read_only(array: Any) -> bool:
    return not (array.flags.writeable or array.dtype.hasobject)


def is_constant(value: Any) -> bool:
    """Functions, classes and modules count, since what they hold is looked at apart."""
    if type(value) in SCALARS:
        return True
    if type(value) in (tuple, frozenset):
        return SCALARS.issuperset(map(type, value)) or all(map(is_constant, value))
    if isinstance(value, types.BuiltinFunctionType):
        return isinstance(value.__self__, types.ModuleType | None)
    numpy = sys.modules.get("numpy")
    return isinstance(value, (*DEFINITIONS, range)) or (
        numpy is not None and isinstance(value, (numpy.number, numpy.bool_, numpy.ufunc))
    )


def reduce_global_generator(value: object) -> tuple[Any, ...] | None:
    """With its state, a copy would give the same numbers in every worker and every call."""
    if place := _GLOBAL_GENERATORS.get(type(value).__name__):
        module = sys.modules.get(place[0])
        if value is getattr(module, place[1], None):
            return getattr, (module, place[1])
    return None


class Call:
    """It loads as the result of that call."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Makes parcels. Without `separates`, each is a plain pickle."""

    def __init__(self, *, separates: bool = True) -> None:
        self._file = io.BytesIO()
        buffers: list[memoryview] = []
        self._buffers = buffers

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            view = buffer.raw()
            if view.nbytes < _LEAST_SEPARATE_BYTES:
                return True
            buffers.append(view)
            return False

        super().__init__(self._file, PROTOCOL, stays_inside if separates else None)

    def parcel(self, value: object) -> Parcel:
        """Its buffers are the value's own memory, and no copies."""
        try:
            self.dump(value)
            main = self._file.getvalue()
            return _join([main, *self._buffers]) if self._buffers else main
        finally:
            self._file.seek(0)
            self._file.truncate()
            self._buffers.clear()
            self.clear_memo()

    def reducer_override(self, value: object) -> Any:
        # cloudpickle leaves out the file's name, which a traceback needs. Later versions of
        # marshal's format depend on reference counts, so equal code would not give equal bytes.
        if type(value) is types.CodeType:
            return marshal.loads, (marshal.dumps(value, 2),)
        return reduce_global_generator(value) or super().reducer_override(value)


# The first number is 0, which no pickle starts with. The sections' count and sizes follow.
def _join(sections: list[Buffer]) -> list[Buffer]:
    sizes = [len(section) for section in sections]
    header = struct.pack(f"{2 + len(sizes)}q", 0, len(sizes), *sizes)
    parts: list[Buffer] = []
    for part in (header, *sections):
        parts += [part, bytes(-len(part) % _ALIGNMENT)]
    return parts


def load(data: Buffer) -> Any:
    """Loads a parcel. Large arrays use the memory of `data`."""
    if data[0]:
        return pickle.loads(data)
    (count,) = struct.unpack_from("q", data, 8)
    view = memoryview(data)
    end = 8 * (2 + count)
    sections = []
    for size in struct.unpack_from(f"{count}q", data, 16):
        begin = end + -end % _ALIGNMENT
        end = begin + size
        sections.append(view[begin:end])
    return pickle.loads(sections[0], buffers=sections[1:])


def rebuild_exception(
    cls: type[BaseException], args: tuple[object, ...], attributes: dict[str, object]
) -> BaseException:
    """Makes an exception whose constructor does not take its own `args`."""
    error = cls.__new__(cls, *args)
    error.args = args
    vars(error).update(attributes)
    return error
