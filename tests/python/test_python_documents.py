"""Reports, comparisons, exports and benchmarks, and the examples of the manual."""

import gzip
import html
import json
import re
import shutil
import signal
import subprocess
import sys
import time

import perfloom
import pytest
from support import mixed
from support.otf2_archive import Archive
from support.package import needs_duckdb
from support.tool import ROOT, needs, report, run

EXAMPLE = ROOT / "examples" / "modelverse"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_python_without_memfd_create_makes_reports_too(tmp_path, monkeypatch):
    monkeypatch.delattr("os.memfd_create", raising=False)
    log = mixed.io_log(tmp_path / "job.darshan")
    assert f"{perfloom.report(log)}\n" == run("report", log).stdout


@needs("chromium")
def test_links_and_downloads_work_in_a_notebook(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    notebook = tmp_path / "notebook.html"
    notebook.write_text(perfloom.report(mixed.profile(tmp_path), quiet=True)._repr_html_(), encoding="utf-8-sig")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        page.goto(notebook.as_uri())
        frame = page.frame_locator("iframe")
        frame.locator("nav a", has_text="Sources").click()
        playwright.expect(frame.locator("#sources.target")).to_be_visible(timeout=30_000)
        with page.expect_download() as download:
            frame.locator("#sources button", has_text="CSV").click()
        assert "perf.data" in download.value.path().read_text()


def test_a_report_in_each_form(tmp_path):
    log = mixed.io_log(tmp_path / "<b>&.darshan")
    made = perfloom.report(log, top=1)
    assert f"{made}\n" == run("report", log, "--top", 1).stdout
    assert made.tables == report(log, "--top", 1)
    page = html.unescape(re.fullmatch(r'<iframe [^>]*srcdoc="([^"]*)"></iframe>', made._repr_html_())[1])
    made.save("out.html")
    whole = run("report", log, "--top", 1, "--format", "html").stdout
    assert page == whole and (tmp_path / "out.html").read_text() == whole
    with pytest.raises(perfloom.UsageError, match="no format 'pdf'"):
        made.save("out.pdf")
    with pytest.raises(perfloom.UsageError, match="is an input"):
        made.save(log, "text")
    with pytest.raises(perfloom.WriteError, match=r"absent/out\.md"):
        made.save("absent/out.md")


@pytest.mark.parametrize("make", [mixed.io_log, lambda path: mixed.results(path, [1.0, 1.1, 1.2])])
def test_a_report_gives_its_other_forms_from_what_it_scanned(tmp_path, make):
    path = make(tmp_path / "input")
    forms = {form: run("report", path, "--format", form).stdout for form in ("markdown", "json", "csv")}
    page = run("report", path, "--format", "html").stdout
    assert perfloom.report(path).render("html") == page
    made = perfloom.report(path)
    path.write_bytes(b"")
    assert {form: made.render(form) for form in forms} == forms


def test_a_report_demangles_regions_only_on_its_page(tmp_path):
    archive = Archive(tmp_path / "trace")
    archive.location(0).call(0, 10, "_Z5solvev")
    made = perfloom.report(archive.write())
    assert "solve()" in made.render("markdown") and made.tables["profile"][0]["name"] == "_Z5solvev"


def test_writers_lose_no_more_than_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"runs/monday.csv": "benchmark,time_ms\nparse,1\n", "saved.csv": "benchmark,time_ms\nparse,2\n"}
    files |= {"locked.csv": "signed", "kallsyms.txt": "ffff0000 T start\n", "old.data": "PERFILE2\0\0"}
    (tmp_path / "runs").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "locked.csv").chmod(0o444)
    trace = perfloom.open("runs", kallsyms="kallsyms.txt")
    rows, page = trace.table("measurements"), trace.report()
    for name, text in files.items():
        for write in (lambda to: rows.save(to, "csv"), lambda to: page.save(to, "text")):
            with pytest.raises(perfloom.UsageError, match="overwritten"):
                write(name)
        with pytest.raises(perfloom.UsageError, match="overwritten"):
            trace.export("perf-data-txt", name)
        assert (tmp_path / name).read_text() == text
    (tmp_path / "out.csv").touch(0o600)
    for _ in range(2):
        rows.save("out.csv")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600
    assert "parse" in (tmp_path / "out.csv").read_text()


def test_a_report_that_leaves_a_source_out_raises_and_has_the_rest(tmp_path):
    good, bad = mixed.io_log(tmp_path / "good.darshan"), mixed.io_log(tmp_path / "bad.darshan")
    bad.write_bytes(bad.read_bytes()[:-20])
    with pytest.warns(perfloom.LossWarning, match="bad.darshan"), pytest.raises(perfloom.PartialError) as raised:
        perfloom.report(bad, good)
    assert [row["path"] for row in raised.value.result.tables["sources"]] == [str(good)]


def test_compare(tmp_path):
    old = mixed.results(tmp_path / "old.json", [1 + i / 1000 for i in range(20)])
    new = mixed.results(tmp_path / "new.json", [1.2 + i / 1000 for i in range(20)])
    made = perfloom.compare(old, new)
    assert made.outcomes == {"slower"} and made.tables == json.loads(
        run("compare", old, new, "--format", "json").stdout
    )
    assert perfloom.compare(perfloom.open(old), new, threshold=50, threads=1).outcomes == {"same"}
    assert perfloom.report(old).outcomes == {"nothing_compared"}


def test_export(tmp_path):
    path = mixed.profile(tmp_path)
    perfloom.export("folded", path, output="stacks.txt.gz", to=0.5)
    assert (
        gzip.decompress((tmp_path / "stacks.txt.gz").read_bytes()).decode()
        == run("export", "folded", path, "--to", "0.5s").stdout
    )
    perfloom.export("otf2", mixed.mpi_trace(tmp_path / "trace"), output="copy")
    assert perfloom.open("copy").table("slices").to_pylist() == perfloom.open("trace").table("slices").to_pylist()


def test_bench_returns_the_collected_values():
    values = perfloom.bench(EXAMPLE / "suite.yaml", rounds=2, warmup=0, filters="baseline-jit,no-thunks")
    measured = [row for row in values.trace.table("measurements").to_pylist() if row["metric"] == "time"]
    assert [(item.benchmark, item.config) for item in values] == [("fibonacci", "baseline-jit,no-thunks")] * 2
    assert [(item.round, float(json.loads(item.value))) for item in values] == [
        (row["round"], pytest.approx(row["value"] / (1e9 if row["unit"] == "ns" else 1))) for row in measured
    ]


def test_a_failed_cell_raises_unless_that_is_asked_for():
    with pytest.warns(perfloom.LossWarning), pytest.raises(perfloom.ProgramError, match="code 1") as raised:
        perfloom.bench(commands=["true", "false"], rounds=2)
    assert raised.value.result.failed == 1
    with pytest.warns(perfloom.LossWarning):
        assert "failed" in perfloom.bench(commands=["true", "false"], rounds=2, check=False).trace.report().outcomes


def test_ctrl_c_ends_a_benchmark_after_its_clean_up(tmp_path):
    code = """if True:
        import signal, perfloom
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            perfloom.bench(commands="touch begun; sleep 600", cleanup="touch cleaned")
        except KeyboardInterrupt:
            print("interrupted")
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "begun").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[0] == "interrupted\n"
    assert (tmp_path / "cleaned").exists()


@needs_duckdb
def test_the_examples_of_the_manual(tmp_path, capsys):
    pytest.importorskip("dask.dataframe")
    mixed.profile(tmp_path)
    mixed.io_log(tmp_path / "job.darshan", files=12)
    mixed.io_log(tmp_path / "logs" / "job.darshan")
    shutil.copy(mixed.results(tmp_path / "before.json", [1, 1.01, 1.02]), "after.json")
    names = {"perfloom": perfloom}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        if "Recorder" not in code:  # tests/record has that one.
            exec(code, names)
    assert names["busiest"] == [{"name": "/scratch/0/out10"}, {"name": "/scratch/0/out11"}]
    assert "/scratch/0/out1" in capsys.readouterr().out and (tmp_path / "profile.json.gz").exists()


def test_the_typed_keywords_are_those_that_the_descriptors_give():
    from perfloom import _core, _options

    assert set(_options.OpenOptions.__annotations__) - {"quiet"} == set(_core.open_keywords)
