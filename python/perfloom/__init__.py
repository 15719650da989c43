"""Where did the time go, did it get slower, and why?

    with perfloom.open("job.darshan") as trace:
        print(trace.report())
        frame = trace.table("posix").to_pandas()

The modules `android`, `darshan`, `dask`, `libotf2` and `otf2` are imported on first use.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from ._bench import Collected, Results, bench, bisect
from ._core import version as __version__
from ._report import Report
from ._table import Table
from ._trace import Trace, compare, export, open, query, report, scale, tables
from .errors import (
    CancelledError,
    CorruptError,
    DamageError,
    EmptyError,
    Error,
    LimitError,
    LinkLostError,
    LossWarning,
    NoDeviceError,
    NotFoundError,
    NotPermittedError,
    OutOfMemoryError,
    PartialError,
    ProgramError,
    QueryError,
    TruncatedError,
    UnknownFormatError,
    UnreadableError,
    UnsupportedError,
    UsageError,
    WriteError,
    WrongStateError,
)

__all__ = [
    "CancelledError",
    "Collected",
    "CorruptError",
    "DamageError",
    "EmptyError",
    "Error",
    "LimitError",
    "LinkLostError",
    "LossWarning",
    "NoDeviceError",
    "NotFoundError",
    "NotPermittedError",
    "OutOfMemoryError",
    "PartialError",
    "ProgramError",
    "QueryError",
    "Report",
    "Results",
    "Table",
    "Trace",
    "TruncatedError",
    "UnknownFormatError",
    "UnreadableError",
    "UnsupportedError",
    "UsageError",
    "WriteError",
    "WrongStateError",
    "__version__",
    "bench",
    "bisect",
    "compare",
    "export",
    "open",
    "query",
    "report",
    "scale",
    "tables",
]

if TYPE_CHECKING:  # A checker that saw __getattr__ would accept any name, as of any type.
    from . import android as android
    from . import darshan as darshan
    from . import dask as dask
    from . import libotf2 as libotf2
    from . import otf2 as otf2
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in ("android", "darshan", "dask", "libotf2", "otf2"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f".{name}", __name__)
