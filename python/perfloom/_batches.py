"""Shares many recordings out into batches, which any process can read by itself."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from . import _core
from ._news import Listener
from ._options import Inputs, flatten
from ._trace import Trace, open_exactly
from .errors import EmptyError, UsageError

BATCH_FILES = 1000
BATCH_BYTES = 16 << 20
_LEAST_PROFILE_BYTES = BATCH_BYTES // 64  # Finding its symbols takes time however small it is.
# These would treat each batch as if it were the whole.
_POOLING_OPTIONS = {"align", "group_by", "equal_samples"}


class Source(NamedTuple):
    number: int
    kind: str
    """A "file", a "large" source of several files, or an "archive" of any number of sources."""
    files: Sequence[str]


Batch = Sequence[Source]


def find(inputs: Inputs, options: Mapping[str, Any]) -> list[Source]:
    """With absolute paths, since workers have folders of their own. A file that is named twice counts once."""
    if pooling := _POOLING_OPTIONS & options.keys():
        raise UsageError(f"{min(pooling)} needs all sources in one process", "use perfloom.open()")
    handle = _core.handle()
    with Listener(handle) as news:
        fields = {name: value for name, value in options.items() if name != "quiet"}
        _core.open(handle, [os.path.abspath(path) for path in flatten([inputs])], fields, False, True)
    found: dict[str, tuple[str, list[str]]] = {}
    files: list[str] = []
    for kind, path, *_ in news.of_kind("found"):
        if kind != "more":
            files = []
            found.setdefault(path, (kind, files))
        files.append(path)
    return [Source(number, kind, files) for number, (kind, files) in enumerate(found.values())]


def _size(source: Source) -> int:
    """Of the "large" sources, a perf.data has its samples in itself, unlike the `data` of `perf record --threads`."""
    is_profile = source.kind == "large" and len(source.files) == 1 and ".data" in os.path.basename(source.files[0])
    if source.kind != "file" and not is_profile:
        return BATCH_BYTES
    try:
        return max(os.path.getsize(source.files[0]), _LEAST_PROFILE_BYTES * is_profile)
    except OSError:
        return 0  # Reading it will tell why.


def is_one_large_source(batch: Batch) -> bool:
    return len(batch) == 1 and batch[0].kind != "archive" and _size(batch[0]) >= BATCH_BYTES


def share_out(sources: Iterable[Source], most_files: int) -> Iterator[Batch]:
    """Neighbours share a batch up to BATCH_BYTES. Whatever is not one plain file has a batch to itself."""
    if most_files < 1:
        raise UsageError("a batch needs at least one file")
    batch: list[Source] = []
    size = 0
    for source in sources:
        more = max(_size(source), 1)
        if batch and (len(batch) == most_files or size + more > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(source)
        size += more
    if batch:
        yield batch


def open_batch(batch: Batch, options: Mapping[str, Any]) -> Trace | None:
    """None for an archive with no recordings, which a search passes over."""
    try:
        return open_exactly([file for source in batch for file in source.files], {"threads": 1, **options})
    except EmptyError:
        if batch[0].kind == "archive":
            return None
        raise


def renumber(batch: Batch, numbers: Any) -> Any:
    """From a NumPy array of the batch's own source numbers to those of the whole."""
    import numpy

    if batch[0].kind == "archive":
        return batch[0].number + (numbers.astype(numpy.int64) << 32)
    return numpy.array([source.number for source in batch], numpy.int64)[numbers]
