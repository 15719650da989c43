"""What the short lists leave out, unknown commands, and `view`."""

import re
import stat
from pathlib import Path

import pytest
from drill_inputs import by_name, write_folded, write_processes
from support.tool import report, run


def hottest_path(text):
    return " ".join(text.partition("hottest path")[2].partition("\n\n")[0].split())


def by_total(text):
    return re.findall(r"% +(\S+)$", text.partition("by total")[2].partition("\n\n")[0], re.MULTILINE)


def test_start_up_code_is_passed_over():
    path = write_folded([("_start;__libc_start_main;main;std::rt::lang_start;app::run;step", 9)])
    text = run(path).stdout
    assert hottest_path(text) == "main → app::run → step (100.0%)"
    assert sorted(by_total(text)) == ["app::run", "main", "step"]
    assert report(path)["hot_path"][0]["name"] == "_start"


def test_start_up_code_that_does_the_work_is_shown():
    assert "clone" in by_total(run(write_folded([("main;spawn;clone", 9)])).stdout)


def test_a_long_path_keeps_the_programs_own_frames():
    inside = [f"std::detail::some_long_helper_number_{number}" for number in range(20)]
    text = run(write_folded([(("main", "load", "index", "rank", "std::sort", *inside), 9)])).stdout
    assert hottest_path(text) == f"main → load → index → rank → std::sort → … 19 more → {inside[-1]} (100.0%)"


def test_many_processes_are_added_up_by_program():
    text = run(write_processes([("cc1", ["a"], 10)] * 6 + [("ld", ["a"], 40)])).stdout
    assert re.search(r"60\.0% .* 6  cc1\n +40\.0% .* 1  ld\n", text) and "busiest threads" not in text


def test_processes_of_different_names_keep_the_list_of_threads():
    assert "busiest threads" in run(write_processes([(f"p{number}", ["a"], 10) for number in range(6)])).stdout


def test_an_mpi_call_stands_for_the_insides_of_its_library():
    path = write_folded([("main;PMPI_Wait;progress;poll", 60), ("main;PMPI_Wait", 10), ("main;relax;poll", 30)])
    text, tables = run(path).stdout, report(path)
    assert "progress" not in text and hottest_path(text) == "main → PMPI_Wait (70.0%)"
    expected = {"PMPI_Wait": (70, 70), "poll": (30, 30), "relax": (0, 30), "main": (0, 100)}
    assert by_name(tables["mpi_profile"]) == expected
    assert by_name(tables["profile"])["poll"] == (90, 90)
    assert report(path, "--ignore", "MPI")["mpi_profile"] == []


@pytest.mark.parametrize(("word", "usage"), [("annotate", "--annotate FUNCTION"), ("diff", "perfloom compare")])
def test_another_tools_command_is_translated_unless_it_is_a_file(word, usage):
    assert usage in run(word, "perf.data", status=2).stderr
    assert "step" in run(write_folded([("main;step", 1)], word)).stdout


def view(*arguments, status=0, **environment):
    environment |= {"PATH": str(Path("bin").absolute()), "TMPDIR": str(Path.cwd())}
    return run("view", *arguments, env=environment, status=status)


def add_browser(name, status=0):
    """`view` waits for a browser with the name of one that needs the terminal."""
    Path("bin").mkdir(exist_ok=True)
    Path("bin", name).write_text(f'#!/bin/sh\nprintf "%s\\n" {name} "$@" >> asked\nexit {status}\n')
    Path("bin", name).chmod(0o755)


def test_view_tries_each_browser_and_passes_the_path_as_one_word():
    add_browser("lynx", status=1)
    add_browser("w3m")
    page = Path("a $(b) c.html").absolute()
    done = view(write_folded([("main", 1)]), "-o", page.name, BROWSER="none:lynx:w3m -x %s -y")
    assert Path("asked").read_text().splitlines() == ["lynx", str(page), "w3m", "-x", str(page), "-y"]
    assert done.stderr == "" and page.read_text(encoding="utf-8").lower().startswith("<!doctype html")


@pytest.mark.parametrize("has_opener", [True, False])
def test_view_prints_the_path_of_a_private_page(has_opener):
    if has_opener:
        add_browser("xdg-open")
    done = view(write_folded([("main", 1)]))
    assert stat.S_IMODE(Path(done.stdout.strip()).stat().st_mode) == 0o600
    assert ("no browser" in done.stderr) != has_opener


def test_view_leaves_no_page_after_a_failure():
    view("missing.data", status=1)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("member", ["compare", "operator<", "find<std::pair<int, int> >::next"])
def test_a_long_template_keeps_the_name_of_its_member(member):
    name = f"std::table<{'std::pair<int, long>, ' * 9}int>::{member}(int) const"
    text = run(write_folded([(("main", name), 5)]), env={"COLUMNS": "80"}).stdout
    assert text.count(f"…>::{member.rpartition('::')[2]}") == 3, "by self, by total and in the hottest path"
    assert max(map(len, text.splitlines())) <= 80


def test_a_long_namespace_keeps_the_name_of_its_function():
    text = run(write_folded([(("main", "engine::base::numbers::(anonymous namespace)::reduce(double)"), 5)])).stdout
    assert "…::reduce (100.0%)" in text


@pytest.mark.parametrize(
    "start",
    [
        ("_M_invoke<0>", "__invoke<main()::<lambda()> >", "__invoke_impl<void, main()::<lambda()> >"),
        ("JS: node:internal/main/run_main_module:1:1", "JS:Module._load node:internal/modules/cjs/loader:1003:24"),
        ("StubRoutines (1)",),
    ],
)
def test_the_frames_that_lead_into_a_lambda_or_a_script_are_passed_over(start):
    text = run(write_folded([((*start, "operator()", "work"), 5)])).stdout
    assert "hottest path  operator() → work" in text
    assert not any(name in text.partition("by total")[2] for name in start)
