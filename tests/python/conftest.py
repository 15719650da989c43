import pytest
from support import package

collect_ignore_glob = [] if package.IS_BUILT else ["*"]


@pytest.fixture(autouse=True)
def own_package(monkeypatch):
    """Children find it too. Its DuckDB is Python's, since conda-forge's cannot share a process with pandas."""
    monkeypatch.setenv("PYTHONPATH", package.SEARCH_PATH)
    monkeypatch.delenv("PERFLOOM_DUCKDB", raising=False)
