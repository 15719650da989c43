"""The shared library inside this Python. As a program, it takes on the environment's locale and prints results."""

import ctypes
import json
import locale
import sys
from ctypes import CFUNCTYPE, Structure, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_void_p

FORMATS = {"text": 0, "csv": 1, "json": 3, "markdown": 5, "html": 6, "svg": 7}
CANCELLED = 12
Write = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)
Progress = CFUNCTYPE(c_bool, c_void_p, c_char_p, c_char_p, c_double)


class Options(Structure):
    _fields_ = (
        ("size", c_size_t),
        *((name, c_char_p) for name in ("input_format", "track", "event", "symfs", "kallsyms")),
        ("window", c_int64 * 2),
        ("threads", c_uint),
        ("flags", c_bool * 3),
        ("warn", c_void_p),
        ("progress", Progress),
    )


class Sink(Structure):
    _fields_ = (("size", c_size_t), ("write", Write), ("user", c_void_p), ("name", c_char_p), ("format", c_int))


class LibraryError(Exception):
    """Its arguments are the code and the message."""


class Library:
    def __init__(self, path):
        self.library = ctypes.CDLL(str(path))
        self.library.pfl_error_message.restype = c_char_p
        self.callbacks = []

    def call(self, name, *arguments):
        function = getattr(self.library, f"pfl_{name}")
        function.restype = c_void_p
        if error := c_void_p(function(*arguments)):
            raise LibraryError(self.library.pfl_error_code(error), self.library.pfl_error_message(error).decode())

    def open(self, path, progress=lambda: True, **texts):
        self.callbacks.append(Progress(lambda *_: progress()))
        texts = {key: value.encode() for key, value in texts.items()}
        options, trace = Options(ctypes.sizeof(Options), threads=3, progress=self.callbacks[-1], **texts), c_void_p()
        self.call("open", (c_char_p * 2)(str(path).encode()), byref(options), byref(trace))
        return trace

    def cancel(self, trace):
        self.library.pfl_cancel(trace)

    def output(self, name, *arguments, form="text", on_write=lambda: None):
        """Calls a function whose last argument is a sink."""
        parts = []

        def write(_, address, size):
            parts.append(ctypes.string_at(address, size))
            on_write()
            return 0

        self.call(name, *arguments, byref(Sink(ctypes.sizeof(Sink), Write(write), format=FORMATS[form])))
        return b"".join(parts).decode("latin-1")

    def table(self, trace, name):
        stream = (c_void_p * 5)()
        self.call("scan", trace, name.encode(), None, stream)
        return self.output("write", stream, form="csv")


def results(library, folder):
    trace = library.open(folder)
    for form in ("text", "json", "markdown", "html"):
        yield library.output("report", trace, None, form=form)
        yield library.output("compare", trace, trace, None, form=form)
    yield library.output("info", trace)
    for name in ("MEASUREMENTS", "SLICES", "POSIX", "overheads"):
        yield library.table(trace, name)
    for name in ("FIREFOX", "flamegraph", "darshan-parser", "ft-compute-stats", "st-job-stats", "perf-data-txt"):
        yield library.output("export", trace, name.encode(), None)
    yield library.table(library.open(f"{folder}/otf2", event="TIME"), "profile")
    yield library.table(library.open(f"{folder}/hyperfine.json", input_format="HYPERFINE"), "benchmarks")


if __name__ == "__main__":
    locale.setlocale(locale.LC_ALL, "")
    found = list(results(Library(sys.argv[1]), sys.argv[2]))
    json.dump({"decimal_mark": locale.localeconv()["decimal_point"], "results": found}, sys.stdout)
