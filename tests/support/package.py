"""The copy of the Python package that is built beside the command."""

import importlib.util
import os
import sys

import pytest

from support.tool import BINARY, SANITIZED

FOLDER = BINARY.parent / "python"
IS_BUILT = (FOLDER / "perfloom" / "_core.abi3.so").exists()
NOT_BUILT = "a sanitized build has no Python package" if SANITIZED else "the Python package is not built"
SEARCH_PATH = os.pathsep.join(filter(None, [str(FOLDER), os.environ.get("PYTHONPATH")]))

needs_duckdb = pytest.mark.skipif(not importlib.util.find_spec("duckdb"), reason="needs the package duckdb")

if IS_BUILT:
    sys.path.insert(0, str(FOLDER))
