"""A seeded share of what robust_faults.py does in full. In a build with sanitizers, it finds leaks too."""

import pytest
from robust_faults import CASES, FAILING, sweep
from robust_samples import needs_compilers
from support.mixed import DUCKDB, let_duckdb_throw

pytestmark = [needs_compilers, pytest.mark.skipif(not FAILING.exists(), reason="needs a build with PERFLOOM_TESTS")]


def check(folder, case, kind, most):
    verdicts, faults = sweep(folder, case, kind, most)
    assert not faults, "\n".join(faults)
    assert verdicts["refused"] or (kind == "write" and verdicts)  # The few that are drawn may all be harmless closes.


@pytest.mark.parametrize("case", CASES)
def test_some_calls_of_every_case(tmp_path, case, monkeypatch):
    if case.startswith("sql"):
        if not DUCKDB.exists():
            pytest.skip("needs libduckdb")
        monkeypatch.setenv("PERFLOOM_DUCKDB", str(DUCKDB.absolute()))
        let_duckdb_throw(monkeypatch)
    check(tmp_path, case, "ours", 8)
    check(tmp_path, case, "write", 5)


def test_text_that_is_dropped_for_want_of_memory_is_never_missed(tmp_path):
    """Here a short-lived buffer tells the format, and another holds the name of a JIT map."""
    check(tmp_path, "results-csv", "ours", 250)
    check(tmp_path, "perf-map", "ours", 200)
