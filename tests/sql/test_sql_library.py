"""Finding and checking libduckdb. These need no real one."""

import os
import subprocess

import pytest
from support.tool import run


def with_library(path):
    return {**os.environ, "PERFLOOM_DUCKDB": str(path)}


def test_without_it_only_sql_fails_and_says_how_to_get_it(job):
    absent = with_library("/absent/libduckdb.so")
    for arguments in (["query", "select 1"], ["export", "parquet", "-o", "out"]):
        told = run(*arguments, job, env=absent, status=1).stderr
        assert "/absent/libduckdb.so" in told and "conda-forge" in told and "PERFLOOM_DUCKDB" in told
        assert "pip install duckdb" in told
    assert os.listdir() == []
    assert "solve" in run("report", job / "perf.data", env=absent).stdout


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("v0.10.3", "DuckDB v0.10.3, which is too old"),
        ("v1.3.2", "DuckDB v1.3.2, which is too old"),
        ("v3.0.0", "DuckDB v3.0.0, which is too new"),
        ("v1.10.0", "lacks duckdb_free"),
        (None, "is not DuckDB"),
    ],
)
def test_its_version_is_checked_before_use(job, tmp_path, version, message):
    source = f'const char *duckdb_library_version(void) {{ return "{version}"; }}' if version else "int other;"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", "other.so"], input=source.encode(), check=True)
    assert message in run("query", "select 1", job, env=with_library(tmp_path / "other.so"), status=1).stderr
