"""These tests import the copy of the package that is built beside the command."""

import os
import sys

import pytest
from support.tool import BINARY

PACKAGE = BINARY.parent / "python"

if (PACKAGE / "perfloom" / "_core.abi3.so").exists():
    sys.path.insert(0, str(PACKAGE))
else:
    collect_ignore_glob = ["*"]


@pytest.fixture(autouse=True)
def package_for_children(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [str(PACKAGE), os.environ.get("PYTHONPATH")])))
