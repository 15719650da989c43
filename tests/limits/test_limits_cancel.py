"""pfl_cancel() and the progress callback end every kind of call."""

import os
from pathlib import Path

import pytest
from limits_host import CANCELLED, Library, LibraryError
from limits_inputs import profile, trace
from support.darshan_log import Log
from support.tool import BINARY, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized library cannot be loaded")


@pytest.fixture
def library():
    return Library(BINARY.with_name("libperfloom.so"))


def assert_cancelled(call):
    with pytest.raises(LibraryError) as failure:
        call()
    assert failure.value.args[0] == CANCELLED


@pytest.mark.parametrize("name", ["report", "compare", "firefox", "darshan-parser"])
def test_while_the_output_is_written(library, name):
    archive, log = trace("otf2"), Log()
    for number in range(3000):
        archive.locations[0].call(3000 + number, 3001 + number, f"function {number:0100}")
        log.add("POSIX", f"/file{number}", OPENS=1)
    opened = library.open(log.write(Path("log")) if name == "darshan-parser" else archive.write())
    arguments = {"report": (name, opened), "compare": (name, opened, opened)}.get(
        name, ("export", opened, name.encode())
    )
    assert_cancelled(lambda: library.output(*arguments, None, form="json", on_write=lambda: library.cancel(opened)))
    assert library.output(*arguments, None, form="json")


def test_the_candidate_while_the_baseline_is_read(library):
    path = trace("otf2").write()
    candidate = library.open(path)
    baseline = library.open(path, progress=lambda: library.cancel(candidate) or True)
    assert_cancelled(lambda: library.output("compare", baseline, candidate, None))


def test_while_a_fifo_has_no_writer(library):
    os.mkfifo("fifo")
    assert_cancelled(lambda: library.open("fifo", progress=lambda: False))
    assert_cancelled(lambda: library.open(profile().write(Path()), progress=lambda: False, kallsyms="fifo"))


def test_while_lines_are_parsed_with_blank_ones_between(library):
    Path("m.csv").write_text("benchmark,value\n" + "\nsort,1.5\n" * 200_000)
    calls = []
    opened = library.open("m.csv", progress=lambda: calls.append(1) or len(calls) < 5)
    assert_cancelled(lambda: library.output("export", opened, b"folded", None))
