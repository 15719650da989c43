"""The texts of darshan-parser and darshan-dxt-parser."""

import json
import random
import re
import subprocess

import pytest
from support.darshan_log import COUNTERS, MIB, Log, record_id, transfers
from support.tool import CORPUS, needs, needs_corpus, run, table


def data_lines(text):
    return [line for line in text.split("\n") if line and line[0] != "#"]


def awkward_floats(chance, count):
    yield from (0.0, -0.0, 0.5e-6, 0.03125, 0.9999995, 99.9999996, 9999.99995, 2.0**63, 1e300, 5e-324, float("inf"))
    for _ in range(count):
        yield chance.choice([1, -1]) * chance.random() * 10 ** chance.randint(-8, 20)
        yield (chance.randrange(10**7) + 0.5) / chance.choice([1e4, 1e6, 2**7, 2**20])


@pytest.mark.threaded
def test_counters_are_printed_as_printf_would(tmp_path):
    chance, log, wanted = random.Random(1), Log(), []
    floats = list(awkward_floats(chance, 3000))
    for number in range(len(floats) // 17):
        name = f"/scratch/{'x' * chance.randrange(150)}{number}"
        values = [chance.randrange(-2, 10 ** chance.randint(1, 18)) for _ in range(69)] + floats[number * 17 :][:17]
        values[12] = 2**63 + number
        log.raw("POSIX", name, number % 4, values)
        for key, value in zip(COUNTERS["POSIX"], values, strict=True):
            text = f"{value:f}" if isinstance(value, float) else value
            wanted.append(f"POSIX\t{number % 4}\t{record_id(name)}\tPOSIX_{key}\t{text}\t{name}\t/scratch\tlustre")
    assert (
        data_lines(run("export", "darshan-parser", log.write(tmp_path / "a.darshan"), "--threads", 4).stdout) == wanted
    )


def test_segments_are_printed_as_printf_would(tmp_path):
    chance = random.Random(2)
    writes = [
        (chance.randrange(-1, 10 ** chance.randint(1, 18)), chance.randrange(10 ** chance.randint(1, 10)), time, -time)
        for time in awkward_floats(chance, 2500)
    ]
    text = run("export", "darshan-dxt-parser", Log().dxt("/a", 3, writes, writes[:2]).write(tmp_path / "a")).stdout
    assert data_lines(text) == [
        f" X_POSIX       3{way:>7}{i:9}{offset:16}{length:16}{start:12.4f}{end:12.4f}   N/A"
        for way, some in (("write", writes), ("read", writes[:2]))
        for i, (offset, length, start, end) in enumerate(some)
    ]


def test_comments_stay_with_their_segments_on_any_threads(tmp_path):
    log, counts = Log(), [0, 3, 512, 0, 0, 30_000, 1, 0] + [7] * 900 + [0]
    for number, count in enumerate(counts):
        log.dxt(f"/{number}", 0, [(number, 1, 0, 1)] * count)
    path = log.write(tmp_path / "a.darshan")
    for threads in (1, 4):
        records = run("export", "darshan-dxt-parser", path, "--threads", threads).stdout.split("file_name: /")[1:]
        assert [(int(text.split()[0]), re.findall(r"write +\d+ +(\d+)", text)) for text in records] == [
            (number, [str(number)] * count) for number, count in enumerate(counts)
        ]


def test_segments_name_their_osts_and_threads(tmp_path):
    log = Log().lustre("/scratch/a", (MIB, 0, MIB, [4]), (MIB, MIB, -1, [5, 6]))
    log.dxt("/scratch/a", 0, [(0, 9 * MIB, 0, 1, 7), (2 * MIB, 1, 0, 1, 123456)]).dxt("/empty", 1, [])
    log.versions["DXT_POSIX"] = 2
    text = run("export", "darshan-dxt-parser", log.write(tmp_path / "a.darshan")).stdout
    assert [line.split("1.0000")[1] for line in data_lines(text)] == ["   [4] [5] [6]      7", "   [6]   123456"]
    assert re.findall(r"threads: (\d+)\n# DXT, write_count: (\d+)", text) == [("2", "2"), ("1", "0")]


def test_heatmaps_one_bin_apart_get_the_first_length(tmp_path):
    log = Log().heatmap("POSIX", 0, 0.1, [1, 2], [3, 4]).heatmap("POSIX", 1, 0.1, [5], [6])
    path = log.heatmap("POSIX", 2, 0.1, [1, 2, 3], [4, 5, 6]).heatmap("POSIX", 3, 0.2, [], []).write(tmp_path / "a")
    values = [line.split("\t")[4] for line in data_lines(run("export", "darshan-parser", path).stdout)]
    assert " ".join(values) == "0.100000 1 2 3 4 0.100000 5 0 6 0 0.100000 1 2 4 5 0.200000"
    assert len(table("heatmap", path)) == 7


def test_options_pick_the_parts(tmp_path):
    log = Log().add("POSIX", "/a", 1, **transfers(4, MIB, 2)).add("POSIX", "/b", 2, **transfers(9, 10, 1, "READ"))
    log.partial = {"POSIX"}
    path = log.write(tmp_path / "a.darshan")
    text = run("export", "darshan-parser", path, "--total", "--perf", "--file").stdout
    assert "\nPOSIX\t" not in text and "incomplete data" in text
    for line in (
        *("total_POSIX_OPENS: 2", "total_POSIX_ACCESS1_ACCESS: 10", "total_POSIX_ACCESS2_COUNT: 4"),
        *("total_POSIX_SLOWEST_RANK: -1", "# write_only: 1 4194304 4194303", "# unique files: slowest_rank: 1"),
        *("# agg_time_by_slowest: 2.000000 # seconds", "# run time: 100.0000", "# metadata: h = cb_nodes=4"),
    ):
        assert f"\n{line}\n" in text
    text = run("export", "darshan-parser", path, "--base", "--perf", "--show-incomplete").stdout
    assert "\nPOSIX\t" in text and "# total_bytes" in text and "\ntotal_" not in text


@needs("darshan-parser")
def test_totals_agree_with_darshan_parser(tmp_path):
    chance, log = random.Random(3), Log()
    for module, keys in COUNTERS.items():
        for number in range(200):
            counters = {key: chance.random() if key[:2] == "F_" else chance.randrange(50) for key in keys}
            for kind in ("ACCESS", "STRIDE"):
                counters |= {
                    key: size
                    for i, size in enumerate(chance.sample(range(9), 4), 1)
                    if (key := f"{kind}{i}_{kind}") in keys
                }
            log.add(module, f"/{number // 2}", number % 4, **counters)
    arguments = ["--base", "--total", "--perf", "--file", log.write(tmp_path / "a.darshan")]
    theirs = subprocess.run(["darshan-parser", *arguments], capture_output=True, text=True, check=True).stdout
    figures = re.compile(r"^(?:[^#\n].*|# (?:total|read_|write_|unique|shared|agg_)[\w :]*: [-\d].*)", re.MULTILINE)
    assert figures.findall(run("export", "darshan-parser", *arguments).stdout) == figures.findall(theirs)


@needs_corpus
@needs("zstd")
@pytest.mark.parametrize(
    "name", ["apmpi-apxc", "ior-dfs", "ior-hdf5-bz2", "ior-pnetcdf", "macsio", "own-threads", "rel-x86-3.0.0"]
)
def test_the_corpus_is_printed_as_the_reference_prints_it(name):
    log = CORPUS / "darshan" / f"{name}.darshan"
    wanted = subprocess.run(
        ["zstd", "-dc", log.with_suffix(".expected.zst")], capture_output=True, text=True, check=True
    )
    assert data_lines(run("export", "darshan-parser", log).stdout) == data_lines(wanted.stdout)


@needs_corpus
def test_the_corpus_has_the_reference_summaries():
    folder = CORPUS / "darshan"
    paths = [row["path"] for row in table("sources", folder)]
    rows = table("io_summary", folder)
    assert len(rows) > 100
    for row in rows:
        with open(paths[row["source"]].replace(".darshan", ".job.json")) as job:
            wanted = json.load(job)["modules"][row["module"]]
        assert (row["total_bytes"], row["files"]) == (wanted["perf"]["total_bytes"], wanted["file"]["total"]["count"])
        assert row["time_by_slowest"] / 1e9 == pytest.approx(wanted["perf"]["agg_time_by_slowest"], abs=2e-6)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("sample-badost", ("hot_ost", "OST 14")),
        ("skew-autobench-ior", ("straggler", "rank 1024")),
        ("sample-goodost", None),
    ],
)
def test_known_faults_of_the_corpus_are_found(name, wanted):
    rows = table("findings", CORPUS / "darshan" / f"{name}.darshan")
    warnings = [(row["rule"], row["subject"]) for row in rows if row["severity"] == "warning"]
    assert wanted in warnings if wanted else not warnings


def test_a_log_without_records_is_offered_only_the_exports_that_work(tmp_path):
    path = Log().write(tmp_path / "empty.darshan")
    for name in ("folded", "pprof", "flamegraph"):
        done = run("export", name, path, "-o", tmp_path / "out", status=2)
        assert done.stderr.endswith("these do: darshan-parser, darshan-dxt-parser\n")
    for name in ("darshan-parser", "darshan-dxt-parser"):
        assert "darshan log version" in run("export", name, path).stdout
