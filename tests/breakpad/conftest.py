from types import SimpleNamespace

import pytest
from support.breakpad import BUILD_ID
from support.breakpad_server import Server
from support.elf import build


@pytest.fixture(autouse=True)
def cache(own_home, tmp_path, monkeypatch):
    """Gives each test a cache of its own, and short waits between tries."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PERFLOOM_SYMBOL_TIMEOUT_MS", "2000")
    return tmp_path / "cache" / "perfloom"


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A stripped library, and an address in it that only Breakpad symbols can name."""
    path = tmp_path_factory.mktemp("library") / "libdemo.so"
    build(path, "int f(void) { return 1; }", "-shared", "-nostdlib", "-s", f"-Wl,--build-id=0x{BUILD_ID.hex()}")
    return SimpleNamespace(path=path, address=0x5000)
