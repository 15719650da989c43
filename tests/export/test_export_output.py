"""Where an export goes, and what is left when it fails."""

import gzip
import json
import resource

import pytest
from export_inputs import CLOCK, CYCLES, Scene, random_scene
from support.firefox_json import Profile
from support.otf2_archive import Archive
from support.perf_views import with_samples
from support.tool import run

each_format = pytest.mark.parametrize("kind", ["firefox", "folded"])


@pytest.fixture
def arguments(tmp_path):
    return random_scene(tmp_path / "in", 0)[0]


@pytest.fixture
def output(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "profile.json"


def exported(kind, *arguments, **options):
    text = run("export", kind, *arguments, **options).stdout
    assert Profile(text).samples if kind == "firefox" else text
    return text


@each_format
@pytest.mark.parametrize("name", ["x.json", "x.json.gz", "x.folded", "x"])
def test_a_file_holds_what_stdout_would(arguments, output, kind, name):
    path = output.with_name(name)
    for _ in range(2):  # The second run replaces the first one's file.
        assert run("export", kind, *arguments, "-o", path).stdout == ""
    data = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    assert data.decode() == exported(kind, *arguments)
    assert list(path.parent.iterdir()) == [path]


def test_a_pipe_can_be_exported(tmp_path):
    scene = Scene(tmp_path)
    scene.hit(1, "main")
    assert exported("folded", "-", "--symfs", tmp_path, input=scene.as_pipe()) == "app;main 1000\n"


@pytest.mark.threaded
@each_format
def test_the_number_of_threads_changes_nothing(tmp_path, kind):
    arguments, _ = random_scene(tmp_path, 1, CLOCK, CYCLES, count=6000)
    first = exported(kind, *arguments, "--threads", 1)
    assert [run("export", kind, *arguments, "--threads", count).stdout == first for count in (2, 7)] == [True, True]


@pytest.mark.threaded
def test_long_outputs_keep_their_order(tmp_path):
    """They are formatted in pieces, by several threads."""
    numbers = range(1, 9001)
    arguments = with_samples(len(numbers)).write(tmp_path), "--threads", 3
    lines = exported("folded", *arguments).splitlines()
    assert [line.split()[0] for line in lines] == [f"app;app+0x800;app+{number:#x}" for number in numbers]
    profile = json.loads(exported("firefox", *arguments))
    rows, stacks = profile["threads"][0]["samples"], profile["shared"]["stackTable"]
    assert rows["time"] == [(number - 1) / 1e6 for number in numbers]
    assert rows["stack"] == [number + 1 for number in numbers]
    assert stacks["frame"][2:] == [*range(2, 0x801), 1, *range(0x801, 9001)]  # One leaf is where the caller is.
    assert stacks["prefixOffset"] == [0, 0, *numbers]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "export"),
        (["firefox"], "input"),
        (["INPUT"], "export --help"),
        (["chrome", "INPUT"], "firefox, folded"),
        (["firefox", "INPUT", "--format", "json"], "--format"),
        (["st-job-stats", "INPUT"], "these do: firefox, folded, perfetto, pprof, flamegraph"),
    ],
)
def test_misuse_is_explained(arguments, output, words, message):
    done = run("export", *(arguments[0] if word == "INPUT" else word for word in words), "-o", output, status=2)
    assert message in done.stderr
    assert list(output.parent.iterdir()) == []


def test_help_lists_no_option_that_is_refused():
    assert "--format FORMAT" not in run("export", "--help").stdout


def test_an_export_that_does_not_apply_names_those_that_do(tmp_path):
    archive = Archive(tmp_path)
    archive.location().call(1, 2, "main")
    done = run("export", "ft2csv", archive.write(), status=2)
    assert done.stdout == "" and "these do: firefox, folded, perfetto" in done.stderr


@each_format
def test_damaged_input_leaves_an_earlier_output_alone(arguments, output, kind):
    arguments[0].write_bytes(arguments[0].read_bytes()[:5001])
    output.write_text("earlier")
    run("export", kind, *arguments, "-o", output, status=1)
    assert [path.read_text() for path in output.parent.iterdir()] == ["earlier"]
    assert exported(kind, *arguments, "--salvage")


@each_format
def test_a_failed_write_leaves_no_file(arguments, output, kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = run("export", kind, *arguments, "-o", output, status=1, preexec_fn=limit)
    assert str(output) in done.stderr
    assert list(output.parent.iterdir()) == []


@each_format
def test_the_input_is_not_overwritten(arguments, kind):
    before = arguments[0].read_bytes()
    run("export", kind, *arguments, "-o", arguments[0], status=2)
    assert arguments[0].read_bytes() == before
