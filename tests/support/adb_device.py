"""A stand-in for an Android device: a scratch folder, a shell, and scripts that play simpleperf, su and run-as."""

import os
import shutil
import threading
from pathlib import Path

TEMPORARY = "/data/local/tmp"
TOOLS = ["cat", "chmod", "mkdir", "pgrep", "printf", "rm", "setsid", "sleep", "tail", "wc"]

# Files in $KNOBS make it misbehave. Like the real one, it writes its file last, and only root can read that.
SIMPLEPERF = r"""
[ "$1" = --version ] && exit 0
printf '%s\n' "$0" "uid=$FAKE_UID" "$@" >"$KNOBS/arguments"
echo $$ >"$KNOBS/pid"
fail() { echo "simpleperf E cmd_record.cpp:1] $1" >&2; exit 1; }
while [ $# -gt 0 ]; do
    case $1 in
    -o) out=$2 ;;
    --start_profiling_fd) fd=$2 ;;
    --duration) duration=$2 ;;
    -a) [ "$FAKE_UID" = 0 ] || fail "System wide profiling needs root privilege." ;;
    esac
    shift
done
[ -f "$KNOBS/refuse" ] && fail "$(cat "$KNOBS/refuse")"
[ -f "$KNOBS/no_app" ] && echo "simpleperf I environment.cpp:1] Waiting for process of app x" >&2
[ -f "$KNOBS/deaf" ] && trap '' TERM
while [ -f "$KNOBS/no_app" ] || [ -f "$KNOBS/deaf" ]; do sleep 0.02; done
[ -f "$KNOBS/slow" ] && sleep 0.3
finish() {
    kill -KILL $! 2>/dev/null
    wait
    [ -f "$KNOBS/slow" ] && sleep 0.3
    [ -f "$KNOBS/crash" ] && printf partial >"$out" && fail "failed to write: No space left on device"
    cat "$KNOBS/recording" >"$out"
    chmod 600 "$out"
    rm "$KNOBS/running"
    exit 0
}
[ -f "$KNOBS/hasty" ] && duration=0
sleep "${duration:-100}" &
trap finish TERM
: >"$KNOBS/running"
printf STARTED >&"$fd"
wait
finish
"""

SU = {
    "aosp": """[ "$1" = 0 ] || { echo "su: invalid uid/gid '$1'" >&2; exit 1; }; shift; FAKE_UID=0 exec "$@" """,
    "magisk": """[ "$1" = -c ] || { echo "Unknown id: $1" >&2; exit 1; }; FAKE_UID=0 exec sh -c "$2" """,
}

# An app's files are not where the shell would find them.
RUN_AS = """[ "$1" = org.example.app ] || exit 1; shift; cd "$KNOBS/../app" && exec "$@" """


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Device:
    """`root` is how to become root: "shell", "aosp", "magisk", "adb" or None. `android_tools` are mksh and toybox."""

    def __init__(self, folder, recording, serial="phone", root="shell", machine="aarch64", android_tools=False):
        self.root, self.serial, self.way_to_root = folder, serial, root
        self.tools, self.knobs, self.temporary = folder / "bin", folder / "knobs", folder / "tmp"
        self.uid = 0 if root == "shell" else 2000
        self.state = "device"
        self.old = False  # Before Android 7: no exit codes, and a terminal's line ends.
        self.pull = "whole"  # Or "refused", "short", "dropped".
        self.drops_at = None  # The link drops at the first command that holds this text...
        self.stalls, self.stalled = False, threading.Event()  # ...or hangs there.
        self.commands, self.restarts = [], 0
        for made in self.tools, self.knobs, self.temporary, folder / "app":
            made.mkdir(parents=True)
        (self.knobs / "recording").write_bytes(recording)
        (self.tools / "sh").symlink_to(shutil.which("mksh" if android_tools else "sh"))
        for tool in TOOLS:
            if program := shutil.which("toybox" if android_tools else tool):
                (self.tools / tool).symlink_to(program)
        scripts = {"id": "echo $FAKE_UID", "uname": f"echo {machine}", "run-as": RUN_AS, "simpleperf": SIMPLEPERF}
        for name, text in (scripts | ({"su": SU[root]} if root in SU else {})).items():
            write_script(self.tools / name, text)

    def environment(self):
        return {"PATH": str(self.tools), "FAKE_UID": str(self.uid), "KNOBS": str(self.knobs)}

    def to_host(self, text):
        return text.replace(TEMPORARY, str(self.temporary))

    def from_host(self, data):
        return data.replace(os.fsencode(self.temporary), TEMPORARY.encode())

    def admit(self, command):
        self.commands.append(command)
        dropped = self.drops_at is not None and self.drops_at in command
        if dropped:
            self.drops_at = None
            self.state = "device" if self.stalls else "offline"
        return not dropped

    def restart_as_root(self):
        if self.way_to_root != "adb":
            return "adbd cannot run as root in production builds\n"
        self.uid, self.restarts = 0, self.restarts + 1
        return "restarting adbd as root\n"

    def turn(self, knob, text=""):
        (self.knobs / knob).write_text(text)

    def is_recording(self):
        return (self.knobs / "running").exists()

    def arguments(self):
        """The last recorder's path, its uid, and its arguments."""
        return (self.knobs / "arguments").read_text().splitlines()

    def recorder_pid(self):
        return int((self.knobs / "pid").read_text())

    def files(self):
        return sorted(str(path.relative_to(self.temporary)) for path in self.temporary.rglob("*"))

    def processes(self):
        mark, found = os.fsencode(f"KNOBS={self.knobs}\0"), []
        for path in Path("/proc").glob("[0-9]*/environ"):
            try:
                found += [int(path.parent.name)] if mark in path.read_bytes() else []
            except OSError:
                continue
        return found
