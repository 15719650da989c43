import pytest
from support import package


class NotBuilt(pytest.Module):
    def collect(self):
        pytest.skip(package.NOT_BUILT)


def pytest_pycollect_makemodule(module_path, parent):
    """These files cannot even be imported without the package."""
    return None if package.IS_BUILT else NotBuilt.from_parent(parent, path=module_path)


@pytest.fixture(autouse=True)
def own_package(monkeypatch):
    """Children find it too. Its DuckDB is Python's, since conda-forge's cannot share a process with pandas."""
    monkeypatch.setenv("PYTHONPATH", package.SEARCH_PATH)
    monkeypatch.delenv("PERFLOOM_DUCKDB", raising=False)
