"""Writes the tables of very many recordings as partitioned Parquet, on a Dask cluster.

DIR/TABLE/ gets a file for each batch of recordings. A second run goes on from where the first stopped, and adds the
recordings that are new. One that cannot be read is listed in DIR/diagnostics, and fails nothing.
"""

from __future__ import annotations

import argparse
import concurrent.futures
import contextlib
import functools
import logging
import os
import queue
import shutil
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from . import _batches, _output, _parts, _plan
from ._columns import need
from ._options import Inputs, OpenOptions
from ._trace import tables as catalogue
from .errors import Error, ProgramError, UsageError, WriteError

_SHOWN_FAILURES = 5
_CONNECT_SECONDS = 10


class Progress(NamedTuple):
    sources: int
    """How many the sweep has in all. An archive counts as one."""
    done_before: int
    done_now: int
    failures: Sequence[str]
    """Why each of those done now that could not be read was left out."""


def _checked(tables: Sequence[str] | None) -> list[str] | None:
    if tables is None:
        return None
    names = sorted({name.lower() for name in ([tables] if isinstance(tables, str) else tables)})
    if unknown := set(names) - set(catalogue().to_pydict()["table"]):
        raise UsageError(f"there is no table {min(unknown)!r}", "`perfloom table --list` describes them")
    return names


def _ignore_ctrl_c() -> None:
    """It reaches local workers too, and each would print a traceback. The sweep closes them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextlib.contextmanager
def _cluster(scheduler: Any, workers: int | None, batches: int) -> Iterator[Any]:
    distributed = need("distributed", "a sweep", "dask[distributed]")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    with contextlib.ExitStack() as stack:
        address = scheduler or stack.enter_context(
            distributed.LocalCluster(
                n_workers=min(workers or len(os.sched_getaffinity(0)), batches),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ProgramError(f"no scheduler answers at {scheduler}: {error}", "check the address") from None
        stack.enter_context(client)
        if not scheduler:
            client.run(_ignore_ctrl_c)
        elif not client.nthreads():
            warnings.warn(f"{scheduler} has no worker yet; the sweep waits for one", stacklevel=1)
        yield client


def _run(client: Any, work: dict[int, _batches.Batch], *arguments: Any) -> Iterator[tuple[int, list[str]]]:
    distributed = need("distributed", "a sweep")
    # Dask would search plain arguments for keys and futures, item by item.
    futures = {
        client.submit(functools.partial(_parts.write_batch, index, batch, *arguments), pure=False): index
        for index, batch in work.items()
    }
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    try:
        while futures:
            future = ended.get()
            yield futures.pop(future), future.result()
    except concurrent.futures.CancelledError as error:
        hint = "start it and run this again, which goes on from here"
        raise ProgramError("the scheduler was lost, or cancelled the work", hint) from error
    except distributed.KilledWorker as error:
        raise ProgramError(str(error), "if the workers ran out of memory, give them more; then run it again") from None
    finally:
        client.cancel(list(futures))


def sweep(
    paths: Inputs,
    output: _output.Path,
    *,
    scheduler: Any = None,
    workers: int | None = None,
    tables: Sequence[str] | None = None,
    batch_files: int = _batches.BATCH_FILES,
    progress: Callable[[Progress], object] | None = None,
    **options: Unpack[OpenOptions],
) -> Progress:
    """`scheduler` is an address or a distributed.Client. Without one, `workers` processes are started here."""
    need("pyarrow", "a sweep")
    folder, names = Path(output).absolute(), _checked(tables)
    found = _batches.find(paths, options)
    settings = {"tables": names, **{name: value for name, value in options.items() if name != "threads"}}
    try:
        with _plan.claim(folder):
            batches = _plan.update(folder, found, settings, batch_files)
            work = {i: batch for i, batch in enumerate(batches) if not _parts.part_path(folder, "sources", i).exists()}
            count = sum(map(len, batches))
            failures: list[str] = []
            state = Progress(count, count - sum(map(len, work.values())), 0, failures)
            if work:
                (folder / _parts.UNFINISHED).mkdir(exist_ok=True)
                with _cluster(scheduler, workers, len(work)) as client:
                    for index, failed in _run(client, work, folder, names, options):
                        failures += failed
                        state = state._replace(done_now=state.done_now + len(work[index]))
                        if progress:
                            progress(state)
            shutil.rmtree(folder / _parts.UNFINISHED, ignore_errors=True)
    except OSError as error:
        if isinstance(error, Error):
            raise
        hint = "the folder must have room, and be writable on every worker"
        raise WriteError(f"{folder}: cannot write: {error}", hint, str(folder)) from error
    return state


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"takes a whole number from 1, not {text!r}")
    return int(text)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m perfloom.sweep", description=__doc__)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a recording, folder, archive or quoted pattern")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="a folder that every worker can write")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a running `dask scheduler`, such as tcp://head:8786")
    where.add_argument("--workers", type=_positive, metavar="N", help="start N here (default: the CPUs allowed)")
    parser.add_argument(
        "--tables", type=lambda text: text.replace(",", " ").split(), metavar="A,B", help="default: all that have rows"
    )
    parser.add_argument(
        "--batch-files", type=_positive, default=_batches.BATCH_FILES, metavar="N", help="at most (%(default)s)"
    )
    parser.add_argument("--salvage", action="store_true", help="keep what is readable of a damaged recording")
    return parser.parse_intermixed_args(arguments)


def _say(text: str) -> None:
    print("\r\033[K" * sys.stderr.isatty() + f"perfloom: {text}".replace("salvage=True", "--salvage"), file=sys.stderr)


def _show(state: Progress) -> None:
    if sys.stderr.isatty():
        print(f"\r{state.done_before + state.done_now:,} of {state.sources:,} sources", end="", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parse(arguments))
    if not options["salvage"]:
        del options["salvage"]
    warnings.showwarning = lambda message, *_: _say(f"warning: {message}")
    logging.getLogger("distributed.client").disabled = True  # It logs tracebacks of what it then raises.
    try:
        state = sweep(**options, progress=_show)
    except (Error, ModuleNotFoundError) as error:
        _say(f"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        _say("interrupted; the same command goes on from here")
        return 130
    for message in sorted(state.failures)[:_SHOWN_FAILURES]:
        _say(f"warning: {message}")
    earlier = f", and {state.done_before:,} earlier" if state.done_before else ""
    failed = f"; {len(state.failures):,} could not be read, and `diagnostics` lists them" if state.failures else ""
    _say(f"swept {state.done_now:,} source{'s' * (state.done_now != 1)} into {options['output']}{earlier}{failed}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
