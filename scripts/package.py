"""usage: package.py BUILD [source|deb|tarball|wheel]...

Makes packages of a finished build in BUILD/dist; all four, unless some are named. docs/install.md describes them.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import licences

ROOT = Path(__file__).resolve().parent.parent
# The last that works with Debian 12's patchelf.
AUDITWHEEL = "auditwheel==6.4.2"
GLIBC = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux.*)\.so\.\d+")

CONTROL = """\
Package: perfloom
Version: {version}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {kib}
Depends: {depends}, libexpat1, libarchive13 | libarchive13t64
Recommends: libcurl4 | libcurl4t64, libdebuginfod1 | libdebuginfod1t64
Suggests: linux-perf, adb
Section: devel
Priority: optional
Description: says where the time went, whether it got slower, and why
 perfloom runs benchmarks, records profiles, and reads perf.data, simpleperf,
 OTF2, Darshan and LITMUS^RT files. It gives reports, typed tables, HTML pages
 and files for other viewers.
 .
 This package has the command, the libraries and their headers.
"""


@dataclass
class Build:
    folder: Path

    def setting(self, name: str) -> str:
        cache = (self.folder / "CMakeCache.txt").read_text(encoding="utf-8")
        return str(re.findall(rf"^{name}:\w+=(.*)", cache, re.MULTILINE)[0])

    @property
    def version(self) -> str:
        return self.setting("CMAKE_PROJECT_VERSION")


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def linked_files(folder: Path) -> list[Path]:
    """The programs and shared libraries under a folder."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink()]
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def libraries_of(program: Path) -> dict[str, Path]:
    """All that it loads when it starts, but for glibc, by soname."""
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", output("ldd", program), re.MULTILINE)
    return {name: Path(path) for name, path in found if not GLIBC.fullmatch(name)}


def oldest_glibc(files: list[Path]) -> str:
    versions: list[str] = re.findall(r"Name: GLIBC_([\d.]+)", output("readelf", "--version-info", *files))
    return max(versions, key=lambda version: [int(part) for part in version.split(".")])


def notices(build: Build, bundled: list[Path]) -> str:
    compiled_in = [Path(build.setting("IBERTY")), Path(build.setting("INCLUDED_libxxhash_INCLUDEDIR"), "xxhash.h")]
    return licences.notices(compiled_in, bundled)


def install(build: Build, prefix: Path) -> None:
    output("cmake", "--install", build.folder, "--prefix", prefix, "--strip")
    output("strip", "--strip-debug", *prefix.rglob("*.a"))


def pack(folder: Path) -> Path:
    packed = folder.with_name(f"{folder.name}.tar.gz")
    anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--sort=name", "--mode=go=rX"]
    output("tar", "--create", "--gzip", "--file", packed, *anonymous, "--directory", folder.parent, folder.name)
    return packed


def make_source(build: Build, work: Path) -> Path:
    folder = work / f"perfloom-{build.version}"
    for name in output("git", "ls-files", "-z", cwd=ROOT).rstrip("\0").split("\0"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name, follow_symlinks=False)
    return pack(folder)


def make_deb(build: Build, work: Path) -> Path:
    tree = work / "debian" / "perfloom"
    share = tree / "usr" / "share"
    install(build, tree / "usr")
    (share / "zsh" / "site-functions").rename(share / "zsh" / "vendor-completions")
    output("gzip", "-9n", share / "man" / "man1" / "perfloom.1")
    licence = (share / "doc" / "perfloom" / "LICENSE").rename(share / "doc" / "perfloom" / "copyright")
    licence.write_text(f"{licence.read_text('utf-8')}\n\n{notices(build, [])}", "utf-8")

    files = {path.relative_to(tree): path.stat().st_size for path in sorted(tree.rglob("*")) if not path.is_symlink()}
    control = tree / "DEBIAN"
    control.mkdir()
    (work / "debian" / "control").touch()  # dpkg-shlibdeps insists on it.
    architecture = output("dpkg", "--print-architecture")
    name, address = os.environ.get("DEBFULLNAME", "The perfloom maintainers"), os.environ.get("DEBEMAIL")
    text = CONTROL.format(
        version=build.version,
        architecture=architecture,
        maintainer=f"{name} <{address}>" if address else name,
        kib=sum(files.values()) // 1024,
        depends=output("dpkg-shlibdeps", "-O", *linked_files(tree), cwd=work).removeprefix("shlibs:Depends="),
    )
    (control / "control").write_text(text, "utf-8")
    (control / "triggers").write_text("activate-noawait ldconfig\n")
    major = build.version.split(".")[0]
    shlibs = (f"{library} {major} perfloom (>= {build.version})\n" for library in ("libperfloom", "libperfloom_otf2"))
    (control / "shlibs").write_text("".join(shlibs))
    (control / "md5sums").write_text(output("md5sum", *(f for f in files if (tree / f).is_file()), cwd=tree) + "\n")
    package = work / f"perfloom_{build.version}_{architecture}.deb"
    output("dpkg-deb", "--root-owner-group", "-z3", "--build", tree, package)
    return package


def make_tarball(build: Build, work: Path) -> Path:
    """The bundled libraries get new names, so that what is loaded later, such as libcurl, still finds the host's."""
    tree = work / "tree"
    install(build, tree)
    private = tree / build.setting("CMAKE_INSTALL_LIBDIR") / "perfloom"
    private.mkdir()
    bundled = libraries_of(tree / "bin" / "perfloom")
    renamed = {name: name.replace(".so", "-perfloom.so", 1) for name in bundled}
    for name, path in bundled.items():
        shutil.copyfile(path, private / renamed[name])
        output("patchelf", "--set-soname", renamed[name], private / renamed[name])
    for file in linked_files(tree):
        for name in sorted(renamed.keys() & output("patchelf", "--print-needed", file).split()):
            output("patchelf", "--replace-needed", name, renamed[name], file)
        output("patchelf", "--set-rpath", f"$ORIGIN/{os.path.relpath(private, file.parent)}", file)
    (tree / "share" / "doc" / "perfloom" / "THIRD-PARTY").write_text(notices(build, [*bundled.values()]), "utf-8")
    glibc = oldest_glibc(linked_files(tree))
    return pack(tree.rename(work / f"perfloom-{build.version}-{platform.machine()}-glibc{glibc}"))


def make_wheel(build: Build, work: Path) -> Path:
    tools = build.folder / "wheel-tools"
    pip: list[str | Path] = [tools / "bin" / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if not (tools / "bin" / "pip").exists():
        output(sys.executable, "-m", "venv", tools)
    output(*pip, "install", AUDITWHEEL)
    # Beside BUILD, the sources have the same relative paths, so that a compiler cache knows them.
    with tempfile.TemporaryDirectory(dir=build.folder.parent, prefix=f"{build.folder.name}-wheel-") as folder:
        settings = [
            f"--config-settings={text}" for text in (f"build-dir={folder}", "cmake.define.PERFLOOM_LAUNCHER=ON")
        ]
        output(*pip, "wheel", "--no-deps", "--wheel-dir", work, *settings, ROOT)
    [plain] = work.glob("*.whl")
    with zipfile.ZipFile(plain, "a") as wheel:  # auditwheel lists it in RECORD.
        entry = zipfile.ZipInfo(f"perfloom-{build.version}.dist-info/licenses/THIRD-PARTY")
        entry.external_attr = 0o100644 << 16
        wheel.writestr(entry, notices(build, [*libraries_of(build.folder / "perfloom").values()]))
    repair: list[str | Path] = [tools / "bin" / "auditwheel", "repair", "--wheel-dir", work / "repaired", plain]
    repaired = subprocess.run(repair, capture_output=True, text=True)
    if repaired.returncode:
        sys.exit(repaired.stderr)
    return next((work / "repaired").glob("*.whl"))


MAKERS: dict[str, Callable[[Build, Path], Path]] = {
    "source": make_source,
    "deb": make_deb,
    "tarball": make_tarball,
    "wheel": make_wheel,
}


def main() -> None:
    if len(sys.argv) < 2 or not MAKERS.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    os.umask(0o022)
    build = Build(Path(sys.argv[1]).resolve())
    dist = build.folder / "dist"
    shutil.rmtree(dist, ignore_errors=True)
    dist.mkdir()
    for kind in sys.argv[2:] or [kind for kind in MAKERS if kind != "source" or (ROOT / ".git").exists()]:
        with tempfile.TemporaryDirectory(dir=build.folder) as work:
            try:
                made = MAKERS[kind](build, Path(work))
            except (subprocess.CalledProcessError, FileNotFoundError) as failure:
                sys.exit(f"could not make the {kind} package: {failure}")
            print(f"{made.stat().st_size / 1e6:5.1f} MB  {os.path.relpath(dist / made.name)}", flush=True)
            made.rename(dist / made.name)


if __name__ == "__main__":
    main()
