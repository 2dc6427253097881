from collections.abc import Iterator
from pathlib import Path

import pytest

import rivno
from support import Scripts


@pytest.fixture(scope="session")
def pool() -> Iterator[rivno.Executor]:
    with rivno.Executor(3) as shared:
        yield shared


@pytest.fixture
def scripts(tmp_path: Path) -> Scripts:
    return Scripts(tmp_path)
