"""Counters by region, and I/O by file."""

from parallel_rows import columns
from support.otf2_archive import DOUBLE, UINT64, Archive
from support.tool import CORPUS, needs_corpus, table

ABSOLUTE_POINT, READ, WRITE = 17, 0, 1


def test_a_counter_is_charged_to_the_region_that_ran(tmp_path):
    archive = Archive(tmp_path)
    archive.metric_member(0, "cycles", UINT64)
    archive.metric_member(1, "memory", DOUBLE, unit="B", exponent=3, mode=ABSOLUTE_POINT)
    archive.metric_class(0, 0, 1)
    steps = [("enter", "main"), ("enter", "f"), ("enter", "f"), ("leave", "f"), ("leave", "f"), ("leave", "main")]
    for number in range(2):
        location = archive.location(number)
        for time, (event, region) in enumerate(steps):
            location.metric(time, 0, (UINT64, 2**60 + 10**time), (DOUBLE, time))
            getattr(location, event)(time, region)
    assert columns("region_metrics", "metric,name,count,self,total,mean,max", archive.write()) == [
        ("cycles", "main", 4, 2 * 90009, 2 * 99999, None, None),
        ("cycles", "f", 6, 2 * 9990, 2 * 9990, None, None),
        ("memory", "main", 4, None, None, 3000, 5000),
        ("memory", "f", 6, None, None, 3000, 4000),
    ]


def test_operations_are_summed_by_file_over_handles_and_tracks(tmp_path):
    archive = Archive(tmp_path)
    archive.io_paradigm(0, "POSIX")
    archive.io_file(0, "/data/a")
    archive.io_handle(0, "first", file=0)
    archive.io_handle(1, "second", file=0)
    archive.io_handle(2, "stdout")
    first = archive.location(0).begin_io(1, 0, READ, 100, 1).begin_io(2, 0, WRITE, 30, 2)
    first.complete_io(12, 0, 30, 2).complete_io(21, 0, 64, 1).begin_io(30, 2, WRITE, 5)
    second = archive.location(1).begin_io(1, 1, READ, 7).complete_io(4, 1, 7)
    second.begin_io(5, 1, WRITE, 9).event(6, 79, "il", 1, 0)
    names = "file,interface,duration,reads,bytes_read,writes,bytes_written,tracks"
    assert columns("file_totals", names, archive.write()) == [
        ("/data/a", "POSIX", 33, 2, 71, 1, 30, 2),
        ("stdout", "POSIX", 0, 0, 0, 1, 0, 1),
    ]


@needs_corpus
def test_recorded_io():
    rows = table("file_totals", CORPUS / "otf2" / "eztrace-posix-io")
    assert sorted((row["file"], row["opens"], row["seeks"]) for row in rows) == [
        (f"part{number}.dat", 1, 1) for number in range(3)
    ]
    assert (sum(row["reads"] for row in rows), sum(row["writes"] for row in rows)) == (51, 75)


@needs_corpus
def test_recorded_counters_add_up():
    path = CORPUS / "otf2" / "scorep7-pingpong-papi"
    cycles = [row for row in table("counters", path) if row["name"] == "PAPI_TOT_CYC"]
    by_track = [[row["value"] for row in cycles if row["track"] == track] for track in (0, 1)]
    regions = table("region_metrics", path, "--event", "PAPI_TOT_CYC")
    whole = sum(values[-1] - values[0] for values in by_track)
    assert sum(row["self"] for row in regions) == max(row["total"] for row in regions) == whole
