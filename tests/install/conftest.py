import shutil
import tempfile
from pathlib import Path

import pytest
from installing import give_to_user
from support.tool import ROOT


@pytest.fixture(autouse=True)
def own_home():
    """Replaces the one for all tests: pip and the compiler cache need the real one."""


@pytest.fixture(scope="module")
def home():
    """An ordinary user's folder outside the checkout, with a recording in it."""
    with tempfile.TemporaryDirectory(prefix="perfloom-") as folder:
        shutil.copytree(ROOT / "examples" / "recording", Path(folder, "recording"))
        shutil.make_archive(f"{folder}/recording", "gztar", Path(folder, "recording"), "perf.data.zst")
        give_to_user(folder)
        yield Path(folder)
