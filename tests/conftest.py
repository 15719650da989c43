import pytest

pytest.register_assert_rewrite("support")

# These need `make package` first, and run only when they are named. .ci/packages does both.
collect_ignore = ["install"]


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keeps the user's caches and symbol servers out of every test."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp()))
    for name in ("PERF_BUILDID_DIR", "XDG_CACHE_HOME", "DEBUGINFOD_URLS", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
