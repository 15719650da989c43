"""Every query of docs/sql.md, with the rows that it must give."""

import re
import time

import pytest
from support.darshan_log import START
from support.mixed import MS, needs_duckdb
from support.tool import ROOT, query

pytestmark = needs_duckdb

QUERIES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "sql.md").read_text(encoding="utf-8"), re.DOTALL)
MONTH = time.strftime("%Y-%m", time.gmtime(START))
ROWS = [
    [("solver", "step", 1500 * MS)],
    [("step", 1500 * MS), ("flush", 500 * MS)],
    [(0, 1.0), (1, 1.0)],
    [("MPI_Recv", 1, 32, 32), ("MPI_Send", 1, 10, 10)],
    [(0, 0.1), (1, 0.32)],
    [(0, 1, 1, 8)],
    [(0, 1)],
    [("/scratch/0/out1", 20, 100), ("/scratch/0/out0", 10, 100)],
    [(1000, MONTH, 1, 3000)],
    [("/scratch/0/out0", 0, "write", 0, 100, 500 * MS)],
    [("spin/7", 1, 2, 3 * MS)],
    [("solve", "wall", 0.5)],
    [("/scratch/0/out0", "flush", 500 * MS)],
]


@pytest.mark.parametrize(("sql", "rows"), list(zip(QUERIES, ROWS, strict=True)), ids=range(len(ROWS)))
def test_a_query_of_the_manual(job, sql, rows):
    assert [tuple(row.values()) for row in query(sql, job)] == rows
