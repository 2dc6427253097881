"""What tells one problem from another, for checkpoints and between ranks."""

import importlib.util
import sys
from pathlib import Path

import pytest

from rivno._fingerprint import fingerprint

START = """
import functools, random, sys, types
own = sys.modules[__name__]
def logged(function):
    @functools.wraps(function)
    def wrapper(*args): return function(*args)
    return wrapper
"""


@pytest.mark.parametrize(
    "source",
    [
        "def f(x, k=NUMBER): return k",
        "def f(x, *, k=NUMBER): return k",
        "K = NUMBER\ndef g(): return K\ndef f(): return g()",
        "K = NUMBER\ndef f(): return own.K",
        "@logged\ndef f(): return NUMBER",
        "@functools.singledispatch\ndef f(x): return NUMBER",
        "class S:\n def __call__(self): return NUMBER\nf = S()",
        "class B:\n k = NUMBER\nclass S(B): pass\nf = S()",
        "class S:\n @functools.cached_property\n def k(self): return NUMBER\nf = S()",
        "def f(): return f.k\nf.k = NUMBER",
        "f = dict.fromkeys([NUMBER, 5 - NUMBER])",
        "f = types.MappingProxyType({'k': NUMBER})",
        "f = {1: NUMBER}.values()",
        "f = {NUMBER: 1}.keys()",
        "f = memoryview(b'NUMBER')",
        "f = random.random, NUMBER",
    ],
)
def test_an_edit_of_the_user_s_module_counts(
    source: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fingerprint_with(number: int, file: Path) -> int:
        file.write_text(START + source.replace("NUMBER", str(number)))
        spec = importlib.util.spec_from_file_location("edited", file)
        assert spec
        assert spec.loader
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "edited", module)
        spec.loader.exec_module(module)
        module.random.random()
        return fingerprint(module.f)

    first, same, other = (
        fingerprint_with(number, tmp_path / f"{i}.py") for i, number in enumerate([2, 2, 3])
    )
    assert first == same
    assert first != other


def test_a_long_chain_of_functions_counts_to_its_end() -> None:
    def fingerprint_with(number: int) -> int:
        chain = "".join(f"def f{i}(): return f{i + 1}()\n" for i in range(1000))
        script: dict[str, object] = {"__name__": "__main__"}
        exec(f"{chain}def f1000(): return {number}", script)
        return fingerprint(script["f0"])

    assert fingerprint_with(2) == fingerprint_with(2) != fingerprint_with(3)
