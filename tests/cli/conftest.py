import pytest
from cli_inputs import perf_bytes


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def recording(tmp_path):
    """100 samples, as `perf_bytes` makes them."""
    path = tmp_path / "perf.data"
    path.write_bytes(perf_bytes(100))
    return path
