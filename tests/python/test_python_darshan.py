"""perfloom.darshan: alone, and call by call beside PyDarshan."""

import csv
import itertools
import random
import subprocess
import sys

import perfloom
import pytest
from support.darshan_log import COUNTERS, MIB, START, Log, record_id
from support.tool import CORPUS, needs_corpus

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
ours = perfloom.darshan
pytestmark = pytest.mark.filterwarnings("ignore::perfloom.LossWarning")

DTYPES = ("numpy", "dict", "pandas")
FRAMES_COMPARED = 6
NEWER_THAN_PYDARSHAN = (("DXT_POSIX", 2), ("DXT_MPIIO", 3))
# By module, the integers and floats of its newest version, and what follows them.
SHAPES = {
    **{"POSIX": (69, 17), "MPI-IO": (51, 17), "STDIO": (14, 15), "H5F": (3, 5), "H5D": (95, 17), "BG/Q": (11, 1)},
    **{"PNETCDF_FILE": (9, 8), "PNETCDF_VAR": (121, 17), "DFS": (52, 15, bytes(32)), "DAOS": (64, 15, bytes(48))},
}


@pytest.fixture(scope="module")
def theirs():
    return pytest.importorskip("darshan.backend.cffi_backend")


def assert_same(mine, other, where):
    """The same types and values, and keys in the same order."""
    assert type(mine) is type(other), where
    if isinstance(mine, dict):
        assert list(mine) == list(other), where
        for key in mine:
            assert_same(mine[key], other[key], (*where, key))
    elif isinstance(mine, list | tuple):
        assert len(mine) == len(other), where
        many = where[-1].endswith("segments")
        assert not many or mine == other, where
        for one, another in zip(mine[:1] if many else mine, other, strict=False):
            assert_same(one, another, where)
    elif isinstance(mine, np.ndarray):
        assert (mine.dtype, mine.shape, mine.tobytes()) == (other.dtype, other.shape, other.tobytes()), where
    elif isinstance(mine, pd.DataFrame):
        assert_same_frame(mine, other, where)
    else:
        assert mine == other, where


def assert_same_frame(mine, other, where):
    assert (list(mine.columns), list(mine.index)) == (list(other.columns), list(other.index)), where
    for name, kind, other_kind in zip(mine.columns, mine.dtypes, other.dtypes, strict=True):
        # PyDarshan lets the id decide: below 2**63 a Lustre id is signed, and above it all counters become floats.
        assert kind == other_kind or name == "id" or (where[-1] == "counters" and mine["id"].iloc[0] >= 2**63), where
        assert_same(mine[name].astype(other_kind).tolist(), other[name].tolist(), (*where, name))


def mend(record, mine, module, errors):
    """Takes our value where the reference is known to be wrong, once it has proved to be the stored one."""
    for name, stored in errors.get((module, record["rank"], record["id"]), {}).items():
        key = ours.fcounter_names(module).index(name) if isinstance(mine["fcounters"], np.ndarray) else name
        assert np.all(abs(mine["fcounters"][key] - stored) <= 1e-6 + abs(stored) * 1e-12)
        record["fcounters"][key] = mine["fcounters"][key]


def compare_records(theirs, logs, module, dtype, errors):
    for number in itertools.count():
        # PyDarshan cannot leave a module halfway, and has no names for the counters of BG/Q.
        form = "numpy" if (dtype == "pandas" and number >= FRAMES_COMPARED) or module == "BG/Q" else dtype
        mine, other = ours.log_get_record(logs[0], module, form), theirs.log_get_record(logs[1], module, form)
        if mine and module == "LUSTRE":
            del mine["counters"], mine["ost_ids"]
        if mine and other:
            mend(other, mine, module, errors)
        assert_same(mine, other, (module, form, str(number)))
        if mine is None:
            return number


def compare_log(theirs, path, errors=(), lost_command=False):
    logs = ours.log_open(path), theirs.log_open(str(path))

    def both(name, *arguments):
        return getattr(ours, name)(logs[0], *arguments), getattr(theirs, name)(logs[1], *arguments)

    job, other = both("log_get_job")
    assert (job.pop("start_time"), job.pop("end_time")) == (other["start_time_sec"], other["end_time_sec"])
    assert_same(job, other, ("job",))
    command, other = both("log_get_exe")
    assert (command and not other) if lost_command else command == other
    for name in ("log_get_mounts", "log_get_modules"):
        assert_same(*both(name), (name,))
    some = [*list(ours.log_get_name_records(logs[0]))[::3], 12345]
    for names in (both("log_get_name_records"), both("log_lookup_name_records", some)):
        assert_same(*(dict(sorted(one.items())) for one in names), ("names",))
    counts = {}
    for module, about in ours.log_get_modules(logs[0]).items():
        if module in ("APMPI", "APXC") or (module, about["ver"]) in NEWER_THAN_PYDARSHAN:
            continue
        forms = ("numpy", "pandas") if module.startswith("DXT") else ("numpy",) if module == "HEATMAP" else DTYPES
        [counts[module]] = {compare_records(theirs, logs, module, dtype, dict(errors)) for dtype in forms}
    assert both("log_get_record", "MDHIM") == (None, None)
    both("log_close")
    return counts


def test_names_of_counters_are_pydarshan_s(theirs):
    assert ours.get_lib_version() == theirs.get_lib_version()
    for module in (*SHAPES.keys() - {"BG/Q"}, "BGQ", "MPIIO", "posix", "LUSTRE_COMP", "HEATMAP", "DXT_POSIX", "other"):
        for name in ("counter_names", "fcounter_names"):
            assert getattr(ours, name)(module) == getattr(theirs, name)(module), module


@needs_corpus
@pytest.mark.parametrize(
    "path", [pytest.param(path, id=path.stem) for path in sorted(CORPUS.glob("darshan/*.darshan"))]
)
def test_the_corpus_call_by_call(theirs, path):
    if path.read_bytes()[16] == 1:
        pytest.skip("PyDarshan's wheel reads no bzip2")
    errors = {}
    with (CORPUS / "darshan" / "REFERENCE-ERRORS.tsv").open() as listed:
        for row in csv.DictReader(listed, delimiter="\t"):
            if row["log"] == path.stem:
                record = errors.setdefault((row["module"], int(row["rank"]), int(row["id"])), {})
                record[row["counter"]] = float(row["stored_in_log"])
    compare_log(theirs, path, errors, lost_command=path.stem == "example-dxt")


def full_log(order="<"):
    log, chance = Log(order=order), random.Random(1)
    log.start_nsec = 123_456_789
    log.versions |= {"H5F": 3, "H5D": 2, "PNETCDF_FILE": 3, "BG/Q": 2}
    for (module, (integers, floats, *rest)), rank in itertools.product(SHAPES.items(), (-1, 0, 3)):
        values = [chance.getrandbits(40) for _ in range(integers)] + [chance.random() for _ in range(floats)]
        log.raw(module, f"/scratch/é{rank}", rank, [*values, *rest])
    log.lustre("/scratch/a", (MIB, 0, MIB, [4]), (2 * MIB, MIB, -1, [5, 6])).lustre("/scratch/b", (MIB, 0, -1, [7]))
    log.heatmap("POSIX", 0, 0.5, [1, 2], [3, 4]).heatmap("POSIX", 2, 0.5, [5, 0], [0, 6])
    log.dxt("/scratch/a", 1, [(0, 8, 0.5, 0.75), (8, 8, 1.0, 1.25)], [(4, 2, 2.0, 2.5)]).dxt("/scratch/b", 2, [])
    return log.dxt("/scratch/a", 3, [], [(1, 1, 3.0, 3.5)], module="DXT_MPIIO")


@pytest.mark.parametrize("order", "<>")
def test_every_module_call_by_call(theirs, tmp_path, order):
    counts = compare_log(theirs, full_log(order).write(tmp_path / "a.darshan"))
    assert counts == {**dict.fromkeys(SHAPES, 3), "LUSTRE": 2, "HEATMAP": 2, "DXT_POSIX": 2, "DXT_MPIIO": 1}


def test_autoperf_call_by_call(theirs, tmp_path):
    log, chance = Log(), random.Random(2)
    log.raw("APMPI", "APMPI", 0, [int.from_bytes(b"APMPI"), 1, 0.5, 0.25])
    log.raw("APXC", "APXC", 0, [int.from_bytes(b"AUTOPERF"), 3, 2, 1, 4, 2**31 + 5, 77])
    for rank in range(2):
        counts = [chance.getrandbits(40) for _ in range(396)]
        log.raw("APMPI", "APMPI", rank, [*counts, *(chance.random() for _ in range(240)), b"node".ljust(128, b"\0")])
        log.raw("APXC", "APXC", rank, counts)
    path = log.write(tmp_path / "a.darshan")
    logs = ours.log_open(path), theirs.log_open(str(path))
    for module in ("APMPI", "APXC"):
        assert ours.counter_names(module) == theirs.counter_names(module)
        for number, kind in enumerate(["HEADER", "PERF", "PERF", "PERF"]):
            name = f"log_get_{module.lower()}_record"
            mine = getattr(ours, name)(logs[0], module, kind)
            assert (mine is None) == (number == 3)
            assert_same(mine, getattr(theirs, name)(logs[1], module, kind), (module, kind))
    theirs.log_close(logs[1])


def test_darshan_report_reads_through_ours(theirs, tmp_path, monkeypatch):
    import darshan

    path = str(full_log().write(tmp_path / "a.darshan"))

    def read():
        with darshan.DarshanReport(path, read_all=False) as report:
            report.read_all_heatmap_records()
            report.mod_read_all_lustre_records()
            report.mod_read_all_dxt_records("DXT_POSIX")
            report.mod_read_all_records("POSIX")
            counts = {module: len(records) for module, records in report.records.items()}
            [heatmap] = report.heatmaps.values()
            frames = report.records["POSIX"].to_df()["counters"], heatmap.to_df(ops=["read"])
            return counts, [frame.to_numpy().tolist() for frame in frames]

    wanted = read()
    monkeypatch.setattr(darshan.report, "backend", ours)
    monkeypatch.delattr(theirs, "log_open")
    assert read() == wanted and wanted[0] == {"LUSTRE": 2, "DXT_POSIX": 2, "POSIX": 3}


@pytest.fixture
def log(tmp_path):
    with ours.log_open(full_log().write(tmp_path / "a.darshan")) as opened:
        yield opened


def test_the_job_has_old_and_new_keys(log):
    job = ours.log_get_job(log)
    assert (job["start_time"], job["start_time_sec"], job["start_time_nsec"]) == (START, START, 123_456_789)
    assert (job["end_time"], job["metadata"]) == (START + 100, {"lib_ver": "3.4.7", "h": "cb_nodes=4"})


def test_old_names_of_modules(log):
    assert list(ours.log_get_generic_record(log, "PNETCDF", "dict")["counters"]) == ours.counter_names("PNETCDF")
    assert ours.log_get_record(log, "PNETCDF_FILE")["rank"] == 0
    assert list(ours.log_get_record(log, "BG/Q", "dict")["fcounters"]) == ["BGQ_F_TIMESTAMP"]


def test_a_layout_has_old_and_new_keys(log, tmp_path):
    record = ours.log_get_record(log, "LUSTRE")
    assert (record["counters"].tolist(), record["ost_ids"].tolist()) == ([-1, -1, -1, MIB, 3], [4, 5, 6])
    assert [part["ost_ids"].tolist() for part in record["components"]] == [[4], [5, 6]]
    old = Log().raw("LUSTRE", "/scratch/a", -1, [248, 1, 0, MIB, 2, 8, 9])
    old.versions["LUSTRE"] = 1
    wanted = dict(zip(ours.counter_names("LUSTRE"), [248, 1, 0, MIB, 2], strict=True))
    assert wanted["LUSTRE_STRIPE_WIDTH"] == 2
    with ours.log_open(old.write(tmp_path / "old.darshan")) as other:
        record = ours.log_get_lustre_record(other, "dict")
        assert (record["counters"], record["ost_ids"], ours.log_get_lustre_record(other)) == (wanted, [8, 9], None)
        frame = ours.log_get_lustre_record(other, "pandas")["counters"]
        assert frame.to_dict("records") == [{"rank": -1, "id": record_id("/scratch/a"), **wanted}]


def test_records_with_nothing_in_them(tmp_path):
    empty = Log().lustre("/a").lustre("/b", (MIB, 0, -1, [3])).lustre("/c")
    empty.heatmap("POSIX", 0, 1.0, [], []).heatmap("POSIX", 1, 1.0, [7], [8])
    with ours.log_open(empty.write(tmp_path / "a.darshan")) as log:
        layouts = list(iter(lambda: ours.log_get_record(log, "LUSTRE"), None))
        assert [(len(one["components"]), *one["counters"][3:]) for one in layouts] == [
            (0, -1, 0),
            (1, MIB, 1),
            (0, -1, 0),
        ]
        maps = list(iter(lambda: ours.log_get_record(log, "HEATMAP"), None))
        assert [(one["rank"], one["read_bins"].tolist()) for one in maps] == [(0, []), (1, [7])]
        assert type(maps[1]["write_bins"]) is np.ndarray


def test_segments_can_be_left_out(log):
    record = ours.log_get_dxt_record(log, "DXT_POSIX", writes=False)
    assert (record["write_count"], record["write_segments"]) == (2, [])
    assert record["read_segments"] == [{"offset": 4, "length": 2, "start_time": 2.0, "end_time": 2.5}]
    record = ours.log_get_dxt_record(log, "DXT_MPIIO", reads=False, dtype="pandas")
    assert record["read_count"] == 1 and record["read_segments"].empty


def test_frames_keep_large_counters_exact(tmp_path):
    path = Log().add("POSIX", 2**64 - 1, -1, BYTES_READ=2**53 + 1, RENAMED_FROM=2**64 - 2).write(tmp_path / "a.darshan")
    with ours.log_open(path) as log:
        [row] = ours.log_get_record(log, "POSIX", "pandas")["counters"].to_dict("records")
    assert (row["id"], row["POSIX_BYTES_READ"], row["POSIX_RENAMED_FROM"]) == (2**64 - 1, 2**53 + 1, -2)
    assert list(row)[2:] == [f"POSIX_{name}" for name in COUNTERS["POSIX"] if not name.startswith("F_")]


def test_values_that_tables_take_for_null_stay_as_stored(tmp_path):
    log = Log().add("POSIX", "a", OPENS=-(2**63), F_READ_TIME=float("nan"))
    (tmp_path / "odd.darshan").write_bytes(log.encode())
    record = ours.log_get_record(ours.log_open(tmp_path / "odd.darshan"), "POSIX", "dict")
    assert record["counters"]["POSIX_OPENS"] == -(2**63) and np.isnan(record["fcounters"]["POSIX_F_READ_TIME"])


def test_a_long_module_comes_whole_in_any_dtype(tmp_path):
    long = Log(1)
    for number in range(2100):
        long.add("STDIO", number, OPENS=number)
    with ours.log_open(long.write(tmp_path / "a.darshan")) as log:
        for number in range(2100):
            dtype = "pandas" if number % 250 in (0, 249) else "dict"
            assert ours.log_get_record(log, "STDIO", dtype)["counters"]["STDIO_OPENS"].item() == number
        assert ours.log_get_record(log, "STDIO") is None


def test_modules_keep_their_own_places_and_start_again(log):
    ranks = []
    for _ in range(5):
        for module in ("POSIX", "STDIO"):
            record = ours.log_get_record(log, module)
            ranks.append(record and record["rank"])
            assert len(ours.log_lookup_name_records(log, [np.uint64(record_id("/scratch/a"))])) == 1
    assert ranks == [-1, -1, 0, 0, 3, 3, None, None, -1, -1] and len(ours.log_get_name_records(log)) == 6


def test_a_closed_log_raises(log):
    record = ours.log_get_record(log, "POSIX")
    ours.log_get_modules(log), ours.log_get_name_records(log)
    ours.log_close(log)
    ours.log_close(log)
    calls = [(name,) for name in ("job", "exe", "mounts", "modules", "name_records", "lustre_record")]
    calls += [("record", "POSIX"), ("record", "MDHIM"), ("generic_record", "STDIO"), ("dxt_record", "DXT_POSIX")]
    for name, *arguments in calls:
        with pytest.raises(perfloom.UsageError, match="closed"):
            getattr(ours, f"log_get_{name}")(log, *arguments)
    with pytest.raises(perfloom.UsageError, match="closed"):
        ours.log_lookup_name_records(log, [1])
    assert len(record["counters"]) == 69


def test_mistakes_raise(log, tmp_path):
    with pytest.raises(perfloom.UsageError, match="no dtype"):
        ours.log_get_record(log, "POSIX", "list")
    with pytest.raises(perfloom.UsageError, match="not a DXT"):
        ours.log_get_dxt_record(log, "POSIX")
    with pytest.raises(FileNotFoundError):
        ours.log_open(tmp_path / "none.darshan")
    (tmp_path / "text").write_text("not a log\n" * 200)
    with pytest.raises(perfloom.Error):
        ours.log_open(tmp_path / "text")
    odd = Log().add("POSIX", "/a").add("STDIO", "/a").raw("MDHIM", "m", 1, [*[0] * 5, *[0.5] * 4, 0])
    odd.versions["STDIO"], odd.stored["POSIX"] = 99, b"no stream"
    with ours.log_open(odd.write(tmp_path / "b.darshan")) as other:
        errors = {"POSIX": perfloom.CorruptError, "STDIO": perfloom.UnsupportedError, "MDHIM": perfloom.UsageError}
        for module, error in errors.items():
            with pytest.raises(error, match=module):
                ours.log_get_record(other, module)
    with pytest.raises(perfloom.UsageError, match="several logs"):
        ours.log_open(tmp_path)


def test_pandas_is_imported_only_for_its_dtype(tmp_path):
    code = """if True:
        import sys
        from perfloom import darshan
        log = darshan.log_open(sys.argv[1])
        for module in darshan.log_get_modules(log):
            assert darshan.log_get_record(log, module, "numpy") and not darshan.log_get_record(log, "MDHIM", "dict")
        assert darshan.log_get_record(log, "POSIX", "dict") and "pandas" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code, full_log().write(tmp_path / "a.darshan")], check=True)
