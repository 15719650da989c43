"""Names that are not in the mapped file: debug files, dwz, MiniDebugInfo and perf's cache."""

import shutil

import pytest
from names_programs import (
    CHAINS,
    HEADER,
    NAMELESS,
    SYMBOLS_ONLY,
    build_app,
    build_other_app,
    record_marks,
    recorded_marks,
    split_debug_file,
    symbolize,
    symbolized_marks,
)
from support.elf import command
from support.tool import needs, table

pytestmark = needs("gcc", "objcopy")


@pytest.mark.parametrize("symbols_kept", [False, True])
def test_a_compressed_debug_file(tmp_path, symbols_kept):
    app = build_app(tmp_path)
    command("objcopy", "--only-keep-debug", "--compress-debug-sections", app.path, tmp_path / "app.dbg")
    strip = "--strip-debug" if symbols_kept else "--strip-all"
    command("objcopy", strip, f"--add-gnu-debuglink={tmp_path / 'app.dbg'}", app.path)
    assert recorded_marks(record_marks(app, tmp_path)) == CHAINS


def test_a_debug_file_can_be_symbolized_alone(tmp_path):
    app = build_app(tmp_path)
    debug_file = split_debug_file(app, tmp_path / "app.dbg")
    app.path.unlink()
    address = app.symbols["in_innermost"]
    assert symbolize(debug_file, [address]) == {address: CHAINS["in_innermost"]}


def share_dwarf(app, link=None):
    """Moves what the program has in common with a copy of itself into common.debug."""
    shared = app.path.with_name("common.debug")
    twin = shutil.copy(app.path, app.path.with_name("twin"))
    command("dwz", "-m", shared, "-M", link or shared, app.path, twin)
    assert b"most\0" in shared.read_bytes()
    return shared


@needs("dwz")
@pytest.mark.parametrize(("version", "link"), [("-gdwarf-4", None), ("-gdwarf-5", "common.debug")])
def test_dwz(tmp_path, version, link):
    app = build_app(tmp_path, version, header=HEADER + "struct worth_sharing { int a, b, c, d, e, f; } shared;\n")
    assert ".debug_info" in command("readelf", "-SW", share_dwarf(app, link))
    assert recorded_marks(record_marks(app, tmp_path)) == CHAINS


@needs("dwz")
def test_dwz_that_shares_only_strings(tmp_path):
    app = build_app(tmp_path, "-gdwarf-5")
    if ".debug_info" in command("readelf", "-SW", share_dwarf(app)):
        pytest.skip("this dwz shares more than strings")
    assert recorded_marks(record_marks(app, tmp_path)) == CHAINS


@needs("dwz")
@pytest.mark.parametrize("fate", ["missing", "of another build"])
def test_dwz_without_its_shared_file(tmp_path, fate):
    app = build_app(tmp_path / "app", "-gdwarf-4")
    shared = share_dwarf(app)
    shared.unlink()
    if fate != "missing":
        share_dwarf(build_other_app(tmp_path / "other", "-gdwarf-4")).replace(shared)
    path = record_marks(app, tmp_path)
    assert recorded_marks(path) == SYMBOLS_ONLY
    assert any(str(shared) in row["message"] for row in table("findings", path))


@needs("dwz")
@pytest.mark.parametrize("fate", ["kept", "of another build"])
def test_dwz_with_the_link_of_dwarf_5(tmp_path, fate):
    """`dwz -5` names the shared file in .debug_sup. Reading it is optional, but no name may be wrong."""
    apps = [build_app(tmp_path / "app"), build_other_app(tmp_path / "other")]
    for app in apps:
        twin = shutil.copy(app.path, app.path.with_name("twin"))
        command("dwz", "-5", "-m", app.path.with_name("common.debug"), app.path, twin)
    if fate != "kept":
        (tmp_path / "other" / "common.debug").replace(tmp_path / "app" / "common.debug")
    names = {function for function, _, _ in symbolized_marks(apps[0])["in_innermost"]}
    assert {"outer"} <= names <= {"outer", "middle", "innermost", None}


@needs("xz")
@pytest.mark.parametrize(("cut", "expected"), [(None, SYMBOLS_ONLY), (200, NAMELESS)])
def test_mini_debug_info(tmp_path, cut, expected):
    app = build_app(tmp_path)
    mini = split_debug_file(app, tmp_path / "mini")
    command("strip", "--strip-debug", mini)
    command("xz", mini)
    packed = mini.with_suffix(".xz")
    packed.write_bytes(packed.read_bytes()[:cut])
    command("objcopy", f"--add-section=.gnu_debugdata={packed}", app.path)
    assert recorded_marks(record_marks(app, tmp_path)) == expected


@pytest.mark.parametrize("variable", ["HOME", "PERF_BUILDID_DIR"])
@pytest.mark.parametrize("same_build", [True, False])
def test_perfs_cache(tmp_path, monkeypatch, variable, same_build):
    app = build_app(tmp_path / "app")
    cached = app if same_build else build_other_app(tmp_path / "other")
    entry = tmp_path / ".debug" / ".build-id" / app.build_id[:1].hex() / app.build_id[1:].hex()
    split_debug_file(cached, entry / "debug")
    cached.path.replace(entry / "elf")
    app.path.unlink(missing_ok=True)
    monkeypatch.setenv(variable, str(tmp_path if variable == "HOME" else tmp_path / ".debug"))
    assert recorded_marks(record_marks(app, tmp_path)) == (CHAINS if same_build else NAMELESS)
