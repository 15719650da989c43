"""A sweep's record of which files make which batch, so that it can go on from where it stopped."""

from __future__ import annotations

import errno
import fcntl
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._batches import Batch, Source, share_out
from .errors import CorruptError, UnsupportedError, UsageError

NAME = "_sweep.jsonl"
VERSION = 1


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other sweeps out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / NAME).exists() and any(not path.name.startswith((".", "_")) for path in folder.iterdir()):
        raise UsageError(f"{folder}: the folder holds other files", "name a new or empty folder", str(folder))
    with (folder / "_lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # Lustre is often mounted without locks.
            if error.errno in (errno.EAGAIN, errno.EACCES):
                raise UsageError(f"{folder}: another sweep is writing here", "wait for it", str(folder)) from None
        yield


def _read(path: Path, settings: Mapping[str, Any]) -> list[Batch]:
    batches: list[Batch] = []
    number = 1
    try:
        with path.open(encoding="utf-8-sig") as file:
            head = json.loads(file.readline())
            if head["perfloom_sweep"] > VERSION:
                raise UnsupportedError(f"{path}: a newer perfloom wrote this", "upgrade perfloom", str(path))
            if head["settings"] != settings:
                raise UsageError(
                    f"{path}: this sweep was begun with other settings: {json.dumps(head['settings'])}",
                    "give the same ones, or name a new folder",
                    str(path),
                )
            for line in file:
                number += 1
                if line.strip():
                    batches.append(
                        [Source(int(n), kind, [*map(os.fspath, files)]) for n, kind, files in json.loads(line)]
                    )
    except UsageError:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise CorruptError(f"{path}: line {number} is damaged: {error}", "sweep into a new folder", str(path)) from None
    return batches


def update(folder: Path, found: Iterable[Source], settings: Mapping[str, Any], batch_files: int) -> list[Batch]:
    """Returns all batches: the earlier ones, and new ones for the files that those do not have."""
    path = folder / NAME
    settings = json.loads(json.dumps(settings, default=os.fspath))
    batches = _read(path, settings) if path.exists() else []
    known = {source.files[0] for batch in batches for source in batch if source.files}
    first = max((source.number + 1 for batch in batches for source in batch), default=0)
    new = (source for source in found if source.files[0] not in known)
    if more := list(share_out((source._replace(number=n) for n, source in enumerate(new, first)), batch_files)):
        batches += more
        with path.with_suffix(".new").open("w", encoding="utf-8") as file:
            file.writelines(
                f"{json.dumps(line)}\n" for line in [{"perfloom_sweep": VERSION, "settings": settings}, *batches]
            )
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, path)
    return batches
