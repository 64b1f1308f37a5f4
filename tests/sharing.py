"""Output folders that are built once, however many processes run the tests."""

import inspect
import os
from pathlib import Path

import pytest
from filelock import FileLock


def shared_build(make):
    """A session fixture from a function of an empty `folder` and of other fixtures, which gives
    a path. Tests that would change it work on a copy.
    """

    def fixture(request, tmp_path_factory):
        root, name = tmp_path_factory.getbasetemp(), make.__name__
        root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
        others = list(inspect.signature(make).parameters)[1:]
        arguments = [request.getfixturevalue(other) for other in others]
        with FileLock(root / f"{name}.lock"):
            if not (note := root / f"{name}.txt").exists():
                note.write_text(str(make(tmp_path_factory.mktemp(name), *arguments)))
        return Path(note.read_text())

    fixture.__doc__ = make.__doc__
    return pytest.fixture(fixture, scope="session", name=make.__name__)
