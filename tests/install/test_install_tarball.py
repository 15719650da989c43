"""The relocatable tarball, as a user without root has it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from installing import (
    GLIBC,
    IS_ROOT,
    NOBODY,
    RECORDING,
    as_user,
    check_main_job,
    check_sql,
    libraries_from_elsewhere,
    needed_glibc,
    output,
    package,
)
from support.tool import ROOT


@pytest.fixture(scope="module")
def tree(home):
    tarball = shutil.copy(package("*glibc*.tar.gz"), home)
    as_user(home, "tar", "-xf", tarball)
    return Path(tarball.removesuffix(".tar.gz")).rename(home / "my tools")


def test_it_runs_the_main_job_through_a_link(home, tree):
    (home / "perfloom").symlink_to(tree / "bin" / "perfloom")
    check_main_job(home, home / "perfloom")
    check_sql(home, home / "perfloom")


def test_it_needs_only_the_glibc_that_its_name_and_the_manual_state(tree):
    assert set(libraries_from_elsewhere(tree)) <= GLIBC
    assert package(f"*-glibc{needed_glibc(tree)}.tar.gz")
    if "bookworm" in Path("/etc/os-release").read_text():
        assert f"glibc {needed_glibc(tree)}" in (ROOT / "docs" / "install.md").read_text()


@pytest.mark.skipif(not IS_ROOT, reason="chroot needs root")
def test_on_a_system_that_has_nothing_but_glibc(home, tree):
    for path in re.findall(r"(/lib\S*) \(0x", output("ldd", tree / "bin" / "perfloom")):
        if Path(path).is_file() and not path.startswith("/lib/perfloom"):
            output("cp", "--dereference", "--parents", path, home)
    # Without /proc the loader cannot tell where a program is.
    bare = ["env", "LD_ORIGIN_PATH=/my tools/bin", "TMPDIR=/", "chroot", f"--userspec={NOBODY}:{NOBODY}", home]
    bare.append("/my tools/bin/perfloom")
    assert "simulate → sum_forces → attract" in output(*bare, *RECORDING)
    refused = subprocess.run([*bare, "recording.tar.gz"], capture_output=True, text=True)
    assert refused.returncode == 1
    assert "install libarchive" in refused.stderr


def test_a_program_links_with_it(home, tree):
    shutil.copy(ROOT / "examples" / "scan.c", home)
    line = 'eval cc scan.c $(pkg-config --cflags --libs perfloom) -o scan && ./scan "$0"'
    paths = {"PKG_CONFIG_PATH": tree / "lib" / "pkgconfig", "LD_LIBRARY_PATH": tree / "lib"}
    assert "orbits" in as_user(home, "sh", "-c", line, RECORDING[0], **paths)


def test_it_has_the_licences_of_what_it_bundles(tree):
    notices = (tree / "share" / "doc" / "perfloom" / "THIRD-PARTY").read_text()
    for needed in (
        "elfutils=",
        "libiberty",
        "xxhash=",
        "libmd=",
        "utf8proc=",
        "zstd=",
        "==== LGPL-3 ====",
        "==== GPL-3 ====",
    ):
        assert needed in notices
