"""Flame graphs as SVG, plain and differential."""

from xml.etree import ElementTree

import pytest
from export_inputs import MS, Scene, random_scene
from export_one_job import write_all
from support.tool import run

SVG = "{http://www.w3.org/2000/svg}"


def boxes(text):
    """Each box's title, left edge, width, row from the bottom, and colour."""
    found = [
        (group.findtext(f"{SVG}title"), group.find(f"{SVG}rect").attrib)
        for group in ElementTree.fromstring(text.encode()).iter(f"{SVG}g")
    ]
    rows = sorted({int(box["y"]) for _, box in found}, reverse=True)
    return [
        (title, float(box["x"]) - 10, float(box["width"]), rows.index(int(box["y"])), box["fill"])
        for title, box in found
    ]


def test_each_box_has_its_stacks_share_and_stands_on_its_caller(tmp_path):
    arguments, model = random_scene(tmp_path, 9)
    whole, path = sum(period for *_, period in model), []
    drawn = boxes(run("export", "flamegraph", *arguments).stdout)
    assert len(drawn) > 50
    for title, left, width, row, _ in drawn:
        path[row:] = [(title.split()[0], left, width)]
        names = tuple(name for name, *_ in path)
        assert width == pytest.approx(
            1200 * sum(period for *_, stack, period in model if stack[: row + 1] == names) / whole, abs=0.06
        )
        assert row == 0 or (path[-2][1] - 0.11 <= left and left + width <= path[-2][1] + path[-2][2] + 0.21)


def test_names_stay_text_and_other_metrics_are_told_of(tmp_path):
    log, _, *profile = write_all(tmp_path)
    done = run("export", "flamegraph", log, *profile)
    assert any(title.startswith('</script>"<&') for title, *_ in boxes(done.stdout))
    assert "job.darshan: it has no cpu-clock" in done.stderr


def test_files_are_drawn_side_by_side(tmp_path):
    drawn = boxes(run("export", "flamegraph", write_all(tmp_path)[0]).stdout)
    assert [(title.split()[0], round(width), row) for title, _, width, row, _ in drawn] == [
        ("/scratch/mesh", 171, 0),
        ("/scratch/result", 1029, 0),
    ]


def test_a_comparison_colours_what_changed(tmp_path):
    for side, costs in {"old": {"work": 10, "leaf": 20}, "new": {"work": 30, "leaf": 15}}.items():
        scene = Scene(tmp_path / side)
        for time, (name, cost) in enumerate(costs.items(), 1):
            scene.hit(time, "main", name, period=cost * MS)
        scene.arguments()
    run("compare", tmp_path / "old", tmp_path / "new", "--symfs", tmp_path / "new", "-o", tmp_path / "diff.svg")
    drawn = {
        title: bytes.fromhex(fill[1:]) for title, *_, fill in boxes((tmp_path / "diff.svg").read_text(encoding="utf-8"))
    }
    red, _, blue = drawn["work (30.0 ms, 66.7%; +20.0 ms, in its own code +20.0 ms)"]
    assert red > blue
    red, _, blue = drawn["leaf (15.0 ms, 33.3%; −5.00 ms, in its own code −5.00 ms)"]
    assert red < blue
