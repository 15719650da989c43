import pytest
from support import mixed


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def with_exceptions(monkeypatch):
    mixed.let_duckdb_throw(monkeypatch)


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    return mixed.all_formats(tmp_path_factory.mktemp("job"))
