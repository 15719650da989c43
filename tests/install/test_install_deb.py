"""The Debian package. It is unpacked, so that the machine stays as it is."""

import platform

import pytest
from installing import as_user, check_main_job, check_sql, libraries_from_elsewhere, output, package


@pytest.fixture(scope="module")
def root(home):
    output("dpkg-deb", "--extract", package("*.deb"), home / "root")
    return home / "root"


def test_it_runs_the_main_job(home, root):
    check_main_job(home, root / "usr" / "bin" / "perfloom")
    check_sql(home, root / "usr" / "bin" / "perfloom")


def test_apt_can_install_it():
    assert "Conf perfloom " in output("apt-get", "install", "--simulate", package("*.deb"))


def test_it_depends_on_all_that_it_loads(root):
    depends = output("dpkg-deb", "--field", package("*.deb"), "Depends")
    loaded = libraries_from_elsewhere(root)
    found = output("dpkg-query", "--search", *(f"*/{name}" for name in [*loaded, "libarchive.so.13"]))
    owners = {line.split(":")[0] for line in found.splitlines() if f"/{platform.machine()}-linux-gnu/" in line}
    assert "libelf1" in {name.removesuffix("t64") for name in owners}
    assert owners <= set(depends.replace(",", " ").split())


def test_its_files_are_where_debian_looks_for_them(home, root):
    share = root / "usr" / "share"
    for name in ("bash-completion/completions/perfloom", "zsh/vendor-completions/_perfloom"):
        assert "--complete" in (share / name).read_text()
    assert "--min-percent" in as_user(home, "man", "--manpath", share / "man", "perfloom")
    assert "libiberty=" in (share / "doc" / "perfloom" / "copyright").read_text()
