"""The writing half of OTF2's low-level module `_otf2`, under its names and signatures.

import perfloom.libotf2 as _otf2  # was: import _otf2

New programs are shorter with perfloom.otf2.
"""

from typing import TYPE_CHECKING

from ._libotf2_archive import *  # noqa: F403
from ._libotf2_constants import *  # noqa: F403
from ._libotf2_records import *  # noqa: F403
from ._libotf2_values import *  # noqa: F403
from ._libotf2_writers import *  # noqa: F403

# The release of `_otf2` whose functions these are.
VERSION_MAJOR, VERSION_MINOR, VERSION_BUGFIX, VERSION_SUFFIX = 3, 2, 0, ""
__version__ = VERSION = "3.2"

# By a part of its name, why a function of `_otf2` is not here.
_ABSENT = {
    ("Reader", "SelectLocation", "SwitchFileMode", "Hint"): (
        'it only writes; read with perfloom.open(path).table("slices"), or with the package otf2'
    ),
    ("Collective",): "several processes write one archive with perfloom.otf2.Archive(folder, join=True)",
    ("Lock",): "any thread may use any writer without it",
    ("Memory",): "perfloom.otf2.Archive(folder, memory_budget=...) limits the memory",
    ("Snap", "Thumb", "Marker", "Rewind", "Estimator"): (
        "snapshots, thumbnails, markers, rewinding and estimates of size need the package otf2"
    ),
}

if not TYPE_CHECKING:  # A checker that saw __getattr__ would accept any name.

    def __getattr__(name: str) -> object:
        why = next((f": {why}" for parts, why in _ABSENT.items() if any(part in name for part in parts)), "")
        raise AttributeError(f"perfloom.libotf2 has no {name}{why}")
