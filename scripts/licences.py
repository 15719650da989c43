"""Gathers the licences of others' code in a package, from the Debian or conda packages that it came in."""

import json
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# Debian keeps the long licences in one place, and its packages only refer to them.
COMMON = Path("/usr/share/common-licenses")

NOTICE = """\
perfloom is under the MIT licence. This package also holds code of others. The packages that it was taken from are
listed below, and their licences follow. Whoever distributes those packages has their source.

Of libiberty, only the C++ and Rust demanglers are linked in. They are under the LGPL, version 2 or later, or the GPL
with an exception that permits linking. To use a changed copy, build perfloom's source against it. Of xxHash, the
header is compiled in.
"""
BUNDLING_NOTICE = """
The others are shared libraries with new names, which may be replaced. elfutils offers its libraries under a choice of
licences, of which this package takes the LGPL, version 3 or later.
"""


@dataclass(frozen=True, order=True)
class Origin:
    name: str
    terms: str


def from_conda(file: Path) -> Origin | None:
    for prefix in file.parents:
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_bytes())
            if str(file.relative_to(prefix)) in package["files"]:
                folder = Path(package["extracted_package_dir"], "info", "licenses")
                if not folder.parent.is_dir():
                    sys.exit(f"{folder} has been cleaned away; make the environment again")
                texts = [path.read_text("utf-8") for path in sorted(folder.rglob("*")) if path.is_file()]
                return Origin(f"{package['name']}={package['version']} (conda-forge)", "\n".join(texts))
    return None


def from_debian(file: Path) -> Origin | None:
    """dpkg may know a file by its path from before /lib became /usr/lib."""
    search = ["dpkg-query", "--search", str(file), str(file).removeprefix("/usr")]
    owner = subprocess.run(search, capture_output=True, text=True).stdout.split(": ")[0]
    if not owner:
        return None
    show = ["dpkg-query", "--show", "--showformat=${source:Package}=${source:Version}", owner]
    name = f"{subprocess.check_output(show, text=True)} ({platform.freedesktop_os_release()['PRETTY_NAME']})"
    return Origin(name, Path("/usr/share/doc", owner.split(":")[0], "copyright").read_text("utf-8"))


def origin_of(file: Path) -> Origin:
    origin = from_conda(file.resolve()) or from_debian(file.resolve())
    return origin or sys.exit(f"{file} is in no package, so its licence is unknown")


def notices(compiled_in: list[Path], bundled: list[Path]) -> str:
    origins = sorted({origin_of(file) for file in compiled_in + bundled})
    text = NOTICE + BUNDLING_NOTICE * bool(bundled) + "\n" + "".join(f"    {origin.name}\n" for origin in origins)
    referred = re.findall(r"common-licenses/([\w.-]*\w)", "".join(origin.terms for origin in origins))
    for name in sorted({"GPL-2", "LGPL-2", *referred, *["GPL-3", "LGPL-3"] * bool(bundled)}):
        origins.append(Origin(name, (COMMON / name).read_text("utf-8")))
    return text + "".join(f"\n\n==== {origin.name} ====\n\n{origin.terms}" for origin in origins if origin.terms)
