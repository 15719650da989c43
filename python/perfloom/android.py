"""Recording an Android device with simpleperf, from a test harness."""

from __future__ import annotations

import pathlib
from types import TracebackType

from . import _core
from ._news import Listener
from ._options import Duration, Words
from ._output import Path
from .errors import Error

_START, _STOP, _RESET = 1, 2, 3


class Recorder:
    """As `perfloom record --android --start` and `--stop`, whose options it takes.

    Its state is on the device, so another Recorder, in any process, may stop the recording.
    """

    def __init__(
        self,
        output: Path = ".",
        *,
        serial: str | None = None,
        app: str | None = None,
        ndk: Path | None = None,
        simpleperf_options: str | None = None,
        duration: Duration | None = None,
        pull: Words | None = None,
    ) -> None:
        self._serial = serial
        self._at_start = {"app": app, "ndk": ndk, "recorder_options": simpleperf_options, "duration": duration}
        self._at_stop = {"output": output, "pull": pull if pull is None or isinstance(pull, str) else list(pull)}
        self.recordings: list[pathlib.Path] = []
        """What it has saved so far."""

    def _run(self, action: int, /, **options: object) -> None:
        handle = _core.handle()
        news = Listener(handle)
        try:
            with news:
                _core.record(handle, {"android": True, "action": action, "serial": self._serial, **options})
        finally:
            self.recordings += [pathlib.Path(item[0]) for item in news.of_kind("saved")]

    def start(self) -> None:
        """Returns once the device records."""
        self._run(_START, **self._at_start)

    def stop(self, index: int | None = None) -> pathlib.Path:
        """Saves the recording as perf-INDEX.data, by default under the next free number, and cleans the device."""
        self._run(_STOP, indexed=index is not None, index=index, **self._at_stop)
        return self.recordings[-1]

    def reset(self) -> None:
        """Discards whatever an earlier run has left on the device."""
        self._run(_RESET)

    def __enter__(self) -> Recorder:
        self.start()
        return self

    def __exit__(self, kind: object, raised: BaseException | None, traceback: TracebackType | None) -> None:
        """The recording is saved after an exception too, and a failure to do so does not hide that."""
        try:
            self.stop()
        except Error as error:
            if raised is None:
                raise
            raised.add_note(f"perfloom could not stop the recording: {error}")
