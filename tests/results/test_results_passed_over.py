"""A search of a folder tells of the files that seem to be results, and of no others."""

import shutil

import pytest
from support.tool import run, table

GO = "goarch: amd64\n" + "".join(f"BenchmarkGet-8 \t 100 \t {value} ns/op\n" for value in (50, 51, 50, 49, 50, 50))
SUMMARY = "command,mean,stddev,median,user,system,min,max\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/shop.txt").write_text(GO)
    return tmp_path / "results"


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("jvm.txt", "# JMH version: 1.37\n", "JMH"),
        ("A-report.csv", "Method,Job,AnalyzeLaunchVariance,Mean\nA,Dry,False,1 ns\n", "BenchmarkDotNet"),
        ("sample.json", '{"sampling_mode": "Flat", "iters": [1], "times": [2]}', "criterion"),
        ("mine.json", '[{"name": "a", "unit": "ms", "value": 3}]', "seems to be results"),
        ("table.csv", "a,b\nc,d\n", "table"),
        ("cart.txt", "", "empty"),
        ("cart.json", '{\n  "cont', "not valid JSON"),
        ("cart.json", "\0" * 100, "not text"),
        ("cart.txt", "FAIL\texample.org/cart [build failed]\n", "go test"),
        ("rust.txt", "test sum ... bench:  12 ns/iter (+/- 1)\n", "cargo bench"),
    ],
)
def test_what_seems_to_be_results_is_named(folder, name, text, why):
    (folder / name).write_text(text)
    for place in folder, shutil.make_archive(folder, "zip", folder):
        said = run(place).stderr
        assert f"{name}: passed over" in said and why in said
        assert run("compare", place, place, "--fail-on", "slower", status=3).stdout


def test_notes_logs_and_descriptions_are_not(folder):
    beside = {
        "README.md": GO.replace("Get", "Example"),
        "notes.txt": "",
        "build.log": "FAIL\tlint\n",
        "stderr.txt": "",
        "machine.json": '{"host": "a", "latency": 3}',
        "labels.json": '{"branch": "main"}',
        "commit.txt": "abc123\n",
        ".gitkeep": "",
        "tests.json": '{"Action":"output","Package":"p","Output":"=== RUN   TestA\\n"}\n' * 2,
        "shop.out": "  Time (mean ± σ): 1 ms\n  Range (min … max): 1 ms\n",
    }
    for name, text in beside.items():
        (folder / name).write_text(text)
    assert run("compare", folder, folder, "--fail-on", "slower").stderr == ""
    assert [row["benchmark"] for row in table("benchmarks", folder)] == ["Get-8"]


def test_a_link_to_results_that_are_gone_is_named(folder):
    (folder / "cart.json").symlink_to("gone")
    assert "cart.json" in run("compare", folder, folder, "--fail-on", "slower", status=3).stderr


def test_a_format_that_was_asked_for_leaves_the_others_out(folder):
    (folder / "table.csv").write_text(SUMMARY)
    assert run(folder, "--input-format", "go").stderr == ""
