import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from zhudag.ingest import read_pages


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "scripts/make_inputs.py"))


@pytest.fixture
def load(tmp_path):
    """Save a file, and give its pages and its faults."""

    def load(name, content, source=None):
        path, errors = tmp_path / name, []
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        pages = list(read_pages([path], source, report=errors.append))
        return pages, [str(error).removeprefix(str(path)) for error in errors]

    return load
