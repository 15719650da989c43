"""Folders, archives, wrappers and pipes, whole and damaged."""

import gzip
import io
import os
import subprocess
import tarfile
import threading
import zipfile
from pathlib import Path

import pytest
from cli_inputs import perf_bytes, write_calls
from support.tool import diagnostics, needs, report, run, table


def as_zip(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def as_tar(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def as_zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


def pack(layers, files):
    """Packs from the inside out, as "tar.gz" does. A wrapper takes the first file."""
    for layer in layers.split("."):
        if layer in ("zip", "tar"):
            content = {"zip": as_zip, "tar": as_tar}[layer](files)
        else:
            content = {"gz": gzip.compress, "zst": as_zstd}[layer](next(iter(files.values())))
        files = {"inner": content}
    return content


def packings(*names):
    return pytest.mark.parametrize(
        "layers", [pytest.param(name, marks=[needs("zstd")] if "zst" in name else []) for name in names]
    )


@packings("gz", "zst", "zip", "tar", "tar.gz", "tar.zst", "zip.gz", "gz.zst", "gz.tar", "zst.zip.tar.gz")
def test_a_packed_file_reads_as_the_plain_one(recording, layers):
    packed = pack(layers, {"run/first": recording.read_bytes(), "README": b"hello"})
    Path("packed").write_bytes(packed)
    expected = table("samples", recording)
    assert len(expected) == 100
    assert table("samples", "packed") == expected
    assert table("samples", "-", input=packed) == expected


@packings("zip", "tar", "tar.gz", "tar.zst", "zip.tar")
def test_a_packed_otf2_archive_is_one_source(layers):
    anchor = write_calls("run", [(["main", "f"], 5)], [(["main"], 7)])
    files = {str(path): path.read_bytes() for path in sorted(Path("run").rglob("*")) if path.is_file()}
    Path("packed").write_bytes(pack(layers, files))
    expected = table("slices", anchor)
    assert len(expected) == 3
    assert table("slices", "packed") == table("slices", "run") == expected


@pytest.mark.parametrize("compress", [gzip.compress, pytest.param(as_zstd, marks=needs("zstd"))])
def test_joined_wrappers_are_one_stream(recording, compress):
    content = recording.read_bytes()
    assert table("samples", "-", input=compress(content[:5]) + compress(content[5:])) == table("samples", recording)


def test_stdin_may_be_a_pipe_or_a_file(recording):
    expected = table("samples", recording)
    assert table("samples", "-", input=recording.read_bytes()) == expected
    with recording.open("rb") as file:
        assert table("samples", "-", stdin=file) == expected
    assert "once" in run("-", "-", input=recording.read_bytes(), status=2).stderr


def test_a_fifo(recording):
    os.mkfifo("fifo")
    threading.Thread(target=Path("fifo").write_bytes, args=[recording.read_bytes()], daemon=True).start()
    assert table("samples", "fifo") == table("samples", recording)


def test_a_folder_is_searched_in_natural_order():
    Path("runs/deep").mkdir(parents=True)
    for name in ("run10", "run9", "deep/run"):
        Path("runs", name).write_bytes(perf_bytes(3))
    Path("runs/notes").write_text("hello")
    Path("runs/empty").touch()
    os.mkfifo("runs/fifo")
    assert [row["path"] for row in table("sources", "runs")] == ["runs/deep/run", "runs/run9", "runs/run10"]
    assert [row["source"] for row in table("samples", "runs")] == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_a_damaged_archive_of_other_files_in_a_folder_is_not_silent(recording):
    Path("logs.tar").write_bytes(as_tar({"log": bytes(5000)})[:2000])
    done = run(".", status=None)
    assert "100 samples" in done.stdout and "logs.tar" in done.stderr


def test_symlink_loops_end(recording):
    Path("again").symlink_to(".")
    Path("itself").symlink_to("itself")
    Path("dangling").symlink_to("nowhere")
    assert len(table("sources", ".")) == 1
    assert "itself" in run("itself", status=1).stderr
    Path("gone.darshan").symlink_to("nowhere")
    assert "gone.darshan: no such file" in run("table", "sources", ".", status=1).stderr


def test_members_are_never_written_out(recording):
    Path("inside").mkdir()
    Path("inside/a.tar").write_bytes(as_tar({"../member": recording.read_bytes()}))
    assert len(table("samples", "a.tar", cwd="inside", env={**os.environ, "TMPDIR": "."})) == 100
    assert sorted(map(str, Path().rglob("*"))) == ["inside", "inside/a.tar", "perf.data"]


@packings("zip", "tar", "gz")
def test_nesting_has_a_limit(recording, layers):
    files = {"first": recording.read_bytes()}
    assert len(table("samples", "-", input=pack(".".join([layers] * 4), files))) == 100
    assert "nest" in run("-", input=pack(".".join([layers] * 12), files), status=1).stderr


@packings("gz", "zst", "zip", "tar", "tar.gz", "tar.zst")
def test_a_cut_input_fails_unless_salvaged(layers):
    count = 8000  # Several zstd blocks.
    packed = pack(layers, {"first": perf_bytes(count)})
    Path("cut").write_bytes(packed[: len(packed) * 3 // 4])
    done = run("table", "samples", "cut", status=1)
    assert "cut: byte" in done.stderr and "--salvage" in done.stderr
    assert done.stdout == ""
    periods = [row["period"] for row in table("samples", "cut", "--salvage", "--columns", "period")]
    assert 0 < len(periods) < count
    assert periods == list(range(1, len(periods) + 1))
    assert "truncated" in diagnostics("cut", "--salvage")


@packings("gz", "tar.gz")
def test_a_wrong_checksum_is_damage(recording, layers):
    packed = bytearray(pack(layers, {"first": recording.read_bytes()}))
    packed[-6] ^= 1
    assert "gzip" in run("-", input=packed, status=1).stderr
    assert len(table("samples", "-", "--salvage", input=packed)) == 100


def test_a_tar_cut_between_members_is_damage(recording):
    content = recording.read_bytes()
    end_of_first = 512 + -(-len(content) // 512) * 512
    cut = as_tar({"a": content, "b": content})[:end_of_first]
    assert "byte" in run("-", input=cut, status=1).stderr
    assert len(table("samples", "-", "--salvage", input=cut)) == 100


@pytest.fixture
def several():
    for name, content in {"a": perf_bytes(3), "broken": perf_bytes(100)[:40], "c": perf_bytes(5)}.items():
        Path(name).write_bytes(content)
    return ["a", "broken", "c"]


@pytest.mark.threaded
def test_report_and_info_finish_the_other_sources(several):
    summary = report(*several, "--threads", 3, status=1)["summary"]
    assert [(row["source"], row["count"]) for row in summary] == [(0, 3), (2, 5)]
    done = run("info", *several, "-o", "out.txt", status=1)
    assert "broken" in done.stderr and "1 of 3" in done.stderr
    assert len([line for line in Path("out.txt").read_text().splitlines() if line.startswith("samples ")]) == 2


def test_table_needs_salvage_to_pass_a_damaged_source(several):
    assert "broken" in run("table", "samples", *several, "-o", "out.csv", status=1).stderr
    assert not Path("out.csv").exists()
    assert [row["source"] for row in table("samples", *several, "--salvage")] == [0] * 3 + [2] * 5
    assert 1 in {row["source"] for row in table("diagnostics", *several, "--salvage")}
