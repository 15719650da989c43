"""The copy of the Python package that is built beside the command."""

import importlib.util
import os
import sys

import pytest

from support.tool import BINARY

FOLDER = BINARY.parent / "python"
IS_BUILT = (FOLDER / "perfloom" / "_core.abi3.so").exists()
SEARCH_PATH = os.pathsep.join(filter(None, [str(FOLDER), os.environ.get("PYTHONPATH")]))

needs_duckdb = pytest.mark.skipif(not importlib.util.find_spec("duckdb"), reason="needs the package duckdb")

if IS_BUILT:
    sys.path.insert(0, str(FOLDER))
