import pytest
from support import mixed
from support.tool import SANITIZED


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def with_exceptions(monkeypatch):
    """DuckDB throws, and AddressSanitizer can only pass that on to a C++ library that was there from the start."""
    if SANITIZED:
        own = mixed.DUCKDB.with_name("libstdc++.so.6")
        monkeypatch.setenv("LD_PRELOAD", str(own.absolute()) if own.exists() else own.name)


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    return mixed.all_formats(tmp_path_factory.mktemp("job"))
