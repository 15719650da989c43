"""Checks that includes follow the order of layers in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def folders_in(name: str) -> list[str]:
    return [f"{name}/{folder.name}" for folder in sorted((ROOT / "src" / name).iterdir()) if folder.is_dir()]


FORMATS, SUBJECTS = folders_in("formats"), folders_in("subjects")

# What stands directly under each layer. A layer may also include whatever those may.
BELOW: dict[str, list[str]] = {
    "base": [],
    "table": ["base"],
    "symbols": ["base"],
    "otf2": ["base"],
    "import": ["table", "symbols"],
    **{name: ["import", "otf2"] for name in FORMATS},
    "engine": FORMATS,
    "output": ["table"],
    "subjects": ["engine", "output"],
    **{name: ["subjects/profile"] for name in SUBJECTS},
    "subjects/profile": ["subjects"],
    "subjects/gpu": ["subjects/mpi"],
    "sql": ["engine"],
    "export": ["sql", *SUBJECTS],
    "run": SUBJECTS,
    "api": ["export", "run"],
    "cli": ["base"],
}
# The writer of our own results file lives beside its reader.
EXCEPTIONS = {("run", "formats/results/writer.h")}


def layer_of(folder: str) -> str:
    """A layer may have folders of its own, such as subjects/io/page."""
    return "/".join(folder.split("/")[: 2 if folder.startswith(("formats/", "subjects/")) else 1])


def reachable(layer: str) -> set[str]:
    return {layer}.union(*(reachable(lower) for lower in BELOW[layer]))


def allowed(layer: str) -> set[str]:
    """Only `engine` sees the readers; those above it see tables."""
    hidden = set() if layer == "engine" else set(FORMATS) - {layer}
    return (reachable(layer) - hidden) | {"perfloom"}


def main() -> int:
    faults = []
    for path in sorted([*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("cli/*.[ch]")]):
        name = path.relative_to(ROOT)
        layer = layer_of(str(name.parent).removeprefix("src/"))
        if layer not in BELOW:
            faults.append(f"{name}: {layer} is not a layer")
            continue
        for included in re.findall(r'^#include "(.+)"', path.read_text(encoding="utf-8"), re.MULTILINE):
            if (layer, included) in EXCEPTIONS:
                continue
            if layer_of(str(Path(included).parent)) not in allowed(layer):
                faults.append(f"{name}: {layer} may not include {included}")
    print("\n".join(faults) or "includes follow the layers")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
