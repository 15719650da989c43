"""The wheel, and pip's own build from a git URL, each in a new virtual environment."""

import shutil
import zipfile

import pytest
from installing import (
    GLIBC,
    RECORDING,
    as_user,
    check_main_job,
    check_sql,
    compiler_cache,
    libraries_from_elsewhere,
    needed_glibc,
    output,
    package,
)
from support.tool import ROOT, run

# What every manylinux system has.
SYSTEM = {*GLIBC, "libz.so.1"}
PROGRAM = """
import importlib.resources, sys, perfloom
assert perfloom.__file__.startswith(sys.prefix)
assert (importlib.resources.files(perfloom) / "py.typed").is_file()
print("perfloom", perfloom.__version__)
print(perfloom.report(sys.argv[1], symfs=sys.argv[2]))
"""


def check_environment(home, environment):
    said = as_user(home, environment / "bin" / "python", "-c", PROGRAM, *RECORDING[::2])
    assert said.startswith(run("--version").stdout)
    assert "simulate → sum_forces → attract" in said
    check_main_job(home, environment / "bin" / "perfloom")


@pytest.fixture(scope="module")
def environment(home):
    as_user(home, "python3", "-m", "venv", "wheeled")
    as_user(home, "wheeled/bin/pip", "install", "--no-index", shutil.copy(package("*.whl"), home))
    return home / "wheeled"


def test_the_wheel_gives_the_import_and_the_command(home, environment):
    check_environment(home, environment)
    check_sql(home, environment / "bin" / "perfloom")


@pytest.mark.parametrize(("place", "folder"), [("--user", ".local"), ("--target=aside", "aside")])
def test_the_command_works_outside_a_virtual_environment(home, environment, place, folder):
    [pip] = environment.glob("lib/*/site-packages/pip")
    install = ["install", "--no-index", "--ignore-installed", place, package("*.whl").name]
    as_user(home, "python3", pip, *install, PIP_BREAK_SYSTEM_PACKAGES="1")
    found = {"PYTHONPATH": folder} if folder == "aside" else {}
    assert as_user(home, f"{folder}/bin/perfloom", "--version", **found) == run("--version").stdout


def test_the_launcher_leaves_the_environment_as_it_was(home, environment):
    as_user(home, environment / "bin" / "perfloom", "bench", "--rounds", "1", "env >seen")
    assert "HOME=" in (home / "seen").read_text()
    assert "LC_CTYPE" not in (home / "seen").read_text()


def test_the_wheel_needs_only_the_glibc_that_its_name_states(environment):
    [installed] = environment.glob("lib/*/site-packages")
    assert set(libraries_from_elsewhere(installed, "perfloom")) <= SYSTEM
    assert package(f"*-abi3-*manylinux_{needed_glibc(installed).replace('.', '_')}_*.whl")


def test_the_wheel_has_every_module_and_the_licences():
    with zipfile.ZipFile(package("*.whl")) as wheel:
        names = wheel.namelist()
        [notices] = [wheel.read(name).decode() for name in names if name.endswith("licenses/THIRD-PARTY")]
    sources = {str(path.relative_to(ROOT / "python")) for path in (ROOT / "python" / "perfloom").rglob("*.py")}
    extensions = {f"perfloom/_{path.name}.abi3.so" for path in (ROOT / "python" / "src").iterdir() if path.is_dir()}
    assert sources | extensions <= set(names)
    assert any(name.endswith("licenses/LICENSE") for name in names)
    assert "elfutils=" in notices and "==== LGPL-3 ====" in notices


def test_pip_builds_it_from_a_git_url(home):
    as_user(home, "python3", "-m", "venv", "built")
    (home / "tmp").mkdir()
    # A build folder inside pip's clone keeps the sources' relative paths, by which the compiler cache knows them.
    install = ["install", "--no-cache-dir", "--config-settings=build-dir=build", f"git+{ROOT.as_uri()}"]
    output(home / "built" / "bin" / "pip", *install, cwd=home, env={**compiler_cache(home), "TMPDIR": home / "tmp"})
    check_environment(home, home / "built")
