"""Calls on one trace share its DuckDB, and neither see nor cancel each other."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import perfloom
import pytest
from support import mixed
from support.package import needs_duckdb

pytestmark = needs_duckdb


@pytest.fixture
def log(tmp_path):
    return mixed.io_log(tmp_path / "job.darshan")


def one(trace, sql):
    [row] = trace.query(sql).to_pylist()
    [value] = row.values()
    return value


def test_a_trace_starts_duckdb_once(log):
    """Each DuckDB has a temporary folder of its own."""
    trace, sql = perfloom.open(log), "select current_setting('temp_directory')"
    assert one(trace, sql) == one(trace, sql + ";") != one(perfloom.open(log), sql)


def test_filtered_handles_share_it_and_see_their_own_rows(tmp_path):
    trace = perfloom.open(mixed.profile(tmp_path))
    sql = "select count(*) as samples, current_setting('temp_directory') as folder from samples"
    tables = [handle.query(sql) for handle in (trace.filter(to="450ms"), trace, trace.filter(from_="1050ms"))]
    del trace
    rows = [table.to_pylist()[0] for table in tables]
    assert [row["samples"] for row in rows] == [5, 20, 9] and len({row["folder"] for row in rows}) == 1


@pytest.mark.parametrize(
    "change",
    [
        "create table t as select 1 a",
        "create table t as select 1 a; from t",
        "explain analyze create table t as select 1 a",
        "create temp macro m() as 1",
        "drop view posix",
        "create or replace view posix as select 1 a",
        "attach ':memory:' as other",
        "set memory_limit = '123MB'",
        "set preserve_insertion_order = false; set TimeZone = 'Asia/Tokyo'; select 1",
        "set variable v = 1",
        "begin",
    ],
)
def test_what_a_query_changes_is_its_own(log, change):
    trace = perfloom.open(log)
    state = """select (select count(*) from posix), (select count(*) from duckdb_tables()),
        (select count(*) from duckdb_databases()), (select count(*) from duckdb_functions() where not internal),
        current_setting('memory_limit'), current_setting('preserve_insertion_order'), current_setting('TimeZone'),
        getvariable('v')::varchar"""
    before = trace.query(state).to_pylist()
    still_open = trace.query(change)
    assert trace.query(change).columns == still_open.columns
    assert trace.query(state).to_pylist() == before


def test_a_file_is_read_anew(log, tmp_path):
    trace = perfloom.open(log)
    for value in (1, 2):
        trace.query(f"copy (select {value}) to '{tmp_path}/a.parquet'")
        assert one(trace, f"from '{tmp_path}/a.parquet'") == value


def test_threads_query_while_streams_are_open_closed_and_failing(log):
    trace = perfloom.open(log, threads=3)
    waiting = trace.query("select range from posix, range(100000)")

    def work(number):
        trace.query("from dxt, range(1e15::bigint)")
        with pytest.raises(perfloom.QueryError, match=f"fault {number}"):
            trace.query(f"select error('fault {number}')").to_pylist()
        return one(trace, f"select sum(POSIX_WRITES)::int + {number} from posix, sources")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(24))) == [30 + number for number in range(24)]
    assert len(waiting.to_pylist()) == 200000


def test_ctrl_c_leaves_the_other_calls_running(log, tmp_path):
    """The other thread's output waits in a full pipe while the main thread is interrupted."""
    code = f"""if True:
        import os, signal, threading, perfloom
        signal.signal(signal.SIGINT, signal.default_int_handler)
        trace = perfloom.open({str(log)!r})
        os.mkfifo("rows.csv")
        rows = trace.query("select range from posix, range(500000)")
        other = threading.Thread(target=rows.save, args=["rows.csv"])
        other.start()
        pipe = open("rows.csv")
        pipe.readline()
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            trace.query("select count(*) from range(1e15::bigint) where hash(range) = 1").to_pylist()
        except KeyboardInterrupt:
            print(len(pipe.readlines()))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120, cwd=tmp_path) == "1000000\n"
